// The Queue tab: the list of open conflicts, ordered by how much depends on each, beside the chosen conflict.

import { Refusal } from "../shared/api.js";
import { h, show } from "../shared/dom.js";
import { attempt, toast } from "../shared/interaction.js";
import { inTurn } from "../shared/live.js";
import { count } from "../shared/parts.js";
import { mayMoveTheQueue } from "../shared/pulse.js";
import { link, replaceUrl } from "../shared/route.js";
import { askForReason, writeEach, writesFor } from "./bulk.js";
import { ConflictPane } from "./conflict.js";
import { emptyState } from "./controls.js";
import { Head } from "./head.js";
import { QueueList } from "./list.js";
import { RULINGS } from "./rulings.js";
import { BOTH_HOLD, CLASH, Suspicions } from "./suspicions.js";

const HELP = [
  ["j k", "Go to the next conflict or suspicion, or the one before"],
  ["s", "Go to the suspicions, or back to the conflicts"],
  ["1–9", "Keep that side", "reviewer"],
  ["m", "Write a merged text", "reviewer"],
  ["n", "Narrow the scopes", "reviewer"],
  ["d", "Dismiss", "reviewer"],
  ["y b", "Answer a suspicion: they clash, or both hold", "writer"],
  ["Enter", "Confirm; in a box of several lines, with Ctrl or ⌘", "writer"],
  ["Esc", "Leave a form, and keep what was typed", "writer"],
  ["c", "Comment", "writer"],
  ["x", "Choose this one, to answer several", "writer"],
  ["D", "Dismiss the conflicts that are chosen", "reviewer"],
  ["u", "Undo your last ruling", "reviewer"],
  ["r", "Undo the latest ruling on this conflict", "reviewer"],
  ["a", "Say that you have read a change to this conflict", "reviewer"],
];

export default (root, context) => new Queue(root, context).start();

class Queue {
  pane;
  detail = h("div.queue-detail");
  checking = h("p.notice.checking", { "data-tone": "warn", hidden: true });
  refresh = inTurn(async () => {
    await this.list.load();
    const { page } = this.list;
    await Promise.all([this.head.refresh({ queue: page }), this.suspicions.load(page.suspicions)]);
  });

  constructor(root, context) {
    const head = new Head(context, { help: HELP, onUndone: (ids) => this.reopened(ids) });
    Object.assign(this, { root, context, head, suspicions: new Suspicions(context, head) });
    this.list = new QueueList(context, {
      onChoose: (conflict) => this.visit(conflict),
      onTick: (conflict) => (conflict.id === this.pane?.id ? this.pane.seen : conflict.seq),
      onDismiss: () => this.dismissTicked(),
      onMore: this.refresh,
    });
    this.body = h("div.queue", this.list.element, this.detail);
  }

  async start() {
    const { route, pulse } = this.context;
    const drawn = this.drawFirst(route.id);
    pulse.on("change", (events) => mayMoveTheQueue(events) && drawn.then(() => this.handleEvents(events)));
    pulse.on("status", (status) => this.showChecking(status));
    this.showChecking(pulse.status);
    await drawn;
    this.head.listenFor(this.keys());
  }

  /** An empty queue must not pass for a clean book while entries are unchecked. */
  showChecking({ note }) {
    this.checking.hidden = !note || this.context.asOf !== undefined;
    if (this.checking.textContent !== note) show(this.checking, note);
  }

  async drawFirst(id) {
    await this.refresh();
    show(this.root, this.head.element, this.body, this.checking, this.suspicions.element);
    if (!id) return this.display(this.list.conflicts[0]);
    try {
      this.open(await this.fetch(id));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.body.dataset.open = "";
      const back = h("a", { href: link("queue") }, "Back to the queue");
      show(this.detail, h("p.notice", { role: "alert", "data-tone": "warn" }, error.message, ". ", back));
    }
  }

  fetch(id) {
    return this.context.api.get(`/conflicts/${encodeURIComponent(id)}`, { as_of: this.context.asOf });
  }

  async handleEvents(events) {
    const { pane } = this;
    await Promise.all([pane?.handleEvents(events), this.refresh()]);
    if (this.pane !== pane) await this.pane?.handleEvents(events); // this pane was opened meanwhile, from old data
    if (this.body.hasAttribute("data-empty")) this.display(this.list.conflicts[0]);
  }

  display(conflict) {
    const onSettled = (ruled, message) => this.settled([ruled], message);
    const onReopen = () => attempt(() => this.reopenChosen());
    const hadFocus = this.detail.contains(document.activeElement);
    this.pane = conflict && new ConflictPane(this.context, conflict, { onSettled, onReopen });
    this.body.toggleAttribute("data-empty", !conflict);
    show(this.detail, this.pane?.element ?? allClear(this.context));
    this.list.choose(conflict?.id);
    if (hadFocus) this.pane?.element.focus({ preventScroll: true });
  }

