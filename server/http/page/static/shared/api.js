// The node's HTTP API. Every rule is the node's: the page only asks, and shows what it is told.

import { inPlainWords } from "./wording.js";

const KEY = "minutebook.key";
const RETRY_FOR = 20_000; // milliseconds
const GIVE_UP_AFTER = 30_000; // on one request, to a node that hangs
const TRANSIENT_CODES = ["interrupted", "throttled"];

let visitKey = localStorage.getItem(KEY); // read once, so that this tab never acts as someone whom it does not name
const unanswered = new Map(); // the idempotency key of each write that may or may not have landed

/** A failed request. `code` is the API's error code, such as "stale" or "forbidden". */
export class Refusal extends Error {
  constructor(code, message) {
    super(inPlainWords(message));
    this.code = code;
  }

  get isTransient() {
    return TRANSIENT_CODES.includes(this.code);
  }
}

/** With null, after signing out. */
export function storeKey(key) {
  visitKey = key;
  if (key) localStorage.setItem(KEY, key);
  else localStorage.removeItem(KEY);
}

/** Calls `listener` when another tab signs in or out, with whether somebody is now signed in. */
export function onOtherVisit(listener) {
  addEventListener("storage", () => {
    if (visitKey !== (visitKey = localStorage.getItem(KEY))) listener(Boolean(visitKey));
  });
}

/** Retries a request after transient faults, which is safe since a write carries its idempotency key. */
export async function request(method, path, { key = visitKey, ...options } = {}) {
  const deadline = Date.now() + RETRY_FOR;
  for (let pause = 100; ; pause = Math.min(2 * pause, 1000)) {
    try {
      return await send(method, path, { key, ...options });
    } catch (error) {
      if (!error.isTransient || Date.now() > deadline) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/** The routes under one book, for the person who is signed in now. `signal` aborts reads, and never a write. */
export function bookApi(name, signal) {
  const [root, key] = [`v1/books/${encodeURIComponent(name)}`, visitKey];
  return {
    get: (path, query) => request("GET", root + path, { key, query, signal }),
    getOnce: (path, query) => send("GET", root + path, { key, query, signal }),
    ask: (path, body) => request("POST", root + path, { key, body, signal }),
    write: (path, body) => write(root + path, body, key),
  };
}

async function write(path, body, key) {
  const what = JSON.stringify([key, path, body]);
  const idempotent = { key: unanswered.get(what) ?? `minutebook-retry:${randomKey()}`, ...body };
  unanswered.delete(what);
  try {
    return await request("POST", path, { key, body: idempotent });
  } catch (error) {
    if (error.code !== "interrupted") throw error;
    unanswered.set(what, idempotent.key);
    throw new Refusal(error.code, "the node did not confirm that this was saved. It is safe to send it again");
  } finally {
    dispatchEvent(new Event("wrote"));
  }
}

async function send(method, path, { key, query = {}, body, headers, signal }) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  let response, reply;
  try {
    response = await fetch(given.length ? `${path}?${new URLSearchParams(given)}` : path, {
      method,
      signal: AbortSignal.any([signal, AbortSignal.timeout(GIVE_UP_AFTER)].filter(Boolean)),
      body: body && JSON.stringify(body),
      headers: headers ?? { "Content-Type": "application/json", "Minutebook-Key": key ?? "none" },
    });
    reply = await response.json();
  } catch {
    signal?.throwIfAborted();
    const cause = response ? `the node answered ${response.status}` : "the node does not answer. Is it still running?";
    throw new Refusal("interrupted", cause);
  }
  if (response.ok) return reply;
  if (reply.code === "unauthenticated" && !headers && key === visitKey) dispatchEvent(new Event("signedout"));
  throw new Refusal(reply.code, reply.message);
}

export function randomKey() {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}
