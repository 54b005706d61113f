import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import type { KeyType } from "../../model/spec";
import type { RawItem } from "./decode";
import { encodeValue } from "./encode";
import { InvalidInputError } from "./errors";
import { canonicalNumber, NumberValue } from "./numbers";

/** The value of a key attribute. */
export type KeyValue = string | number | bigint | NumberValue | Uint8Array;

const MAX_PARTITION_KEY_BYTES = 2048;
const TAGS = { string: "S", number: "N", binary: "B" } as const;

/** Without a `type`, the value's own decides. A number key may be given as text, as a URL or a flag holds it. */
export function encodePartitionKey(value: KeyValue, name: string, type?: KeyType): AttributeValue {
  const wanted = `Give a ${type ?? "string, number or binary"} key.`;
  if (value === undefined || value === null) throw new InvalidInputError(name, `is ${value}. ${wanted}`);
  const key = encodeValue(type === "number" && typeof value === "string" ? new NumberValue(value) : value, name);
  const content = type ? key[TAGS[type]] : (key.S ?? key.N ?? key.B);
  if (content === undefined) throw new InvalidInputError(name, `has the wrong type. ${wanted}`);
  const bytes = Buffer.byteLength(content);
  if (bytes === 0 || bytes > MAX_PARTITION_KEY_BYTES) {
    throw new InvalidInputError(name, `has ${bytes} bytes. Give a key of 1 to ${MAX_PARTITION_KEY_BYTES}.`);
  }
  return key;
}

/** Text that is equal for two items exactly when DynamoDB takes them to have the same key. */
export function keyIdentity(item: RawItem, keyNames: readonly string[]): string {
  return JSON.stringify(
    keyNames.map((name) => {
      const { S, N, B } = item[name] ?? {};
      return S ?? (N === undefined ? B && Buffer.from(B).toString("base64") : canonicalNumber(N));
    }),
  );
}

export function keyOf(item: RawItem, keyNames: readonly string[]): RawItem {
  return Object.fromEntries(keyNames.map((name) => [name, item[name] as AttributeValue]));
}
