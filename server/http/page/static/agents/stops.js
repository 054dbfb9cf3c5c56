// The acts that an agent was stopped from, and those in which it went on against what an entry forbids.

import { h } from "../shared/dom.js";
import { files } from "../shared/layout.js";
import { liveList } from "../shared/live.js";
import { age, agentLink, badge, summary } from "../shared/parts.js";
import { link } from "../shared/route.js";

const KINDS = {
  fallen: ["stopped", "good", "was stopped, as this had been overturned or contested"],
  forbidden: ["stopped", "good", "was stopped by what this forbids"],
  override: ["override", "warn", "went on against what this forbids"],
};

/** `filter` may name an `agent` or an `entry`. */
export function stopList({ api, asOf }, filter = {}) {
  const load = (paging) => api.get("/stops", { ...filter, as_of: asOf, ...paging });
  const row = (stop) => stopRow(filter.entry ? { ...stop, entries: [] } : stop);
  return liveList({ name: "stops", load, row, empty: () => "No act was stopped, and none went on against a rule." });
}

function stopRow({ at, agent, kind, entries, paths }) {
  const [label, tone, words] = KINDS[kind];
  const where = kind === "override" && (paths.length ? [", in ", files(paths)] : ", in a command");
  return h(
    "li",
    h("div.meta", badge(label, tone), h("span", agentLink(agent), ` ${words}`, where), age(at)),
    entries.map((entry) => h("a.entry-text", { href: link("entries", entry.id) }, summary(entry, 200))),
  );
}
