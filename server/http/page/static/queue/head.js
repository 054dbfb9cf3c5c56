// What the views under the Queue tab share: the sub-tabs, the keys, and undoing what the person last did.

import { h } from "../shared/dom.js";
import { showDialog } from "../shared/forms.js";
import { attempt, onKeys, toast } from "../shared/interaction.js";
import { PAGE, region } from "../shared/live.js";
import { link } from "../shared/route.js";
import { writeEach } from "./bulk.js";
import { firstItems, keyButton } from "./controls.js";

export class Head {
  #tabs = h("nav.sub-tabs", { "aria-label": "Waiting for review" });
  #undo = keyButton("Undo", "u", () => this.#undoByButton(), { class: "quiet" });
  #undoing = false;

  /** `help` has each key, its meaning, and the least role to which it is offered. `onUndone(ids)` gives a sentence. */
  constructor(context, { help, onUndone } = {}) {
    Object.assign(this, {
      context,
      help,
      onUndone,
      undoable: context.kept(["undo", context.route.view], { writes: {} }),
    });
    const tab = ([view, label, number]) =>
      h(
        "a",
        { href: link(view), "aria-current": view === context.route.view && "page" },
        label,
        " ",
        h("span", number),
      );
    this.drawTabs = region(this.#tabs, (tabs) => tabs.map(tab));
    const keys = help && keyButton("Keys", "?", () => this.#showHelp(), { class: "quiet help" });
    this.element = h("div.queue-head", h("h1", "Queue"), this.#tabs, h("div.actions", this.#undo, keys));
    this.#showUndo();
  }

  /** Counts what waits under each sub-tab, unless its first page is `known`. */
  async refresh(known = {}) {
    const queue = known.queue ?? (await firstItems(this.context, "/queue", 1));
    const merges = known.merges ?? (await firstItems(this.context, "/merges", PAGE));
    this.drawTabs([
      ["queue", "Conflicts", queue.total.toLocaleString()],
      ["merges", "Merges", `${merges.items.length}${merges.next ? "+" : ""}`],
      ["settled", "Settled"],
    ]);
  }

  listenFor(keys) {
    onKeys({ ...keys, u: () => this.#undoByButton(), "?": () => this.#showHelp() }, this.context.signal);
  }

  /** Says what was done. `writes` would undo it: by id, each path and body. They are kept until the node has answered. */
  report(message, writes = {}, tone = undefined) {
    Object.assign(this.undoable, { writes, message });
    this.#showUndo();
    const { signal, route } = this.context;
    if (signal.aborted) return toast(`In ${route.book}: ${message}`, { tone });
    toast(message, { tone, action: !this.#undo.hidden && ["Undo", () => this.undo(writes)] });
  }

  async undo(writes) {
    if (this.#undoing) return;
    this.#undoing = true;
    try {
      const { done, refused, unanswered } = await writeEach(this.context.api, writes);
      for (const id of Object.keys(writes)) if (!unanswered.includes(id)) delete writes[id];
      this.#showUndo();
      const ids = Object.keys(done);
      const said = !ids.length ? "" : this.context.signal.aborted ? "That is undone." : await this.onUndone(ids);
      toast(`${said} ${refused}`.trim(), { tone: refused ? "danger" : undefined });
    } finally {
      this.#undoing = false;
    }
  }

  #undoByButton() {
    if (this.#undo.hidden) return toast("There is nothing of yours to undo.");
    attempt(() => this.undo(this.undoable.writes), this.#undo);
  }

  #showUndo() {
    this.#undo.hidden = !Object.keys(this.undoable.writes).length;
    this.#undo.title = this.undoable.message ?? "";
  }

  #showHelp() {
    const offered = [...this.help.filter(([, , role]) => !role || this.context.may(role)), ["?", "Show these keys"]];
    const rows = offered.map(([key, meaning]) => [h("dt", h("kbd", key)), h("dd", meaning)]);
    const close = h("button", { onclick: () => dialog.close() }, "Close");
    const dialog = showDialog(this.context, "dialog.key-help", "Keys", h("dl", rows), close);
  }
}
