import { DeleteItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { PAUSE_SORT_KEY, type Pause, STATE_PARTITION } from "../model/remediation-records";
import type { DynamoSender } from "./aws-client";
import type { ControlItem } from "./control-partition";

const KEY = { pk: { S: STATE_PARTITION }, sk: { S: PAUSE_SORT_KEY } };

/** Every attribute is optional, so a bare key typed into the console pauses too. */
export function storedPause(item: ControlItem): Pause {
  return {
    sinceMs: item.sinceMs?.N === undefined ? undefined : Number(item.sinceMs.N),
    untilMs: item.untilMs?.N === undefined ? undefined : Number(item.untilMs.N),
    reason: item.reason?.S,
    release: item.release?.BOOL === true,
  };
}

export async function writePause(dynamodb: DynamoSender, TableName: string, pause: Pause): Promise<void> {
  const { sinceMs, untilMs, reason, release } = pause;
  const Item = {
    ...KEY,
    ...(sinceMs !== undefined && { sinceMs: { N: String(sinceMs) } }),
    ...(untilMs !== undefined && { untilMs: { N: String(untilMs) } }),
    ...(reason && { reason: { S: reason } }),
    release: { BOOL: release },
  };
  await dynamodb.send(new PutItemCommand({ TableName, Item }));
}

export async function deletePause(dynamodb: DynamoSender, TableName: string): Promise<void> {
  await dynamodb.send(new DeleteItemCommand({ TableName, Key: KEY }));
}
