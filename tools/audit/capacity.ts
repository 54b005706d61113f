import { scaleInPercent } from "../../model/aws/auto-scaling";
import { SIDE_WORD } from "../../model/metrics/catalogue";
import { SIDES } from "../../model/scalable";
import type { Side } from "../../model/spec";
import { DAY_MINUTES } from "../../model/time";
import { consumedUnits, type History, type ReadTable, valuesOf } from "./account";
import type { TableDescriptions } from "./describe/observe";
import { liveScaling, scalingConfig } from "./describe/scaling-config";
import { peakOf } from "./series";

// A table's capacity as it is set now, and as it was recorded. Findings and advice both start from this.

/** The read or the write capacity of a table or of one of its global indexes. Units are per second. */
export interface SideCapacity {
  table: ReadTable;
  index?: string;
  side: Side;
  /** `unknown`: its auto scaling could not be read, or the table is only a file of traffic. */
  mode: "on-demand" | "scaled" | "fixed" | "unknown";
  /** What is provisioned. */
  units?: number;
  /** The least that it is ever provisioned, schedules aside. */
  minimum?: number;
  /** The most that its own settings allow: the fixed units, or auto scaling's or on-demand's maximum. */
  maximum?: number;
  /** The minimum of each of its schedules. */
  scheduledMinimums?: number[];
  targetPercent?: number;
  /** Whether Application Auto Scaling holds it within bounds. Fixed capacity may have them too. */
  hasBounds?: boolean;
  /** The parts of its auto scaling that someone has turned off. */
  suspended?: { out: boolean; in: boolean; schedules: boolean };
  /** Its policy's `DisableScaleIn`. */
  isScaleInDisabled?: boolean;
  warmUnits?: number;
}

export function isOnDemand({ table }: TableDescriptions): boolean {
  return table.BillingModeSummary?.BillingMode === "PAY_PER_REQUEST";
}

export function describedAs(
  live: TableDescriptions,
  index: string | undefined,
): TableDescriptions["table"] | undefined {
  const { table } = live;
  return index === undefined ? table : table.GlobalSecondaryIndexes?.find(({ IndexName }) => IndexName === index);
}

function settingsOf(
  live: TableDescriptions,
  index: string | undefined,
  side: Side,
): Omit<SideCapacity, "table" | "side"> {
  const [holder, Side] = [describedAs(live, index), SIDE_WORD[side]];
  const warmUnits = holder?.WarmThroughput?.[`${Side}UnitsPerSecond`];
  if (isOnDemand(live)) {
    // A maximum that was lifted reads -1.
    const maximum = holder?.OnDemandThroughput?.[`Max${Side}RequestUnits`] ?? -1;
    return { mode: "on-demand", maximum: maximum > 0 ? maximum : undefined, warmUnits };
  }
  const units = holder?.ProvisionedThroughput?.[`${Side}CapacityUnits`] || 1;
  if (!live.targets || !live.policies) return { mode: "unknown", units };
  const { scaling } = scalingConfig(live, index, side, units);
  if (typeof scaling === "number") return { mode: "fixed", units, minimum: units, maximum: units, warmUnits };

  const { min, max = min, target: targetPercent } = scaling;
  const { target, policy } = liveScaling(live, index, side);
  const scheduledMinimums = Object.values(scaling.schedules ?? {}).map((schedule) => schedule.min);
  const suspended = {
    out: target?.SuspendedState?.DynamicScalingOutSuspended === true,
    in: target?.SuspendedState?.DynamicScalingInSuspended === true,
    schedules: target?.SuspendedState?.ScheduledScalingSuspended === true,
  };
  const bounded = { units, minimum: min, scheduledMinimums, targetPercent, hasBounds: true, suspended, warmUnits };
  if (targetPercent === undefined || min >= max) {
    return { ...bounded, mode: "fixed", maximum: Math.max(units, ...scheduledMinimums) };
  }
  const isScaleInDisabled = policy?.TargetTrackingScalingPolicyConfiguration?.DisableScaleIn === true;
  return { ...bounded, mode: "scaled", maximum: max, isScaleInDisabled };
}

/** The table's reads and writes, then each index's. */
export function capacitiesOf(table: ReadTable): SideCapacity[] {
  const { live, history } = table;
  const indexes = live
    ? (live.table.GlobalSecondaryIndexes ?? []).map(({ IndexName }) => IndexName)
    : (history?.metrics ?? []).map(({ index }) => index);
  return [...new Set([undefined, ...indexes])].flatMap((index) =>
    SIDES.map((side) => ({ table, index, side, ...(live ? settingsOf(live, index, side) : { mode: "unknown" }) })),
  );
}

