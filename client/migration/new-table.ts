import { GetItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { type Layout, REVISION_ATTRIBUTE } from "../collection/layout";
import { idInSortKey } from "../collection/sort-key";
import type { RawItem } from "../core/decode";
import { FormatError, isFailedCondition } from "../core/errors";
import { DELETED_ATTRIBUTE } from "../core/expiry";
import type { KeyValue } from "../core/keys";
import { queryItems } from "../core/paging";
import type { DynamoClient } from "../core/send";
import { send } from "../core/send";
import type { Items } from "./splitter";

const REVISION_NAME = { "#revision": REVISION_ATTRIBUTE };
/** A string there is the id of a plain collection's write, and no revision. */
const UNREVISED = "attribute_not_exists(#revision) OR attribute_type(#revision, :text)";
const CONDITIONS = {
  newer: `${UNREVISED} OR #revision < :revision`,
  "newer or equal": `${UNREVISED} OR #revision <= :revision`,
};

/** The collection's table as a migration sees it: with revisions and tombstones. */
export class NewTable<T extends object> {
  constructor(
    private readonly client: DynamoClient,
    private readonly table: string,
    private readonly layout: Layout<T>,
  ) {}

  tombstone(partition: KeyValue, sortKey: string): RawItem {
    return { ...this.key(partition, sortKey), [DELETED_ATTRIBUTE]: { BOOL: true } };
  }

  /** False if the table already has a later word on this entry. */
  async write(
    item: RawItem,
    revision: number,
    when: keyof typeof CONDITIONS,
    abortSignal?: AbortSignal,
  ): Promise<boolean> {
    const stamp = { N: String(revision) };
    const command = new PutItemCommand({
      TableName: this.table,
      Item: { ...item, [REVISION_ATTRIBUTE]: stamp },
      ConditionExpression: CONDITIONS[when],
      ExpressionAttributeNames: REVISION_NAME,
      ExpressionAttributeValues: { ":revision": stamp, ":text": { S: "S" } },
    });
    try {
      await send(this.client, command, abortSignal);
      return true;
    } catch (error) {
      if (isFailedCondition(error)) return false;
      // The types and lengths that an index allows for its keys are known only to the table.
      if (error instanceof Error && error.name === "ValidationException" && /index key/i.test(error.message)) {
        const id = idInSortKey(this.sortKeyOf(item));
        throw new FormatError(`The entry ${id} cannot be stored: ${error.message}`, { cause: error });
      }
      throw error;
    }
  }

  /** A profile's entries and tombstones, or just the one at `sortKey`. Items of other kinds are not the migration's. */
  async read(partition: KeyValue, consistent: boolean, sortKey?: string): Promise<Items> {
    const request = { TableName: this.table, ConsistentRead: consistent, ReturnConsumedCapacity: "TOTAL" } as const;
    const items: Items = new Map();
    if (sortKey !== undefined) {
      const { Item } = await this.client.send(new GetItemCommand({ ...request, Key: this.key(partition, sortKey) }));
      return Item ? items.set(sortKey, Item) : items;
    }
    const found = queryItems(this.client, {
      ...request,
      KeyConditionExpression: "#partition = :partition",
      ExpressionAttributeNames: { "#partition": this.layout.options.partitionKey },
      ExpressionAttributeValues: { ":partition": this.layout.partition(partition) },
    });
    for await (const item of found) if (this.isEntry(item)) items.set(this.sortKeyOf(item), item);
    return items;
  }

  sortKeyOf(item: RawItem): string {
    return item[this.layout.options.sortKey]?.S ?? "";
  }

  isEntry(item: RawItem): boolean {
    return idInSortKey(this.sortKeyOf(item)) !== undefined;
  }

  private key(partition: KeyValue, sortKey: string): RawItem {
    const [partitionName, sortName] = this.layout.keyNames;
    return { [partitionName]: this.layout.partition(partition), [sortName]: { S: sortKey } };
  }
}
