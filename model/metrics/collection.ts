/** What `Collection.readAll` reports. DynamoDB has no metric for any of it, and the canary never adds to it. */
export const COLLECTION_METRICS = {
  /** Whole reads in which a range overflowed its page, so that a second round was needed. Zero is sent too. */
  PaginationEvents: { unit: "Count", dimensionSets: [["TableName"]], statistics: ["Sum"], periodSeconds: 60 },
  /** The time of each whole read as its caller saw it, failed reads included. One value a read. */
  CollectionReadTime: {
    unit: "Milliseconds",
    dimensionSets: [["TableName"]],
    statistics: ["Average", "Maximum", "SampleCount", "p50", "p90", "p95", "p99"],
    periodSeconds: 60,
  },
  /**
   * The stored size of the collection that a read found, whatever the segment count. Every finished read gives one
   * value and none is sampled away, so SampleCount is the number of reads.
   */
  CollectionBytes: {
    unit: "Bytes",
    dimensionSets: [["TableName"]],
    statistics: ["Average", "Maximum", "SampleCount", "p50", "p90", "p95", "p99"],
    periodSeconds: 60,
  },
} as const;
