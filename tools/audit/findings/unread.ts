import { listWords } from "../../../model/words";
import type { ReadTable, RegionFacts, UnreadTable } from "../account";
import type { SideCapacity } from "../capacity";
import { isOnlyForConfig } from "../describe/observe";
import type { AuditFinding } from "../report";
import { unreadTopics } from "./alarm-routes";
import { hasPoints, wasUsed } from "./unused";

const READ_AGAIN =
  "If a call was denied, grant the IAM policy that tablekeeper audit --policy prints. Then audit it again.";

const sentence = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);

export function unreadTableFinding({ error }: UnreadTable): AuditFinding {
  const title = "Nothing of it could be read";
  return { kind: "unread", severity: "unknown", title, evidence: sentence(error), fix: READ_AGAIN };
}

/** The checks that lack what they need. */
function unchecked(table: ReadTable, capacities: SideCapacity[], { quotas }: RegionFacts): string[] {
  const { live, history, dailyUse, alarms } = table;
  if (!live) return [];
  const isAllUsed = capacities.every((one) => one.side === "write" || wasUsed(one));
  const topics = unreadTopics(table);
  const lacks: [unknown, string][] = [
    [!live.recovery, "recovery"],
    [capacities.some(({ mode }) => mode === "unknown"), "auto scaling"],
    [!history, "throttling"],
    [!dailyUse && !isAllUsed, "whether it is in use"],
    [!quotas, "the account's quotas"],
    [!alarms, "alarms"],
    [topics.length > 0, `who hears ${listWords(topics)}`],
  ];
  return lacks.filter(([isLacking]) => isLacking).map(([, check]) => check);
}

/** The table, or else those of its indexes, of which CloudWatch has nothing. */
export function withoutMetrics({ live, history, dailyUse }: ReadTable, capacities: SideCapacity[]): string[] {
  if (!history) return [];
  if (!capacities.some(hasPoints)) return ["the table"];
  if (!live || !dailyUse) return [];
  return (live.table.GlobalSecondaryIndexes ?? [])
    .filter(({ IndexStatus }) => IndexStatus !== "CREATING" && IndexStatus !== "DELETING")
    .filter(
      ({ IndexName }) => !capacities.some((one) => one.index === IndexName && one.side === "read" && hasPoints(one)),
    )
    .map(({ IndexName }) => `the reads of index ${IndexName}`);
}

/** What is not known of a table is never taken to be fine. */
export function unknownFindings(table: ReadTable, capacities: SideCapacity[], region: RegionFacts): AuditFinding[] {
  const unread = [...table.unread, ...(table.live?.unread ?? [])].filter((one) => !isOnlyForConfig(one));
  const reasons = [...new Set(unread.map(sentence))];
  const [checks, silent] = [unchecked(table, capacities, region), withoutMetrics(table, capacities)];
  const findings: AuditFinding[] = [];
  if (reasons.length + checks.length > 0) {
    findings.push({
      kind: "unread",
      severity: "unknown",
      title: "Part of the table could not be read",
      evidence: [...reasons, ...(checks.length > 0 ? [`Not checked: ${listWords(checks)}.`] : [])].join(" "),
      fix: READ_AGAIN,
    });
  }
  if (silent.length > 0) {
    findings.push({
      kind: "no-metrics",
      severity: "unknown",
      title: `There are no metrics of ${listWords(silent)}`,
      evidence: "Not one point of consumed capacity was found, though even an idle table or index reports zeros.",
      fix: "If it is new, audit it again once it has had traffic. If not, check the account and the region.",
    });
  }
  return findings;
}
