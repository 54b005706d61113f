import { GetMetricDataCommand } from "@aws-sdk/client-cloudwatch";
import { type Metric, metric } from "../../model/metrics/catalogue";
import { cloudwatchIn, type Invocation, readPages } from "../invocation";

/** Values by the start of their period, in epoch milliseconds. */
export type TimeSeries = Map<number, number>;

/** One series for each query, over the periods that end with the current one. */
export async function readSeries(
  invocation: Invocation,
  queries: Metric[],
  window: { periodSeconds: number; periods: number },
  replica?: string,
): Promise<TimeSeries[]> {
  const periodMs = window.periodSeconds * 1000;
  const endMs = (Math.floor(invocation.now() / periodMs) + 1) * periodMs;
  const series = queries.map((): TimeSeries => new Map());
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
  const range = { StartTime: new Date(endMs - window.periods * periodMs), EndTime: new Date(endMs) };
  const pages = await readPages((NextToken) =>
    cloudwatchIn(invocation, replica).send(new GetMetricDataCommand({ MetricDataQueries, ...range, NextToken })),
  );
  for (const { Id = "", StatusCode, Timestamps = [], Values = [] } of pages.flatMap(
    (page) => page.MetricDataResults ?? [],
  )) {
    const position = Number(Id.slice(1));
    // A series that failed must not pass for an empty one, which would hide a hot key.
    if (StatusCode === "InternalError" || StatusCode === "Forbidden") {
      throw new Error(`CloudWatch answered ${StatusCode} for ${queries[position]?.metricName}.`);
    }
    for (const [i, time] of Timestamps.entries()) series[position]?.set(time.getTime(), Values[i] ?? 0);
  }
  return series;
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
