// A list of questions that are answered one at a time or in bulk, as merges and suspicions are.

import { h } from "../shared/dom.js";
import { attempt } from "../shared/interaction.js";
import { PAGE, inTurn, region } from "../shared/live.js";
import { firstItems } from "./controls.js";

/** Items are told apart by their `seq`, so that a tick cannot pass to a new question about the same entry. */
export class Checklist {
  page = { items: [] };
  load = inTurn(() => this.#load());
  #bar = h("div.queue-bar");
  #rows = h("div");
  #drawBar = region(this.#bar, (data) => this.#toolbar(data));
  #drawRows = region(this.#rows, (page) => this.#listing(page));
  element = h("div.checklist", this.#bar, this.#rows);

  /** `row(item)` gives its `name` and `body`, and `buttons(chosen)` those of the bar. */
  constructor(context, path, { mayAnswer, row, buttons, hint, empty }) {
    const kept = context.kept(path, { wanted: PAGE, ticked: {} });
    Object.assign(this, { context, path, kept, mayAnswer, row, buttons, hint, empty });
  }

  get chosen() {
    return this.page.items.filter(({ seq }) => this.kept.ticked[seq]);
  }

  /** What an answer applies to: those that are chosen, or else the one that has the focus. */
  get targets() {
    const focused = this.page.items[this.#place];
    return (this.chosen.length || !focused ? this.chosen : [focused]).filter(this.mayAnswer);
  }

  get hasFocus() {
    return this.element.contains(document.activeElement);
  }

  get #place() {
    return this.#listed.findIndex((row) => row.contains(document.activeElement));
  }

  get #listed() {
    return [...this.#rows.querySelectorAll("li.question")];
  }

  move(step) {
    this.#listed[Math.max(0, this.#place + step)]?.focus();
  }

  tickFocused() {
    this.#listed[this.#place]?.querySelector("input")?.click();
  }

  /** Reads the list again after some items were answered, and goes to the one that followed the first of them. */
  async moveOnFrom(answered) {
    const later = this.page.items.filter(({ seq }) => answered.every((item) => item.seq !== seq));
    const next = later[this.page.items.findIndex(({ seq }) => seq === answered[0].seq)] ?? later.at(-1);
    await this.load();
    this.#listed.find((row) => row.dataset.key === String(next?.seq))?.focus();
  }

  async #load() {
    this.page = await firstItems(this.context, this.path, this.kept.wanted);
    this.#drawRows({ items: this.page.items, more: this.page.next != null });
    this.#mark();
  }

  #tick(items, on) {
    for (const { seq } of items) this.kept.ticked[seq] = on || undefined;
    this.#mark();
  }

  #mark() {
    for (const box of this.#rows.querySelectorAll("input")) box.checked = Boolean(this.kept.ticked[box.value]);
    this.#bar.hidden = !this.page.items.length;
    this.#drawBar({ chosen: this.chosen.length, offered: this.page.items.filter(this.mayAnswer).length });
  }

  #toolbar({ chosen, offered }) {
    const onchange = (event) => this.#tick(this.page.items.filter(this.mayAnswer), event.target.checked);
    const all = { type: "checkbox", "aria-label": "Choose all that are listed", checked: chosen === offered, onchange };
    return [
      offered > 0 && h("label.box", h("input", all)),
      h("span.muted", chosen ? `${chosen} chosen` : this.hint),
      offered > 0 && this.buttons(chosen),
    ];
  }

  #listing({ items, more }) {
    if (!items.length) return this.empty;
    function draw(item) {
      const { name, body } = this.row(item);
      const onchange = (event) => this.#tick([item], event.target.checked);
      const box = { type: "checkbox", value: item.seq, "aria-label": `Choose ${name}`, "data-key": name, onchange };
      const properties = { tabindex: "-1", "aria-label": name, "data-key": item.seq };
      return h("li.question", properties, this.mayAnswer(item) && h("label.box", h("input", box)), body);
    }
    const extend = () => attempt(() => ((this.kept.wanted += PAGE), this.load()));
    return [h("ul", items.map(draw, this)), more && h("button.more", { onclick: extend }, "Show more")];
  }
}
