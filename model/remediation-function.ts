import { alarmPrefix, type KeeperIdentity, resourceName } from "./names";

/** How a Keeper's remediation function is deployed. */
export interface RemediationFunctionFacts {
  name: string;
  /** Its dead-letter queue. */
  queueName: string;
  timeoutSeconds: number;
  memoryMb: number;
  /** Its EventBridge rules, by their id. */
  triggers: Record<string, { scheduleExpression: string } | { eventPattern: string }>;
}

export function remediationFunction(keeper: KeeperIdentity): RemediationFunctionFacts {
  const eventPattern = JSON.stringify({
    source: ["aws.cloudwatch"],
    "detail-type": ["CloudWatch Alarm State Change"],
    detail: { alarmName: [{ prefix: alarmPrefix(keeper) }], state: { value: ["ALARM"] } },
  });
  return {
    name: resourceName(keeper, ["remediation"]),
    queueName: resourceName(keeper, ["remediation-dlq"]),
    // Under the 55 seconds for which a run holds its lock.
    timeoutSeconds: 50,
    memoryMb: 256,
    triggers: { tick: { scheduleExpression: "rate(1 minute)" }, alarms: { eventPattern } },
  };
}
