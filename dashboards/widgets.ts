import type { AlarmDefinition, MetricAlarmDefinition } from "../alarms/definition";
import type { AlarmRow, GraphSection } from "../alarms/row";
import type { Line } from "../alarms/signal";
import type { Insight, Metric } from "../model/metrics/catalogue";
import { type ArnScope, COLUMNS, type Mark, type SeriesOptions, type SeriesRow, type Widget } from "./body";

export const COLORS = { page: "#d62728", ticket: "#ff7f0e", limit: "#7f7f7f", used: "#1f77b4", provided: "#2ca02c" };

const PERIOD_SECONDS = 60;
const GRAPH_HEIGHT = 6;
const GRAPHS_PER_ROW = 4;
const MAX_ALARMS_PER_WIDGET = 100;

function sourceRow(source: Metric | Insight, options: SeriesOptions): SeriesRow {
  if ("expression" in source) return [{ ...source, ...options }];
  const { namespace, metricName, dimensions, stat, period } = source;
  return [
    namespace,
    metricName,
    ...Object.entries(dimensions).flat(),
    { stat, ...(period !== PERIOD_SECONDS && { period }), ...options },
  ];
}

function seriesRows({ label, source, color }: Line, position: number): SeriesRow[] {
  const id = `s${position}`;
  if (!("metrics" in source)) return [sourceRow(source, { id, label, color })];
  // Ids are shared by a whole graph, and only they start with a small letter.
  const expression = source.expression.replace(/\b[a-z]\w*/g, (inner) => `${id}_${inner}`);
  return [
    [{ id, label, expression, color }],
    ...Object.entries(source.metrics).map(([inner, one]) => sourceRow(one, { id: `${id}_${inner}`, visible: false })),
  ];
}

export interface Graph {
  title: string;
  region: string;
  unit: string;
  lines: Line[];
  /** Horizontal lines, such as those of `thresholds`. */
  marks?: Mark[];
}

export function graph({ title, region, unit, lines, marks = [] }: Graph): Widget {
  return {
    type: "metric",
    width: COLUMNS / GRAPHS_PER_ROW,
    height: GRAPH_HEIGHT,
    properties: {
      title,
      region,
      view: "timeSeries",
      period: PERIOD_SECONDS,
      metrics: lines.flatMap(seriesRows),
      yAxis: { left: { min: 0, label: unit, showUnits: false } },
      ...(marks.length > 0 && { annotations: { horizontal: marks } }),
    },
  };
}

/** The metric alarms that have each of the given values. `index: undefined` picks the table's own. */
export function matching(alarms: AlarmDefinition[], wanted: Partial<MetricAlarmDefinition>): MetricAlarmDefinition[] {
  const keys = Object.keys(wanted) as (keyof MetricAlarmDefinition)[];
  return alarms
    .filter((alarm) => alarm.type === "metric")
    .filter((one) => keys.every((key) => one[key] === wanted[key]));
}

/** A line for each threshold of these alarms, which says where it sends. */
export function thresholds(alarms: MetricAlarmDefinition[]): Mark[] {
  const groups = new Map<string, MetricAlarmDefinition[]>();
  for (const alarm of alarms) {
    const key = `${alarm.route} ${alarm.delivery.by === "nobody"} ${alarm.threshold}`;
    groups.set(key, [...(groups.get(key) ?? []), alarm]);
  }
  return [...groups.values()].flatMap(([first, ...rest]) => {
    if (!first) return [];
    const which = `: ${first.operation ?? first.index ?? first.title}${rest.length > 0 ? ` and ${rest.length} more` : ""}`;
    const when = first.comparisonOperator === "LessThanThreshold" ? `${first.route} below` : first.route;
    if (first.badRequests && first.delivery.by === "nobody")
      return { value: first.threshold, label: `wakes remediation${groups.size > 1 ? which : ""}`, color: COLORS.limit };
    return { value: first.threshold, label: when + (groups.size > 1 ? which : ""), color: COLORS[first.route] };
  });
}

/** Draws the graphs that these rows ask for under a heading. Those that name no heading go under `otherwise`. */
export function rowGraphs<Context>(
  rows: AlarmRow<Context>[],
  context: Context,
  { region, alarms, otherwise }: { region: string; alarms: AlarmDefinition[]; otherwise: GraphSection },
): (heading: GraphSection) => Widget[] {
  const drawn = rows.map((row) => ({ kind: row.kind, own: row.draw(context) }));
  return (heading) =>
    drawn.flatMap(({ kind, own }) =>
      own && (own.section ?? otherwise) === heading
        ? graph({ ...own, region, marks: thresholds(matching(alarms, { kind, region })) })
        : [],
    );
}

/** A heading and its graphs, spread evenly over whole rows. Nothing, if there are no graphs. */
export function section(heading: string, graphs: Widget[]): Widget[] {
  if (graphs.length === 0) return [];
  const perRow = Math.ceil(graphs.length / Math.ceil(graphs.length / GRAPHS_PER_ROW));
  return [banner(`## ${heading}`), ...graphs.map((widget) => ({ ...widget, width: COLUMNS / perRow }))];
}

export function banner(markdown: string, height = 1): Widget {
  return { type: "text", width: COLUMNS, height, properties: { markdown, background: "transparent" } };
}

/** A user's name in Markdown, where it stays text. */
export function code(name: string): string {
  return `\`${name.replace(/[`\s]/g, " ")}\``;
}

export interface AlarmList {
  title: string;
  alarms: AlarmDefinition[];
  account: ArnScope;
  width: number;
  height: number;
  /** Shows only those that are on. */
  firingOnly?: boolean;
}

/** As many widgets as the alarms need, and none for no alarms. */
export function alarmList({ title, alarms, account, width, height, firingOnly }: AlarmList): Widget[] {
  const arns = alarms.map(
    ({ region, name }) => `arn:${account.partition}:cloudwatch:${region}:${account.accountId}:alarm:${name}`,
  );
  const count = Math.ceil(arns.length / MAX_ALARMS_PER_WIDGET);
  return Array.from({ length: count }, (_, i) => ({
    type: "alarm",
    width: Math.max(4, Math.floor(width / count)),
    height,
    properties: {
      title: count > 1 ? `${title} (${i + 1} of ${count})` : title,
      alarms: arns.slice(i * MAX_ALARMS_PER_WIDGET, (i + 1) * MAX_ALARMS_PER_WIDGET),
      sortBy: "stateUpdatedTimestamp",
      ...(firingOnly && { states: ["ALARM"] }),
    },
  }));
}
