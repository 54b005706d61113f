import { PutItemCommand, QueryCommand } from "@aws-sdk/client-dynamodb";
import { CONTROL_KEYS } from "../model/control";
import { digest } from "../model/names";
import { HISTORY_DAYS, HISTORY_PARTITION, type HistoryEntry } from "../model/remediation-records";
import type { DynamoSender } from "./aws-client";

/** The key comes from the entry, so writing one twice leaves one record. */
export async function writeHistory(dynamodb: DynamoSender, controlTable: string, entry: HistoryEntry): Promise<void> {
  await dynamodb.send(
    new PutItemCommand({
      TableName: controlTable,
      Item: {
        pk: { S: HISTORY_PARTITION },
        sk: { S: `${new Date(entry.atMs).toISOString()}#${entry.tableName}#${digest([entry.action, entry.text])}` },
        entry: { S: JSON.stringify(entry) },
        [CONTROL_KEYS.ttl]: { N: String(Math.floor(entry.atMs / 1000) + HISTORY_DAYS * 86_400) },
      },
    }),
  );
}

/** The newest entries, oldest first. One page holds the most that `count` may be, 500. */
export async function readHistory(
  dynamodb: DynamoSender,
  controlTable: string,
  count: number,
): Promise<HistoryEntry[]> {
  const { Items = [] } = await dynamodb.send(
    new QueryCommand({
      TableName: controlTable,
      KeyConditionExpression: "pk = :pk",
      ExpressionAttributeValues: { ":pk": { S: HISTORY_PARTITION } },
      ScanIndexForward: false,
      Limit: count,
    }),
  );
  return Items.flatMap(({ entry }) => (entry?.S ? [JSON.parse(entry.S)] : [])).reverse();
}
