import { type CloudWatchClient, GetMetricDataCommand, type MetricStat } from "@aws-sdk/client-cloudwatch";
import type { TableDescription } from "@aws-sdk/client-dynamodb";
import { backOff } from "exponential-backoff";
import { OPERATIONS } from "../../../model/metrics/aws";
import { CATALOGUE, holderDimensions, type MetricName, SIDE_WORD } from "../../../model/metrics/catalogue";
import { SIDES } from "../../../model/scalable";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../model/time";
import type { DailyUse, History, HourlyHistory, MetricKey, ReadTable } from "../account";
import { POINTS_PER_CALL } from "./calls";
import { unreadWords } from "./connection";

const DAYS_OF_USE = 30;
/** CloudWatch keeps a point a minute for 15 days, and returns nothing to a call that starts earlier. */
export const MAX_DAYS = 14;
/** It keeps a point an hour for 455 days. */
const HOURLY_DAYS = 454;
/** The newest minutes may still be filling. */
const LATE_MS = 2 * MINUTE_MS;
/** CloudWatch rounds a start that is over 15 days back down to this. */
const ROUNDING_MS = 5 * MINUTE_MS;
const QUERIES_PER_CALL = 500;

const THROTTLE_CAUSES = [
  "",
  "ProvisionedThroughput",
  "KeyRangeThroughput",
  "MaxOnDemandThroughput",
  "AccountLimit",
] as const;

export interface MetricWindow {
  startMs: number;
  endMs: number;
}

/** One metric, and the statistics of it that an audit needs. */
interface Wanted extends Omit<MetricKey, "stat"> {
  name: MetricName;
  stats: [MetricKey["stat"], ...MetricKey["stat"][]];
}

/** CloudWatch answered, but not with all of a series. */
class IncompleteSeries extends Error {
  constructor(
    readonly status: string,
    metricName?: string,
  ) {
    super(`CloudWatch answered ${status} for ${metricName}`);
  }
}

export function historyWindow(nowMs: number, days: number): MetricWindow {
  const endMs = Math.floor((nowMs - LATE_MS) / ROUNDING_MS) * ROUNDING_MS;
  return { startMs: endMs - days * DAY_MS, endMs };
}

/** Undefined for the table itself, then the name of each global index. */
export function holdersOf({ GlobalSecondaryIndexes = [] }: TableDescription): (string | undefined)[] {
  return [undefined, ...GlobalSecondaryIndexes.map(({ IndexName }) => IndexName)];
}

function wantedOf(table: TableDescription): Wanted[] {
  const ofHolders = holdersOf(table).flatMap((index) =>
    SIDES.flatMap((side): Wanted[] => {
      const [Side, holder] = [SIDE_WORD[side], index === undefined ? {} : { index }];
      return [
        { name: `Consumed${Side}CapacityUnits`, stats: ["Sum"], ...holder },
        { name: `Provisioned${Side}CapacityUnits`, stats: ["Average"], ...holder },
        ...THROTTLE_CAUSES.map(
          (cause): Wanted => ({ name: `${Side}${cause}ThrottleEvents`, stats: ["Sum"], ...holder }),
        ),
      ];
    }),
  );
  const ofOperations = OPERATIONS.flatMap((operation): Wanted[] => [
    { name: "SuccessfulRequestLatency", stats: ["SampleCount", "Average", "p99"], operation },
    { name: "SystemErrors", stats: ["Sum"], operation },
    { name: "ThrottledRequests", stats: ["Sum"], operation },
  ]);
  return [...ofHolders, ...ofOperations];
}

const keysOf = ({ stats, ...metric }: Wanted): MetricKey[] => stats.map((stat) => ({ ...metric, stat }));

/** What shows the demand of an old hour: the units served, and the requests that more capacity would have served. */
function hourlyKeysOf(table: TableDescription): MetricKey[] {
  const wanted = wantedOf(table).filter(({ name }) =>
    /^Consumed|^(Read|Write)(KeyRangeThroughput)?Throttle/.test(name),
  );
  return wanted.flatMap(keysOf);
}

const QUOTA_USE = SIDES.map((side) => ({
  Metric: { Namespace: "AWS/DynamoDB", MetricName: `AccountProvisioned${SIDE_WORD[side]}CapacityUtilization` },
  Stat: "Maximum",
}));

/** The most that `readMetrics` asks for: each metric by the day, each statistic by the minute, and demand by the hour. */
export function mostMetricsRequested(table: TableDescription): number {
  const recent = wantedOf(table).reduce((sum, { stats }) => sum + 1 + stats.length, 0);
  return recent + hourlyKeysOf(table).length + QUOTA_USE.length;
}

type Query = Omit<MetricStat, "Period">;

function queryOf(TableName: string, { name, stat, index, operation }: MetricKey): Query {
  const dimensions = operation ? { TableName, Operation: operation } : holderDimensions(TableName, index);
  return {
    Metric: {
      Namespace: CATALOGUE[name as MetricName].namespace,
      MetricName: name,
      Dimensions: Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value })),
    },
    Stat: stat,
  };
}

