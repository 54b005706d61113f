import { encodeValue } from "../core/encode";
import { InvalidInputError } from "../core/errors";
import { decodeNumber } from "../core/numbers";

/** A value that records are named or sorted by. Numbers sort as numbers, and before every string. */
export type SortValue = string | number;

export const SEPARATOR = "#";

/** Sorts after the separator and before all that a segment can go on with, so `x$` bounds every `x#…`. */
export const AFTER_SEPARATOR = "$";

/** Sorts after every number's segment, and before every string's. */
export const AFTER_NUMBERS = "!g";

export const MAX_PARTITION_KEY_BYTES = 2048;
export const MAX_SORT_KEY_BYTES = 1024;

/** Every character up to `$`. Escaping them all, and not the separator alone, keeps the order of the strings. */
const LOW_CHARACTER = /[^%-\uffff]/g;

const SIGN_BIT = 1n << 63n;
const ALL_BITS = (1n << 64n) - 1n;

/** A double's bits sort as the double does once a positive one has its sign flipped, and a negative one every bit. */
function numberSegment(value: number): string {
  const bytes = Buffer.alloc(8);
  // Adding zero turns -0 into 0.
  bytes.writeDoubleBE(value + 0);
  const bits = bytes.readBigUInt64BE() ^ (value < 0 ? ALL_BITS : SIGN_BIT);
  return `!${bits.toString(16).padStart(16, "0")}`;
}

/** One part of a key. It holds no separator, and no two values give the same. `path` names the value in an error. */
export function segment(value: unknown, path: string): string {
  if (typeof value === "number" && Number.isFinite(value)) return numberSegment(value);
  // A number beyond the safe integers, such as a time in nanoseconds, comes back from a read as a bigint.
  if (typeof value === "bigint" && decodeNumber(String(Number(value))) === value) return numberSegment(Number(value));
  if (typeof value !== "string" || value === "") {
    const found = value === "" ? "empty" : typeof value === "number" ? value : `of type ${typeof value}`;
    throw new InvalidInputError(path, `is ${found}. Give a finite number, or a string that is not empty.`);
  }
  checkKeySize(value, path, MAX_PARTITION_KEY_BYTES);
  encodeValue(value, path);
  return value.replace(LOW_CHARACTER, (character) => `$${character.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

export function checkKeySize(key: string, path: string, maxBytes: number): string {
  const bytes = Buffer.byteLength(key);
  if (bytes <= maxBytes) return key;
  throw new InvalidInputError(path, `makes a key of ${bytes} bytes, and the limit is ${maxBytes}. Shorten it.`);
}

/** The sort key of `item`, from the values of `fields` in that order. */
export function sortKeyFrom(item: Record<string, unknown>, fields: readonly string[], prefix = ""): string {
  const key = prefix + fields.map((field) => segment(item[field], field)).join(SEPARATOR);
  return checkKeySize(key, fields.join(" with "), MAX_SORT_KEY_BYTES);
}

/** DynamoDB's order, which is by UTF-8 bytes and differs from `<` above U+D7FF. */
export function compareKeys(a: string, b: string): number {
  let i = 0;
  while (i < a.length && a.charCodeAt(i) === b.charCodeAt(i)) i++;
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1);
}
