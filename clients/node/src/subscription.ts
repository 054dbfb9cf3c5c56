// Following a book's events, across restarts of either side.
// An event counts as handled once the next is asked for, so a named subscription may repeat one but misses none.

import { setTimeout as sleep } from "node:timers/promises";
import { get, post, retryKey } from "./encoding.js";
import { Unavailable } from "./errors.js";
import { frames } from "./sse.js";
import type { Subscribe } from "./options.js";
import type { Event } from "./schemas.js";
import type { Transport } from "./transport.js";

const SAVE_INTERVAL = 1000; // ms; each save is an event in the log, so a busy subscription makes few of them
const RECONNECT_PAUSE = 100; // ms
const LAST_SAVE_TIMEOUT = 5; // seconds; a place that is not saved costs only repeats

export class Subscription {
  readonly #transport: Transport;
  readonly #request: Omit<Subscribe, "signal"> & { since: Date };
  readonly #callersSignal?: AbortSignal;
  readonly #ending = new AbortController();
  #closed?: Promise<void>;
  #handled = 0;
  #saved = 0;
  #savedAt = -Infinity;

  constructor(transport: Transport, { signal, ...request }: Subscribe) {
    this.#transport = transport;
    this.#request = { ...request, since: new Date() }; // "now" is this call, and not the first wait for an event
    this.#callersSignal = signal;
  }

  async *events(): AsyncGenerator<Event, void> {
    const { signal } = this.#ending;
    const end = () => this.#ending.abort();
    this.#callersSignal?.addEventListener("abort", end);
    if (this.#callersSignal?.aborted) end();
    try {
      while (!signal.aborted) {
        yield* this.#untilDisconnected(signal);
        await sleep(RECONNECT_PAUSE, undefined, { signal });
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      this.#callersSignal?.removeEventListener("abort", end);
      await this.close();
    }
  }

  /** Ends the iteration, and saves the place of a named subscription if a node can be reached. */
  close(): Promise<void> {
    this.#ending.abort();
    const timeout = Math.min(LAST_SAVE_TIMEOUT, this.#transport.timeout);
    return (this.#closed ??= this.#save(timeout).catch((error: unknown) => {
      if (!(error instanceof Unavailable)) throw error;
    }));
  }

  async *#untilDisconnected(signal: AbortSignal): AsyncGenerator<Event> {
    const response = await this.#transport.stream(get("/events", this.#request), signal);
    for await (const { seq, event } of frames(response, signal)) {
      if (signal.aborted) return;
      this.#request.after = seq;
      if (event) {
        yield event;
        this.#handled = seq;
      }
      if (performance.now() - this.#savedAt >= SAVE_INTERVAL) await this.#save(this.#transport.timeout, signal);
    }
  }

  async #save(timeout: number, signal?: AbortSignal): Promise<void> {
    const [name, after] = [this.#request.name, this.#handled];
    if (!name || after <= this.#saved) return;
    await this.#transport.call(post("/cursors", { name, after, key: retryKey() }), timeout, signal);
    this.#saved = after;
    this.#savedAt = performance.now();
  }
}
