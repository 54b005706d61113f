const perTable = { dimensionSets: [["TableName"]], periodSeconds: 60 } as const;

/** A table pays only for the metrics of the patterns that it uses. */
export const PATTERN_METRICS = {
  /** The size of each part or list entry of a split entity that is written. */
  EntityPartBytes: { ...perTable, unit: "Bytes", statistics: ["Average", "Maximum", "SampleCount"] },
  /** The size of each large value that is written, before compression. */
  LargeValueBytes: { ...perTable, unit: "Bytes", statistics: ["Average", "Maximum", "SampleCount"] },
  /** Reads that met a missing or corrupt piece of a large value. Sent only when there is one. */
  CorruptValues: { ...perTable, unit: "Count", statistics: ["Sum"] },
  /** The time that one page of a sharded key takes to gather and merge. */
  ShardGatherTime: { ...perTable, unit: "Milliseconds", statistics: ["Average", "Maximum", "SampleCount"] },
  /** Sharded writes that failed, after the SDK's retries, because their shard was too hot. */
  HotShardWrites: { ...perTable, unit: "Count", statistics: ["Sum"] },
  /** The time that each successful reconfiguration of a feed takes. */
  FeedRebuildTime: { ...perTable, unit: "Milliseconds", statistics: ["Average", "Maximum", "SampleCount"] },
  /** Reconfigurations that broke off. One that lost to another, or met the rate limit, is not a failure. */
  FeedRebuildFailures: { ...perTable, unit: "Count", statistics: ["Sum"] },
  /** Dead versions of values and feeds that one run of the sweeper removed. */
  SweptVersions: { ...perTable, unit: "Count", statistics: ["Sum"] },
  /** Hours since the sweeper last ended a pass with no failure, or since its first run. Sent by each hourly run. */
  HoursSinceSweep: { ...perTable, unit: "None", statistics: ["Maximum"] },
} as const;
