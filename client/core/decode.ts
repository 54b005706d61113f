import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { TablekeeperError } from "./errors";
import { decodeNumber } from "./numbers";

/** An item as the low-level SDK takes and gives it. */
export type RawItem = Record<string, AttributeValue>;

type StoredValue<Value> = Value extends Date
  ? number
  : Value extends bigint
    ? number | bigint
    : Value extends Uint8Array
      ? Uint8Array
      : Value extends ReadonlyMap<string, infer Member>
        ? Record<string, Member>
        : Value;

type StoredItem<T> = { [K in keyof T]: StoredValue<T[K]> };

/** `T` as it is read back: a TTL's `Date` as seconds, a small `bigint` as a number, and a `Map` as an object. */
export type Stored<T> = T extends unknown ? (StoredItem<T> extends T ? T : StoredItem<T>) : never;

export function decodeValue(value: AttributeValue): unknown {
  if (value.S !== undefined) return value.S;
  if (value.N !== undefined) return decodeNumber(value.N);
  if (value.BOOL !== undefined) return value.BOOL;
  if (value.M !== undefined) return decodeItem(value.M);
  if (value.L !== undefined) return value.L.map(decodeValue);
  if (value.NULL !== undefined) return null;
  if (value.B !== undefined) return value.B;
  if (value.SS !== undefined) return new Set(value.SS);
  if (value.NS !== undefined) return new Set(value.NS.map(decodeNumber));
  if (value.BS !== undefined) return new Set(value.BS);
  throw new TablekeeperError(`DynamoDB sent a value of the unknown type ${Object.keys(value)}. Upgrade tablekeeper.`);
}

/** Leaves `raw` as it was, since the user's middleware may have kept it. */
export function decodeItem<T = Record<string, unknown>>(raw: RawItem): T {
  // A copy has its final shape at once, and holds an attribute named __proto__ as an ordinary property.
  const item: Record<string, unknown> = { ...raw };
  for (const name in item) item[name] = decodeValue(item[name] as AttributeValue);
  return item as T;
}

/** The item as a read that names these attributes gives it. */
export function projected(item: RawItem, names: readonly string[] | undefined): RawItem {
  return names ? Object.fromEntries(Object.entries(item).filter(([name]) => names.includes(name))) : item;
}
