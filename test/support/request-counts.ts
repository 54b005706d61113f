/** A minute is slow when its average latency is this many times its operation's threshold. */
const SLOW_FACTOR = 5;

/**
 * The model's own count of each side's requests in each minute, oldest first, which owes nothing to metrics or alarms.
 * `bad` ones were throttled, got HTTP 500 or fell in a slow minute, and none counts twice.
 */
export function requestCounts(minutes, thresholdMs) {
  const counts = new Map();
  for (const { startMs, side, operation, requests, throttled, errors, answered, latencySumMs, ...one } of minutes) {
    const count = counts.get(startMs + side) ?? { startMs, side, requests: 0, bad: 0 };
    counts.set(startMs + side, count);
    const isSlow =
      answered > 0 && latencySumMs / (one.calls - one.failedCalls) >= SLOW_FACTOR * thresholdMs(operation) - 1e-9;
    count.requests += requests;
    count.bad += isSlow ? requests : Math.min(requests, throttled + errors);
  }
  return [...counts.values()];
}
