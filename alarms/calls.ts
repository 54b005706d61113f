import type { TableContext } from "../model/context";
import { OPERATIONS, type Operation } from "../model/metrics/aws";
import { type Metric, metric, SIDE_WORD, type Statistic } from "../model/metrics/catalogue";
import { SIDES } from "../model/scalable";
import type { AlarmSettings, Side } from "../model/spec";
import { HARMLESS_SHARE, judgementOf, SLOW_FACTOR, WAKE_UP } from "./harm";
import { alarmRow, layerAt, type Subject } from "./row";
import { byName, bySide, COUNT, MILLISECONDS, narrower } from "./settings";
import { filled, line, perMinute, type Signal, signal, whenBusy } from "./signal";

interface Call {
  side?: Side;
  /** The least that its thresholds default to. Left out for single-item calls, which have the table's. */
  slower?: { averageMs: number; p99Ms: number };
  /** The alarms that it has unasked. */
  watched: Measure[];
}

type Measure = "average" | "p99";
type CallSubject = Subject & Call & { operation: Operation };

const SINGLE: Call = { watched: ["average", "p99"] };
const TRANSACTION: Call = { slower: { averageMs: 50, p99Ms: 250 }, watched: ["average"] };
/** These take as long as their size demands, so only the user knows what is slow. */
const BULK: Call = { slower: { averageMs: 100, p99Ms: 500 }, watched: [] };

const CALLS: Record<Operation, Call> = {
  GetItem: { ...SINGLE, side: "read" },
  PutItem: { ...SINGLE, side: "write" },
  UpdateItem: { ...SINGLE, side: "write" },
  DeleteItem: { ...SINGLE, side: "write" },
  Query: { ...SINGLE, side: "read", slower: { averageMs: 30, p99Ms: 150 } },
  Scan: { ...BULK, side: "read" },
  BatchGetItem: { ...BULK, side: "read" },
  BatchWriteItem: { ...BULK, side: "write" },
  TransactGetItems: { ...TRANSACTION, side: "read" },
  TransactWriteItems: { ...TRANSACTION, side: "write" },
  ExecuteStatement: TRANSACTION,
  BatchExecuteStatement: BULK,
  ExecuteTransaction: TRANSACTION,
};

export function latencyOf(
  TableName: string,
  Operation: Operation,
  stat: Statistic<"SuccessfulRequestLatency">,
): Metric {
  return metric("SuccessfulRequestLatency", { TableName, Operation }, stat);
}

function callsFor({ spec, monitoring }: TableContext, measure: Measure): CallSubject[] {
  return OPERATIONS.map((operation) => {
    const { side, slower, watched } = CALLS[operation];
    // Among large values, a healthy call moves items of hundreds of KB.
    const thresholds = spec.largeValues && watched.length > 0 ? TRANSACTION.slower : slower;
    const defaults = { ...thresholds, wanted: watched.includes(measure) && !(monitoring && measure === "p99") };
    return { operation, side, watched, slower: slower && thresholds, defaults };
  });
}

function layersFor(
  measure: Measure,
  setting: AlarmSettings,
  { operation, slower, watched }: CallSubject,
): (AlarmSettings | undefined)[] {
  const threshold = measure === "average" ? "averageMs" : "p99Ms";
  const sharedMs = setting[threshold] as number | undefined;
  const own = layerAt(setting, "operations", operation);
  const isAskedFor = measure === "average" ? own : (own?.p99Ms ?? own?.p99);
  return [
    { ...setting, [threshold]: sharedMs && Math.max(sharedMs, slower?.[threshold] ?? 0) },
    layerAt(setting, measure),
    // With `monitoring: alarms` a p99 has no alarm until `p99` asks for one.
    measure === "p99" && watched.includes(measure) && setting.p99 ? { wanted: true } : undefined,
    isAskedFor ? { ...own, wanted: true } : own,
    layerAt(own, measure),
  ];
}

const OF_ONE_CALL = {
  /** Default: 9 for single-item calls. Other operations take it only if it is over their own default. */
  averageMs: MILLISECONDS,
  /** Default: 50 for single-item calls. Other operations take it only if it is over their own default. */
  p99Ms: MILLISECONDS,
  /** A minute with fewer calls does not count. The p99 needs ten times as many. */
  minCalls: COUNT,
  /** Only the alarms on the average. */
  average: narrower({}),
  /** Only the alarms on the 99th percentile. */
  p99: narrower({}),
};

