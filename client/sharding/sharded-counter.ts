import { MAX_SHARDS } from "../../model/patterns";
import type { RawItem } from "../core/decode";
import { encodeValue } from "../core/encode";
import { InvalidInputError } from "../core/errors";
import { clause } from "../core/expression";
import { addNumbers } from "../core/numbers";
import { type CallOptions, type ConsistencyOptions, textOption, wholeOption } from "../core/options";
import { RecentMap } from "../core/recent-map";
import { writeOnce } from "../core/write-once";
import { SEPARATOR } from "../patterns/key-format";
import type { PatternOptions } from "../patterns/options";
import { PatternTable } from "../patterns/pattern-table";
import { countingHotShards, everyShard, planSortKey, REMEMBERED_KEYS, readPlans } from "./shard-plan";

const COUNT = "_tk_count";

/**
 * A number for each key that takes more additions a second than one item does.
 *
 * @example
 * const views = new ShardedCounter({ ...clientConfig, client, name: "views" });
 * await views.add("trailer-7");
 * await views.get("trailer-7"); // 1
 */
export class ShardedCounter {
  private readonly table: PatternTable;
  private readonly name: string;
  private readonly shards: number;
  private readonly random: () => number;
  private readonly registered = new RecentMap<true>(REMEMBERED_KEYS);

  constructor(options: PatternOptions) {
    this.table = new PatternTable(options, []);
    this.name = textOption("name", options.name);
    this.shards = wholeOption("shards", options.shards, 1, MAX_SHARDS);
    this.random = options.random ?? Math.random;
  }

  /** Adds to one shard, at most once. A negative amount takes away. */
  async add(key: string, amount = 1, options: CallOptions = {}): Promise<void> {
    const table = this.table.during(options);
    if (typeof amount !== "number") throw new InvalidInputError("amount", "is not a number. Give one.");
    const update = { ADD: [clause`${COUNT} ${encodeValue(amount, "amount")}`] };
    const partition = this.partition(key);
    // The count of shards is on record before any of them is written, so no reader can miss one.
    if (!this.registered.get(key)) await table.put(table.key(partition, planSortKey({ shards: this.shards })));
    this.registered.set(key, true);
    const shard = this.shardKey(partition, Math.floor(this.random() * this.shards));
    await countingHotShards(table, writeOnce({ store: table, key: shard, update, conditions: [] }));
  }

  /** The sum of every shard that the key was ever written with: 0 if it never was. */
  async get(key: string, options: ConsistencyOptions = {}): Promise<number> {
    const table = this.table.during(options, ["consistent"]);
    const shards = await table.getMany(await this.shardKeys(table, key), options.consistent);
    return Number(shards.reduce((sum, shard) => addNumbers(sum, shard?.[COUNT]?.N ?? "0"), "0"));
  }

  /** Sets the count back to 0, shard by shard. An addition that is made meanwhile may go too. */
  async delete(key: string, options: CallOptions = {}): Promise<void> {
    const table = this.table.during(options);
    await table.deleteMany(await this.shardKeys(table, key));
  }

  private partition(key: string): string {
    return this.table.partition("counter", this.name, key, "key");
  }

  private shardKey(partition: string, shard: number): RawItem {
    return this.table.key(partition + SEPARATOR + shard, "count");
  }

  private async shardKeys(table: PatternTable, key: string): Promise<RawItem[]> {
    const partition = this.partition(key);
    return everyShard(await readPlans(table, partition)).map((shard) => this.shardKey(partition, shard));
  }
}
