import { LEAST_UNITS } from "../../model/aws/requests";
import type { Subject } from "../../model/records/remediation";
import type { Side } from "../../model/spec";
import { MINUTE_MS } from "../../model/time";
import type { Demand } from "../finding";
import type { ObservedTraffic, TrafficMinute } from "../observe/traffic";

/** The SDK for JavaScript tries a throttled request four times, and each try is a throttle event. */
const ATTEMPTS = 4;
/** A retry costs this many of the SDK's retry tokens, and a request that succeeds at once earns one. */
const TOKENS_PER_RETRY = 5;

/** What an estimate of demand needs of a minute. */
export type CountedMinute = Pick<TrafficMinute, "units" | "mostItems" | "provisioned">;

/**
 * Units that one throttle event stands for. An event is one item, and batches are taken to be full, which errs low.
 * A minute's calls may arrive later than its units, so one without calls says nothing of size.
 */
export function unitsPerEvent(side: Side, minutes: CountedMinute[]): number {
  let [units, items] = [0, 0];
  for (const minute of minutes) {
    if (minute.mostItems === 0) continue;
    units += minute.units;
    items += minute.mostItems;
  }
  return units === 0 ? 1 : Math.max(units / items, LEAST_UNITS[side]);
}

/**
 * The units a second that callers wanted in each of these minutes.
 *
 * Tries are what was served plus what was throttled. If a share p of tries is throttled, a request makes
 * 1 + p + p² + p³ of them on average, but only while its client has retry tokens. Those last for 100 retries. After
 * that, retries are paid for by successes, so heavy throttling is hardly retried at all.
 */
export function minuteDemands(side: Side, minutes: CountedMinute[]): number[] {
  const eventUnits = unitsPerEvent(side, minutes);
  return minutes.map(({ units, provisioned }) => {
    const tried = units + provisioned * eventUnits;
    if (units === tried) return units / 60;
    const p = 1 - units / tried;
    const wanted = Array.from({ length: ATTEMPTS }, (_, i) => p ** i).reduce((sum, term) => sum + term);
    const affordable = 1 + (1 - p) / (TOKENS_PER_RETRY * p);
    return tried / Math.min(wanted, affordable) / 60;
  });
}

export interface DemandSeries extends Subject {
  /** Units a second, for each minute from the start that was asked for. */
  units: Float32Array;
}

/** Each subject's demand for `length` minutes. A write that the table or one index refuses is missing from the others too. */
export function demandSeries(traffic: ObservedTraffic[], startMs: number, length: number): DemandSeries[] {
  const wantedPerServed = new Float32Array(length).fill(1);
  const all = traffic.map(({ index, side, minutes }) => {
    const [served, units] = [new Float32Array(length), new Float32Array(length)];
    for (const [i, demand] of minuteDemands(side, minutes).entries()) {
      const minute = minutes[i] as TrafficMinute;
      const at = (minute.startMs - startMs) / MINUTE_MS;
      served[at] = minute.units / 60;
      units[at] = demand;
      if (side === "write" && minute.provisioned > 0 && minute.units > 0)
        wantedPerServed[at] = Math.max(wantedPerServed[at] ?? 1, (60 * demand) / minute.units);
    }
    return { index, side, served, units };
  });
  return all.map(({ index, side, served, units }) => {
    if (side === "read") return { index, side, units };
    return {
      index,
      side,
      units: units.map((own, at) => Math.max(own, (served[at] ?? 0) * (wantedPerServed[at] ?? 1))),
    };
  });
}

/** The demand of the worst of these minutes. */
export function demandUnits(side: Side, minutes: CountedMinute[]): number {
  return Math.max(0, ...minuteDemands(side, minutes));
}

/** A minute's metrics may be incomplete for this long after its end. */
const SETTLING_MS = 30_000;
/** The estimate for a minute that is throttled only in part runs low, so the next one seems a little higher. */
const LEAST_GROWTH = 1.25;

/** Undefined if no minute is recent. */
export function currentDemand(side: Side, minutes: TrafficMinute[], nowMs: number): Demand | undefined {
  const newestFirst = minuteDemands(side, minutes)
    .map((units, i) => ({ units, startMs: minutes[i]?.startMs ?? 0 }))
    .reverse();
  // An incomplete minute can show a rise, but not a fall.
  const first = newestFirst.findIndex(
    ({ startMs, units }, i) => nowMs >= startMs + MINUTE_MS + SETTLING_MS || units >= (newestFirst[i + 1]?.units ?? 0),
  );
  const newest = newestFirst[first];
  if (!newest || recentMinutes([newest], nowMs).length === 0) return undefined;
  const before = (count: number): number =>
    newestFirst.find(({ startMs }) => startMs === newest.startMs - count * MINUTE_MS)?.units ?? Infinity;
  return {
    units: newest.units,
    startMs: newest.startMs,
    rise: before(1) < Infinity ? newest.units - before(1) : 0,
    isGrowing: [0, 1, 2].every((count) => before(count) > LEAST_GROWTH * before(count + 1)),
  };
}

/** By the time a raise takes effect, the newest minute is two minutes old, and the next raise is one more away. */
export const MINUTES_AHEAD = 3;

/** Where demand is heading, if it goes on rising as it last did. */
export function headingUnits({ units, rise }: Pick<Demand, "units" | "rise">): number {
  return units + MINUTES_AHEAD * Math.max(0, rise);
}

/** The units a second consumed in the busiest of these minutes. The newest may be incomplete, so a mean would run low. */
export function peakUnits(minutes: TrafficMinute[]): number {
  return Math.max(0, ...minutes.map(({ units }) => units / 60));
}

/** Metrics can be several minutes late, so "now" is the last seven. */
export function recentMinutes<Minute extends { startMs: number }>(minutes: Minute[], nowMs: number): Minute[] {
  return minutes.filter(({ startMs }) => startMs >= nowMs - 420_000);
}
