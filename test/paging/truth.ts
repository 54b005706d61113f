// What really happened to each table, from the model's own count of requests. Nothing here reads a metric or an alarm.

const SLOW_MS = {
  GetItem: 45,
  PutItem: 45,
  UpdateItem: 45,
  Query: 150,
  BatchGetItem: 500,
  BatchWriteItem: 500,
  TransactWriteItems: 250,
};
/** The model's traffic is steady for this long before minute 0. */
const PAST = 20;

/** For each alert, each of the request counts that it is judged by: errors and slow calls have one for each side. */
function countsOf(operations, startMs, length) {
  const all = new Map();
  const add = (alert, side, minute, bad, good, isEstimated, failed = 0) => {
    const key = `${alert}/${side}`;
    if (!all.has(key))
      all.set(key, {
        alert,
        bad: new Float64Array(length),
        good: new Float64Array(length),
        failed: new Float64Array(length),
      });
    const counts = all.get(key);
    counts.bad[minute] += bad;
    counts.good[minute] += good;
    counts.failed[minute] += failed;
    counts.isEstimated ||= isEstimated;
  };
  // An operation's average is over its calls to the table and to the indexes together.
  const excessMs = new Map();
  for (const { operation, startMs: atMs, calls, failedCalls, latencySumMs } of operations) {
    excessMs.set(
      operation + atMs,
      (excessMs.get(operation + atMs) ?? 0) + latencySumMs - (calls - failedCalls) * SLOW_MS[operation],
    );
  }
  const hasIndexReads = operations.some(({ index }) => index);
  for (const { side, operation, index, calls, failedCalls, refusedTries, errors, answered, ...one } of operations) {
    const minute = (one.startMs - startMs) / 60_000;
    const isSlow = excessMs.get(operation + one.startMs) >= 0;
    const succeeded = calls - failedCalls;
    add("errors", side, minute, failedCalls, succeeded, false);
    add("slow", side, minute, isSlow ? succeeded : 0, isSlow ? 0 : succeeded, false);
    const isEstimated = /Batch|Transact/.test(operation) || (side === "read" && hasIndexReads);
    add(
      [`throttled ${side}s`, index].filter(Boolean).join(", "),
      side,
      minute,
      refusedTries,
      answered,
      isEstimated,
      errors,
    );
  }
  return [...all.values()];
}

/**
 * The levels of each minute. With `slack` over 1 every line is a little harder to cross, which gives what must be told,
 * and under 1 a little easier, which gives what may be. `countsFrom` is the first minute whose bad requests count.
 */
function levelsOf({ bad, failed, isEstimated, ...counts }, slack, countsFrom = (_minute) => -PAST) {
  // A request that was not throttled, and then got HTTP 500, may count for the share of throttles or not.
  const good = counts.good.map((served, minute) => served + (slack > 1 ? failed[minute] : 0));
  const weight = slack * (isEstimated ? (slack > 1 ? 2 : 0.5) : 1);
  const fewest = 10 * slack;
  const sums = (values, past) => {
    const totals = [0];
    for (let minute = -PAST; minute < values.length; minute++) totals.push(totals.at(-1) + (values[minute] ?? past));
    return (from, to) => totals[to + PAST + 1] - totals[Math.max(0, from + PAST)];
  };
  const [badIn, goodIn] = [sums(bad, 0), sums(good, good[0] + bad[0])];
  const isOver = (some, served, share) => some > 0 && some >= share * (some + weight * served);
  const has = (minute, share) => isOver(bad[minute] ?? 0, good[minute], share);
  const burns = (minute, span, share) => {
    const first = minute - span + 1;
    const from = Math.max(first, countsFrom(minute));
    const counted = badIn(from, minute);
    if (counted < fewest || counted < share * (badIn(first, minute) + weight * goodIn(first, minute))) return false;
    // Two spells, or one of four minutes.
    const minutes = Array.from({ length: minute + 1 - from }, (_, i) => from + i).filter((one) => has(one, 0.005));
    return minutes.length >= 4 || minute - minutes[0] >= minutes.length + (slack > 1 ? 2 : 0);
  };
  const isFast = (minute, share) =>
    has(minute, share) &&
    [0, 1, 2, 3, 4].filter((age) => has(minute - age, share)).length >= 3 &&
    badIn(minute - 4, minute) >= fewest;
  return Array.from(bad, (_, minute) => {
    const share = [0.001, 0.005, 0.05, 0.5].filter((line) => has(minute, line)).length - 1;
    const isSlowBurn = () => share >= 1 && (burns(minute, 60, 0.0144) || burns(minute, 360, 0.006));
    const level = isFast(minute, 0.5) ? 3 : isFast(minute, 0.05) ? 2 : isSlowBurn() ? 1 : 0;
    const isWorthATicket =
      share >= 0 &&
      badIn(minute - 4, minute) >= fewest &&
      isOver(badIn(minute - 4, minute), goodIn(minute - 4, minute), 0.001);
    return { level, share, isWorthATicket };
  });
}

const highest = (all) =>
  all[0].map((_, minute) => ({
    level: Math.max(...all.map((one) => one[minute].level)),
    share: Math.max(...all.map((one) => one[minute].share)),
    isWorthATicket: all.some((one) => one[minute].isWorthATicket),
  }));

/**
 * For each alert of a table, what `must` and what `may` be told of each minute: its `level`, and the level whose `share`
 * it has by itself, with 0 for 0.1% and -1 for less.
 */
export function truthOf(table, operations, startMs, length, isAlwaysWatched = true) {
  const counts = countsOf(operations, startMs, length);
  const served = new Float64Array(length);
  for (const { startMs: atMs, answered } of operations) served[(atMs - startMs) / 60_000] += answered;
  const alerts = [...new Set(counts.map(({ alert }) => alert))].map((alert) => {
    const own = counts.filter((one) => one.alert === alert);
    const unforgetting = highest(own.map((one) => levelsOf(one, 0.95)));
    const firesIn = (from, to) => unforgetting.slice(from, to + 1).some(({ level }) => level > 0);
    // Bad requests stop counting once their alert is forgotten, which late metrics bring up to 15 minutes forward.
    const mayBeForgotten = (minute) =>
      unforgetting.findLastIndex(({ level }, one) => level > 0 && one < minute - 43) + 1 || -PAST;
    const must = highest(own.map((one) => levelsOf(one, 1.05, mayBeForgotten)));
    const ends = must.flatMap(({ level }, one) =>
      isAlwaysWatched && level > 0 && !firesIn(one + 1, one + 62) ? one : [],
    );
    const isForgotten = (minute) => (ends.findLast((one) => one < minute - 62) ?? -PAST - 1) + 1;
    const may = ends.length > 0 ? highest(own.map((one) => levelsOf(one, 0.95, isForgotten))) : unforgetting;
    return { table, alert: `${table}, ${alert}`, may, must };
  });
  const isHealthy = (minute) => served[minute] > 0 && alerts.every(({ may }) => may[minute].share < 0);
  return { alerts, served, isHealthy };
}
