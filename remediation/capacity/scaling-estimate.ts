import * as autoScaling from "../../model/aws/auto-scaling";
import { SCALE_IN_COOLDOWN_SECONDS } from "../../model/scalable";
import * as time from "../../model/time";

// In the built package each use of an imported name calls a getter, which was over half of the estimate's time.
const { BURST_SECONDS, MINUTES_TO_SCALE_IN, MINUTES_TO_SCALE_OUT, NO_DECREASES, UPDATE_SECONDS } = autoScaling;
const { scaleInPercent, withDecrease } = autoScaling;
const { MINUTE_MS } = time;

/** Auto scaling's settings for one capacity. With schedules, each bound has a value for every minute. */
export interface EstimatedSettings {
  min: number | ArrayLike<number>;
  max: number | ArrayLike<number>;
  target: number;
}

export interface EstimateOptions {
  /** When the first minute starts. The day's decreases are counted from midnight. */
  startMs?: number;
  /** The capacity at that time. Left out: what the first minute needs. */
  startUnits?: number;
  /** Is filled with the capacity at the end of each minute. */
  unitsByMinute?: Float32Array;
  /** Takes a burst to end within its last minute. Left out: each minute's demand is even. */
  endsMidMinute?: boolean;
  burstSeconds?: number;
  /** At most 60. */
  updateSeconds?: number;
  /** The estimate gives up, with a `refusedUnits` of Infinity, once more than this has been refused. */
  mostRefusedUnits?: number;
}

export interface Estimate {
  meanUnits: number;
  /** In the units of the demand: a second's worth for each minute. */
  refusedUnits: number;
}

/** The estimate is not good enough to call a smaller difference a saving. */
export const LEAST_SAVING = 0.05;

/** A minute is seen once the next has ended. */
const SEEN_AFTER_MINUTES = 2;

/** A throttled burst that ends within a minute uses the capacity for only part of it, so auto scaling sees less. */
function usedInLastMinute(demands: ArrayLike<number>, minute: number, served: number): number {
  const [earlier = 0, before = 0, demand = 0, after = Infinity] = [-2, -1, 0, 1].map((i) => demands[minute + i]);
  if (after > demand / 2 || before < 2 * after) return served;
  // The rate of a burst that fills no whole minute is not known. It is taken to have lasted one minute.
  const rate = earlier > 2 * after ? before : before + demand - after;
  const part = Math.min(1, (demand - after) / (rate - after));
  return Math.min(served, part * served + (1 - part) * after);
}

/**
 * One capacity under auto scaling, for the units a second that were wanted in each minute. It takes a fraction of a
 * millisecond for a day, so that settings can be searched. A drill is the finer model.
 */
export function estimateScaling(
  demands: ArrayLike<number>,
  { min, max, target }: EstimatedSettings,
  {
    startMs = 0,
    startUnits = Math.ceil((demands[0] ?? 0) / (target / 100)),
    unitsByMinute,
    burstSeconds = BURST_SECONDS,
    updateSeconds = UPDATE_SECONDS,
    mostRefusedUnits = Infinity,
    endsMidMinute = false,
  }: EstimateOptions = {},
): Estimate {
  const at = (bound: EstimatedSettings["min"], minute: number): number =>
    typeof bound === "number" ? bound : (bound[minute] as number);
  const used = new Float32Array(demands.length);
  const [outShare, inShare] = [target / 100, scaleInPercent(target) / 100];
  let units = Math.min(at(max, 0), Math.max(at(min, 0), startUnits));
  let credit = units * burstSeconds;
  let decreases = NO_DECREASES;
  let cooldownEnds = 0;
  let unitSeconds = 0;
  let refused = 0;

  for (let minute = 0; minute < demands.length; minute++) {
    const seen = minute - SEEN_AFTER_MINUTES;
    const newest = seen < 0 ? 0 : (used[seen] as number);
    let wanted = units;
    if (newest > units * outShare && seen >= MINUTES_TO_SCALE_OUT - 1) {
      let busy = 1;
      while (busy < MINUTES_TO_SCALE_OUT && (used[seen - busy] as number) > units * outShare) busy++;
      if (busy === MINUTES_TO_SCALE_OUT) wanted = Math.ceil(newest / outShare);
    } else if (seen >= MINUTES_TO_SCALE_IN && minute >= cooldownEnds && units > at(min, minute)) {
      let quiet = 0;
      let most = 0;
      for (; quiet < MINUTES_TO_SCALE_IN && (used[seen - quiet] as number) < units * inShare; quiet++)
        most = Math.max(most, used[seen - quiet] as number);
      if (quiet === MINUTES_TO_SCALE_IN) wanted = Math.ceil(most / outShare);
    }
    wanted = Math.min(at(max, minute), Math.max(wanted, at(min, minute)));
    if (wanted < units) {
      const lowered = withDecrease(decreases, startMs + minute * MINUTE_MS);
      if (lowered) decreases = lowered;
      else wanted = units;
    }
    if (wanted !== units) cooldownEnds = wanted < units ? minute + SCALE_IN_COOLDOWN_SECONDS / 60 : 0;

    const demand = demands[minute] as number;
    let short = 0;
    for (let left = 60; left > 0; units = wanted) {
      const seconds = wanted === units ? left : updateSeconds;
      credit += (units - demand) * seconds;
      if (credit < 0) short -= credit;
      credit = Math.max(0, Math.min(credit, units * burstSeconds));
      unitSeconds += units * seconds;
      left -= seconds;
    }
    if (unitsByMinute) unitsByMinute[minute] = units;
    used[minute] = demand - short / 60;
    if (endsMidMinute && short > 0) used[minute] = usedInLastMinute(demands, minute, demand - short / 60);
    refused += short / 60;
    if (refused > mostRefusedUnits) return { meanUnits: unitSeconds / 60 / (minute + 1), refusedUnits: Infinity };
  }
  return { meanUnits: demands.length > 0 ? unitSeconds / 60 / demands.length : units, refusedUnits: refused };
}
