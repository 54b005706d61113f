import type { TableDescription } from "@aws-sdk/client-dynamodb";
import { timeWords } from "../../../model/words";
import { isInService, isLegacyGlobalTable } from "../describe/features";
import type { AuditFinding } from "../report";

const RESTORE_KEY = "Enable its KMS key, or give DynamoDB back its access to the key.";

function statusFinding({ TableStatus, ArchivalSummary = {}, SSEDescription = {} }: TableDescription): AuditFinding {
  const status = `Its status is ${TableStatus}.`;
  const key = SSEDescription.KMSMasterKeyArn ? ` The key is ${SSEDescription.KMSMasterKeyArn}.` : "";
  switch (TableStatus) {
    case "ARCHIVING":
    case "ARCHIVED": {
      const { ArchivalDateTime: at, ArchivalBackupArn: backup = "that DynamoDB made" } = ArchivalSummary;
      return {
        kind: "archived",
        severity: "high",
        title: "The table is archived, and serves no requests",
        evidence: `DynamoDB could not use its KMS key for seven days, and archived it${at ? ` at ${timeWords(at.getTime())}` : ""}.${key}`,
        fix: `${RESTORE_KEY} Then restore the backup ${backup} to a new table. If nobody needs its items, delete the table.`,
      };
    }
    case "INACCESSIBLE_ENCRYPTION_CREDENTIALS":
      return {
        kind: "kms-key-inaccessible",
        severity: "high",
        title: "DynamoDB cannot use the table's KMS key, so every request fails",
        evidence: `${status}${key}`,
        fix: `${RESTORE_KEY} After seven days the table is archived.`,
      };
    case "REPLICATION_NOT_AUTHORIZED":
      return {
        kind: "replication-denied",
        severity: "high",
        title: "DynamoDB is not allowed to replicate the table",
        evidence: status,
        fix: "Look for a policy that denies AWSServiceRoleForDynamoDBReplication on the table or on its KMS key.",
      };
    default: {
      const isPassing = TableStatus === "CREATING" || TableStatus === "DELETING";
      return {
        kind: "not-active",
        severity: isPassing ? "low" : "unknown",
        title: isPassing
          ? "The table is being created or deleted"
          : "The table has a status that the audit does not know",
        evidence: status,
        fix: isPassing ? "Audit it again when that has ended." : "Look up the status in AWS's documentation.",
      };
    }
  }
}

/** What the table is, where it is not an ordinary one in service. */
export function statusFindings(table: TableDescription): AuditFinding[] {
  const findings = isInService(table) ? [] : [statusFinding(table)];
  if (isLegacyGlobalTable(table)) {
    findings.push({
      kind: "legacy-global-table",
      severity: "low",
      title: "It is a global table of version 2017.11.29",
      evidence: "That version uses more write units than version 2019.11.21, and the audit cannot see its replicas.",
      fix: "Upgrade it to version 2019.11.21, which the DynamoDB console can do while it is in use.",
    });
  }
  return findings;
}
