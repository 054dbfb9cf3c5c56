// The merges that the curator proposes: entries that say the same as another.

import { h, show } from "../shared/dom.js";
import { age, agentLink, count, entryLink, words } from "../shared/parts.js";
import { mayMoveTheQueue } from "../shared/pulse.js";
import { askForReason, writesFor } from "./bulk.js";
import { Checklist } from "./checklist.js";
import { emptyState, keyButton } from "./controls.js";
import { markedText } from "../shared/diff-text.js";
import { Head } from "./head.js";

const AT_ONCE = 200; // entries in one command
const HELP = [
  ["j k", "Go to the next proposal, or the one before"],
  ["x", "Choose this proposal", "reviewer"],
  ["a", "Accept those that are chosen, or else this one", "reviewer"],
  ["d", "Decline them", "reviewer"],
  ["u", "Undo the merges that you last accepted", "reviewer"],
];
const ACCEPT = {
  accept: true,
  label: "Accept",
  done: "Accepted",
  effect: "Each repeat is superseded by the entry that stays. They say the same, so nobody needs to be corrected.",
};
const DECLINE = {
  accept: false,
  label: "Decline",
  done: "Declined",
  effect: "Both entries stay, and the pair is not proposed again. This cannot be undone.",
};

export default async function merges(root, context) {
  const onUndone = (ids) => `Restored ${count(ids.length, "entry", "entries")}, which will not be proposed again.`;
  const head = new Head(context, { help: HELP, onUndone });
  const list = new Checklist(context, "/merges", {
    mayAnswer: ({ entry }) => context.may(entry.private ? "writer" : "reviewer"),
    row,
    buttons: (chosen) => [
      keyButton("Accept", "a", () => settle(ACCEPT), { class: "primary", disabled: !chosen }),
      keyButton("Decline", "d", () => settle(DECLINE), { disabled: !chosen }),
    ],
    hint: "The curator thinks that each pair says the same",
    empty: emptyState("No proposed merges", "When the curator finds two entries that say the same, it asks here."),
  });
  const refresh = () => list.load().then(() => head.refresh({ merges: list.page }));

  function settle({ accept, label, done, effect }) {
    const { targets } = list;
    if (!targets.length) return;
    const ids = targets.map((merge) => merge.entry.id);
    async function save(why) {
      for (let start = 0; start < ids.length; start += AT_ONCE) {
        await context.api.write("/merges", { entries: ids.slice(start, start + AT_ONCE), accept, why });
      }
    }
    async function then() {
      const undoing = writesFor(accept ? ids : [], (id) => [`/entries/${id}/restore`]);
      await list.moveOnFrom(targets).finally(() => head.report(`${done} ${count(ids.length, "merge")}.`, undoing));
    }
    askForReason(context, { title: `${label} ${count(ids.length, "merge")}`, label, effect, save, then });
  }

  context.pulse.on("change", (events) => mayMoveTheQueue(events) && refresh());
  await refresh();
  show(root, head.element, h("section.merges", { "aria-label": "Proposed merges" }, list.element));
  head.listenFor({
    j: () => list.move(1),
    k: () => list.move(-1),
    x: () => list.tickFocused(),
    a: () => settle(ACCEPT),
    d: () => settle(DECLINE),
  });
}

function row({ entry, into, why }) {
  const reason = why && h("div.meta.why", words(why));
  return { name: entry.id, body: h("div.pair", half("Repeat", entry, into), half("Stays", into, entry), reason) };
}

function half(role, entry, other) {
  const meta = h("div.meta", h("b", role), agentLink(entry.agent), age(entry.at), entryLink(entry.id));
  return h("div", meta, markedText(entry.text, [other.text]));
}
