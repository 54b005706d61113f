import { boundsAt } from "../../model/schedule";
import type { PlannedFunction } from "../../plan/stack/planned-function";
import type { PlannedTable } from "../../plan/stack/planned-table";
import type { FloorChange } from "../aws/auto-scaling";
import { scheduledEvent, stateChangeEvent } from "../aws/events";
import type { StateChange } from "../cloudwatch/alarm-evaluator";
import { MINUTE_MS } from "../cloudwatch/metric-store";
import { DEFAULT_ASSUMPTIONS } from "../dynamodb/load";
import { capacityWords } from "../dynamodb/scaled-table";
import type { Throttling } from "../dynamodb/table-model";
import type { Recording } from "../recording";
import { chosenAlarms, shortName } from "./alarm-choice";
import { publishCanaryRun, publishCollectionReads } from "./client-metrics";
import type { Conditions, Drill } from "./drill";
import { RemediationFunction } from "./remediation-function";
import type { Responder } from "./responders";
import { SimulatedAccount } from "./simulated-account";
import { stepWords, Timetable } from "./timetable";

export interface DrillOutcome extends Throttling {
  recording: Recording;
  stateChanges: StateChange[];
  floorChanges: FloorChange[];
  /** Each capacity whose floor is not, at the end, what config and schedules say. */
  floorsLeft: string[];
  segments?: number;
  costUsd: number;
  remediationFailures: string[];
}

/** Gives alarms and auto scaling a past to look back on. */
const WARM_UP_MINUTES = 20;
const SLICE_SECONDS = 10;
/** EventBridge picks the second of a schedule. Mid-minute, a tick is neither the best case nor the worst. */
const TICK_OFFSET_MS = 30_000;

function isDue(lambda: PlannedFunction | undefined, nowMs: number): boolean {
  return lambda?.everyMinutes !== undefined && nowMs % (lambda.everyMinutes * MINUTE_MS) === TICK_OFFSET_MS;
}

function overwriteSeries(account: SimulatedAccount, drill: Drill, minute: number): void {
  const atMs = drill.startMs + minute * MINUTE_MS;
  const due = (drill.series ?? [])
    .filter(
      ({ from, until = Infinity, everyMinutes }) =>
        minute >= from && minute < until && (minute - from) % everyMinutes === 0,
    )
    .map((series) => ({ series, region: series.region ?? drill.region ?? account.planned.context.region }));
  for (const { series, region } of due) account.store.erase(region, series, atMs);
  for (const { series, region } of due) account.store.add(region, series, atMs, series.value, series.samples);
}

async function evaluateAlarms(
  account: SimulatedAccount,
  lambda: RemediationFunction,
  now: Conditions,
): Promise<StateChange[]> {
  const { planned } = account;
  const changes = account.evaluator.evaluate(account.nowMs);
  for (const { atMs, alarm, state } of changes) {
    const name = shortName(planned, alarm.name);
    account.timeline.push({ type: "alarm", atMs, alarmName: alarm.name, state, text: `${name} is ${state}` });
    for (const topic of state === "ALARM" ? alarm.alarmActions : []) {
      account.deliver(topic, `ALARM: ${name}`, alarm.description);
    }
  }
  for (const event of changes.filter(({ alarm }) => alarm.region === planned.context.region).map(stateChangeEvent)) {
    if (planned.remediation.receives(event)) await lambda.invoke(event, now.remediation);
  }
  return changes;
}

function floorsLeft({ table, nowMs }: SimulatedAccount): string[] {
  const left = table.targets.filter(({ min, scaling }) => min !== boundsAt(scaling, nowMs).min);
  return left.map(({ throughput }) => capacityWords(throughput));
}

/** Plays a drill on one table, in simulated time. Throws if one of its alarms cannot be evaluated. */
export async function play(planned: PlannedTable, drill: Drill, responder: Responder): Promise<DrillOutcome> {
  const { startMs, expect } = drill;
  const { tableName, region } = planned.context;
  const endMs = startMs + drill.minutes * MINUTE_MS;
  const assumptions = { ...DEFAULT_ASSUMPTIONS, ...drill.assume };
  const timetable = new Timetable(drill.steps);
  const named = [...(expect.fires ?? []), ...(expect.neverFires ?? [])].flatMap((one) => chosenAlarms(planned, one));
  const account = new SimulatedAccount(planned, {
    atMs: startMs - WARM_UP_MINUTES * MINUTE_MS,
    region: drill.region ?? region,
    load: timetable.at(0),
    assumptions,
    alarms: [...planned.alarms, ...named],
  });
  const lambda = new RemediationFunction(account, responder);
  const { table, timeline, store } = account;
  const stateChanges: StateChange[] = [];

  for (; ; account.nowMs += SLICE_SECONDS * 1000) {
    const atMs = account.nowMs;
    const minute = (atMs - startMs) / MINUTE_MS;
    const now = timetable.at(minute);
    if (minute === 0) table.model.resetTotals();
    for (const text of table.scale(atMs)) timeline.push({ type: "scaling", atMs, text });
    if (Number.isInteger(minute)) {
      overwriteSeries(account, drill, minute - 1);
      store.arrivedBeforeMs = atMs - assumptions.metricDelayMinutes * MINUTE_MS;
      if (minute >= 0) stateChanges.push(...(await evaluateAlarms(account, lambda, now)));
      if (atMs === endMs) break;
      publishCollectionReads(account, now);
      lambda.publishQueueDepth();
    }
    if (isDue(planned.remediation, atMs)) await lambda.invoke(scheduledEvent(atMs, region), now.remediation);
    if (isDue(planned.canary, atMs)) publishCanaryRun(account, now);
    table.model.serve(atMs, SLICE_SECONDS, now);
  }

  store.arrivedBeforeMs = Infinity;
  const steps = drill.steps.map((step) => ({
    type: "scenario" as const,
    atMs: startMs + step.minute * MINUTE_MS,
    text: stepWords(step),
  }));
  const entries = [...steps, ...timeline].filter(({ atMs }) => atMs >= startMs).sort((a, b) => a.atMs - b.atMs);
  return {
    ...table.model.throttling,
    recording: { title: drill.name, tableName, startMs, endMs, metrics: store, timeline: entries },
    stateChanges,
    floorChanges: account.services.scaling.floorChanges,
    floorsLeft: floorsLeft(account),
    segments: account.segments,
    costUsd: table.model.costUsd,
    remediationFailures: [...lambda.failures],
  };
}
