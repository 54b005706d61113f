import type { ClientConfig } from "../../model/client-config";
import { MAX_SEGMENTS } from "../../model/segments";
import { InvalidInputError } from "../core/errors";
import type { MetricsDestination } from "../core/metrics";
import { wholeOption } from "../core/options";
import type { DynamoClient } from "../core/query-page";

/** A table's `clientConfig`, or the same settings written out, with the client and the id's name. */
export interface CollectionOptions<T extends object = Record<string, unknown>>
  extends Omit<ClientConfig, "controlTable" | "segments"> {
  /** Your own `DynamoDBClient`. Its credentials, retries and middleware apply to every call. */
  client: DynamoClient;
  /** The attribute that tells a collection's entries apart, such as `"contentId"`. */
  id: keyof T & string;
  /** The attribute that orders events for `putIfNewer`, such as `"updatedAt"`: a number, or a string that sorts by time. */
  timestamp?: keyof T & string;
  /** Ranges in the first round of a collection whose size is not known, from 1 to 64. Default: 4. */
  segments?: number;
  /** Where a live segment count is found, which replaces `segments`. Default: none. */
  controlTable?: string;
  /** The most requests that one read has in flight. Default: 32, of the SDK's 50 sockets, or `segments` if more. */
  concurrency?: number;
  /** How many collections' sizes are kept, for the most recently read. 0 keeps none. Default: 10,000. */
  rememberedSizes?: number;
  /** How long a read goes on while it is throttled and gets no page at all. Default: 5,000. */
  throttlePatienceMs?: number;
  /** How long `deleteIfNewer` keeps older events out, on a table with a TTL. Default: 604,800, a week. */
  tombstoneSeconds?: number;
  /** Default: `"log"`. */
  metrics?: MetricsDestination;
  /** The clock by which entries expire. Default: `Date.now`. */
  nowMs?: () => number;
}

export interface CallOptions {
  /** Cancels the call and its requests. Example: `AbortSignal.timeout(200)`. */
  signal?: AbortSignal;
}

export interface ReadOptions<K extends string = string> extends CallOptions {
  /** Return only these, with the id, the sort key and the TTL. It saves time, but no read units. Default: all. */
  attributes?: readonly K[];
  /** See every write that has finished, for twice the read units. Default: false. */
  consistent?: boolean;
}

type Defaulted = "segments" | "concurrency" | "rememberedSizes" | "throttlePatienceMs" | "tombstoneSeconds" | "nowMs";
export type Settings = CollectionOptions & Required<Pick<CollectionOptions, Defaulted | "sortKey">>;

export function isSegmentCount(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 1 && (value as number) <= MAX_SEGMENTS;
}

function checkNames(options: CollectionOptions): void {
  const used = new Map<string, string>();
  for (const option of ["table", "partitionKey", "sortKey", "id", "ttl", "timestamp"] as const) {
    const name = options[option];
    if (name === undefined && (option === "ttl" || option === "timestamp")) continue;
    if (typeof name !== "string" || name === "") {
      const what = option === "table" ? "the table's name" : "an attribute's name";
      throw new InvalidInputError(option, `is ${JSON.stringify(name)}, and a collection needs it. Give ${what}.`);
    }
    const other = used.get(name);
    if (other) throw new InvalidInputError(option, `is "${name}", and so is ${other}. Give each its own attribute.`);
    if (option !== "table") used.set(name, option);
  }
}

export function settingsOf(options: CollectionOptions): Settings {
  const { client, sortKeyType = "string" } = options;
  if (typeof client?.send !== "function") throw new InvalidInputError("client", "is missing. Give a DynamoDBClient.");
  checkNames(options);
  if (sortKeyType !== "string") {
    throw new InvalidInputError("sortKey", `is a ${sortKeyType} key. Use a table whose sort key is a string.`);
  }
  const segments = wholeOption("segments", options.segments ?? 4, 1, MAX_SEGMENTS);
  return {
    ...options,
    sortKey: options.sortKey as string,
    segments,
    concurrency: wholeOption("concurrency", options.concurrency ?? Math.max(32, segments), 1),
    rememberedSizes: wholeOption("rememberedSizes", options.rememberedSizes ?? 10_000, 0),
    throttlePatienceMs: wholeOption("throttlePatienceMs", options.throttlePatienceMs ?? 5000, 0),
    tombstoneSeconds: wholeOption("tombstoneSeconds", options.tombstoneSeconds ?? 7 * 86_400, 1),
    nowMs: options.nowMs ?? Date.now,
  };
}
