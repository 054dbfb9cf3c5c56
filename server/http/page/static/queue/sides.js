// The sides of a conflict, next to each other.

import { OPPONENTS_LISTED } from "../constants.js";
import { markedText } from "../shared/diff-text.js";
import { h } from "../shared/dom.js";
import { joined } from "../shared/layout.js";
import { age, agentLink, badge, dateOrMoment, entryLink, marks, words } from "../shared/parts.js";
import { agents, keyButton } from "./controls.js";
import { link } from "../shared/route.js";

const COMPARED = 4;
const DEPENDENTS = 3;
const WHOLE_TEXT = 20_000;

export const sideNumber = (place) => h("span.side-number", String(place + 1));

/** `reliance` is by entry id, and fills in later. `known` has the sides that the person has been shown before. */
export function sides({ conflict, reliance, known, keepable }, onKeep) {
  return conflict.entries.map((entry, place) => {
    const isNew = !known.includes(entry.id);
    const keep = () => onKeep(entry.id);
    return h(
      "article.side",
      { "aria-label": `Side ${place + 1}`, "data-id": entry.id, "data-new": isNew, "data-status": entry.status },
      h(
        "header",
        sideNumber(place),
        agentLink(entry.agent),
        age(entry.at),
        isNew && badge("new", "warn"),
        h("span.badge.falls", "will fall"),
      ),
      markedText(
        entry.text,
        rivals(conflict.entries, place).map((rival) => rival.text),
      ),
      facts(entry, conflict, reliance[entry.id]),
      h(
        "footer",
        keepable && keyButton("Keep this", place < 9 && String(place + 1), keep),
        entry.id === conflict.kept && badge("kept", "good"),
        h("span.meta", marks(uncontested(entry)), entry.kind, entryLink(entry.id)),
      ),
    );
  });
}

/** Hides the "contested" badge, which every side of an open conflict would have. */
const uncontested = (entry) => (entry.status === "contested" ? { ...entry, status: "active" } : entry);

/** Comparing every pair of many sides would mark every word, so each later side is compared with the first. */
function rivals(entries, place) {
  if (place > 0) return [entries[0]];
  return entries.slice(1, entries[0].text.length > WHOLE_TEXT ? 2 : 1 + COMPARED);
}

function facts(entry, conflict, reliance) {
  const backers = [...new Set([...(conflict.backers[entry.id] ?? []), ...entry.endorsed_by])];
  const none = (text) => h("span.muted", reliance ? text : "…");
  const rows = {
    Opposes: conflict.status === "open" && conflict.entries.length > 2 && opponents(entry, conflict.entries),
    Reason: entry.why ? words(entry.why, 600) : h("span.muted", "none given"),
    Value: entry.value && h("code", entry.value),
    Paths: entry.paths.length > 0 && joined(entry.paths.map((path) => h("code", path))),
    Forbids: entry.forbid.length > 0 && joined(entry.forbid.map((item) => h("code", item))),
    Holds: period(entry),
    Source: entry.source && words(entry.source),
    "Backed by": backers.length ? agents(backers) : h("span.muted", "nobody"),
    "Read by": reliance?.readers.length ? agents(reliance.readers) : none("nobody"),
    Supports: reliance?.dependents.length ? dependents(entry, reliance.dependents) : none("no other entry"),
    "Replaced by": entry.superseded_by && entryLink(entry.superseded_by),
  };
  return h(
    "dl",
    Object.entries(rows).map(([term, value]) => value && [h("dt", term), h("dd", value)]),
  );
}

function opponents({ opposes }, sides) {
  const named = sides.flatMap(({ id }, place) => (opposes.includes(id) ? `side ${place + 1}` : []));
  return named.join(", ") + (opposes.length === OPPONENTS_LISTED ? ", and perhaps more" : "");
}

function period({ valid_from: from, valid_until: until }) {
  return [from && `from ${dateOrMoment(from)}`, until && `until ${dateOrMoment(until)}`].filter(Boolean).join(" ");
}

function dependents(entry, resting) {
  const item = (to, label) => h("li", h("a", { href: link("entries", to.id) }, label));
  return h(
    "ul.dependents",
    resting.slice(0, DEPENDENTS).map((dependent) => item(dependent, words(dependent.text, 90))),
    resting.length > DEPENDENTS && item(entry, `and ${resting.length - DEPENDENTS} more`),
  );
}
