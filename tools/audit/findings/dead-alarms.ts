import type { MetricAlarm, MetricDataQuery } from "@aws-sdk/client-cloudwatch";
import { BURST_SECONDS } from "../../../model/aws/auto-scaling";
import { DAY_MINUTES, DAY_MS } from "../../../model/time";
import { counted, countWords, timeWords } from "../../../model/words";
import { parseSyntax, type Syntax } from "../../simulator/cloudwatch/metric-math";
import type { ReadTable } from "../account";
import { callsTo } from "../calls";
import { consumedBy, type SideCapacity } from "../capacity";
import type { TableDescriptions } from "../describe/observe";
import { definitionFault, dimensionsOf, factsOf, type Reading, tableFault } from "./alarm-metrics";
import type { AlarmFault } from "./alarm-routes";

/** Why an alarm cannot fire. With `isPartial` it can, but is blind to one of its metrics. */
export type DeadAlarm = AlarmFault & { isPartial?: boolean };

interface Setting {
  table: ReadTable;
  live: TableDescriptions;
  capacities: SideCapacity[];
  nowMs: number;
}

/** Each sample of these is one event. */
const COUNTS_EVENTS = /^((Read|Write)ThrottleEvents|ThrottledRequests|SystemErrors|UserErrors)$/;
const EVERY_FIVE_MINUTES = /^(Provisioned|OnDemandMax)/;
const OF_ONE_SAMPLE = ["Average", "Minimum", "Maximum"];

/** Whether CloudWatch says that the alarm has had data. That outweighs what is known here of its metric. */
function hasHadData({ StateReasonData = "" }: MetricAlarm): boolean {
  return /"recentDatapoints":\s*\[[^\]]*\d/.test(StateReasonData);
}

/** Why too few points arrive for the alarm to count enough of them, if so. */
function periodFault(alarm: MetricAlarm, { MetricName = "", periodSeconds }: Reading): AlarmFault | undefined {
  const { EvaluationPeriods = 1, DatapointsToAlarm = EvaluationPeriods, TreatMissingData } = alarm;
  const publishedSeconds = EVERY_FIVE_MINUTES.test(MetricName) ? 300 : 60;
  // CloudWatch looks further back than the alarm's periods. How far is unpublished, so this is generous.
  const points = Math.ceil(((2 * EvaluationPeriods + 2) * periodSeconds) / publishedSeconds);
  if (points >= DatapointsToAlarm || TreatMissingData === "breaching") return undefined;
  return {
    evidence: `${MetricName} has a point every ${publishedSeconds} seconds, and the alarm needs ${DatapointsToAlarm} in ${EvaluationPeriods} periods of ${periodSeconds}.`,
    fix: `Set the period to ${publishedSeconds}.`,
  };
}

function canPass({ ComparisonOperator, Threshold = 0 }: MetricAlarm, highest: number): boolean {
  if (ComparisonOperator === "GreaterThanThreshold") return highest > Threshold;
  if (ComparisonOperator === "GreaterThanOrEqualToThreshold") return highest >= Threshold;
  return ComparisonOperator === "LessThanThreshold" ? Threshold > 0 : true;
}

/** The units of the average request in the minute in which that was largest. 0 without calls. */
function largestRequestUnits(capacity: SideCapacity): number {
  const [units, { history }] = [consumedBy(capacity), capacity.table];
  if (!units || !history) return 0;
  const callsIn = callsTo(capacity, history);
  return units.reduce((most, sum, minute) => Math.max(most, sum / (callsIn(minute).calls || Infinity) || 0), 0);
}

/** The units of the largest item. Only a batch, a transaction or a local index makes a request cost more. */
const LARGEST_ITEM_UNITS = 400;

