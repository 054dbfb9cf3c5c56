// The public calls. Each is a request to the node.

import { writeAll } from "./batches.js";
import { get, post, retryKey, segment } from "./encoding.js";
import { Invalid } from "./errors.js";
import { CHECK_WAIT, DEFAULT_WAIT } from "./limits.js";
import type * as Options from "./options.js";
import type {
  Act,
  BookStatus,
  Checked,
  Conflict,
  Entry,
  Event,
  Hit,
  Notice,
  Recalled,
  Receipt,
  Rechecked,
  Suspicion,
} from "./schemas.js";
import { settingsFrom } from "./settings.js";
import { Subscription } from "./subscription.js";
import { Transport } from "./transport.js";

/** Entries, best first. If it is `partial`, something could not be done in time; `notes` say what. */
export interface Recall extends Array<Hit>, Pick<Recalled, "partial" | "notes"> {
  /** The entries as text for a prompt; empty if there are none. */
  render(): string;
}

/** The entries that a text would contradict. Unless `checked`, the list may be short, and `note` says why. */
export interface Findings extends Array<Entry>, Pick<Checked, "related" | "suspected" | "checked" | "note"> {}

interface Page<T> {
  items: T[];
  as_of: number;
  next: number | null;
}

/** Opens a book as an agent. Nothing is sent until the first call, which without a URL starts the local node. */
export function connect(options: Options.ConnectOptions = {}): Book {
  return new Book(new Transport(settingsFrom(options)));
}

/** One agent's connection to one book. */
export class Book {
  readonly #transport: Transport;
  readonly #subscriptions = new Set<Subscription>();

  /** @internal */
  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Records a decision. The receipt lists any conflict that it is now a side of. */
  async decide(text: string, options?: Options.Decide): Promise<Receipt> {
    return this.#write("/entries", { ...given(options), text, kind: "decision" });
  }

  /** Records an entry of any `kind`; by default a fact. */
  async remember(text: string, options?: Options.Remember): Promise<Receipt> {
    return this.#write("/entries", { ...given(options), text });
  }

