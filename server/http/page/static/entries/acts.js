// The files and commits that rested on an entry.

import { LINEAGE_ENTRIES } from "../constants.js";
import { h } from "../shared/dom.js";
import { files, isLive, joined, section } from "../shared/layout.js";
import { age, agentLink } from "../shared/parts.js";

const SHOWN = 20; // rows of a list, before the rest are folded away

/** The lineage has the latest acts, newest first, each with only the paths that rested on the entry. */
export function actsOn({ entry, acts }) {
  const work = acts.filter((act) => act.kind !== "override");
  const rest = isLive(entry) ? "rest" : "rested";
  return [
    list(`Files that ${rest} on it`, fileRows(work)),
    list(`Commits that ${rest} on it`, work.filter((act) => act.commit).map(actRow)),
    acts.length === LINEAGE_ENTRIES &&
      h("p.muted", "These are the latest acts. For all, run ", h("code", `minutebook acts --entry ${entry.id}`)),
  ];
}

function fileRows(work) {
  const byPath = new Map();
  for (const act of work) for (const path of act.paths) byPath.set(path, [...(byPath.get(path) ?? []), act]);
  return Array.from(byPath, ([path, acts]) => {
    const agents = [...new Set(acts.map((act) => act.agent))];
    return h("li.meta", h("code", path), h("span", joined(agents.map(agentLink))), age(acts[0].at));
  });
}

function actRow({ commit, paths, agent, at, branch, task }) {
  return h(
    "li.meta",
    h("code.id", commit.slice(0, 10)),
    h("span", files(paths)),
    agentLink(agent),
    age(at),
    branch && h("span", "on ", h("code", branch)),
    task && h("bdi", task),
  );
}

function list(title, rows) {
  if (!rows.length) return null;
  const folded = rows.slice(SHOWN);
  const more = folded.length > 0 && h("details", h("summary", `${folded.length} more`), h("ul.acts", folded));
  return section(title, h("div.card.stack", h("ul.acts", rows.slice(0, SHOWN)), more));
}
