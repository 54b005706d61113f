import type { TableContext } from "../model/context";
import { type Metric, metric, type Statistic } from "../model/metrics/catalogue";
import { OPERATIONS, type Operation } from "../model/metrics/dynamodb";
import type { Side } from "../model/spec";
import { alarmRow, type Layer, layerAt, type Subject } from "./row";
import { whenBusy } from "./signal";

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

function callsFor({ spec }: TableContext, measure: Measure): CallSubject[] {
  return OPERATIONS.map((operation) => {
    const { side, slower, watched } = CALLS[operation];
    // Among large values, a healthy call moves items of hundreds of KB.
    const thresholds = spec.largeValues && watched.length > 0 ? TRANSACTION.slower : slower;
    const defaults = { ...thresholds, wanted: watched.includes(measure) };
    return { operation, side, watched, slower: slower && thresholds, defaults };
  });
}

function layersFor(measure: Measure, setting: Layer, { operation, slower }: CallSubject): (Layer | undefined)[] {
  const threshold = measure === "average" ? "averageMs" : "p99Ms";
  const sharedMs = setting[threshold] as number | undefined;
  const own = layerAt(setting, "operations", operation);
  const isAskedFor = measure === "average" ? own : (own?.p99Ms ?? own?.p99);
  return [
    { ...setting, [threshold]: sharedMs && Math.max(sharedMs, slower?.[threshold] ?? 0) },
    layerAt(setting, measure),
    isAskedFor ? { ...own, wanted: true } : own,
    layerAt(own, measure),
  ];
}

const latency = alarmRow({
  kind: "latency",
  title: "Latency",
  watches:
    "Average time inside DynamoDB, for each operation, in minutes with at least `minCalls` calls. Query defaults " +
    "to 30 ms. Transactions, PartiQL and every call to a table with `largeValues` default to 50 ms. Scan and " +
    "batches are watched only if `operations` names them.",
  defaults: { route: "page", minutes: 3, averageMs: 9, minCalls: 100, wanted: true },
  nextStep: "Check the AWS Health Dashboard, then whether items or pages have grown.",
  steps: [
    "The metric covers only calls that succeeded, without network time or retries. So a shortage of capacity shows as throttling, not here.",
    "Compare the calls graph with the capacity graphs. More units for the same calls means larger items or pages: look at the latest application deploy.",
    "If neither changed, the cause is in DynamoDB. Open a support case with the table, operation and times. Short timeouts with retries limit the harm meanwhile.",
    "If the new latency is by design, give the operation its own `averageMs`.",
  ],
  subjects: (table: TableContext) => callsFor(table, "average"),
  layers: (setting, call) => layersFor("average", setting, call),
  condition: ({ tableName }, { averageMs, minCalls, wanted }, { operation }) => {
    if (!wanted) return undefined;
    return {
      ...whenBusy(latencyOf(tableName, operation, "Average"), latencyOf(tableName, operation, "SampleCount"), minCalls),
      title: `${operation} latency`,
      unit: "average ms",
      alarmsWhen: ">",
      threshold: averageMs,
      meaning: `${operation} calls take over ${averageMs} ms on average inside DynamoDB.`,
    };
  },
});

const tailLatency = alarmRow({
  kind: "tailLatency",
  title: "Tail latency",
  watches:
    "The 99th percentile of single-item calls, and of Query with a default of 150 ms. It needs ten times " +
    "`minCalls`, since with fewer than 1,000 calls a p99 is one or two stray calls.",
  defaults: { route: "ticket", minutes: 3, p99Ms: 50, minCalls: 100, wanted: true },
  nextStep: "Look for a few very large items or pages, and check the AWS Health Dashboard.",
  steps: [
    "Brief spikes are normal for DynamoDB. If they last and the average is steady, give callers a short timeout and a retry.",
  ],
  setting: "latency",
  subjects: (table: TableContext) => callsFor(table, "p99"),
  layers: (setting, call) => layersFor("p99", setting, call),
  condition: ({ tableName }, { p99Ms, minCalls, wanted }, { operation }) => {
    if (!wanted) return undefined;
    const calls = latencyOf(tableName, operation, "SampleCount");
    return {
      ...whenBusy(latencyOf(tableName, operation, "p99"), calls, 10 * minCalls),
      title: `${operation} tail latency`,
      unit: "p99 ms",
      alarmsWhen: ">",
      threshold: p99Ms,
      meaning: `The slowest 1% of ${operation} calls take over ${p99Ms} ms inside DynamoDB.`,
    };
  },
});

export const LATENCY_ROWS = [latency, tailLatency];
