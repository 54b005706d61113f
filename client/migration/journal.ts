import { createHash } from "node:crypto";
import { DeleteItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { JOURNAL_SHARDS, journalPartition } from "../../model/migration/tables";
import { decodeItem } from "../core/decode";
import { encodeItem } from "../core/encode";
import { queryItems } from "../core/paging";
import type { DynamoClient } from "../core/send";
import type { Profile } from "./profile";

/** A sort key has at most 1 KB, and an item 400. */
const KEYS_PER_INTENT = 350;

/** Says that a write is about to change these entries. It is removed once both tables have the write. */
export interface Intent {
  pk: string;
  sk: string;
  profile: Profile;
  sortKeys: string[];
  /** The revision that the old item gets from this write. */
  revision: number;
  /** When the writer gives up. */
  deadlineMs: number;
}

/** Written ahead of each dual write, so that not even a crash between the two tables goes unnoticed. */
export class Journal {
  constructor(
    private readonly client: DynamoClient,
    private readonly workTable: string,
    private readonly table: string,
  ) {}

  /** Opening the same `writeId` again, with the same keys first, replaces its intents. */
  async open(writeId: string, write: Omit<Intent, "pk" | "sk">, abortSignal: AbortSignal): Promise<Intent[]> {
    const { pk, prefix } = this.placeOf(write.profile);
    const intents: Intent[] = [];
    for (let start = 0; start < write.sortKeys.length; start += KEYS_PER_INTENT) {
      const sortKeys = write.sortKeys.slice(start, start + KEYS_PER_INTENT);
      const intent = { ...write, pk, sk: `${prefix}${writeId}#${start}`, sortKeys };
      await this.client.send(new PutItemCommand({ TableName: this.workTable, Item: encodeItem(intent) }), {
        abortSignal,
      });
      intents.push(intent);
    }
    return intents;
  }

  /** Fails its condition if the writer has opened the intent again, for another try. */
  async close({ pk, sk, revision }: Intent, abortSignal?: AbortSignal): Promise<void> {
    const command = new DeleteItemCommand({
      TableName: this.workTable,
      Key: encodeItem({ pk, sk }),
      ConditionExpression: "revision = :revision",
      ExpressionAttributeValues: encodeItem({ ":revision": revision }),
    });
    await this.client.send(command, { abortSignal });
  }

  ofProfile(profile: Profile): AsyncIterable<Intent> {
    const { pk, prefix } = this.placeOf(profile);
    return this.query("pk = :pk AND begins_with(sk, :prefix)", { ":pk": pk, ":prefix": prefix });
  }

  inShard(shard: number): AsyncIterable<Intent> {
    return this.query("pk = :pk", { ":pk": journalPartition(this.table, shard) });
  }

  /** A profile's own key may be longer than a sort key can be. */
  private placeOf(profile: Profile): { pk: string; prefix: string } {
    const digest = createHash("sha256").update(profile).digest();
    const shard = digest.readUInt8() % JOURNAL_SHARDS;
    return { pk: journalPartition(this.table, shard), prefix: `${digest.toString("hex", 0, 16)}#` };
  }

  private async *query(condition: string, values: object): AsyncIterable<Intent> {
    const query = {
      TableName: this.workTable,
      KeyConditionExpression: condition,
      ExpressionAttributeValues: encodeItem(values),
      ConsistentRead: true,
    };
    for await (const item of queryItems(this.client, query)) yield decodeItem<Intent>(item);
  }
}
