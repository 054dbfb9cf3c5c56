// The Book tab: entries, newest first or as a search finds them. A URL with an id shows that entry.

import { KINDS, MATCHES } from "../constants.js";
import { h, show } from "../shared/dom.js";
import { field, wasOpen } from "../shared/forms.js";
import { onKeys } from "../shared/interaction.js";
import { agentInput, choice, filterForm, heading, named, withParams } from "../shared/layout.js";
import { liveList, redraw } from "../shared/live.js";
import { count, entryRow } from "../shared/parts.js";
import { current } from "../shared/route.js";
import { ADDING, addEntry } from "./actions.js";
import showEntry from "./entry.js";

const STATUSES = ["active", "contested", "superseded", "retracted", "archived", "erased", "all"];
const TEXTS = ["kind", "status", "author", "topic", "branch"];
const SWITCHES = { pinned: "Only pinned", stale: "Only stale" };

export default async function entries(root, context) {
  if (context.route.id) return showEntry(root, context);
  const { api, asOf, signal } = context;
  const summary = h("p.muted.found", { role: "status" });
  const list = liveList({ load, row: (item) => entryRow(item.entry ?? item, item.excerpt), empty });

  async function load(paging) {
    const { params } = current();
    context.kept("filters", {}).params = params;
    const asked = { ...filtersIn(params), any_case: true, as_of: asOf, ...paging };
    if (!params.q) {
      const page = await api.get("/entries", { ...asked, newest_first: true });
      redraw(summary, "Newest first");
      return page;
    }
    const search = (more) => api.ask("/matches", { ...asked, query: params.q, ...more });
    const [found, ever] = await Promise.all([
      search(),
      !params.status && search({ status: "all", after: 0, limit: 1 }),
    ]);
    redraw(summary, describe(found, ever ? ever.total - found.total : 0));
    return found;
  }

  const form = filterForm("The book", controls(context), list.restart, signal);
  const add = () => addEntry(context);
  const addButton = h("button.primary", { onclick: add, "aria-keyshortcuts": "n" }, ADDING);
  onKeys({ "/": () => form.elements.q.select(), ...(context.may("writer") && { n: add }) }, signal);
  context.pulse.on("change", list.refresh);
  show(root, h("div.stack", heading("The book", context.may("writer") && addButton), form, summary, list.element));
  if (wasOpen(context, ADDING)) add();
  await list.refresh();
}

function filtersIn(params) {
  const texts = TEXTS.filter((name) => params[name]).map((name) => [name, params[name]]);
  const switches = Object.keys(SWITCHES).filter((name) => params[name] === "true");
  return Object.fromEntries([...texts, ...switches.map((name) => [name, true])]);
}

function describe({ total, notes }, fallen) {
  const found =
    total < MATCHES
      ? `${count(total, "match", "matches")}, best first.`
      : `The best ${count(total, "match", "matches")}.`;
  const others = fallen > 0 && h("a", { href: withParams({ status: "all" }) }, `Include ${fallen} no longer live.`);
  return [found, " ", others, " ", notes.join(" ")];
}

function controls(context) {
  const { params } = context.route;
  const text = (name) => h("input", { name, value: params[name], autocomplete: "off", autocapitalize: "off" });
  const query = { name: "q", type: "search", value: params.q, autocomplete: "off", "aria-keyshortcuts": "/" };
  const box = (name) => h("input", { type: "checkbox", name, checked: params[name] === "true" });
  return [
    h(
      "div.search-box",
      h("input", { ...query, "aria-label": "Search", placeholder: "Search by words or by id" }),
      h("kbd", { "aria-hidden": "true" }, "/"),
    ),
    field("Kind", choice("kind", { "": "any", ...named(KINDS) }, params.kind)),
    field("Status", choice("status", { "": "live", ...named(STATUSES) }, params.status)),
    field("Author", agentInput(context, { name: "author", value: params.author })),
    field("Topic", text("topic")),
    field("Branch", text("branch")),
    Object.entries(SWITCHES).map(([name, label]) => h("label.checkbox", box(name), label)),
  ];
}

function empty() {
  const { params } = current();
  return params.q || Object.keys(filtersIn(params)).length ? "No entry matches." : "The book has no live entries.";
}