function consumptionFault(alarm: MetricAlarm, reading: Reading, capacity: SideCapacity): AlarmFault | undefined {
  const { MetricName, stat, periodSeconds } = reading;
  const { maximum, table } = capacity;
  const threshold = `the threshold is ${alarm.Threshold?.toLocaleString("en-US")}`;
  if (stat === "Sum" && maximum !== undefined) {
    // Burst capacity is not an exact bucket, so twice as much is allowed for.
    if (canPass(alarm, 2 * maximum * (periodSeconds + BURST_SECONDS))) return undefined;
    return {
      evidence: `At its most of ${counted(maximum, "unit")} a second, ${MetricName} sums to ${countWords(maximum * periodSeconds)} a period, and ${threshold}.`,
      fix: `Lower the threshold to ${countWords(0.8 * maximum * periodSeconds)}, which is 80% of that.`,
    };
  }
  const largest = OF_ONE_SAMPLE.includes(stat) ? largestRequestUnits(capacity) : 0;
  const hasLargeCalls =
    table.live?.table.LocalSecondaryIndexes?.length ||
    table.history?.metrics.some(({ operation = "" }) => /Batch|Transact|Execute/.test(operation));
  const highest = stat !== "Maximum" ? 10 * largest : hasLargeCalls ? Infinity : LARGEST_ITEM_UNITS;
  if (largest === 0 || canPass(alarm, highest)) return undefined;
  return {
    evidence: `The ${stat} of ${MetricName} is the size of one request, whatever the load. Requests averaged at most ${Number(largest.toPrecision(2))} units, and ${threshold}.`,
    fix: "Take the Sum, against the units a second times the period.",
  };
}

/** Why the statistic cannot pass the threshold, if it cannot. */
function thresholdFault(alarm: MetricAlarm, reading: Reading, { capacities }: Setting): AlarmFault | undefined {
  const { MetricName = "", stat } = reading;
  if (!canPass(alarm, Infinity)) {
    return { evidence: `${MetricName} is never under ${alarm.Threshold}.`, fix: "Correct the comparison." };
  }
  if (COUNTS_EVENTS.test(MetricName) && OF_ONE_SAMPLE.includes(stat) && !canPass(alarm, 1)) {
    return {
      evidence: `Each event is a sample of 1, so the ${stat} of ${MetricName} never passes the threshold of ${alarm.Threshold}.`,
      fix: "Take the Sum.",
    };
  }
  const side = /^Consumed(Read|Write)CapacityUnits$/.exec(MetricName)?.[1]?.toLowerCase();
  const index = dimensionsOf(reading).get("GlobalSecondaryIndexName");
  const capacity = capacities.find((one) => one.side === side && one.index === index);
  return capacity && consumptionFault(alarm, reading, capacity);
}

/** On DynamoDB's metrics an alarm keeps its state through missing data, and one that is on cannot fire. */
function stuckFault(alarm: MetricAlarm, reading: Reading, { table, nowMs }: Setting): AlarmFault | undefined {
  const { StateValue, StateTransitionedTimestamp, StateUpdatedTimestamp, TreatMissingData = "missing" } = alarm;
  const sinceMs = (StateTransitionedTimestamp ?? StateUpdatedTimestamp)?.getTime() ?? nowMs;
  const keepsState = StateValue === "ALARM" && ["missing", "ignore"].includes(TreatMissingData);
  const isOfThrottles = /^(Read|Write)ThrottleEvents$/.test(reading.MetricName ?? "");
  if (!keepsState || !isOfThrottles || nowMs - sinceMs < DAY_MS || !table.history) return undefined;
  const index = dimensionsOf(reading).get("GlobalSecondaryIndexName");
  const events = table.history.metrics.find((one) => one.name === reading.MetricName && one.index === index);
  if (events?.values.subarray(-DAY_MINUTES).some((count) => count > 0)) return undefined;
  return {
    evidence: `It has been stuck in ALARM since ${timeWords(sinceMs)}, though the last day had no throttle: ${reading.MetricName} has no point while all is well.`,
    fix: "Treat missing data as notBreaching.",
  };
}

function plainFault(alarm: MetricAlarm, reading: Reading, setting: Setting): AlarmFault | undefined {
  const missing = (hasHadData(alarm) ? undefined : definitionFault(reading)) ?? tableFault(reading, setting.live);
  if (missing || !factsOf(reading)) return missing;
  return periodFault(alarm, reading) ?? thresholdFault(alarm, reading, setting) ?? stuckFault(alarm, reading, setting);
}

