import type {
  DescribeAlarmsInput,
  DescribeAlarmsOutput,
  GetMetricDataInput,
  GetMetricDataOutput,
  MetricAlarm,
  MetricDataQuery,
} from "@aws-sdk/client-cloudwatch";
import { compileQueries, type Query } from "../cloudwatch/metric-math";
import { type MetricStore, MINUTE_MS } from "../cloudwatch/metric-store";

function queryOf({ Id: id = "", ReturnData: returnData = true, Expression, MetricStat }: MetricDataQuery): Query {
  if (!MetricStat) return { id, returnData, expression: Expression };
  const { Namespace: namespace = "", MetricName: metricName = "", Dimensions = [] } = MetricStat.Metric ?? {};
  const dimensions = Object.fromEntries(Dimensions.map(({ Name, Value }) => [Name, Value]));
  const { Stat: stat = "", Period: period = 0 } = MetricStat;
  return { id, returnData, metric: { namespace, metricName, dimensions, stat, period } };
}

/** CloudWatch's API in one region. */
export class CloudWatchService {
  constructor(
    private readonly region: string,
    private readonly store: MetricStore,
    private readonly alarms: () => MetricAlarm[],
  ) {}

  DescribeAlarms({ AlarmNamePrefix = "", StateValue }: DescribeAlarmsInput): DescribeAlarmsOutput {
    const found = this.alarms().filter((alarm) => alarm.AlarmName?.startsWith(AlarmNamePrefix));
    return { MetricAlarms: found.filter((alarm) => !StateValue || alarm.StateValue === StateValue) };
  }

  GetMetricData({ MetricDataQueries = [], StartTime, EndTime }: GetMetricDataInput): GetMetricDataOutput {
    const startMs = Math.floor(Number(StartTime) / MINUTE_MS) * MINUTE_MS;
    const queries = compileQueries(MetricDataQueries.map(queryOf), this.store, this.region);
    return {
      MetricDataResults: queries.map(({ query, periodSeconds, read }) => {
        const periodMs = periodSeconds * 1000;
        const points = read(startMs, Math.ceil((Number(EndTime) - startMs) / periodMs))
          .flatMap((value, i) => (value === undefined ? [] : [{ value, time: new Date(startMs + i * periodMs) }]))
          .reverse();
        return {
          Id: query.id,
          StatusCode: "Complete",
          Timestamps: points.map(({ time }) => time),
          Values: points.map(({ value }) => value),
        };
      }),
    };
  }
}
