import { nextDecreaseMs } from "../../model/aws/auto-scaling";
import { type Cap, type CapacityChange, type RecentRaises, sameSubject } from "../../model/records/remediation";
import { countWords } from "../../model/words";
import type { Situation } from "../invocation";
import type { LiveTarget } from "../observe/capacity";
import { holderWords } from "../words";
import { isUnthrottled } from "./budget";
import { configuredFor, mayChange, type TableView } from "./capacity-state";
import { SAME_CAPACITY, type Spending } from "./spending";

/*
 * Auto scaling scales in only after 15 low minutes, so a burst every quarter of an hour keeps a raise's capacity for
 * ever. The function may not call UpdateTable. So it sets a cap: a lower maximum, which pulls capacity down and which
 * the next run lifts. In case there is no next run, a scheduled action that lifts it is put in place first.
 */

/** The call that sets a cap may land late. It is watched for this long, which ends just before the third tick. */
const WATCH_MS = 170_000;
/** By then a function that works has lifted the cap and deleted the action. */
const SCHEDULED_LIFT_MS = 240_000;

export type CapCall =
  | { kind: "set"; cap: Cap; liftAtMs: number; change: CapacityChange }
  | { kind: "lift"; cap: Cap; max: number }
  | { kind: "forget"; cap: Cap };

interface LiftedCaps {
  /** Those that are still to be watched. */
  caps: Cap[];
  /** As they will be once the calls are made. */
  targets?: LiveTarget[];
  calls: CapCall[];
}

/** Puts back each maximum that a cap has lowered, also while remediation is paused. Someone else's maximum stays. */
export function liftCaps(caps: Cap[], targets: LiveTarget[] | undefined, situation: Situation): LiftedCaps {
  if (!targets) return { caps, calls: [] };
  const lifted = { caps: [] as Cap[], targets: targets.map((target) => ({ ...target })), calls: [] as CapCall[] };
  for (const cap of caps) {
    const target = lifted.targets.find((one) => sameSubject(one, cap));
    // The cap may have overwritten a deploy or a scheduled action, which the config shows.
    const configuredMax = configuredFor(situation, cap)?.max ?? cap.configuredMax;
    const max = Math.max(configuredMax === cap.configuredMax ? cap.restoreTo : configuredMax, target?.min ?? 0);
    const isOurs = target?.max === cap.units || target?.max === cap.restoreTo;
    if (isOurs && target.max !== max) {
      target.max = max;
      lifted.calls.push({ kind: "lift", cap, max });
    } else if (situation.nowMs - cap.atMs >= WATCH_MS) {
      lifted.calls.push({ kind: "forget", cap });
      continue;
    }
    lifted.caps.push(cap);
  }
  return lifted;
}

/** Caps for what is left of raises that saved no request, or that the budget cannot pay for. */
export function giveBack(spending: Spending, raises: RecentRaises, view: TableView, situation: Situation): CapCall[] {
  const { tableName, nowMs } = situation;
  if (!mayChange(situation) || !(raises.isSpent || isUnthrottled(raises, nowMs))) return [];
  const why = raises.isSpent ? "This week's raises have used up their budget." : "Nothing was throttled.";
  return spending.stillRaised.flatMap(({ aloneUnits, index, side }): CapCall[] => {
    const { target, configured, capacity, lease } = view.capacityState({ index, side });
    if (!target || !configured || !capacity?.units || capacity.updating) return [];
    if (target.scaleOutSuspended || target.scaleInSuspended || nextDecreaseMs(capacity.decreases, nowMs) > nowMs)
      return [];
    if (lease && (lease.phase !== "ended" || lease.maximum)) return [];
    const [from, to] = [capacity.units, Math.max(aloneUnits, lease?.pending?.to ?? target.min)];
    const { floor = 0 } = raises.last.find((one) => sameSubject(one, { index, side })) ?? {};
    // Capacity above a harmless raise may be a person's.
    const isOthers = from > floor && !raises.isSpent;
    if (isOthers || from <= SAME_CAPACITY * to || to >= target.max) return [];
    const text =
      `Lowered the ${side} capacity of ${holderWords({ index })} from ${countWords(from)} to ${countWords(to)} units, ` +
      `which is what auto scaling alone would have. ${why}`;
    const cap = { index, side, atMs: nowMs, units: to, restoreTo: target.max, configuredMax: configured.max };
    const change: CapacityChange = { atMs: nowMs, tableName, index, side, action: "restored", text, from, to };
    return [{ kind: "set", cap, liftAtMs: nowMs + SCHEDULED_LIFT_MS, change }];
  });
}
