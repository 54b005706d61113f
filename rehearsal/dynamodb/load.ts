import type { Side } from "../../model/spec";

export const TAIL_FACTOR = 2.5;

/** What applications ask of a table at one moment, and how well DynamoDB answers. Rates are requests a second. */
export interface Load {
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

/** Requests of one kind, and the capacity that each needs. No two flows draw on the same capacity. */
export interface Flow {
  side: Side;
  operation: string;
  perSecond: number;
  hotPerSecond: number;
  /** The table or index that is asked comes first. A write also draws on every index. */
  draws: { index: string | undefined; unitsEach: number }[];
}

export function flowsOf(load: Load, indexNames: readonly string[]): Flow[] {
  const { readUnits, writeUnits, indexes } = load;
  return [
    {
      side: "read",
      operation: load.readOperation,
      perSecond: load.reads,
      hotPerSecond: load.hotReads,
      draws: [{ index: undefined, unitsEach: readUnits }],
    },
    {
      side: "write",
      operation: load.writeOperation,
      perSecond: load.writes,
      hotPerSecond: load.hotWrites,
      draws: [
        { index: undefined, unitsEach: writeUnits },
        ...indexNames.map((index) => ({ index, unitsEach: indexes[index]?.writeUnits ?? writeUnits })),
      ],
    },
    ...indexNames.map(
      (index): Flow => ({
        side: "read",
        operation: "Query",
        perSecond: indexes[index]?.reads ?? 0,
        hotPerSecond: 0,
        draws: [{ index, unitsEach: readUnits }],
      }),
    ),
  ];
}

/** The units a second that load asks of one side of a table or an index, over a whole minute. */
export function offeredUnits(load: Load, side: Side, index: string | undefined): number {
  for (const flow of flowsOf(load, index === undefined ? [] : [index])) {
    const draw = flow.side === side && flow.draws.find((one) => one.index === index);
    if (draw) return (flow.perSecond + (flow.hotPerSecond * load.hotSecondsPerMinute) / 60) * draw.unitsEach;
  }
  return 0;
}
