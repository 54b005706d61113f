import type { AttributeValue, DeleteItemInput, PutItemInput, UpdateItemInput } from "@aws-sdk/client-dynamodb";
import type { RawItem } from "../core/decode";
import { checkItemSize, encodeValue } from "../core/encode";
import { InvalidInputError } from "../core/errors";
import { TTL_REACH_SECONDS } from "../core/expiry";
import { Placeholders } from "../core/expression";
import { listOf } from "../core/options";
import { DELETED_AT_ATTRIBUTE, DELETED_ATTRIBUTE, type Layout, RESERVED_ATTRIBUTES } from "./layout";
import type { Settings } from "./options";

/** An event's time: a number, or a string that sorts by time. */
export type Timestamp = number | bigint | string;

/** What `update` does to an item's top-level attributes. */
export interface Changes<T> {
  set?: Partial<T>;
  /** Adds to a number, or adds members to a set. An attribute that is absent counts as 0 or empty. */
  add?: Partial<T>;
  remove?: readonly (keyof T & string)[];
}

const CLAUSES = ["set", "add", "remove"];

function timestampName({ timestamp }: Settings): string {
  if (timestamp !== undefined) return timestamp;
  throw new InvalidInputError("timestamp", 'is not set. Name the attribute that orders events, as in timestamp: "at".');
}

function checkTimestamp(value: AttributeValue | undefined, name: string): AttributeValue {
  if (value?.N !== undefined || value?.S) return value;
  throw new InvalidInputError(
    name,
    "orders the events, and is missing or cannot be compared. Give a number or a string.",
  );
}

/** A request that is ordered by a timestamp also has `checkRefusal`, for the item that made its condition fail. */
export type Guarded<Input> = Input & { checkRefusal?: (stored: RawItem) => void };

const otherType = (at: AttributeValue): "N" | "S" => (at.N === undefined ? "N" : "S");

/**
 * Written as NOT, so that it also holds where the item or the attribute is absent. To DynamoDB a number is neither
 * before nor after a string, so that case is ruled out by itself.
 */
function noneIs(test: ">" | ">=", names: string[], at: AttributeValue, placeholders: Placeholders): string {
  const [given, other] = [at, { S: otherType(at) }].map((value) => placeholders.value(value));
  const paths = names.map((name) => placeholders.name(name));
  return paths.map((path) => `NOT ${path} ${test} ${given} AND NOT attribute_type(${path}, ${other})`).join(" AND ");
}

function refuseOtherType(
  name: string,
  at: AttributeValue,
): Guarded<{ ReturnValuesOnConditionCheckFailure: "ALL_OLD" }> {
  const checkRefusal = (stored: RawItem): void => {
    if ((stored[name] ?? stored[DELETED_AT_ATTRIBUTE])?.[otherType(at)] === undefined) return;
    const [given, kept] = at.N === undefined ? ["string", "number"] : ["number", "string"];
    throw new InvalidInputError(name, `is a ${given}, and cannot be compared with the stored ${kept}. Give a ${kept}.`);
  };
  return { ReturnValuesOnConditionCheckFailure: "ALL_OLD", checkRefusal };
}

function putUnless(test: ">" | ">=", settings: Settings, item: RawItem, at: AttributeValue): Guarded<PutItemInput> {
  const placeholders = new Placeholders();
  const name = timestampName(settings);
  const condition = noneIs(test, [name, DELETED_AT_ATTRIBUTE], at, placeholders);
  return {
    TableName: settings.table,
    Item: item,
    ConditionExpression: condition,
    ...placeholders.attributes(),
    ...refuseOtherType(name, at),
  };
}

export function putIfNewerInput(settings: Settings, item: RawItem): Guarded<PutItemInput> {
  const name = timestampName(settings);
  return putUnless(">=", settings, item, checkTimestamp(item[name], name));
}

/** A delete wins a tie, so that both orders of arrival end the same. The tombstone is in no index of an entry's attribute. */
export function tombstoneInput(settings: Settings, key: RawItem, timestamp: Timestamp): Guarded<PutItemInput> {
  const { ttl, tombstoneSeconds, nowMs } = settings;
  const name = timestampName(settings);
  const at = checkTimestamp(encodeValue(timestamp, name), name);
  const expiry = ttl && { [ttl]: { N: String(Math.ceil(nowMs() / 1000) + tombstoneSeconds) } };
  return putUnless(
    ">",
    settings,
    { ...key, [DELETED_ATTRIBUTE]: { BOOL: true }, [DELETED_AT_ATTRIBUTE]: at, ...expiry },
    at,
  );
}

