export { FormatError, MigrationError, SecondWriteError, StageError } from "./errors";
export type { Drift, MigrationDefinition, MigrationFormat } from "./format";
export { MigratingCollection, type MigratingCollectionOptions } from "./migrating-collection";
export type { Mismatch } from "./shadow";
