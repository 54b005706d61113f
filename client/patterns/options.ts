import type { S3Client } from "@aws-sdk/client-s3";
import { TABLE_OPTIONS, type TableOptions } from "../core/store";

/** What entities, large values, sharded keys, counters and feeds take. The table's two keys must be strings. */
export interface PatternOptions extends TableOptions {
  /** Part of every stored key, so that several uses of one table stay apart. Such as "products". */
  name: string;
  /** For `bucket`. Default: a client with the region and credentials of the DynamoDB client, made at first use. */
  s3?: S3Client;
  /** For tests. Default: `Math.random`. */
  random?: () => number;
  /** For tests: makes each version's id, 32 lower-case hex digits that never repeat. Default: from `crypto.randomBytes`. */
  newVersion?: () => string;
}

export const PATTERN_OPTIONS = [
  ...TABLE_OPTIONS,
  "name",
  "s3",
  "random",
  "newVersion",
] as const satisfies (keyof PatternOptions)[];
