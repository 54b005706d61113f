import { latencyOf } from "../alarms/calls";
import type { AlarmDefinition } from "../alarms/definition";
import { line, perMinute, perSecond, signal } from "../alarms/signal";
import type { TableContext } from "../model/context";
import { OPERATIONS, type Operation } from "../model/metrics/aws";
import { metric } from "../model/metrics/catalogue";
import type { Widget } from "./body";
import { graph, matching, thresholds } from "./widgets";

const SINGLE_ITEM: Operation[] = ["GetItem", "PutItem", "UpdateItem", "DeleteItem"];

/** Calls of many items are far slower, and would flatten the single-item lines on one graph. */
const GROUPS = {
  "Single-item": SINGLE_ITEM,
  "Multi-item": OPERATIONS.filter((operation) => !SINGLE_ITEM.includes(operation)),
};

function latencyGraph(
  { tableName, region }: TableContext,
  alarms: AlarmDefinition[],
  group: keyof typeof GROUPS,
  stat: "Average" | "p99",
): Widget {
  const kind = stat === "Average" ? "latency" : "tailLatency";
  return graph({
    title: `${group} latency, ${stat.toLowerCase()}`,
    region,
    unit: "ms",
    lines: GROUPS[group].map((operation) => line(operation, latencyOf(tableName, operation, stat))),
    marks: thresholds(GROUPS[group].flatMap((operation) => matching(alarms, { kind, region, operation }))),
  });
}

export function latencyGraphs(table: TableContext, alarms: AlarmDefinition[]): Widget[] {
  return (["Single-item", "Multi-item"] as const).flatMap((group) =>
    (["Average", "p99"] as const).map((stat) => latencyGraph(table, alarms, group, stat)),
  );
}

export function userErrorGraph(region: string): Widget {
  return graph({
    title: "User errors (account-wide)",
    region,
    unit: "errors a minute",
    lines: [line("Every table in the account and region", signal(metric("UserErrors", {}, "Sum"), perMinute))],
  });
}

export function callGraphs({ tableName: TableName, region }: TableContext): Widget[] {
  return [
    graph({
      title: "Successful calls",
      region,
      unit: "calls a second",
      // No FILL, so that operations that the table never gets draw nothing.
      lines: OPERATIONS.map((operation) =>
        line(
          operation,
          signal(latencyOf(TableName, operation, "SampleCount"), (id) => `${id} / PERIOD(${id})`),
        ),
      ),
    }),
    graph({
      title: "Refused writes",
      region,
      unit: "writes a second",
      lines: [
        line("Failed conditions", signal(metric("ConditionalCheckFailedRequests", { TableName }, "Sum"), perSecond)),
        line("Transaction conflicts", signal(metric("TransactionConflict", { TableName }, "Sum"), perSecond)),
      ],
    }),
    userErrorGraph(region),
  ];
}
