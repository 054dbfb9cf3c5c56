// Signing in and out, and mounting the view that the URL names.
//
// A view is the module TAB/VIEW.js, whose default export is `async (root, context)`. The context has the `route`, the
// book's `api` and `pulse`, `asOf` (undefined in the present), `me`, `may(role)`, and a `signal` that aborts when the
// view is left. Nothing of a view outlasts that signal, except what it puts in `kept`.

import { ROLES } from "./constants.js"; // not a file: the node generates it, in serving.py
import { Frame, TABS } from "./frame.js";
import { Refusal, bookApi, onOtherVisit, request, storeKey } from "./shared/api.js";
import { h, show } from "./shared/dom.js";
import { clearToast, toast } from "./shared/interaction.js";
import { forget, memoryOf } from "./shared/memory.js";
import { Pulse } from "./shared/pulse.js";
import { current, link, momentOf, place, replaceUrl } from "./shared/route.js";
import { signIn, welcome } from "./start.js";

const PARENT_TAB = { merges: "queue", settled: "queue" };

let me, frame, shown;
let mounted = new AbortController();

async function start() {
  const { book, view, id, params } = current();
  if (params.key) storeKey(params.key);
  if (params.key || params.link) replaceUrl(link(view, id, {}, book));
  const { signal } = leave();
  let person, books;
  try {
    [person, books] = await Promise.all(["v1/me", "v1/books"].map((path) => request("GET", path, { signal })));
  } catch (error) {
    if (signal.aborted) return;
    const spent = params.link && "That link has been used or has expired.";
    return signIn(start, error.code === "unauthenticated" ? spent : error.message);
  }
  me = person;
  frame = new Frame(me, books, signOut);
  const isBarred = book && !me.books.some((pattern) => covers(pattern, book));
  if (isBarred) replaceUrl(link("queue", null, { as_of: null }, firstBook()));
  await mount();
  if (isBarred) toast(`Your token is not for ${book}, so this is ${current().book}.`, { tone: "warn" });
}

const covers = (pattern, book) => new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", ".*")}$`).test(book);
const firstBook = () => frame.books[0]?.name ?? me.books[0].replace(/\*+/g, "main");

/** Takes everything of the present person off the screen. */
function leave() {
  mounted.abort();
  me = frame = shown = undefined;
  clearToast();
  show(document.body);
  return (mounted = new AbortController());
}

async function mount() {
  if (!me) return;
  mounted.abort();
  if (!current().book) replaceUrl(link("queue", null, {}, firstBook()));
  mounted = new AbortController();
  const context = contextFor(current(), mounted.signal);
  const { route, signal, pulse, asOf } = context;
  const { scrolled = 0 } = place();
  const root = h("div.view", { "data-view": route.view });
  const tab = PARENT_TAB[route.view] ?? route.view;
  if (shown !== (shown = JSON.stringify([route.book, asOf]))) clearToast(); // its button would act on the book that was left
  document.title = `${TABS[tab] ?? "Not found"} · ${route.book} · Minutebook`;
  const countConflicts = frame.surround(root, tab, context);
  pulse.on("erased", () => erased(route.book));
  try {
    const { seq } = await pulse.start();
    if (!Object.hasOwn(TABS, tab)) return show(root, h("h1", "There is no such view"));
    if (seq === 0 && route.view !== "entries") {
      pulse.on("change", mount);
      return welcome(root, context);
    }
    const [view] = await Promise.all([import(`./${tab}/${route.view}.js`), countConflicts()]);
    signal.throwIfAborted();
    await view.default(root, context);
    if (scrolled && !signal.aborted) scrollTo(0, scrolled);
  } catch (error) {
    if (signal.aborted) return;
    const problem = h("p.notice", { role: "alert", "data-tone": "danger" }, error.message);
    show(root, h("div.stack", h("h1", "That did not work"), problem));
    if (error.isTransient || !pulse.status) pulse.on("status", mount);
    if (!(error instanceof Refusal)) throw error;
  }
}

function contextFor(route, signal) {
  const [asOf, api] = [momentOf(route), bookApi(route.book, signal)];
  const may = (role) => asOf === undefined && ROLES.indexOf(me.role) >= ROLES.indexOf(role);
  return {
    route,
    signal,
    asOf,
    me,
    may,
    api,
    pulse: new Pulse(api, signal),
    kept: memoryOf(route.book, me.agent, asOf),
  };
}

async function erased(book) {
  forget(book);
  await mount();
  toast(`The book ${book} was erased.`, { tone: "warn" });
}

async function signOut() {
  await request("POST", "sign-out");
  storeKey(null);
  forget();
  signedOut();
}

function signedOut(reason) {
  if (!me) return;
  leave();
  signIn(start, reason);
}

async function followOtherTab(isSignedIn) {
  if (isSignedIn) await start();
  if (isSignedIn)
    return me && toast(`Another tab signed in as ${me.agent}, and this one has followed.`, { tone: "warn" });
  forget();
  signedOut("You have been signed out.");
}

addEventListener("hashchange", () => (current().params.key ? start() : mount()));
addEventListener("signedout", () => signedOut("You have been signed out."));
onOtherVisit(followOtherTab);
start();
