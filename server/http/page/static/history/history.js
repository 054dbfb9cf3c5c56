// The History tab: the timeline up to a moment, beside the entries of that moment or the changes since an earlier one.
//
// The time control moves without mounting the view again, so the moments are read from the URL at each load.

import { h, show } from "../shared/dom.js";
import { timeControl } from "./time-control.js";
import { eventRow } from "./events.js";
import { agentInput, filterForm, heading, section } from "../shared/layout.js";
import { liveList } from "../shared/live.js";
import { badge, entryRow } from "../shared/parts.js";
import { current } from "../shared/route.js";

export default async function history(root, context) {
  const panels = [timeline(context), book(context)];
  const each = (method) => Promise.all(panels.map((panel) => panel[method]()));
  const clock = timeControl(context, () => each("restart"));
  context.pulse.on("change", () => Promise.all([clock.refresh(), each("refresh")]));
  await Promise.all([clock.start(), each("refresh")]);
  const columns = h(
    "div.history-columns",
    panels.map((panel) => panel.element),
  );
  show(root, h("div.stack", heading("History"), clock.element, columns));
}

function timeline(context) {
  const { api, route, signal } = context;
  function load(paging) {
    const { as_of, author, topic } = current().params;
    return api.get("/history", { as_of, author, topic, any_case: true, newest_first: true, ...paging });
  }
  const list = liveList({ name: "timeline", load, row: eventRow, empty: () => "No events up to this moment." });
  const filter = (name, label) => ({ name, value: route.params[name], placeholder: label, "aria-label": label });
  const topic = h("input", { ...filter("topic", "Topic"), autocapitalize: "off" });
  const form = filterForm(
    "The timeline",
    [agentInput(context, filter("author", "Agent")), topic],
    list.restart,
    signal,
  );
  return { ...list, element: section("Timeline", form, list.element) };
}

function book({ api }) {
  function load(paging) {
    const { as_of, since } = current().params;
    const title = since ? "What changed" : as_of ? "The book then" : "The book now";
    show(element.firstChild, title);
    element.setAttribute("aria-label", title);
    element.classList.toggle("asked-for", Boolean(since ?? as_of));
    if (since) return api.get("/changes", { as_of, since, ...paging });
    return api.get("/entries", { as_of, newest_first: true, ...paging });
  }
  const empty = () => (current().params.since ? "Nothing changed between these moments." : "No entry was live.");
  const list = liveList({ load, row: (item) => (item.entry ? changeRow(item) : entryRow(item)), empty });
  const element = section("The book", list.element);
  return { ...list, element };
}

function changeRow({ entry, before }) {
  const row = entryRow({ ...entry, status: "active" }); // "active" draws no badge; the change shows the status
  const steps = before ? [badge(before), " → ", badge(entry.status)] : [badge("new", "pinned")];
  if (!before && entry.status !== "active") steps.push(" → ", badge(entry.status));
  row.querySelector(".meta").prepend(h("span.change", steps));
  return row;
}
