import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { checkItemSize, encodeItem, encodeValue } from "../core/encode";
import { InvalidInputError } from "../core/errors";
import { type Clause, clause, joinClauses, unchanged } from "../core/expression";
import { objectOption } from "../core/options";
import type { PatternTable } from "../patterns/pattern-table";
import type { PartUpdate } from "./plan";

function amounts(table: PatternTable, given: object, path: string): [string, AttributeValue][] {
  return Object.entries(encodeItem(objectOption(path, given))).map(([field, amount]) => {
    if (amount.N === undefined) throw new InvalidInputError(`${path}.${field}`, "is not a number. Give one.");
    return [table.checkFieldName(field), amount];
  });
}

export function touchedFields({ set = {}, add = {}, remove = [] }: PartUpdate): string[] {
  const given = (fields: object): string[] =>
    Object.entries(fields).flatMap(([name, value]) => (value === undefined ? [] : name));
  return [...given(set), ...given(add), ...new Set(remove)];
}

export function updateClause(table: PatternTable, update: PartUpdate): Clause {
  const { set = {}, add = {}, remove = [] } = update;
  if (!Array.isArray(remove)) throw new InvalidInputError("remove", "is not a list. Give an array of field names.");
  const fields = touchedFields(update);
  const repeated = fields.find((field, i) => fields.indexOf(field) < i);
  if (repeated)
    throw new InvalidInputError(repeated, "is changed twice in one update. Keep one of set, add and remove.");
  if (fields.length === 0) throw new InvalidInputError("update", "changes nothing. Give set, add or remove.");
  const sections: [Clause, Clause[]][] = [
    [
      clause`SET`,
      Object.entries(checkItemSize(table.encodeFields(set, "set"))).map(
        ([field, value]) => clause`${field} = ${value}`,
      ),
    ],
    [clause`ADD`, amounts(table, add, "add").map(([field, amount]) => clause`${field} ${amount}`)],
    [clause`REMOVE`, [...new Set(remove)].map((field) => clause`${table.checkFieldName(field)}`)],
  ];
  const used = sections.filter(([, actions]) => actions.length > 0);
  return joinClauses(
    used.map(([verb, actions]) => clause`${verb} ${joinClauses(actions, ", ")}`),
    " ",
  );
}

export function expectations(table: PatternTable, { expect = {}, atLeast = {} }: PartUpdate): Clause[] {
  // Left out, as it would be from an item, it would leave the write unguarded.
  const unset = Object.keys(atLeast).find((field) => (atLeast as Record<string, unknown>)[field] === undefined);
  if (unset) throw new InvalidInputError(`atLeast.${unset}`, "is undefined. Give a number, or leave it out.");
  return [
    ...Object.entries(expect).map(([field, value]) =>
      unchanged(field, value === undefined ? undefined : encodeValue(value, `expect.${field}`)),
    ),
    ...amounts(table, atLeast, "atLeast").map(([field, amount]) => clause`${field} >= ${amount}`),
  ];
}
