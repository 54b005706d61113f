const ofFunction = { dimensionSets: [["FunctionName"]], periodSeconds: 60 } as const;
const functionCount = { ...ofFunction, unit: "Count", statistics: ["Sum"] } as const;
const functionTime = { ...ofFunction, unit: "Milliseconds", statistics: ["Average", "Maximum", "Percentile"] } as const;

export const LAMBDA_METRICS = {
  Invocations: functionCount,
  Errors: functionCount,
  Throttles: functionCount,
  Duration: functionTime,
  /** How old the last record of a batch was when a stream's subscriber got it. */
  IteratorAge: functionTime,
} as const;

export const SQS_METRICS = {
  /** A queue that has been empty and untouched for six hours stops sending it. */
  ApproximateNumberOfMessagesVisible: {
    unit: "Count",
    dimensionSets: [["QueueName"]],
    statistics: ["Maximum"],
    periodSeconds: 60,
  },
} as const;
