import { paginationPercent } from "../alarms/collection";
import type { AlarmDefinition } from "../alarms/definition";
import { filled, inMegabytes, inSeconds, perMinute, signal } from "../alarms/signal";
import type { TableContext } from "../model/context";
import { kinesisMetric, metric } from "../model/metrics/catalogue";
import type { Widget } from "./body";
import { quotaGraph } from "./capacity";
import { graph, type Line, line, matching, thresholds } from "./widgets";

type Draw = (kind: string, title: string, unit: string, lines: Line[]) => Widget;

/** Draws graphs in a table's region, each with the thresholds of one kind of alarm. */
export function drawer({ region }: TableContext, alarms: AlarmDefinition[]): Draw {
  return (kind, title, unit, lines) =>
    graph({ title, region, unit, lines, marks: thresholds(matching(alarms, { kind, region })) });
}

export function collectionGraphs(table: TableContext, alarms: AlarmDefinition[]): Widget[] {
  const { tableName: TableName, spec } = table;
  if (!spec.collection) return [];
  const draw = drawer(table, alarms);
  const times = (["p50", "p99"] as const).map((stat) => line(stat, metric("CollectionReadTime", { TableName }, stat)));
  const sizes = (["p50", "p99", "Maximum"] as const).map((stat) =>
    line(stat, signal(metric("CollectionBytes", { TableName }, stat), inMegabytes)),
  );
  return [
    draw("readTime", "Whole-read time", "ms", times),
    draw("pagination", "Pagination", "% of reads", [line("Needed a second round", paginationPercent(TableName))]),
    draw("collectionSize", "Collection size", "MB", sizes),
  ];
}

export function probeGraphs(table: TableContext, alarms: AlarmDefinition[]): Widget[] {
  const success = line("Success", metric("CanaryProbeSuccess", { TableName: table.tableName }, "Minimum"));
  return table.spec.collection ? [drawer(table, alarms)("probe", "Canary probe", "1 is success", [success])] : [];
}

export function replicationGraph(table: TableContext, alarms: AlarmDefinition[], regions: string[]): Widget {
  const { tableName: TableName, region } = table;
  const lines = regions
    .filter((other) => other !== region)
    .map((ReceivingRegion) =>
      line(ReceivingRegion, signal(metric("ReplicationLatency", { TableName, ReceivingRegion }, "Average"), inSeconds)),
    );
  return drawer(table, alarms)("replicationLag", `Replication lag from ${region}`, "seconds", lines);
}

/** The graphs that follow from a table's settings, in its home region. */
export function featureGraphs(table: TableContext, alarms: AlarmDefinition[]): Widget[] {
  const { tableName: TableName, spec, subscriberFunctions } = table;
  const draw = drawer(table, alarms);
  const ages = Object.entries(subscriberFunctions).map(([name, FunctionName]) =>
    line(name, signal(metric("IteratorAge", { FunctionName }, "Maximum"), inSeconds)),
  );
  return [
    draw("remediation", "Remediation's changes", "changes", [
      line("Changes", signal(metric("RemediationActions", { TableName }, "Sum"), filled)),
    ]),
    !spec.capacity && quotaGraph(table, alarms),
    spec.ttl &&
      draw("ttlDeletions", "TTL deletions", "items a minute", [
        line("Deleted", signal(metric("TimeToLiveDeletedItemCount", { TableName }, "Sum"), perMinute)),
      ]),
    ages.length > 0 && draw("streamAge", "Stream age", "seconds", ages),
    spec.kinesis &&
      draw("kinesisAge", "Kinesis backlog", "seconds", [
        line("Oldest", signal(kinesisMetric("AgeOfOldestUnreplicatedRecord", TableName, "Maximum"), inSeconds)),
      ]),
    spec.kinesis &&
      draw("kinesisFailures", "Kinesis losses", "records", [
        line("Lost", signal(kinesisMetric("FailedToReplicateRecordCount", TableName, "Sum"), filled)),
      ]),
  ].filter((widget) => typeof widget === "object");
}
