import type { ApplicationAutoScalingClient } from "@aws-sdk/client-application-auto-scaling";
import type { CloudWatchClient } from "@aws-sdk/client-cloudwatch";
import type { SNSClient } from "@aws-sdk/client-sns";
import type { RemediationSettings } from "../model/lambda-settings";
import type { REMEDIATION_METRICS } from "../model/metrics/remediation";
import type { HistoryEntry } from "../model/remediation-records";
import type { DynamoSender, Sender } from "./aws-client";

export interface RemediationClients {
  dynamodb: DynamoSender;
  cloudwatch: Sender<CloudWatchClient>;
  scaling: Sender<ApplicationAutoScalingClient>;
  /** A topic is published to in its own region. */
  sns(region: string): Sender<SNSClient>;
}

/** All that one run is given. */
export interface Run {
  settings: RemediationSettings;
  clients: RemediationClients;
  /** Epoch milliseconds. */
  now(): number;
  /** Differs from that of every other run, retries included. */
  id: string;
  /** The alarm whose event started the run. It only says where to look, since events come late, twice or never. */
  alarmName?: string;
}

export interface MetricValue {
  name: keyof typeof REMEDIATION_METRICS;
  dimensions: Record<string, string>;
  value: number;
}

export interface RunReport {
  /** What the run added to the history. */
  history: HistoryEntry[];
  failures: { tableName?: string; error: Error }[];
  /** For the caller to emit, in the Tablekeeper namespace. */
  metrics: MetricValue[];
}
