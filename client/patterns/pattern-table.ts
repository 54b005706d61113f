import { PATTERN_METRICS } from "../../model/metrics/own";
import { type PartitionKind, partitionPrefix } from "../../model/patterns";
import type { AttributeRules } from "../core/changes";
import { decodeItem, type RawItem } from "../core/decode";
import { checkPlain, encodeItem } from "../core/encode";
import { InvalidInputError } from "../core/errors";
import { expirySeconds } from "../core/expiry";
import { clause, expressions } from "../core/expression";
import { checkIndexKeys, indexKeyNames } from "../core/keys";
import { Metrics } from "../core/metrics";
import { checkOptions, flagOption, objectOption, textOption } from "../core/options";
import { pagesOf, type RawPage } from "../core/paging";
import { queryPage } from "../core/query-page";
import { Store, type TableOptions } from "../core/store";
import { checkKeySize, MAX_PARTITION_KEY_BYTES, SEPARATOR, segment } from "./key-format";
import { PATTERN_OPTIONS } from "./options";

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

/** A write that got no answer is still known after five others have followed it. */
const STAMP_NAMES = [0, 1, 2, 3, 4, 5].map((age) => `_tk_w${age}`);

/** A table with two string keys, as the patterns lay it out. */
export class PatternTable extends Store implements AttributeRules {
  declare readonly keyNames: readonly [partition: string, sort: string];
  readonly metrics: Metrics<keyof typeof PATTERN_METRICS>;
  private readonly indexKeyNames: readonly string[];

  /** `ownOptions` are those that the class takes beside every pattern's. */
  constructor(options: TableOptions, ownOptions: readonly string[]) {
    checkOptions(options, [...PATTERN_OPTIONS, ...ownOptions]);
    super(options, STAMP_NAMES);
    const { sortKey, partitionKeyType = "string", sortKeyType = "string" } = options;
    if (sortKey === undefined || partitionKeyType !== "string" || sortKeyType !== "string") {
      throw new InvalidInputError("table", "needs a string partitionKey and a string sortKey for this pattern.");
    }
    this.indexKeyNames = indexKeyNames(options.indexes, this.keyNames);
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

  checkChangeable(name: string): string {
    if (!this.keyNames.includes(name) && !name.startsWith(RESERVED_PREFIX)) return name;
    const taken = `the table's keys (${this.keyNames.join(", ")}) and names that start with ${RESERVED_PREFIX}`;
    throw new InvalidInputError(name, `cannot be a field, since the pattern writes ${taken} itself. Rename it.`);
  }

  /** A user's fields as top-level attributes, where indexes and filters can see them. */
  encode(given: object, path: string): RawItem {
    const fields = objectOption(path, given);
    checkPlain(fields, path);
    for (const name of Object.keys(fields)) this.checkChangeable(name);
    const expiry = this.ttl && { [this.ttl]: expirySeconds(fields[this.ttl], this.ttl, this.nowMs()) };
    return checkIndexKeys(encodeItem({ ...fields, ...expiry }), this.indexKeyNames);
  }

  decodeFields<T>(item: RawItem): T {
    const isField = ([name]: [string, unknown]): boolean =>
      !this.keyNames.includes(name) && !name.startsWith(RESERVED_PREFIX);
    return decodeItem(Object.fromEntries(Object.entries(item).filter(isField)));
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
    const { Items = [], LastEvaluatedKey } = await queryPage(
      this.client,
      {
        TableName: this.table,
        ScanIndexForward: !descending,
        ConsistentRead: flagOption("consistent", consistent),
        Limit: limit,
        ExclusiveStartKey: startKey,
        ...expressions({ KeyConditionExpression: condition }),
      },
      this.signal,
    );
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
