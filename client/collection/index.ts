export * from "../core";
export { Collection } from "./collection";
export type { KeyTest, QueryOptions } from "./index-query";
export type { QueryResult } from "./narrow-read";
export type { CallOptions, CollectionOptions, ReadOptions } from "./options";
export { type EntryId, METADATA_SORT_KEY, sortKeyOf } from "./sort-key";
export type { ReadStats } from "./stats";
export type { ReadResult } from "./whole-reader";
export type { Changes, Timestamp } from "./writes";
