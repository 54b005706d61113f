import type { ClientConfig } from "../client-config";

/** The tables of one migration, as plain JSON. A `Migration` component exports this as its `clientConfig`. */
export interface MigrationTables {
  /** The table that has one item for each profile, under the same partition key value as the new table. */
  from: {
    table: string;
    partitionKey: string;
    /** If the table has a sort key: its name, and the value that marks a profile's item. Other items are left alone. */
    sortKey?: { name: string; value: string | number };
  };
  /** The `clientConfig` of the table that is to hold the collection. */
  to: ClientConfig;
  /** Holds the journal, checkpoints and rate limits. It has the control table's keys. Default: the control table. */
  workTable?: string;
}

/** Every dual write makes two writes to the journal, and one partition takes 1,000 a second. */
export const JOURNAL_SHARDS = 64;

export function journalPartition(table: string, shard: number | "*"): string {
  return `journal#${table}#${shard}`;
}

/** The partitions of the work table that hold what is named after them. */
export function workPartition(kind: "runs" | "reads" | "writes", table: string): string;
export function workPartition(kind: "parts" | "aside", table: string, runId: string): string;
export function workPartition(...parts: string[]): string {
  return parts.join("#");
}

export interface WorkerRates {
  /** On the new table, over all workers. Its indexes take writes on top of this. */
  writeUnitsPerSecond: number;
  /** On both tables together, over all workers. */
  readUnitsPerSecond: number;
}

export const DEFAULT_RATES: WorkerRates = { writeUnitsPerSecond: 1000, readUnitsPerSecond: 1000 };

export interface MigrationSettings extends WorkerRates {
  tables: MigrationTables;
}

/** The user's bundled module, beside the handler in the function's archive. */
export const FORMAT_FILE = "format.js";
