import type { TableShape } from "./spec";

/** The control table's keys are both strings. Its TTL attribute holds epoch seconds. */
export const CONTROL_KEYS = { partition: "pk", sort: "sk", ttl: "expiresAt" } as const;

/**
 * Each deploy writes one record for each table in this partition. The sort key is the table's key in the
 * config, and the string attribute `context` is its TableContext as JSON.
 */
export const CONFIG_PARTITION = "config";

/** The partition that holds all that a table's applications may read, and the only one that their grant covers. */
export function applicationPartition(tableName: string): string {
  return `table#${tableName}`;
}

/** In the application partition: the record whose number attribute `segments` is the live segment count. */
export const SEGMENTS_SORT_KEY = "segments";

const DEFAULT_MAX_SEGMENTS = 8;

export function maxSegments(collection: NonNullable<TableShape["collection"]>): number {
  return collection.maxSegments ?? Math.max(DEFAULT_MAX_SEGMENTS, collection.segments);
}
