import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  DescribeContinuousBackupsCommand,
  DescribeExportCommand,
  type ExportDescription,
  ExportTableToPointInTimeCommand,
  type ExportTableToPointInTimeInput,
} from "@aws-sdk/client-dynamodb";
import type { DynamoClient } from "../../../client/core/send";
import { MINUTE_MS } from "../../../model/time";
import { timeText } from "../../../model/words";
import type { TableToRepair } from "./live-table";
import { exportsFor, type Window, windowWords } from "./window";

/** Where DynamoDB puts an export. */
export interface ExportBucket {
  bucket: string;
  prefix?: string;
  /** The account, if the bucket is in another. */
  owner?: string;
  kmsKey?: string;
}

/** The work keeps this up to date, for a progress bar. */
export interface UndoProgress {
  label: string;
  count: number;
  total: number;
}

/** AWS's clock may differ from a caller's by this much. */
const CLOCK_DIFFERENCE_MS = MINUTE_MS;
/** How many failed exports of one window are passed over before a new one is asked for without a repeatable token. */
const REPEATABLE_TOKENS = 4;

async function waitUntil(isDone: () => Promise<boolean>): Promise<void> {
  for (let ms = 100; !(await isDone()); ms = Math.min(2 * ms, 10_000)) await sleep(ms);
}

/** The times that point-in-time recovery holds. It ends about five minutes ago. */
async function readRecoverable(client: DynamoClient, TableName: string): Promise<Window> {
  const { ContinuousBackupsDescription } = await client.send(new DescribeContinuousBackupsCommand({ TableName }));
  const recovery = ContinuousBackupsDescription?.PointInTimeRecoveryDescription;
  const { EarliestRestorableDateTime: from, LatestRestorableDateTime: until } = recovery ?? {};
  if (from && until) return { fromMs: from.getTime(), untilMs: until.getTime() };
  throw new Error(
    `${TableName} has point-in-time recovery off, so DynamoDB has no record of its changes. ` +
      `"tablekeeper restore ${TableName}" lists its backups.`,
  );
}

async function describe(client: DynamoClient, ExportArn?: string): Promise<ExportDescription> {
  return (await client.send(new DescribeExportCommand({ ExportArn }))).ExportDescription ?? {};
}

/** For eight hours, the same token gives the same export, so a second run neither waits nor pays again. */
async function start(
  client: DynamoClient,
  table: TableToRepair,
  { fromMs, untilMs }: Window,
  { bucket, prefix, owner, kmsKey }: ExportBucket,
): Promise<ExportDescription> {
  const input: ExportTableToPointInTimeInput = {
    TableArn: table.arn,
    S3Bucket: bucket,
    S3Prefix: prefix,
    S3BucketOwner: owner,
    ...(kmsKey && { S3SseAlgorithm: "KMS", S3SseKmsKeyId: kmsKey }),
    ExportFormat: "DYNAMODB_JSON",
    ExportType: "INCREMENTAL_EXPORT",
    IncrementalExportSpecification: {
      ExportFromTime: new Date(fromMs),
      ExportToTime: new Date(untilMs),
      ExportViewType: "NEW_AND_OLD_IMAGES",
    },
  };
  for (let attempt = 0; ; attempt++) {
    const isLast = attempt === REPEATABLE_TOKENS;
    const seed = JSON.stringify([input, table.id, isLast ? randomUUID() : attempt]);
    const ClientToken = createHash("sha256").update(seed).digest("hex").slice(0, 32);
    const started = await client.send(new ExportTableToPointInTimeCommand({ ...input, ClientToken }));
    const described = await describe(client, started.ExportDescription?.ExportArn);
    // An export that has failed already is an earlier run's, whose cause may have been mended since.
    if (described.ExportStatus !== "FAILED" || isLast) return described;
  }
}

/** Has DynamoDB export a window's changes, and gives the exports' folders once they are finished. */
export async function requestExports(
  client: DynamoClient,
  table: TableToRepair,
  window: Window,
  destination: ExportBucket,
  progress: UndoProgress,
): Promise<string[]> {
  if (window.untilMs > Date.now() + CLOCK_DIFFERENCE_MS) {
    throw new Error(
      `--until is in the future: it is ${timeText(new Date())}. Stop the job, and give a time after its end.`,
    );
  }
  const recoverable = await readRecoverable(client, table.name);
  if (window.fromMs < recoverable.fromMs) {
    const earliest = timeText(new Date(1000 * Math.ceil(recoverable.fromMs / 1000)));
    throw new Error(
      `--from is too early: point-in-time recovery of ${table.name} begins at ${earliest}. ` +
        `"tablekeeper restore ${table.name}" lists its backups.`,
    );
  }
  const parts = exportsFor(window, recoverable.fromMs);
  const endMs = Math.max(...parts.map(({ untilMs }) => untilMs));
  const label = `waiting until ${timeText(new Date(endMs))} can be exported`;
  Object.assign(progress, { label, count: 0, total: parts.length });
  await waitUntil(async () => (await readRecoverable(client, table.name)).untilMs >= endMs);

  progress.label = "exporting";
  const started: [Window, ExportDescription][] = [];
  for (const part of parts) started.push([part, await start(client, table, part, destination)]);
  const folders: string[] = [];
  for (let [part, latest] of started) {
    await waitUntil(async () => {
      latest = await describe(client, latest.ExportArn);
      return latest.ExportStatus !== "IN_PROGRESS";
    });
    if (latest.ExportStatus !== "COMPLETED") {
      throw new Error(
        `The export of ${windowWords(part)} failed (${latest.FailureCode}: ${latest.FailureMessage}). Check that the ` +
          `bucket ${destination.bucket} exists and that you may write to it, and run the command again.`,
      );
    }
    folders.push(`s3://${destination.bucket}/${latest.ExportManifest}`);
    progress.count++;
  }
  return folders;
}
