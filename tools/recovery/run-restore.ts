import type { RawItem } from "../../client/core/decode";
import { encodeStageRecord, type StageRecord } from "../../model/migration/stages";
import { digest, KEEPER_TAG, keeperId } from "../../model/names";
import { observe } from "../audit/describe/observe";
import type { StoredBackup } from "../audit/read/stored-backups";
import { type Aws, addTags, connect, findTable, settle, waitUntil, whenReady } from "./aws";
import { type PutBackStep, putBackSteps, regionalSteps, wantedReplicas } from "./put-back";
import type { Restore } from "./restore-plan";

/** Set last. Its value is the table that the restored one stands in for. */
const FINISHED_TAG = "tablekeeper:restored-from";

/** Told what is under way, and how many of how many steps are done. */
export type ProgressListener = (what: string, done: number, total: number) => void;

/** The table does not exist while its job waits. The token makes a second run's request the same job. */
async function runRestoreJob(
  aws: Aws,
  restore: Restore,
  point: StoredBackup,
  say: (what: string) => void,
): Promise<void> {
  const { restoredName, wanted } = restore;
  const key = wanted.table.SSEDescription?.KMSMasterKeyArn;
  const { RestoreJobId } = await aws.backup.startRestoreJob({
    RecoveryPointArn: point.arn,
    IamRoleArn: point.roleArn,
    IdempotencyToken: digest([restoredName]) + digest([point.arn, String(point.roleArn)]),
    Metadata: {
      targetTableName: restoredName,
      encryptionType: key ? "KMS" : "Default",
      ...(key && !wanted.isAwsManagedKey && { kmsMasterKeyArn: key }),
    },
  });
  await waitUntil(async () => {
    const { Status, StatusMessage, PercentDone } = await aws.backup.describeRestoreJob({ RestoreJobId });
    if (Status === "FAILED" || Status === "ABORTED") {
      const advice = "Fix the cause, and start another with --label or --role.";
      throw new Error(`AWS Backup's job ${RestoreJobId} is ${Status}. ${StatusMessage ?? ""} ${advice}`);
    }
    say(`restoring the items (${PercentDone ?? "0%"})`);
    return Status === "COMPLETED";
  });
}

async function restoreItems(aws: Aws, restore: Restore, say: (what: string) => void): Promise<void> {
  const { source, restoredName: TargetTableName } = restore;
  if (source.kind === "aws-backup") return runRestoreJob(aws, restore, source, say);
  const starting =
    source.kind === "point-in-time"
      ? aws.dynamodb.restoreTableToPointInTime({
          SourceTableName: source.tableName,
          TargetTableName,
          RestoreDateTime: source.at,
        })
      : aws.dynamodb.restoreTableFromBackup({ BackupArn: source.arn, TargetTableName });
  // The reply to an earlier try was lost, or someone else is running the same restore.
  await starting.catch((error: Error) => {
    if (!/^Table(AlreadyExists|InUse)Exception$/.test(error.name)) throw error;
  });
}

/** Before `new-only`, the table that is migrated from has writes that the restored one lacks, so all starts again. */
function stageAfter(record: StageRecord): StageRecord {
  if (record.stage === "new-only") return record;
  return { ...record, stage: "old-only", percent: 0, next: undefined, dualSinceMs: undefined, settleSeconds: 0 };
}

/**
 * Restores the items and puts back every setting but TTL. It keeps no notes: each run looks at the restored table and
 * does what is left, so one that was killed at any point can be run again, from any machine.
 */
export async function runRestore(
  aws: Aws,
  restore: Restore,
  expectedSteps: number,
  progress: ProgressListener,
): Promise<void> {
  const { oldName, restoredName, wanted, kept } = restore;
  const sayRestoring = (what: string): void => progress(what, 0, 1 + expectedSteps);
  sayRestoring("restoring the items");
  if (!(await findTable(aws, restoredName))) await restoreItems(aws, restore, sayRestoring);
  await settle(aws, restoredName);
  const restored = await observe(restoredName, aws.region);
  if (restored.tags?.some(({ Key }) => Key === FINISHED_TAG)) return progress("restored earlier", 1, 1);

  let done = 1;
  const runSteps = async (where: Aws, steps: PutBackStep[]): Promise<void> => {
    const total = done + steps.length;
    for (const { what, run } of steps) {
      const label = where === aws ? what : `${what} in ${where.region}`;
      progress(label, done++, total);
      await whenReady(() => run(where)).catch((cause: Error) => {
        throw new Error(`Putting back the ${label} failed: ${cause.message || cause.name}`, { cause });
      });
      await settle(where, restoredName);
    }
  };
  const common = { isOwned: kept?.context.owned === true, leases: kept?.leases ?? [] };
  await runSteps(aws, putBackSteps({ ...common, wanted, restored }, aws.region));
  for (const { RegionName } of wantedReplicas(wanted, aws.region)) {
    const there = await connect(RegionName);
    const [old, replica] = await Promise.all([
      wanted.table.TableName ? observe(oldName, RegionName) : wanted,
      observe(restoredName, RegionName),
    ]);
    // A deploy sets up Kinesis in the home region alone.
    await runSteps(there, regionalSteps({ ...common, isOwned: false, wanted: old, restored: replica }));
  }

  if (kept?.migration) await kept.control.put(encodeStageRecord(restoredName, stageAfter(kept.migration)) as RawItem);
  const owner = kept?.context.owned ? [{ Key: KEEPER_TAG, Value: keeperId(kept.context.keeper) }] : [];
  const Tags = [...owner, { Key: FINISHED_TAG, Value: oldName }];
  await whenReady(() => addTags(aws, restored.table.TableArn, Tags));
  progress("done", done, done);
}
