import { GetMetricDataCommand } from "@aws-sdk/client-cloudwatch";
import { type Metric, metric } from "../../model/metrics/catalogue";
import { cloudwatchIn, type Invocation, readPages } from "../invocation";

/** Values by the start of their period, in epoch milliseconds. */
export type TimeSeries = Map<number, number>;

/** The periods that have data, in no set order: the start of each in epoch milliseconds, and its value. */
export interface Datapoints {
  startsMs: number[];
  values: number[];
}

/** The periods that end with the current one. */
interface MetricWindow {
  periodSeconds: number;
  periods: number;
}

/** The points of each query. */
export async function readDatapoints(
  invocation: Invocation,
  queries: Metric[],
  window: MetricWindow,
  replica?: string,
): Promise<Datapoints[]> {
  if (queries.length === 0) return [];
  const periodMs = window.periodSeconds * 1000;
  const endMs = (Math.floor(invocation.now() / periodMs) + 1) * periodMs;
  const all = queries.map((): Datapoints => ({ startsMs: [], values: [] }));
  const MetricDataQueries = queries.map(({ namespace, metricName, dimensions, stat }, i) => ({
    Id: `m${i}`,
    MetricStat: {
      Metric: {
        Namespace: namespace,
        MetricName: metricName,
        Dimensions: Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value })),
      },
      Period: window.periodSeconds,
      Stat: stat,
    },
  }));
  const [StartTime, EndTime] = [new Date(endMs - window.periods * periodMs), new Date(endMs)];
  const pages = await readPages((NextToken) =>
    cloudwatchIn(invocation, replica).send(
      new GetMetricDataCommand({ MetricDataQueries, StartTime, EndTime, NextToken }),
    ),
  );
  for (const { Id = "", StatusCode, Timestamps = [], Values = [] } of pages.flatMap(
    (page) => page.MetricDataResults ?? [],
  )) {
    const position = Number(Id.slice(1));
    // A series that failed must not pass for an empty one, which would hide a hot key.
    if (StatusCode === "InternalError" || StatusCode === "Forbidden") {
      throw new Error(`CloudWatch answered ${StatusCode} for ${queries[position]?.metricName}.`);
    }
    const points = all[position];
    if (!points || Timestamps.length === 0) continue;
    points.startsMs = points.startsMs.concat(Timestamps.map((time) => time.getTime()));
    points.values = points.values.concat(Timestamps.map((_, i) => Values[i] ?? 0));
  }
  return all;
}

/** One series for each query. */
export async function readSeries(
  invocation: Invocation,
  queries: Metric[],
  window: MetricWindow,
  replica?: string,
): Promise<TimeSeries[]> {
  return (await readDatapoints(invocation, queries, window, replica)).map(({ startsMs, values }) => {
    const series: TimeSeries = new Map();
    for (let i = 0; i < startsMs.length; i++) series.set(startsMs[i] as number, values[i] as number);
    return series;
  });
}

const WINDOWS = { now: { periodSeconds: 300, periods: 3 }, day: { periodSeconds: 3600, periods: 25 } };

export type SizeWindow = keyof typeof WINDOWS;

/** The size that 95% of reads stayed under in the window's worst period: the pagination alarm allows 5%. 0 if idle. */
export async function readLargeReadBytes(
  invocation: Invocation,
  TableName: string,
  window: SizeWindow,
): Promise<number> {
  const [sizes] = await readSeries(invocation, [metric("CollectionBytes", { TableName }, "p95")], WINDOWS[window]);
  return Math.max(0, ...(sizes?.values() ?? []));
}
