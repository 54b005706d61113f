import { digest, type KeeperIdentity, resourceName } from "./names";
import type { BackupSpec } from "./spec";

/** The names of the vaults that take a table's backups and their copies. */
export interface BackupVaults {
  home: string;
  copy?: string;
}

const MAX_NAME_LENGTH = 50;
const STAMP_LENGTH = 7;

/** The name of a table's plan, of its selection and of their role. */
export function backupName(keeper: KeeperIdentity, key: string): string {
  return resourceName(keeper, [key, "backup"], MAX_NAME_LENGTH);
}

/**
 * A vault outlives its setting, so a later one needs another name. The name ends with when the vault was made, in epoch
 * seconds in base 36, which also tells the alarms when to expect the first backup.
 */
export function vaultName(keeper: KeeperIdentity, parts: string[], nowMs: number): string {
  const stamp = Math.floor(nowMs / 1000).toString(36);
  return `${resourceName(keeper, parts, MAX_NAME_LENGTH - STAMP_LENGTH - 1)}-${stamp}`;
}

/** When a vault was made, in epoch seconds. 0 if its name does not say. */
export function vaultMadeSeconds(name: string): number {
  return Number.parseInt(/-[0-9a-f]{8}-([0-9a-z]{1,7})$/.exec(name)?.[1] ?? "0", 36);
}

/** In UTC, from midnight. The minute follows from the key, so that a stack's jobs do not all start at once. */
export function backupSchedule(key: string, { everyHours }: BackupSpec): string {
  const minute = Number.parseInt(digest([key]), 16) % 60;
  return `cron(${minute} ${everyHours === 24 ? "0" : `0/${everyHours}`} ? * * *)`;
}

/** How many days back a table's backups, and their copies, reach. */
export function backupReachDays({ keepDays, copyTo }: BackupSpec): number {
  return Math.max(keepDays, copyTo?.keepDays ?? 0);
}

/** How many backups are kept at a time, in all regions. Each is a whole copy of the table, and is billed as one. */
export function backupsKept({ everyHours, keepDays, copyTo }: BackupSpec): number {
  return (24 / everyHours) * (keepDays + (copyTo ? (copyTo.keepDays ?? keepDays) : 0));
}