/** For each minute, the units that it consumed. */
export function consumedBy({ table: { history }, index, side }: SideCapacity): Float32Array | undefined {
  return history && consumedUnits(history, { index, side });
}

/** The first minute in which the table reported its capacity or its use. It is `minutes` if there is none. */
export function firstMinuteOf({ metrics, minutes }: History): number {
  const firsts = metrics
    .filter(({ name }) => name.endsWith("CapacityUnits"))
    .map(({ values }) => values.findIndex((value) => !Number.isNaN(value)));
  return Math.min(minutes, ...firsts.filter((minute) => minute >= 0));
}

/** The provisioned units that were reported last, for each minute. Undefined if none were. */
function reportedUnits({ table: { history }, index, side }: SideCapacity): Float32Array | undefined {
  const name = `Provisioned${SIDE_WORD[side]}CapacityUnits`;
  const gauge = history && valuesOf(history, { name, stat: "Average", index });
  let last = gauge?.find((units) => units > 0);
  if (!gauge || last === undefined) return undefined;
  const held = new Float32Array(gauge.length);
  for (let minute = 0; minute < gauge.length; minute++) {
    if ((gauge[minute] as number) > 0) last = gauge[minute] as number;
    held[minute] = last;
  }
  return held;
}

export function cannotScaleIn({ suspended, isScaleInDisabled }: SideCapacity): boolean {
  return Boolean(suspended?.in || isScaleInDisabled);
}

/**
 * If auto scaling should have lowered it for a whole day and has not: the units that the day's peak needed. Besides
 * the settings that forbid it, auto scaling does not lower a capacity that has no traffic at all.
 */
export function neededIfStuck(capacity: SideCapacity): number | undefined {
  const { table, mode, units = 0, minimum = 1, scheduledMinimums = [], targetPercent = 0 } = capacity;
  if (mode !== "scaled" || (table.history?.minutes ?? 0) < DAY_MINUTES) return undefined;
  const peakUnits = peakOf(consumedBy(capacity)?.subarray(-DAY_MINUTES) ?? []) / 60;
  const lastDay = reportedUnits(capacity)?.subarray(-DAY_MINUTES);
  const hasStayed = lastDay ? lastDay.every((reported) => reported === units) : peakUnits === 0;
  if (!hasStayed && !cannotScaleIn(capacity)) return undefined;
  const needed = Math.max(minimum, ...scheduledMinimums, Math.ceil((100 * peakUnits) / targetPercent));
  return needed < units && 100 * peakUnits < units * scaleInPercent(targetPercent) ? needed : undefined;
}

/** Fixed capacity that changed more often is moved by a script. A change can show as two, since reports are means. */
const MOST_CHANGES_BY_HAND = 6;

/** Whether it will stay at today's units, or above, whatever it was before. */
export function isHeldAtToday(capacity: SideCapacity): boolean {
  if (capacity.mode === "scaled") return cannotScaleIn(capacity) || neededIfStuck(capacity) !== undefined;
  if (capacity.mode !== "fixed" || capacity.scheduledMinimums?.length) return false;
  const reported = reportedUnits(capacity) ?? new Float32Array();
  let changes = 0;
  for (let minute = 1; minute < reported.length; minute++) if (reported[minute] !== reported[minute - 1]) changes++;
  return changes <= MOST_CHANGES_BY_HAND;
}

/** The units a second that are paid for in each minute since `firstMinuteOf`: those provisioned, or on demand those served. */
export function billedByMinute(capacity: SideCapacity): Float32Array {
  const { history = { startMs: 0, minutes: 0, metrics: [] } } = capacity.table;
  const first = firstMinuteOf(history);
  const billed = new Float32Array(Math.max(1, history.minutes - first));
  if (capacity.units === undefined) {
    const consumed = consumedBy(capacity);
    for (let minute = 0; consumed && minute < billed.length; minute++)
      billed[minute] = (consumed[first + minute] || 0) / 60;
    return billed;
  }
  const reported = isHeldAtToday(capacity) ? undefined : reportedUnits(capacity);
  return reported?.subarray(first) ?? billed.fill(capacity.units);
}
