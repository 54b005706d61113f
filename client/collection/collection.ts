import { checkItemSize } from "../core/encode";
import { InvalidInputError } from "../core/errors";
import type { KeyValue } from "../core/keys";
import { listOf } from "../core/options";
import { ItemStore } from "./item-store";
import { Layout } from "./layout";
import type { QueryOptions } from "./narrow-read";
import { narrowRead, type QueryResult } from "./narrow-read";
import { type CallOptions, type CollectionOptions, type ReadOptions, type Settings, settingsOf } from "./options";
import { type EntryId, idInSortKey } from "./sort-key";
import { type ReadResult, WholeReader } from "./whole-reader";
import {
  type Changes,
  deleteExpiredInput,
  putIfNewerInput,
  type Timestamp,
  tombstoneInput,
  updateInput,
} from "./writes";

type Attribute<T> = keyof T & string;
type Plain = Record<string, unknown>;

/** The whole of `T` unless a read named its attributes. */
type Projected<T, K extends Attribute<T>> = Attribute<T> extends K ? T : Pick<T, K>;

/**
 * Many small entries under one partition key, written one at a time and read all at once.
 * `T` is an entry, and `M` the optional metadata item. No read returns what has expired.
 *
 * @example
 * const progress = new Collection<Progress>({ ...clientConfig, client, id: "contentId" });
 * await progress.put("profile-1", { contentId: "s01e04", position: 1312 });
 * const { items, stats } = await progress.readAll("profile-1");
 */
export class Collection<T extends object = Plain, M extends object = Plain> {
  private readonly settings: Settings;
  private readonly layout: Layout<T>;
  private readonly store: ItemStore<T>;
  private readonly reader: WholeReader<T>;

  constructor(options: CollectionOptions<NoInfer<T>>) {
    this.settings = settingsOf(options as CollectionOptions);
    this.layout = new Layout(this.settings);
    this.store = new ItemStore(this.settings, this.layout);
    this.reader = new WholeReader(this.settings, this.layout);
  }

  /**
   * Every item under the key, as a paged Query would give them and in the same order, read in parallel ranges.
   * It gives all or throws. Items that are not entries, such as the metadata item, are included: see `idOf`.
   */
  readAll<K extends Attribute<T> = Attribute<T>>(
    partition: KeyValue,
    options: ReadOptions<K> = {},
  ): Promise<ReadResult<Projected<T, K>>> {
    return this.reader.readAll(partition, options) as Promise<ReadResult<Projected<T, K>>>;
  }

  /**
   * The same items as `readAll`, holding only a few pages at a time. Leaving the loop cancels the rest.
   *
   * @example for await (const entry of progress.iterate("profile-1")) archive.write(entry);
   */
  iterate<K extends Attribute<T> = Attribute<T>>(
    partition: KeyValue,
    options: ReadOptions<K> = {},
  ): AsyncGenerator<Projected<T, K>, void> {
    return this.reader.iterate(partition, options) as AsyncGenerator<Projected<T, K>, void>;
  }

  /**
   * Part of a collection, through an index or a page at a time.
   *
   * @example await progress.query("profile-1", { index: "by-provider", where: { provider: "prime" }, limit: 20 });
   */
  query(partition: KeyValue, options: QueryOptions = {}): Promise<QueryResult<T>> {
    return narrowRead(this.settings, this.layout, partition, options);
  }

  async get<K extends Attribute<T> = Attribute<T>>(
    partition: KeyValue,
    id: EntryId,
    options: ReadOptions<K> = {},
  ): Promise<Projected<T, K> | undefined> {
    return this.store.get(this.layout.key(partition, id), options) as Promise<Projected<T, K> | undefined>;
  }

  /** One result for each id, in the same order: the entry, or undefined. */
  async getMany<K extends Attribute<T> = Attribute<T>>(
    partition: KeyValue,
    ids: Iterable<EntryId>,
    options: ReadOptions<K> = {},
  ): Promise<(Projected<T, K> | undefined)[]> {
    const keys = listOf(ids, "ids").map((id) => this.layout.key(partition, id));
    return this.store.getMany(keys, options) as Promise<(Projected<T, K> | undefined)[]>;
  }

  /** Writes the entry, replacing any that has its id. */
  async put(partition: KeyValue, entry: T, options: CallOptions = {}): Promise<void> {
    await this.store.put({ Item: this.layout.toItem(partition, entry) }, options);
  }

