// Writing any number of entries, in as many requests as it takes.

import { json, post, retryKey } from "./encoding.js";
import { fromCode, Invalid, MinutebookError } from "./errors.js";
import { BATCH_BYTES, BATCH_COMMANDS } from "./limits.js";
import type { Item } from "./options.js";
import type { Attempt, Receipt } from "./schemas.js";
import type { Transport } from "./transport.js";

export async function writeAll(transport: Transport, items: Iterable<Item>): Promise<Receipt[]> {
  if (typeof items !== "object" || !items?.[Symbol.iterator]) throw new Invalid("items must be an array of objects");
  const requests = [...batches(Array.from(items, keyed))].map((batch) => post("/entries/batch", { items: batch }));
  const attempts: Attempt[] = [];
  try {
    for (const request of requests) attempts.push(...(await transport.call<Attempt[]>(request)));
  } catch (error) {
    if (error instanceof MinutebookError && attempts.length) {
      error.message += `. That was in the batch from item ${attempts.length}; those before it had been answered`;
    }
    throw error;
  }
  const refused = attempts.flatMap(({ problem }, index) => (problem ? [{ ...problem, index }] : []));
  if (refused[0]) {
    const { code, message, index } = refused[0];
    const all = refused.map((refusal) => refusal.index).join(", ");
    throw fromCode(code, `item ${index}: ${message}. Items refused: ${all}; all others were written`);
  }
  return attempts.flatMap(({ receipt }) => receipt ?? []);
}

function keyed(item: Item, index: number): Item {
  if (typeof item?.text !== "string") throw new Invalid(`item ${index} must be an object with a text`);
  return { ...item, key: item.key ?? retryKey() };
}

function* batches(items: Item[]): Generator<Item[]> {
  let batch: Item[] = [];
  let size = 0;
  for (const item of items) {
    const length = Buffer.byteLength(json(item));
    if (batch.length && (batch.length === BATCH_COMMANDS || size + length > BATCH_BYTES)) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(item);
    size += length;
  }
  if (batch.length) yield batch;
}
