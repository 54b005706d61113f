import type { Action, CapacityChange, HistoryEntry, Lease } from "../../model/records/remediation";
import { MINUTE_MS } from "../../model/time";
import { countWords } from "../../model/words";
import type { Situation } from "../invocation";
import type { LiveTarget } from "../observe/capacity";
import { floorWords } from "../words";
import { type CapacityState, ceilingOf, mayChange } from "./capacity-state";

/*
 * A lease's transitions, tested on every invocation. "Ours" is a minimum that this lease sent.
 *
 * | From | When | To | Sends |
 * |---|---|---|---|
 * | none, any | A finding asks for a higher minimum | held | `floor` |
 * | held | The minimum is ours, and capacity has not followed | held | `floor` |
 * | held, yielded | A deploy or a scheduled action cleared the raise | held | `floor` |
 * | held | A person set the minimum, or changes are paused | yielded | Nothing |
 * | held, yielded | Its time is up, it goes unused, or a pause releases it | ended | `restoreTo`, if the minimum is ours |
 * | ended | A late call of ours lands | ended | `restoreTo` |
 * | ended | No call of ours can still land | none | Nothing |
 * | held | A deploy or a scheduled action lowered a lifted maximum | held | Both bounds |
 * | ended | The maximum is still the lifted one | ended | The maximum from before |
 * | any | The target is gone | none | Nothing |
 */

/** RegisterScalableTarget takes no condition, and a call from an invocation that died may still land. We allow it this long. */
const IN_FLIGHT_MS = 300_000;
/** How long we allow a read to show the minimum that a call has replaced. */
const STALE_READ_MS = 30_000;
/** Just under a tick. */
const RESEND_MS = 55_000;

export interface LeaseStep {
  /** Left out when the lease is over and done with. */
  lease?: Lease;
  /** The minimum to register, once the lease has been saved. */
  send?: number;
  /** The maximum to register with it. Only a lease that has lifted the maximum sends one. */
  sendMax?: number;
  entries: HistoryEntry[];
}

/** A subject whose target exists, and whether its minimum is one that we sent. */
type TargetState = CapacityState & { target: LiveTarget; isOurs: boolean; why?: string };

function entryOf({ index, side }: Lease, { tableName, nowMs }: Situation, action: Action, text: string): HistoryEntry {
  return { atMs: nowMs, tableName, index, side, action, text };
}

function changeOf(
  lease: Lease,
  situation: Situation,
  action: Action,
  from: number,
  to: number,
  why: string,
): CapacityChange {
  const text = `${to > from ? "Raised" : "Lowered"} ${floorWords(lease)} from ${countWords(from)} to ${countWords(to)} units. ${why}`;
  return { ...entryOf(lease, situation, action, text), from, to };
}

function sending(lease: Lease, min: number, nowMs: number, pending?: CapacityChange): LeaseStep & { lease: Lease } {
  const sent = [...lease.sent.filter((old) => old.min !== min), { min, replaces: pending?.from, atMs: nowMs }];
  return { lease: { ...lease, sent, pending }, send: min, entries: [] };
}

function sinceSentMs({ sent }: Lease, nowMs: number): number {
  return nowMs - (sent.at(-1)?.atMs ?? 0);
}

/** The lease, given that the minimum is now `live`. What has been replaced and can no longer land is not ours again. */
export function atMinimum(lease: Lease, live: number, nowMs: number): Lease {
  const sent = lease.sent.filter(({ min, atMs }) => min === live || nowMs - atMs < IN_FLIGHT_MS);
  return { ...lease, sent, pending: lease.pending?.to === live ? undefined : lease.pending };
}

/** What the minimum would be without us: config and schedule, unless a person has set it since either last changed. */
function baseline(lease: Lease, { configured, target, isOurs }: TargetState): number {
  if (!isOurs) return configured?.mins.includes(target.min) ? configured.min : target.min;
  if (!configured) return lease.restoreTo;
  if (lease.restoreTo === lease.configuredMin || configured.min === target.min) return configured.min;
  // The config record trails its deploy, so a person's minimum may well be the later of the two.
  return configured.min === lease.configuredMin ? lease.restoreTo : Math.max(lease.restoreTo, configured.min);
}

function end(before: Lease, { target, isOurs, why = "" }: TargetState, situation: Situation): LeaseStep {
  const { nowMs } = situation;
  const lease: Lease = { ...before, phase: "ended", endsAtMs: Math.min(before.endsAtMs, nowMs), pending: undefined };
  const to = Math.min(lease.restoreTo, target.max);
  if (isOurs && target.min !== to) {
    return sending(
      lease,
      to,
      nowMs,
      changeOf(lease, situation, "restored", target.min, to, `The lease has ended. ${why}`.trim()),
    );
  }
  const text = `The lease on ${floorWords(lease)} has ended. The minimum stays at ${countWords(target.min)} units.`;
  return {
    lease: sinceSentMs(lease, nowMs) < IN_FLIGHT_MS ? lease : undefined,
    entries: before.phase === "ended" ? [] : [entryOf(lease, situation, "released", text)],
  };
}

