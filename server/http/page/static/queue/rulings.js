// The four ways to settle a conflict. Each says what it asks for, what its dry run tries, and what it sends.
//
// Each reads and writes a draft, `{ way, kept, typed, first, copied }`, which outlives the form that shows it. For a side
// that was reworded, `first` has the id under which text was typed for it. `copied` lists the sides in the merged text.

import { Refusal } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { field } from "../shared/forms.js";
import { joined } from "../shared/layout.js";
import { agentLink, dayOf } from "../shared/parts.js";
import { sideNumber } from "./sides.js";

const ANY_TEXT = "To be written"; // what a ruling overturns does not depend on its wording

export const RULINGS = {
  keep: {
    title: (sides, { kept }) => {
      const place = sides.findIndex((side) => side.id === kept);
      return place < 0 ? `Keep ${kept}` : `Keep side ${place + 1}, by ${sides[place].agent}`;
    },
    effect: "The sides that oppose it are superseded.",
    label: "Keep",
    done: "Kept one side of",
    fields: () => null,
    trial: (sides, { kept }) => ({ keep: kept }),
    body: (sides, { kept }) => ({ keep: kept }),
  },
  merge: {
    title: () => "Write a merged text",
    effect: "It supersedes every side.",
    label: "Merge",
    done: "Merged the sides of",
    fields: mergeFields,
    trial: () => ({ merge: ANY_TEXT }),
    body: (sides, { typed }) => ({ merge: typed.merge ?? "" }),
  },
  narrow: {
    title: () => "Narrow the scopes",
    effect: "Each side that you change is restated, and then all of them hold.",
    untouched: "Change a side to see who will be told.",
    label: "Narrow",
    done: "Narrowed the sides of",
    fields: (sides, draft) =>
      h(
        "div.scopes",
        sides.map((side, place) => scopeFields(side, place, draft)),
      ),
    trial(sides, draft) {
      const scopes = restated(sides, draft).map((side) => [side.id, { text: ANY_TEXT }]);
      return scopes.length > 0 && { narrow: Object.fromEntries(scopes) };
    },
    body(sides, draft) {
      const scopes = restated(sides, draft).map((side) => [side.id, scopeOf(side, draft)]);
      if (!scopes.length) throw new Refusal("invalid", "change the text, the paths or the dates of a side first");
      return { narrow: Object.fromEntries(scopes) };
    },
  },
  dismiss: {
    title: () => "Dismiss: this is no conflict",
    effect: "Every side stays, and they are not flagged again.",
    label: "Dismiss",
    done: "Dismissed",
    fields: () => null,
    trial: () => ({ dismiss: true }),
    body: () => ({ dismiss: true }),
  },
};

/** A control whose value is kept in the draft. */
export function bound(selector, { typed }, name, { value, ...properties } = {}) {
  const oninput = (event) => (typed[name] = event.target.value);
  return h(selector, { name, dir: "auto", autocomplete: "off", ...properties, value: typed[name] ?? value, oninput });
}

function mergeFields(sides, draft) {
  const box = bound("textarea", draft, "merge", { rows: 3, required: true });
  function add(side) {
    box.value = draft.typed.merge = [box.value, side.text].filter(Boolean).join("\n");
    draft.copied.push(side.id);
    box.focus();
  }
  const copy = (side, place) => h("button.inline", { type: "button", onclick: () => add(side) }, `side ${place + 1}`);
  const copies = h("div.meta", "Copy in", sides.slice(0, 9).map(copy));
  const pin =
    sides.some((side) => side.pinned) && h("p.notice", "A side is pinned, so the merged text will be pinned.");
  return h("div.stack", field("Merged text", box), copies, pin, forbidsThatEnd(sides));
}

function forbidsThatEnd(sides) {
  const items = [...new Set(sides.flatMap((side) => side.forbid))].map((item) => h("code", item));
  const remedy = ". To keep that, supersede the merged entry and fill in Forbids.";
  return (
    items.length > 0 && h("p.notice", { "data-tone": "warn" }, "A merge no longer forbids ", joined(items), remedy)
  );
}

function scopeFields(side, place, draft) {
  const was = written(side);
  const control = (selector, part, more) =>
    bound(selector, draft, nameOf(side, part, draft), { value: was[part], ...more });
  return h(
    "fieldset",
    h("legend", sideNumber(place), " ", agentLink(side.agent)),
    field("Text", control("textarea", "text", { rows: 2, required: true })),
    field("Paths, one a line", control("textarea", "paths", { rows: 1 })),
    h(
      "div.dates",
      field("From", control("input", "from", { type: "date" })),
      field("Until", control("input", "until", { type: "date" })),
    ),
  );
}

/** A side as its fields first show it. */
function written(side) {
  const day = (at) => (at ? dayOf(at) : "");
  return { text: side.text, paths: side.paths.join("\n"), from: day(side.valid_from), until: day(side.valid_until) };
}

const nameOf = (side, part, { first }) => `${first[side.id] ?? side.id}.${part}`;

/** Drops what a draft has of a side's words. */
export function dropWordsOf(side, draft) {
  const names = [nameOf(side, "text", draft), nameOf(side, "paths", draft), draft.copied.includes(side.id) && "merge"];
  draft.copied = draft.copied.filter((id) => id !== side.id);
  for (const name of names.filter(Boolean)) delete draft.typed[name];
}

function edits(side, draft) {
  const parts = Object.entries(written(side)).map(([part, was]) => [
    part,
    draft.typed[nameOf(side, part, draft)] ?? was,
    was,
  ]);
  return Object.fromEntries(parts.filter(([, now, was]) => now !== was));
}

function restated(sides, draft) {
  return sides.filter((side) => Object.keys(edits(side, draft)).length > 0);
}

/** The scope to send. A field that was not edited is left out, and one that was emptied is cleared. */
function scopeOf(side, draft) {
  const { text = side.text, paths, from, until } = edits(side, draft);
  const midnight = (day) => (day === "" ? null : day && new Date(`${day}T00:00`).toISOString());
  const lines = paths?.split("\n").map((path) => path.trim());
  return { text, paths: lines?.filter(Boolean), valid_from: midnight(from), valid_until: midnight(until) };
}
