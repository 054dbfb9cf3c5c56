// Keeping what is on the screen up to date, without disturbing whoever is reading it.

import { Refusal } from "./api.js";
import { h, show } from "./dom.js";
import { attempt } from "./interaction.js";
import * as route from "./route.js";

export const PAGE = 50;
const PAUSE = 100; // milliseconds between runs, so that a busy book or a dragged slider does not flood the node
const FOCUSABLE = "a, button, input, summary, [tabindex]";

/** As `show`, but children that are the same stay in place, and the focus and open disclosures carry over. */
export function redraw(host, ...children) {
  const fresh = h("div", children);
  const opened = [...host.querySelectorAll("details")].map((details) => details.open);
  fresh.querySelectorAll("details").forEach((details, place) => (details.open = opened[place] ?? false));
  const refocus = rememberFocus(host);
  const old = [...host.childNodes];
  const wanted = [...fresh.childNodes].map((node) => {
    const place = old.findIndex((other) => other.isEqualNode(node));
    return place < 0 ? node : old.splice(place, 1)[0];
  });
  old.forEach((node) => node.remove());
  wanted.forEach((node, place) => host.childNodes[place] === node || host.insertBefore(node, host.childNodes[place]));
  refocus();
}

/** Gives `update(data)`, which fills the element with `draw(data)` if the data have changed. The focus carries over. */
export function region(element, draw) {
  let drawn;
  return function update(data) {
    if (drawn === (drawn = JSON.stringify([data]))) return;
    const refocus = rememberFocus(element);
    show(element, draw(data));
    refocus();
  };
}

function rememberFocus(host) {
  const focused = document.activeElement;
  if (!host.contains(focused)) return () => {};
  const name = (element) => element.dataset.key ?? element.getAttribute("href") ?? element.textContent;
  const alike = () => [...host.querySelectorAll(FOCUSABLE)].filter((element) => name(element) === name(focused));
  const place = alike().indexOf(focused);
  return () => {
    if (document.activeElement !== focused) (alike()[place] ?? alike()[0])?.focus({ preventScroll: true });
  };
}

/** Calls that come while `work` runs make it run once more, so an older reply never overwrites a newer one. */
export function oneAtATime(work) {
  let running, again;
  async function run() {
    try {
      await work();
      while (again) {
        await new Promise((resolve) => setTimeout(resolve, PAUSE));
        again = false;
        await work();
      }
    } finally {
      running = again = false;
    }
  }
  return () => {
    again = Boolean(running);
    return (running ||= run());
  };
}

/** As `oneAtATime`, but with no pause between runs, and a failed run does not fail the calls that wait for the next. */
export function inTurn(work) {
  let last = Promise.resolve();
  let waiting;
  function start() {
    waiting = null;
    return work();
  }
  return () => (waiting ??= last = last.then(start, start));
}

/**
 * A paged list that can be read again. `load(paging)` gives a page of the API, and should let `paging` override its
 * own `as_of`. `refresh` keeps as many pages as are shown; `restart` goes back to one. Lists of one view differ in `name`.
 */
export function liveList({ name = "list", load, row, empty }) {
  const list = h("ul.rows", { hidden: true });
  const remark = h("div");
  const more = h("button.more", { type: "button", hidden: true, onclick: () => attempt(extend) }, "Show more");
  let pages = [];
  const reach = (route.place()[name] ??= { pages: 1 });

  const update = oneAtATime(async () => {
    const loaded = pages;
    try {
      while (loaded.length < reach.pages && !isComplete(loaded)) loaded.push(await load(pagingAfter(loaded.at(-1))));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return draw([], false, h("p.notice", { role: "alert", "data-tone": "danger" }, error.message));
    }
    const items = loaded.flatMap((page) => page.items);
    draw(items, !isComplete(loaded), !items.length && isComplete(loaded) && h("p.empty.card", empty()));
  });

  function draw(items, hasMore, message) {
    redraw(
      list,
      items.map((item, place) => row(item, items[place - 1])),
    );
    redraw(remark, message);
    list.hidden = !items.length;
    more.hidden = !hasMore;
  }
  async function extend() {
    const shown = list.children.length;
    reach.pages += 1;
    await update();
    list.children[shown]?.querySelector("a")?.focus({ preventScroll: true });
  }
  function refresh() {
    pages = [];
    return update();
  }
  function restart() {
    reach.pages = 1;
    return refresh();
  }
  return { element: h("div", list, remark, more), refresh, restart };
}

const isComplete = (pages) => pages.length > 0 && pages.at(-1).next == null;
const pagingAfter = (page) => ({ limit: PAGE, ...(page && { after: page.next, as_of: page.as_of }) });
