import { LRUCache } from "lru-cache";
import { MAX_SHARDS } from "../../model/patterns";
import { readCursor, writeCursor } from "../core/cursor";
import type { RawItem } from "../core/decode";
import { checkItemSize } from "../core/encode";
import { InvalidInputError, quote } from "../core/errors";
import { numberValue } from "../core/expression";
import { listOf, objectOption, textOption, wholeOption } from "../core/options";
import { type Page, type PageOptions, pageLimit } from "../core/paging";
import { type Gather, type Gathered, gather } from "../patterns/gather";
import {
  AFTER_NUMBERS,
  AFTER_SEPARATOR,
  compareKeys,
  SEPARATOR,
  type SortValue,
  segment,
  sortKeyFrom,
} from "../patterns/key-format";
import type { PatternOptions, ReadOptions } from "../patterns/options";
import { PatternTable } from "../patterns/pattern-table";
import { everyShard, planOf, planSortKey, possibleShards, type ShardPlan, shardOf } from "./shard-plan";

export interface ShardedKeysOptions<Item> extends PatternOptions {
  /** How many shards new writes go to, 1 to 1,000. Reads also cover every count that a key was written with. */
  shards?: number;
  /** The field that orders a key's items. */
  sortBy: keyof Item & string;
  /** The field that tells apart items with the same `sortBy`. Default: `sortBy` alone is unique. */
  id?: keyof Item & string;
  /** The field whose value picks the shard. It must never change for an item. Default: at random. */
  shardBy?: keyof Item & string;
  /** Default: `Math.random`. */
  random?: () => number;
}

export interface GatherOptions extends PageOptions, ReadOptions {
  /** Default: false, lowest first. */
  descending?: boolean;
  /** The lowest and highest `sortBy` to give, both included. Default: no bound. */
  from?: SortValue;
  to?: SortValue;
}

const WRITTEN_AT = "_tk_written_at";
const REMEMBERED_KEYS = 10_000;

const isQuotedNumber = (bound: unknown): boolean => typeof bound === "string" && /^\s*-?\d+(\.\d+)?\s*$/.test(bound);

const stampOf = (item: RawItem): number => Number(item[WRITTEN_AT]?.N ?? 0);

/** The class of a throttling error does not tell its cause, and the list of causes has two spellings. */
function isHotPartition(error: unknown): boolean {
  type Throttle = Partial<Record<"ThrottlingReasons" | "throttlingReasons", { reason?: string }[]>> & {
    cause?: unknown;
  };
  const { ThrottlingReasons, throttlingReasons, cause } = (error ?? {}) as Throttle;
  const reasons = ThrottlingReasons ?? throttlingReasons;
  if (!reasons) return cause !== undefined && isHotPartition(cause);
  return reasons.some(({ reason }) => reason === "TableWriteKeyRangeThroughputExceeded");
}

/**
 * Spreads each key's writes over several partitions, and reads them back as one sorted list.
 *
 * @example
 * const readings = new ShardedKeys<Reading>({ ...clientConfig, client, name: "readings", sortBy: "at", id: "sensor" });
 * await readings.put("plant-7", { at: Date.now(), sensor: "s12", celsius: 61 });
 * const { items, cursor } = await readings.query("plant-7", { descending: true, limit: 50 });
 */
export class ShardedKeys<Item extends object = Record<string, unknown>> {
  private readonly table: PatternTable;
  private readonly name: string;
  private readonly plan: ShardPlan;
  private readonly identity: string[];
  private readonly shardBy?: string;
  private readonly random: () => number;
  private readonly registered = new LRUCache<string, Promise<unknown>>({ max: REMEMBERED_KEYS });
  private writtenAtUs = 0;

  constructor(options: ShardedKeysOptions<Item>) {
    const { sortBy, id = sortBy, shardBy } = options;
    this.table = new PatternTable(options);
    this.name = textOption("name", options.name);
    this.identity = [...new Set([textOption("sortBy", sortBy), textOption("id", id)])];
    this.shardBy = shardBy;
    this.plan = {
      shards: wholeOption("shards", options.shards, 1, MAX_SHARDS),
      by: shardBy === undefined ? undefined : segment(shardBy, "shardBy"),
    };
    this.random = options.random ?? Math.random;
  }

  /** One write. An item with the same `sortBy` and `id` as an earlier one takes its place. */
  async put(key: string, item: Item): Promise<void> {
    const stored = this.encode(key, item);
    await this.write(key, () => this.table.put(stored));
  }

  /** Writes in batches. It is not atomic, and is safe to repeat. */
  async putMany(key: string, items: Iterable<Item>): Promise<void> {
    const stored = listOf(items, "items").map((item) => this.encode(key, item));
    if (stored.length > 0) await this.write(key, () => this.table.putMany(stored));
  }

  /** Finds one item by its `sortBy`, `id` and `shardBy` fields. Without `shardBy`, that reads every shard. */
  async get(key: string, identity: Partial<Item>, { consistent }: ReadOptions = {}): Promise<Item | undefined> {
    const item = (await this.copies(key, identity, consistent)).at(-1);
    return this.table.isLive(item) ? this.table.decodeFields(item) : undefined;
  }

