import { GetMetricDataCommand } from "@aws-sdk/client-cloudwatch";
import { cloudwatchIn, type Invocation } from "../invocation";

export interface SeriesQuery {
  namespace: string;
  name: string;
  dimensions: Record<string, string>;
  statistic: string;
}

/** Values by the start of their period, in epoch milliseconds. */
export type TimeSeries = Map<number, number>;

/** One series for each query, over the periods that end with the current one. */
export async function readSeries(
  invocation: Invocation,
  queries: SeriesQuery[],
  window: { periodSeconds: number; periods: number },
  replica?: string,
): Promise<TimeSeries[]> {
  const periodMs = window.periodSeconds * 1000;
  const endMs = (Math.floor(invocation.now() / periodMs) + 1) * periodMs;
  const series = queries.map((): TimeSeries => new Map());
  const MetricDataQueries = queries.map(({ namespace, name, dimensions, statistic }, i) => ({
    Id: `m${i}`,
    MetricStat: {
      Metric: {
        Namespace: namespace,
        MetricName: name,
        Dimensions: Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value })),
      },
      Period: window.periodSeconds,
      Stat: statistic,
    },
  }));
  let NextToken: string | undefined;
  do {
    const page = await cloudwatchIn(invocation, replica).send(
      new GetMetricDataCommand({
        MetricDataQueries,
        StartTime: new Date(endMs - window.periods * periodMs),
        EndTime: new Date(endMs),
        NextToken,
      }),
    );
    for (const { Id = "", StatusCode, Timestamps = [], Values = [] } of page.MetricDataResults ?? []) {
      const position = Number(Id.slice(1));
      // A series that failed must not pass for an empty one, which would hide a hot key.
      if (StatusCode === "InternalError" || StatusCode === "Forbidden") {
        throw new Error(`CloudWatch answered ${StatusCode} for ${queries[position]?.name}.`);
      }
      for (const [i, time] of Timestamps.entries()) series[position]?.set(time.getTime(), Values[i] ?? 0);
    }
    NextToken = page.NextToken;
  } while (NextToken);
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
  const query = { namespace: "Tablekeeper", name: "CollectionBytes", dimensions: { TableName }, statistic: "p95" };
  const [sizes] = await readSeries(invocation, [query], WINDOWS[window]);
  return Math.max(0, ...(sizes?.values() ?? []));
}
