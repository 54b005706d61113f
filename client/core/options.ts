import { InvalidInputError } from "./errors";

/** Digits in a string count too, as an environment variable or a URL holds them. */
export function wholeOption(name: string, given: unknown, min: number, max = Number.MAX_SAFE_INTEGER): number {
  const value = typeof given === "string" && /^\s*\d+\s*$/.test(given) ? Number(given) : given;
  if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
  const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
  throw new InvalidInputError(name, `is ${String(given).slice(0, 40)}. Give a whole number ${range}.`);
}

export function textOption(name: string, value: unknown): string {
  if (typeof value === "string" && value !== "") return value;
  const fix =
    typeof value === "number" ? `Give a string, such as String(${name}).` : "Give a string that is not empty.";
  throw new InvalidInputError(name, `is ${value === "" ? "empty" : `of type ${typeof value}`}. ${fix}`);
}

export function objectOption<T>(name: string, value: T): T & Record<string, unknown> {
  if (Object.prototype.toString.call(value) === "[object Object]") return value as T & Record<string, unknown>;
  throw new InvalidInputError(name, "is not an object. Give a plain object of fields.");
}

/** A string is iterable too, and would be taken for a list of one-letter ids. */
export function listOf<Member>(members: Iterable<Member>, name: string): Member[] {
  if (typeof members === "object" && members !== null && Symbol.iterator in members) return [...members];
  throw new InvalidInputError(name, "is not a list. Give an array.");
}
