// An event in plain words, as a row of a timeline.

import { h } from "../shared/dom.js";
import { joined } from "../shared/layout.js";
import { agentLink, conflictLink, entryLink, moment, summary, words } from "../shared/parts.js";
import { link } from "../shared/route.js";

// Each type's phrase and tone. {others} are the event's other entries, and a [part] is left out if its slot is empty.
const PHRASES = {
  "entry.recorded": ["recorded {kind} {entry}", "new"],
  "entry.endorsed": ["endorsed {entry}"],
  "entry.superseded": ["superseded {entry}[ with {others}]"],
  "entry.retracted": ["retracted {entry}", "danger"],
  "entry.restored": ["restored {entry}", "good"],
  "entry.pinned": ["pinned {entry}"],
  "entry.unpinned": ["unpinned {entry}"],
  "entry.archived": ["archived {entry}, which had faded"],
  "entry.stale": ["found that {entry} may be out of date", "warn"],
  "entry.moved": ["noted that the files of {entry} were renamed"],
  "entry.landed": ["noted that the branch of {entry} was merged"],
  "entry.offered": ["suggested sharing the private entry {entry}"],
  "entry.shared": ["shared the private entry {entry}[ as {others}]"],
  "entry.erased": ["erased {entry}", "danger"],
  "words.erased": ["erased some reasons and comments", "danger"],
  "merge.proposed": ["proposed merging {entry}[ into {others}]"],
  "merge.declined": ["kept {entry} apart[ from {others}]"],
  "book.configured": ["changed the book's settings"],
  "webhook.set": ["changed the book's webhook"],
  "event.withheld": ["did something that was left out of this book's import"],
  "conflict.opened": ["opened conflict {conflict}[ between {all}]", "warn"],
  "conflict.joined": ["widened conflict {conflict}[, with {all}]", "warn"],
  "conflict.narrowed": ["settled part of conflict {conflict}", "good"],
  "conflict.resolved": ["settled conflict {conflict}", "good"],
  "conflict.dismissed": ["dismissed conflict {conflict}, as its sides can all hold", "good"],
  "conflict.reopened": ["reopened conflict {conflict}", "warn"],
  "conflict.commented": ["commented on conflict {conflict}[, backing {entry}]"],
  "suspicion.raised": ["questioned whether {all} can both hold"],
  "suspicion.confirmed": ["confirmed that {all} clash", "warn"],
  "suspicion.cleared": ["found that {all} both hold", "good"],
  "suspicion.lapsed": ["ended the suspicion about {all}, as one is no longer live"],
  "suspicion.reopened": ["reopened the suspicion about {all}"],
  "suspicions.asked": ["was asked about suspicions"],
  "entries.checked": ["checked entries for contradictions"],
  "llm.read": ["had an LLM read an entry"],
  "llm.spent": ["noted the tokens that an LLM used"],
  "cursor.moved": ["saved the place of a subscription"],
  "entries.shown": ["was shown entries[: {all}]"],
  "context.marked": ["had what one of its contexts saw put on record"],
  "act.recorded": ["had an edit, a commit or an override put on record"],
  "notice.acknowledged": ["acknowledged a notice"],
  "token.issued": ["issued a token"],
  "token.revoked": ["revoked a token"],
};
const UNKNOWN = ["caused the event {type}[, on {all}]"];
const FALLS = ["entry.superseded", "entry.retracted"];
const NAMED = 4; // entries in one sentence

const day = (at) => new Date(at).toLocaleDateString(undefined, { dateStyle: "full" });
const clock = (at) => new Date(at).toLocaleTimeString(undefined, { timeStyle: "short", hourCycle: "h23" });

/** `previous` is the row above, if any. The first row of a day has its date ahead of it. */
export function eventRow(event, previous) {
  const [phrase, tone] = Object.hasOwn(PHRASES, event.type) ? PHRASES[event.type] : UNKNOWN;
  const then = { href: link("history", null, { as_of: event.seq }), title: `See the book as of ${moment(event.at)}` };
  const since = { href: link("history", null, { since: event.seq }), title: "See what has changed since this" };
  return [
    (!previous || day(previous.at) !== day(event.at)) && h("li.day", day(event.at)),
    h(
      "li.event",
      { "data-tone": tone },
      h("a.event-time", then, h("time", { datetime: event.at }, clock(event.at))),
      h("div.event-body", h("p.event-says", agentLink(event.agent), " ", sentence(phrase, event)), quotes(event)),
      h("a.event-since", since, "Since"),
    ),
  ];
}

function quotes({ type, text, why }) {
  if (type === "conflict.commented") return h("p", words(why, 200));
  return [
    text && h(FALLS.includes(type) ? "p.fallen" : "p", summary({ text }, 200)),
    why && h("p.event-why", "Why: ", words(why, 200)),
  ];
}

function sentence(phrase, event) {
  const slots = {
    type: h("code", event.type),
    kind: event.kind ?? "entry",
    entry: event.entry && entryLink(event.entry),
    conflict: event.conflict && conflictLink(event.conflict),
    others: listed(event.entries.filter((id) => id !== event.entry)),
    all: listed(event.entries),
  };
  const kept = phrase.replace(/\[(.*?{(\w+)}.*?)\]/g, (_, part, slot) => (slots[slot] ? part : ""));
  return kept.split(/{(\w+)}/).map((part, place) => (place % 2 ? slots[part] : part));
}

function listed(ids) {
  const items = [...ids.slice(0, NAMED).map(entryLink), ...(ids.length > NAMED ? [`${ids.length - NAMED} more`] : [])];
  return items.length > 1 ? [joined(items.slice(0, -1)), " and ", items.at(-1)] : items[0];
}
