import type { TableContext } from "../model/context";
import { OPERATIONS, type Operation } from "../model/metrics/aws";
import { type Metric, metric, SIDE_WORD, type Statistic } from "../model/metrics/catalogue";
import { SIDES } from "../model/scalable";
import type { AlarmSettings, Side } from "../model/spec";
import {
  jobOf,
  PAGE_ON,
  type PageOn,
  pageOnOf,
  pagingOfCount,
  SLOW_FACTOR,
  TICKET_SHARE,
  WAKE_UP,
  withWakingTwins,
} from "./page-on";
import { everySeries, PARTIQL_OPERATIONS } from "./partiql";
import { type AlarmVariant, alarmRow, asksFor, type Condition, layerAt, type Tuned } from "./row";
import { HEALTH_STEP } from "./runbook";
import { byName, bySide, COUNT, MILLISECONDS, narrower } from "./settings";
import { filled, highestOf, line, numbered, perMinute, type Signal, signal, sumOf } from "./signal";

interface Call {
  side?: Side;
  /** The least that its thresholds default to. Left out for single-item calls, which have the table's. */
  slower?: { averageMs: number; p99Ms: number };
  /** The alarms that it has unasked. */
  watched: Measure[];
}

type Measure = "average" | "p99";
type CallSubject = AlarmVariant & Call & { operation: Operation };

/** An alarm that the function confirms is on after one minute. This twin tests its minutes while the function is down. */
const SUSTAINED = "sustained";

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
  ExecuteStatement: { ...TRANSACTION, watched: [] },
  BatchExecuteStatement: BULK,
  ExecuteTransaction: { ...TRANSACTION, watched: [] },
};

export function latencyOf(
  TableName: string,
  Operation: Operation,
  stat: Statistic<"SuccessfulRequestLatency">,
): Metric {
  return metric("SuccessfulRequestLatency", { TableName, Operation }, stat);
}

/** Each is a billed metric, so CloudWatch alone watches only the operations that callers most often wait for. */
export const SLOW_OPERATIONS: Operation[] = [
  "GetItem",
  "Query",
  "BatchGetItem",
  "PutItem",
  "UpdateItem",
  "TransactWriteItems",
];

const DEFAULTS = {
  average: { route: "page", minutes: 3, averageMs: 9, minCalls: 100, pageOn: "auto" },
  p99: { route: "ticket", minutes: 3, p99Ms: 50, minCalls: 100 },
} as const;

function callOf({ spec }: TableContext, operation: Operation): CallSubject {
  const { side, slower, watched } = CALLS[operation];
  // Among large values, a healthy call moves items of hundreds of KB.
  const defaults = spec.largeValues && watched.length > 0 ? TRANSACTION.slower : slower;
  return { operation, side, watched, slower: slower && defaults, defaults };
}

/** Adds `isNamed` where the settings ask for this alarm in particular, which switches on one that is off by default. */
function layersFor(measure: Measure, setting: AlarmSettings, call: CallSubject): (AlarmSettings | undefined)[] {
  const threshold = measure === "average" ? "averageMs" : "p99Ms";
  const sharedMs = setting[threshold] as number | undefined;
  const shared = { ...setting, [threshold]: sharedMs && Math.max(sharedMs, call.slower?.[threshold] ?? 0) };
  const own = layerAt(setting, "operations", call.operation);
  const [forAll, forOne] = [layerAt(setting, measure), layerAt(own, measure)];
  const defaults = { ...DEFAULTS[measure], ...(call.defaults && { [threshold]: call.defaults[threshold] }) };
  const named = (asking: (AlarmSettings | undefined)[]): AlarmSettings =>
    asking.some((layer) => asksFor(layer, defaults)) ? { isNamed: true } : {};
  if (measure === "average") return [shared, forAll, own, forOne, named([own, forOne])];
  // The route `page` is the default of `latency`, so only `p99` gives it to the tail.
  const inherited = (layer: AlarmSettings = {}): AlarmSettings =>
    layer.route === "page" ? { ...layer, route: undefined } : layer;
  const asking = [call.watched.includes("p99") ? forAll : undefined, { p99Ms: own?.p99Ms }, forOne];
  return [inherited(shared), forAll, inherited(own), forOne, named(asking)];
}

