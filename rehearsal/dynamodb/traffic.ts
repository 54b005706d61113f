export const TAIL_FACTOR = 2.5;

/** What applications ask of a table at one moment, and how well DynamoDB answers. Rates are requests a second. */
export interface Traffic {
  reads: number;
  writes: number;
  /** Capacity units for each request. */
  readUnits: number;
  writeUnits: number;
  readOperation: string;
  writeOperation: string;
  /** Further requests, all for one item. */
  hotReads: number;
  hotWrites: number;
  /** For how much of each minute the hot item is in demand. */
  hotSecondsPerMinute: number;
  /** An index's Query calls, and the units that each write to the table costs it. Left out: none, and `writeUnits`. */
  indexes: Record<string, { reads?: number; writeUnits?: number }>;
  latencyMs: number;
  /** Left out: `TAIL_FACTOR` times `latencyMs`. */
  p99Ms?: number;
  /** The share of calls that get HTTP 500. */
  errorPercent: number;
}

/** What AWS does not publish, or lets vary. A drill file may change each. */
export interface Assumptions {
  /** From the end of a minute until its metrics can be read. */
  metricDelayMinutes: number;
  /** From a request for other capacity until the table has it. */
  updateSeconds: number;
  /** How much unused capacity is saved for bursts. */
  burstSeconds: number;
  /** How often the SDK tries a throttled request. */
  attempts: number;
}

export const DEFAULT_ASSUMPTIONS: Assumptions = {
  metricDelayMinutes: 1,
  updateSeconds: 60,
  burstSeconds: 300,
  attempts: 4,
};
