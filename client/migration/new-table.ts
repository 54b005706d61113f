import { type Layout, REVISION_ATTRIBUTE } from "../collection/layout";
import { idInSortKey } from "../collection/sort-key";
import type { RawItem } from "../core/decode";
import { FormatError } from "../core/errors";
import { DELETED_ATTRIBUTE } from "../core/expiry";
import { clause, numberValue } from "../core/expression";
import type { KeyValue } from "../core/keys";
import type { Store } from "../core/store";
import type { Items } from "./splitter";

const OUTRANKED = { newer: "<", "newer or equal": "<=" };

/** The collection's table as a migration sees it: with revisions and tombstones. */
export class NewTable<T extends object> {
  constructor(
    readonly store: Store,
    private readonly layout: Layout<T>,
  ) {}

  tombstone(partition: KeyValue, sortKey: string): RawItem {
    return { ...this.layout.keyAt(partition, { S: sortKey }), [DELETED_ATTRIBUTE]: { BOOL: true } };
  }

  /** False if the table already has a later word on this entry. */
  async write(item: RawItem, revision: number, when: keyof typeof OUTRANKED, signal?: AbortSignal): Promise<boolean> {
    const stamp = numberValue(revision);
    // A string there is the id of a plain collection's write, and no revision.
    const hasNone = clause`NOT attribute_type(${REVISION_ATTRIBUTE}, ${{ S: "N" }})`;
    const isEarlier = clause`${hasNone} OR ${REVISION_ATTRIBUTE} ${() => OUTRANKED[when]} ${stamp}`;
    try {
      return (
        (await this.store.during({ signal }).put({ ...item, [REVISION_ATTRIBUTE]: stamp }, isEarlier)) !== undefined
      );
    } catch (error) {
      // The types and lengths that an index allows for its keys are known only to the table.
      if (error instanceof Error && error.name === "ValidationException" && /index key/i.test(error.message)) {
        const id = idInSortKey(this.sortKeyOf(item));
        throw new FormatError(`The entry ${id} cannot be stored: ${error.message}`, { cause: error });
      }
      throw error;
    }
  }

  /** A profile's entries and tombstones, or just the one at `sortKey`. Items of other kinds are not the migration's. */
  async read(partition: KeyValue, consistent: boolean, sortKey?: string): Promise<Items> {
    const items: Items = new Map();
    if (sortKey !== undefined) {
      const item = await this.store.get(this.layout.keyAt(partition, { S: sortKey }), consistent);
      return item ? items.set(sortKey, item) : items;
    }
    for await (const item of this.store.items(this.layout.partition(partition), consistent))
      if (this.isEntry(item)) items.set(this.sortKeyOf(item), item);
    return items;
  }

  sortKeyOf(item: RawItem): string {
    return item[this.layout.options.sortKey]?.S ?? "";
  }

  isEntry(item: RawItem): boolean {
    return idInSortKey(this.sortKeyOf(item)) !== undefined;
  }
}
