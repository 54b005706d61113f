import { BURST_SECONDS } from "../../model/auto-scaling";
import type { Side } from "../../model/spec";

export const TAIL_FACTOR = 2.5;
/** What an eventually consistent Query pays for one megabyte. */
export const READ_UNITS_PER_MB = 128;

/** What applications ask of a table at one moment, and how well DynamoDB answers. Rates are requests a second. */
export interface Load {
  reads: number;
  writes: number;
  /** Capacity units for each request. */
  readUnits: number;
  writeUnits: number;
  readOperation: string;
  writeOperation: string;
  /** The requests that one call holds. Over 1 for a batch or a transaction. */
  readsPerCall: number;
  writesPerCall: number;
  /** Further requests, all for one item. */
  hotReads: number;
  hotWrites: number;
  /** For how much of each minute the hot item is in demand. */
  hotSecondsPerMinute: number;
  /** An index's Query calls, and the units that each write to the table costs it. Left out: none, and `writeUnits`. */
  indexes: Record<string, { reads?: number; writeUnits?: number }>;
  /** Calls of `readAll` a second, and the size that each finds. */
  collectionReads: number;
  collectionMb: number;
  latencyMs: number;
  /** Left out: `TAIL_FACTOR` times `latencyMs`. */
  p99Ms?: number;
  /** The share of calls that get HTTP 500. */
  errorPercent: number;
  /** The share of requests that a partition throttles once, in a peak shorter than a second, and then serves. */
  throttlePercent: number;
}

/** Which of the minutes that set off a scaling activity gives its size. */
export const SIZING_MINUTES = ["newest", "oldest", "busiest"] as const;
export type SizingMinute = (typeof SIZING_MINUTES)[number];

/** What AWS does not publish, or lets vary. A drill file may change each. */
export interface Assumptions {
  /** From the end of a minute until its metrics can be read. */
  metricDelayMinutes: number;
  /** The same for single namespaces, such as AWS/DynamoDB. */
  namespaceDelayMinutes: Record<string, number>;
  /** From a request for other capacity until the table has it. */
  updateSeconds: number;
  /** How much unused capacity is saved for bursts. */
  burstSeconds: number;
  /** How often the SDK tries a throttled request, while its retry quota lasts. */
  attempts: number;
  /** How many SDK clients share the load. Each has a retry quota of its own. */
  clients: number;
  scaleOutFrom: SizingMinute;
  scaleInFrom: SizingMinute;
  /** The second of each minute at which EventBridge runs a schedule. */
  tickSecond: number;
}

export const DEFAULT_ASSUMPTIONS: Assumptions = {
  metricDelayMinutes: 1,
  namespaceDelayMinutes: {},
  updateSeconds: 35,
  burstSeconds: BURST_SECONDS,
  attempts: 4,
  clients: 10,
  scaleOutFrom: "newest",
  scaleInFrom: "busiest",
  tickSecond: 30,
};

/** Requests that need the same capacity. No two flows draw on one capacity. */
export interface Flow {
  side: Side;
  /** The requests that are spread over all keys, and those for the hot item. */
  perSecond: number;
  hotPerSecond: number;
  /** `share` is the operation's part of the flow's requests. */
  operations: { name: string; share: number; perCall: number }[];
  /** The table or index that is asked comes first. A write also draws on every index. */
  draws: { index: string | undefined; unitsEach: number }[];
}

/** The table's own reads. A whole read of a collection is one Query for each megabyte. */
function readFlow(load: Load, hotPerSecond: number): Flow {
  const { reads, readUnits, collectionReads, collectionMb } = load;
  const queries = collectionReads * Math.max(1, Math.ceil(collectionMb));
  const queryShare = queries && queries / (reads + hotPerSecond + queries);
  const queryUnits = queries && Math.max(0.5, (collectionReads * collectionMb * READ_UNITS_PER_MB) / queries);
  const operations = [{ name: load.readOperation, share: 1 - queryShare, perCall: load.readsPerCall }];
  if (queries > 0) operations.push({ name: "Query", share: queryShare, perCall: 1 });
  const unitsEach = readUnits * (1 - queryShare) + queryUnits * queryShare;
  return {
    side: "read",
    perSecond: reads + queries,
    hotPerSecond,
    operations,
    draws: [{ index: undefined, unitsEach }],
  };
}

/** The table's reads, its writes, and then each index's reads. `hotShare` is how much of the hot item's load is on. */
export function flowsOf(load: Load, indexNames: readonly string[], hotShare: number): Flow[] {
  const { readUnits, writeUnits, indexes } = load;
  return [
    readFlow(load, load.hotReads * hotShare),
    {
      side: "write",
      perSecond: load.writes,
      hotPerSecond: load.hotWrites * hotShare,
      operations: [{ name: load.writeOperation, share: 1, perCall: load.writesPerCall }],
      draws: [
        { index: undefined, unitsEach: writeUnits },
        ...indexNames.map((index) => ({ index, unitsEach: indexes[index]?.writeUnits ?? writeUnits })),
      ],
    },
    ...indexNames.map(
      (index): Flow => ({
        side: "read",
        perSecond: indexes[index]?.reads ?? 0,
        hotPerSecond: 0,
        operations: [{ name: "Query", share: 1, perCall: 1 }],
        draws: [{ index, unitsEach: readUnits }],
      }),
    ),
  ];
}

/** The units a second that a load asks of one side of a table or an index, over a whole minute. */
export function offeredUnits(load: Load, side: Side, index: string | undefined): number {
  for (const flow of flowsOf(load, index === undefined ? [] : [index], load.hotSecondsPerMinute / 60)) {
    const draw = flow.side === side && flow.draws.find((one) => one.index === index);
    if (draw) return (flow.perSecond + flow.hotPerSecond) * draw.unitsEach;
  }
  return 0;
}