/** A statistic of an operation's latency, in the minutes that pass `counts`. It is 0 in the others. */
function latencyWhen(
  { tableName }: TableContext,
  operation: Operation,
  stat: "Average" | "p99",
  counts: (callsPerMinute: string, value: string) => string,
): Signal {
  const values = numbered("value", everySeries(latencyOf(tableName, operation, stat)));
  const calls = numbered("calls", everySeries(latencyOf(tableName, operation, "SampleCount")));
  const each = Object.keys(values).map((value, i) => `IF(${counts(perMinute(`calls${i}`), value)}, ${value}, 0)`);
  return { metrics: { ...values, ...calls }, expression: highestOf(each) };
}

type AverageLimits = Tuned<{ averageMs: number; minCalls: number; pageOn: string; isNamed: boolean }>;

function latencyPageOn(table: TableContext, limits: AverageLimits, { operation, watched }: CallSubject): PageOn {
  // The function reads only the documented series, which PartiQL may not have.
  if (PARTIQL_OPERATIONS.includes(operation)) return "threshold";
  const isWatched = watched.length > 0 && (!table.monitoring || SLOW_OPERATIONS.includes(operation));
  const hasOwnThreshold = watched.length > 0 && limits.changed.includes("averageMs");
  return pageOnOf(table, limits, hasOwnThreshold || (limits.isNamed && !isWatched));
}

/** The average from which an operation's calls count as slow, unless its settings keep it out of paging by share. */
export function slowMsOf(table: TableContext, settings: AlarmSettings[], operation: Operation): number | undefined {
  const call = callOf(table, operation);
  const limits = latency.tuned({ settings }, call);
  const isByShare = limits.enabled && latencyPageOn(table, limits, call) !== "threshold";
  return isByShare ? SLOW_FACTOR * limits.averageMs : undefined;
}

function latencyCondition(table: TableContext, limits: AverageLimits, call: CallSubject): Condition | undefined {
  const { averageMs, minCalls, minutes, isNamed, changed } = limits;
  const { operation, watched, slower, name } = call;
  const pageOn = latencyPageOn(table, limits, call);
  const slowMs = SLOW_FACTOR * averageMs;
  const hasThreshold = watched.length > 0 || isNamed;
  const threshold = hasThreshold ? averageMs : slowMs;
  const test = {
    title: `${operation} latency`,
    unit: "average ms",
    alarmsWhen: hasThreshold ? ">" : ">=",
    threshold,
    meaning: `${operation} calls take over ${threshold} ms on average inside DynamoDB.`,
  } as const;
  const busy = latencyWhen(table, operation, "Average", (calls) => `${calls} >= ${minCalls}`);
  const busyOrSlow = latencyWhen(
    table,
    operation,
    "Average",
    (calls, value) => `${calls} >= ${minCalls} OR ${value} >= ${slowMs}`,
  );

  if (name === SUSTAINED) {
    const isNeeded = pageOn === "both" && hasThreshold && !table.monitoring;
    return isNeeded ? { ...test, ...busy, delivery: { by: "fallback" } } : undefined;
  }
  if (table.monitoring) {
    if (pageOn === "share" || !hasThreshold) return undefined;
    return { ...test, ...(changed.includes("minCalls") ? busy : busyOrSlow) };
  }
  if (pageOn === "threshold") return hasThreshold ? { ...test, ...busy } : undefined;
  // One stray call would often pass the low threshold of a single-item operation, so only those pay for a count.
  const average = slower ? signal(latencyOf(table.tableName, operation, "Average"), filled) : busyOrSlow;
  const waking: Condition = { ...test, ...average, ...WAKE_UP, badRequests: { cause: "slow", from: slowMs } };
  if (!hasThreshold) return waking;
  const route = pageOn === "both" ? "page" : "ticket";
  return { ...waking, route, delivery: { by: "function", confirm: { minutes, minCalls } } };
}

