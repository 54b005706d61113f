import type { AttributeValue, QueryCommandInput } from "@aws-sdk/client-dynamodb";
import { Placeholders } from "../core/expression";
import type { KeyRange } from "./ranges";
import { HASH_SPACE, hexOf } from "./sort-key";

export interface RangeTarget {
  table: string;
  keyNames: readonly [partition: string, sort: string];
  partition: AttributeValue;
  projection?: readonly string[];
  consistent?: boolean;
}

/** A key that equals this belongs to the next range. BETWEEN cannot leave it out, so the reader must. */
export function upperBound({ end }: KeyRange): string | undefined {
  return end === HASH_SPACE ? undefined : hexOf(end);
}

function rangeCondition(range: KeyRange, sortKey: string, placeholders: Placeholders): string {
  const upper = upperBound(range);
  const from = range.start > 0 && placeholders.value({ S: hexOf(range.start) });
  const to = upper && placeholders.value({ S: upper });
  if (!from && !to) return "";
  const test = from && to ? `BETWEEN ${from} AND ${to}` : from ? `>= ${from}` : `< ${to}`;
  return ` AND ${placeholders.name(sortKey)} ${test}`;
}

/** The Query for the next page of a range. */
export function rangeQuery(target: RangeTarget, range: KeyRange): QueryCommandInput {
  const { table, keyNames, partition, projection, consistent } = target;
  const [partitionKey, sortKey] = keyNames;
  const placeholders = new Placeholders();
  const inPartition = `${placeholders.name(partitionKey)} = ${placeholders.value(partition)}`;
  return {
    TableName: table,
    KeyConditionExpression: inPartition + rangeCondition(range, sortKey, placeholders),
    ...(projection && { ProjectionExpression: placeholders.projection(projection) }),
    ...placeholders.attributes(),
    ...(range.after !== undefined && {
      ExclusiveStartKey: { [partitionKey]: partition, [sortKey]: { S: range.after } },
    }),
    ...(consistent && { ConsistentRead: true }),
    ReturnConsumedCapacity: "TOTAL",
  };
}
