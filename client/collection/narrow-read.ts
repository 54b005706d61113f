import type { AttributeValue, QueryCommandInput } from "@aws-sdk/client-dynamodb";
import { batchGet } from "../core/batch";
import { CursorError, readCursor, writeCursor } from "../core/cursor";
import type { RawItem } from "../core/decode";
import { encodeValue } from "../core/encode";
import { InvalidInputError } from "../core/errors";
import { Placeholders } from "../core/expression";
import { type KeyValue, keyIdentity, keyOf } from "../core/keys";
import { wholeOption } from "../core/options";
import { pagesOf, type RawPage } from "../core/paging";
import { queryPage } from "../core/query-page";
import type { Layout } from "./layout";
import type { CallOptions, Settings } from "./options";

export interface QueryResult<T> {
  items: T[];
  /** Pass it back for the next items. Undefined once DynamoDB has said that there are no more. */
  cursor?: string;
}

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

/** For each item of a page, what the read returns for it: undefined if it is hidden. */
async function resolve<T extends object>(
  settings: Settings,
  layout: Layout<T>,
  items: RawItem[],
  { index, whole, consistent, signal }: QueryOptions,
): Promise<(RawItem | undefined)[]> {
  const { client, table, nowMs } = settings;
  const { keyNames } = layout;
  const doubtful = index === undefined ? [] : items.filter((item) => whole || mayBeHidden(settings, index, item));
  const keys = doubtful.map((item) => keyOf(item, keyNames));
  const fetched = await batchGet({ client, table, keyNames, signal }, keys, { ConsistentRead: consistent });
  const inTable = new Map(doubtful.map((item, i) => [item, fetched[i]]));
  return items.map((item) => {
    const stored = inTable.has(item) ? inTable.get(item) : item;
    if (!stored || !layout.isVisible(stored, nowMs())) return undefined;
    return whole ? stored : item;
  });
}

/** Pages through one key condition, on the table or an index, until it has `limit` visible items. */
export async function narrowRead<T extends object>(
  settings: Settings,
  layout: Layout<T>,
  partitionValue: KeyValue,
  options: QueryOptions,
): Promise<QueryResult<T>> {
  const { client, table, partitionKey } = settings;
  const partition = layout.partition(partitionValue);
  const query = indexQuery(settings, partition, options);
  const limit = options.limit === undefined ? Number.POSITIVE_INFINITY : wholeOption("limit", options.limit, 1);
  const scope = ["collection", table, keyIdentity({ partition }, ["partition"]), options.index, !options.descending];
  const cursorAt = (key: RawItem): string => writeCursor(scope, positionOf(key, partitionKey));
  const position = readCursor(scope, options.cursor);
  const firstKey = position === undefined ? undefined : { ...keyAt(position), [partitionKey]: partition };
  const items: T[] = [];

  let pageItems = limit;
  const read = async (startKey?: RawItem): Promise<RawPage & { startKey?: RawItem }> => {
    const Limit = pageItems > MAX_PAGE_ITEMS ? undefined : pageItems;
    // Pages double in size, so that a long run of hidden items takes few requests.
    pageItems *= 2;
    try {
      return {
        ...(await queryPage(client, { ...query, Limit, ExclusiveStartKey: startKey }, options.signal)),
        startKey,
      };
    } catch (error) {
      // Only DynamoDB knows whether the cursor's place is within this `where`.
      throw firstKey && /^ValidationException.*starting key/.test(String(error)) ? new CursorError() : error;
    }
  };
  for await (const { Items: found = [], LastEvaluatedKey: nextKey, startKey } of pagesOf(read, firstKey)) {
    for (const [i, item] of (await resolve(settings, layout, found, options)).entries()) {
      if (item) items.push(layout.fromItem(item));
      // Only a later page can hold more than is wanted, so `startKey` is there to name the index's key attributes.
      if (items.length === limit && startKey && i < found.length - 1) {
        return { items, cursor: cursorAt(keyOf(found[i] as RawItem, Object.keys(startKey))) };
      }
    }
    if (nextKey && items.length === limit) return { items, cursor: cursorAt(nextKey) };
  }
  return { items };
}