const LATENCY_SETTINGS = { ...OF_ONE_CALL, operations: byName(OPERATIONS, OF_ONE_CALL) };

const latency = alarmRow({
  kind: "latency",
  title: "Latency",
  watches:
    "Average time inside DynamoDB, for each operation, in minutes with at least `minCalls` calls. Query defaults " +
    "to 30 ms. Transactions, PartiQL and every call to a table with `largeValues` default to 50 ms. Scan and " +
    "batches default to 100 ms, and count only from five times that unless `operations` names them.",
  per: "region",
  settings: LATENCY_SETTINGS,
  defaults: { route: "page", minutes: 3, averageMs: 9, minCalls: 100, wanted: true },
  whenUnset: "a ticket, and paged by harm",
  nextStep: "Check the AWS Health Dashboard, then whether items or pages have grown.",
  steps: [
    "The metric covers only calls that succeeded, without network time or retries. So a shortage of capacity shows as throttling, not here.",
    "Compare the calls graph with the capacity graphs. More units for the same calls means larger items or pages: look at the latest application deploy.",
    "If neither changed, the cause is in DynamoDB. Open a support case with the table, operation and times. Short timeouts with retries limit the harm meanwhile.",
    "If the new latency is by design, give the operation its own `averageMs`.",
  ],
  graph: false,
  subjects: (table: TableContext) => callsFor(table, "average"),
  layers: (setting, call) => layersFor("average", setting, call),
  condition: (
    { tableName, monitoring },
    { averageMs, minCalls, minutes, wanted, given },
    { operation, watched, slower },
  ) => {
    const slowMs = SLOW_FACTOR * averageMs;
    const { harm, byHarmAlone } = "minCalls" in given ? {} : judgementOf(given, "slow", slowMs, "averageMs" in given);
    const [value, calls] = [latencyOf(tableName, operation, "Average"), latencyOf(tableName, operation, "SampleCount")];
    const threshold = wanted ? averageMs : slowMs;
    const test = {
      title: `${operation} latency`,
      unit: "average ms",
      alarmsWhen: wanted ? ">" : ">=",
      threshold,
      meaning: `${operation} calls take over ${threshold} ms on average inside DynamoDB.`,
    } as const;
    // One stray call would often pass the low threshold of a single-item operation, so only those pay for a count.
    const expression = `IF(${perMinute("calls")} >= ${minCalls} OR value >= ${slowMs}, value, 0)`;
    if (monitoring && !("minCalls" in given)) {
      // Each metric is billed, so the rarer operations have no count, and alarm only once they are slow at any rate.
      if (wanted && (!slower || operation === "Query" || "wanted" in given))
        return { ...test, metrics: { value, calls }, expression };
      const meaning = `${operation} calls take ${slowMs} ms or more on average inside DynamoDB.`;
      const isPartiQl = CALLS[operation].side === undefined;
      return isPartiQl
        ? undefined
        : { ...test, ...signal(value, filled), alarmsWhen: ">=", threshold: slowMs, meaning };
    }
    if (!harm) return wanted ? { ...test, ...whenBusy(value, calls, minCalls) } : undefined;
    if (!wanted) return { ...test, ...signal(value, filled), ...WAKE_UP, harm, byHarmAlone: true };
    return {
      ...test,
      ...(slower ? signal(value, filled) : { metrics: { value, calls }, expression }),
      ...WAKE_UP,
      harm,
      confirm: { minutes, minCalls },
      route: byHarmAlone && watched.length > 0 ? "ticket" : "page",
    };
  },
});

