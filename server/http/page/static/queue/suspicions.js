// The open suspicions, below the conflicts. Each is a question with two answers.

import { h, show } from "../shared/dom.js";
import { attempt, toast } from "../shared/interaction.js";
import { age, agentLink, badge, count, entryLink, marks, summary, words } from "../shared/parts.js";
import { askForReason, writeEach, writesFor } from "./bulk.js";
import { Checklist } from "./checklist.js";
import { keyButton } from "./controls.js";

export const CLASH = {
  verb: "confirm",
  label: "They clash",
  key: "y",
  effect: "Each pair becomes a conflict, and the agents who relied on either entry are told.",
};
export const BOTH_HOLD = {
  verb: "clear",
  label: "Both hold",
  key: "b",
  effect: "Both entries stay, and no judge questions the pair again.",
};

export class Suspicions {
  #total = h("span.muted");
  #answering = false;

  constructor(context, head) {
    Object.assign(this, { context, head });
    const button = (answer) => keyButton(answer.label, answer.key, () => this.answer(answer));
    this.list = new Checklist(context, "/suspicions", {
      mayAnswer: () => context.may("writer"),
      row: (suspicion) => this.#row(suspicion),
      buttons: (chosen) => chosen > 0 && [CLASH, BOTH_HOLD].map(button),
      hint: "Can both hold? They stay active until somebody says that they clash",
    });
    const title = h("h2", "Suspicions ", this.#total);
    this.element = h("section.suspicions", { "aria-label": "Suspicions", hidden: true }, title, this.list.element);
  }

  async load(total) {
    if (total || this.list.page.items.length) await this.list.load();
    this.element.hidden = !this.list.page.items.length;
    show(this.#total, total.toLocaleString());
  }

  /** Of those that are chosen, or else of the one that has the focus. */
  answer(answer, suspicions = this.list.targets, button = undefined) {
    if (!suspicions.length || this.#answering) return;
    const ids = suspicions.map(({ id }) => id);
    const save = (why) =>
      writeEach(
        this.context.api,
        writesFor(ids, (id) => [`/suspicions/${id}/${answer.verb}`, { why }]),
      );
    const then = (outcome) => this.list.moveOnFrom(suspicions).finally(() => this.#report(answer, suspicions, outcome));
    const title = `${answer.label}: ${count(ids.length, "suspicion")}`;
    if (ids.length > 1) return askForReason(this.context, { ...answer, title, save, then });
    this.#answering = true;
    attempt(
      () =>
        save()
          .then(then)
          .finally(() => (this.#answering = false)),
      button,
    );
  }

  #report(answer, suspicions, { done, refused }) {
    const [ids, tone] = [Object.keys(done), refused ? "danger" : undefined];
    if (!ids.length) return toast(refused, { tone });
    if (answer === CLASH) {
      const opened = [...new Set(Object.values(done).map(({ conflicts }) => conflicts[0].id))];
      const what = opened.length > 1 ? count(opened.length, "conflict") : `conflict ${opened[0]}`;
      return this.head.report(`Opened ${what}. ${refused}`, {}, tone);
    }
    const undoable = suspicions.filter(
      (each) => done[each.id] && this.context.may(each.private ? "writer" : "reviewer"),
    );
    const undoing = writesFor(
      undoable.map(({ id }) => id),
      (id) => [`/suspicions/${id}/reopen`],
    );
    this.head.report(`Cleared ${ids.length > 1 ? count(ids.length, "suspicion") : ids[0]}. ${refused}`, undoing, tone);
  }

  #row(suspicion) {
    const { id, at, reason, entries } = suspicion;
    const button = (answer) =>
      keyButton(answer.label, answer.key, (event) => this.answer(answer, [suspicion], event.currentTarget), {
        "data-key": id + answer.verb,
      });
    const guarded = !suspicion.private && entries.some((entry) => entry.pinned);
    const actions = h(
      "div.actions",
      this.context.may("writer") && button(CLASH),
      this.context.may(guarded ? "reviewer" : "writer") && button(BOTH_HOLD),
      h("span.meta", h("code", id), age(at), suspicion.private && badge("private")),
    );
    const body = h("div.stack", h("p.muted", words(reason)), h("div.pair", entries.map(side)), actions);
    return { name: `Suspicion ${id}`, body };
  }
}

function side(entry) {
  return h(
    "div",
    h("p", summary(entry, 1000)),
    h("div.meta", agentLink(entry.agent), entryLink(entry.id), entry.source && words(entry.source), marks(entry)),
  );
}
