import murmurhash from "murmurhash";

/** An entry's id within its collection. A number stands for its decimal text: 7 and "7" are one id. */
export type EntryId = string | number | bigint;

export const HASH_SPACE = 2 ** 32;
const HASH_DIGITS = 8;

/** The hash and "#" take 9 of the 1,024 bytes that a sort key may have. */
export const MAX_ID_BYTES = 1024 - HASH_DIGITS - 1;

/** "#" sorts before every hex digit, so this item comes first, and no entry can have its key. */
export const METADATA_SORT_KEY = "#metadata";

/** MurmurHash3, x86, 32 bits, seed 0, over the UTF-8 bytes. Writers in other languages depend on every part of that. */
export function hashOf(text: string): number {
  return murmurhash.v3(Buffer.from(text), 0);
}

export function hexOf(position: number): string {
  return position.toString(16).padStart(HASH_DIGITS, "0");
}

/**
 * The sort key under which an id is stored.
 *
 * @example sortKeyOf("hello") // "248bfa47#hello"
 */
export function sortKeyOf(id: EntryId): string {
  return `${hexOf(hashOf(String(id)))}#${id}`;
}

/** The id in an entry's sort key. Undefined for any other key, even one that only looks like an entry's. */
export function idInSortKey(sortKey: string): string | undefined {
  const id = sortKey.slice(HASH_DIGITS + 1);
  return sortKeyOf(id) === sortKey ? id : undefined;
}
