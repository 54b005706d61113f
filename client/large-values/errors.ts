import { TablekeeperError } from "../core/errors";

/** A piece of a value is missing, or is not what was written. No part of the value is given. */
export class CorruptValueError extends TablekeeperError {
  override name = "CorruptValueError";

  constructor(
    what: string,
    /** Such as `chunk 2 of 4 (tk#chunk#…#000001)` or `s3://bucket/values/…`. */
    readonly piece: string,
    problem: string,
    options?: ErrorOptions,
  ) {
    super(`Cannot read ${what}: ${piece} ${problem}. Restore it from a backup, or write the value again.`, options);
  }
}

/** A value is over `maxBytes`, and was neither fetched nor decompressed. */
export class ValueTooLargeError extends TablekeeperError {
  override name = "ValueTooLargeError";

  constructor(what: string, bytes: number, maxBytes: number) {
    super(`The size of ${what} is ${bytes} bytes, and maxBytes is ${maxBytes}. Raise maxBytes, or use streams.`);
  }
}
