import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { readUnits } from "../../model/aws/item-size";
import { COLLECTION_METRICS } from "../../model/metrics/own";
import { decodeSegments } from "../../model/records/remediation";
import { PAGE_BYTES } from "../../model/segments";
import { MINUTE_MS } from "../../model/time";
import { ControlReader } from "../core/control-reader";
import { type KeyValue, keyIdentity } from "../core/keys";
import { Metrics } from "../core/metrics";
import { flagOption } from "../core/options";
import { queryPageOrThrottle } from "../core/query-page";
import { RecentMap } from "../core/recent-map";
import { allOf, conditionsOf } from "./key-condition";
import type { Layout } from "./layout";
import { type CollectionSettings, isSegmentCount, type WholeReadOptions } from "./options";
import { Pace } from "./pace";
import { ParallelRead, type RangePage } from "./parallel-read";
import {
  hasLargeEntries,
  type KeyRange,
  plannedRanges,
  type RangeTarget,
  rangeQuery,
  remainderOf,
  type Size,
  splitRange,
  upperBound,
  WHOLE_RANGE,
} from "./ranges";
import { countPage, emptyStats, type ReadStats } from "./stats";

/** A whole read: its items, and what it took. */
export interface ReadResult<T> {
  /** In the order of their sort keys. */
  items: T[];
  /** The requests and read units that it took. */
  stats: ReadStats;
}

/** Enough pages to keep a consumer busy, and few enough that the iterator holds a few megabytes. */
const ITERATOR_READ_AHEAD = 4;

/** A partition that no read has touched for this long has its whole burst. */
const RESTED_MS = 1000;

/** How long a burst that was found to be small is kept to. */
const BURST_MEMORY_MS = MINUTE_MS;

/** What the last whole read of a collection found. Its times are from `performance.now`. */
interface LastRead extends Size {
  endedAtMs: number;
  burst?: { units: number; foundAtMs: number };
}

type AnyRead = WholeReadOptions<object, readonly string[] | undefined>;

/** Reads whole collections: plans the first round, remembers sizes, and reports. */
export class WholeReader<T extends object> {
  private readonly sizes: RecentMap<LastRead>;
  private readonly control?: ControlReader;
  private readonly metrics: Metrics<keyof typeof COLLECTION_METRICS>;

  constructor(
    private readonly settings: CollectionSettings,
    private readonly layout: Layout<T>,
  ) {
    const { client, table, controlTable, rememberedSizes, metrics, nowMs } = settings;
    this.sizes = new RecentMap(rememberedSizes);
    if (controlTable) this.control = ControlReader.shared(client, controlTable, table);
    this.metrics = new Metrics(COLLECTION_METRICS, { TableName: table }, metrics, nowMs);
  }

  async readAll(partition: KeyValue, options: AnyRead): Promise<ReadResult<T>> {
    const key = this.layout.partition(partition);
    const startedMs = performance.now();
    const elapsedMs = (): number => Math.round((performance.now() - startedMs) * 10) / 10;
    const stats = emptyStats();
    const last = this.sizes.get(keyIdentity({ partition: key }, ["partition"]));
    const items: T[] = [];
    try {
      for await (const page of this.pages(key, options, stats, Number.POSITIVE_INFINITY)) {
        for (const entry of page) items.push(entry);
      }
    } catch (error) {
      // Without these, the reads that are so slow that their callers give up would never show.
      this.metrics.record({ CollectionReadTime: elapsedMs() });
      throw error;
    }
    this.metrics.record({
      CollectionReadTime: elapsedMs(),
      CollectionBytes: stats.bytes,
      // Large entries are paged through by design, and more segments would not help.
      PaginationEvents: stats.rounds > 1 && !(last && hasLargeEntries(last)) ? 1 : 0,
    });
    return { items, stats };
  }

  async *iterate(partition: KeyValue, options: AnyRead): AsyncGenerator<T, void> {
    for await (const page of this.pages(this.layout.partition(partition), options, emptyStats(), ITERATOR_READ_AHEAD)) {
      for (const entry of page) {
        options.signal?.throwIfAborted();
        yield entry;
      }
    }
  }

  private firstRound(size: Size | undefined): KeyRange[] {
    // Asked even when the size is known, since asking is what keeps the live count fresh.
    const live = decodeSegments([...(this.control?.peek()?.records.values() ?? [])]);
    if (size) return plannedRanges(size);
    return splitRange(WHOLE_RANGE, isSegmentCount(live) ? live : this.settings.segments);
  }

  private async *pages(
    partition: AttributeValue,
    { attributes, signal, ...options }: AnyRead,
    stats: ReadStats,
    readAhead: number,
  ): AsyncGenerator<T[], void> {
    const { client, table, sortKey, concurrency, readUnitsPerSecond, throttlePatienceMs } = this.settings;
    const { keyNames, prefix } = this.layout;
    const consistent = flagOption("consistent", options.consistent);
    const target: RangeTarget = {
      table,
      keyNames,
      partition,
      prefix,
      consistent,
      projection: this.layout.projection(attributes),
      filter: allOf(conditionsOf("filter", options.filter, keyNames)),
    };
    const name = keyIdentity({ partition }, ["partition"]);
    let storedItems = 0;

    const readPage = async (range: KeyRange, cancel?: AbortSignal): Promise<RangePage<T>> => {
      const page = await queryPageOrThrottle(client, rangeQuery(target, range), cancel);
      const { Items: items = [], LastEvaluatedKey, ConsumedCapacity } = page;
      const lastKey = LastEvaluatedKey?.[sortKey]?.S;
      const bound = upperBound(range, prefix);
      const own = bound !== undefined && items.at(-1)?.[sortKey]?.S === bound ? items.slice(0, -1) : items;
      countPage(stats, page, consistent);
      const scanned = page.ScannedCount ?? items.length;
      storedItems += scanned - (items.length - own.length);
      return {
        entries: this.layout.visibleEntries(own),
        rest:
          lastKey === undefined || lastKey === bound
            ? []
            : remainderOf(range, lastKey, this.layout.idIn(lastKey), scanned),
        readUnits: ConsumedCapacity?.CapacityUnits ?? 0,
      };
    };

    const expectedUnits = ({ bytes = PAGE_BYTES }: KeyRange): number =>
      readUnits(Math.min(bytes, PAGE_BYTES), consistent ? "strong" : "eventual");

    const last = this.sizes.get(name);
    const startedMs = performance.now();
    let burst = last?.burst && startedMs - last.burst.foundAtMs < BURST_MEMORY_MS ? last.burst : undefined;
    const pace = new Pace(readUnitsPerSecond, throttlePatienceMs, burst?.units);
    const ranges = this.firstRound(last);
    yield* new ParallelRead({ ranges, readPage, pace, expectedUnits, concurrency, readAhead, stats, signal }).pages();
    // A read that follows another closely finds the burst spent, which says nothing of its size.
    const wasRested = !last || startedMs - last.endedAtMs >= RESTED_MS;
    if (wasRested && pace.foundBurst !== undefined) burst = { units: pace.foundBurst, foundAtMs: startedMs };
    // A server that reports no capacity, as some emulators do, leaves the size unknown.
    if (stats.bytes === 0 && storedItems > 0) return;
    this.sizes.set(name, { bytes: stats.bytes, items: storedItems, endedAtMs: performance.now(), burst });
  }
}
