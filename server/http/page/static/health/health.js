// The Health tab: the book's tiers, the age and use of its entries, its conflicts, and the latency of recall.

import { h, show } from "../shared/dom.js";
import { locate } from "../history/time-control.js";
import { heading, section } from "../shared/layout.js";
import { liveList, oneAtATime, redraw, region } from "../shared/live.js";
import { age, count, entryRow } from "../shared/parts.js";
import { asTable, bars, columns, scatter } from "./plot.js";
import { link } from "../shared/route.js";

const DAY = 86_400_000;
const FORTNIGHT = 14; // days, to which the plot of conflicts shrinks if nothing happened before them
const DAY_STYLE = { month: "short", day: "numeric", timeZone: "UTC" };
const QUANTILES = { Fastest: 0, Median: 0.5, "95th percentile": 0.95, Slowest: 1 };

export default async function health(root, { api, asOf: as_of, pulse }) {
  const figures = h("div.stack");
  const stale = liveList({
    load: (paging) => api.get("/entries", { stale: true, newest_first: true, as_of, ...paging }),
    row: (entry) => entryRow(entry),
    empty: () => "No entry is stale.",
  });
  const until = as_of === undefined ? Infinity : new Date((await locate(api, as_of)).at ?? 0);
  const top = h("div.stack");
  const drawState = region(top, (data) => [
    data.checking && checking(data.checking),
    tiles(data.report, data.checking),
  ]);
  let report, timings;
  function draw({ checking: state, note, second_judge: second }) {
    if (report) drawState({ report, checking: as_of === undefined && { state, note, second } });
  }
  const refresh = oneAtATime(async () => {
    [report, timings] = await Promise.all([api.get("/health", { as_of }), api.get("/timings"), stale.refresh()]);
    draw(pulse.status);
    redraw(
      figures,
      h("div.cards", conflicts(report.days), latency(timings.filter((timing) => new Date(timing.at) <= until))),
      h("div.cards.three", histograms(report)),
    );
  });
  pulse.on("change", refresh);
  pulse.on("status", draw);
  await refresh();
  show(root, h("div.stack", heading("Health"), top, figures, section("Stale entries", stale.element)));
}

const card = (title, ...body) => h("div.card", section(title, body));

function checking({ state, note, second }) {
  const llm =
    second &&
    (second.fault ? `is not reading: ${second.fault}` : `has ${count(second.waiting, "entry", "entries")} to read`);
  return h(
    "p.notice",
    { role: "status", "data-tone": state === "done" && !second?.fault ? "good" : "warn" },
    note ?? "Checking for contradictions is running, and has checked every live entry.",
    llm && ` The second judge, ${second.model}, ${llm}.`,
  );
}

function tiles({ tiers, stale, open_conflicts, oldest_conflict, proposed_merges }, checking) {
  const tile = (label, number, hint, href, wantsWork) =>
    h(
      "li",
      h(
        href ? "a.card.tile" : "div.card.tile",
        { href, "data-tone": wantsWork && number > 0 && "warn" },
        h("span", label),
        h("strong", number.toLocaleString()),
        h("small", hint),
      ),
    );
  const none =
    checking && checking.state !== "done" ? `none found, but checking is ${checking.state}` : "none to settle";
  const oldest = oldest_conflict ? ["the oldest from ", age(oldest_conflict)] : none;
  return h(
    "ul.tiles",
    tile("Core", tiers.core, "pinned, in every brief", link("entries", null, { pinned: true })),
    tile("Live", tiers.live, "found by recall", link("entries")),
    tile("Archived", tiers.archived, "faded out of recall", link("entries", null, { status: "archived" })),
    tile("Stale", stale, "may be out of date", link("entries", null, { stale: true }), true),
    tile("Open conflicts", open_conflicts, oldest, link("queue"), true),
    tile("Proposed merges", proposed_merges, "seem to say the same", link("merges"), true),
  );
}

function histograms(report) {
  const orElse = (bands, empty) => (bands.some((band) => band.count) ? bars(bands) : h("p.empty", empty));
  return [
    card("Age of live entries", orElse(report.age, "No entry is live.")),
    card("Live entries, by how many were shown them", orElse(report.use, "No entry is live.")),
    card("Age of open conflicts", orElse(report.conflict_age, "No conflict is open.")),
  ];
}

function conflicts(month) {
  const days = month.slice(0, -FORTNIGHT).some((day) => day.opened || day.settled) ? month : month.slice(-FORTNIGHT);
  const title = "Conflicts over time";
  const label = (date) => new Date(date).toLocaleDateString(undefined, DAY_STYLE);
  const groups = days.map(({ date, opened, settled }) => ({ label: label(date), values: [opened, settled] }));
  const busy = groups.filter(({ values }) => values.some(Boolean));
  if (!busy.length) return card(title, h("p.empty", `No conflict opened or was settled in ${month.length} days.`));
  const total = (name) => days.reduce((sum, day) => sum + day[name], 0).toLocaleString();
  const summary = `${total("opened")} opened and ${total("settled")} settled in ${days.length} days.`;
  return card(
    title,
    columns({ groups, series: ["opened", "settled"], unit: "conflicts a day (UTC)", summary }),
    asTable(
      ["Day", "Opened", "Settled"],
      busy.map((group) => [group.label, ...group.values.map(String)]),
    ),
  );
}

function latency(timings) {
  const title = "Recall latency";
  if (!timings.length) return card(title, h("p.empty", "This node has timed no recall of this book since it started."));
  const points = timings.map(({ at, seconds }) => [Date.parse(at), 1000 * seconds]).sort(([a], [b]) => a - b);
  const sorted = points.map(([, taken]) => taken).sort((a, b) => a - b);
  const quantile = (part) => sorted[Math.max(0, Math.ceil(part * sorted.length) - 1)];
  const taken = (part) => `${quantile(part).toLocaleString(undefined, { maximumSignificantDigits: 3 })} ms`;
  const labelOf = (at) => new Date(at).toLocaleString(undefined, timeStyle(points.at(-1)[0] - points[0][0]));
  const summary = `${count(points.length, "recall")}: median ${taken(0.5)}, 95th percentile ${taken(0.95)}.`;
  const rule = { value: quantile(0.5), label: "median" };
  return card(
    title,
    scatter({ points, labelOf, rule, unit: "milliseconds on this node (log scale)", summary }),
    asTable(
      ["Recall", "Took"],
      Object.entries(QUANTILES).map(([name, part]) => [name, taken(part)]),
    ),
  );
}

/** A time format that is precise enough to tell apart the ticks on an axis of `span` milliseconds. */
function timeStyle(span) {
  const minutes = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  if (span > DAY / 2) return { month: "short", day: "numeric", ...minutes };
  return { ...minutes, second: "2-digit", fractionalSecondDigits: span < 3000 ? 2 : undefined };
}
