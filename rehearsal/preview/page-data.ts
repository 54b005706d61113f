import MarkdownIt from "markdown-it";
import type { DashboardBody, PlacedWidget } from "../../dashboards/body";
import { code } from "../../dashboards/widgets";
import type { TableContext } from "../../model/context";
import { alarmPrefix, overviewDashboardName, tableDashboardName } from "../../model/names";
import { outputsOf, type PlannedResource } from "../../plan/planned-resource";
import { readStack } from "../../plan/stack";
import { MetricStore } from "../cloudwatch/metric-store";
import type { Recording } from "../recording";
import { graphPoints, optionsOf, type Points } from "./series";

/** Each run draws the overview's line for every table, which would grow as the square of a large stack. */
const MAX_TABLES_FOR_OVERVIEW = 10;

interface View {
  label: string;
  dashboard: string;
  /** For each widget, the places in `PageData.points` of its lines. */
  lines: number[][];
}

interface RecordingData extends Pick<Recording, "title" | "tableName" | "startMs" | "endMs" | "timeline"> {
  /** What every alarm's name starts with, and tiles leave out. */
  alarmPrefix: string;
  views: View[];
}

/** All that the page's script draws. */
export interface PageData {
  runs: RecordingData[];
  dashboards: Record<string, object[]>;
  /** Each different line once. Most are flat, and many runs share them. */
  points: Points[];
}

/** It escapes HTML and refuses script links, so a user's text stays text. */
const markdown = new MarkdownIt();

/** A `transform` hook can add any widget, such as a log query or a SEARCH. One that cannot be drawn says why. */
function supported(widget: PlacedWidget): PlacedWidget {
  try {
    if (widget.type === "metric") graphPoints(widget.properties, { metrics: new MetricStore(), startMs: 0, endMs: 0 });
    if (["metric", "text", "alarm"].includes(widget.type)) return widget;
    throw new Error(`It is a ${widget.type} widget.`);
  } catch (error) {
    return { ...widget, type: "text", properties: { markdown: `Not drawn here. ${code((error as Error).message)}` } };
  }
}

function drawable(widget: PlacedWidget): object {
  if (widget.type === "text") {
    const { markdown: source, background } = widget.properties;
    return { ...widget, properties: { html: markdown.render(source), background } };
  }
  if (widget.type === "alarm") return widget;
  const metrics = widget.properties.metrics.flatMap((row) => {
    const { label = row[1], color, visible = true } = optionsOf(row);
    return visible ? { label, color } : [];
  });
  return { ...widget, properties: { ...widget.properties, metrics } };
}

export function pageData(resources: PlannedResource[], recordings: Recording[]): PageData {
  const planned = outputsOf<{ dashboardName: string; dashboardBody: string }>(resources, "Dashboard");
  const bodies = new Map(planned.map((one) => [one.dashboardName, one.dashboardBody]));
  const tables = new Map(readStack(resources).tables.map(({ context }) => [context.tableName, context]));
  const data: PageData = { runs: [], dashboards: {}, points: [] };
  const places = new Map<string, number>();

  const placeOf = (points: Points): number => {
    const key = JSON.stringify(points);
    if (!places.has(key)) places.set(key, data.points.push(points) - 1);
    return places.get(key) as number;
  };
  const view = (recording: Recording, label: string, dashboard: string): View[] => {
    const body = bodies.get(dashboard);
    if (!body) return [];
    const widgets = (JSON.parse(body) as DashboardBody).widgets.map(supported);
    data.dashboards[dashboard] ??= widgets.map(drawable);
    const lines = widgets.map((one) =>
      one.type === "metric" ? graphPoints(one.properties, recording).map(placeOf) : [],
    );
    return [{ label, dashboard, lines }];
  };
  const viewsOf = (recording: Recording, { keeper, key }: TableContext): View[] => [
    ...view(recording, "Table", tableDashboardName(keeper, key)),
    ...(tables.size <= MAX_TABLES_FOR_OVERVIEW ? view(recording, "Overview", overviewDashboardName(keeper)) : []),
  ];

  for (const recording of recordings) {
    const { title, tableName, startMs, endMs, timeline } = recording;
    const table = tables.get(tableName);
    if (!table) throw new Error(`Cannot draw "${title}": the stack has no table named ${tableName}.`);
    const views = viewsOf(recording, table);
    data.runs.push({ title, tableName, startMs, endMs, timeline, alarmPrefix: alarmPrefix(table.keeper), views });
  }
  return data;
}