/** A key attribute equals this value, or passes one test. */
export type KeyTest =
  | KeyValue
  | { beginsWith: string | Uint8Array }
  | { between: readonly [KeyValue, KeyValue] }
  | { gt: KeyValue }
  | { gte: KeyValue }
  | { lt: KeyValue }
  | { lte: KeyValue };

export interface QueryOptions extends CallOptions {
  /** An index whose partition key is, or includes, the collection's. Default: the table itself. */
  index?: string;
  /** Tests on the other key attributes. Example: `{ provider: "prime" }`, `{ watchedAt: { gte: 1767225600 } }`. */
  where?: Record<string, KeyTest>;
  /** Default: false. */
  descending?: boolean;
  /** The most items to give. Default: all. */
  limit?: number;
  /** From the call before, to go on where it stopped. */
  cursor?: string | null;
  /** Fetch each entry from the table, for the attributes that the index lacks. Default: false. */
  whole?: boolean;
  /** Not for a global index. Default: false. */
  consistent?: boolean;
}

const COMPARISONS = new Map([
  ["gt", ">"],
  ["gte", ">="],
  ["lt", "<"],
  ["lte", "<="],
]);

function keyCondition(name: string, test: KeyTest, placeholders: Placeholders): string {
  const value = encodeValue(test, `where.${name}`);
  const attribute = placeholders.name(name);
  if (!value.M) return `${attribute} = ${placeholders.value(value)}`;
  const [[kind, operand] = [""], ...others] = Object.entries(value.M);
  if (operand && others.length === 0) {
    if (COMPARISONS.has(kind)) return `${attribute} ${COMPARISONS.get(kind)} ${placeholders.value(operand)}`;
    if (kind === "beginsWith") return `begins_with(${attribute}, ${placeholders.value(operand)})`;
    if (kind === "between" && operand.L?.length === 2) {
      return `${attribute} BETWEEN ${operand.L.map((end) => placeholders.value(end)).join(" AND ")}`;
    }
  }
  throw new InvalidInputError(
    `where.${name}`,
    "is not a test that a key allows. Give a value, or just one of beginsWith, between: [from, to], gt, gte, lt and lte.",
  );
}

function checkIndex({ indexes, partitionKey }: Settings, index: string | undefined): void {
  if (index === undefined || indexes === undefined) return;
  const usable = Object.keys(indexes).filter((name) => indexes[name]?.partitionKey.includes(partitionKey));
  if (usable.includes(index)) return;
  const fix = usable.length > 0 ? `Use one of: ${usable.join(", ")}.` : "Add one to the table.";
  throw new InvalidInputError("index", `is "${index}", which is no index partitioned by ${partitionKey}. ${fix}`);
}

export function indexQuery(settings: Settings, partition: AttributeValue, options: QueryOptions): QueryCommandInput {
  const { index, where = {}, descending, consistent } = options;
  checkIndex(settings, index);
  const placeholders = new Placeholders();
  const conditions = [
    `${placeholders.name(settings.partitionKey)} = ${placeholders.value(partition)}`,
    ...Object.entries(where).map(([name, test]) => keyCondition(name, test, placeholders)),
  ];
  return {
    TableName: settings.table,
    IndexName: index,
    KeyConditionExpression: conditions.join(" AND "),
    ...placeholders.attributes(),
    ScanIndexForward: !descending,
    ConsistentRead: consistent,
  };
}

/** Whether an index's copy of an item could be an expired entry or a tombstone without showing it. */
export function mayBeHidden({ indexes, partitionKey, sortKey, ttl }: Settings, index: string, item: RawItem): boolean {
  const projection = indexes?.[index]?.projection ?? [];
  if (projection === "all") return false;
  const lacksTtl = ttl !== undefined && item[ttl] === undefined && !projection.includes(ttl);
  return lacksTtl || Object.keys(item).every((name) => name === partitionKey || name === sortKey || name === ttl);
}