/** With `isPresent`, the same test as `Layout.isVisible`, for DynamoDB to make. */
function hasExpired(ttl: string, { nowMs }: Settings, placeholders: Placeholders): string {
  const now = nowMs() / 1000;
  const [from, to] = [now - TTL_REACH_SECONDS, now].map((seconds) => placeholders.value({ N: String(seconds) }));
  return `${placeholders.name(ttl)} BETWEEN ${from} AND ${to}`;
}

function isPresent({ sortKey }: Settings, placeholders: Placeholders): string {
  const deleted = placeholders.name(DELETED_ATTRIBUTE);
  return `attribute_exists(${placeholders.name(sortKey)}) AND attribute_not_exists(${deleted})`;
}

/** Does now what DynamoDB would do within days. Only for a table with a TTL. */
export function deleteExpiredInput(settings: Settings, key: RawItem): DeleteItemInput {
  const placeholders = new Placeholders();
  const condition = hasExpired(settings.ttl as string, settings, placeholders);
  return { TableName: settings.table, Key: key, ConditionExpression: condition, ...placeholders.attributes() };
}

function checkChangedNames(names: string[], fixed: readonly string[]): void {
  if (names.length === 0) throw new InvalidInputError("changes", "is empty. Give at least one of set, add and remove.");
  for (const [position, name] of names.entries()) {
    if (fixed.includes(name)) throw new InvalidInputError(name, "cannot be updated. Leave it out of the changes.");
    if (names.indexOf(name) < position) throw new InvalidInputError(name, "is changed twice. Keep one change.");
  }
}

export interface UpdateRules {
  /** Leave the item alone unless reads would return it. Otherwise an absent item is created, and only an expired one is left alone. */
  mustExist: boolean;
  ifNewer?: boolean;
}

export function updateInput<T extends object>(
  settings: Settings,
  layout: Layout<T>,
  key: RawItem,
  changes: Changes<Record<string, unknown>>,
  { mustExist, ifNewer }: UpdateRules,
): Guarded<UpdateItemInput> {
  const stray = Object.keys(changes).find((clause) => !CLAUSES.includes(clause));
  if (stray) throw new InvalidInputError(stray, `is not set, add or remove. Write { set: { ${stray}: … } }.`);
  const set = layout.encode(changes.set ?? {}, "set");
  const add = layout.encode(changes.add ?? {}, "add");
  const remove = listOf(changes.remove ?? [], "remove");
  const fixed = [...layout.keyNames, ...RESERVED_ATTRIBUTES, ...(mustExist ? [settings.id] : [])];
  checkChangedNames([...Object.keys(set), ...Object.keys(add), ...remove], fixed);
  checkItemSize({ ...key, ...set, ...add }, "The update");

  const placeholders = new Placeholders();
  const pairs = (values: RawItem, between: string): string[] =>
    Object.entries(values).map(([name, value]) => placeholders.name(name) + between + placeholders.value(value));
  const clauses = {
    SET: pairs(set, " = "),
    ADD: pairs(add, " "),
    REMOVE: remove.map((name) => placeholders.name(name)),
  };
  const conditions = mustExist ? [isPresent(settings, placeholders)] : [];
  if (settings.ttl !== undefined) conditions.push(`NOT ${hasExpired(settings.ttl, settings, placeholders)}`);
  let guard = {};
  if (ifNewer) {
    const name = timestampName(settings);
    const at = checkTimestamp(set[name], `set.${name}`);
    conditions.push(noneIs(">=", [name], at, placeholders));
    guard = refuseOtherType(name, at);
  }
  return {
    TableName: settings.table,
    Key: key,
    UpdateExpression: Object.entries(clauses)
      .flatMap(([verb, parts]) => (parts.length > 0 ? `${verb} ${parts.join(", ")}` : []))
      .join(" "),
    ConditionExpression: conditions.join(" AND ") || undefined,
    ...placeholders.attributes(),
    ReturnValues: "ALL_NEW",
    ...guard,
  };
}
