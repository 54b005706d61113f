export const REMEDIATION_METRICS = {
  /** 1 for each run that ends with every due page delivered. Any other run, or none, leaves a gap. */
  RemediationHeartbeat: { unit: "Count", dimensionSets: [["Keeper"]], statistics: ["Sum"], periodSeconds: 60 },
  /** Steps that failed in a run that went on with the rest. A run that fails whole counts in Lambda's Errors. */
  RemediationFailures: { unit: "Count", dimensionSets: [["Keeper"]], statistics: ["Sum"], periodSeconds: 60 },
  /** Floors under a lease when a run ends. */
  RemediationLeases: { unit: "Count", dimensionSets: [["Keeper"]], statistics: ["Maximum"], periodSeconds: 60 },
  /** Changes to a table's floors and live segment count. Sent only when there is one. */
  RemediationActions: { unit: "Count", dimensionSets: [["TableName"]], statistics: ["Sum"], periodSeconds: 60 },
} as const;