const tailLatency = alarmRow({
  kind: "tailLatency",
  title: "Tail latency",
  watches:
    "The 99th percentile of single-item calls, and of Query with a default of 150 ms. It needs ten times " +
    "`minCalls`, since with fewer than 1,000 calls a p99 is one or two stray calls.",
  per: "region",
  settings: LATENCY_SETTINGS,
  defaults: { route: "ticket", minutes: 3, p99Ms: 50, minCalls: 100, wanted: true },
  nextStep: "Look for a few very large items or pages, and check the AWS Health Dashboard.",
  steps: [
    "Brief spikes are normal for DynamoDB. If they last and the average is steady, give callers a short timeout and a retry.",
  ],
  setting: "latency",
  graph: false,
  subjects: (table: TableContext) => callsFor(table, "p99"),
  layers: (setting, call) => layersFor("p99", setting, call),
  condition: ({ tableName }, { p99Ms, minCalls, minutes, wanted, given }, { operation }) => {
    if (!wanted) return undefined;
    const [value, calls] = [latencyOf(tableName, operation, "p99"), latencyOf(tableName, operation, "SampleCount")];
    // Each metric in an alarm is billed all month. The function fetches the count only while the alarm is on.
    const isPlain = ["route", "minutes", "minCalls"].some((name) => name in given);
    return {
      ...(isPlain
        ? whenBusy(value, calls, 10 * minCalls)
        : { ...signal(value, filled), confirm: { minutes, minCalls: 10 * minCalls } }),
      title: `${operation} tail latency`,
      unit: "p99 ms",
      alarmsWhen: ">",
      threshold: p99Ms,
      meaning: `The slowest 1% of ${operation} calls take over ${p99Ms} ms inside DynamoDB.`,
    };
  },
});

/** SystemErrors exists only by operation. There are 13, and an alarm reads 10 metrics, so each side has its own. */
export const OPERATIONS_OF: Record<Side, Operation[]> = {
  read: ["GetItem", "Query", "Scan", "BatchGetItem", "TransactGetItems", "ExecuteStatement", "BatchExecuteStatement"],
  write: ["PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "TransactWriteItems", "ExecuteTransaction"],
};

export function systemErrorsOf(TableName: string, Operation: Operation): Metric {
  return metric("SystemErrors", { TableName, Operation }, "Sum");
}

function systemErrorsPerMinute(TableName: string, side: Side): Signal {
  const sources = OPERATIONS_OF[side].map((Operation, i) => [`e${i}`, systemErrorsOf(TableName, Operation)] as const);
  return {
    metrics: Object.fromEntries(sources),
    expression: `60 * (${sources.map(([id]) => filled(id)).join(" + ")}) / PERIOD(e0)`,
  };
}

const systemErrors = alarmRow({
  kind: "systemErrors",
  title: "System errors",
  watches:
    "HTTP 500 replies to all 13 operations, in one alarm for reads and one for writes. PartiQL statements count " +
    "as reads and PartiQL transactions as writes.",
  per: "region",
  settings: bySide({ errorsPerMinute: COUNT }),
  defaults: { route: "page", minutes: 3, errorsPerMinute: 10 },
  whenUnset: "paged by harm",
  nextStep: "The fault is AWS's: check the AWS Health Dashboard, and open a support case if it lists nothing.",
  steps: [
    "The SDK retries these, so see whether your callers are failing too.",
    "A write that returned 500 may have been applied. Check any write that is not safe to repeat.",
    "If the table has replicas, send traffic to another region.",
  ],
  graph: {
    section: "Latency and errors",
    lines: ({ tableName }: TableContext) =>
      SIDES.map((side) => line(`${SIDE_WORD[side]} system errors`, systemErrorsPerMinute(tableName, side))),
  },
  subjects: (_table: TableContext) => SIDES.map((side) => ({ side })),
  condition: ({ tableName }, { errorsPerMinute, given }, { side }) => {
    const judgement = judgementOf(given, "errors", given.errorsPerMinute ?? 0, "errorsPerMinute" in given);
    const errors = systemErrorsPerMinute(tableName, side);
    const test = {
      ...judgement,
      title: `${SIDE_WORD[side]} system errors`,
      unit: "errors a minute",
      alarmsWhen: ">=",
    } as const;
    if (!judgement.byHarmAlone) {
      const meaning = `DynamoDB is failing ${errorsPerMinute} or more ${side}s a minute with internal errors.`;
      return { ...test, ...errors, threshold: errorsPerMinute, meaning };
    }
    // A very busy table always has a few errors, and would keep the function fetching metrics all month.
    const served = metric(`Consumed${SIDE_WORD[side]}CapacityUnits`, { TableName: tableName }, "SampleCount");
    return {
      ...test,
      ...WAKE_UP,
      metrics: { ...errors.metrics, served },
      expression: `IF(${errors.expression} >= ${HARMLESS_SHARE} * ${perMinute("served")}, ${errors.expression}, 0)`,
      alarmsWhen: ">",
      threshold: 0,
      meaning: `DynamoDB is failing at least ${100 * HARMLESS_SHARE}% of ${side}s with internal errors.`,
    };
  },
});

export const CALL_ROWS = [latency, tailLatency, systemErrors];
