import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { compareValues } from "../core/compare";
import type { RawItem } from "../core/decode";
import { encodeValue } from "../core/encode";
import { InvalidInputError } from "../core/errors";
import { type Clause, clause } from "../core/expression";
import type { KeyValue } from "../core/keys";

/** A key attribute equals this value, or passes one test. */
export type KeyTest<Value = KeyValue> =
  | Value
  | { beginsWith: Value extends string ? string : Value extends Uint8Array ? Uint8Array : never }
  | { between: readonly [Value, Value] }
  | { gt: Value }
  | { gte: Value }
  | { lt: Value }
  | { lte: Value };

/** Tests on the attributes of `T` that can be keys. */
export type Where<T> = { [K in keyof T]?: unknown extends T[K] ? KeyTest : KeyTest<Extract<T[K], KeyValue>> };

/** One test, for DynamoDB to make or to make here. */
export interface KeyCondition {
  clause: Clause;
  holds: (item: RawItem) => boolean;
}

/** Each operator, and the results of a comparison that pass it. */
const COMPARISONS = new Map<string, [string, number[]]>([
  ["gt", [">", [1]]],
  ["gte", [">=", [0, 1]]],
  ["lt", ["<", [-1]]],
  ["lte", ["<=", [-1, 0]]],
]);

const bytesOf = (value: AttributeValue | undefined): Buffer => Buffer.from(value?.B ?? value?.S ?? "");

export function keyCondition(name: string, test: unknown): KeyCondition {
  const value = encodeValue(test, `where.${name}`);
  const order = (item: RawItem, other: AttributeValue): number => compareValues(item[name], other);
  if (!value.M) return { clause: clause`${name} = ${value}`, holds: (item) => order(item, value) === 0 };
  const [[kind, operand] = [""], ...others] = Object.entries(value.M);
  if (operand && others.length === 0) {
    const [operator, passing] = COMPARISONS.get(kind) ?? [];
    const [from, to, extra] = operand.L ?? [];
    if (operator && passing) {
      return {
        clause: clause`${name} ${() => operator} ${operand}`,
        holds: (item) => passing.includes(order(item, operand)),
      };
    }
    if (kind === "beginsWith") {
      return {
        clause: clause`begins_with(${name}, ${operand})`,
        holds: (item) => bytesOf(item[name]).indexOf(bytesOf(operand)) === 0,
      };
    }
    if (kind === "between" && from && to && !extra) {
      return {
        clause: clause`${name} BETWEEN ${from} AND ${to}`,
        holds: (item) => order(item, from) >= 0 && order(item, to) <= 0,
      };
    }
  }
  throw new InvalidInputError(
    `where.${name}`,
    "is not a test that a key allows. Give a value, or just one of beginsWith, between: [from, to], gt, gte, lt and lte.",
  );
}
