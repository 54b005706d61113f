import {
  type DailySurge,
  type HistoryEntry,
  type Subject,
  sameSubject,
  TABLE_WRITES,
} from "../../model/records/remediation";
import { DAY_MINUTES, DAY_MS, MINUTE_MS } from "../../model/time";
import { countWords, timeWords } from "../../model/words";
import type { RemediationFinding } from "../finding";
import type { Situation } from "../invocation";
import type { Observation } from "../observe";
import type { ObservedTraffic } from "../observe/traffic";
import { holderWords } from "../words";
import { promisedUnits, type TableView } from "./capacity-state";
import { demandSeries } from "./demand";
import { UNUSED_MS } from "./floor-use";
import { raiseVerdict } from "./raise";

/*
 * A surge that throttles is noted. Half an hour later, its minutes are compared with those of the day before. If both
 * days had it, it gets its capacity ahead of time the next day, after which the last two days are compared again.
 */

const AHEAD_MS = 5 * MINUTE_MS;
/** A surge is looked for this long before and after its time. The hour before that gives the usual load. */
const BEFORE_MINUTES = 15;
const AFTER_MINUTES = 30;
const USUAL_MINUTES = 60;
/** A comparison whose metrics cannot be read is tried again for this long. */
const LATE_MINUTES = 60;
export const COMPARED_MINUTES = DAY_MINUTES + USUAL_MINUTES + BEFORE_MINUTES + AFTER_MINUTES + LATE_MINUTES;
/** Starts that are this many minutes apart are at the same time. */
const SAME_TIME_MINUTES = 5;
/** A surge is this many times the usual load, and two that differ by more are not the same job. */
const TIMES_USUAL = 2;
/** A table with more surges a day than this is better off on demand. */
const MOST_SURGES = 4;

export function isPredicting({ raiseAhead, table }: Situation): boolean {
  return raiseAhead === true && table?.spec.remediation === true && table.spec.capacity !== undefined;
}

export function isToCompare({ atMs, peaks }: DailySurge, nowMs: number): boolean {
  return !peaks && nowMs >= atMs + AFTER_MINUTES * MINUTE_MS;
}

export function isToRaise({ atMs, peaks }: DailySurge, nowMs: number): boolean {
  return peaks !== undefined && nowMs >= atMs - AHEAD_MS;
}

/** A write needs the table and all its indexes. */
const ownerOf = ({ index, side }: Subject): Subject => (side === "write" ? TABLE_WRITES : { index, side });

/** The surge that follows the usual hour at `from`, if there is one: the minute of its start, and its peak. */
function surgeIn(units: Float32Array, from: number): { start: number; peak: number } | undefined {
  // A high percentile, so that the swings of a restless table do not pass for a job.
  const usual = units.slice(from, from + USUAL_MINUTES).sort()[0.9 * USUAL_MINUTES] ?? 0;
  const minutes = units.subarray(from + USUAL_MINUTES, from + USUAL_MINUTES + BEFORE_MINUTES + AFTER_MINUTES);
  const peak = Math.max(...minutes);
  // A little load on an idle table is not yet the surge.
  const start = minutes.findIndex((one) => one > Math.max(TIMES_USUAL * usual, peak / 20));
  return start < 0 ? undefined : { start, peak };
}

/** Tomorrow's surge, if this one came both today and yesterday. */
function tomorrows(surge: DailySurge, days: ObservedTraffic[]): DailySurge | undefined {
  const own = days.filter((one) => sameSubject(ownerOf(one), surge));
  const fromMs = surge.atMs - BEFORE_MINUTES * MINUTE_MS;
  const peaks: DailySurge["peaks"] = [];
  let start = Infinity;
  for (const { index, side, units } of demandSeries(
    own,
    fromMs - USUAL_MINUTES * MINUTE_MS - DAY_MS,
    COMPARED_MINUTES,
  )) {
    const [yesterday, today] = [surgeIn(units, 0), surgeIn(units, DAY_MINUTES)];
    if (!yesterday || !today || Math.abs(yesterday.start - today.start) > SAME_TIME_MINUTES) continue;
    const higher = Math.max(yesterday.peak, today.peak);
    if (higher > TIMES_USUAL * Math.min(yesterday.peak, today.peak)) continue;
    peaks.push({ index, side, units: Math.ceil(higher) });
    start = Math.min(start, yesterday.start, today.start);
  }
  return peaks.length > 0 ? { ...ownerOf(surge), atMs: fromMs + start * MINUTE_MS + DAY_MS, peaks } : undefined;
}

