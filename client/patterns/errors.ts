import { TablekeeperError } from "../core/errors";

/** A write was not made, because the data was not as it expected or another write got there first. */
export class ConflictError extends TablekeeperError {
  override name = "ConflictError";
}

/** A user's id in a message: quoted, and cut short. */
export function quote(id: unknown): string {
  return JSON.stringify(String(id).slice(0, 200));
}
