import { DAY_MINUTES } from "../../../model/time";
import { counted, listWords, shareWords } from "../../../model/words";
import { estimateScaling } from "../../../remediation/capacity/scaling-estimate";
import { isHeldAtToday } from "../capacity";
import { hasVectorIndex, isInService, isLegacyGlobalTable } from "../describe/features";
import { isScalingRead, type TableDescriptions } from "../describe/observe";
import { unexpressedActions } from "../describe/scaling-config";
import { withoutMetrics } from "../findings/unread";
import { trafficWords } from "../findings/words";
import { unitMonthUsd } from "../prices";
import { meanOf, totalOf } from "../series";
import { type CapacityOption, capacityUsd, worseShareOf } from "./options";
import { meanUnitsUnder, recordedShare, type SideCase } from "./side-case";
import type { AdviceSubject } from "./subject";
import { trafficChangeOf } from "./traffic-change";

// Where the audit cannot tell what is safe, it gives no advice and says why.

/** A week, less what a download may lack at its ends. */
const LEAST_MINUTES = 6.5 * DAY_MINUTES;
/** A doubt about less of a table's capacity bill does not stop its advice. */
const TRIFLE = { share: 0.05, usd: 5 };
/** Recorded capacity is about what the model gives up to the first of these ratios, and clearly more from the second. */
const AGAINST_MODEL = { alike: 1.1, higher: 1.25 };
const LEAST_THROTTLED_UNITS = 50;

function unknownKind({ table, policies = [] }: TableDescriptions): string | undefined {
  if (!isInService(table)) return `Its status is ${table.TableStatus}.`;
  if (hasVectorIndex(table))
    return "It has a vector index, which needs an on-demand table. The audit cannot price vector searches.";
  if (isLegacyGlobalTable(table))
    return "It is a global table of version 2017.11.29, whose replicas the audit cannot see.";
  const index = table.GlobalSecondaryIndexes?.find(({ IndexStatus: TableStatus }) => !isInService({ TableStatus }));
  if (index) return `Its index ${index.IndexName} has the status ${index.IndexStatus}.`;
  const replica = table.Replicas?.find(({ ReplicaStatus = "ACTIVE" }) => !/^(ACTIVE|UPDATING)$/.test(ReplicaStatus));
  if (replica) return `Its replica in ${replica.RegionName} has the status ${replica.ReplicaStatus}.`;
  const unknown = [table.BillingModeSummary?.BillingMode, table.TableClassSummary?.TableClass].find(
    (value) => value && !/^(PROVISIONED|PAY_PER_REQUEST|STANDARD|STANDARD_INFREQUENT_ACCESS)$/.test(value),
  );
  if (unknown) return `The audit does not know its setting ${unknown}.`;
  const policy = policies.find(
    ({ TargetTrackingScalingPolicyConfiguration: tracking }) => !tracking || tracking.CustomizedMetricSpecification,
  );
  return policy && `Its scaling policy ${JSON.stringify(policy.PolicyName)} does not track DynamoDB's utilization.`;
}

function unknownScaling({ table: { live }, sides }: AdviceSubject): string | undefined {
  if (!live) return undefined;
  if (!isScalingRead(live)) return "Its auto scaling could not be read.";
  const actions = unexpressedActions(live).map((name) => JSON.stringify(name));
  if (actions.length > 0) return `The audit cannot replay its scheduled scaling: ${listWords(actions)}.`;
  const isSuspended = sides.some(({ capacity }) => capacity.suspended?.schedules && capacity.scheduledMinimums?.length);
  return isSuspended ? "Its scheduled scaling is suspended, and the audit cannot tell when it will resume." : undefined;
}

function shortHistory({ table, sides, minutes }: AdviceSubject): string | undefined {
  if (minutes >= LEAST_MINUTES) {
    const silent = withoutMetrics(
      table,
      sides.map(({ capacity }) => capacity),
    );
    return silent.length > 0 ? `There are no metrics of ${listWords(silent)}.` : undefined;
  }
  if (minutes === 0) return "Too little history: no metric of its traffic was read.";
  const [size, noun] = minutes < 120 ? [1, "minute"] : minutes < 2 * DAY_MINUTES ? [60, "hour"] : [DAY_MINUTES, "day"];
  const had = counted(Math.floor(minutes / size), noun);
  return `Too little history: it has ${had}, and it takes a week to see every day's traffic.`;
}

/** The units by which its recorded capacity is higher than today's settings would hold, if that ended before the last day. */
function loweredUnits(side: SideCase): number {
  const { capacity, inForce, units, startMs, billed } = side;
  if (capacity.mode !== "scaled" || !inForce || isHeldAtToday(capacity)) return 0;
  const modelled = meanUnitsUnder(side, inForce.bounds);
  if (meanOf(billed) < AGAINST_MODEL.higher * modelled) return 0;
  const earlier = units.subarray(0, -DAY_MINUTES);
  const lastDay =
    modelled * units.length - estimateScaling(earlier, inForce.bounds, { startMs }).meanUnits * earlier.length;
  return totalOf(billed.subarray(-DAY_MINUTES)) <= AGAINST_MODEL.alike * lastDay ? meanOf(billed) - modelled : 0;
}

function recentChange(subject: AdviceSubject, kept: CapacityOption): string | undefined {
  const { prices, spec, sides } = subject;
  const trifleUsd = Math.max(TRIFLE.usd, TRIFLE.share * capacityUsd(subject, kept, spec.tableClass));
  for (const side of sides) {
    const change = trafficChangeOf(side);
    if (change && change.units * unitMonthUsd(prices, "on-demand", spec.tableClass, side.side) > trifleUsd)
      return `${change.sentence} Audit it again after two weeks of its usual traffic.`;
    if (loweredUnits(side) * unitMonthUsd(prices, "provisioned", spec.tableClass, side.side) > trifleUsd)
      return `${trafficWords(side)} had more capacity than today's settings would give. If they were changed lately, audit it again two weeks after the change.`;
  }
  return undefined;
}

/** A model that misses the throttling of today's settings cannot vouch for other settings. */
function unexplainedThrottling({ sides }: AdviceSubject, budgetPercent: number): string | undefined {
  for (const side of sides) {
    const share = recordedShare(side);
    if (100 * share < budgetPercent / 4 || 60 * share * totalOf(side.units) < LEAST_THROTTLED_UNITS) continue;
    // The table and its indexes refuse each other's writes.
    const causes = side.side === "write" ? sides.filter((one) => one.side === "write") : [side];
    if (causes.some((one) => worseShareOf(one, one.inForce, one.capacity.maximum) >= share / 2)) continue;
    return (
      `${trafficWords(side)} were throttled (${shareWords(share)}), though today's settings should have served them. ` +
      "Either the settings were changed lately, or auto scaling fails, or the bursts last under a minute."
    );
  }
  return undefined;
}

export function noAdviceReason(
  subject: AdviceSubject,
  kept: CapacityOption,
  budgetPercent: number,
): string | undefined {
  const { live } = subject.table;
  return (
    (live && unknownKind(live)) ??
    unknownScaling(subject) ??
    shortHistory(subject) ??
    recentChange(subject, kept) ??
    unexplainedThrottling(subject, budgetPercent)
  );
}
