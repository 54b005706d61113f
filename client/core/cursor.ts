import { createHash } from "node:crypto";
import { InvalidInputError } from "./errors";

/** A cursor was altered, or belongs to another key or another kind of read. */
export class CursorError extends InvalidInputError {
  override name = "CursorError";

  constructor() {
    super("cursor", "was altered, or belongs to another read. Pass it back as it came, or start again without it.");
  }
}

const CHECK_BYTES = 12;

/** Room for the longest keys of a table and an index, with every character escaped. */
const MAX_CURSOR_LENGTH = 65_536;

/**
 * `scope` is the read that the cursor belongs to. It goes into the checksum and not into the cursor, so no cursor,
 * even one forged with a right checksum, has a say in which partition is read.
 */
export function writeCursor(scope: readonly unknown[], position: string): string {
  const check = createHash("sha256")
    .update(JSON.stringify([...scope, position]))
    .digest();
  return Buffer.concat([check.subarray(0, CHECK_BYTES), Buffer.from(position)]).toString("base64url");
}

export function readCursor(scope: readonly unknown[], cursor: string | null | undefined): string | undefined {
  if (cursor === undefined || cursor === null || cursor === "") return undefined;
  if (typeof cursor !== "string" || cursor.length > MAX_CURSOR_LENGTH) throw new CursorError();
  const position = Buffer.from(cursor, "base64url").subarray(CHECK_BYTES).toString();
  if (position === "" || writeCursor(scope, position) !== cursor) throw new CursorError();
  return position;
}
