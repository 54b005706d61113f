import { setTimeout } from "node:timers/promises";
import { Logger } from "@aws-lambda-powertools/logger";
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import type { Context } from "aws-lambda";
import type { SweepResult } from "../../client/versions/sweep";
import { readSettings } from "../settings";
import { runSweeper } from "./run";

/** Time to finish the calls in flight and save the place. */
const RESERVE_MS = 30_000;

const logger = new Logger({ serviceName: "sweeper" });
const dynamodb = new DynamoDBClient({});

export async function handler(
  _event: unknown,
  context: Pick<Context, "getRemainingTimeInMillis">,
): Promise<SweepResult | undefined> {
  const signal = AbortSignal.timeout(Math.max(0, context.getRemainingTimeInMillis() - RESERVE_MS));
  const sleep = async (ms: number): Promise<void> =>
    ms > 0 ? setTimeout(ms, undefined, { signal }) : signal.throwIfAborted();
  const result = await runSweeper(readSettings("sweeper"), { dynamodb, signal, sleep, nowMs: Date.now });
  if (!result) return undefined;
  const { failures, ...counts } = result;
  for (const { version, error } of failures) logger.error("Could not sweep a version", { version, error });
  logger.info(result.resumeAfter === undefined ? "Finished a pass" : "Paused a pass until the next run", counts);
  return result;
}
