import type { TableDescription } from "@aws-sdk/client-dynamodb";
import { capacityCostPerHour, HOURS_PER_MONTH, PRICES } from "../../model/aws/prices";
import { keeperId } from "../../model/names";
import { countWords } from "../../model/words";
import { floorWords } from "../../remediation/words";
import type { TableDescriptions } from "../audit/describe/observe";
import { isProvisioned } from "./aws";
import type { KeptTable } from "./kept-tables";
import { putBackSteps, wantedReplicas } from "./put-back";
import type { Source } from "./sources";

/** All that is known of a restore before it starts. */
export interface Restore {
  region: string;
  source: Source;
  /** The table in use today. It is the source, unless the restore reaches back past an earlier one. */
  oldName: string;
  restoredName: string;
  wanted: TableDescriptions;
  /** The attribute by which items expire, or would if TTL were on. */
  ttlAttribute?: string;
  kept?: KeptTable;
}

/** What a restore will do and cost, as it is shown and as `--json` gives it. */
export interface RestorePlan {
  region: string;
  source: Source;
  oldTable: string;
  oldTableExists: boolean;
  restoredTable: string;
  keeper?: { id: string; key: string; owned: boolean };
  putsBack: string[];
  /** What the stack's deploy moves to the restored table. */
  leftToStack: string[];
  ttlAttribute?: string;
  gigabytes: number;
  /** US dollars at us-east-1's list prices: the restore itself, and the new table for as long as both are kept. */
  cost: { once: number; monthly: number };
  notes: string[];
}

/** What a table's provisioned capacity, with its indexes', costs in a month. */
export function monthlyCapacityCost(table: TableDescription): number {
  const tableClass =
    (table.TableClassSummary?.TableClass ?? "STANDARD") === "STANDARD" ? "standard" : "infrequent-access";
  const hourly = [table, ...(table.GlobalSecondaryIndexes ?? [])].map(
    ({ ProvisionedThroughput: units }) =>
      capacityCostPerHour("read", units?.ReadCapacityUnits ?? 0, tableClass) +
      capacityCostPerHour("write", units?.WriteCapacityUnits ?? 0, tableClass),
  );
  return isProvisioned(table) ? HOURS_PER_MONTH * hourly.reduce((sum, cost) => sum + cost) : 0;
}

function sizeAndCost({ region, source, wanted }: Restore): Pick<RestorePlan, "gigabytes" | "cost"> {
  const { table, recovery } = wanted;
  const indexes = [...(table.GlobalSecondaryIndexes ?? []), ...(table.LocalSecondaryIndexes ?? [])];
  const itemBytes = ("bytes" in source && source.bytes) || table.TableSizeBytes || 0;
  const gigabytes = indexes.reduce((sum, { IndexSizeBytes = 0 }) => sum + IndexSizeBytes, itemBytes) / 2 ** 30;
  const isStandard = table.TableClassSummary?.TableClass !== "STANDARD_INFREQUENT_ACCESS";
  const perGb =
    PRICES.storageGbMonth[isStandard ? "standard" : "infrequent-access"] +
    (recovery?.PointInTimeRecoveryStatus === "ENABLED" ? PRICES.recoveryGbMonth : 0);
  // A new replica is billed as a restore in its region.
  const inAllRegions = (usd: number): number => Number((usd * (1 + wantedReplicas(wanted, region).length)).toFixed(2));
  const monthly = inAllRegions(gigabytes * perGb + monthlyCapacityCost(table));
  return { gigabytes, cost: { once: inAllRegions(gigabytes * PRICES.restoreGb), monthly } };
}

function notesOn({ source, oldName, wanted, kept }: Restore): string[] {
  const { table } = wanted;
  const isGone = !table.TableName;
  const notes = [
    isGone &&
      `${oldName} is not in this region, so its settings come from ${kept ? "the stack's record" : "the backup"}, ` +
        "and the restored table gets deletion protection and point-in-time recovery. The cost leaves out its capacity.",
    isGone &&
      source.kind === "aws-backup" &&
      !table.SSEDescription &&
      "The restored table is encrypted with the key that AWS owns.",
    table.MultiRegionConsistency === "STRONG" &&
      "Strongly consistent replicas can only be added to an empty table, so the restored table has none.",
    kept?.migration &&
      (kept.migration.stage === "new-only"
        ? "A migration into this table stays at new-only. A moment from before its backfill ended lacks profiles."
        : `A migration into this table is at ${kept.migration.stage}, and starts again from old-only.`),
    ...wanted.unread.map((part) => `${part}, and is not put back.`),
    ...(kept?.leases ?? []).map(
      (lease) =>
        `Remediation holds ${floorWords(lease)} at ${countWords(lease.floor)} units. The restored table starts with ` +
        `today's capacity, and the usual minimum of ${countWords(lease.restoreTo)}.`,
    ),
  ];
  return notes.filter((note) => typeof note === "string");
}

/** A table as a restore leaves it, if its shape has not changed since. */
function freshlyRestored({ table }: TableDescriptions): TableDescriptions {
  const { StreamSpecification, DeletionProtectionEnabled, TableClassSummary, Replicas, ...kept } = table;
  return { table: kept, unread: [] };
}

export function planOf(restore: Restore): RestorePlan {
  const { region, source, wanted, kept } = restore;
  const { context, leases = [] } = kept ?? {};
  const isOwned = context?.owned === true;
  const steps = putBackSteps({ wanted, restored: freshlyRestored(wanted), isOwned, leases }, region);
  const leftToStack = context && {
    "auto scaling": isOwned && context.spec.capacity,
    "Kinesis destination": isOwned && context.spec.kinesis,
    "stream subscribers": isOwned && Object.keys(context.subscriberFunctions).length > 0,
    alarms: context.monitoring !== "off",
    "grants and clientConfig": true,
  };
  return {
    region,
    source,
    oldTable: restore.oldName,
    oldTableExists: wanted.table.TableName !== undefined,
    restoredTable: restore.restoredName,
    keeper: context && { id: keeperId(context.keeper), key: context.key, owned: isOwned },
    putsBack: steps.map(({ what }) => what),
    leftToStack: Object.entries(leftToStack ?? {}).flatMap(([what, applies]) => (applies ? [what] : [])),
    ttlAttribute: restore.ttlAttribute,
    ...sizeAndCost(restore),
    notes: notesOn(restore),
  };
}