  /**
   * Checks every entry, then writes them in batches; of two with one id, the later is kept.
   * It is not atomic: a failure throws an `UnprocessedError` that lists what was not written.
   */
  async putMany(partition: KeyValue, entries: Iterable<T>, options: CallOptions = {}): Promise<void> {
    const items = listOf(entries, "entries").map((entry, i) => {
      try {
        return this.layout.toItem(partition, entry);
      } catch (error) {
        if (error instanceof InvalidInputError) error.message += ` That is in entries[${i}]; nothing was written.`;
        throw error;
      }
    });
    await this.store.writeMany(
      items.map((Item) => ({ PutRequest: { Item } })),
      options,
    );
  }

  /** Writes the entry unless the stored one, or a `deleteIfNewer`, has the same or a later `timestamp`. True if it wrote. */
  async putIfNewer(partition: KeyValue, entry: T, options: CallOptions = {}): Promise<boolean> {
    return this.store.put(putIfNewerInput(this.settings, this.layout.toItem(partition, entry)), options);
  }

  /**
   * Changes an entry in place and gives it back. Gives undefined, and writes nothing, if there is no such entry, or
   * with `ifNewer` if the stored `timestamp` is not before the one in `set`.
   *
   * @example await progress.update("profile-1", "s01e04", { set: { position: 1400 }, add: { plays: 1 } });
   */
  async update(
    partition: KeyValue,
    id: EntryId,
    changes: Changes<T>,
    options: CallOptions & { ifNewer?: boolean } = {},
  ): Promise<T | undefined> {
    const rules = { mustExist: true, ifNewer: options.ifNewer };
    const input = updateInput(this.settings, this.layout, this.layout.key(partition, id), changes, rules);
    return this.store.update(input, options);
  }

  async delete(partition: KeyValue, id: EntryId, options: CallOptions = {}): Promise<void> {
    await this.store.delete({ Key: this.layout.key(partition, id) }, options);
  }

  /** Not atomic: a failure throws an `UnprocessedError` that lists what was not deleted. */
  async deleteMany(partition: KeyValue, ids: Iterable<EntryId>, options: CallOptions = {}): Promise<void> {
    const requests = listOf(ids, "ids").map((id) => ({ DeleteRequest: { Key: this.layout.key(partition, id) } }));
    await this.store.writeMany(requests, options);
  }

  /** Deletes the entry unless it is later than `timestamp`, and keeps an older `putIfNewer` from bringing it back. */
  async deleteIfNewer(
    partition: KeyValue,
    id: EntryId,
    timestamp: Timestamp,
    options: CallOptions = {},
  ): Promise<boolean> {
    return this.store.put(tombstoneInput(this.settings, this.layout.key(partition, id), timestamp), options);
  }

  async getMetadata(partition: KeyValue, options: Omit<ReadOptions, "attributes"> = {}): Promise<M | undefined> {
    return this.store.get(this.layout.metadataKey(partition), options) as Promise<M | undefined>;
  }

  /** Writes the one item that describes the collection as a whole, such as its owner's name. */
  async putMetadata(partition: KeyValue, metadata: M, options: CallOptions = {}): Promise<void> {
    const item = { ...this.layout.encode(metadata, "The metadata"), ...this.layout.metadataKey(partition) };
    await this.store.put({ Item: checkItemSize(item, "The metadata") }, options);
  }

  /** Changes the metadata item in place, creating it if need be, and gives it back. */
  async updateMetadata(partition: KeyValue, changes: Changes<M>, options: CallOptions = {}): Promise<M> {
    const key = this.layout.metadataKey(partition);
    for (;;) {
      const input = updateInput(this.settings, this.layout, key, changes, { mustExist: false });
      const updated = await this.store.update(input, options);
      if (updated) return updated as object as M;
      // A change to an expired item would build on what no read shows, and be deleted with it.
      await this.store.delete(deleteExpiredInput(this.settings, key), options);
    }
  }

  async deleteMetadata(partition: KeyValue, options: CallOptions = {}): Promise<void> {
    await this.store.delete({ Key: this.layout.metadataKey(partition) }, options);
  }

  /**
   * The id, as text, of an item that a read returned, even from an index that lacks the id. Undefined for one that
   * is not an entry.
   *
   * @example const entries = items.filter((item) => progress.idOf(item) !== undefined);
   */
  idOf(item: object): string | undefined {
    const sortKey = (item as Plain)[this.settings.sortKey];
    return typeof sortKey === "string" ? idInSortKey(sortKey) : undefined;
  }
}
