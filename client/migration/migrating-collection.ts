import { itemBytes } from "../../model/item-size";
import { MIGRATION_METRICS } from "../../model/metrics/own";
import { isWithin, newReadPercent, type StageRecord } from "../../model/migration/stages";
import { Collection } from "../collection/collection";
import type { ReadOptions } from "../collection/options";
import { type EntryId, hashOf, sortKeyOf } from "../collection/sort-key";
import type { ReadResult } from "../collection/whole-reader";
import { SecondWriteError } from "../core/errors";
import type { KeyValue } from "../core/keys";
import { Metrics, type MetricsDestination } from "../core/metrics";
import { listOf } from "../core/options";
import type { DynamoClient } from "../core/query-page";
import { type Change, DualWrite } from "./dual-write";
import type { MigrationDefinition } from "./format";
import { type Profile, profileOf } from "./profile";
import { type Mismatch, Shadow, type ShadowRead } from "./shadow";
import { StageWatch } from "./stage-watch";
import { TablePair } from "./table-pair";

export interface MigratingCollectionOptions<T extends object, Old extends object> extends MigrationDefinition<T, Old> {
  /** Your own `DynamoDBClient`, used for every table. */
  client: DynamoClient;
  /** Told of each mismatch that a shadow read confirms, such as to log it. Default: it is only counted. */
  onMismatch?: (mismatch: Mismatch) => unknown;
  /** Default: `"log"`. */
  metrics?: MetricsDestination;
  /** Default: `Date.now`. */
  nowMs?: () => number;
}

type Reading = Omit<ReadOptions, "attributes">;

const readsNew = (stage: StageRecord, profile: Profile): boolean => isWithin(hashOf(profile), newReadPercent(stage));

/**
 * A collection on its way out of one large item for each profile. It reads and writes the old table, the new one or
 * both, as `tablekeeper migrate dial` says, and gives the same results from either.
 *
 * @example
 * const progress = new MigratingCollection({ ...migration.clientConfig, ...format, client });
 * await progress.put("profile-1", { contentId: "s01e04", position: 1312 });
 * const { items, side } = await progress.readAll("profile-1");
 */
export class MigratingCollection<T extends object = Record<string, unknown>, Old extends object = object> {
  private readonly pair: TablePair<T>;
  private readonly collection: Collection<object>;
  private readonly watch: StageWatch;
  private readonly metrics: Metrics<keyof typeof MIGRATION_METRICS>;
  private readonly shadow: Shadow;
  /** The last write to each profile that has one under way. Writes from here take turns, and so never collide. */
  private readonly lastWrites = new Map<Profile, Promise<unknown>>();

  constructor(options: MigratingCollectionOptions<T, Old>) {
    const { client, to, id, metrics, nowMs = Date.now } = options;
    this.pair = new TablePair(client, options, nowMs);
    this.collection = new Collection<object>({ ...to, client, id: id as never, metrics, nowMs });
    this.watch = new StageWatch(client, to, nowMs);
    this.metrics = new Metrics(MIGRATION_METRICS, { TableName: to.table }, metrics, nowMs);
    this.shadow = new Shadow(this.pair, this.metrics, options.onMismatch);
  }

  /** A profile's entries in the collection's order, less those that have expired, and the table that gave them. */
  async readAll(partition: KeyValue, options: Reading = {}): Promise<ReadResult<T> & { side: "old" | "new" }> {
    const profile = this.profileOf(partition);
    const stage = await this.watch.forReading();
    if (readsNew(stage, profile)) {
      return { ...((await this.collection.readAll(partition, options)) as ReadResult<T>), side: "new" };
    }
    const readNew = async (): Promise<object[]> => (await this.collection.readAll(partition)).items;
    return { ...(await this.readOld(stage, options, { profile, readNew })), side: "old" };
  }

  async get(partition: KeyValue, id: EntryId, options: Reading = {}): Promise<T | undefined> {
    const profile = this.profileOf(partition);
    const sortKey = this.pair.new.sortKeyOf(this.pair.layout.key(partition, id));
    const stage = await this.watch.forReading();
    if (readsNew(stage, profile)) return this.collection.get(partition, id, options) as Promise<T | undefined>;
    const readNew = async (): Promise<object[]> => [await this.collection.get(partition, id)].filter((one) => !!one);
    return (await this.readOld(stage, options, { profile, sortKey, readNew })).items[0];
  }

