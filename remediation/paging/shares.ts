import { type BadRequestCause, confirmationOf, type MetricAlarmDefinition } from "../../alarms/definition";
import { LATE_MINUTES } from "../../alarms/row";
import { type Calls, INDEX_READS, itemCounter, LEAST_UNITS, mostItemsOf } from "../../model/aws/requests";
import { MINUTE_MS } from "../../model/time";
import { type Minutes, type RequestCounts, WINDOW_MINUTES } from "../observe/request-counts";
import type { Minute } from "./what-fires";

// From CloudWatch's metrics to the bad requests of each minute, and all the requests that they are a share of.

/** The minutes of a table's reads or writes, or of one index's reads. */
export interface Share {
  index?: string;
  /** Oldest first. A minute without requests is left out. */
  minutes: Minute[];
  /** The alarms that count its bad requests. */
  alarms: MetricAlarmDefinition[];
}

/** A minute's value, if it is one that counts. An average that equals the threshold can come out just under it. */
function counted(values: Minutes | undefined, minute: number, from = 0): number {
  const value = values?.[minute] ?? 0;
  return value >= from * (1 - 1e-9) ? value : 0;
}

/** The successful calls that may have gone to the table, or to one index. */
function callsIn({ calls, units }: RequestCounts, index: string | undefined, minute: number): Calls {
  let [own, shared, most] = [0, 0, 0];
  for (const [operation, counts] of calls) {
    const isShared = INDEX_READS.includes(operation);
    if (index !== undefined && !isShared) continue;
    if (isShared) shared += counted(counts, minute);
    else own += counted(counts, minute);
    most += counted(counts, minute) * mostItemsOf(operation);
  }
  // A Query's metrics do not say where it went, so it counts here only if no units elsewhere can account for it.
  for (const [part, values] of units) if (part !== index) shared -= counted(values, minute) / LEAST_UNITS.read;
  return { calls: own + Math.max(0, shared), mostItems: most };
}

function shareOf(reading: RequestCounts, cause: BadRequestCause, index?: string): Share {
  const { group, calls, startMs, newest } = reading;
  const own = group.alarms
    .map((alarm, i) => ({ alarm, values: reading.values[i] }))
    .filter(({ alarm }) => group.side === "write" || alarm.index === index);
  const allCalls = [...calls.values()];
  const minutes: Minute[] = [];
  const countItems = itemCounter(group.side);
  for (let minute = 0; minute <= newest; minute++) {
    let [bad, byIndexes] = [0, 0];
    for (const { alarm, values } of own) {
      const value = counted(values, minute, alarm.badRequests?.from);
      // One write can be throttled by several indexes at once.
      if (alarm.index !== index) byIndexes = Math.max(byIndexes, value);
      else if (cause !== "slow") bad += value;
      else if (value > 0 && alarm.operation) bad += counted(calls.get(alarm.operation), minute);
    }
    bad += byIndexes;
    let requests = cause === "slow" ? 0 : bad;
    if (cause === "throttled") {
      requests += countItems(counted(reading.units.get(index), minute), callsIn(reading, index, minute));
    } else for (const counts of allCalls) requests += counted(counts, minute);
    if (requests > 0) minutes.push({ startMs: startMs + minute * MINUTE_MS, bad, requests });
  }
  return { index, minutes, alarms: own.map(({ alarm }) => alarm) };
}

/** An index's reads have a share of their own, since the table's may be far more. An index's writes are the table's. */
export function sharesOf(reading: RequestCounts): Share[] {
  const cause = reading.group.alarms[0]?.badRequests?.cause;
  return cause ? [...reading.units.keys()].map((index) => shareOf(reading, cause, index)) : [];
}

/** An alarm's values in the newest minutes for which metrics have arrived, and its operation's calls beside them. */
export function newestValues(
  { group, values, calls, newest }: RequestCounts,
  alarm: MetricAlarmDefinition,
  count: number,
): { value: number; calls: number }[] {
  const own = values[group.alarms.indexOf(alarm)];
  return Array.from({ length: Math.min(count, WINDOW_MINUTES) }, (_, age) => ({
    value: counted(own, newest - age),
    calls: counted(alarm.operation && calls.get(alarm.operation), newest - age),
  }));
}

/** Whether the metrics pass the test that the alarm leaves to the function, if it leaves one. */
export function isConfirmed(alarm: MetricAlarmDefinition, reading: RequestCounts | undefined): boolean {
  const confirm = confirmationOf(alarm);
  if (!confirm || !reading) return !confirm;
  const isPast = (value: number): boolean =>
    alarm.comparisonOperator === "GreaterThanThreshold" ? value > alarm.threshold : value >= alarm.threshold;
  const recent = newestValues(reading, alarm, confirm.minutes + LATE_MINUTES);
  return recent.filter(({ value, calls }) => isPast(value) && calls >= confirm.minCalls).length >= confirm.minutes;
}
