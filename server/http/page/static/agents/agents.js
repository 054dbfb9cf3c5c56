// The Agents tab: the book's agents and where they work, or what one wrote, was shown, and has or has not yet heard.

import { h, show } from "../shared/dom.js";
import { files, heading, section } from "../shared/layout.js";
import { PAGE, liveList, oneAtATime, redraw } from "../shared/live.js";
import { age, agentLink, badge, conflictLink, count, entryLink, entryRow, moment, words } from "../shared/parts.js";
import { link, place } from "../shared/route.js";
import { stopList } from "./stops.js";

const SCANS = 10; // the most requests that are made to fill one page of "Was shown"

export default function agents(root, context) {
  return (context.route.id ? showAgent : showTeam)(root, context);
}

async function showTeam(root, context) {
  const { api, asOf, pulse } = context;
  const [working, stops] = [h("div"), stopList(context)];
  const body = h("tbody");
  const more = h("button.more", { onclick: () => draw((reach.rows += PAGE)) }, "Show more");
  const total = h("span.muted");
  let team;
  const reach = (place().team ??= { rows: PAGE });
  function draw() {
    redraw(body, team.slice(0, reach.rows).map(teamRow));
    show(total, `${count(team.length, "agent")}, the most recently active first`);
    more.hidden = team.length <= reach.rows;
  }
  const refresh = oneAtATime(async () => {
    const read = (path) => api.get(path, { as_of: asOf });
    const [agents, work] = await Promise.all([read("/agents"), read("/work"), stops.refresh()]);
    draw((team = agents));
    redraw(working, atWork(work));
  });
  pulse.on("activity", refresh);
  await refresh();
  const titles = ["Agent", "Wrote", "Was shown", "Not yet heard", "Last active"];
  const head = h(
    "thead",
    h(
      "tr",
      titles.map((title) => h("th", { scope: "col" }, title)),
    ),
  );
  const table = h("table.team.roster", head, body);
  const columns = h("div.cards", section("At work", working), section("Stops and overrides", stops.element));
  show(root, h("div.stack", heading("Agents", total), h("div.card.flush", table), more, columns));
}

/** A file that two agents, or two contexts of one, have changed is marked. */
function atWork(acts) {
  if (!acts.length) return h("p.empty.card", "No agent has changed a file in the last half hour.");
  const editors = Map.groupBy(
    acts.flatMap((act) => act.paths),
    (path) => path,
  );
  const isShared = (path) => editors.get(path).length > 1;
  const file = (path) => (isShared(path) ? [h("code", path), " ", badge("shared", "warn")] : h("code", path));
  const row = ({ agent, task, branch, at, paths }) =>
    h(
      "li",
      h("div.meta", agentLink(agent), task && h("bdi", task), branch && h("span", "on ", h("code", branch)), age(at)),
      h(
        "p",
        files(
          paths.toSorted((one, other) => isShared(other) - isShared(one)),
          file,
        ),
      ),
    );
  return h("ul.rows", acts.map(row));
}

function teamRow({ name, wrote, shown, unheard, last_at }) {
  return h(
    "tr",
    h("th", { scope: "row" }, agentLink(name)),
    h("td", wrote.toLocaleString()),
    h("td", shown.toLocaleString()),
    h("td", unheard ? badge(count(unheard, "notice"), "warn") : h("span.muted", "none")),
    h("td.muted", last_at ? age(last_at) : "never"),
  );
}

async function showAgent(root, context) {
  const { api, asOf: as_of, route, pulse } = context;
  const agent = route.id;
  const summary = h("p.muted");
  const lists = {
    "Not yet heard": liveList({
      name: "unheard",
      load: (paging) => api.get("/unheard", { agent, as_of, ...paging }),
      row: (notice) => noticeRow(notice),
      empty: () => "No corrections are waiting for it.",
    }),
    "Was told": liveList({
      name: "told",
      load: (paging) => api.get("/told", { agent, as_of, ...paging }),
      row: ({ notice, at }) => noticeRow(notice, at),
      empty: () => "It has acknowledged no correction.",
    }),
    "Stops and overrides": stopList(context, { agent }),
    Wrote: liveList({
      name: "wrote",
      load: (paging) => api.get("/entries", { author: agent, status: "all", newest_first: true, as_of, ...paging }),
      row: (entry) => entryRow(entry),
      empty: () => "It has written nothing.",
    }),
    "Was shown": liveList({
      name: "shown",
      load: (paging) => shownTo(api, agent, { as_of, ...paging }),
      row: (entry) => entryRow(entry),
      empty: () => "It has been shown nothing that others wrote.",
    }),
  };
  const summarise = oneAtATime(async () => {
    redraw(summary, describe((await api.get("/agents", { as_of })).find(({ name }) => name === agent)));
  });
  const refresh = () => Promise.all([summarise(), ...Object.values(lists).map((list) => list.refresh())]);
  pulse.on("activity", refresh);
  await refresh();
  const title = [h("a", { href: link("agents") }, "Agents"), h("span.muted", " / "), h("bdi", agent)];
  const timeline = h("a", { href: link("history", null, { author: agent }) }, "Its timeline");
  const columns = h(
    "div.agent-columns",
    Object.entries(lists).map(([name, list]) => section(name, list.element)),
  );
  show(root, h("div.stack", heading(title, timeline), summary, columns));
}

function describe(agent) {
  if (!agent) return null;
  const { wrote, shown, unheard, last_at } = agent;
  const figures = `Wrote ${count(wrote, "entry", "entries")}, was shown ${shown.toLocaleString()}`;
  return [`${figures}, and has ${count(unheard, "notice")} to hear.`, last_at && [" Last active ", age(last_at), "."]];
}

/** Leaves out the agent's own entries, which /knew includes and which have a list of their own. */
async function shownTo(api, agent, paging) {
  const items = [];
  let page;
  for (let scans = 0; scans < SCANS && items.length < PAGE / 2 && page?.next !== null; scans++) {
    const onwards = page && { after: page.next, as_of: page.as_of };
    page = await api.get("/knew", { agent, newest_first: true, ...paging, ...onwards });
    items.push(...page.items.filter((entry) => entry.agent !== agent));
  }
  return { ...page, items };
}

function restingOnIt({ entry, files, commits }) {
  const work = `${count(files.length, "file")} and ${count(commits.length, "commit")}`;
  return h("a", { href: link("entries", entry) }, `${work} rested on it`);
}

function noticeRow(notice, toldAt) {
  return h(
    "li.unheard",
    h("a.entry-text", { href: link("entries", notice.entry) }, words(notice.old, 200)),
    h(
      "div.meta",
      badge(notice.change),
      h("span", "by ", agentLink(notice.agent)),
      age(notice.at),
      notice.conflict && conflictLink(notice.conflict),
    ),
    toldAt && h("p.meta", h("span", "Told on ", h("time", { datetime: toldAt }, moment(toldAt)))),
    notice.by && h("p.quoted", entryLink(notice.by), " ", words(notice.new, 200)),
    notice.why && h("p.meta", h("span", "Why: ", words(notice.why, 200))),
    notice.files.length > 0 && h("p.meta", restingOnIt(notice)),
  );
}
