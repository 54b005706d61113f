import { DAY_MS } from "../../../model/time";
import { timeWords } from "../../../model/words";
import type { ReadTable } from "../account";
import type { TableDescriptions } from "../describe/observe";
import { ownerOf } from "../describe/owner";
import type { AuditFinding } from "../report";
import { awsCommand, fixWords } from "./words";

/** A weekly plan's newest backup is never older. */
const RECENT_BACKUP_MS = 8 * DAY_MS;

function backupWords(lastBackupMs: ReadTable["lastBackupMs"]): string {
  if (lastBackupMs === undefined) return "not all of its backups could be listed";
  if (lastBackupMs === null) return "it has no backup";
  return `a restore from its newest backup would lose all writes since ${timeWords(lastBackupMs)}`;
}

/** What stands between the table's items and a bad write or a wrong command. */
export function protectionFindings(table: ReadTable, live: TableDescriptions, nowMs: number): AuditFinding[] {
  const { name, region, lastBackupMs } = table;
  const owner = ownerOf(table);
  const command = (operation: string, flags: Record<string, string | true>): string =>
    awsCommand(`dynamodb ${operation}`, region, { "table-name": name, ...flags });
  const findings: AuditFinding[] = [];
  if (live.recovery && live.recovery.PointInTimeRecoveryStatus !== "ENABLED") {
    const hasRecentBackup = typeof lastBackupMs === "number" && nowMs - lastBackupMs <= RECENT_BACKUP_MS;
    const enable = { "point-in-time-recovery-specification": "PointInTimeRecoveryEnabled=true" };
    findings.push({
      kind: "no-recovery",
      severity: hasRecentBackup ? "medium" : "high",
      title: hasRecentBackup
        ? "The table can be restored only from a backup"
        : "A bad write or delete cannot be undone",
      evidence: `Point-in-time recovery is off, and ${backupWords(lastBackupMs)}.`,
      fix: fixWords(owner, "Set pointInTimeRecovery: true", command("update-continuous-backups", enable)),
    });
  }
  if (!live.table.DeletionProtectionEnabled) {
    findings.push({
      kind: "no-deletion-protection",
      severity: "medium",
      title: "One call can delete the table",
      evidence: "Deletion protection is off.",
      fix: fixWords(
        owner,
        "Set deletionProtection: true",
        command("update-table", { "deletion-protection-enabled": true }),
      ),
    });
  }
  return findings;
}