function hold(before: Lease, { target, configured, capacity, isOurs }: TargetState, situation: Situation): LeaseStep {
  const { nowMs } = situation;
  const floor = Math.min(before.floor, ceilingOf(target, before.byHand ? undefined : configured));
  const mayHold = mayChange(situation) || before.byHand;
  const settledUnits = capacity?.updating ? undefined : capacity?.units;
  const inEffectAtMs = before.inEffectAtMs ?? ((settledUnits ?? 0) >= floor ? nowMs : undefined);
  const lease: Lease = { ...before, floor, inEffectAtMs, phase: "held" };
  // If our call overwrote a deploy or a scheduled action that asked for more, that is put right at once.
  const to = Math.max(floor, Math.min(lease.restoreTo, target.max));
  if (isOurs && target.min === to) {
    // DynamoDB refuses a change while the table is updating. Registering again makes auto scaling try again.
    const isRetryDue = (settledUnits ?? floor) < floor && sinceSentMs(lease, nowMs) >= RESEND_MS;
    return isRetryDue && mayHold ? sending(lease, to, nowMs) : { lease: { ...lease, pending: undefined }, entries: [] };
  }
  const neverLanded = lease.pending?.from === target.min;
  const wasCleared = target.min < floor && (neverLanded || configured?.mins.includes(target.min));
  if ((isOurs || wasCleared) && (mayHold || to < target.min)) {
    const why = isOurs ? "Its bounds have changed." : "A deploy or a scheduled action had cleared the raised minimum.";
    const change =
      lease.pending?.to === to ? lease.pending : changeOf(lease, situation, "put-back", target.min, to, why);
    return sending(lease, to, nowMs, change);
  }
  const text = `Left ${floorWords(lease)} at ${countWords(target.min)} units, in place of the lease's ${countWords(floor)}.`;
  return {
    lease: { ...lease, phase: "yielded", pending: undefined },
    entries: before.phase === "yielded" ? [] : [entryOf(lease, situation, "yielded", text)],
  };
}

/** The maximum that should be live, under a lease with which a person has lifted it. Someone else's maximum stays. */
function keepMaximum(
  lease: Lease,
  { target, configured }: TargetState,
  isOver: boolean,
): Pick<Lease, "maximum"> & { max: number } {
  if (!lease.maximum) return { max: target.max };
  const { liftedTo, restoreTo: before, configuredMax: wasConfigured } = lease.maximum;
  const configuredMax = configured?.max ?? wasConfigured;
  const isOurs = target.max === liftedTo || lease.sent.some(({ min }) => min === target.max);
  if (!isOurs && target.max !== before && target.max !== configuredMax) return { max: target.max };
  const restoreTo = before === wasConfigured || target.max === configuredMax ? configuredMax : before;
  const maximum = { liftedTo, restoreTo, configuredMax };
  if (!isOver && lease.byHand && lease.floor === liftedTo) return { maximum, max: Math.max(liftedTo, restoreTo) };
  // A minimum that a person has set since must still fit.
  const leastMax = lease.sent.some(({ min }) => min === target.min) ? 0 : target.min;
  return { maximum, max: isOurs ? Math.max(restoreTo, leastMax) : target.max };
}

/** Brings a lease up to date with the live target, the config and the time. `why` explains an early end. */
export function keepLease(old: Lease, current: CapacityState, situation: Situation, why?: string): LeaseStep {
  const { target, configured } = current;
  const { nowMs, pause } = situation;
  if (!target) {
    const text = `The lease on ${floorWords(old)} has ended, since what it was for is gone.`;
    return { entries: old.phase === "ended" ? [] : [entryOf(old, situation, "released", text)] };
  }
  // A stale read would make our own earlier minimum look like a person's, which we would then keep for ever.
  const mayBeStale =
    !old.pending && sinceSentMs(old, nowMs) < STALE_READ_MS && target.min === old.sent.at(-1)?.replaces;
  if (mayBeStale) return { lease: old, entries: [] };
  const found = { why, isOurs: old.sent.some(({ min }) => min === target.min), ...current, target };
  const lease: Lease = {
    ...atMinimum(old, target.min, nowMs),
    restoreTo: baseline(old, found),
    configuredMin: configured?.min ?? old.configuredMin,
  };
  const isOver = lease.phase === "ended" || nowMs >= lease.endsAtMs || pause?.release === true;
  const { maximum, max } = keepMaximum(lease, found, isOver);
  const step = (isOver ? end : hold)({ ...lease, maximum }, { ...found, target: { ...target, max } }, situation);
  if (max !== target.max) Object.assign(step, { lease: step.lease ?? { ...lease, phase: "ended" }, sendMax: max });
  return old.pending?.to === target.min ? { ...step, entries: [old.pending, ...step.entries] } : step;
}

export interface Raise extends Pick<Lease, "floor" | "use" | "byHand" | "maximum">, Pick<HistoryEntry, "early"> {
  why: string;
}

/** Opens a lease, or starts an open one afresh at another minimum. A person's lease keeps its time and its maximum. */
export function raiseLease(current: CapacityState, situation: Situation, { why, early, ...raise }: Raise): Lease {
  const { subject, target, configured, capacity, lease: open } = current;
  const { nowMs, leaseMinutes } = situation;
  const [live, configuredMin] = [target?.min ?? 0, configured?.min ?? 0];
  const isOpen = open && open.phase !== "ended";
  const persons = isOpen && open.byHand && !raise.byHand ? open : undefined;
  const lease: Lease = {
    ...subject,
    phase: "held",
    startUnits: isOpen ? open.startUnits : (capacity?.units ?? live),
    raisedAtMs: nowMs,
    endsAtMs: Math.max(nowMs + leaseMinutes * MINUTE_MS, persons?.endsAtMs ?? 0),
    restoreTo: open?.restoreTo ?? (configured?.mins.includes(live) ? configuredMin : live),
    configuredMin: open?.configuredMin ?? configuredMin,
    sent: open?.sent ?? [],
    byHand: persons?.byHand,
    maximum: open?.maximum,
    ...raise,
  };
  return sending(lease, raise.floor, nowMs, { ...changeOf(lease, situation, "raised", live, raise.floor, why), early })
    .lease;
}
