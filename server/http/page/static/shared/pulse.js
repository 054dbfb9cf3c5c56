// Watching a book, by asking for its status again and again.
//
// A stream would hold one of the six connections that a browser allows for all its tabs. It would also say nothing of
// readings, of checking, or of the book's erasure.

import { Refusal } from "./api.js";
import { attempt } from "./interaction.js";

// In milliseconds.
const BEAT = 500;
const BEAT_WHILE_HIDDEN = 5000;
const PATIENCE = 3000; // before a node that says nothing counts as not answering
const TICK = 5000;

/** Ranking a large queue takes a while, and most events are plain writes. No events means that some were missed. */
export const mayMoveTheQueue = (events) => !events.length || events.some((event) => event.type !== "entry.recorded");

/**
 * Tells of `answering` (true or false), each `status`, a `change` with the events that the person may see, `activity`
 * of any kind, a `tick` of the clock, and that the book was `erased`.
 */
export class Pulse {
  status;
  #listeners = new EventTarget();
  #missed = false;
  #wake;
  #tickedAt = Date.now();

  constructor(api, signal) {
    Object.assign(this, { api, signal });
    for (const cause of ["wrote", "visibilitychange"]) addEventListener(cause, () => this.#wake?.(), { signal });
  }

  on(type, listener) {
    this.#listeners.addEventListener(type, ({ detail }) => attempt(() => listener(detail)), { signal: this.signal });
  }

  /** Resolves at the first status, so that a view misses no event after its first read. */
  start() {
    return new Promise((resolve, reject) => {
      this.on("status", resolve);
      this.#run(reject);
    });
  }

  async #run(onRefusal) {
    while (!this.signal.aborted) {
      const silence = setTimeout(() => this.#tell("answering", false), PATIENCE);
      const woken = new Promise((resolve) => (this.#wake = resolve));
      try {
        await this.#beat();
      } catch (error) {
        if (this.signal.aborted) return;
        if (!(error instanceof Refusal)) throw error;
        this.#missed = true;
        this.#tell("answering", !error.isTransient && !this.status);
        if (!error.isTransient) onRefusal(error);
      } finally {
        clearTimeout(silence);
      }
      setTimeout(this.#wake, document.hidden ? BEAT_WHILE_HIDDEN : BEAT);
      await woken;
    }
  }

  async #beat() {
    const status = await this.api.getOnce("");
    const before = this.status ?? status;
    if (before.origin && before.origin !== status.origin) return this.#tell("erased");
    for (let after = before.seq; after != null && after < status.seq;) {
      const page = await this.api.getOnce("/history", { after, as_of: status.seq });
      if (page.items.length) this.#tell("change", page.items);
      after = page.next;
    }
    if (this.#missed) this.#tell("change", []); // a view's own reads may have failed too
    const ticks = Date.now() - this.#tickedAt > TICK;
    [this.status, this.#missed] = [status, false];
    this.#tell("answering", true);
    this.#tell("status", status);
    if (ticks || status.seq !== before.seq) this.#tell("activity");
    if (!ticks) return;
    this.#tickedAt = Date.now();
    this.#tell("tick");
  }

  #tell(type, detail) {
    this.#listeners.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
