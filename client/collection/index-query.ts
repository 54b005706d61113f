import type { AttributeValue, QueryCommandInput } from "@aws-sdk/client-dynamodb";
import type { RawItem } from "../core/decode";
import { encodeValue } from "../core/encode";
import { InvalidInputError } from "../core/errors";
import { Placeholders } from "../core/expression";
import type { KeyValue } from "../core/keys";
import type { CallOptions, Settings } from "./options";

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
