import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { LRUCache } from "lru-cache";
import { COLLECTION_METRICS } from "../../model/metrics/own";
import { decodeSegments } from "../../model/remediation-records";
import { ControlReader } from "../core/control-reader";
import { type KeyValue, keyIdentity } from "../core/keys";
import { Metrics } from "../core/metrics";
import { queryPage } from "../core/query-page";
import type { Layout } from "./layout";
import { isSegmentCount, type ReadOptions, type Settings } from "./options";
import { Pace } from "./pace";
import { ParallelRead, type RangePage } from "./parallel-read";
import {
  type KeyRange,
  type RangeTarget,
  rangeQuery,
  rangesFor,
  remainderOf,
  type Size,
  splitRange,
  upperBound,
  WHOLE_RANGE,
} from "./ranges";
import { countPage, emptyStats, type ReadStats } from "./stats";

export interface ReadResult<T> {
  items: T[];
  stats: ReadStats;
}

/** Enough pages to keep a consumer busy, and few enough that the iterator holds a few megabytes. */
const ITERATOR_READ_AHEAD = 4;

/** Reads whole collections: plans the first round, remembers sizes, and reports. */
export class WholeReader<T extends object> {
  private readonly sizes?: LRUCache<string, Size>;
  private readonly control?: ControlReader;
  private readonly metrics: Metrics<keyof typeof COLLECTION_METRICS>;

  constructor(
    private readonly settings: Settings,
    private readonly layout: Layout<T>,
  ) {
    const { client, table, controlTable, rememberedSizes, metrics, nowMs } = settings;
    // `maxSize`, unlike `max`, allocates nothing beforehand.
    if (rememberedSizes > 0) this.sizes = new LRUCache({ maxSize: rememberedSizes, sizeCalculation: () => 1 });
    if (controlTable) this.control = ControlReader.shared(client, controlTable, table);
    this.metrics = new Metrics(COLLECTION_METRICS, { TableName: table }, metrics, nowMs);
  }

  async readAll(partition: KeyValue, options: ReadOptions): Promise<ReadResult<T>> {
    const key = this.layout.partition(partition);
    const startedMs = performance.now();
    const elapsedMs = (): number => Math.round((performance.now() - startedMs) * 10) / 10;
    const stats = emptyStats();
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
      PaginationEvents: stats.rounds > 1 ? 1 : 0,
    });
    return { items, stats };
  }

  async *iterate(partition: KeyValue, options: ReadOptions): AsyncGenerator<T, void> {
    for await (const page of this.pages(this.layout.partition(partition), options, emptyStats(), ITERATOR_READ_AHEAD)) {
      for (const entry of page) {
        options.signal?.throwIfAborted();
        yield entry;
      }
    }
  }

  private firstRound(name: string): KeyRange[] {
    const live = decodeSegments([...(this.control?.peek()?.records.values() ?? [])]);
    const size = this.sizes?.get(name);
    return splitRange(WHOLE_RANGE, size ? rangesFor(size) : isSegmentCount(live) ? live : this.settings.segments);
  }

  private async *pages(
    partition: AttributeValue,
    { attributes, consistent, signal }: ReadOptions,
    stats: ReadStats,
    readAhead: number,
  ): AsyncGenerator<T[], void> {
    const { client, table, sortKey, concurrency, throttlePatienceMs } = this.settings;
    const { keyNames } = this.layout;
    const target: RangeTarget = {
      table,
      keyNames,
      partition,
      consistent,
      projection: this.layout.projection(attributes),
    };
    const name = keyIdentity({ partition }, ["partition"]);
    let storedItems = 0;

    const readPage = async (range: KeyRange, cancel?: AbortSignal): Promise<RangePage<T>> => {
      const page = await queryPage(client, rangeQuery(target, range), cancel);
      const { Items: items = [], LastEvaluatedKey, $metadata } = page;
      const lastKey = LastEvaluatedKey?.[sortKey]?.S;
      const bound = upperBound(range);
      const own = bound !== undefined && items.at(-1)?.[sortKey]?.S === bound ? items.slice(0, -1) : items;
      countPage(stats, page, consistent);
      storedItems += own.length;
      return {
        entries: this.layout.visibleEntries(own),
        rest: lastKey === undefined || lastKey === bound ? [] : remainderOf(range, lastKey, items.length),
        wasRetried: ($metadata?.attempts ?? 1) > 1,
      };
    };

    const pace = new Pace(concurrency, throttlePatienceMs);
    yield* new ParallelRead({ ranges: this.firstRound(name), readPage, pace, readAhead, stats, signal }).pages();
    // A server that reports no capacity, as some emulators do, leaves the size unknown.
    if (stats.bytes > 0 || storedItems === 0) this.sizes?.set(name, { bytes: stats.bytes, items: storedItems });
  }
}
