import type { TableContext } from "../../model/context";
import { holderDimensions, metric, SIDE_WORD } from "../../model/metrics/catalogue";
import type { RecentRaises, Subject } from "../../model/records/remediation";
import { scalableTargets } from "../../model/scalable";
import { HOUR_SECONDS, MINUTE_MS } from "../../model/time";
import type { Invocation } from "../invocation";
import { readSeries } from "./metrics";
import { type ObservedTraffic, readTraffic } from "./traffic";

/** The minutes that are read, over all subjects. Keeps a table with many indexes within one invocation's time and memory. */
const MOST_MINUTES = 60_000;
const WEEK_HOURS = 168;
/** Enough to see the surge that led to a raise, and the quiet before it. */
const LEAD_MS = 15 * MINUTE_MS;

export interface CapacityUse extends ObservedTraffic {
  /** The start of each period that has a report, and its mean. Oldest first. */
  provisionedUnits: [atMs: number, units: number][];
}

export interface CapacityHistory {
  /** The reads and writes of the table and of each index, by the hour. */
  week: CapacityUse[];
  /** The minute of the first raise whose cost is not yet settled. */
  raisedAtMs: number;
  /** A little before that. */
  startMs: number;
  /** What has been raised, by the minute from `startMs`. */
  raised: (CapacityUse & { lastRaiseMs: number })[];
}

async function readUse(
  invocation: Invocation,
  tableName: string,
  subjects: Subject[],
  window: { periodSeconds: number; periods: number },
): Promise<CapacityUse[]> {
  const gauges = subjects.map(({ index, side }) =>
    metric(`Provisioned${SIDE_WORD[side]}CapacityUnits`, holderDimensions(tableName, index), "Average"),
  );
  const [series, traffic] = await Promise.all([
    readSeries(invocation, gauges, window),
    readTraffic(invocation, tableName, subjects, { fields: ["units", "provisioned"], ...window }),
  ]);
  return traffic.map((one, i) => ({ ...one, provisionedUnits: [...(series[i] ?? [])].sort(([a], [b]) => a - b) }));
}

export async function readCapacityHistory(
  invocation: Invocation,
  { tableName, spec }: TableContext,
  { timesMs: [firstMs = Infinity], last }: RecentRaises,
): Promise<CapacityHistory> {
  const nowMs = invocation.now();
  const raisedAtMs = Math.floor(Math.min(firstMs, nowMs) / MINUTE_MS) * MINUTE_MS;
  const startMs = raisedAtMs - LEAD_MS;
  const periods = Math.floor((nowMs - startMs) / MINUTE_MS) + 1;
  const unsettled = last.filter(({ atMs }) => atMs >= firstMs).slice(-Math.floor(MOST_MINUTES / periods));
  const [week, raised] = await Promise.all([
    readUse(invocation, tableName, scalableTargets(spec), { periodSeconds: HOUR_SECONDS, periods: WEEK_HOURS + 1 }),
    readUse(invocation, tableName, unsettled, { periodSeconds: 60, periods }),
  ]);
  return {
    week,
    raisedAtMs,
    startMs,
    raised: raised.map((use, i) => ({ ...use, lastRaiseMs: unsettled[i]?.atMs ?? 0 })),
  };
}
