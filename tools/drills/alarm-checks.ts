import { MINUTE_MS } from "../../model/time";
import type { PlannedTable } from "../plan/stack/planned-table";
import { shortName } from "../simulator/cloudwatch/short-name";
import { clock } from "../simulator/recording";
import { choiceWords, chosenAlarms } from "./alarm-choice";
import type { Check } from "./drill";
import type { AlarmChoice, ExpectedFiring } from "./drill-schema";
import type { DrillOutcome } from "./play";

function changesOf(table: PlannedTable, choice: AlarmChoice, outcome: DrillOutcome): DrillOutcome["stateChanges"] {
  const alarms = chosenAlarms(table, choice);
  return outcome.stateChanges.filter(({ alarm }) => alarms.includes(alarm));
}

function fires(table: PlannedTable, firing: ExpectedFiring, outcome: DrillOutcome): Check {
  const { startMs } = outcome.recording;
  const { from, withinMinutes } = firing;
  const since = from === "first-throttle" ? "the first throttle" : `minute ${from}`;
  const window = withinMinutes === undefined ? `after ${since}` : `within ${withinMinutes} minutes of ${since}`;
  const expected = `${choiceWords(table, firing)} fires ${window}`;
  // A throttle is timed at the start of its second, and has happened by the end of it.
  const fromMs = from === "first-throttle" ? outcome.firstMs && outcome.firstMs + 1000 : startMs + from * MINUTE_MS;
  if (fromMs === undefined) return { holds: false, expected, found: "nothing was throttled" };

  const firings = changesOf(table, firing, outcome).filter(({ state }) => state === "ALARM");
  const first = firings.find(({ atMs }) => atMs >= fromMs);
  if (!first) {
    const early = firings[0] && `it fired too early, at ${clock(firings[0].atMs - startMs)}`;
    const isPlanned = chosenAlarms(table, firing).length > 0;
    return { holds: false, expected, found: early ?? (isPlanned ? "it never fired" : "the stack has no such alarm") };
  }
  const delayMs = first.atMs - fromMs;
  return { holds: delayMs <= (withinMinutes ?? Infinity) * MINUTE_MS, expected, found: `after ${clock(delayMs)}` };
}

function clears(table: PlannedTable, firing: ExpectedFiring, minute: number, outcome: DrillOutcome): Check {
  const expected = `${choiceWords(table, firing)} clears by minute ${minute}`;
  const last = [...new Map(changesOf(table, firing, outcome).map((change) => [change.alarm, change])).values()];
  if (last.length === 0) return { holds: false, expected, found: "it never fired" };
  if (last.some(({ state }) => state === "ALARM"))
    return { holds: false, expected, found: "it is still on at the end" };
  const clearedMs = Math.max(...last.map(({ atMs }) => atMs)) - outcome.recording.startMs;
  return { holds: clearedMs <= minute * MINUTE_MS, expected, found: `at ${clock(clearedMs)}` };
}

export function firingChecks(table: PlannedTable, firing: ExpectedFiring, outcome: DrillOutcome): Check[] {
  const { clearsBy } = firing;
  return [fires(table, firing, outcome), ...(clearsBy === undefined ? [] : [clears(table, firing, clearsBy, outcome)])];
}

export function silenceCheck(table: PlannedTable, choice: AlarmChoice, outcome: DrillOutcome): Check {
  const first = changesOf(table, choice, outcome).find(({ state }) => state === "ALARM");
  const name = choiceWords(table, choice);
  return {
    holds: !first,
    expected: name === "any" ? "no alarm fires" : `${name} never fires`,
    found: first && `${shortName(table, first.alarm.name)} fired at ${clock(first.atMs - outcome.recording.startMs)}`,
  };
}
