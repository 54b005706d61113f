import { SWEEPER_PERIOD_SECONDS } from "../alarms/patterns";
import type { GraphSection } from "../alarms/row";
import { filled, inMegabytes, type Line, line, perMinute, signal, statisticLines } from "../alarms/signal";
import type { TableContext } from "../model/context";
import { metric } from "../model/metrics/catalogue";
import type { Widget } from "./body";
import { graph, section } from "./widgets";

type Sampled = "EntityPartBytes" | "LargeValueBytes" | "ShardGatherTime" | "FeedRebuildTime";

/** A section for each pattern that the table uses: the graphs of its alarms, then those of its use. */
export function patternSections(
  { tableName: TableName, region }: TableContext,
  alarmGraphs: (heading: GraphSection) => Widget[],
): Widget[] {
  const draw = (title: string, unit: string, lines: Line[]): Widget => graph({ title, region, unit, lines });
  const spread = (name: Sampled, shape?: (id: string) => string): Line[] =>
    statisticLines(["Average", "Maximum"], (stat) => {
      const source = metric(name, { TableName }, stat);
      return shape ? signal(source, shape) : source;
    });
  const rate = (name: Sampled, title: string): Widget =>
    draw(title, "a minute", [line(title, signal(metric(name, { TableName }, "SampleCount"), perMinute))]);
  const swept = signal(metric("SweptVersions", { TableName }, "Sum", SWEEPER_PERIOD_SECONDS), filled);
  const ifUsed = (heading: GraphSection, ...graphs: Widget[]): Widget[] => {
    const own = alarmGraphs(heading);
    return own.length > 0 ? section(heading, [...own, ...graphs]) : [];
  };
  return [
    ...ifUsed("Split entities", rate("EntityPartBytes", "Parts written")),
    ...ifUsed(
      "Large values",
      draw("Size of values written", "MB", spread("LargeValueBytes", inMegabytes)),
      rate("LargeValueBytes", "Values written"),
    ),
    ...ifUsed(
      "Sharded keys",
      draw("Time to gather a page", "ms", spread("ShardGatherTime")),
      rate("ShardGatherTime", "Pages gathered"),
    ),
    ...ifUsed(
      "Feeds",
      draw("Time to rebuild a feed", "ms", spread("FeedRebuildTime")),
      rate("FeedRebuildTime", "Feeds rebuilt"),
    ),
    ...ifUsed("Sweeper", draw("Dead versions removed", "versions", [line("Removed", swept)])),
  ];
}
