import { vaultMadeSeconds } from "../model/backups";
import type { TableContext } from "../model/context";
import { type Metric, metric } from "../model/metrics/catalogue";
import { HOUR_SECONDS } from "../model/time";
import { alarmRow, anyOf } from "./row";
import { COUNT, type ThresholdRange } from "./settings";
import { filled, signal } from "./signal";

/** An outline has no vaults yet, and the key stands in. */
function vaultsOf({ backupVaults, key }: TableContext): { home: string; copy: string } {
  return { home: backupVaults?.home ?? key, copy: backupVaults?.copy ?? key };
}

const backupFailed = alarmRow({
  kind: "backupFailed",
  title: "Backup failed",
  watches: "With `backup`: a backup that failed or never started, or a copy to the other region that failed.",
  needs: anyOf("backup"),
  settings: { jobs: COUNT },
  defaults: { route: "ticket", minutes: 1, jobs: 1 },
  nextStep: "Read the job's message under Jobs in the AWS Backup console, fix the cause, and start a backup by hand.",
  steps: [
    {
      text: "List the backups that failed, each with its message:",
      command: "aws backup list-backup-jobs --by-resource-type DynamoDB --by-state FAILED --region $REGION",
    },
    "If access was denied, check that the permissions boundary and the KMS key policies allow the backup role.",
    "If only copies fail, turn on advanced features for DynamoDB in AWS Backup's settings for this region.",
  ],
  condition: (table: TableContext, { jobs }) => {
    const { home, copy } = vaultsOf(table);
    const metrics: Record<string, Metric> = {
      failed: metric("NumberOfBackupJobsFailed", { BackupVaultName: home }, "Sum"),
      expired: metric("NumberOfBackupJobsExpired", { BackupVaultName: home }, "Sum"),
      ...(table.spec.backup?.copyTo && { copies: metric("NumberOfCopyJobsFailed", { BackupVaultName: copy }, "Sum") }),
    };
    return {
      metrics,
      expression: Object.keys(metrics).map(filled).join(" + "),
      unit: "jobs",
      alarmsWhen: ">=",
      threshold: jobs,
      meaning: "A backup, or its copy, was not made.",
      windowMinutes: 120,
    };
  },
});

/** An hour in which a job may start, and two for one backup to take longer than the last. */
const SLACK_HOURS = 3;

/** An alarm on hourly periods sees a week, spare periods included. */
const WEEK_MINUTES: ThresholdRange = { type: "whole", min: 60, max: 166 * 60 };

const backupMissing = alarmRow({
  kind: "backupMissing",
  title: "Backup missing",
  watches: "With `backup`: no backup has finished in `backup.everyHours`, and three hours more.",
  needs: anyOf("backup"),
  settings: { minutes: WEEK_MINUTES },
  defaults: { route: "ticket", minutes: (24 + SLACK_HOURS) * 60 },
  nextStep:
    "Look under Jobs in the AWS Backup console. If there are none, run `pulumi up --refresh` to repair the plan.",
  steps: [
    {
      text: "List the backups that are still running:",
      command: "aws backup list-backup-jobs --by-resource-type DynamoDB --by-state RUNNING --region $REGION",
    },
    "A job that is still running needs no repair. If this table's backups always take that long, raise the alarm's `minutes`.",
    "Until a backup finishes, point-in-time recovery is the only way back to recent data.",
  ],
  subjects: ({ spec }: TableContext) => [
    { defaults: { minutes: ((spec.backup?.everyHours ?? 24) + SLACK_HOURS) * 60 } },
  ],
  condition: (table: TableContext) => {
    const { home } = vaultsOf(table);
    const finished = metric("NumberOfBackupJobsCompleted", { BackupVaultName: home }, "Sum", HOUR_SECONDS);
    return {
      // The hours before the vault was made count as backed up, or a new alarm would fire at once.
      ...signal(finished, (id) => `IF(EPOCH(${id}) < ${vaultMadeSeconds(home)}, 1, ${filled(id)})`),
      unit: "backups",
      alarmsWhen: "<",
      threshold: 1,
      meaning: "A backup is overdue.",
      silenceBreaches: true,
    };
  },
});

export const BACKUP_ROWS = [backupFailed, backupMissing];
