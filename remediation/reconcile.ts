import type { MetricAlarm } from "@aws-sdk/client-cloudwatch";
import { Sema } from "async-sema";
import type { TableContext } from "../model/context";
import { keeperId } from "../model/names";
import { type Action, isEmptyState, type Pause, pauseInForce } from "../model/remediation-records";
import { pagesAreOut } from "./decide/incident";
import { type FiringAlarm, firingOn, isAlarmOf, readAlarms, UNLISTED, unlistedAmong } from "./observe/alarms";
import type { MetricValue, Run, RunReport } from "./run";
import { readRecords, StateStore, type StoredRecords, type StoredState } from "./state-store";
import { readTableContexts, type TableContexts } from "./table-contexts";
import { tend } from "./tend";

const TABLES_AT_ONCE = 8;
const CHANGES: Action[] = ["raised", "put-back", "restored", "segments"];

interface Job {
  tableName: string;
  table?: TableContext;
  alarms: FiringAlarm[];
  stored?: StoredState | Error;
}

interface Result extends Pick<RunReport, "history" | "failures"> {
  pagesAreOut: boolean;
  leases: number;
}

/** A raised segment count alone needs a look only now and then. */
function isDue(stored: Job["stored"], nowMs: number): boolean {
  if (!stored || stored instanceof Error) return stored !== undefined;
  const { segments, ...rest } = stored.state;
  return !isEmptyState(rest) || !segments || segments.pending !== undefined || nowMs >= segments.reviewAtMs;
}

/** A job for each table with an alarm or a record, in the config or not, and one for alarms of no known table. */
function jobsOf(run: Run, config: TableContexts, live: MetricAlarm[], records: StoredRecords): [Job[], Error[]] {
  const jobs = new Map<string, Job>(
    [...records.tables.keys()].map((tableName) => [tableName, { tableName, alarms: [] }]),
  );
  const errors = [...config.unreadable];
  for (const table of config.tables) {
    try {
      jobs.set(table.tableName, { tableName: table.tableName, table, alarms: firingOn(table, live) });
    } catch (cause) {
      errors.push(new Error(`The config record "${table.key}" defines no alarms. Run pulumi up --refresh.`, { cause }));
    }
  }
  const known = [...jobs.values()].flatMap(({ alarms }) => alarms);
  jobs.set(UNLISTED, { tableName: UNLISTED, alarms: unlistedAmong(live, known, run.settings.keeper) });
  const all = [...jobs.values()].map((job) => ({ ...job, stored: records.tables.get(job.tableName) }));
  return [all.filter(({ alarms, stored }) => alarms.length > 0 || stored), errors];
}

async function work(run: Run, { tableName, table, alarms, stored }: Job, pause?: Pause): Promise<Result> {
  if (stored instanceof Error) {
    const failures = [{ tableName, error: stored }];
    return { history: [], failures, pagesAreOut: !alarms.some(({ pages }) => pages), leases: 0 };
  }
  const { leaseMinutes, dryRun } = run.settings;
  const nowMs = run.now();
  const store = new StateStore(run, tableName, stored);
  const situation = { tableName, table, nowMs, leaseMinutes, dryRun, pause: pauseInForce(pause, nowMs) };
  const tended = store.isBusy ? undefined : await tend(run, store, situation, alarms);
  return {
    history: tended?.history ?? [],
    failures: (tended?.errors ?? []).map((error) => ({ tableName, error })),
    pagesAreOut: tended?.pagesAreOut ?? pagesAreOut(store.state, alarms),
    leases: store.state.leases.filter(({ phase }) => phase === "held").length,
  };
}

function reportOf(run: Run, results: Result[], unreadable: Error[], sawAll: boolean): RunReport {
  const history = results.flatMap((result) => result.history);
  const failures = [...unreadable.map((error) => ({ error })), ...results.flatMap((result) => result.failures)];
  const dimensions = { Keeper: keeperId(run.settings.keeper) };
  const leases = results.reduce((sum, result) => sum + result.leases, 0);
  const metrics: MetricValue[] = [{ name: "RemediationFailures", dimensions, value: failures.length }];
  if (sawAll) metrics.push({ name: "RemediationLeases", dimensions, value: leases });
  if (sawAll && results.every((result) => result.pagesAreOut)) {
    metrics.push({ name: "RemediationHeartbeat", dimensions, value: 1 });
  }
  for (const { action, tableName: TableName } of history) {
    if (CHANGES.includes(action)) metrics.push({ name: "RemediationActions", dimensions: { TableName }, value: 1 });
  }
  return { history, failures, metrics };
}

/** One run of remediation, over every table of a Keeper. It throws only if alarms or the control table cannot be read. */
export async function reconcile(run: Run): Promise<RunReport> {
  const { clients, settings } = run;
  // Records are read first: if none has changed when we write, no other run has acted on anything newer than we saw.
  const records = await readRecords(clients.dynamodb, settings.controlTable);
  const live = await readAlarms(clients.cloudwatch, settings.keeper);
  if (live.length === 0 && ![...records.tables.values()].some((stored) => isDue(stored, run.now()))) {
    return reportOf(run, [], [], true);
  }
  const config = await readTableContexts(clients.dynamodb, settings.controlTable);
  const [jobs, unreadable] = jobsOf(run, config, live, records);
  // When many tables alarm at once, each event starts a run. If each looked at all of them, AWS would throttle us.
  const named = jobs.filter(({ table }) => table && run.alarmName && isAlarmOf(table, run.alarmName));
  const slots = new Sema(TABLES_AT_ONCE);
  const results = await Promise.all(
    (named.length > 0 ? named : jobs).map(async (job) => {
      await slots.acquire();
      return work(run, job, records.pause).finally(() => slots.release());
    }),
  );
  return reportOf(run, results, unreadable, results.length === jobs.length);
}
