import { SIDE_WORD } from "../../../model/metrics/catalogue";
import { LEAST_REASON_SHARE, WARM_SHARES } from "../../../remediation/capacity/throttling";
import type { ThrottleReason } from "../../../remediation/observe/traffic";
import { type History, valuesOf } from "../account";
import { itemsServed } from "../calls";
import { consumedBy, type SideCapacity } from "../capacity";

/** `unexplained`: DynamoDB gave no reason in that minute. */
export type Reason = ThrottleReason | "unexplained";

const REASON_METRICS: [ThrottleReason, string][] = [
  ["provisioned", "ProvisionedThroughputThrottleEvents"],
  ["keyRange", "KeyRangeThroughputThrottleEvents"],
  ["onDemandMax", "MaxOnDemandThroughputThrottleEvents"],
  ["accountLimit", "AccountLimitThrottleEvents"],
];

/** From this share of a limit, use is taken to have reached it. */
export const REACHED = WARM_SHARES.reached;

/** A minute in which one capacity was throttled for one reason. */
export interface ThrottledMinute {
  minute: number;
  events: number;
  /** Consumed, a second. */
  usedUnits: number;
  /** The newest that had been reported. */
  provisionedUnits?: number;
}

/** Provisioned capacity is reported every five minutes. */
function newestAt(values: Float32Array | undefined, minute: number): number | undefined {
  return values?.subarray(Math.max(0, minute - 9), minute + 1).findLast((value) => value > 0);
}

/** The minutes of each reason, oldest first. Writes that the table lost only to a throttled index are the index's. */
export function throttledMinutes(capacity: SideCapacity, history: History): Map<Reason, ThrottledMinute[]> {
  const { index, side } = capacity;
  const Side = SIDE_WORD[side];
  const sums = (name: string): Float32Array | undefined => valuesOf(history, { name: Side + name, stat: "Sum", index });
  const all = sums("ThrottleEvents");
  const reasons = REASON_METRICS.flatMap(([reason, name]) => {
    const values = sums(name);
    return values ? { reason, values } : [];
  });
  const found = new Map<Reason, ThrottledMinute[]>();
  if (!all && reasons.length === 0) return found;

  const consumed = consumedBy(capacity);
  const provisioned = valuesOf(history, { name: `Provisioned${Side}CapacityUnits`, stat: "Average", index });
  const ofIndexes =
    index === undefined && side === "write"
      ? history.metrics.filter((one) => one.index !== undefined && /^Write.*ThrottleEvents$/.test(one.name))
      : [];
  const add = (reason: Reason, minute: number, events: number): void => {
    const [usedUnits, provisionedUnits] = [(consumed?.[minute] || 0) / 60, newestAt(provisioned, minute)];
    const hasRoom = usedUnits < REACHED * (provisionedUnits ?? capacity.units ?? 0);
    const mayBeAnIndex = reason === "unexplained" || (reason === "provisioned" && hasRoom);
    if (mayBeAnIndex && ofIndexes.some(({ values }) => (values[minute] ?? 0) > 0)) return;
    if (!found.has(reason)) found.set(reason, []);
    found.get(reason)?.push({ minute, events, usedUnits, provisionedUnits });
  };
  for (let minute = 0; minute < history.minutes; minute++) {
    let explained = 0;
    for (const { values } of reasons) explained += values[minute] || 0;
    if (explained === 0) {
      if (all?.[minute]) add("unexplained", minute, all[minute] ?? 0);
      continue;
    }
    for (const { reason, values } of reasons) {
      const events = values[minute] ?? 0;
      if (events >= LEAST_REASON_SHARE * explained) add(reason, minute, events);
    }
  }
  return found;
}

/** For each minute, the items that were served before it, and last of all the total. */
export function servedBefore(capacity: SideCapacity, history: History): Float64Array {
  const items = itemsServed(capacity, history);
  const totals = new Float64Array(history.minutes + 1);
  for (let minute = 0; minute < history.minutes; minute++) {
    totals[minute + 1] = (totals[minute] ?? 0) + (items[minute] ?? 0);
  }
  return totals;
}

/** How much of the traffic some throttles were. A share is of all tries: those served and those throttled. */
export interface ThrottledShare {
  events: number;
  share: number;
  /** Of the 60 minutes from `minute`. Left out if no hour had enough throttles to judge. */
  worstHour?: { minute: number; share: number };
}

const LEAST_EVENTS_AN_HOUR = 10;

export function throttledShare(minutes: ThrottledMinute[], served: Float64Array): ThrottledShare {
  const end = served.length - 1;
  const shareOf = (events: number, from: number, to: number): number =>
    events / (events + (served[to] ?? 0) - (served[from] ?? 0));
  let worstHour: ThrottledShare["worstHour"];
  let [total, inHour, next] = [0, 0, 0];
  for (const { minute, events } of minutes) {
    for (; (minutes[next]?.minute ?? Infinity) < minute + 60; next++) inHour += minutes[next]?.events ?? 0;
    // An hour that would run past the history's end begins earlier.
    const to = Math.min(minute + 60, end);
    const share = shareOf(inHour, Math.max(0, to - 60), to);
    if (inHour >= LEAST_EVENTS_AN_HOUR && share > (worstHour?.share ?? 0)) worstHour = { minute, share };
    inHour -= events;
    total += events;
  }
  return { events: total, share: shareOf(total, 0, end), worstHour };
}
