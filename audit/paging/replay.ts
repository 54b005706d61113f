import { memoryOf } from "../../model/remediation-records";
import type { PlannedTable } from "../../plan/stack/planned-table";
import { MINUTE_MS } from "../../rehearsal/cloudwatch/metric-store";
import type { TimelineEntry } from "../../rehearsal/recording";
import type { History } from "../account";
import type { Observation } from "../describe/observe";
import { RecordedAccount } from "./recorded-account";
import type { Skipper } from "./skipping";

/** While no page is near, the function reads harm on every third tick. A skip keeps to that rhythm. */
const READ_MINUTES = 3;

export interface Replay {
  timeline: TimelineEntry[];
  /** For how many minutes the function was run. */
  playedMinutes: number;
}

/** Replays a history through a table's alarms and the remediation function, in the minutes that `skipper` names. */
export async function replayHistory(
  planned: PlannedTable,
  { live, history }: { live: Observation; history: History },
  skipper: Pick<Skipper, "nextMinute">,
): Promise<Replay> {
  let minute = skipper.nextMinute(0);
  if (minute > history.minutes) return { timeline: [], playedMinutes: 0 };
  const account = new RecordedAccount(planned, live, history);
  const { timeline } = account;
  let [playedMinutes, hasSkippedInIncident] = [0, false];
  while (minute <= history.minutes) {
    const before = timeline.length;
    await account.play(minute++);
    playedMinutes++;
    // After a pause, the function takes what it has already said of an incident for news.
    if (hasSkippedInIncident) timeline.push(...timeline.splice(before).filter(({ type }) => type !== "ticket"));

    const state = await account.state();
    const isReadNext = (memoryOf(state).reading?.nextMs ?? 0) < history.startMs + (minute + 1) * MINUTE_MS;
    const idle = isReadNext
      ? Math.min(skipper.nextMinute(minute, state.incident), history.minutes + READ_MINUTES) - minute
      : 0;
    const resume = minute + idle - (idle % READ_MINUTES);
    hasSkippedInIncident = resume > minute && state.incident !== undefined;
    // An alarm is followed until it goes off, so that the timeline says when it did.
    for (; minute < Math.min(resume, history.minutes + 1) && account.hasAlarmOn; minute++)
      account.evaluateAlarms(minute);
    minute = resume;
  }
  return { timeline, playedMinutes };
}
