import type { Side } from "../../model/spec";
import type { TrafficMinute } from "../observe/traffic";

/** The SDK for JavaScript tries a throttled request four times, and each try is a throttle event. */
const ATTEMPTS = 4;
/** A retry costs this many of the SDK's retry tokens, and a request that succeeds at once earns one. */
const TOKENS_PER_RETRY = 5;
const BATCH_ENTRIES = { read: 100, write: 25 };

/** Units that one throttle event stands for. An event is one entry of a batch, so batches are taken to be full. */
function unitsPerEvent(side: Side, minutes: TrafficMinute[]): number {
  const total = (field: "units" | "requests" | "batches"): number => minutes.reduce((sum, m) => sum + m[field], 0);
  const [units, requests] = [total("units"), total("requests")];
  if (units === 0 || requests === 0) return 1;
  const entries = requests + total("batches") * (BATCH_ENTRIES[side] - 1);
  return Math.max(units / entries, Math.min(units / requests, side === "read" ? 0.5 : 1));
}

/**
 * The units a second that callers wanted in the worst of these minutes.
 *
 * Tries are what was served plus what was throttled. If a share p of tries is throttled, a request makes
 * 1 + p + p² + p³ of them on average, but only while its client has retry tokens. Those last for 100 retries. After
 * that, retries are paid for by successes, so heavy throttling is hardly retried at all.
 */
export function demandUnits(side: Side, minutes: TrafficMinute[]): number {
  const eventUnits = unitsPerEvent(side, minutes);
  const demands = minutes.map(({ units, provisioned }) => {
    const tried = units + provisioned * eventUnits;
    if (units === tried) return units / 60;
    const p = 1 - units / tried;
    const wanted = Array.from({ length: ATTEMPTS }, (_, i) => p ** i).reduce((sum, term) => sum + term);
    const affordable = 1 + (1 - p) / (TOKENS_PER_RETRY * p);
    return tried / Math.min(wanted, affordable) / 60;
  });
  return Math.max(0, ...demands);
}

/** The units a second consumed in the busiest of these minutes. The newest may be incomplete, so a mean would run low. */
export function peakUnits(minutes: TrafficMinute[]): number {
  return Math.max(0, ...minutes.map(({ units }) => units / 60));
}

/** Metrics can be several minutes late, so "now" is the last seven. */
export function recentMinutes(minutes: TrafficMinute[], nowMs: number): TrafficMinute[] {
  return minutes.filter(({ startMs }) => startMs >= nowMs - 420_000);
}