  /** Writes the entry, replacing any that has its id. */
  async put(partition: KeyValue, entry: T): Promise<void> {
    await this.write(partition, this.puts(partition, [entry]), () => this.collection.put(partition, entry));
  }

  /** One write of the old item, however many entries there are. */
  async putMany(partition: KeyValue, entries: Iterable<T>): Promise<void> {
    const list = listOf(entries, "entries");
    await this.write(partition, this.puts(partition, list), () => this.collection.putMany(partition, list));
  }

  async delete(partition: KeyValue, id: EntryId): Promise<void> {
    await this.write(partition, this.deletes(partition, [id]), () => this.collection.delete(partition, id));
  }

  async deleteMany(partition: KeyValue, ids: Iterable<EntryId>): Promise<void> {
    const list = listOf(ids, "ids");
    await this.write(partition, this.deletes(partition, list), () => this.collection.deleteMany(partition, list));
  }

  /** Resolves when the shadow reads under way have ended. A Lambda handler may await it last, before it is frozen. */
  idle(): Promise<void> {
    return this.shadow.idle();
  }

  private profileOf(partition: KeyValue): Profile {
    return profileOf(this.pair.layout.partition(partition));
  }

  private puts(partition: KeyValue, entries: T[]): Change {
    const items = entries.map((entry) => this.pair.layout.toItem(partition, entry));
    return new Map(items.map((item) => [this.pair.new.sortKeyOf(item), item]));
  }

  private deletes(partition: KeyValue, ids: EntryId[]): Change {
    return new Map(ids.map((id) => [this.pair.new.sortKeyOf(this.pair.layout.key(partition, id)), undefined]));
  }

  private async readOld(
    stage: StageRecord,
    options: Reading,
    read: Omit<ShadowRead, "oldItem">,
  ): Promise<ReadResult<T>> {
    const { old, splitter, layout } = this.pair;
    const { profile, sortKey } = read;
    const { item, readUnits } = await old.read(profile, options.consistent ?? false, options.signal);
    const { items, refused } = await splitter.split(this.pair.partitionOf(profile), item);
    const isAsked = (key: string): boolean => sortKey === undefined || key === sortKey;
    const sorted = [...items].filter(([key]) => isAsked(key)).sort(([a], [b]) => compareSortKeys(a, b));
    const others = refused
      .map(({ entry }) => entry)
      .filter((entry) => isAsked(sortKeyOf(Object(entry)[layout.options.id])));
    if (stage.stage === "shadow-read" && isWithin(hashOf(profile), stage.percent)) {
      this.shadow.start({ ...read, oldItem: item });
    }
    return {
      items: layout.visibleEntries(sorted.map(([, entry]) => entry)).concat(others),
      stats: { rounds: 1, requests: 1, retries: 0, readUnits, bytes: itemBytes(item ?? {}) },
    };
  }

  private async write(partition: KeyValue, change: Change, writeNewOnly: () => Promise<void>): Promise<void> {
    const profile = this.profileOf(partition);
    if (change.size === 0) return;
    const run = async (): Promise<void> => {
      const permit = await this.watch.permit();
      if (permit.stage.stage === "new-only") return writeNewOnly();
      const cause = (await new DualWrite(this.pair, profile, change, permit).run()).secondFailure;
      if (cause === undefined) return;
      this.metrics.record({ NewSideFailures: 1 });
      if (!readsNew(permit.stage, profile)) return;
      const problem = `A write to ${profile} reached the old table, but not ${this.pair.definition.to.table}`;
      throw new SecondWriteError(`${problem}, from which it is read (${cause}). Try it again.`, { cause });
    };
    const write = (this.lastWrites.get(profile) ?? Promise.resolve()).then(run, run);
    this.lastWrites.set(profile, write);
    try {
      await write;
    } finally {
      if (this.lastWrites.get(profile) === write) this.lastWrites.delete(profile);
    }
  }
}

/** DynamoDB's order, that of UTF-8 bytes. It can differ from JavaScript's only after the hash, which rarely ties. */
function compareSortKeys(a: string, b: string): number {
  const byHash = Number.parseInt(a, 16) - Number.parseInt(b, 16);
  return byHash || Buffer.compare(Buffer.from(a), Buffer.from(b));
}