const OF_ONE_CALL = {
  /** Default: 9 for single-item calls. Other operations take it only if it is over their own default. */
  averageMs: MILLISECONDS,
  /** Default: 50 for single-item calls. Other operations take it only if it is over their own default. */
  p99Ms: MILLISECONDS,
  /** A minute with fewer calls does not count. The p99 needs ten times as many. */
  minCalls: COUNT,
  /** What leads to a page. Default: "auto". */
  pageOn: PAGE_ON,
  /** Only the alarms on the average. */
  average: narrower({}),
  /** Only the alarms on the 99th percentile. */
  p99: narrower({}),
};

const LATENCY_SETTINGS = { ...OF_ONE_CALL, operations: byName(OPERATIONS, OF_ONE_CALL) };

export const latency = alarmRow({
  kind: "latency",
  title: "Latency",
  watches:
    "The average time that each operation takes inside DynamoDB, in minutes with at least `minCalls` calls. By default, passing the threshold opens a ticket, and calls that take five times as long can lead to a page.",
  per: "region",
  settings: LATENCY_SETTINGS,
  defaults: { ...DEFAULTS.average, isNamed: false },
  nextStep: "Check the AWS Health Dashboard, then whether items or query results have grown.",
  steps: [
    HEALTH_STEP,
    "The metric leaves out failed calls, network time and retries, so a lack of capacity does not show here.",
    "If consumed capacity grew and the number of calls did not, items or results are larger. Look at the application's latest deploy.",
    "If neither grew, open a support case with the table, operation and times. Short timeouts with retries help meanwhile.",
    "If the new latency is by design, give the operation its own `averageMs`.",
  ],
  graph: false,
  subjects: (table: TableContext): CallSubject[] =>
    [undefined, SUSTAINED].flatMap((name) => OPERATIONS.map((operation) => ({ ...callOf(table, operation), name }))),
  layers: (setting, call) => layersFor("average", setting, call),
  condition: latencyCondition,
});

const tailLatency = alarmRow({
  kind: "tailLatency",
  title: "Tail latency",
  watches:
    "The 99th percentile of single-item calls, and of Query with a default of 150 ms. It needs ten times " +
    "`minCalls`, since with fewer than 1,000 calls a p99 is one or two stray calls.",
  per: "region",
  settings: LATENCY_SETTINGS,
  defaults: { ...DEFAULTS.p99, isNamed: false },
  nextStep: "Look for a few very large items or query results, and check the AWS Health Dashboard.",
  steps: [
    "Brief spikes are normal for DynamoDB. If they last and the average is steady, give callers a short timeout and a retry.",
  ],
  setting: "latency",
  graph: false,
  subjects: (table: TableContext) => OPERATIONS.map((operation) => callOf(table, operation)),
  layers: (setting, call) => layersFor("p99", setting, call),
  condition: (table, { p99Ms, minCalls, minutes, isNamed, changed }, { operation, watched }) => {
    if (!isNamed && (table.monitoring || !watched.includes("p99"))) return undefined;
    // Each metric in an alarm is billed all month. The function fetches the count only while the alarm is on.
    const isConfirmed =
      !table.monitoring &&
      !PARTIQL_OPERATIONS.includes(operation) &&
      !["route", "minutes", "minCalls"].some((name) => changed.includes(name));
    return {
      ...(isConfirmed
        ? {
            ...signal(latencyOf(table.tableName, operation, "p99"), filled),
            delivery: { by: "function", confirm: { minutes, minCalls: 10 * minCalls } },
          }
        : latencyWhen(table, operation, "p99", (calls) => `${calls} >= ${10 * minCalls}`)),
      title: `${operation} tail latency`,
      unit: "p99 ms",
      alarmsWhen: ">",
      threshold: p99Ms,
      meaning: `The slowest 1% of ${operation} calls take over ${p99Ms} ms inside DynamoDB.`,
    };
  },
});

