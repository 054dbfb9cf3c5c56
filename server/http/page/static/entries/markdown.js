// A decision record as its Markdown reads. The node parses it, and gives only elements that load and run nothing.

import { h } from "../shared/dom.js";

const UNDER_THE_PAGES = { h1: "h2", h2: "h2", h4: "h3", h5: "h3", h6: "h3" }; // the page has the only first heading

export function rendered(markup) {
  const open = [h("div.rendered", { dir: "auto" })];
  for (const { depth, tag, text, attributes } of markup) {
    open.length = depth + 1;
    const scrolls = (tag === "pre" || tag === "table") && { tabindex: "0" };
    const piece = tag ? h(UNDER_THE_PAGES[tag] ?? tag, { ...attributes, ...scrolls }, text) : text;
    open[depth].append(piece);
    if (tag) open.push(piece);
  }
  return open[0];
}
