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

/** The function passes an alarm on only once it was past its threshold in `minutes` that each had `minCalls` calls. */
export interface Confirmation {
  minutes: number;
  minCalls: number;
}

/** Who tells an alarm's route that it is on. */
export type Delivery =
  /** CloudWatch publishes it to the route's topics. */
  | { by: "cloudwatch" }
  /** The remediation function does, while the alarm is on. */
  | { by: "function"; confirm?: Confirmation }
  /** It pages only through a composite alarm, while the function is down. The function ignores it. */
  | { by: "fallback" }
  /** It only wakes the function, or is only named by a composite alarm. */
  | { by: "nobody" };

/** The alarm states that CloudWatch publishes itself. A pager keeps an incident open until it hears of the OK. */
export function statesPublished({ delivery, route }: AlarmBase): { alarm: boolean; ok: boolean } {
  const alarm = delivery.by === "cloudwatch";
  return { alarm, ok: alarm && route === "page" };
}

interface AlarmBase {
  /** Unique within its table or Keeper, and the same whatever the table is called in AWS. */
  id: string;
  name: string;
  region: string;
  description: string;
  route: Route;
  delivery: Delivery;
}

/** Why a request is bad. */
export type BadRequestCause = "throttled" | "errors" | "slow";

export interface MetricAlarmDefinition extends AlarmBase {
  type: "metric";
  /**
   * The remediation function counts what this alarm watches as bad requests, in each minute with at least `from`
   * throttles, errors or average ms. It reads those metrics while the alarm is on.
   */
  badRequests?: { cause: BadRequestCause; from: number };
  /** What the alarm watches. Names its settings and its runbook. */
  kind: string;
  /** A few words that tell it from its table's or index's other alarms, such as "Read throttling". */
  title: string;
  index?: string;
  side?: Side;
  operation?: Operation;
  meaning: string;
  nextStep: string;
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

export function confirmationOf({ delivery }: { delivery?: Delivery }): Confirmation | undefined {
  return delivery?.by === "function" ? delivery.confirm : undefined;
}
