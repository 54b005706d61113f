import { TICKET_SHARE } from "../../alarms/page-on";
import type { Level } from "../../model/records/paging";
import { MINUTE_MS } from "../../model/time";

/** A minute is bad from this share of bad requests. No level can be reached without such minutes. */
const BAD_MINUTE_SHARE = 0.005;
/** Level 1: the error rates at which a 99.9% objective spends its month's error budget 14.4 and 6 times too fast. */
export const BURN_RATES = [
  { minutes: 60, share: 0.0144 },
  { minutes: 360, share: 0.006 },
] as const;
/** Levels 2 and 3 need their share in three minutes out of five. */
export const LEVEL_SHARES: Record<Level, number> = { 1: BAD_MINUTE_SHARE, 2: 0.05, 3: 0.5 };
const FEWEST_BAD_REQUESTS = 10;
/** A fault of two minutes can touch three of the clock's, and is not worth a page. */
const LONGEST_BLIP_MINUTES = 3;
/** Only minutes this recent can fire. It leaves room for late metrics. */
export const RECENT_MS = 30 * MINUTE_MS;
/** No minute that is older than this can count towards a level. */
export const LOOK_BACK_MS = RECENT_MS + BURN_RATES[1].minutes * MINUTE_MS;
/** A ticket waits for this many more minutes of metrics, in which the fault may become a page. */
const TICKET_AFTER_MINUTES = 4;

export interface RequestTally {
  bad: number;
  requests: number;
}

/** One minute that had requests. */
export interface Minute extends RequestTally {
  startMs: number;
}

/** A level, as of the newest minute for which it fires. The tally is of the minutes since `sinceMs`. */
export interface Firing extends RequestTally {
  level: Level;
  firedMs: number;
  /** Since when every minute has had the level's share. */
  sinceMs: number;
  /** For level 1: the window that is over its burn rate. */
  window?: RequestTally & { minutes: number };
}

/** Metrics are floating point, so a count that is exactly at a threshold can come out just under it. */
const isAtLeast = (value: number, threshold: number): boolean => value >= threshold * (1 - 1e-9);
const reaches = ({ bad, requests }: RequestTally, share: number): boolean =>
  bad > 0 && isAtLeast(bad, share * requests);
const isEnough = ({ bad }: RequestTally): boolean => isAtLeast(bad, FEWEST_BAD_REQUESTS);

export const isBad = (minute: Minute): boolean => reaches(minute, BAD_MINUTE_SHARE);

function windowOf(all: Minute[], last: Minute, minutes: number): Minute[] {
  return all.filter(({ startMs }) => startMs <= last.startMs && startMs > last.startMs - minutes * MINUTE_MS);
}

function tallyOf(minutes: Minute[]): RequestTally {
  const tally = { bad: 0, requests: 0 };
  for (const { bad, requests } of minutes) {
    tally.bad += bad;
    tally.requests += requests;
  }
  return tally;
}

/** `last`, and the minutes in a row before it that have this share. */
function runOf(all: Minute[], last: Minute, share: number): Minute[] {
  const end = all.indexOf(last) + 1;
  return all.slice(all.findLastIndex((minute, i) => i < end && !reaches(minute, share)) + 1, end);
}

function firingAt(level: Level, last: Minute, run: Minute[]): Firing {
  return { level, firedMs: last.startMs, sinceMs: (run[0] ?? last).startMs, ...tallyOf(run) };
}

function burningWindow(all: Minute[], last: Minute): Firing["window"] {
  for (const { minutes, share } of BURN_RATES) {
    const window = windowOf(all, last, minutes);
    const tally = tallyOf(window);
    if (!reaches(tally, share) || !isEnough(tally)) continue;
    const bad = window.filter(isBad);
    const isUnbroken = last.startMs - (bad[0] ?? last).startMs < bad.length * MINUTE_MS;
    if (!isUnbroken || bad.length > LONGEST_BLIP_MINUTES) return { ...tally, minutes };
  }
  return undefined;
}

function fire(level: Level, all: Minute[], last: Minute): Firing | undefined {
  const share = LEVEL_SHARES[level];
  if (!reaches(last, share)) return undefined;
  if (level === 1) {
    const window = burningWindow(all, last);
    return window && { ...firingAt(level, last, runOf(all, last, share)), window };
  }
  const five = windowOf(all, last, 5);
  const isFiring = five.filter((minute) => reaches(minute, share)).length >= 3 && isEnough(tallyOf(five));
  return isFiring ? firingAt(level, last, runOf(all, last, share)) : undefined;
}

/** Each level that fires for a recent minute. `minutes` are oldest first, and go back six hours. */
export function whatFires(minutes: Minute[], nowMs: number): Firing[] {
  const newestFirst = minutes.filter(({ startMs }) => startMs >= nowMs - RECENT_MS).reverse();
  return ([1, 2, 3] as const).flatMap((level) => {
    for (const last of newestFirst) {
      const firing = fire(level, minutes, last);
      if (firing) return firing;
    }
    return [];
  });
}

/** Recent bad requests that are 0.1% of five minutes, an hour or six hours. `newestMs` is the newest metric's minute. */
export function whatDeservesATicket(minutes: Minute[], nowMs: number, newestMs: number): Firing | undefined {
  const recent = minutes.filter((minute) => minute.startMs >= nowMs - RECENT_MS && reaches(minute, TICKET_SHARE));
  const [first] = recent;
  if (!first || newestMs < first.startMs + TICKET_AFTER_MINUTES * MINUTE_MS) return undefined;
  const matters = (tally: RequestTally): boolean => reaches(tally, TICKET_SHARE) && isEnough(tally);
  const last = recent.findLast((one) => [5, 60, 360].some((span) => matters(tallyOf(windowOf(minutes, one, span)))));
  return last && firingAt(1, last, runOf(minutes, last, TICKET_SHARE));
}
