// From a call's arguments to the parts of an HTTP request. The node checks the values themselves.

import { randomUUID } from "node:crypto";
import { Invalid } from "./errors.js";
import { REQUEST_BYTES, URL_BYTES } from "./limits.js";

export interface Request {
  method: "GET" | "POST";
  /** The path and query that follow /v1/books/BOOK. */
  target: string;
  body?: string;
}

/** An idempotency key for a write whose caller gave none. By its prefix, the node knows that it may expire. */
export function retryKey(): string {
  return `minutebook-retry:${randomUUID()}`;
}

export function get(path: string, fields: object): Request {
  const pairs = Object.entries(JSON.parse(json(fields)) as object).flatMap(([name, value]) =>
    [value].flat().map((item) => `${escaped("an option", name)}=${escaped(name, String(item))}`),
  );
  const target = pairs.length ? `${path}?${pairs.join("&")}` : path;
  return { method: "GET", target: sized("the request's URL", target, URL_BYTES) };
}

export function post(path: string, fields: object): Request {
  return { method: "POST", target: path, body: sized("the request", json(fields), REQUEST_BYTES) };
}

/** Leaves out null, which means "not given", and refuses what JSON would silently turn into null. */
export function json(fields: object): string {
  function checked(this: Record<string, unknown>, name: string, value: unknown): unknown {
    const given = this[name];
    if ((typeof given === "number" || given instanceof Date) && !Number.isFinite(Number(given))) {
      throw new Invalid(`${name} cannot be ${String(given)}`);
    }
    return value ?? undefined;
  }

  try {
    return JSON.stringify(fields, checked);
  } catch (error) {
    throw error instanceof TypeError ? new Invalid(`an argument cannot be sent as JSON: ${error.message}`) : error;
  }
}

/** A name or id as one step of a path. Even an escaped slash would lead to another route. */
export function segment(name: string, value: unknown): string {
  if (typeof value !== "string" || /^\.*$|[/\p{Cc}]/u.test(value)) {
    throw new Invalid(`${name} cannot be ${typeof value === "string" ? JSON.stringify(value) : String(value)}`);
  }
  return escaped(name, value);
}

export function escaped(name: string, value: string): string {
  if (/\p{Surrogate}/u.test(value)) throw new Invalid(`${name} is not valid Unicode`);
  return encodeURIComponent(value);
}

function sized(what: string, text: string, limit: number): string {
  const size = Buffer.byteLength(text);
  if (size > limit) throw new Invalid(`${what} is ${size} bytes, and the limit is ${limit}`);
  return text;
}
