import {
  DeleteItemCommand,
  GetItemCommand,
  PutItemCommand,
  type ReturnValue,
  UpdateItemCommand,
} from "@aws-sdk/client-dynamodb";
import { PATTERN_METRICS } from "../../model/metrics/own";
import { type PartitionKind, partitionPrefix } from "../../model/patterns";
import { batchGet, batchWrite } from "../core/batch";
import { decodeItem, type RawItem } from "../core/decode";
import { checkPlain, encodeItem } from "../core/encode";
import { InvalidInputError, isFailedCondition } from "../core/errors";
import { expirySeconds, isExpired } from "../core/expiry";
import { type Clause, clause, expressions } from "../core/expression";
import { keyOf } from "../core/keys";
import { Metrics, type MetricsDestination } from "../core/metrics";
import { objectOption, textOption } from "../core/options";
import { pagesOf, type RawPage } from "../core/paging";
import { type DynamoClient, queryPage } from "../core/query-page";
import { checkKeySize, MAX_PARTITION_KEY_BYTES, SEPARATOR, segment } from "./key-format";
import type { TableOptions } from "./options";

const RESERVED_PREFIX = "_tk_";

/** Leaves room for a shard's number after the id. */
const MAX_ID_KEY_BYTES = MAX_PARTITION_KEY_BYTES - 8;

/** The sort keys from `from` to `to`, both included. */
export interface Range {
  from?: string;
  to?: string;
  descending?: boolean;
  consistent?: boolean;
}

/** What a write gave back, which may be empty, or undefined if its condition failed. */
async function outcome(write: Promise<{ Attributes?: RawItem }>): Promise<RawItem | undefined> {
  try {
    return (await write).Attributes ?? {};
  } catch (error) {
    if (isFailedCondition(error)) return undefined;
    throw error;
  }
}

/** A table with string keys, as the patterns use it. Every DynamoDB call of theirs but a transaction is made here. */
export class PatternTable {
  readonly client: DynamoClient;
  readonly table: string;
  readonly keyNames: readonly [partition: string, sort: string];
  readonly ttl?: string;
  readonly nowMs: () => number;
  readonly metrics: Metrics<keyof typeof PATTERN_METRICS>;

  constructor(options: TableOptions & { metrics?: MetricsDestination }) {
    if (typeof options.client?.send !== "function") {
      throw new InvalidInputError("client", "is missing. Give a DynamoDBClient.");
    }
    const { sortKey, partitionKeyType = "string", sortKeyType = "string" } = options;
    if (sortKey === undefined || partitionKeyType !== "string" || sortKeyType !== "string") {
      throw new InvalidInputError("table", "needs a string partitionKey and a string sortKey for this pattern.");
    }
    this.client = options.client;
    this.table = textOption("table", options.table);
    this.keyNames = [textOption("partitionKey", options.partitionKey), textOption("sortKey", options.sortKey)];
    this.ttl = options.ttl;
    this.nowMs = options.nowMs ?? Date.now;
    this.metrics = new Metrics(PATTERN_METRICS, { TableName: this.table }, options.metrics, this.nowMs);
  }

  /** The partition of a user's `id`, which `path` names in an error. */
  partition(kind: PartitionKind, name: string, id: string, path: string): string {
    const key = partitionPrefix(kind) + segment(name, "name") + SEPARATOR + segment(textOption(path, id), path);
    return checkKeySize(key, path, MAX_ID_KEY_BYTES);
  }

  key(partition: string, sort: string): RawItem {
    return { [this.keyNames[0]]: { S: partition }, [this.keyNames[1]]: { S: sort } };
  }

  sortKeyOf(item: RawItem): string {
    return item[this.keyNames[1]]?.S ?? "";
  }

  isLive(item: RawItem | undefined): item is RawItem {
    return item !== undefined && !(this.ttl && isExpired(item[this.ttl], this.nowMs()));
  }

  checkFieldName(name: string): string {
    if (!this.keyNames.includes(name) && !name.startsWith(RESERVED_PREFIX)) return name;
    const taken = `the table's keys (${this.keyNames.join(", ")}) and names that start with ${RESERVED_PREFIX}`;
    throw new InvalidInputError(name, `cannot be a field, since the pattern writes ${taken} itself. Rename it.`);
  }

