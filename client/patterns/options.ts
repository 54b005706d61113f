import type { KeyType } from "../../model/spec";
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
