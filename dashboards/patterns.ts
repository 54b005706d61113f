import type { AlarmDefinition } from "../alarms/definition";
import { hoursSinceSweep, inKilobytes, SWEEPER_PERIOD_SECONDS, sweeperErrors } from "../alarms/patterns";
import { filled, inMegabytes, perMinute, signal } from "../alarms/signal";
import type { TableContext } from "../model/context";
import { metric } from "../model/metrics/catalogue";
import { sweeperPace } from "../model/patterns";
import type { Widget } from "./body";
import { drawer } from "./features";
import { type Line, line, section } from "./widgets";

type Sampled = "EntityPartBytes" | "LargeValueBytes" | "ShardGatherTime" | "FeedRebuildTime";

/** A row for each pattern that the table uses. */
export function patternSections(table: TableContext, alarms: AlarmDefinition[]): Widget[] {
  const { tableName: TableName, spec } = table;
  const draw = drawer(table, alarms);
  const spread = (name: Sampled, shape?: (id: string) => string): Line[] =>
    (["Average", "Maximum"] as const).map((stat) => {
      const source = metric(name, { TableName }, stat);
      return line(stat, shape ? signal(source, shape) : source);
    });
  const rate = (name: Sampled, title: string): Widget =>
    draw(name, title, "a minute", [line(title, signal(metric(name, { TableName }, "SampleCount"), perMinute))]);
  const row = (isOn: unknown, heading: string, graphs: Widget[]): Widget[] => (isOn ? section(heading, graphs) : []);
  return [
    ...row(spec.entities, "Split entities", [
      draw("entityPartSize", "Size of parts written", "KB", spread("EntityPartBytes", inKilobytes)),
      rate("EntityPartBytes", "Parts written"),
    ]),
    ...row(spec.largeValues, "Large values", [
      draw("valueSize", "Size of values written", "MB", spread("LargeValueBytes", inMegabytes)),
      rate("LargeValueBytes", "Values written"),
      draw("corruptValues", "Corrupt values", "reads", [
        line("Failed reads", signal(metric("CorruptValues", { TableName }, "Sum"), filled)),
      ]),
    ]),
    ...row(spec.sharding, "Sharded keys", [
      draw("gatherTime", "Time to gather a page", "ms", spread("ShardGatherTime")),
      rate("ShardGatherTime", "Pages gathered"),
      draw("hotShards", "Writes lost to hot shards", "writes a minute", [
        line("Failed writes", signal(metric("HotShardWrites", { TableName }, "Sum"), perMinute)),
      ]),
    ]),
    ...row(spec.feeds, "Feeds", [
      draw("rebuildTime", "Time to rebuild a feed", "ms", spread("FeedRebuildTime")),
      rate("FeedRebuildTime", "Feeds rebuilt"),
      draw("feedRebuilds", "Failed rebuilds", "failures", [
        line("Failures", signal(metric("FeedRebuildFailures", { TableName }, "Sum"), filled)),
      ]),
    ]),
    ...row(sweeperPace(spec), "Sweeper", [
      draw("sweeperBehind", "Time since a clean pass", "hours", [line("Hours", hoursSinceSweep(TableName))]),
      draw("swept", "Dead versions removed", "versions", [
        line("Removed", signal(metric("SweptVersions", { TableName }, "Sum", SWEEPER_PERIOD_SECONDS), filled)),
      ]),
      draw("sweeperFailing", "Failed sweeper runs", "runs", [line("Failed", sweeperErrors(table))]),
    ]),
  ];
}
