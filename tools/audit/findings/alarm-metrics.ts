import type { Metric } from "@aws-sdk/client-cloudwatch";
import { DYNAMODB_METRICS, OPERATIONS } from "../../../model/metrics/aws";
import { listWords } from "../../../model/words";
import { isOnDemand } from "../capacity";
import type { TableDescriptions } from "../describe/observe";
import type { AlarmFault } from "./alarm-routes";

/** One statistic of one metric, as an alarm reads it. */
export interface Reading extends Metric {
  stat: string;
  periodSeconds: number;
  unit?: string;
}

interface Facts {
  unit: string;
  dimensionSets: readonly (readonly string[])[];
  statistics: readonly string[];
  operations?: readonly string[];
}

const NAMESPACE = "AWS/DynamoDB";
const METRICS = new Map<string, Facts>(Object.entries(DYNAMODB_METRICS));

/** Real, but not in the catalogue, and so not judged. */
const UNLISTED = ["PendingReplicationCount", "VectorSearchRequestBytes", "VectorWriteRequestBytes"];
/** AWS says to expect 0 of these. */
const OBSOLETE = ["OnlineIndexConsumedWriteCapacity", "OnlineIndexThrottleEvents"];
/** AWS names these without saying in which sets they come, so an alarm that has them gets the benefit of the doubt. */
const UNCERTAIN_DIMENSIONS = ["Verb", "OperationType", "Source", "StreamLabel"];

const PLAIN_STATISTICS = ["Sum", "SampleCount", "Average", "Minimum", "Maximum"];

export function dimensionsOf({ Dimensions = [] }: Metric): Map<string, string> {
  return new Map(Dimensions.map(({ Name = "", Value = "" }) => [Name, Value]));
}

export function factsOf({ Namespace, MetricName = "" }: Metric): Facts | undefined {
  return Namespace === NAMESPACE ? METRICS.get(MetricName) : undefined;
}

function dimensionFault(name: string, given: Map<string, string>, facts: Facts): AlarmFault | undefined {
  const certain = (set: readonly string[]): string =>
    JSON.stringify(set.filter((one) => !UNCERTAIN_DIMENSIONS.includes(one)).sort());
  // AWS leaves the index out of this one's dimensions, though it has it for the same reason on reads.
  const { dimensionSets } =
    name === "WriteAccountLimitThrottleEvents" ? DYNAMODB_METRICS.ReadAccountLimitThrottleEvents : facts;
  const [wanted = []] = dimensionSets;
  if (!dimensionSets.some((set) => certain(set) === certain([...given.keys()]))) {
    const has = given.size > 0 ? listWords([...given.keys()]) : "no dimension";
    if (wanted.length === 0) {
      return {
        evidence: `${name} is published only for the whole account and region, so with ${has} it has no data.`,
        fix: `Drop the dimensions.${name === "UserErrors" ? " For throttling, which it omits, alarm on ReadThrottleEvents and WriteThrottleEvents." : ""}`,
      };
    }
    const byOperation =
      name === "ThrottledRequests"
        ? "Alarm on ReadThrottleEvents and WriteThrottleEvents, which need no Operation."
        : "Alarm on each Operation that the table serves, as tablekeeper's alarms do.";
    return {
      evidence: `${name} is published by ${listWords([...wanted])}, so with ${has}${given.size === 1 ? " alone" : ""} it has no data.`,
      fix: wanted.includes("Operation") && !given.has("Operation") ? byOperation : "Give it exactly those dimensions.",
    };
  }
  const operation = given.get("Operation");
  const operations: readonly string[] = facts.operations ?? [...OPERATIONS, "GetRecords"];
  if (operation === undefined || operations.includes(operation)) return undefined;
  return {
    evidence: `${name} has no Operation ${JSON.stringify(operation)}.`,
    fix: `Name one of ${operations.join(", ")}.`,
  };
}

/** Why DynamoDB publishes no such series for any table, if it does not. */
export function definitionFault(reading: Reading): AlarmFault | undefined {
  const { Namespace = "", MetricName: name = "", stat, unit } = reading;
  if (Namespace !== NAMESPACE) {
    if (!/^aws\/dynamo/i.test(Namespace)) return undefined;
    return { evidence: `There is no namespace ${JSON.stringify(Namespace)}.`, fix: `Spell it ${NAMESPACE}.` };
  }
  if (UNLISTED.includes(name)) return undefined;
  const facts = factsOf(reading);
  if (!facts) {
    const evidence = OBSOLETE.includes(name)
      ? `${name} is always 0 now.`
      : `DynamoDB has no metric ${JSON.stringify(name)}.`;
    const instead = /throttl/i.test(name) ? "ReadThrottleEvents and WriteThrottleEvents" : "a metric that it publishes";
    return { evidence, fix: `Alarm on ${instead}.` };
  }
  if (unit !== undefined && unit !== facts.unit) {
    return {
      evidence: `${name} has the unit ${facts.unit}, so with ${unit} it has no data.`,
      fix: "Leave the unit out.",
    };
  }
  const wrongDimensions = dimensionFault(name, dimensionsOf(reading), facts);
  if (wrongDimensions || PLAIN_STATISTICS.includes(stat) || facts.statistics.includes("Percentile")) {
    return wrongDimensions;
  }
  return { evidence: `${name} has no statistic ${stat}.`, fix: `Take one of ${facts.statistics.join(", ")}.` };
}

/** Why this table, as it is now, has no such series, if it has none. */
export function tableFault(reading: Reading, live: TableDescriptions): AlarmFault | undefined {
  const [name, given] = [reading.MetricName ?? "", dimensionsOf(reading)];
  if (!factsOf(reading) || given.get("TableName") !== live.table.TableName) return undefined;
  const [index, replica] = [given.get("GlobalSecondaryIndexName"), given.get("ReceivingRegion")];
  if (index !== undefined && !live.table.GlobalSecondaryIndexes?.some(({ IndexName }) => IndexName === index)) {
    const evidence = `The table has no global index ${JSON.stringify(index)}.`;
    return { evidence, fix: "Correct the index's name, or delete the alarm." };
  }
  if (replica !== undefined && !live.table.Replicas?.some(({ RegionName }) => RegionName === replica)) {
    const evidence = `The table has no replica in ${JSON.stringify(replica)}.`;
    return { evidence, fix: "Correct the region, or delete the alarm." };
  }
  const [isOfProvisioned, isOfOnDemand] = [name.includes("Provisioned"), name.includes("OnDemand")];
  if (!(isOnDemand(live) ? isOfProvisioned : isOfOnDemand)) return undefined;
  return {
    evidence: `${name} says nothing of ${isOnDemand(live) ? "an on-demand" : "a provisioned"} table.`,
    fix: "Alarm on ReadThrottleEvents and WriteThrottleEvents, which serve both billing modes.",
  };
}
