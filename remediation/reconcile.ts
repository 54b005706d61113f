import type { MetricAlarm } from "@aws-sdk/client-cloudwatch";
import { settleAtOnce } from "../client/core/limiter";
import type { TableContext } from "../model/context";
import { keeperId } from "../model/names";
import {
  type Action,
  isEmptyState,
  type Pause,
  pauseInForce,
  type RemediationRecords,
  type StateRecord,
} from "../model/remediation-records";
import { controlStoreOf, type TableContexts } from "./control-table";
import { pagesDelivered } from "./decide/incident";
import type { Invocation, InvocationReport, MetricValue } from "./invocation";
import { type FiringAlarm, firingOn, isAlarmOf, readAlarms, UNLISTED, unlistedAmong } from "./observe/alarms";
import { reconcileTable } from "./reconcile-table";
import { StateStore } from "./state-store";

const TABLES_AT_ONCE = 8;
const CHANGES: Action[] = ["raised", "put-back", "restored", "segments"];

interface TableWork {
  tableName: string;
  table?: TableContext;
  alarms: FiringAlarm[];
  stored?: StateRecord | Error;
}

interface TableReport extends Pick<InvocationReport, "history" | "failures"> {
  pagesDelivered: boolean;
  leases: number;
}

/** A raised segment count alone needs a look only now and then. */
function isDue(stored: TableWork["stored"], nowMs: number): boolean {
  if (!stored || stored instanceof Error) return stored !== undefined;
  const { segments, ...rest } = stored.state;
  return !isEmptyState(rest) || !segments || segments.pending !== undefined || nowMs >= segments.reviewAtMs;
}

/** One entry for each table with an alarm or a record, in the config or not, and one for alarms of no known table. */
function listWork(
  invocation: Invocation,
  config: TableContexts,
  live: MetricAlarm[],
  records: RemediationRecords,
): [TableWork[], Error[]] {
  const work = new Map<string, TableWork>(
    [...records.tables.keys()].map((tableName) => [tableName, { tableName, alarms: [] }]),
  );
  const errors = [...config.unreadable];
  for (const table of config.tables) {
    try {
      work.set(table.tableName, { tableName: table.tableName, table, alarms: firingOn(table, live) });
    } catch (cause) {
      errors.push(new Error(`The config record "${table.key}" defines no alarms. Run pulumi up --refresh.`, { cause }));
    }
  }
  const known = [...work.values()].flatMap(({ alarms }) => alarms);
  work.set(UNLISTED, { tableName: UNLISTED, alarms: unlistedAmong(live, known, invocation.settings.keeper) });
  const all = [...work.values()].map((entry) => ({ ...entry, stored: records.tables.get(entry.tableName) }));
  return [all.filter(({ alarms, stored }) => alarms.length > 0 || stored), errors];
}

async function doWork(
  invocation: Invocation,
  { tableName, table, alarms, stored }: TableWork,
  pause?: Pause,
): Promise<TableReport> {
  if (stored instanceof Error) {
    const failures = [{ tableName, error: stored }];
    return { history: [], failures, pagesDelivered: !alarms.some(({ pages }) => pages), leases: 0 };
  }
  const { leaseMinutes, dryRun } = invocation.settings;
  const nowMs = invocation.now();
  const store = new StateStore(invocation, tableName, stored);
  const situation = { tableName, table, nowMs, leaseMinutes, dryRun, pause: pauseInForce(pause, nowMs) };
  const result = store.isLocked ? undefined : await reconcileTable(invocation, store, situation, alarms);
  return {
    history: result?.history ?? [],
    failures: (result?.errors ?? []).map((error) => ({ tableName, error })),
    pagesDelivered: result?.pagesDelivered ?? pagesDelivered(store.state, alarms),
    leases: store.state.leases.filter(({ phase }) => phase === "held").length,
  };
}

function reportOf(
  invocation: Invocation,
  results: TableReport[],
  unreadable: Error[],
  sawAll: boolean,
): InvocationReport {
  const history = results.flatMap((result) => result.history);
  const failures = [...unreadable.map((error) => ({ error })), ...results.flatMap((result) => result.failures)];
  const dimensions = { Keeper: keeperId(invocation.settings.keeper) };
  const leases = results.reduce((sum, result) => sum + result.leases, 0);
  const metrics: MetricValue[] = [{ name: "RemediationFailures", dimensions, value: failures.length }];
  if (sawAll) metrics.push({ name: "RemediationLeases", dimensions, value: leases });
  if (sawAll && results.every((result) => result.pagesDelivered)) {
    metrics.push({ name: "RemediationHeartbeat", dimensions, value: 1 });
  }
  for (const { action, tableName: TableName } of history) {
    if (CHANGES.includes(action)) metrics.push({ name: "RemediationActions", dimensions: { TableName }, value: 1 });
  }
  return { history, failures, metrics };
}

/** One invocation of remediation, over every table of a Keeper. It throws only if alarms or the control table cannot be read. */
export async function reconcile(invocation: Invocation): Promise<InvocationReport> {
  const { clients, settings } = invocation;
  // Records are read first: if none has changed when we write, no other invocation has acted on anything newer than we saw.
  const records = await controlStoreOf(invocation).readRecords();
  const live = await readAlarms(clients.cloudwatch, settings.keeper);
  if (live.length === 0 && ![...records.tables.values()].some((stored) => isDue(stored, invocation.now()))) {
    return reportOf(invocation, [], [], true);
  }
  const config = await controlStoreOf(invocation).readTableContexts();
  const [work, unreadable] = listWork(invocation, config, live, records);
  // When many tables alarm at once, each event starts an invocation. If each looked at all of them, AWS would throttle us.
  const named = work.filter(({ table }) => table && invocation.alarmName && isAlarmOf(table, invocation.alarmName));
  const settled = await settleAtOnce(named.length > 0 ? named : work, TABLES_AT_ONCE, (entry) =>
    doWork(invocation, entry, records.pause),
  );
  const results = settled.map((one) =>
    one.status === "fulfilled"
      ? one.value
      : { history: [], failures: [{ error: one.reason }], pagesDelivered: false, leases: 0 },
  );
  return reportOf(invocation, results, unreadable, results.length === work.length);
}
