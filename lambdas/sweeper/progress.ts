import { GetItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { decodeItem } from "../../client/core/decode";
import { encodeItem } from "../../client/core/encode";
import type { DynamoClient } from "../../client/core/query-page";
import { CONTROL_KEYS } from "../../model/control";
import { type SweeperSettings, sweeperPartition } from "../../model/patterns";

/** What the sweeper carries from one run to the next. Losing it only starts a pass again. */
export interface Progress {
  passStartedAtMs: number;
  /** Undefined between passes. */
  resumeAfter?: string;
  hasFailures: boolean;
  /** When a pass last ended with no failure; until one has, when the first began. */
  cleanAtMs: number;
}

function progressKey({ table }: SweeperSettings): Record<string, string> {
  return { [CONTROL_KEYS.partition]: sweeperPartition(table), [CONTROL_KEYS.sort]: "progress" };
}

export async function readProgress(dynamodb: DynamoClient, settings: SweeperSettings): Promise<Progress | undefined> {
  const Key = encodeItem(progressKey(settings));
  const { Item } = await dynamodb.send(
    new GetItemCommand({ TableName: settings.controlTable, Key, ConsistentRead: true }),
  );
  return Item && decodeItem(Item);
}

export async function writeProgress(
  dynamodb: DynamoClient,
  settings: SweeperSettings,
  progress: Progress,
): Promise<void> {
  const Item = encodeItem({ ...progress, ...progressKey(settings) });
  await dynamodb.send(new PutItemCommand({ TableName: settings.controlTable, Item }));
}