/** Whether an expression is always 0 or empty. In math, a missing operand is 0, and a division by 0 is dropped. */
function isBlank(node: Syntax, isBlankId: (id: string) => boolean, ids: string[]): boolean {
  const blank = (inner: unknown): boolean => inner !== undefined && isBlank(inner as Syntax, isBlankId, ids);
  switch (node.type) {
    case "Literal":
      return node.value === 0;
    case "Identifier":
      return node.name === "REPEAT" || node.name === "LINEAR" || isBlankId(node.name);
    case "ArrayExpression":
      return node.elements.every(blank);
    case "BinaryExpression":
      if (["*", "/", "AND", "&&"].includes(node.operator)) return blank(node.left) || blank(node.right);
      if (["+", "-", "OR", "||"].includes(node.operator)) return blank(node.left) && blank(node.right);
      if (node.right.type !== "Literal") return false;
      return blank(node.left) && (node.operator === ">" || (node.operator === ">=" && !blank(node.right)));
    case "CallExpression": {
      const [name, [first, second, third]] = [String(node.callee.name), node.arguments];
      if (name === "METRICS") return first === undefined && ids.every(isBlankId);
      if (name === "IF") return (blank(first) || blank(second)) && (third === undefined || blank(third));
      return ["FILL", "SUM", "AVG", "MIN", "MAX", "ABS", "RATE", "DIFF"].includes(name) && node.arguments.every(blank);
    }
    default:
      return false;
  }
}

function readingOf({ MetricStat }: MetricDataQuery): Reading | undefined {
  const { Metric, Stat = "", Period = 60, Unit } = MetricStat ?? {};
  return Metric && { ...Metric, stat: Stat, periodSeconds: Period, unit: Unit };
}

function mathFault(alarm: MetricAlarm, queries: MetricDataQuery[], setting: Setting): DeadAlarm | undefined {
  const faults = new Map<string, AlarmFault>();
  for (const query of queries) {
    const [id, reading] = [query.Id ?? "", readingOf(query)];
    // Another table's metric is that table's finding.
    if (!reading || (dimensionsOf(reading).get("TableName") ?? setting.table.name) !== setting.table.name) continue;
    const isFilled = queries.some(({ Expression }) => Expression?.includes("FILL"));
    const tooRare = isFilled || !factsOf(reading) ? undefined : periodFault(alarm, reading);
    const fault = definitionFault(reading) ?? tableFault(reading, setting.live) ?? tooRare;
    if (fault) faults.set(id, fault);
  }
  const [first] = faults.values();
  if (!first) return undefined;

  const metricIds = queries.filter(({ MetricStat }) => MetricStat).map(({ Id = "" }) => Id);
  const isBlankId = (id: string): boolean => {
    const { Expression } = queries.find(({ Id }) => Id === id) ?? {};
    return Expression === undefined ? faults.has(id) : isBlank(parseSyntax(Expression), isBlankId, metricIds);
  };
  const tested = queries.find(({ Id, ReturnData }) => ReturnData !== false && Id !== alarm.ThresholdMetricId);
  try {
    return { ...first, isPartial: !isBlankId(tested?.Id ?? "") };
  } catch {
    // Math that cannot be parsed here may still fire.
    return { ...first, isPartial: true };
  }
}

/** Undefined if nothing is known against the alarm. */
export function deadAlarm(alarm: MetricAlarm, setting: Setting): DeadAlarm | undefined {
  const { Metrics = [], Namespace, MetricName, Dimensions, Statistic, ExtendedStatistic, Period = 60, Unit } = alarm;
  const only = Metrics.length === 1 ? Metrics.map(readingOf)[0] : undefined;
  if (Metrics.length > 0 && !only) return mathFault(alarm, Metrics, setting);
  const stat = Statistic ?? ExtendedStatistic ?? "";
  const reading = only ?? { Namespace, MetricName, Dimensions, stat, periodSeconds: Period, unit: Unit };
  return plainFault(alarm, reading, setting);
}
