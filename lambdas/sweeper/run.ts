import type { S3Client } from "@aws-sdk/client-s3";
import { Metrics, type MetricsDestination } from "../../client/core/metrics";
import type { DynamoClient } from "../../client/core/query-page";
import { type SweepResult, sweep } from "../../client/versions/sweep";
import { PATTERN_METRICS } from "../../model/metrics/own";
import type { SweeperSettings } from "../../model/patterns";
import { type Pacing, pacedClient } from "./paced-client";
import { type Progress, readProgress, writeProgress } from "./progress";

export interface SweeperRun extends Pick<Pacing, "nowMs" | "sleep"> {
  dynamodb: DynamoClient;
  s3?: S3Client;
  /** Aborts when the run must stop and save its place. */
  signal: AbortSignal;
  metrics?: MetricsDestination;
}

const HOUR_MS = 3_600_000;

/** Hourly runs start a little early or late, and an early one must not put a pass off by an hour. */
const SCHEDULE_SLACK_MS = 10 * 60_000;

/** The pass that this run works on: one that is under way, a new one, or none. */
function passFor(saved: Progress | undefined, everyHours: number, nowMs: number): Progress | undefined {
  if (saved?.resumeAfter !== undefined) return saved;
  if (saved && nowMs < saved.passStartedAtMs + everyHours * HOUR_MS - SCHEDULE_SLACK_MS) return undefined;
  return { passStartedAtMs: nowMs, hasFailures: false, cleanAtMs: saved?.cleanAtMs ?? nowMs };
}

/** One hourly run. Gives what it swept, or undefined if no pass was due. */
export async function runSweeper(settings: SweeperSettings, run: SweeperRun): Promise<SweepResult | undefined> {
  const { dynamodb, s3, signal, nowMs } = run;
  const metrics = new Metrics(PATTERN_METRICS, { TableName: settings.table }, run.metrics, nowMs);
  const saved = await readProgress(dynamodb, settings);
  // Before the work, so that a run which then fails still says how far behind the sweeper is.
  metrics.record({ HoursSinceSweep: (nowMs() - (saved?.cleanAtMs ?? nowMs())) / HOUR_MS });
  const pass = passFor(saved, settings.everyHours, nowMs());
  if (!pass) return undefined;

  const client = pacedClient(dynamodb, { ...settings, ...run });
  const result = await sweep({ ...settings, client, s3, signal, nowMs, resumeAfter: pass.resumeAfter });
  const { resumeAfter } = result;
  const hasFailures = pass.hasFailures || result.failures.length > 0;
  const cleanAtMs = resumeAfter === undefined && !hasFailures ? nowMs() : pass.cleanAtMs;
  await writeProgress(dynamodb, settings, { ...pass, resumeAfter, hasFailures, cleanAtMs });
  metrics.record({ SweptVersions: result.removed });
  return result;
}
