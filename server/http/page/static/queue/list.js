// The list of open conflicts, and their checkboxes.

import { h } from "../shared/dom.js";
import { attempt } from "../shared/interaction.js";
import { PAGE, region } from "../shared/live.js";
import { age, badge, count, recordTitle, words } from "../shared/parts.js";
import { firstItems, keyButton } from "./controls.js";
import { link } from "../shared/route.js";

// In characters.
const TITLE = 70;
const ROW_FITS = 28;
const MIN_SHARED_OPENING = 16;

export const maySettle = ({ may }, conflict) => may(conflict.private ? "writer" : "reviewer");

export class QueueList {
  page = { items: [], total: 0 };
  #chosen;
  #place = 0; // the chosen conflict's last index, from which to go on once it has left the list

  constructor(context, { onChoose, onTick, onDismiss, onMore }) {
    const [bar, rows] = [h("div.queue-bar"), h("div.queue-rows")];
    Object.assign(this, { context, onChoose, onTick, onDismiss, onMore });
    this.kept = context.kept("/queue", { wanted: PAGE, ticked: {} });
    this.element = h("section.queue-list", { "aria-label": "Open conflicts" }, bar, rows);
    this.drawBar = region(bar, (data) => this.#bar(data));
    this.drawRows = region(rows, ({ items, more }) => [
      h(
        "ul",
        items.map((item) => this.#row(item)),
      ),
      more && h("button.more", { onclick: () => attempt(() => this.extend()) }, "Show more"),
    ]);
  }

  /** By id, the seq that each had when it was ticked. */
  get ticked() {
    return this.kept.ticked;
  }

  get conflicts() {
    return this.page.items.map((item) => item.conflict);
  }

  find(id) {
    return this.conflicts.find((conflict) => conflict.id === id);
  }

  async load() {
    this.page = await firstItems(this.context, "/queue", this.kept.wanted);
    for (const id in this.ticked) if (!this.find(id)) delete this.ticked[id];
    this.#draw();
  }

  extend() {
    this.kept.wanted += PAGE;
    return this.onMore();
  }

  choose(id) {
    const hadFocus = document.activeElement.matches(".queue-rows a");
    this.#chosen = id;
    this.#draw();
    const row = this.element.querySelector("[aria-current]");
    row?.scrollIntoView({ block: "nearest" });
    if (hadFocus) row?.focus();
  }

  /** The conflict after (1) or before (-1) the chosen one. */
  neighbour(step) {
    const gone = !this.find(this.#chosen);
    return this.conflicts[this.#place + (gone ? Math.min(step, 0) : step)];
  }

  tick(conflict, on = !this.ticked[conflict.id]) {
    if (on && maySettle(this.context, conflict)) this.ticked[conflict.id] = this.onTick(conflict);
    else delete this.ticked[conflict.id];
    this.#mark();
  }

  #draw() {
    const place = this.conflicts.findIndex((conflict) => conflict.id === this.#chosen);
    this.#place = place < 0 ? Math.min(this.#place, this.page.items.length) : place;
    this.drawRows({ items: this.page.items.map(summary), more: this.page.next != null });
    this.#mark();
  }

  #mark() {
    for (const row of this.element.querySelectorAll("li")) {
      row.querySelector("a").ariaCurrent = row.dataset.id === this.#chosen ? "true" : null;
      for (const box of row.querySelectorAll("input")) box.checked = row.dataset.id in this.ticked;
    }
    this.drawBar({ ticked: Object.keys(this.ticked).length, listed: this.page.items.length });
  }

  #bar({ ticked, listed }) {
    const onchange = ({ target: { checked } }) => this.conflicts.forEach((conflict) => this.tick(conflict, checked));
    const all = { type: "checkbox", "aria-label": "Choose all that are listed", checked: ticked === listed, onchange };
    return [
      listed > 0 && this.context.may("reviewer") && h("label.box", h("input", all)),
      h("span.muted", ticked ? `${ticked} chosen` : listed ? "By how much rests on each" : "Nothing else is open"),
      ticked > 0 && keyButton(`Dismiss ${ticked}`, "D", this.onDismiss),
    ];
  }

  #row(item) {
    const { id, texts, sides, related, readers, dependents } = item;
    const onchange = (event) => this.tick(this.find(id), event.target.checked);
    const box = h("input", { type: "checkbox", "aria-label": `Choose ${id}`, "data-key": id, onchange });
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.onChoose(this.find(id));
    };
    const stakes = [
      sides > 2 && count(sides, "side"),
      related > 0 && `${related} related`,
      readers > 0 && count(readers, "reader"),
      dependents > 0 && count(dependents, "dependent"),
    ];
    const body = h(
      "a",
      { href: link("queue", id), onclick },
      h("span.row-head", h("b", { dir: "auto" }, item.title), item.private && badge("private"), age(item.at)),
      texts.map((text) => h("span.row-side", words(text))),
      h("span.meta", stakes.filter(Boolean).join(" · ") || "Nothing rests on it yet"),
    );
    return h(
      "li",
      { "data-id": id, "data-follows": item.follows },
      maySettle(this.context, item) && h("label.box", box),
      body,
    );
  }
}

function summary({ conflict, readers, dependents }, place, items) {
  const { id, at, entries } = conflict;
  const shared = sharedOpening(entries);
  // A row is narrow, so sides that begin alike are shown from where they differ.
  const skip = shared.length > ROW_FITS || (shared && !conflict.topic) ? shared.length : 0;
  const texts = entries.slice(0, 2).map(({ text }) => (skip ? "… " : "") + text.slice(skip, skip + 160));
  const title = titleOf(conflict);
  return {
    id,
    at,
    title,
    texts,
    sides: entries.length,
    related: conflict.related.length,
    follows: items.slice(0, place).some((above) => conflict.related.includes(above.conflict.id)),
    private: conflict.private,
    readers,
    dependents,
  };
}

/** A conflict's topic; without one, the words with which all its sides begin, or the start of its first side. */
export function titleOf({ id, topic, entries }) {
  const shared = sharedOpening(entries).trim();
  const text = (entries[0] && recordTitle(entries[0])) || shared || entries[0]?.text || id;
  const cut = [...text.slice(0, 2 * TITLE)].slice(0, TITLE).join("");
  return topic ?? (text === shared || cut !== text ? `${cut} …` : cut);
}

/** The whole words with which every side begins, if they are enough to mean something. */
function sharedOpening(entries) {
  const first = entries[0]?.text ?? "";
  let length = 0;
  while (length < first.length && entries.every(({ text }) => text[length] === first[length])) length++;
  length = first.slice(0, length).lastIndexOf(" ") + 1;
  return length >= MIN_SHARED_OPENING ? first.slice(0, length) : "";
}
