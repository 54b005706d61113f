import { itemBytes } from "../../model/item-size";
import { readCursor, writeCursor } from "../core/cursor";
import type { RawItem } from "../core/decode";
import { ConflictError, InvalidInputError, quote } from "../core/errors";
import { textOption } from "../core/options";
import { type Page, type PageOptions, pageLimit } from "../core/paging";
import { gather } from "../patterns/gather";
import type { PatternOptions, ReadOptions } from "../patterns/options";
import { PatternTable } from "../patterns/pattern-table";
import { erase } from "./erase";
import { EntityLayout, type EntryOf, type ListDeclaration, type ListName, type PartName } from "./layout";
import type { AnyChange, EntityChange, PartUpdate } from "./plan";
import { type Entity as Place, partsToRead, planWrites } from "./plan";
import { type Consistency, readParts, readWhole } from "./read";
import { sendWrites } from "./write";

export interface SplitEntitiesOptions<Entity> extends PatternOptions {
  /** The properties that are each stored as one item. */
  parts: readonly PartName<Entity>[];
  /** The arrays whose entries are each stored as one item. Default: none. */
  lists?: { [List in ListName<Entity>]?: ListDeclaration<EntryOf<Entity, List>, PartName<Entity>> };
}

/** Each failed attempt means that another writer has changed a list. */
const ATTEMPTS = 20;

/**
 * Entities that are stored as one item for each part and list entry, so that each is read and written at its own size.
 *
 * @example
 * const products = new SplitEntities<Product>({
 *   ...clientConfig, client, name: "products",
 *   parts: ["summary", "inventory", "details"],
 *   lists: { reviews: { sortBy: "at", id: "author", count: { part: "summary", field: "reviewCount" } } },
 * });
 * await products.update("p1", "inventory", { add: { stock: -1 }, atLeast: { stock: 1 } });
 */
export class SplitEntities<Entity extends object> {
  private readonly table: PatternTable;
  private readonly layout: EntityLayout;
  private readonly name: string;

  constructor(options: SplitEntitiesOptions<Entity>) {
    this.table = new PatternTable(options);
    this.name = textOption("name", options.name);
    this.layout = new EntityLayout(this.table, options.parts, options.lists);
  }

  /** One part, from one read of its item. */
  async get<Part extends PartName<Entity>>(
    id: string,
    part: Part,
    options: ReadOptions = {},
  ): Promise<Entity[Part] | undefined> {
    const { table, partition } = this.place(id);
    const record = await table.get(table.key(partition, this.layout.partKey(part)), options.consistent);
    return table.isLive(record) ? table.decodeFields(record) : undefined;
  }

  /** Those of several parts that exist, from one request. Default consistency: "snapshot". */
  async getParts<Part extends PartName<Entity>>(
    id: string,
    parts: readonly Part[],
    { consistency = "snapshot" }: { consistency?: Consistency } = {},
  ): Promise<Partial<Pick<Entity, Part>>> {
    return (await readParts(this.place(id), parts, consistency)) as Partial<Pick<Entity, Part>>;
  }

  /** Every part that exists, and every list in ascending order. Default consistency: "snapshot". */
  async getAll(
    id: string,
    { consistency = "snapshot" }: { consistency?: Consistency } = {},
  ): Promise<Partial<Entity> | undefined> {
    return (await readWhole(this.place(id), consistency)) as Partial<Entity> | undefined;
  }

  /** A list's entries from the highest `sortBy` down, a page at a time. */
  async latest<List extends ListName<Entity>>(
    id: string,
    list: List,
    options: PageOptions & ReadOptions = {},
  ): Promise<Page<EntryOf<Entity, List>>> {
    const { table, partition } = this.place(id);
    const scope = [partition, list];
    const { items, hasMore } = await gather(table, [partition], {
      ...this.layout.list(list).range,
      descending: true,
      consistent: options.consistent,
      limit: pageLimit(options),
      after: readCursor(scope, options.cursor),
    });
    const last = hasMore ? items.at(-1) : undefined;
    return {
      items: items.map((item) => table.decodeFields(item)),
      cursor: last && writeCursor(scope, table.sortKeyOf(last)),
    };
  }

  /** Makes or replaces one part. Any count on it stays as it is. */
  async put<Part extends PartName<Entity>>(id: string, part: Part, value: NonNullable<Entity[Part]>): Promise<void> {
    await this.apply(id, [{ op: "put", part, value } as AnyChange]);
  }

  /** Changes some fields of one part, and gives the part as it then is. */
  async update<Part extends PartName<Entity>>(
    id: string,
    part: Part,
    update: PartUpdate<NonNullable<Entity[Part]>>,
  ): Promise<Entity[Part]> {
    return this.table.decodeFields((await this.apply(id, [{ ...update, op: "update", part } as AnyChange])) ?? {});
  }

  /** Adds an entry and raises the list's count, together. An entry that already exists is a `ConflictError`. */
  async append<List extends ListName<Entity>>(id: string, list: List, entry: EntryOf<Entity, List>): Promise<void> {
    await this.apply(id, [{ op: "append", list, entry } as AnyChange]);
  }

  /** Makes all of the changes or none, to at most 100 records. A `ConflictError` names the one that could not be made. */
  async change(id: string, changes: readonly EntityChange<Entity>[]): Promise<void> {
    if (!Array.isArray(changes)) throw new InvalidInputError("changes", "is not a list. Give an array.");
    await this.apply(id, changes);
  }

  /** Empties the lists, then removes the parts together. If it fails, call it again. */
  async delete(id: string): Promise<void> {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) if (await erase(this.place(id))) return;
    throw this.conflict(id, "its lists kept changing. Try again");
  }

  private place(id: string): Place {
    return { table: this.table, layout: this.layout, partition: this.table.partition("entity", this.name, id, "id") };
  }

  private conflict(id: string, reason: string): ConflictError {
    return new ConflictError(`Cannot change ${quote(id)} in ${this.name}: ${reason}.`);
  }

  /** Gives the record as updated, if the change was a lone update. */
  private async apply(id: string, changes: readonly AnyChange[]): Promise<RawItem | undefined> {
    const { table, layout } = this;
    const place = this.place(id);
    const counted = partsToRead(layout, changes);
    const keys = counted.map((part) => table.key(place.partition, layout.partKey(part)));
    // Planned once before any read, so that bad input is refused without a request.
    let writes = planWrites(place, changes, new Map());
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      if (counted.length > 0) {
        const seen = await table.getMany(keys, true);
        writes = planWrites(place, changes, new Map(counted.map((part, i) => [part, seen[i]])));
      }
      const { failed, updated } = await sendWrites(table, writes);
      if (failed?.refusal) throw this.conflict(id, failed.refusal);
      if (failed) continue;
      for (const item of [updated, ...writes.map((write) => write.item)]) {
        if (item) table.metrics.record({ EntityPartBytes: itemBytes(item) });
      }
      return updated;
    }
    throw this.conflict(id, "its lists kept changing. Try again");
  }
}
