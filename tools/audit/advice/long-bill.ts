import { MINUTE_MS } from "../../../model/time";
import { meansOfEach } from "../series";
import { WEEK_HOURS } from "./long-demand";
import type { CapacityOption } from "./options";
import { type SideCase, type SideScaling, withPausesFilled } from "./side-case";
import type { AdviceSubject } from "./subject";

// The recent weeks may flatter a change. This says how an option's billed units differ over other spans of time.

/** The first hour of the last week, and of the whole history. */
const spansOf = ({ long }: SideCase): number[] => [Math.max(0, long.units.length - WEEK_HOURS), 0];

/** Auto scaling's minimum in each hour of a week, which schedules repeat. The last is that of the long demand's last. */
function weeklyMinimums({ startMs, units }: SideCase, { bounds }: SideScaling): Float32Array {
  if (typeof bounds.min === "number") return Float32Array.of(bounds.min);
  const pastLastHour = (startMs / MINUTE_MS + units.length) % 60;
  return meansOfEach(Float32Array.from(bounds.min).subarray(0, units.length - pastLastHour), 60).subarray(-WEEK_HOURS);
}

function differences(side: SideCase, billedUnits: number, scaling?: SideScaling, cap = Infinity): number[] {
  const { recentFrom, served } = side.long;
  // An hour's mean hides the minutes that an on-demand maximum cut, but what the table served under it is recorded.
  const demand = !scaling && cap === side.capacity.maximum ? served : side.long.units;
  const units = scaling && scaling !== side.inForce ? withPausesFilled(demand, 1) : demand;
  const minimums = scaling ? weeklyMinimums(side, scaling) : Float32Array.of(0);
  const most = scaling?.scaling.max ?? cap;
  /** If each hour has this many times its demand, within the bounds. */
  const meanFrom = (first: number, times: number): number => {
    let total = 0;
    for (let hour = first; hour < units.length; hour++) {
      const least = minimums[minimums.length - 1 - ((units.length - 1 - hour) % minimums.length)] as number;
      total += Math.min(most, Math.max(least, times * (units[hour] as number)));
    }
    return total / (units.length - first);
  };
  // Peaks within an hour hold capacity up, so the ratio is the one that gives what the recent weeks were billed.
  let times = scaling ? 100 / scaling.scaling.target : 1;
  for (let step = 0; scaling && step < 100 && meanFrom(recentFrom, 1.03 * times) < 0.999 * billedUnits; step++)
    times *= 1.03;
  const recent = meanFrom(recentFrom, times);
  return spansOf(side).map((first) => meanFrom(first, times) - recent);
}

/** For each side, how many more units are billed over the last week and over the whole history than in the recent weeks. */
export function unitsOverOtherSpans(
  { sides }: AdviceSubject,
  { billedUnits, scalings, caps }: CapacityOption,
): number[][] {
  return sides.map((side, i) => differences(side, billedUnits[i] ?? 0, scalings?.[i], caps[i]));
}
