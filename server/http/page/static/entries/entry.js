// One entry: its words, its versions, its links, who relies on it, and what has happened to it.

import { h, show } from "../shared/dom.js";
import { actsOn } from "./acts.js";
import { actions, discardForms, resumeForm } from "./actions.js";
import { rendered } from "./markdown.js";
import { stopList } from "../agents/stops.js";
import { centre, graph } from "./graph.js";
import { linksOf } from "./links.js";
import { eventRow } from "../history/events.js";
import { filterLink, joined, section } from "../shared/layout.js";
import { liveList, oneAtATime, redraw } from "../shared/live.js";
import {
  age,
  agentLink,
  badge,
  conflictLink,
  dateOrMoment,
  entryLink,
  isMarkdown,
  marks,
  moment,
  summary,
  words,
} from "../shared/parts.js";
import { link } from "../shared/route.js";

export default async function showEntry(root, context) {
  const { api, asOf: as_of, route } = context;
  const read = (part) => api.get(`/entries/${encodeURIComponent(route.id)}/${part}`, { as_of });
  const [top, aside, below] = [h("div.stack.entry-top"), h("div.stack.entry-aside"), h("div.stack")];
  const events = (paging) => api.get("/history", { entry_id: route.id, newest_first: true, as_of, ...paging });
  const row = (event, previous) => eventRow(event.entry === route.id ? { ...event, text: null } : event, previous);
  const history = liveList({ load: events, row, empty: () => "Nothing has happened to it." });
  const stops = stopList(context, { entry: route.id });
  const stopped = section("Stops and overrides", stops.element);
  let entry, markup;

  async function wasMerged(entry) {
    if (entry.status !== "superseded") return false;
    const proposal = (event) => event.type === "merge.proposed" && event.entry === entry.id;
    return (await events()).items.some((event) => proposal(event) && event.entries.includes(entry.superseded_by));
  }
  const refresh = oneAtATime(async () => {
    const [lineage, reliance] = await Promise.all([read("why"), read("reliance")]);
    entry = lineage.entry;
    if (!entry.text) discardForms(entry, context);
    markup = isMarkdown(entry) && (markup || (await read("markup")));
    const lists = [history.refresh(), stops.refresh()];
    const [links, merged] = await Promise.all([linksOf(lineage, api, as_of), wasMerged(entry), ...lists]);
    stopped.hidden = !stopped.querySelector("li");
    redraw(top, warnings(entry), statement(entry, markup, actions(entry, merged, context)));
    redraw(aside, detailFields(entry), people(entry, reliance), disputes(lineage.conflicts));
    redraw(below, actsOn(lineage), versions(lineage), links.edges.length > 0 && section("Links", graph(links)));
    centre(below);
  });

  context.pulse.on("activity", refresh);
  await refresh();
  const title = h(
    "h1",
    h("a", { href: link("entries", null, context.kept("filters", {}).params) }, "The book"),
    h("span.muted", " / "),
    route.id,
  );
  const rest = h("div.stack.entry-rest", below, stopped, section("History", history.element));
  show(root, h("div.stack", title, h("div.entry-page", top, aside, rest)));
  centre(below);
  resumeForm(entry, context);
}

function statement(entry, markup, buttons) {
  const written = h("p.statement-text", { class: entry.text.length > 600 && "lengthy" }, words(entry.text));
  const standing = [entry.status === "active" && badge("active"), marks(entry)];
  return h(
    "article.card.stack.statement",
    h("div.meta", standing, h("span", entry.kind), agentLink(entry.agent), age(entry.at)),
    markup ? [rendered(markup), h("details.alternative", h("summary", "As written"), written)] : written,
    entry.why && h("p.muted", h("strong", "Why: "), words(entry.why)),
    buttons.length > 0 && h("div.actions", buttons),
  );
}

function warnings({ conflicts, shaken_by, superseded_by }) {
  const warn = (...text) => h("p.notice", { "data-tone": "warn" }, text);
  return [
    superseded_by && h("p.notice", "This was superseded by ", entryLink(superseded_by), "."),
    conflicts.length > 0 && warn("This is contested, in conflict ", joined(conflicts.map(conflictLink)), "."),
    shaken_by.length > 0 && warn("This rests on ", joined(shaken_by.map(entryLink)), ", now in doubt or fallen."),
  ];
}

function detailFields(entry) {
  const codes = (values) => joined(values.map((value) => h("code", value)));
  return facts("Details", {
    Written: moment(entry.at),
    Topic: entry.topic && filterLink("topic", entry.topic),
    Value: entry.value,
    Relation: entry.subject && `${entry.subject} ${entry.relation} ${entry.object}`,
    Files: codes(entry.paths),
    Forbids: codes(entry.forbid),
    Tags: entry.tags.join(", "),
    Branch: entry.branch && filterLink("branch", entry.branch),
    Commit: entry.commit && h("code", entry.commit.slice(0, 10)),
    Source: entry.source,
    "Drawn from": joined(entry.sources.map(entryLink)),
    "Holds from": entry.valid_from && dateOrMoment(entry.valid_from),
    "Holds until": entry.valid_until && dateOrMoment(entry.valid_until),
    "Review by": entry.review_by && dateOrMoment(entry.review_by),
    Weight: entry.weight !== 1 && String(entry.weight),
  });
}

function people(entry, { readers, told }) {
  const names = (agents) =>
    agents.length > 0 &&
    h(
      "ul.names",
      agents.map((name) => h("li", agentLink(name))),
    );
  return facts("Who relies on it", {
    "Read by": names(readers) || h("span.muted", "no other agent"),
    "Endorsed by": names(entry.endorsed_by),
    "Also written by": names(entry.coauthors),
    "Told if it falls": names(told),
  });
}

/** A card of named values, without those that are empty. */
function facts(title, values) {
  const rows = Object.entries(values).filter(([, value]) => value && value.length !== 0);
  return h(
    "div.card",
    section(
      title,
      h(
        "dl.facts",
        rows.map(([name, value]) => [h("dt", name), h("dd", value)]),
      ),
    ),
  );
}

function disputes(conflicts) {
  const row = (conflict) => h("li.meta", conflictLink(conflict.id), badge(conflict.status), age(conflict.at));
  return conflicts.length > 0 && h("div.card", section("Conflicts", h("ul.stack", conflicts.map(row))));
}

function versions({ entry, replaces, replaced_by }) {
  const chain = [...replaced_by.toReversed(), entry, ...replaces];
  // After a merge several versions share one successor, so their order alone would mislead.
  const fate = ({ status, superseded_by }) => badge(superseded_by ? `${status} by ${superseded_by}` : status);
  const step = (version) =>
    h(
      "li",
      { "aria-current": version === entry && "true" },
      h("a.entry-text", { href: link("entries", version.id) }, summary(version)),
      h("div.meta", h("span.id", version.id), agentLink(version.agent), age(version.at), fate(version)),
      version.why && h("p.meta", words(version.why, 200)),
    );
  return chain.length > 1 && section("Versions", h("ol.card.chain", chain.map(step)));
}