  /** Records any number of entries. If the book refuses one, the others are written and the refusal is thrown. */
  async rememberMany(items: Iterable<Options.Item>): Promise<Receipt[]> {
    return writeAll(this.#transport, items);
  }

  /** Replaces an entry with a new text, or `by` another entry. If someone did so first, that is a conflict. */
  async supersede(entryId: string, text: string | { by: string }, options?: Options.Reply): Promise<Receipt> {
    return this.#write(`${entryPath(entryId)}/supersede`, { ...given(options), ...textOrLink(text) });
  }

  /** Opens a conflict between an entry and a new text, or the entry `by`. */
  async contradict(entryId: string, text: string | { by: string }, options?: Options.Reply): Promise<Receipt> {
    return this.#write(`${entryPath(entryId)}/contradict`, { ...given(options), ...textOrLink(text) });
  }

  /** Puts your agreement with an entry on record. */
  async endorse(entryId: string, options?: Options.Endorse): Promise<Receipt> {
    return this.#write(`${entryPath(entryId)}/endorse`, given(options));
  }

  /** Withdraws an entry. It stays in history. */
  async retract(entryId: string, options?: Options.Retract): Promise<Receipt> {
    return this.#write(`${entryPath(entryId)}/retract`, given(options));
  }

  /** Settles a conflict. With `seen`, its `seq` as you read it, this is `Stale` if a side has joined since. */
  async resolve(conflictId: string, ruling: Options.Resolve): Promise<Receipt> {
    return this.#write(`/conflicts/${segment("the conflict's id", conflictId)}/resolve`, given(ruling));
  }

  /** Answers that a suspicion's two entries clash. The receipt has the conflict that this opens. */
  async confirm(suspicionId: string, options?: Options.Answer): Promise<Receipt> {
    return this.#write(`${suspicionPath(suspicionId)}/confirm`, given(options));
  }

  /** Answers that a suspicion's two entries both hold. The detector never questions that pair again. */
  async clear(suspicionId: string, options?: Options.Answer): Promise<Receipt> {
    return this.#write(`${suspicionPath(suspicionId)}/clear`, given(options));
  }

  /** An entry, in any status. */
  async get(entryId: string, options?: Options.Get): Promise<Entry> {
    return this.#transport.call(get(entryPath(entryId), given(options)));
  }

  /** The live entries, oldest first; or those with another `status`, or "all". */
  entries(options?: Options.Entries): AsyncIterableIterator<Entry> {
    return this.#pages("/entries", options);
  }

  /** The live entries that bear on a query. `budget` is in tokens and `within` in seconds. */
  async recall(query: string, options?: Options.Search): Promise<Recall> {
    const request = { ...given(options), query, rendered: true };
    const reply = await this.#post<Recalled>("/recall", request, options?.within);
    return asRecall(reply);
  }

  /** The entries that this would contradict. Writes no entry. */
  async check(text: string, options?: Options.Check): Promise<Findings> {
    const wait = options?.wait ?? CHECK_WAIT;
    const { entries, ...findings } = await this.#post<Checked>("/check", { ...given(options), text }, wait);
    return Object.assign(entries, findings);
  }

  /** The open conflicts, oldest first; or those with another `status`, or "all". */
  async conflicts(options?: Options.Conflicts): Promise<Conflict[]> {
    return collected(this.#pages("/conflicts", options));
  }

  /** The open suspicions, oldest first; or those with another `status`, or "all". */
  async suspicions(options?: Options.Suspicions): Promise<Suspicion[]> {
    return collected(this.#pages("/suspicions", options));
  }

  /** What happened, in order: to the book, or to an entry or topic, or by an author. */
  history(options?: Options.History): AsyncIterableIterator<Event> {
    return this.#pages("/history", options);
  }

  /** What agents did, oldest first. With `entry`, the acts that rested on it, each with the paths that did. */
  acts(options?: Options.Acts): AsyncIterableIterator<Act> {
    return this.#pages("/acts", options);
  }

  /** What became of entries that you relied on, corrections first. A notice stays until you `ack` it. */
  async inbox(): Promise<Notice[]> {
    return collected(this.#pages("/notices"));
  }

  /** Takes a notice out of your inbox. */
  async ack(noticeId: string): Promise<void> {
    await this.#write(`/notices/${segment("the notice's id", noticeId)}/ack`, {});
  }

  /** Waits until the node has caught up with all that came before this call. `timeout` is in seconds. */
  async sync(options?: { timeout?: number }): Promise<void> {
    const timeout = given(options).timeout ?? Infinity;
    if (!(typeof timeout === "number" && timeout >= 0)) throw new Invalid("timeout must be a number of seconds");
    await this.#transport.call(post("/sync", {}), timeout);
  }

  /** The length of the log, and how far checking for contradictions has come. */
  async status(): Promise<BookStatus> {
    return this.#transport.call(get("", {}));
  }

  /** Judges every entry again, and withdraws the detector's untouched conflicts that it no longer supports. */
  async recheck(): Promise<Rechecked> {
    return this.#transport.call(post("/recheck", {}), Infinity);
  }

  /** Events from now on, or from `after`, or from where `name` left off. */
  subscribe(options?: Options.Subscribe): AsyncIterableIterator<Event> {
    const subscription = new Subscription(this.#transport, given(options));
    this.#subscriptions.add(subscription);
    return this.#follow(subscription);
  }

  /** Ends the subscriptions, and saves the places of named ones. Nothing else needs closing. */
  async close(): Promise<void> {
    await Promise.all(Array.from(this.#subscriptions, (subscription) => subscription.close()));
  }

  async *#follow(subscription: Subscription): AsyncGenerator<Event> {
    try {
      yield* subscription.events();
    } finally {
      this.#subscriptions.delete(subscription);
    }
  }

  #write<Fields extends { key?: string | null; wait?: number }>(path: string, fields: Fields): Promise<Receipt> {
    return this.#post(path, { ...fields, key: fields.key ?? retryKey() }, fields.wait ?? DEFAULT_WAIT);
  }

  /** `wait` is the seconds that the node was asked to wait before it replies, which are added to the timeout. */
  #post<Reply>(path: string, fields: object, wait?: number | null): Promise<Reply> {
    return this.#transport.call(post(path, fields), this.#transport.timeout + Math.max(Number(wait) || 0, 0));
  }

  /** Yields the items of every page. All pages show the book at one moment. */
  async *#pages<T>(path: string, options?: Options.Get): AsyncGenerator<T> {
    const filters = given(options);
    const current = (filters.as_of ?? null) === null;
    let page = await this.#transport.call<Page<T>>(get(path, filters));
    yield* page.items;
    while (page.next !== null) {
      page = await this.#transport.call(get(path, { ...filters, after: page.next, as_of: page.as_of, current }));
      yield* page.items;
    }
  }
}

/** Refuses options that are not an object, as in the Python form `remember(text, "pitfall")`. */
function given<T extends object>(options: T | undefined): Partial<T> {
  if (typeof (options ?? {}) !== "object") throw new Invalid(`options must be an object, not a ${typeof options}`);
  return options ?? {};
}

/** Each hit's line of the prompt, so that `render` follows an array that the caller has cut, sorted or added to. */
const promptLines = new WeakMap<Hit, string | undefined>();

function asRecall({ hits, partial, notes, text }: Recalled): Recall {
  // The node renders a header, and then one line for each hit.
  const [header, ...lines] = (text ?? "").split("\n");
  hits.forEach((hit, index) => promptLines.set(hit, lines[index]));
  const render = () => (hits.length ? [header, ...hits.map(promptLine)].join("\n") : "");
  return Object.assign(hits, { partial, notes, render });
}

function promptLine(hit: Hit, index: number): string {
  const line = promptLines.get(hit);
  if (line === undefined) throw new Invalid(`cannot render item ${index}, which is not a hit that a recall returned`);
  return line;
}

function entryPath(entryId: string): string {
  return `/entries/${segment("the entry's id", entryId)}`;
}

function suspicionPath(suspicionId: string): string {
  return `/suspicions/${segment("the suspicion's id", suspicionId)}`;
}

function textOrLink(text: string | { by: string }): object {
  return typeof text === "object" ? text : { text };
}

async function collected<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}
