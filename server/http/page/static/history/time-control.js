// The time control. It keeps two moments in the URL: `as_of`, which the whole page shows, and `since`.

import { h, show } from "../shared/dom.js";
import { field } from "../shared/forms.js";
import { attempt } from "../shared/interaction.js";
import { withParams } from "../shared/layout.js";
import { oneAtATime } from "../shared/live.js";
import { moment } from "../shared/parts.js";
import { current, replaceUrl } from "../shared/route.js";

const SPANS = { "1 hour": 3_600_000, "1 day": 86_400_000, "1 week": 604_800_000 };
const DRAG_INTERVAL = 120; // milliseconds between changes of the URL; browsers refuse them if they come faster

/** `onMove` runs after either moment changes. The controls are never drawn again, so they keep the focus. */
export function timeControl({ api, signal }, onMove) {
  const slider = h("input", { type: "range", min: 0, step: 1, "aria-label": "Moment", oninput: slide });
  const [asOf, since] = ["as_of", "since"].map((name) => dateTime((at) => move({ [name]: at })));
  const [first, reading] = [h("span"), h("strong.reading")];
  let shownAt, pending;

  function move(params) {
    replaceUrl(withParams(params));
    return attempt(() => Promise.all([refresh(), onMove()]));
  }
  function slide() {
    pending ??= setTimeout(() => {
      pending = undefined;
      if (!signal.aborted) move({ as_of: slider.value === slider.max ? null : slider.value });
    }, DRAG_INTERVAL);
  }

  const refresh = oneAtATime(async () => {
    const { params } = current();
    const [book, now, before] = await Promise.all([
      api.get(""),
      params.as_of && locate(api, params.as_of),
      params.since && locate(api, params.since),
    ]);
    if (pending || current().params.as_of !== params.as_of) return; // the slider has moved on
    slider.max = book.seq;
    slider.value = now ? now.seq : book.seq;
    shownAt = now?.at;
    const words = !now ? "The present" : now.at ? moment(now.at) : "Before the first entry";
    show(reading, words);
    slider.setAttribute("aria-valuetext", words);
    fill(asOf, now?.at);
    fill(since, before?.at);
  });

  async function start() {
    const [{ items }] = await Promise.all([api.get("/history", { limit: 1 }), refresh()]);
    show(first, items[0] && new Date(items[0].at).toLocaleDateString(undefined, { dateStyle: "medium" }));
  }

  const button = (label, params) => h("button", { type: "button", onclick: () => move(params()) }, label);
  const earlier = (span) => ({ since: new Date(new Date(shownAt ?? Date.now()) - span).toISOString() });
  const spans = Object.entries(SPANS).map(([label, span]) => button(label, () => earlier(span)));
  const element = h(
    "section.card.clock",
    { "aria-label": "Time control" },
    h("div.clock-scale", first, reading, h("span", "Now")),
    slider,
    h(
      "div.clock-fields",
      h(
        "div.clock-group",
        field("Show the book as of", asOf),
        button("Now", () => ({ as_of: null })),
      ),
      h(
        "div.clock-group",
        field("Show what changed since", since),
        spans,
        button("Clear", () => ({ since: null })),
      ),
    ),
  );
  return { element, start, refresh };
}

/** Both the seq and the time of a moment, which is given as a seq or as a time. */
export async function locate(api, given) {
  const page = await api.get("/history", { as_of: given, newest_first: true, limit: 1 });
  return /^\d+$/.test(given) ? { seq: Number(given), at: page.items[0]?.at } : { seq: page.as_of, at: given };
}

function dateTime(onPick) {
  function onchange({ target }) {
    if (!target.validity.valid) return; // half typed
    // The field holds whole seconds. Taking the end of the second includes every event that is dated to it.
    onPick(target.value ? new Date(new Date(target.value).getTime() + 999).toISOString() : null);
  }
  return h("input", { type: "datetime-local", step: 1, min: "2000-01-01T00:00", max: "2999-12-31T00:00", onchange });
}

function fill(input, at) {
  if (input === document.activeElement) return;
  const local = at && new Date(new Date(at) - new Date(at).getTimezoneOffset() * 60_000);
  input.value = local ? local.toISOString().slice(0, 19) : "";
}