  /** A user's fields as top-level attributes, where indexes and filters can see them. */
  encodeFields(given: object, path: string): RawItem {
    const fields = objectOption(path, given);
    checkPlain(fields, path);
    for (const name of Object.keys(fields)) this.checkFieldName(name);
    if (!this.ttl) return encodeItem(fields);
    return encodeItem({ ...fields, [this.ttl]: expirySeconds(fields[this.ttl], this.ttl, this.nowMs()) });
  }

  decodeFields<T>(item: RawItem): T {
    const isField = ([name]: [string, unknown]): boolean =>
      !this.keyNames.includes(name) && !name.startsWith(RESERVED_PREFIX);
    return decodeItem(Object.fromEntries(Object.entries(item).filter(isField)));
  }

  async get(Key: RawItem, consistent = false): Promise<RawItem | undefined> {
    return (await this.client.send(new GetItemCommand({ TableName: this.table, Key, ConsistentRead: consistent })))
      .Item;
  }

  put(Item: RawItem, condition?: Clause, ReturnValues?: ReturnValue): Promise<RawItem | undefined> {
    const input = { TableName: this.table, Item, ReturnValues, ...expressions({ ConditionExpression: condition }) };
    return outcome(this.client.send(new PutItemCommand(input)));
  }

  update(Key: RawItem, change: Clause, condition?: Clause, ReturnValues?: ReturnValue): Promise<RawItem | undefined> {
    const written = expressions({ UpdateExpression: change, ConditionExpression: condition });
    return outcome(this.client.send(new UpdateItemCommand({ TableName: this.table, Key, ReturnValues, ...written })));
  }

  delete(Key: RawItem, condition?: Clause, ReturnValues?: ReturnValue): Promise<RawItem | undefined> {
    const input = { TableName: this.table, Key, ReturnValues, ...expressions({ ConditionExpression: condition }) };
    return outcome(this.client.send(new DeleteItemCommand(input)));
  }

  getMany(keys: readonly RawItem[], consistent = false): Promise<(RawItem | undefined)[]> {
    return batchGet(this, keys, { ConsistentRead: consistent });
  }

  putMany(items: readonly RawItem[]): Promise<void> {
    return batchWrite(
      this,
      items.map((Item) => ({ PutRequest: { Item } })),
    );
  }

  deleteMany(items: readonly RawItem[]): Promise<void> {
    return batchWrite(
      this,
      items.map((item) => ({ DeleteRequest: { Key: keyOf(item, this.keyNames) } })),
    );
  }

  /** One Query. */
  async page(
    partition: string,
    range: Range,
    limit?: number,
    startKey?: RawItem,
  ): Promise<RawPage & { Items: RawItem[] }> {
    const { from, to, descending, consistent } = range;
    const [partitionKey, sortKey] = this.keyNames;
    const inPartition = clause`${partitionKey} = ${{ S: partition }}`;
    let condition = inPartition;
    if (from && to) condition = clause`${inPartition} AND ${sortKey} BETWEEN ${{ S: from }} AND ${{ S: to }}`;
    else if (from) condition = clause`${inPartition} AND ${sortKey} >= ${{ S: from }}`;
    else if (to) condition = clause`${inPartition} AND ${sortKey} <= ${{ S: to }}`;
    const { Items = [], LastEvaluatedKey } = await queryPage(this.client, {
      TableName: this.table,
      ScanIndexForward: !descending,
      ConsistentRead: consistent,
      Limit: limit,
      ExclusiveStartKey: startKey,
      ...expressions({ KeyConditionExpression: condition }),
    });
    // Nothing lies beyond the far bound, and DynamoDB can refuse a Query that starts on it.
    const isAtEnd = LastEvaluatedKey?.[sortKey]?.S === (descending ? from : to);
    return { Items, LastEvaluatedKey: isAtEnd ? undefined : LastEvaluatedKey };
  }

  async *pages(partition: string, range: Range, limit?: number): AsyncGenerator<RawItem[]> {
    for await (const page of pagesOf((startKey) => this.page(partition, range, limit, startKey))) yield page.Items;
  }

  async all(partition: string, range: Range = {}): Promise<RawItem[]> {
    const pages: RawItem[][] = [];
    for await (const items of this.pages(partition, range)) pages.push(items);
    return pages.flat();
  }
}
