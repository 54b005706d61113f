import { sameSubject, TABLE_WRITES } from "../../model/remediation-records";
import type { Observation } from "../observe";
import type { FiringAlarm } from "../observe/alarms";
import { THROTTLE_REASONS, type Traffic } from "../observe/traffic";

/** By this long after a blip's second minute began, the alarm has cleared. One that has not is no blip. */
const LINGER_MS = 420_000;

function isBlip(alarm: FiringAlarm, traffic: Traffic[], nowMs: number): boolean {
  if (alarm.kind !== "throttling" || alarm.datapointsToAlarm !== 2) return false;
  const starts = traffic
    .filter((one) => (sameSubject(alarm, TABLE_WRITES) ? one.side === "write" : sameSubject(one, alarm)))
    .flatMap(({ minutes }) => minutes.filter((minute) => THROTTLE_REASONS.some((reason) => minute[reason] > 0)))
    .map(({ startMs }) => startMs);
  const newestMs = Math.max(...starts);
  return newestMs - Math.min(...starts) === 60_000 && nowMs - newestMs < LINGER_MS;
}

/**
 * A burst of a few seconds can touch two clock minutes, which is all that the throttling alarm needs. The floor rises
 * at once, but the page waits for a third minute.
 */
export function withoutBlips({ alarms, traffic = [] }: Observation, nowMs: number): FiringAlarm[] {
  return alarms.map((alarm) =>
    alarm.pages && isBlip(alarm, traffic, nowMs) ? { ...alarm, pages: false, isHeld: true } : alarm,
  );
}
