import { BURST_SECONDS } from "../../../model/aws/auto-scaling";
import type { Scaling } from "../../../model/spec";
import { type EstimatedSettings, estimateScaling } from "../../../remediation/capacity/scaling-estimate";
import type { SideCapacity } from "../capacity";
import { peakOf, totalOf } from "../series";
import type { SideDemand } from "./demand";
import type { LongDemand } from "./long-demand";
import { type Surge, worstMonthShare } from "./surges";

/**
 * A worse week is busier, and has less burst capacity, which AWS does not promise. Auto scaling follows a week that is
 * only busier just as well, so that alone would be no margin against a sharper surge.
 */
export const WORSE_WEEK = { times: 1.3, burstSeconds: BURST_SECONDS / 2 };

/** Auto scaling's settings, and the bounds that they give in each recent minute. */
export interface SideScaling {
  scaling: Scaling;
  bounds: EstimatedSettings;
}

/** All that is known of the read or the write capacity of a table or an index. Series start at `startMs`. */
export interface SideCase extends SideDemand {
  capacity: SideCapacity;
  startMs: number;
  /** `units` in a worse week. */
  worse: Float32Array;
  long: LongDemand;
  /** The units that were paid for in each minute. */
  billed: Float32Array;
  quotaUnits: number;
  /** Its settings as a config has them. Left out on demand. */
  configured?: Scaling;
  /** The same as they work: capacity that cannot move has its units as both bounds. */
  inForce?: SideScaling;
}

export function meanUnitsUnder({ units, startMs }: SideCase, bounds: EstimatedSettings): number {
  return estimateScaling(units, bounds, { startMs }).meanUnits;
}

/**
 * Auto scaling may not lower a capacity that has no traffic at all. This is the demand as it then sees it: each pause
 * of `least` values or more has the level that came before it.
 */
export function withPausesFilled(units: Float32Array, least: number): Float32Array {
  const filled = units.slice();
  for (let from = units.indexOf(0); from >= 0; ) {
    let to = from;
    while (units[to] === 0) to++;
    if (to - from >= least) filled.fill(peakOf(filled.subarray(Math.max(0, from - least), from)), from, to);
    from = units.indexOf(0, to);
  }
  return filled;
}

/** The share of the recorded demand that is refused. */
export function refusedShare({ units, startMs }: SideCase, bounds: EstimatedSettings): number {
  const { refusedUnits } = estimateScaling(units, bounds, { startMs });
  return refusedUnits && refusedUnits / totalOf(units);
}

/** The share of a worse week's demand that is refused. */
export function worseRefusedShare({ worse, startMs }: SideCase, bounds: EstimatedSettings): number {
  const { refusedUnits } = estimateScaling(worse, bounds, { startMs, burstSeconds: WORSE_WEEK.burstSeconds });
  return refusedUnits && refusedUnits / totalOf(worse);
}

/** The share of its demand that was really refused. */
export function recordedShare({ units, served }: Pick<SideDemand, "units" | "served">): number {
  const wanted = totalOf(units);
  return wanted && 1 - totalOf(served) / wanted;
}

const CALM_MINUTES = 3;

/** The share that older surges lose in their worst month. No schedule is counted on to cover one. */
export function surgeShare(surges: Surge[], { min, max, target, schedules }: Scaling): number {
  const scheduled = Object.values(schedules);
  const bounds = {
    min: Math.min(min, ...scheduled.map((one) => one.min)),
    max: Math.min(max, ...scheduled.map((one) => one.max ?? max)),
    target,
  };
  return worstMonthShare(surges, ({ beforeUnits, peakUnits, minutes }) => {
    if (peakUnits <= bounds.min) return 0;
    const units = new Float32Array(CALM_MINUTES + minutes).fill(peakUnits).fill(beforeUnits, 0, CALM_MINUTES);
    return estimateScaling(units, bounds, { burstSeconds: WORSE_WEEK.burstSeconds }).refusedUnits;
  });
}
