import type { Side } from "../../model/spec";

/** What became of one operation's requests in one minute. Each entry of a batch is a request. */
export interface OperationMinute {
  startMs: number;
  side: Side;
  operation: string;
  requests: number;
  /** Those whose first try was throttled. */
  throttled: number;
  /** Those that got HTTP 500. */
  errors: number;
  /** Those that were answered, and the sum of their latencies. */
  answered: number;
  latencySumMs: number;
}

/** One minute of a table's reads or writes, its indexes' included. */
export interface RequestCount {
  startMs: number;
  side: Side;
  requests: number;
  /** Those that were throttled, got HTTP 500, or fell in a slow minute. None counts twice. */
  bad: number;
}

/** A minute is slow when its average latency is this many times its operation's threshold. */
const SLOW_FACTOR = 5;

/** The model's own count, oldest first, which owes nothing to metrics or alarms. Minutes without requests are left out. */
export function requestCounts(
  minutes: readonly OperationMinute[],
  thresholdMs: (operation: string) => number,
): RequestCount[] {
  const counts = new Map<string, RequestCount>();
  for (const { startMs, side, operation, requests, throttled, errors, answered, latencySumMs } of minutes) {
    const count = counts.get(startMs + side) ?? { startMs, side, requests: 0, bad: 0 };
    counts.set(startMs + side, count);
    const isSlow = answered > 0 && latencySumMs / answered >= SLOW_FACTOR * thresholdMs(operation) - 1e-9;
    count.requests += requests;
    count.bad += isSlow ? requests : Math.min(requests, throttled + errors);
  }
  return [...counts.values()];
}