  /** Removes one item, named as for `get`. */
  async delete(key: string, identity: Partial<Item>): Promise<void> {
    // Oldest first, so that a reader or a crash in between never brings a replaced copy back.
    for (const copy of await this.copies(key, identity, true)) await this.table.deleteMany([copy]);
  }

  /** One page of a key's items, gathered from all its shards at once and merged in `sortBy` order. */
  async query(key: string, options: GatherOptions = {}): Promise<Page<Item>> {
    const { consistent, descending = false } = options;
    const limit = pageLimit(options);
    const from = options.from === undefined ? undefined : segment(options.from, "from");
    const to = options.to === undefined ? undefined : segment(options.to, "to") + AFTER_SEPARATOR;
    if (from && to && compareKeys(from, to) >= 0) throw new InvalidInputError("from", "is after to. Swap them.");
    const scope = [this.table.partition("shard", this.name, key, "key"), descending];
    const request = {
      from,
      to,
      descending,
      consistent,
      limit,
      after: readCursor(scope, options.cursor),
      stampOf,
    };
    const startedMs = performance.now();
    const read = (plans: ShardPlan[], wanted: Gather = request): Promise<Gathered> =>
      gather(
        this.table,
        everyShard(plans).map((shard) => this.shardPartition(key, shard)),
        wanted,
      );

    // The plans are read beside the shards, so only a key that was once written wider needs a second round.
    const [plans, own] = await Promise.all([this.plans(key), read([this.plan])]);
    const { items, hasMore } = plans.some(({ shards }) => shards > this.plan.shards) ? await read(plans) : own;
    // Every number sorts before every string, so "5" from a URL as a bound would give all of them or none.
    const quoted = (["from", "to"] as const).find((bound) => isQuotedNumber(options[bound]));
    if (quoted) {
      const seen = items.length > 0 ? items : (await read(plans, { to: AFTER_NUMBERS, limit: 1, consistent })).items;
      if (seen.some((item) => compareKeys(this.table.sortKeyOf(item), AFTER_NUMBERS) < 0)) {
        const problem = `is the text ${quote(options[quoted])}, but ${this.identity[0]} holds numbers`;
        throw new InvalidInputError(quoted, `${problem}. Give Number(${quoted}).`);
      }
    }
    this.table.metrics.record({ ShardGatherTime: performance.now() - startedMs });
    const last = hasMore ? items.at(-1) : undefined;
    return {
      items: items.map((item) => this.table.decodeFields(item)),
      cursor: last && writeCursor(scope, this.table.sortKeyOf(last)),
    };
  }

  private shardPartition(key: string, shard: number): string {
    return this.table.partition("shard", this.name, key, "key") + SEPARATOR + shard;
  }

  private encode(key: string, item: Item): RawItem {
    const { table, shardBy, plan } = this;
    const fields = objectOption("item", item);
    const shard =
      shardBy === undefined ? Math.floor(this.random() * plan.shards) : shardOf(fields[shardBy], shardBy, plan.shards);
    this.writtenAtUs = Math.max(this.writtenAtUs + 1, table.nowMs() * 1000);
    const stored = {
      ...table.encodeFields(fields, "item"),
      ...table.key(this.shardPartition(key, shard), sortKeyFrom(fields, this.identity)),
      [WRITTEN_AT]: numberValue(this.writtenAtUs),
    };
    checkItemSize(stored);
    return stored;
  }

  /** The plan is on record before any item that follows it, so no reader can miss a shard. */
  private async write(key: string, send: () => Promise<unknown>): Promise<void> {
    const { table, registered } = this;
    const record = table.key(table.partition("shards", this.name, key, "key"), planSortKey(this.plan));
    if (!registered.has(key)) registered.set(key, table.put(record));
    await registered.get(key)?.catch((error) => {
      registered.delete(key);
      throw error;
    });
    await send().catch((error) => {
      if (isHotPartition(error)) table.metrics.record({ HotShardWrites: 1 });
      throw error;
    });
  }

  private async plans(key: string): Promise<ShardPlan[]> {
    const records = await this.table.all(this.table.partition("shards", this.name, key, "key"), { consistent: true });
    return records.map((record) => planOf(this.table.sortKeyOf(record)));
  }

  /** Every stored copy of one item, oldest first. */
  private async copies(key: string, identity: Partial<Item>, consistent?: boolean): Promise<RawItem[]> {
    const fields = objectOption("identity", identity);
    const sortKey = sortKeyFrom(fields, this.identity);
    const shards = possibleShards([this.plan, ...(await this.plans(key))], fields, this.shardBy);
    const keys = shards.map((shard) => this.table.key(this.shardPartition(key, shard), sortKey));
    const copies = await this.table.getMany(keys, consistent);
    return copies.filter((copy) => copy !== undefined).sort((a, b) => stampOf(a) - stampOf(b));
  }
}
