const counter = { unit: "Count", dimensionSets: [["TableName"]], statistics: ["Sum"], periodSeconds: 60 } as const;

/** `TableName` is the new table. */
export const MIGRATION_METRICS = {
  /** Reads of the old table that were repeated on the new one and compared. */
  ShadowReads: counter,
  /** Profiles that a shadow read or a validation found different, missing, extra or unreadable, even on a second look. */
  MigrationMismatches: counter,
  /** Writes that reached the old table and not the new one, and shadow reads of the new one that failed. */
  NewSideFailures: counter,
  /** Writes that a pass over the journal could not complete. Sent by each pass. */
  UnrepairedWrites: { ...counter, statistics: ["Maximum"] },
  /** Profiles that a backfill or validation has been through. */
  MigratedProfiles: counter,
} as const;
