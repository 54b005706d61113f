import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { batchGet } from "../core/batch";
import { CursorError, readCursor, writeCursor } from "../core/cursor";
import type { RawItem } from "../core/decode";
import { type KeyValue, keyIdentity, keyOf } from "../core/keys";
import { pagesOf, type RawPage } from "../core/paging";
import { queryPage } from "../core/query-page";
import { indexQuery, mayBeHidden, type QueryOptions } from "./index-query";
import type { Layout } from "./layout";
import { type Settings, wholeNumber } from "./options";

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
  const limit = options.limit === undefined ? Number.POSITIVE_INFINITY : wholeNumber("limit", options.limit, 1);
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
