// What a conflict's page says in words: why it was flagged, what was said, how it ended, and what just changed.

import { h } from "../shared/dom.js";
import { attempt } from "../shared/interaction.js";
import { joined, section } from "../shared/layout.js";
import { age, agentLink, conflictLink, entryLink, entryRow, words } from "../shared/parts.js";
import { agents, formKeys, keyButton } from "./controls.js";
import { bound } from "./rulings.js";

const ENDINGS = {
  keep: (kept) => ["kept ", kept],
  merge: (kept) => ["merged the sides into ", kept],
  narrow: () => "narrowed the scopes, so that all sides hold",
};

export function flagged({ reason, detector, related }) {
  const finder = detector && h("span.meta", "Found by the detector ", h("code", detector));
  const others = related.length > 0 && h("p", "It shares an entry with ", joined(related.map(conflictLink)), ".");
  return [h("h3", "Why it was flagged"), h("p", words(reason)), finder, others];
}

export function comments(conflict) {
  if (!conflict.comments.length) return h("li.muted", "Nobody has commented.");
  function backing(id) {
    const place = conflict.entries.findIndex((entry) => entry.id === id);
    return h("span.badge", "backs ", place < 0 ? entryLink(id) : `side ${place + 1}`);
  }
  return conflict.comments.map(({ agent, at, backs, text, evidence }) =>
    h(
      "li",
      h("div.meta", agentLink(agent), age(at), backs && backing(backs)),
      h("p", words(text)),
      evidence.length > 0 && h("div.meta", "Evidence", h("span", joined(evidence.map((item) => h("code", item))))),
    ),
  );
}

export function commentForm(draft, send) {
  const box = bound("textarea", draft, "comment", {
    rows: 1,
    required: true,
    "aria-label": "Comment",
    placeholder: "Add to the discussion",
  });
  const button = h("button", "Comment");
  async function onsubmit(event) {
    event.preventDefault();
    const text = box.value;
    if (!(await attempt(() => send(text), button))) return;
    if (box.value === text) box.value = draft.typed.comment = "";
  }
  return h("form.comment", { onsubmit, onkeydown: formKeys(() => box.blur()) }, box, button);
}

/** How a conflict ended. `overtaken`: it closed while this person had it open. */
export function ending({ status, resolution, kept, settled_by: by, why }, overtaken) {
  const how = status === "dismissed" ? "dismissed it" : ENDINGS[resolution]?.(kept && entryLink(kept));
  const sentence =
    how && by
      ? [agentLink(by), overtaken ? " settled this first, and " : " ", how, "."]
      : resolution === "withdraw"
        ? "The detector withdrew this, as it no longer finds the sides opposed."
        : "This lapsed: its sides no longer oppose each other.";
  return [sentence, why && [" “", words(why, 300), "”"]];
}

/** The live entries that the sides of a closed conflict are, or have become. */
export function holding(entries) {
  const rows = entries.map((entry) => entryRow(entry));
  return section("What holds now", rows.length ? h("ul.rows", rows) : h("p.muted", "None of its sides is live."));
}

/** `typed`: the person had begun a ruling. */
export function outcomeBanner({ conflict, overtaken, typed, reopenable }, onReopen) {
  const assurance = overtaken && typed && h("small", "What you typed is kept.");
  return h(
    "div.notice.banner",
    { "data-tone": overtaken ? "warn" : "good" },
    h("p", ending(conflict, overtaken), assurance),
    reopenable && keyButton("Reopen", "r", onReopen),
  );
}

/** How an open conflict differs from what the person `read`. `by` is who last changed it, if that is known. */
export function changeBanner({ conflict, read, by, first }, onRead) {
  const joined = conflict.entries.filter((entry) => !read.sides.includes(entry.id));
  const authors = [...new Set(joined.map((entry) => entry.agent))];
  const who = by ? agentLink(by) : "Someone";
  let sentence = [who, read.status === "open" ? " changed this conflict" : " reopened this conflict"];
  const verb = joined.every((entry) => first[entry.id]) ? " reworded " : " added ";
  if (joined.length) sentence = [agents(authors), verb, joined.length > 1 ? `${joined.length} sides` : "a side"];
  return h(
    "div.notice.banner",
    { "data-tone": "warn" },
    h("p", sentence, " since you opened it. Read it again before you rule."),
    keyButton("I have read it", "a", onRead),
  );
}
