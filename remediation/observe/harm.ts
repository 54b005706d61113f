import { latencyOf, OPERATIONS_OF } from "../../alarms/calls";
import type { MetricAlarmDefinition } from "../../alarms/definition";
import { HARM_REVIEW_MINUTES, metricsOf, reviewedAlarms, sideOf, usageMetrics } from "../../alarms/review";
import type { TableContext } from "../../model/context";
import type { Metric } from "../../model/metrics/catalogue";
import type { Side } from "../../model/spec";
import type { Invocation } from "../invocation";
import { definitionsOf, type FiringAlarm } from "./alarms";
import { type Datapoints, type MetricWindow, readDatapoints, readSeries, type TimeSeries } from "./metrics";

/** The reads or the writes of a table in one region. Shares of bad requests are taken over one of these. */
export interface RegionSide {
  region: string;
  side: Side;
}

/** What one alarm's metric held in each minute: throttles, errors, or milliseconds. */
export interface AlarmReading {
  alarm: MetricAlarmDefinition;
  values: TimeSeries;
  /** The successful calls of its operation, if it has one. */
  calls?: TimeSeries;
}

export interface HarmReading extends RegionSide {
  /** Successful calls. */
  served: TimeSeries;
  alarms: AlarmReading[];
}

/** Consumed units by five-minute period. */
export interface UsageReading {
  side: Side;
  index?: string;
  units: Datapoints;
}

/** Six hours, and the time by which a review may be behind. Metrics are billed by the series, not by the point. */
const HARM_WINDOW = { periodSeconds: 60, periods: 385 };
const REVIEW_WINDOW = { periodSeconds: 60, periods: 2 * HARM_REVIEW_MINUTES };
const USAGE_WINDOWS = { day: { periodSeconds: 300, periods: 31 * 12 }, week: { periodSeconds: 300, periods: 8 * 288 } };

export function regionSideOf(alarm: MetricAlarmDefinition): string {
  return `${alarm.region}/${sideOf(alarm)}`;
}

/** Each distinct metric's JSON. A table's alarms hold the same objects for as long as its config stays the same. */
const keys = new WeakMap<Metric, string>();

function keyOf(metric: Metric): string {
  const key = keys.get(metric) ?? JSON.stringify(metric);
  keys.set(metric, key);
  return key;
}

/** The series of these metrics, each fetched once however often it is named. */
async function readEach(
  invocation: Invocation,
  { region: home }: TableContext,
  region: string,
  metrics: Metric[],
  window: MetricWindow,
): Promise<(metric: Metric) => TimeSeries> {
  const distinct = new Map(metrics.map((metric) => [keyOf(metric), metric]));
  const series = await readSeries(invocation, [...distinct.values()], window, region === home ? undefined : region);
  const byKey = new Map([...distinct.keys()].map((key, i) => [key, series[i]]));
  return (metric) => byKey.get(keyOf(metric)) ?? new Map();
}

function sumOf(all: TimeSeries[]): TimeSeries {
  const sum: TimeSeries = new Map();
  for (const series of all) for (const [atMs, value] of series) sum.set(atMs, (sum.get(atMs) ?? 0) + value);
  return sum;
}

/** An alarm's metrics, without those that only say how busy the table is. */
function watchedBy(alarm: MetricAlarmDefinition): Metric[] {
  return metricsOf(alarm).filter(({ stat }) => stat !== "SampleCount");
}

/** All that is needed to count the bad requests of `regionSide`, and to confirm those of its alarms that are on. */
export async function readHarm(
  invocation: Invocation,
  table: TableContext,
  regionSide: string,
  firing: FiringAlarm[],
): Promise<HarmReading> {
  const [region, side] = regionSide.split("/") as [string, Side];
  const alarms = definitionsOf(table)
    .filter((alarm) => alarm.type === "metric")
    .filter((alarm) => regionSideOf(alarm) === regionSide)
    .filter(({ harm, confirm, name }) => harm || (confirm && firing.some((one) => one.name === name)));
  const counts = OPERATIONS_OF[side].map((operation) => latencyOf(table.tableName, operation, "SampleCount"));
  const seriesOf = await readEach(invocation, table, region, [...counts, ...alarms.flatMap(watchedBy)], HARM_WINDOW);
  return {
    region,
    side,
    served: sumOf(counts.map(seriesOf)),
    alarms: alarms.map((alarm) => ({
      alarm,
      values: sumOf(watchedBy(alarm).map(seriesOf)),
      calls: alarm.operation && seriesOf(latencyOf(table.tableName, alarm.operation, "SampleCount")),
    })),
  };
}

/** The region-sides of `region` that have lately had bad requests of a kind that may have set off no alarm. */
export async function reviewHarm(invocation: Invocation, table: TableContext, region: string): Promise<string[]> {
  const alarms = reviewedAlarms(definitionsOf(table)).filter((alarm) => alarm.region === region);
  const seriesOf = await readEach(invocation, table, region, alarms.flatMap(watchedBy), REVIEW_WINDOW);
  return alarms
    .filter((alarm) => [...sumOf(watchedBy(alarm).map(seriesOf)).values()].some((count) => count > 0))
    .map(regionSideOf);
}

export async function readUsage(
  invocation: Invocation,
  table: TableContext,
  span: keyof typeof USAGE_WINDOWS,
): Promise<UsageReading[]> {
  const wanted = usageMetrics(table);
  const metrics = wanted.map(({ metric }) => metric);
  const points = await readDatapoints(invocation, metrics, USAGE_WINDOWS[span]);
  return wanted.map(({ side, index }, i) => ({ side, index, units: points[i] as Datapoints }));
}
