import type { AttributeValue, QueryCommandInput } from "@aws-sdk/client-dynamodb";
import { compareValues } from "../core/compare";
import { CursorError, readCursor, writeCursor } from "../core/cursor";
import type { RawItem } from "../core/decode";
import { projected } from "../core/decode";
import { InvalidInputError } from "../core/errors";
import { clause, expressions, joinClauses } from "../core/expression";
import { type KeyValue, keyIdentity, keyOf } from "../core/keys";
import { flagOption, objectOption, wholeOption } from "../core/options";
import { type Page, type PageOptions, pagesOf, type RawPage } from "../core/paging";
import { queryPage } from "../core/query-page";
import type { IndexConfig, Store } from "../core/store";
import { type KeyCondition, keyCondition, type Where } from "./key-condition";
import type { Layout } from "./layout";
import type { Settings } from "./options";

/** What `Collection.query` takes. `consistent` is not for a global index. */
export interface QueryOptions<T = Record<string, unknown>, Index extends string = string> extends PageOptions {
  /** An index whose partition key is, or includes, the collection's. Default: the table itself. */
  index?: Index;
  /** Tests on the other key attributes. Example: `{ provider: "prime" }`, `{ watchedAt: { gte: 1767225600 } }`. */
  where?: Where<T>;
  /** Default: false. */
  descending?: boolean;
  /** Fetch each entry from the table, for the attributes that the index lacks. Default: false. */
  whole?: boolean;
}

export const QUERY_OPTIONS = ["index", "where", "descending", "whole", "limit", "cursor", "consistent"];

/** DynamoDB's `Limit` is a 32-bit integer, and a page never holds this many items. */
const MAX_PAGE_ITEMS = 1_000_000;

function positionOf(key: RawItem, partitionKey: string): string {
  const parts = Object.entries(key).filter(([name]) => name !== partitionKey);
  return JSON.stringify(parts.map(([name, { S, N, B }]) => [name, B ? Buffer.from(B).toString("base64") : { S, N }]));
}

function keyAt(position: string): RawItem {
  try {
    const parts: [string, string | AttributeValue][] = JSON.parse(position);
    return Object.fromEntries(
      parts.map(([name, value]) => [name, typeof value === "string" ? { B: Buffer.from(value, "base64") } : value]),
    );
  } catch {
    throw new CursorError();
  }
}

function indexNamed({ indexes, partitionKey }: Settings, index: string | undefined): IndexConfig | undefined {
  if (index === undefined || indexes === undefined) return undefined;
  const usable = Object.keys(indexes).filter((name) => indexes[name]?.partitionKey.includes(partitionKey));
  if (usable.includes(index)) return indexes[index];
  const fix = usable.length > 0 ? `Use one of: ${usable.join(", ")}.` : "Add one to the table.";
  throw new InvalidInputError("index", `is "${index}", which is no index partitioned by ${partitionKey}. ${fix}`);
}

/** One page of a key condition, on the table or an index. */
export class NarrowRead<T extends object> {
  readonly consistent: boolean;
  private readonly descending: boolean;
  private readonly whole: boolean;
  private readonly limit: number;
  private readonly indexName?: string;
  private readonly index?: IndexConfig;
  private readonly partition: AttributeValue;
  private readonly conditions: KeyCondition[];
  private readonly scope: unknown[];
  private readonly firstKey?: RawItem;

  constructor(
    private readonly settings: Settings,
    private readonly layout: Layout<T>,
    partitionValue: KeyValue,
    options: QueryOptions,
  ) {
    const { index, limit, cursor } = options;
    const partition = layout.partition(partitionValue);
    const ofKind = index === undefined && layout.prefix ? { [settings.sortKey]: { beginsWith: layout.prefix } } : {};
    this.partition = partition;
    this.consistent = flagOption("consistent", options.consistent);
    this.descending = flagOption("descending", options.descending);
    this.whole = flagOption("whole", options.whole);
    this.limit = limit === undefined ? Number.POSITIVE_INFINITY : wholeOption("limit", limit, 1);
    this.indexName = index;
    this.index = indexNamed(settings, index);
    this.conditions = Object.entries({ ...ofKind, ...objectOption("where", options.where ?? {}) }).map(([name, test]) =>
      keyCondition(name, test),
    );
    this.scope = ["collection", settings.table, keyIdentity({ partition }, ["partition"]), index, !this.descending];
    const position = readCursor(this.scope, cursor);
    if (position !== undefined) this.firstKey = { ...keyAt(position), [settings.partitionKey]: partition };
  }

