// Every view has a URL: #/BOOK/VIEW/ID?parameters. `as_of` is the moment that the whole page shows.

import { randomKey } from "./api.js";

const places = new Map();

export function current() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [book, view, id] = path.split("/").map(decoded);
  return { book, view: view || "queue", id, params: Object.fromEntries(new URLSearchParams(query)) };
}

/** A seq or a time; undefined in the present. */
export function momentOf({ params }) {
  return /^\d+$/.test(params.as_of) ? Number(params.as_of) : params.as_of;
}

/** What belongs to this step of the browser's history, and is there again after Back: how far lists and the page reach. */
export function place() {
  if (!history.state) history.replaceState(randomKey(), "");
  return places.get(history.state) ?? places.set(history.state, {}).get(history.state);
}

/** The URL of a view. It keeps the current book and moment, unless `params` gives `as_of` (null for the present). */
export function link(view, id, params = {}, book = current().book) {
  const given = Object.entries({ as_of: current().params.as_of, ...params }).filter(([, v]) => v != null && v !== "");
  const path = [book, view, id].filter(Boolean).map(encodeURIComponent).join("/");
  return `#/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export function go(href) {
  location.hash = href;
}

/** Changes the URL without mounting the view again. */
export function replaceUrl(href) {
  history.replaceState(history.state, "", href);
  dispatchEvent(new Event("urlreplaced"));
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // a badly escaped name, which the node will report
  }
}

history.scrollRestoration = "manual"; // the browser would try before the view is drawn
addEventListener("scroll", () => (place().scrolled = scrollY), { passive: true });
