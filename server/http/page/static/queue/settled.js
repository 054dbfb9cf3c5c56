// The conflicts that are closed, the latest first, each with the wording that holds.

import { h, show } from "../shared/dom.js";
import { liveList } from "../shared/live.js";
import { age, badge, summary } from "../shared/parts.js";
import { mayMoveTheQueue } from "../shared/pulse.js";
import { link } from "../shared/route.js";
import { ending } from "./discussion.js";
import { Head } from "./head.js";
import { titleOf } from "./list.js";

const SHOWN = 3; // of the entries that hold

export default async function settled(root, context) {
  const head = new Head(context);
  const load = (paging) => context.api.get("/settled", { as_of: context.asOf, ...paging });
  const list = liveList({ load, row, empty: () => "No conflict has been settled." });
  const refresh = () => Promise.all([head.refresh(), list.refresh()]);
  context.pulse.on("change", (events) => mayMoveTheQueue(events) && refresh());
  await refresh();
  show(root, head.element, h("section", { "aria-label": "Settled conflicts" }, list.element));
}

function row({ conflict, at, holds }) {
  const title = h("a.entry-text", { href: link("queue", conflict.id) }, h("b", { dir: "auto" }, titleOf(conflict)));
  return h(
    "li.outcome",
    title,
    h("div.meta", badge(conflict.status), conflict.private && badge("private"), h("span", ending(conflict)), age(at)),
    holds.slice(0, SHOWN).map((entry) => h("p.quoted", h("span.muted", "Holds: "), summary(entry))),
    holds.length > SHOWN && h("p.meta", `and ${holds.length - SHOWN} more`),
  );
}
