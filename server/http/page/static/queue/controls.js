// The controls and the paging that the lists under the Queue tab share.

import { h } from "../shared/dom.js";
import { joined } from "../shared/layout.js";
import { agentLink } from "../shared/parts.js";

const LONGEST_PAGE = 500;

/** The first `wanted` items of a list, as one page. */
export async function firstItems({ api, asOf }, path, wanted) {
  const items = [];
  let page = { next: 0, as_of: asOf };
  while (page.next != null && items.length < wanted) {
    const limit = Math.min(wanted - items.length, LONGEST_PAGE);
    const current = items.length > 0 && asOf === undefined ? true : null;
    page = await api.get(path, { after: page.next, as_of: page.as_of, limit, current });
    items.push(...page.items);
  }
  return { ...page, items };
}

export function keyButton(label, key, onclick, properties = {}) {
  const shortcut = key && { "aria-keyshortcuts": /[A-Z]/.test(key) ? `Shift+${key}` : key };
  const hint = key && h("kbd", { "aria-hidden": true }, key);
  return h("button", { type: "button", onclick, ...shortcut, ...properties }, label, hint);
}

/** Links to the first few agents, and the rest on request. */
export function agents(names, most = 6) {
  const rest = names.slice(most);
  const onclick = (event) => event.target.replaceWith(h("span", joined(rest.map(agentLink))));
  const more = rest.length > 0 && h("button.inline", { type: "button", onclick }, `and ${rest.length} more`);
  return joined([...names.slice(0, most).map(agentLink), more].filter(Boolean));
}

export function emptyState(title, ...lines) {
  const tick = h("span.tick", { "aria-hidden": true }, "✓");
  return h(
    "div.all-clear",
    tick,
    h("h2", title),
    lines.filter(Boolean).map((line) => h("p.muted", line)),
  );
}

/** Ctrl+Enter sends a form from a box in which Enter makes a new line, and Escape leaves it. */
export function formKeys(leave) {
  return (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") leave(event);
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.currentTarget.requestSubmit();
  };
}
