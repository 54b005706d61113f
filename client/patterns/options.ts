import type { KeyType } from "../../model/spec";
import { InvalidInputError } from "../core/errors";
import type { MetricsDestination } from "../core/metrics";
import type { DynamoClient } from "../core/query-page";

/** Where a pattern keeps its records. A table's `clientConfig` gives all of it but the client. */
export interface TableOptions {
  client: DynamoClient;
  table: string;
  /** The names of the table's keys. It must have both, and both must be strings. */
  partitionKey: string;
  sortKey?: string;
  partitionKeyType?: KeyType;
  sortKeyType?: KeyType;
  /** The table's TTL attribute. */
  ttl?: string;
  /** Default: `Date.now`. */
  nowMs?: () => number;
}

export interface PatternOptions extends TableOptions {
  /** Part of every stored key, so that several uses of one table stay apart. Such as "products". */
  name: string;
  /** Default: "log". */
  metrics?: MetricsDestination;
}

export interface ReadOptions {
  /** Sees every write that has finished, at twice the read units. Default: false. */
  consistent?: boolean;
}

/** Takes digits as text too, as an environment variable or a URL holds them. */
export function wholeOption(name: string, given: unknown, min: number, max: number): number {
  const value = typeof given === "string" && /^\s*\d+\s*$/.test(given) ? Number(given) : given;
  if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
  throw new InvalidInputError(name, `is ${String(given).slice(0, 40)}. Give a whole number from ${min} to ${max}.`);
}

export function textOption(name: string, value: unknown): string {
  if (typeof value === "string" && value !== "") return value;
  const fix =
    typeof value === "number" ? `Give a string, such as String(${name}).` : "Give a string that is not empty.";
  throw new InvalidInputError(name, `is ${value === "" ? "empty" : `of type ${typeof value}`}. ${fix}`);
}

export function objectOption<T>(name: string, value: T): T & Record<string, unknown> {
  if (Object.prototype.toString.call(value) === "[object Object]") return value as T & Record<string, unknown>;
  throw new InvalidInputError(name, "is not an object. Give a plain object of fields.");
}
