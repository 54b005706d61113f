import { type AttributeValue, QueryCommand } from "@aws-sdk/client-dynamodb";
import type { DynamoSender } from "./aws-client";

export type ControlItem = Record<string, AttributeValue>;

/** Every record in one partition of the control table, read consistently. */
export async function readPartition(
  dynamodb: DynamoSender,
  controlTable: string,
  partition: string,
): Promise<ControlItem[]> {
  const items: ControlItem[] = [];
  let startKey: ControlItem | undefined;
  do {
    const page = await dynamodb.send(
      new QueryCommand({
        TableName: controlTable,
        KeyConditionExpression: "pk = :pk",
        ExpressionAttributeValues: { ":pk": { S: partition } },
        ConsistentRead: true,
        ExclusiveStartKey: startKey,
      }),
    );
    items.push(...(page.Items ?? []));
    startKey = page.LastEvaluatedKey;
  } while (startKey);
  return items;
}