  /** Displays a conflict and puts its id in the URL. On a phone, the conflict then takes the place of the list. */
  open(conflict) {
    if (this.context.signal.aborted) return;
    this.body.toggleAttribute("data-open", Boolean(conflict));
    this.display(conflict);
    replaceUrl(link("queue", conflict?.id));
    scrollTo(0, 0);
  }

  /** Opens a conflict after a click, which adds a step to the browser's history. Moving by key adds none. */
  visit(conflict) {
    history.pushState(null, "", location.href);
    this.open(conflict);
  }

  async move(step) {
    if (step > 0 && !this.list.neighbour(1) && this.list.page.next != null) await this.list.extend();
    const conflict = this.list.neighbour(step);
    if (conflict) this.open(conflict);
  }

  /** Moves on after this person's own rulings. A conflict that still has opposed pairs stays chosen. */
  async settled(ruled, message, tone) {
    const next = this.list.neighbour(1);
    await this.refresh().finally(() => this.offerUndo(ruled, message, tone));
    if (!ruled.some(({ id }) => id === this.pane?.id)) return;
    const { list } = this;
    this.open(list.find(this.pane.id) ?? list.find(next?.id) ?? list.neighbour(1) ?? list.conflicts.at(-1));
  }

  offerUndo(ruled, message, tone) {
    const remains = ruled.length === 1 && !this.context.signal.aborted && this.list.find(ruled[0].id);
    this.head.report(message + (remains ? " Other sides still disagree." : ""), undoing(ruled), tone);
  }

  dismissTicked() {
    const { context, list } = this;
    const seen = { ...list.ticked };
    const ids = Object.keys(seen);
    if (!ids.length) return;
    const dismissal = (why) => (id) => [`/conflicts/${id}/resolve`, { dismiss: true, why, seen: seen[id] }];
    const then = async ({ done, refused }) => {
      list.kept.ticked = {};
      const ruled = Object.values(done).map(({ conflicts }) => conflicts[0]);
      const tone = refused ? "danger" : undefined;
      if (ruled.length) return this.settled(ruled, `Dismissed ${count(ruled.length, "conflict")}. ${refused}`, tone);
      toast(refused, { tone });
      await this.refresh();
    };
    askForReason(context, {
      title: `Dismiss ${count(ids.length, "conflict")}`,
      label: "Dismiss",
      effect: `${RULINGS.dismiss.effect} Nobody needs to be corrected.`,
      save: (why) => writeEach(context.api, writesFor(ids, dismissal(why))),
      then,
    });
  }

  reopenChosen() {
    return this.head.undo(undoing([this.pane.conflict]));
  }

  /** After the person's own undo, of rulings or of answers to suspicions. */
  async reopened(ids) {
    await this.refresh();
    const isSuspicion = ids[0].startsWith("s");
    if (!isSuspicion) {
      this.open(await this.fetch(ids[0]));
      this.pane.takeAsRead();
    }
    return `Reopened ${ids.length > 1 ? count(ids.length, isSuspicion ? "suspicion" : "conflict") : ids[0]}.`;
  }

  /** While a suspicion has the focus, or there is no conflict, the keys are the suspicions'. */
  keys() {
    const { list } = this.suspicions;
    const either = (ofConflicts, ofSuspicions) => () =>
      list.hasFocus || !this.pane ? ofSuspicions?.() : ofConflicts();
    const begin = (way, place) => either(() => this.pane.begin(way, this.pane.conflict.entries[place]?.id));
    const move = (step) =>
      either(
        () => attempt(() => this.move(step)),
        () => list.move(step),
      );
    return {
      ...Object.fromEntries([..."123456789"].map((digit, place) => [digit, begin("keep", place)])),
      j: move(1),
      k: move(-1),
      s: () => (list.hasFocus ? this.pane?.element.focus() : list.move(1)),
      m: begin("merge"),
      n: begin("narrow"),
      d: begin("dismiss"),
      c: either(() => this.pane.focusComment()),
      a: either(() => this.pane.acknowledge()),
      x: either(
        () => this.list.find(this.pane.id) && this.list.tick(this.pane.conflict),
        () => list.tickFocused(),
      ),
      D: () => this.dismissTicked(),
      r: either(() => this.pane.reopenable && attempt(() => this.reopenChosen())),
      y: () => this.suspicions.answer(CLASH),
      b: () => this.suspicions.answer(BOTH_HOLD),
    };
  }
}

/** Each request names the ruling to undo, so that a later ruling is never undone by mistake. */
const undoing = (conflicts) =>
  Object.fromEntries(conflicts.map(({ id, rulings }) => [id, [`/conflicts/${id}/reopen`, { ruling: rulings.at(-1) }]]));

function allClear({ asOf }) {
  if (asOf !== undefined) return emptyState("No conflict was open at that moment");
  return emptyState("No open conflicts", "When two entries cannot both hold, they appear here at once.", [
    h("a", { href: link("entries") }, "Browse the book"),
    " or ",
    h("a", { href: link("history") }, "see what has happened"),
    ".",
  ]);
}
