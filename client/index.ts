export { Collection } from "./collection/collection";
export type { KeyTest, QueryOptions, QueryResult } from "./collection/narrow-read";
export type { CallOptions, CollectionOptions, ReadOptions } from "./collection/options";
export { type EntryId, METADATA_SORT_KEY, sortKeyOf } from "./collection/sort-key";
export type { ReadStats } from "./collection/stats";
export type { ReadResult } from "./collection/whole-reader";
export type { Changes, Timestamp } from "./collection/writes";
export { UnprocessedError } from "./core/batch";
export { CursorError } from "./core/cursor";
export { ItemTooLargeError } from "./core/encode";
export {
  ConflictError,
  CorruptValueError,
  FormatError,
  InvalidInputError,
  MigrationError,
  RateLimitError,
  SecondWriteError,
  StageError,
  TablekeeperError,
  ValueTooLargeError,
} from "./core/errors";
export type { KeyValue } from "./core/keys";
export { flushMetrics, type MetricBatch, type MetricsDestination } from "./core/metrics";
export { NumberValue } from "./core/numbers";
export type { Page, PageOptions } from "./core/paging";
export type { DynamoClient } from "./core/query-page";
export type { ListDeclaration } from "./entities/layout";
export type { EntityChange, PartUpdate } from "./entities/plan";
export type { Consistency } from "./entities/read";
export { SplitEntities, type SplitEntitiesOptions } from "./entities/split-entities";
export type { FeedEntry, FeedItem } from "./feed/feed-item";
export { type FeedState, Feeds, type FeedsOptions } from "./feed/feeds";
export { LargeValues } from "./large-values/large-values";
export type {
  LargeValuesOptions,
  PutValueOptions,
  StoredValue,
  StreamedValue,
  ValueInfo,
} from "./large-values/options";
export type { Drift, MigrationDefinition, MigrationFormat } from "./migration/format";
export { MigratingCollection, type MigratingCollectionOptions } from "./migration/migrating-collection";
export type { Mismatch } from "./migration/shadow";
export { type ItemMeasure, measureItem } from "./patterns/measure-item";
export type { PatternOptions } from "./patterns/options";
export { type GatherOptions, ShardedKeys, type ShardedKeysOptions } from "./sharding/sharded-keys";
export { WriteExpiredError } from "./versions/draft";
export { type RecoveryResult, recoverObjects } from "./versions/recover";
export { type SweepOptions, type SweepResult, sweep } from "./versions/sweep";
