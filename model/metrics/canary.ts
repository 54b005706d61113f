/** What the canary reports, once a minute. */
export const CANARY_METRICS = {
  /** 1 if the canary listed the collections and read its own profiles whole, else 0. No value means a dead canary. */
  CanarySuccess: {
    unit: "Count",
    dimensionSets: [["Keeper"]],
    statistics: ["Minimum", "Average", "Sum", "SampleCount"],
    periodSeconds: 60,
  },
  /** The time of the slower of its two reads, which as a rule is the profile of over 1 MB, read in two rounds. */
  CanaryLatency: {
    unit: "Milliseconds",
    dimensionSets: [["Keeper"]],
    statistics: ["Average", "Maximum"],
    periodSeconds: 60,
  },
  /**
   * 1 if the read-only probe of a user's collection was answered, else 0. A throttled probe gives no value, since
   * throttling has its own alarm, so missing data is not a failure.
   */
  CanaryProbeSuccess: {
    unit: "Count",
    dimensionSets: [["TableName"]],
    statistics: ["Minimum", "Average", "Sum", "SampleCount"],
    periodSeconds: 60,
  },
} as const;
