import type { Operation } from "../model/metrics/aws";
import type { Metric } from "../model/metrics/catalogue";
import type { Side } from "../model/spec";

export type Route = "page" | "ticket";

/** One entry of an alarm's `metricQueries`: a metric or an expression. */
export interface MetricQuery {
  id: string;
  returnData: boolean;
  label?: string;
  expression?: string;
  /** Only beside an expression that is a Metrics Insights query. */
  period?: number;
  metric?: Metric;
}

interface AlarmBase {
  /** Unique within its table or Keeper, and the same whatever the table is called in AWS. */
  id: string;
  name: string;
  region: string;
  description: string;
  route: Route;
  /** Whether CloudWatch itself publishes this alarm to its route's topics. If not, something else speaks for it. */
  notifies: boolean;
}

/** Why a request is bad. */
export type HarmCause = "throttled" | "errors" | "slow";

/** What the remediation function does with an alarm, where CloudWatch's own verdict is not the last word. */
export interface Judgement {
  /** The requests that it watches count as bad in a minute with at least `from` throttles, errors or average ms. */
  harm?: { cause: HarmCause; from: number };
  /** Being on tells nobody. Only the share of bad requests does. */
  byHarmAlone?: boolean;
  /** It takes its route only once the function finds it past its threshold in `minutes` that each had `minCalls`. */
  confirm?: { minutes: number; minCalls: number };
}

export interface MetricAlarmDefinition extends AlarmBase, Judgement {
  type: "metric";
  /** Set if it only wakes the remediation function. It tells nobody, whatever its route. */
  wakesOnly?: true;
  /** What the alarm watches. Names its settings and its runbook. */
  kind: string;
  /** A few words that tell it from its table's or index's other alarms, such as "Read throttling". */
  title: string;
  index?: string;
  side?: Side;
  operation?: Operation;
  meaning: string;
  nextStep: string;
  runbookUrl: string;
  metricQueries: MetricQuery[];
  comparisonOperator: "GreaterThanThreshold" | "GreaterThanOrEqualToThreshold" | "LessThanThreshold";
  threshold: number;
  evaluationPeriods: number;
  datapointsToAlarm: number;
  treatMissingData: "notBreaching" | "breaching";
}

export interface CompositeAlarmDefinition extends AlarmBase {
  type: "composite";
  alarmRule: string;
  /** The names of the alarms in the rule. Each stands earlier in the same list, or is one of the Keeper's. */
  children: string[];
}

export type AlarmDefinition = MetricAlarmDefinition | CompositeAlarmDefinition;
