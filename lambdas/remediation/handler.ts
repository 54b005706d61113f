import { randomUUID } from "node:crypto";
import { Logger } from "@aws-lambda-powertools/logger";
import { ApplicationAutoScalingClient } from "@aws-sdk/client-application-auto-scaling";
import { CloudWatchClient } from "@aws-sdk/client-cloudwatch";
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { SNSClient } from "@aws-sdk/client-sns";
import { flushMetrics, Metrics } from "../../client/core/metrics";
import { REMEDIATION_METRICS } from "../../model/metrics/own";
import type { HistoryEntry } from "../../model/remediation-records";
import type { RemediationClients } from "../../remediation/invocation";
import { reconcile } from "../../remediation/reconcile";
import { readSettings } from "../settings";

/** By default the SDK waits for ever, and one silent endpoint would use up the invocation that every table shares. */
const config = {
  maxAttempts: 3,
  requestHandler: { connectionTimeout: 1000, requestTimeout: 4000, throwOnRequestTimeout: true },
};

const clients: RemediationClients = {
  dynamodb: new DynamoDBClient(config),
  cloudwatch: new CloudWatchClient(config),
  scaling: new ApplicationAutoScalingClient(config),
  sns: (region) => new SNSClient({ ...config, region }),
};

const logger = new Logger({ serviceName: "remediation" });

/** A tick, or an alarm's change of state. */
interface Trigger {
  detail?: { alarmName?: string };
}

export async function handler(event?: Trigger): Promise<{ history: HistoryEntry[]; failures: number }> {
  const { history, failures, metrics } = await reconcile({
    settings: readSettings("remediation"),
    clients,
    now: () => Date.now(),
    id: randomUUID(),
    alarmName: event?.detail?.alarmName,
  });
  for (const { text, ...entry } of history) logger.info(text, entry);
  for (const { tableName, error } of failures) logger.error(error.message, { tableName, error });
  for (const { name, dimensions, value } of metrics) {
    new Metrics(REMEDIATION_METRICS, dimensions).record({ [name]: value });
  }
  flushMetrics();
  return { history, failures: failures.length };
}
