import { DAY_MS } from "../../../model/time";
import { dollars, timeWords } from "../../../model/words";
import type { ReadTable, RegionFacts } from "../account";
import { billedByMinute, consumedBy, isOnDemand, type SideCapacity } from "../capacity";
import { hasVectorIndex, isLegacyGlobalTable, otherRegionsOf, tableClassOf } from "../describe/features";
import type { TableDescriptions } from "../describe/observe";
import { ownerOf } from "../describe/owner";
import { gigabytesOf, unitMonthUsd } from "../prices";
import type { AuditFinding } from "../report";
import { meanOf, totalOf } from "../series";
import { awsCommand, fixWords, settingWords } from "./words";

/** How long AWS's own advice looks back. */
const IDLE_DAYS = 30;

function dailyUnits({ table, index, side }: SideCapacity): number[] {
  return table.dailyUse?.find((one) => one.index === index && one.side === side)?.units ?? [];
}

/** Even an idle table or index reports zeros, so no point at all says nothing of its use. */
export function hasPoints(capacity: SideCapacity): boolean {
  return consumedBy(capacity) !== undefined || dailyUnits(capacity).some((units) => !Number.isNaN(units));
}

export function wasUsed(capacity: SideCapacity): boolean {
  return dailyUnits(capacity).some((units) => units > 0) || consumedBy(capacity)?.some((units) => units > 0) === true;
}

/** Whether its metrics go back the whole time. The oldest day may be cut short, so the second will do. */
function isOld(capacity: SideCapacity): boolean {
  const days = dailyUnits(capacity);
  const first = days.findIndex((units) => !Number.isNaN(units));
  return first >= 0 && days.length - first >= IDLE_DAYS - 1;
}

function costWords(live: TableDescriptions, held: SideCapacity[], bytes: number, { prices }: RegionFacts): string {
  const [billing, tableClass] = [isOnDemand(live) ? "on-demand" : "provisioned", tableClassOf(live.table)] as const;
  const capacityUsd = totalOf(
    held.map((one) => meanOf(billedByMinute(one)) * unitMonthUsd(prices, billing, tableClass, one.side)),
  );
  const monthlyUsd = capacityUsd + gigabytesOf(bytes) * prices.storageGbMonth[tableClass];
  return `It holds ${gigabytesOf(bytes).toFixed(1)} GB, and costs ${dollars(monthlyUsd)} a month in storage and capacity.`;
}

/** The table, or else each index, that has had no use for 30 days. `capacities` are all of the table's. */
export function unusedFindings(
  table: ReadTable,
  capacities: SideCapacity[],
  region: RegionFacts,
  nowMs: number,
): AuditFinding[] {
  const { live, name } = table;
  if (!live || !table.dailyUse) return [];
  // A replica may stand by, and its indexes may be read in another region.
  if (otherRegionsOf(live.table, table.region).length > 0 || isLegacyGlobalTable(live.table)) return [];
  const sinceMs = nowMs - IDLE_DAYS * DAY_MS;
  const since = `in the ${IDLE_DAYS} days since ${timeWords(sinceMs)}`;
  const indexes = live.table.GlobalSecondaryIndexes ?? [];
  const command = (operation: string, flags: Record<string, string> = {}): string =>
    awsCommand(`dynamodb ${operation}`, table.region, { "table-name": name, ...flags });

  if (!capacities.some(wasUsed)) {
    if (hasVectorIndex(live.table)) return [];
    const wasThere = (live.table.CreationDateTime?.getTime() ?? nowMs) <= sinceMs;
    if (!capacities.some((one) => isOld(one) || (wasThere && hasPoints(one)))) return [];
    const bytes = indexes.reduce((sum, { IndexSizeBytes = 0 }) => sum + IndexSizeBytes, live.table.TableSizeBytes ?? 0);
    return [
      {
        kind: "unused-table",
        severity: "low",
        title: "Nothing reads or writes the table",
        evidence: `It consumed no units ${since}. ${costWords(live, capacities, bytes, region)}`,
        fix: `Exports and backups consume none, so ask its owner. Delete it only after a backup: ${command("create-backup", { "backup-name": "before-deletion" })}`,
      },
    ];
  }
  return indexes.flatMap(({ IndexName: index, IndexSizeBytes = 0 }): AuditFinding[] => {
    const own = capacities.filter((one) => one.index === index);
    const reads = own.find(({ side }) => side === "read");
    if (!reads || !hasPoints(reads) || wasUsed(reads) || !own.some(isOld)) return [];
    const deletion = { "global-secondary-index-updates": JSON.stringify([{ Delete: { IndexName: index } }]) };
    return [
      {
        kind: "unused-index",
        severity: "low",
        index,
        title: `Nothing reads index ${index}`,
        evidence: `It consumed no read units ${since}. ${costWords(live, own, IndexSizeBytes, region)}`,
        fix: fixWords(
          ownerOf(table),
          `Unless a rarer job needs it, remove ${settingWords(index)}`,
          command("update-table", deletion),
        ),
      },
    ];
  });
}