function findingsAhead({ atMs, peaks = [] }: DailySurge, view: TableView, situation: Situation): RemediationFinding[] {
  return peaks.flatMap(({ units, ...subject }): RemediationFinding[] => {
    const current = view.capacityState(subject);
    if (units <= promisedUnits(current) * (current.configured?.targetUse ?? 1)) return [];
    const diagnosis = `A surge to about ${countWords(units)} units a second is expected at ${timeWords(atMs)}, as on each of the last two days.`;
    const verdict = raiseVerdict(current, situation, { units, rise: 0 });
    return [{ cause: "capacity", subject, diagnosis, early: true, expectedAtMs: atMs, ...verdict }];
  });
}

function forecast({ index, side }: Subject, next: DailySurge | undefined, situation: Situation): HistoryEntry {
  const what = `${side}s on ${holderWords({ index })}`;
  const text = next
    ? `A surge of ${what} has come at the same time on two days. Its capacity will be raised five minutes before ${timeWords(next.atMs)}, and daily for as long as it comes.`
    : `The daily surge of ${what} did not come as expected, so its capacity will not be raised ahead of it again.`;
  return { atMs: situation.nowMs, tableName: situation.tableName, index, side, action: "forecast", text };
}

export interface DailyOutcome {
  surges: DailySurge[];
  /** The raises that are due ahead of a surge. */
  findings: RemediationFinding[];
  entries: HistoryEntry[];
}

/** Moves each known surge on, and notes new ones. What could not be read is tried again while it is of use. */
export function followDailySurges(
  before: DailySurge[],
  { traffic = [], days, targets, capacities }: Observation,
  view: TableView,
  situation: Situation,
): DailyOutcome {
  const { nowMs } = situation;
  const outcome: DailyOutcome = { surges: [], findings: [], entries: [] };
  if (!isPredicting(situation)) return outcome;
  const { surges, findings, entries } = outcome;
  for (const surge of before) {
    const isLate = nowMs > surge.atMs + (surge.peaks ? UNUSED_MS : (AFTER_MINUTES + LATE_MINUTES) * MINUTE_MS);
    if (isToRaise(surge, nowMs) && ((targets && capacities) || isLate)) {
      if (!isLate) findings.push(...findingsAhead(surge, view, situation));
      surges.push({ ...ownerOf(surge), atMs: surge.atMs, wasExpected: true });
    } else if (isToCompare(surge, nowMs) && (days || isLate)) {
      const next = days && !isLate ? tomorrows(surge, days) : undefined;
      if (next) surges.push(next);
      if (Boolean(next) !== Boolean(surge.wasExpected)) entries.push(forecast(surge, next, situation));
    } else surges.push(surge);
  }
  for (const one of traffic) {
    const atMs = one.minutes.find(({ provisioned }) => provisioned > 0)?.startMs;
    if (atMs === undefined || surges.length >= MOST_SURGES) continue;
    const isKnown = (surge: DailySurge): boolean =>
      sameSubject(surge, ownerOf(one)) &&
      Math.abs(surge.atMs - atMs - (surge.peaks ? DAY_MS : 0)) <= AFTER_MINUTES * MINUTE_MS;
    if (!surges.some(isKnown)) surges.push({ ...ownerOf(one), atMs });
  }
  return outcome;
}
