import { metricsOf } from "../../../alarms/review";
import { withoutRunbooks } from "../../../alarms/runbook";
import { MINUTE_MS } from "../../../model/time";
import { remediation } from "../../drills/responders";
import type { PlannedAlarm } from "../../plan/stack/planned-alarms";
import type { PlannedTable } from "../../plan/stack/planned-table";
import { SimulatedAccount } from "../../simulator/account";
import { type BusEvent, scheduledEvent } from "../../simulator/aws/events";
import { MetricStore } from "../../simulator/cloudwatch/metric-store";
import { DEFAULT_ASSUMPTIONS } from "../../simulator/dynamodb/load";
import type { TimelineEntry } from "../../simulator/recording";
import type { History } from "../account";
import type { TableDescriptions } from "../describe/observe";
import { homeAlarms } from "./bad-minutes";
import { RecordedMetrics } from "./recorded-metrics";
import { RecordedTable } from "./recorded-table";

/** The half hour around a bad minute. Most of it comes after, since metrics are late and some are read only now and then. */
const MINUTES_BEFORE = 5;
const MINUTES_AFTER = 25;

export interface Replay {
  timeline: TimelineEntry[];
  /** For how many minutes the function was run. */
  playedMinutes: number;
}

/** A message without its first line, links and runbooks, which name a Keeper and a dashboard that do not exist. */
function withoutKeeper(message: string): string {
  const paragraphs = withoutRunbooks(message).split("\n\n").slice(1);
  return paragraphs.filter((paragraph) => !paragraph.startsWith("Dashboard: ")).join("\n\n");
}

/** The Keeper itself never fails in a replay, so its own alarms, and those that rest on its heartbeat, are left out. */
function replayedAlarms(planned: PlannedTable): PlannedAlarm[] {
  const watching = homeAlarms(planned).filter((one) =>
    metricsOf(one).every(({ metricName }) => metricName !== "RemediationHeartbeat"),
  );
  const descriptions = new Map(watching.map((one) => [one.name, `${one.meaning} ${one.nextStep}`]));
  return planned.alarms.flatMap((alarm) => {
    const description = descriptions.get(alarm.name);
    return description ? { ...alarm, description } : [];
  });
}

/** Plays minutes of a history, counted from its first, in an account in which a Keeper watches the table. */
class HistoryPlayer {
  readonly account: SimulatedAccount;
  private readonly metrics: RecordedMetrics;
  private readonly respond: ReturnType<typeof remediation>;
  private nextMinute = 0;
  private hasWritten = false;

  constructor(
    planned: PlannedTable,
    live: TableDescriptions,
    private readonly history: History,
  ) {
    const { region, tableName } = planned.context;
    const [store, alarms] = [new MetricStore(), replayedAlarms(planned)];
    const table = new RecordedTable(planned, live, history);
    this.metrics = new RecordedMetrics(history, { store, region, tableName });
    this.account = new SimulatedAccount({ planned, tables: [table], alarms, store, region, nowMs: history.startMs });
    this.respond = remediation(this.account);
  }

  /** Whether a page is still open at the pager, or the function changed its records in the last minute played. */
  get isBusy(): boolean {
    return this.account.openPages.size > 0 || this.hasWritten;
  }

  /** One whole minute: the alarms, a run for each that came on, and the scheduled run. */
  async play(minute: number): Promise<void> {
    const { account } = this;
    const writesBefore = this.writes;
    for (const event of this.evaluateAlarms(minute)) await this.invoke(event);
    account.nowMs += DEFAULT_ASSUMPTIONS.tickSecond * 1000;
    await this.invoke(scheduledEvent(account.nowMs, account.region));
    this.hasWritten = this.writes > writesBefore;
  }

  /** A minute without the function. An alarm that is on is followed until it goes off. */
  pass(minute: number): void {
    if (this.account.evaluator.firingCount > 0) this.evaluateAlarms(minute);
  }

  private get writes(): number {
    const { PutItem, DeleteItem } = this.account.meter.counts;
    return (PutItem?.calls ?? 0) + (DeleteItem?.calls ?? 0);
  }

  private evaluateAlarms(minute: number): BusEvent[] {
    const { account } = this;
    const isAfterGap = minute > this.nextMinute;
    this.nextMinute = minute + 1;
    account.nowMs = this.history.startMs + minute * MINUTE_MS;
    this.metrics.copyBefore(minute);
    account.store.arrivedBeforeMs = account.nowMs - DEFAULT_ASSUMPTIONS.metricDelayMinutes * MINUTE_MS;
    return account.announce(account.evaluator.evaluate(account.nowMs), isAfterGap);
  }

  /** A failure would lose pages, and make a troubled table look quiet. */
  private async invoke(event: BusEvent): Promise<void> {
    const { timeline, planned, nowMs } = this.account;
    const before = timeline.length;
    const [failure] = (await this.respond(event)).failures;
    if (failure !== undefined) {
      throw new Error(
        `The replay of ${planned.context.tableName} failed at ${new Date(nowMs).toISOString()}: ${failure}`,
      );
    }
    for (const entry of timeline.slice(before)) if ("body" in entry) entry.body = withoutKeeper(entry.body);
  }
}

/**
 * Replays a history through a table's alarms and the remediation function. The function is run in the half hour around
 * each of `badMinutes`, and from there on for as long as it is busy.
 */
export async function replayHistory(
  planned: PlannedTable,
  { live, history }: { live: TableDescriptions; history: History },
  badMinutes: readonly number[],
): Promise<Replay> {
  if (badMinutes.length === 0) return { timeline: [], playedMinutes: 0 };
  const isNearBad = new Uint8Array(history.minutes + 1);
  for (const minute of badMinutes) isNearBad.fill(1, Math.max(0, minute - MINUTES_BEFORE), minute + MINUTES_AFTER + 1);
  const player = new HistoryPlayer(planned, live, history);
  let playedMinutes = 0;
  for (let minute = 0; minute <= history.minutes; minute++) {
    if (isNearBad[minute] || player.isBusy) {
      await player.play(minute);
      playedMinutes++;
    } else player.pass(minute);
  }
  return { timeline: player.account.timeline, playedMinutes };
}
