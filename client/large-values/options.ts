import type { Readable } from "node:stream";
import type { PatternOptions } from "../patterns/options";
import type { BucketOptions } from "../versions/bucket";
import type { VersionOptions } from "../versions/draft";

export interface LargeValuesOptions extends PatternOptions, BucketOptions, VersionOptions {
  /** The most that `put` takes, and that `get` fetches or decompresses. Default: 64 MB. */
  maxBytes?: number;
  /** The most that stays in the value's own item, and the size of a chunk: 1 to 390 KB. Default: 300 KB. */
  pieceBytes?: number;
  /** Whether to gzip a value of over 4 KB, where that saves a tenth or more. Default: true. */
  compress?: boolean;
}

/** What is known of a value without reading it. */
export interface ValueInfo<Fields> {
  /** The plain attributes that were stored beside it. */
  fields: Fields;
  /** Its size, and its SHA-256 in hex, before compression. */
  bytes: number;
  sha256: string;
  encoding: "identity" | "gzip";
  storage: "item" | "chunks" | "s3";
}

export interface StoredValue<Value, Fields> extends ValueInfo<Fields> {
  value: Value;
}

export interface StreamedValue<Fields> extends ValueInfo<Fields> {
  /** Fails before its last piece if the checksum does not match. Read it to the end, or destroy it. */
  stream: Readable;
}

export interface PutValueOptions<Fields> {
  /** Stored as plain attributes, for indexes and filters. The table's TTL attribute goes here too. Default: none. */
  fields?: Fields;
}
