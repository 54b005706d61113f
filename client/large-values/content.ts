import { types } from "node:util";
import { encodeValue } from "../core/encode";
import { InvalidInputError } from "../core/errors";

/** How a value's bytes are to be understood. */
export type ValueType = "text" | "bytes" | "json";

/** What JSON would silently turn into something else, in words. */
function lossyKind(value: unknown, isInArray: boolean): string | undefined {
  if (value === undefined) return isInArray ? "undefined" : undefined;
  if (typeof value === "number") return Number.isFinite(value) ? undefined : String(value);
  if (value === null || typeof value === "string" || typeof value === "boolean") return undefined;
  if (typeof value !== "object") return `a ${typeof value}`;
  const prototype = Object.getPrototypeOf(value);
  const isPlain = Array.isArray(value) || prototype === null || Object.getPrototypeOf(prototype) === null;
  return isPlain ? undefined : `a ${value.constructor.name}`;
}

/** A replacer. It looks at the holder's own value, since `toJSON` has already been applied to its argument. */
function refuseLossy(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const kind = lossyKind(this[key], Array.isArray(this));
  if (kind === undefined) return value;
  throw new InvalidInputError(
    key === "" ? "value" : `value's member ${JSON.stringify(key)}`,
    `is ${kind}, which JSON would not give back. Convert it to a string, number, array or plain object.`,
  );
}

export function toBytes(value: unknown): { type: ValueType; bytes: Buffer } {
  if (typeof value === "string") return { type: "text", bytes: Buffer.from(encodeValue(value, "value").S as string) };
  if (types.isUint8Array(value))
    return { type: "bytes", bytes: Buffer.from(value.buffer, value.byteOffset, value.length) };
  if (value === undefined) throw new InvalidInputError("value", "is undefined. Use null, or delete the value.");
  try {
    return { type: "json", bytes: Buffer.from(JSON.stringify(value, refuseLossy)) };
  } catch (error) {
    if (error instanceof InvalidInputError) throw error;
    throw new InvalidInputError("value", `cannot be written as JSON (${error}). Flatten it, or pass bytes.`);
  }
}

export function fromBytes(type: ValueType, bytes: Buffer): unknown {
  if (type === "bytes") return bytes;
  return type === "text" ? bytes.toString() : JSON.parse(bytes.toString());
}
