// Small pieces that several views show.

import { STALENESS } from "../constants.js";
import { h } from "./dom.js";
import { link } from "./route.js";

const UNITS = [
  ["y", 31_536_000],
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
];

export const moment = (at) => new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;

const isUtcDate = (at) => new Date(at) % 86_400_000 === 0; // a date with no time is stored as its midnight in UTC

/** The day of a date or a time, as YYYY-MM-DD. */
export const dayOf = (at) => new Date(at).toLocaleDateString("sv", { timeZone: isUtcDate(at) ? "UTC" : undefined });

/** When an entry holds or is due: a date, unless it was given with a time. */
export function dateOrMoment(at) {
  const day = new Date(`${dayOf(at)}T00:00`);
  const isDate = isUtcDate(at) || day - new Date(at) === 0;
  return isDate ? day.toLocaleDateString(undefined, { dateStyle: "medium" }) : moment(at);
}

export function age(at) {
  const seconds = (Date.now() - new Date(at)) / 1000;
  const unit = UNITS.find(([, size]) => seconds >= size);
  return h(
    "time",
    { datetime: at, title: moment(at) },
    unit ? `${Math.floor(seconds / unit[1])}${unit[0]} ago` : "just now",
  );
}

export const agentLink = (name) => h("a.agent", { href: link("agents", name) }, h("bdi", name));
export const entryLink = (id) => h("a.id", { href: link("entries", id) }, id);
export const conflictLink = (id) => h("a.id", { href: link("queue", id) }, id);
export const badge = (label, tone = label) => h("span.badge", { "data-tone": tone }, label);

/** What an agent wrote, cut to `length` characters if that is given. */
export function words(text, length = Infinity) {
  if (!text) return h("span.muted", "(erased)");
  return h("span.words", { dir: "auto" }, text.length > length ? `${text.slice(0, length)}…` : text);
}

/** A decision record, or any other text of several lines that came from a Markdown file or has a heading. */
export const isMarkdown = ({ text, source }) =>
  text.includes("\n") && (/\.(md[cx]?|markdown)$/i.test(source) || /^#{1,6} \S/m.test(text));

/** A record's title, or undefined. */
export const recordTitle = (entry) =>
  isMarkdown(entry) ? /^(?:#{1,6} )?(.{1,200})\r?\n\r?\n/.exec(entry.text)?.[1].replace(/`|\*\*/g, "") : undefined;

/** The start of an entry's text, or a record's title. */
export function summary(entry, length = 280) {
  const title = recordTitle(entry);
  return title ? h("b.record-title", words(title)) : words(entry.text, length);
}

export function marks(entry) {
  return [
    entry.status !== "active" && badge(entry.status),
    entry.pinned && badge("pinned"),
    entry.private && badge("private"),
    entry.needs_review && badge("needs review", "contested"),
    entry.stale.map((cause) => badge(`stale: ${STALENESS[cause] ?? cause}`, "contested")),
    entry.unmerged && badge(`unmerged: ${entry.branch ?? ""}`, "unmerged"),
  ];
}

/** An item for a `ul.rows`. `excerpt` is the part of a record or a long text that a search found. */
export function entryRow(entry, excerpt) {
  const title = recordTitle(entry) ?? "";
  const found = excerpt?.startsWith(title) ? excerpt.slice(title.length).trim() : excerpt;
  const isHidden = found && (title || !entry.text.startsWith(found.slice(0, 20)));
  return h(
    "li.entry-row",
    h("a.entry-text", { href: link("entries", entry.id) }, summary(entry), isHidden && h("span.excerpt", words(found))),
    h(
      "div.meta",
      h("span", entry.kind),
      agentLink(entry.agent),
      age(entry.at),
      entry.topic && h("code", entry.topic),
      marks(entry),
    ),
  );
}
