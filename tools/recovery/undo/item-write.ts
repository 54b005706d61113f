import type { AttributeValue, UpdateItemCommandInput } from "@aws-sdk/client-dynamodb";
import type { RawItem } from "../../../client/core/decode";
import { Placeholders } from "../../../client/core/expression";
import { attributeOf, type ItemChange } from "./change";

/** An attribute with its value, or with none if it is absent. */
type Attribute = [name: string, value: AttributeValue | undefined];

/** One conditional request: a put if it has `item`, an update if it has `updates`, and otherwise a delete. */
export interface ItemWrite {
  key: RawItem;
  expects: Attribute[];
  item?: RawItem;
  updates?: Attribute[];
}

type WriteParameters = Partial<UpdateItemCommandInput>;

const MAX_EXPRESSION_BYTES = 4096;
/** Each has an operator of its own and an AND, and an expression may have 300. */
const MAX_CONDITIONS = 150;

const pick = (item: RawItem | undefined, names: string[]): Attribute[] =>
  names.map((name) => [name, attributeOf(item, name)]);

/**
 * The write that undoes a change. An update names only the attributes that the window changed, so it cannot touch any
 * other. No condition can say "and no other attribute", so a delete names those that a writer is most likely to add.
 */
export function undoWrite({ key, before, after, attributes }: ItemChange, likelyNames: Iterable<string>): ItemWrite {
  const keyNames = Object.keys(key);
  if (!after) return { key, item: before, expects: pick(undefined, keyNames.slice(0, 1)) };
  if (!before) return { key, expects: pick(after, [...new Set([...Object.keys(after), ...likelyNames])]) };
  return { key, updates: pick(before, attributes), expects: pick(after, [...keyNames.slice(0, 1), ...attributes]) };
}

/** The write that gives an item back the attributes which it lacks, if it lacks any. */
export function putBackWrite(key: RawItem, removed: RawItem, now: RawItem | undefined): ItemWrite | undefined {
  const lacking = Object.keys(removed).filter((name) => !attributeOf(now, name));
  if (lacking.length === 0) return undefined;
  return undoWrite({ key, before: removed, after: now, attributes: lacking }, []);
}

/** Undefined if the write is too wide for expressions. */
function asExpressions({ expects, updates }: ItemWrite): WriteParameters | undefined {
  if (expects.length > MAX_CONDITIONS) return undefined;
  const placeholders = new Placeholders();
  const equals = (name: string, value: AttributeValue): string =>
    `${placeholders.name(name)} = ${placeholders.value(value)}`;
  const ConditionExpression = expects
    .map(([name, value]) => (value ? equals(name, value) : `attribute_not_exists(${placeholders.name(name)})`))
    .join(" AND ");
  if (ConditionExpression.length > MAX_EXPRESSION_BYTES) return undefined;
  if (!updates) return { ConditionExpression, ...placeholders.attributes() };
  const sets: string[] = [];
  const removes: string[] = [];
  for (const [name, value] of updates) {
    if (value) sets.push(equals(name, value));
    else removes.push(placeholders.name(name));
  }
  const actions = [];
  if (sets.length > 0) actions.push(`SET ${sets.join(", ")}`);
  if (removes.length > 0) actions.push(`REMOVE ${removes.join(", ")}`);
  // 150 assignments are under 4 KB.
  return { ConditionExpression, UpdateExpression: actions.join(" "), ...placeholders.attributes() };
}

/** DynamoDB's older parameters say the same in one request, and have no documented limit. */
function asLegacyParameters({ expects, updates }: ItemWrite): WriteParameters {
  const conditions = expects.map(([name, Value]) => [name, Value ? { Value } : { Exists: false }]);
  const actions = updates?.map(([name, Value]) => [name, Value ? { Action: "PUT", Value } : { Action: "DELETE" }]);
  return { Expected: Object.fromEntries(conditions), AttributeUpdates: actions && Object.fromEntries(actions) };
}

/** The conditions and updates of the write's request. */
export function parametersOf(write: ItemWrite): WriteParameters {
  return asExpressions(write) ?? asLegacyParameters(write);
}
