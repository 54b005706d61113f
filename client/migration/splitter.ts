import { type Layout, REVISION_ATTRIBUTE } from "../collection/layout";
import { decodeItem, type RawItem } from "../core/decode";
import { encodeItem } from "../core/encode";
import { FormatError } from "../core/errors";
import { type KeyValue, keyIdentity } from "../core/keys";
import type { MigrationFormat } from "./format";

/** Items of the new table, by sort key. */
export type Items = Map<string, RawItem>;

export interface Split<T> {
  entries: T[];
  items: Items;
  /** Entries that the new table cannot take. The old table goes on serving them, but no backfill moves the profile. */
  refused: { entry: T; reason: string }[];
}

function oldItemOf(item: RawItem): object {
  const { [REVISION_ATTRIBUTE]: _revision, ...attributes } = item;
  return decodeItem(attributes);
}

/** Runs the user's `split` and `join`. It does no I/O. */
export class Splitter<T extends object> {
  constructor(
    private readonly format: MigrationFormat<T>,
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
    return split;
  }

  /** Every entry as an item, or a FormatError that says why not. */
  async splitWhole(partition: KeyValue, item: RawItem | undefined): Promise<Items> {
    const { items, refused } = await this.split(partition, item);
    if (refused[0]) throw new FormatError(refused[0].reason);
    return items;
  }

  async join(entries: T[], previous: RawItem | undefined): Promise<RawItem> {
    try {
      const attributes = await this.format.join(entries, previous && oldItemOf(previous));
      const kept = Object.entries(previous ?? {}).filter(([name]) => !Object.hasOwn(attributes, name));
      return { ...Object.fromEntries(kept), ...encodeItem(attributes) };
    } catch (cause) {
      throw new FormatError(`join failed: ${cause}`, { cause });
    }
  }

  private async entriesIn(item: RawItem): Promise<T[]> {
    try {
      return [...(await this.format.split(oldItemOf(item)))];
    } catch (cause) {
      throw new FormatError(`split failed: ${cause}`, { cause });
    }
  }

  private add(items: Items, partition: KeyValue, entry: T): void {
    const { keyNames, options } = this.layout;
    const item = this.layout.toItem(partition, entry);
    for (const name of keyNames) {
      const own = (entry as Record<string, unknown>)[name];
      if (own !== undefined && keyIdentity(encodeItem({ [name]: own }), [name]) !== keyIdentity(item, [name])) {
        throw new Error(`its own ${name} would be replaced by the new table's key. Rename it in split and join.`);
      }
    }
    const sortKey = item[options.sortKey]?.S as string;
    if (items.has(sortKey)) throw new Error(`an earlier entry has the same ${options.id}. Keep one of them in split.`);
    items.set(sortKey, item);
  }
}
