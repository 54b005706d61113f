import { TablekeeperError } from "../core/errors";

/** The migration is not in a state that allows what was asked. */
export class MigrationError extends TablekeeperError {
  override name = "MigrationError";
}

/** The stage is unknown, or was read too long ago to write on. A retry is safe. */
export class StageError extends TablekeeperError {
  override name = "StageError";
}

/** The module's `split` or `join` failed on a profile, or gave what cannot be stored. Nothing was written. */
export class FormatError extends TablekeeperError {
  override name = "FormatError";
}

/** A write reached the old table only, and the profile is read from the new one. It will be repaired; a retry is safe. */
export class SecondWriteError extends TablekeeperError {
  override name = "SecondWriteError";
}