/** For each query a value for each period, which is NaN where there is no point. A series is whole, or this throws. */
async function readSeries(
  cloudwatch: CloudWatchClient,
  queries: Query[],
  { startMs, endMs }: MetricWindow,
  periodMs: number,
): Promise<Float64Array[]> {
  const periods = (endMs - startMs) / periodMs;

  async function readBatch(batch: Query[]): Promise<Float64Array[]> {
    const series = batch.map(() => new Float64Array(periods).fill(Number.NaN));
    const request = {
      MetricDataQueries: batch.map((query, i) => ({ Id: `m${i}`, MetricStat: { ...query, Period: periodMs / 1000 } })),
      StartTime: new Date(startMs),
      EndTime: new Date(endMs),
    };
    let NextToken: string | undefined;
    do {
      const page = await cloudwatch.send(new GetMetricDataCommand({ ...request, NextToken }));
      NextToken = page.NextToken;
      for (const { Id = "", StatusCode = "Complete", Timestamps = [], Values = [] } of page.MetricDataResults ?? []) {
        const position = Number(Id.slice(1));
        if (StatusCode !== "Complete" && !(StatusCode === "PartialData" && NextToken)) {
          throw new IncompleteSeries(StatusCode, batch[position]?.Metric?.MetricName);
        }
        const values = series[position] ?? [];
        for (const [i, time] of Timestamps.entries()) {
          values[Math.floor((time.getTime() - startMs) / periodMs)] = Values[i] ?? Number.NaN;
        }
      }
    } while (NextToken);
    return series;
  }

  // Each page is a request, and is billed as one for its metrics, so a call asks for no more than fits on one.
  const size = Math.min(QUERIES_PER_CALL, Math.floor(POINTS_PER_CALL / periods));
  // These failures come in an HTTP 200, which the SDK does not retry.
  const retry = (error: unknown): boolean => error instanceof IncompleteSeries && error.status !== "Forbidden";
  const all: Float64Array[] = [];
  for (let first = 0; first < queries.length; first += size) {
    all.push(...(await backOff(() => readBatch(queries.slice(first, first + size)), { numOfAttempts: 3, retry })));
  }
  return all;
}

const hasPoint = (values?: Float64Array): boolean => values?.some((value) => !Number.isNaN(value)) ?? false;

function withPoints(keys: MetricKey[], series: Float64Array[]): History["metrics"] {
  return keys.flatMap((key, i) => (hasPoint(series[i]) ? [{ ...key, values: new Float32Array(series[i] ?? []) }] : []));
}

/** The whole hours that CloudWatch still has from before a window. */
async function readHourly(
  cloudwatch: CloudWatchClient,
  table: TableDescription,
  recent: MetricWindow,
): Promise<HourlyHistory> {
  const startMs = Math.ceil((recent.endMs - HOURLY_DAYS * DAY_MS) / HOUR_MS) * HOUR_MS;
  const hours = Math.floor((recent.startMs - startMs) / HOUR_MS);
  const keys = hourlyKeysOf(table);
  const queries = keys.map((key) => queryOf(table.TableName ?? "", key));
  const series = await readSeries(cloudwatch, queries, { startMs, endMs: startMs + hours * HOUR_MS }, HOUR_MS);
  return { startMs, hours, metrics: withPoints(keys, series) };
}

/**
 * Reads every metric by the day, and then by the minute those that have a point. ListMetrics would be cheaper, but
 * can take 15 minutes to list a new metric, such as that of the throttling that is being looked into.
 * If one series fails there is no history at all, since a missing series of throttles would pass for none.
 */
export async function readMetrics(
  cloudwatch: CloudWatchClient,
  table: TableDescription,
  window: MetricWindow,
): Promise<Pick<ReadTable, "history" | "hourly" | "dailyUse" | "quotaPercent" | "unread">> {
  const { TableName = "" } = table;
  const { startMs, endMs } = window;
  const wanted = wantedOf(table);
  let dailyUse: DailyUse[] | undefined;
  try {
    const month = { startMs: endMs - DAYS_OF_USE * DAY_MS, endMs };
    const daily = wanted.map(({ stats: [stat], ...metric }) => queryOf(TableName, { ...metric, stat }));
    const byDay = await readSeries(cloudwatch, [...daily, ...QUOTA_USE], month, DAY_MS);
    const [read, write] = byDay
      .slice(daily.length)
      .map((days) => (hasPoint(days) ? Math.max(...days.filter((percent) => percent >= 0)) : undefined));
    dailyUse = wanted.flatMap(({ name, index }, i) => {
      const side = SIDES.find((one) => name === `Consumed${SIDE_WORD[one]}CapacityUnits`);
      return side ? [{ ...(index !== undefined && { index }), side, units: [...(byDay[i] ?? [])] }] : [];
    });

    const firstDay = (startMs - month.startMs) / DAY_MS;
    const keys = wanted.filter((_, i) => hasPoint(byDay[i]?.subarray(firstDay))).flatMap(keysOf);
    const queries = keys.map((key) => queryOf(TableName, key));
    const metrics = withPoints(keys, await readSeries(cloudwatch, queries, window, MINUTE_MS));
    const history = { startMs, minutes: (endMs - startMs) / MINUTE_MS, metrics };
    const hourly = await readHourly(cloudwatch, table, window);
    return { history, hourly, dailyUse, quotaPercent: { read, write }, unread: [] };
  } catch (error) {
    return { dailyUse, unread: [unreadWords("Metrics", error)] };
  }
}
