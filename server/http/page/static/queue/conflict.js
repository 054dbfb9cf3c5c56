// The chosen conflict. The pane updates live, but a ruling applies only to the version that the person has read.

import { h, show } from "../shared/dom.js";
import { attempt } from "../shared/interaction.js";
import { inTurn, region } from "../shared/live.js";
import { age, badge, conflictLink } from "../shared/parts.js";
import { rulingForm } from "./ruling-form.js";
import { maySettle, titleOf } from "./list.js";
import { keyButton } from "./controls.js";
import { RULINGS, dropWordsOf } from "./rulings.js";
import { sides } from "./sides.js";
import { commentForm, comments, flagged, changeBanner, holding, outcomeBanner } from "./discussion.js";
import { link } from "../shared/route.js";

const AT_ONCE = 8; // requests for reliance; a token may have only so many under way

const reading = ({ seq, status, entries }) => ({
  seq,
  status,
  sides: entries.map((entry) => entry.id),
  shape: JSON.stringify([status, entries.map((entry) => [entry.id, entry.opposes.toSorted()])]),
});

export class ConflictPane {
  reliance = {};
  refresh = inTurn(() => this.#load());
  #form;
  #slot = h("div.ruling-slot");
  #regions = [];
  #changedBy;
  #holds; // once it is closed
  #falling = []; // by the ruling in the form
  #erased = new Set();
  #refused = false; // the node found `seen` too old
  #writing = false;

  constructor(context, conflict, { onSettled, onReopen }) {
    const draft = context.kept(["conflict", conflict.id], { typed: {}, first: {}, copied: [] });
    Object.assign(this, { context, conflict, onSettled, onReopen, id: conflict.id, draft });
    const known = draft.read?.sides ?? [];
    if (!draft.way) draft.read = reading(conflict);
    this.element = this.#layOut();
    this.#drawForm();
    attempt(() => Promise.all([this.#followSides(known), this.#loadDetails()]));
  }

  /** The conflict's seq as the person read it. Only `acknowledge` raises it; a refresh does not. */
  get seen() {
    return this.draft.read.seq;
  }

  get settleable() {
    return this.conflict.status === "open" && maySettle(this.context, this.conflict);
  }

  get reopenable() {
    return (
      this.conflict.status !== "open" && this.conflict.rulings.length > 0 && maySettle(this.context, this.conflict)
    );
  }

  get #changed() {
    return this.#refused || reading(this.conflict).shape !== this.draft.read.shape;
  }

  handleEvents(events) {
    const own = events.filter((event) => event.conflict === this.id);
    this.#changedBy = own.findLast((event) => event.type !== "conflict.commented")?.agent ?? this.#changedBy;
    return this.refresh();
  }

  begin(way, kept) {
    if (!this.settleable || this.#writing || (way === "keep" && !kept)) return;
    Object.assign(this.draft, { way, kept });
    this.#drawForm();
    this.#focusForm();
    attempt(() => this.#loadDetails()).then(() => this.#revealForm()); // readers may have changed, with no event
  }

  acknowledge() {
    if (!this.#changed || this.conflict.status !== "open") return;
    this.takeAsRead();
    this.#focusForm();
  }

  /** For a change that the person has made. */
  takeAsRead() {
    this.draft.read = reading(this.conflict);
    this.#refused = false;
    this.#drawForm();
  }

  focusComment() {
    this.element.querySelector(".comment textarea")?.focus();
  }

  #layOut() {
    const part = (element, data, draw) => {
      const update = region(element, draw);
      this.#regions.push(() => update(data()));
      return element;
    };
    const conflict = () => this.conflict;
    const keep = (id) => this.begin("keep", id);
    return h(
      "section.conflict",
      { "aria-label": `Conflict ${this.id}`, tabindex: "-1" },
      part(h("header"), conflict, heading),
      part(
        h("div.banners", { role: "status" }),
        () => this.#bannerData(),
        (data) => this.#banner(data),
      ),
      part(
        h("div"),
        () => this.conflict.status !== "open" && this.#holds,
        (entries) => entries && holding(entries),
      ),
      part(
        h("div.sides"),
        () => this.#sidesData(),
        (data) => sides(data, keep),
      ),
      part(
        h("div.actions.ways"),
        () => this.settleable,
        (offered) => offered && this.#ways(),
      ),
      this.#slot,
      part(h("div.flagged"), conflict, flagged),
      h(
        "div.discussion",
        h("h3", "Discussion"),
        part(h("ul"), conflict, comments),
        this.context.may("writer") && commentForm(this.draft, (text) => this.#comment(text)),
      ),
    );
  }

  #sidesData() {
    const { id, status, kept, backers, entries } = this.conflict; // no comments: a new one would redraw the sides
    const known = (this.conflict.status === "open" ? this.draft.read : reading(this.conflict)).sides;
    return {
      conflict: { id, status, kept, backers, entries },
      reliance: this.reliance,
      known,
      keepable: this.settleable,
    };
  }

  #bannerData() {
    const {
      conflict,
      reopenable,
      draft: { read, way, first },
    } = this;
    if (conflict.status === "open") return this.#changed && { conflict, read, first, by: this.#changedBy };
    return { conflict, reopenable, overtaken: read.status === "open", typed: Boolean(way) };
  }

  #banner(data) {
    if (!data) return null;
    return data.read ? changeBanner(data, () => this.acknowledge()) : outcomeBanner(data, this.onReopen);
  }

  #ways() {
    const way = (name, label, key) => keyButton(label, key, () => this.begin(name));
    return [
      h("span.muted", "Or"),
      way("merge", "Write a merged text", "m"),
      way("narrow", "Narrow the scopes", "n"),
      way("dismiss", "Dismiss", "d"),
    ];
  }

  #draw() {
    for (const update of this.#regions) update();
    this.#form?.update();
    for (const side of this.element.querySelectorAll(".side")) {
      side.toggleAttribute("data-kept", this.draft.way === "keep" && side.dataset.id === this.draft.kept);
      side.toggleAttribute("data-falls", this.settleable && this.#falling.includes(side.dataset.id));
    }
  }

  #drawForm() {
    const now = () => ({ sides: this.conflict.entries, seq: this.conflict.seq, open: this.settleable });
    const dryRun = (ruling) => this.context.api.ask(`/conflicts/${this.id}/resolve`, { ...ruling, dry_run: true });
    const onFalling = (ids) => ((this.#falling = ids), this.#draw());
    const actions = { now, dryRun, onFalling, submit: (ruling) => this.#rule(ruling), cancel: () => this.#cancel() };
    this.#falling = [];
    this.#form = this.draft.way ? rulingForm(this.draft, actions) : null;
    show(this.#slot, this.#form?.element);
    this.#draw();
  }

  #focusForm() {
    (this.#slot.querySelector("textarea, input") ?? this.element).focus({ preventScroll: true });
    this.#revealForm();
  }

  #revealForm() {
    if (this.#slot.contains(document.activeElement)) this.#form.element.scrollIntoView({ block: "nearest" });
  }

  #cancel() {
    this.draft.way = null;
    this.#drawForm();
    this.#focusForm();
  }

  async #load() {
    const conflict = await this.context.api.get(`/conflicts/${this.id}`, { as_of: this.context.asOf });
    if (this.#writing) return; // otherwise this person's own ruling would be reported as somebody else's
    this.conflict = conflict;
    await this.#followSides(this.draft.read.sides).finally(() => this.#draw());
    await this.#loadDetails();
  }

  /** What was typed for a side passes to the side that rewords it, and goes with a side that is erased. */
  async #followSides(ids) {
    const { draft, context } = this;
    const present = (id) => this.conflict.entries.find((entry) => entry.id === id);
    const look = async (id) => present(id) ?? (await context.api.get(`/entries/${id}`, { as_of: context.asOf }));
    let mustRedraw = false;
    for (const id of ids.filter((id) => !present(id)?.text && !this.#erased.has(id))) {
      let entry = await look(id);
      if (!entry.text) {
        dropWordsOf(entry, draft);
        mustRedraw = this.#erased.add(id);
      }
      while (entry.superseded_by && !present(entry.id)) entry = await look(entry.superseded_by);
      if (!present(entry.id) || ids.includes(entry.id) || draft.first[entry.id]) continue;
      draft.first[entry.id] = draft.first[id] ?? id;
      mustRedraw ||= !this.#slot.contains(document.activeElement);
    }
    if (mustRedraw && !this.#writing) this.#drawForm();
  }

  async #loadDetails() {
    const { api, asOf } = this.context;
    if (this.conflict.status !== "open") {
      this.#holds = (await api.get(`/conflicts/${this.id}/outcome`, { as_of: asOf })).holds;
    }
    const waiting = this.conflict.entries.map((entry) => entry.id);
    const found = {};
    const load = async (id) => (found[id] = await api.get(`/entries/${id}/reliance`, { as_of: asOf }));
    do await Promise.all(waiting.splice(0, AT_ONCE).map(load));
    while (waiting.length && this.element.isConnected);
    Object.assign(this.reliance, found);
    this.#draw();
  }

  async #comment(text) {
    await this.context.api.write(`/conflicts/${this.id}/comments`, { text });
    attempt(this.refresh);
  }

  async #rule(ruling) {
    const { done } = RULINGS[this.draft.way];
    this.#writing = true;
    let receipt;
    try {
      receipt = await this.context.api.write(`/conflicts/${this.id}/resolve`, { ...ruling, seen: this.seen });
    } catch (error) {
      this.#writing = false;
      this.#refused ||= error.code === "stale";
      if (error.code !== "interrupted") await attempt(this.refresh);
      throw error;
    }
    // The texts stay in the draft, since an undo is often made in order to improve them.
    Object.assign(this.draft, { way: null, typed: { ...this.draft.typed, why: "" } });
    await attempt(() => this.onSettled(receipt.conflicts[0], `${done} ${this.id}.`));
    this.#writing = false;
    if (this.element.isConnected) this.#cancel(); // the queue could not move on
  }
}

function heading(conflict) {
  return [
    h("a.back", { href: link("queue") }, "← All conflicts"),
    h("h2", { dir: "auto" }, titleOf(conflict)),
    badge(conflict.status),
    conflict.private && badge("private"),
    h("span.meta", conflictLink(conflict.id), h("span", "opened ", age(conflict.at))),
  ];
}
