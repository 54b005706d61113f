import { isDeepStrictEqual } from "node:util";
import { DELETED_AT_ATTRIBUTE, type Layout, REVISION_ATTRIBUTE } from "../collection/layout";
import { sameValue } from "../core/compare";
import { decodeItem, type RawItem } from "../core/decode";
import { encodeItem } from "../core/encode";
import { FormatError } from "../core/errors";
import { DELETED_ATTRIBUTE } from "../core/expiry";
import type { KeyValue } from "../core/keys";
import { addNumbers } from "../core/numbers";
import type { MigrationFormat } from "./format";

/** Items of the new table, by sort key. */
export type Items = Map<string, RawItem>;

export interface Split<T> {
  entries: T[];
  /** The entries, and a tombstone for each `deleteIfNewer` that the old item remembers. */
  items: Items;
  /** Entries that the new table cannot take. The old table goes on serving them, but no backfill moves the profile. */
  refused: { entry: T; reason: string }[];
}

/** The old item has 400 KB for everything, so it remembers only the last of the deletes that have a time. */
const REMEMBERED_DELETES = 1000;

/** The usual names of an attribute for optimistic locking. */
const LOCK_NAME = /^(_*(lock|row|record|item)?_?version(_?n(um(ber)?|o|r))?|_*rev(ision)?|__v)$/i;

export const holdsEntry = (item: RawItem | undefined): item is RawItem =>
  item !== undefined && !item[DELETED_ATTRIBUTE];

/** The old item's attribute that holds, as JSON, the sort key and time of each of these tombstones. */
export function deleteTimes(items: Iterable<[string, RawItem | undefined]>): RawItem {
  const times = [...items].flatMap(([sortKey, item]) =>
    item?.[DELETED_AT_ATTRIBUTE] ? [[sortKey, item[DELETED_AT_ATTRIBUTE]]] : [],
  );
  return times.length === 0 ? {} : { [DELETED_AT_ATTRIBUTE]: { S: JSON.stringify(times.slice(-REMEMBERED_DELETES)) } };
}

function oldItemOf(item: RawItem): object {
  const { [REVISION_ATTRIBUTE]: _revision, [DELETED_AT_ATTRIBUTE]: _deletes, ...attributes } = item;
  return decodeItem(attributes);
}

/** Runs the user's `split` and `join`. It does no I/O. */
export class Splitter<T extends object> {
  constructor(
    private readonly format: MigrationFormat,
    private readonly layout: Layout<T>,
  ) {}

  async split(partition: KeyValue, item: RawItem | undefined): Promise<Split<T>> {
    const split: Split<T> = { entries: item ? await this.entriesIn(item) : [], items: new Map(), refused: [] };
    for (const [i, entry] of split.entries.entries()) {
      try {
        this.add(split.items, partition, entry);
      } catch (error) {
        split.refused.push({ entry, reason: `Entry ${i + 1} cannot be stored: ${(error as Error).message}` });
      }
    }
    for (const [sortKey, at] of JSON.parse(item?.[DELETED_AT_ATTRIBUTE]?.S ?? "[]")) {
      const tombstone = { [DELETED_ATTRIBUTE]: { BOOL: true }, [DELETED_AT_ATTRIBUTE]: at };
      if (!split.items.has(sortKey))
        split.items.set(sortKey, { ...this.layout.keyAt(partition, { S: sortKey }), ...tombstone });
    }
    return split;
  }

  /** Every entry as an item, or a FormatError that says why not. */
  async splitWhole(partition: KeyValue, item: RawItem | undefined): Promise<Items> {
    const { items, refused } = await this.split(partition, item);
    if (refused[0]) throw new FormatError(refused[0].reason);
    return items;
  }

  /** As `join`, and raises the attribute by which earlier code locks the item. `mayGuess`: such code may be running. */
  async joinLocked(entries: T[], previous: RawItem | undefined, mayGuess: boolean): Promise<RawItem> {
    const { lock } = this.format;
    const joined = await this.join(entries, previous);
    const isKept = (name: string): boolean => sameValue(joined[name], previous?.[name]);
    const raised = (name: string): RawItem => ({ [name]: { N: addNumbers(previous?.[name]?.N ?? "0", "1") } });
    if (lock) return isKept(lock) ? { ...joined, ...raised(lock) } : joined;
    const guesses = lock === false || !mayGuess ? [] : Object.keys(previous ?? {});
    const name = guesses.find((one) => LOCK_NAME.test(one) && previous?.[one]?.N !== undefined && isKept(one));
    if (name === undefined) return joined;
    // The version of a format is one that `join` sets back, or that changes what `split` reads.
    try {
      const locked = await this.join(entries, { ...previous, ...raised(name) });
      return isDeepStrictEqual(await this.entriesIn(locked), await this.entriesIn(joined)) ? locked : joined;
    } catch {
      return joined;
    }
  }

  async join(entries: T[], previous: RawItem | undefined): Promise<RawItem> {
    try {
      const attributes = await this.format.join(entries, previous && oldItemOf(previous));
      const kept = Object.entries(previous ?? {}).filter(
        ([name]) => !Object.hasOwn(attributes, name) && name !== DELETED_AT_ATTRIBUTE,
      );
      return { ...Object.fromEntries(kept), ...encodeItem(attributes) };
    } catch (cause) {
      throw new FormatError(`join failed: ${cause}`, { cause });
    }
  }

  private async entriesIn(item: RawItem): Promise<T[]> {
    try {
      return [...(await this.format.split(oldItemOf(item)))] as T[];
    } catch (cause) {
      throw new FormatError(`split failed: ${cause}`, { cause });
    }
  }

  private add(items: Items, partition: KeyValue, entry: T): void {
    const { options } = this.layout;
    const item = this.layout.toItem(partition, entry);
    const sortKey = item[options.sortKey]?.S as string;
    if (items.has(sortKey)) throw new Error(`an earlier entry has the same ${options.id}. Keep one of them in split.`);
    items.set(sortKey, item);
  }
}
