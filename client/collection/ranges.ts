import type { AttributeValue, QueryCommandInput } from "@aws-sdk/client-dynamodb";
import { MAX_SEGMENTS, PAGE_BYTES, segmentsFor } from "../../model/segments";
import { type Clause, clause, expressions } from "../core/expression";
import { HASH_SPACE, hashOf, hexOf } from "./sort-key";

/**
 * The sort keys from the hex of `start` up to, but without, the hex of `end`. A range that starts at 0 has no lower
 * bound and one that ends at HASH_SPACE no upper, so ranges that meet cover every possible key once.
 */
export interface KeyRange {
  start: number;
  end: number;
  /** The range has been read up to and including this sort key. */
  after?: string;
  /** How much it is thought to hold. Undefined if that is not known. */
  bytes?: number;
}

export interface Size {
  bytes: number;
  /** Stored items, hidden ones included. */
  items: number;
}

export const WHOLE_RANGE: KeyRange = { start: 0, end: HASH_SPACE };

/** Under this size, one more request costs more time than it saves. Its rounding costs under 1% in read units. */
const BRISK_RANGE_BYTES = 256 * 1024;

/** With this many replies on their way the client is never idle, so more requests would only cost CPU. */
const BRISK_RANGES = 8;

/** Few entries over this size fit a page, so a page says little of what follows, and room for chance multiplies requests. */
const LARGE_ENTRY_BYTES = 16 * 1024;

/** Ranges of large entries are paged through, and hold this many pages so that their last, part-filled ones add few. */
const PAGES_PER_LARGE_RANGE = 4;

export const hasLargeEntries = ({ bytes, items }: Size): boolean => bytes > LARGE_ENTRY_BYTES * Math.max(items, 1);

/** Equal parts, in key order. */
export function splitRange({ start, end, after, bytes }: KeyRange, wanted: number): KeyRange[] {
  const count = Math.min(wanted, end - start);
  const bound = (i: number): number => (i === count ? end : start + Math.floor(((end - start) * i) / count));
  return Array.from({ length: count }, (_, i) => ({
    start: bound(i),
    end: bound(i + 1),
    bytes: bytes && bytes / count,
    ...(i === 0 && { after }),
  }));
}

/** How many ranges read this much soonest, in one round. */
function rangesFor({ bytes, items }: Size): number {
  if (hasLargeEntries({ bytes, items })) {
    return Math.max(1, Math.min(Math.round(bytes / PAGE_BYTES / PAGES_PER_LARGE_RANGE), BRISK_RANGES));
  }
  const brisk = Math.min(Math.round(bytes / BRISK_RANGE_BYTES), BRISK_RANGES);
  return Math.max(brisk, segmentsFor(bytes, bytes / Math.max(items, 1)));
}

/** The ranges in which a collection of known size is read. */
export function plannedRanges(size: Size): KeyRange[] {
  const ranges = splitRange({ ...WHOLE_RANGE, bytes: size.bytes }, rangesFor(size));
  if (hasLargeEntries(size) || size.bytes / ranges.length < 2 * BRISK_RANGE_BYTES) return ranges;
  // Equal ranges all arrive together. The halves of the first come earlier, and are decoded while the rest are awaited.
  return [...splitRange(ranges[0] as KeyRange, 2), ...ranges.slice(1)];
}

/** What is left of a range whose page of `items` items was full at `lastKey`, split to finish in one more round. */
export function remainderOf(range: KeyRange, lastKey: string, id: string | undefined, items: number): KeyRange[] {
  // A key that is no hash says nothing of what follows it, so the range goes on as paging would.
  const rest = [{ ...range, after: lastKey, bytes: undefined }];
  if (id === undefined) return rest;
  const position = hashOf(id);
  const pagesLeft = (range.end - position) / (position - range.start + 1);
  const size = { bytes: pagesLeft * PAGE_BYTES, items: pagesLeft * items };
  if (hasLargeEntries({ bytes: PAGE_BYTES, items }) && range.end - range.start < HASH_SPACE) return rest;
  const wanted = rangesFor(size);
  // The cap bounds the empty requests that a wrong estimate costs when the hashes are bunched.
  return splitRange(
    { start: position, end: range.end, after: lastKey, bytes: size.bytes },
    Math.min(wanted, MAX_SEGMENTS),
  );
}

export interface RangeTarget {
  table: string;
  keyNames: readonly [partition: string, sort: string];
  partition: AttributeValue;
  /** What the sort keys of the collection's kind start with. */
  prefix?: string;
  projection?: readonly string[];
  filter?: Clause;
  consistent?: boolean;
}

/** A key that equals this belongs to the next range. BETWEEN cannot leave it out, so the reader must. */
export function upperBound({ end }: KeyRange, prefix = ""): string | undefined {
  if (end < HASH_SPACE) return prefix + hexOf(end);
  return prefix ? `${prefix}g` : undefined;
}

/** The Query for the next page of a range. */
export function rangeQuery(target: RangeTarget, range: KeyRange): QueryCommandInput {
  const { table, keyNames, partition, projection, consistent, prefix = "" } = target;
  const [partitionKey, sortKey] = keyNames;
  const from = (range.start > 0 || prefix) && { S: prefix + hexOf(range.start) };
  const to = upperBound(range, prefix);
  const test =
    from && to ? clause`BETWEEN ${from} AND ${{ S: to }}` : from ? clause`>= ${from}` : to && clause`< ${{ S: to }}`;
  const inPartition = clause`${partitionKey} = ${partition}`;
  return {
    TableName: table,
    ...expressions({
      KeyConditionExpression: test ? clause`${inPartition} AND ${sortKey} ${test}` : inPartition,
      FilterExpression: target.filter,
      ProjectionExpression: projection && ((placeholders): string => placeholders.projection(projection)),
    }),
    ...(range.after !== undefined && {
      ExclusiveStartKey: { [partitionKey]: partition, [sortKey]: { S: range.after } },
    }),
    ...(consistent && { ConsistentRead: true }),
    ReturnConsumedCapacity: "TOTAL",
  };
}