  /** Pages on until it has `limit` visible items. */
  async fromTable(store: Store): Promise<Page<T>> {
    const { limit, firstKey } = this;
    const query = this.query();
    const items: T[] = [];
    let pageItems = limit;
    const read = async (startKey?: RawItem): Promise<RawPage & { startKey?: RawItem }> => {
      const Limit = pageItems > MAX_PAGE_ITEMS ? undefined : pageItems;
      // Pages double in size, so that a long run of hidden items takes few requests.
      pageItems *= 2;
      try {
        return {
          ...(await queryPage(store.client, { ...query, Limit, ExclusiveStartKey: startKey }, store.signal)),
          startKey,
        };
      } catch (error) {
        // Only DynamoDB knows whether the cursor's place is within this `where`.
        throw firstKey && /^ValidationException.*starting key/.test(String(error)) ? new CursorError() : error;
      }
    };
    for await (const { Items: found = [], LastEvaluatedKey: nextKey, startKey } of pagesOf(read, firstKey)) {
      for (const [i, item] of (await this.resolve(store, found)).entries()) {
        if (item) items.push(this.layout.fromItem(item));
        // Only a later page can hold more than is wanted, so `startKey` is there to name the index's key attributes.
        if (items.length === limit && startKey && i < found.length - 1) {
          return { items, cursor: this.cursorAt(keyOf(found[i] as RawItem, Object.keys(startKey))) };
        }
      }
      if (nextKey && items.length === limit) return { items, cursor: this.cursorAt(nextKey) };
    }
    return { items };
  }

  /** The same page from a collection's items in memory. Either way's cursor suits the other. */
  fromItems(all: readonly RawItem[]): Page<T> {
    const { layout, index, firstKey, limit } = this;
    if (this.indexName !== undefined && !index) {
      throw new InvalidInputError(
        "indexes",
        "is missing, so the index's keys are not known. Give the table's clientConfig.",
      );
    }
    const keyNames = [...new Set([...(index ? [index.partitionKey, index.sortKey].flat() : []), ...layout.keyNames])];
    const order = (a: RawItem, b: RawItem): number =>
      keyNames.reduce((found, name) => found || compareValues(a[name], b[name]), 0) * (this.descending ? -1 : 1);
    const found = all
      .filter((item) => keyNames.every((name) => item[name]) && layout.isVisible(item, this.settings.nowMs()))
      .filter((item) => this.conditions.every(({ holds }) => holds(item)) && (!firstKey || order(item, firstKey) > 0))
      .sort(order);
    const projection = this.whole ? undefined : index?.projection;
    const names = Array.isArray(projection) ? [...keyNames, ...projection] : undefined;
    const page = found.slice(0, limit);
    return {
      items: page.map((item) => layout.fromItem(projected(item, names))),
      ...(found.length > limit && { cursor: this.cursorAt(keyOf(page.at(-1) as RawItem, keyNames)) }),
    };
  }

  private cursorAt(key: RawItem): string {
    return writeCursor(this.scope, positionOf(key, this.settings.partitionKey));
  }

  private query(): QueryCommandInput {
    const { table, partitionKey } = this.settings;
    const tests = [clause`${partitionKey} = ${this.partition}`, ...this.conditions.map((one) => one.clause)];
    return {
      TableName: table,
      IndexName: this.indexName,
      ...expressions({ KeyConditionExpression: joinClauses(tests, " AND ") }),
      ScanIndexForward: !this.descending,
      ConsistentRead: this.consistent,
    };
  }

  /** Whether an index's copy of an item could be an expired entry or a tombstone without showing it. */
  private mayBeHidden(item: RawItem): boolean {
    const { partitionKey, sortKey, ttl } = this.settings;
    const projection = this.index?.projection ?? [];
    if (projection === "all") return false;
    const lacksTtl = ttl !== undefined && item[ttl] === undefined && !projection.includes(ttl);
    return lacksTtl || Object.keys(item).every((name) => name === partitionKey || name === sortKey || name === ttl);
  }

  /** For each item of a page, what the read returns for it: undefined if it is hidden. */
  private async resolve(store: Store, items: RawItem[]): Promise<(RawItem | undefined)[]> {
    const { layout, whole } = this;
    const doubtful = this.indexName === undefined ? [] : items.filter((item) => whole || this.mayBeHidden(item));
    const fetched = await store.getMany(
      doubtful.map((item) => keyOf(item, layout.keyNames)),
      this.consistent,
    );
    const inTable = new Map(doubtful.map((item, i) => [item, fetched[i]]));
    return items.map((item) => {
      const stored = inTable.has(item) ? inTable.get(item) : item;
      if (!stored || !layout.isVisible(stored, store.nowMs())) return undefined;
      return whole ? stored : item;
    });
  }
}
