// What stands around every view: the book, the tabs, who is signed in, and whether what is shown is current.

import { request } from "./shared/api.js";
import { h, show } from "./shared/dom.js";
import { attempt } from "./shared/interaction.js";
import { region } from "./shared/live.js";
import { moment } from "./shared/parts.js";
import { mayMoveTheQueue } from "./shared/pulse.js";
import { current, go, link, momentOf } from "./shared/route.js";

export const TABS = { queue: "Queue", entries: "Book", history: "History", agents: "Agents", health: "Health" };

export class Frame {
  main = h("main", { id: "content", tabindex: "-1" });
  #past = h("p.past");
  #silent = h("p.silent", { hidden: true }, "The node does not answer, so this may be out of date.");
  #live = h("span.live", { role: "status" });
  #waiting = h("span.count");
  #counted; // the book and the moment for which `#waiting` holds
  #select = h("select.book", { "aria-label": "Book" });
  #nav = h("nav", { "aria-label": "Views" });
  #drawBooks = region(this.#select, (names) => names.map((name) => h("option", name)));
  #drawTabs = region(this.#nav, (tabs) =>
    tabs.map(({ view, href, isChosen }) =>
      h("a", { href, "aria-current": isChosen && "page" }, TABS[view], view === "queue" && this.#waiting),
    ),
  );

  constructor(me, books, onSignOut) {
    this.books = books;
    const who = h(
      "div.who",
      this.#live,
      h("span.me", h("bdi", me.agent), h("span.muted", ` ${me.role}`)),
      h("button.quiet", { onclick: switchTheme, "aria-label": "Switch between light and dark" }, "◐"),
      h("button.quiet", { onclick: () => attempt(onSignOut) }, "Sign out"),
    );
    const skip = (event) => (event.preventDefault(), this.main.focus());
    const brand = h(
      "span.brand",
      h("img", { src: "page/icon.svg", alt: "", width: 20, height: 20 }),
      h("span", "Minutebook"),
    );
    const header = h("header.top", brand, this.#select, this.#nav, who);
    show(document.body, h("a.skip", { href: "#content", onclick: skip }, "Skip to the content"), header, this.main);
  }

  /** Shows a view's `root`, and keeps the frame current until the view is left. */
  surround(root, tab, { api, pulse, signal }) {
    const count = () => this.#count(api);
    const moved = () => this.#draw(tab) && pulse.status && attempt(count); // History moves without being mounted again
    addEventListener("urlreplaced", moved, { signal });
    const onchange = () => go(link(tab, null, { as_of: null }, this.#select.value));
    this.#select.addEventListener("change", onchange, { signal });
    pulse.on("answering", (answering) => this.#showState(answering));
    pulse.on("change", (events) => mayMoveTheQueue(events) && count());
    pulse.on("tick", () => this.#loadBooks(signal));
    show(this.main, this.#silent, this.#past, root);
    this.#draw(tab);
    return count;
  }

  /** Says whether the book or the moment is another than before. */
  #draw(tab) {
    const route = current();
    this.#showBooks();
    this.#drawTabs(Object.keys(TABS).map((view) => ({ view, href: link(view), isChosen: view === tab })));
    this.#showMoment(route);
    if (this.#counted === (this.#counted = JSON.stringify([route.book, momentOf(route)]))) return false;
    show(this.#waiting);
    return true;
  }

  async #count(api) {
    const counted = this.#counted;
    const { total } = await api.get("/queue", { limit: 1, as_of: momentOf(current()) });
    if (counted === this.#counted) show(this.#waiting, total || "");
  }

  async #loadBooks(signal) {
    this.books = await request("GET", "v1/books", { signal });
    this.#showBooks();
  }

  #showBooks() {
    const { book } = current();
    this.#drawBooks([...new Set([...this.books.map(({ name }) => name), book])]);
    this.#select.value = book;
  }

  #showState(answering) {
    if (this.#live.dataset.connected !== String(answering)) show(this.#live, answering ? "Live" : "Not answering");
    this.#live.dataset.connected = this.#silent.hidden = answering;
  }

  #showMoment(route) {
    const asOf = momentOf(route);
    this.#past.hidden = Number.isNaN(new Date(asOf).getTime()); // the present, or an invalid time, which the node reports
    if (this.#past.hidden) return show(this.#past);
    const when = typeof asOf === "number" ? `event ${asOf.toLocaleString()}` : moment(asOf);
    const back = h("a", { href: link(route.view, route.id, { ...route.params, as_of: null }) }, "Back to the present");
    show(this.#past, `This is the book as of ${when}. Nothing can be changed here. `, back);
  }
}

function switchTheme() {
  const dark = getComputedStyle(document.documentElement).colorScheme === "dark";
  localStorage.setItem("minutebook.theme", dark ? "light" : "dark");
  applyTheme();
}

function applyTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  document.documentElement.dataset.theme = localStorage.getItem("minutebook.theme") ?? system;
}

applyTheme();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", applyTheme);
