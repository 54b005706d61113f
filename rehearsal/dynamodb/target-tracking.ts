const MINUTES_TO_SCALE_OUT = 2;
const MINUTES_TO_SCALE_IN = 15;
/** Scale-in waits until use is this far under the target. */
const SCALE_IN_SHARE = 0.9;

/**
 * The capacity that a policy asks for, if any, given each minute's consumed units a second, oldest first.
 * It sees only what was consumed, so demand that was throttled is invisible to it.
 */
export function trackedUnits(usage: readonly number[], units: number, targetPercent: number): number | undefined {
  const targetUnits = (units * targetPercent) / 100;
  const unitsFor = (used: number): number => Math.ceil((100 * used) / targetPercent - 1e-6);
  const lasting = (minutes: number, holds: (used: number) => boolean): boolean =>
    usage.length >= minutes && usage.slice(-minutes).every(holds);

  if (lasting(MINUTES_TO_SCALE_OUT, (used) => used > targetUnits + 1e-6)) return unitsFor(usage.at(-1) ?? 0);
  if (!lasting(MINUTES_TO_SCALE_IN, (used) => used < targetUnits * SCALE_IN_SHARE)) return undefined;
  return unitsFor(Math.max(...usage.slice(-MINUTES_TO_SCALE_IN)));
}