/** PartiQL statements count as reads, and PartiQL transactions as writes. */
export const OPERATIONS_OF: Record<Side, Operation[]> = {
  read: ["GetItem", "Query", "Scan", "BatchGetItem", "TransactGetItems", "ExecuteStatement", "BatchExecuteStatement"],
  write: ["PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "TransactWriteItems", "ExecuteTransaction"],
};

const withoutPartiQl = (side: Side): Operation[] =>
  OPERATIONS_OF[side].filter((operation) => !PARTIQL_OPERATIONS.includes(operation));

/** SystemErrors exists only by operation, and an alarm reads 10 metrics, so reads and writes each have an alarm. */
export const ERROR_OPERATIONS: Record<Side, Operation[]> = {
  read: withoutPartiQl("read"),
  write: withoutPartiQl("write"),
};

/** The operations that make most of a busy table's calls. */
const COMMON_OPERATIONS: Record<Side, Operation[]> = { read: ["GetItem", "Query"], write: ["PutItem", "UpdateItem"] };

export function systemErrorsOf(TableName: string, Operation: Operation): Metric {
  return metric("SystemErrors", { TableName, Operation }, "Sum");
}

function systemErrorsPerMinute(TableName: string, side: Side): Signal {
  const metrics = numbered(
    "e",
    ERROR_OPERATIONS[side].map((operation) => systemErrorsOf(TableName, operation)),
  );
  return { metrics, expression: `60 * ${sumOf(metrics)} / PERIOD(e0)` };
}

export const systemErrors = alarmRow({
  kind: "systemErrors",
  title: "System errors",
  watches: "HTTP 500 replies to every operation but PartiQL's, in one alarm for reads and one for writes.",
  per: "region",
  settings: bySide({ errorsPerMinute: COUNT, pageOn: PAGE_ON }),
  defaults: { route: "page", minutes: 3, errorsPerMinute: 10, pageOn: "auto" },
  nextStep: "The fault is AWS's: check the AWS Health Dashboard, and open a support case if it lists nothing.",
  steps: [
    HEALTH_STEP,
    "The SDK retries these errors, so see whether your callers are failing too.",
    "A write that returned HTTP 500 may have been applied. Check any write that is not safe to repeat.",
    {
      text: "If the table has replicas, send traffic to another region.",
      appliesTo: ({ spec }) => spec.replicas.length > 0,
    },
  ],
  graph: {
    section: "Latency and errors",
    lines: ({ tableName }: TableContext) =>
      SIDES.map((side) => line(`${SIDE_WORD[side]} system errors`, systemErrorsPerMinute(tableName, side))),
  },
  subjects: (_table: TableContext) => withWakingTwins(SIDES.map((side) => ({ side }))),
  condition: (table, limits, subject) => {
    const [{ tableName }, { side }] = [table, subject];
    const { errorsPerMinute } = limits;
    const { pageOn, from } = pagingOfCount(table, limits, "errorsPerMinute");
    const errors = systemErrorsPerMinute(tableName, side);
    const test = {
      title: `${SIDE_WORD[side]} system errors`,
      unit: "errors a minute",
    };
    const job = jobOf(table, pageOn, subject);
    if (!job) return undefined;
    if (job === "tell") {
      const meaning = `DynamoDB is failing ${errorsPerMinute} or more ${side}s a minute with internal errors.`;
      return { ...test, ...errors, alarmsWhen: ">=", threshold: errorsPerMinute, meaning };
    }
    // A very busy table always has a few errors, and would keep the function fetching metrics all month. Counting only
    // some of its calls can wake the function too often, but never too seldom.
    const served = numbered(
      "s",
      COMMON_OPERATIONS[side].map((operation) => latencyOf(tableName, operation, "SampleCount")),
    );
    return {
      ...test,
      ...WAKE_UP,
      badRequests: { cause: "errors", from },
      metrics: { ...errors.metrics, ...served },
      expression: `IF(${errors.expression} >= ${TICKET_SHARE} * ${sumOf(served)}, ${errors.expression}, 0)`,
      alarmsWhen: ">",
      threshold: 0,
      meaning: `DynamoDB may be failing ${100 * TICKET_SHARE}% or more of ${side}s with internal errors.`,
    };
  },
});

export const CALL_ROWS = [latency, tailLatency, systemErrors];
