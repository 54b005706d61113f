import type { RawItem } from "../core/decode";
import { checkItemSize, checkPlain } from "../core/encode";
import { InvalidInputError, quote } from "../core/errors";
import { TTL_REACH_SECONDS } from "../core/expiry";
import { type Clause, clause, joinClauses, numberValue, unchanged } from "../core/expression";
import type { PatternTable } from "../patterns/pattern-table";
import { type EntityLayout, type EntryOf, type ListName, MAX_TRANSACTION_ITEMS, type PartName } from "./layout";
import { expectations, touchedFields, updateClause } from "./update-clauses";
import type { Write } from "./write";

export interface Entity {
  table: PatternTable;
  layout: EntityLayout;
  partition: string;
}

type PartChange = Extract<AnyChange, { part: string }>;
type ListChange = Extract<AnyChange, { list: string }>;

/** By how much each count field of one part moves. */
type Deltas = Record<string, number>;

const ENTRIES_ADDED = { append: 1, replace: 0, remove: -1 };

const STEP_KEYS = {
  put: ["part", "value"],
  update: ["part", "set", "add", "remove", "expect", "atLeast"],
  delete: ["part"],
  append: ["list", "entry"],
  replace: ["list", "entry"],
  remove: ["list", "entry"],
};

/** A condition that is misspelt, or on a step that takes none, must not leave the write unguarded. */
function checkStep({ op, ...given }: AnyChange): void {
  if (!Object.hasOwn(STEP_KEYS, op)) {
    throw new InvalidInputError("op", `is ${quote(op)}. Use put, update, delete, append, replace or remove.`);
  }
  const [stray] =
    Object.entries(given).find(([key, value]) => value !== undefined && !STEP_KEYS[op].includes(key)) ?? [];
  if (stray) throw new InvalidInputError(stray, `has no meaning in ${op}. Give only ${STEP_KEYS[op].join(", ")}.`);
  for (const key of ["value", "set", "add", "expect", "atLeast"]) {
    const fields = (given as Record<string, unknown>)[key];
    if (fields !== undefined) checkPlain(fields, key);
  }
}

/** True of a record that a read would give: one that exists and has not expired. */
function isPresent({ keyNames, ttl, nowMs }: PatternTable): Clause {
  const exists = clause`attribute_exists(${keyNames[0]})`;
  if (!ttl) return exists;
  const nowSeconds = nowMs() / 1000;
  const expired = clause`${ttl} BETWEEN ${numberValue(nowSeconds - TTL_REACH_SECONDS)} AND ${numberValue(nowSeconds)}`;
  return clause`${exists} AND NOT ${expired}`;
}

function refuseExpiry({ ttl }: PatternTable, fields: Record<string, unknown> = {}): void {
  if (!ttl || !fields[ttl]) return;
  throw new InvalidInputError(
    ttl,
    "is the TTL, and an expiry would leave a list's count wrong. Leave it out, or drop the count.",
  );
}

function entryWrite({ table, layout, partition }: Entity, { op, list: name, entry }: ListChange): Write {
  const list = layout.list(name);
  const key = table.key(partition, layout.entryKey(list, entry));
  const fields = entry as Record<string, unknown>;
  const named = `the entry of ${name} with ${list.identity.map((field) => `${field} ${quote(fields[field])}`).join(" and ")}`;
  const present = { condition: isPresent(table), refusal: `${named} does not exist` };
  if (op === "remove") return { key, ...present };
  if (list.count) refuseExpiry(table, fields);
  const item = checkItemSize({ ...table.encodeFields(entry, "entry"), ...key }, `The entry of ${name}`);
  if (op === "replace") return { key, item, ...present };
  return { key, item, condition: clause`NOT (${isPresent(table)})`, refusal: `${named} already exists` };
}

function partWrite({ table, layout, partition }: Entity, change: PartChange, deltas: Deltas, seen?: RawItem): Write {
  const { part } = change;
  const key = table.key(partition, layout.partKey(part));
  const counts = layout.countFields(part);
  if (change.op === "delete") {
    if (counts.length === 0) return { key };
    throw new InvalidInputError(part, "holds a list's count, and cannot go alone. Delete the whole entity.");
  }
  if (counts.length > 0) refuseExpiry(table, change.op === "put" ? change.value : { ...change.set, ...change.add });
  if (change.op === "put") {
    const kept = counts.map((field) => [field, numberValue(Number(seen?.[field]?.N ?? 0) + (deltas[field] ?? 0))]);
    const item = { ...table.encodeFields(change.value, part), ...Object.fromEntries(kept), ...key };
    const unmoved = counts.map((field) => unchanged(field, seen?.[field]));
    return {
      key,
      item: checkItemSize(item, `The part ${part}`),
      condition: counts[0] ? joinClauses(unmoved, " AND ") : undefined,
    };
  }
  const count = touchedFields(change).find((field) => counts.includes(field));
  if (count)
    throw new InvalidInputError(count, "is a list's count, which only appends and removals change. Leave it out.");
  const expected = expectations(table, change);
  return {
    key,
    update: updateClause(table, { ...change, add: { ...change.add, ...deltas } }),
    condition: joinClauses([isPresent(table), ...expected], " AND "),
    refusal: `its part ${part} does not exist${expected.length > 0 ? ", or is not as expected" : ". Put it first"}`,
  };
}

/** The parts whose counts must be read first, since a put replaces the whole record. */
export function partsToRead(layout: EntityLayout, changes: readonly AnyChange[]): string[] {
  return changes.flatMap((change) => (change.op === "put" && layout.countFields(change.part)[0] ? [change.part] : []));
}

/** One write for each record, as a transaction demands, with each count's move folded into its part's write. */
export function planWrites(
  entity: Entity,
  changes: readonly AnyChange[],
  seen: Map<string, RawItem | undefined>,
): Write[] {
  const partChanges: PartChange[] = [];
  const writes: Write[] = [];
  const deltas = new Map<string, Deltas>();
  for (const change of changes) {
    checkStep(change);
    if (change.op === "put" || change.op === "update" || change.op === "delete") {
      partChanges.push(change);
    } else {
      writes.push(entryWrite(entity, change));
      const { count } = entity.layout.list(change.list);
      if (!count || change.op === "replace") continue;
      const moves = deltas.get(count.part) ?? {};
      deltas.set(count.part, { ...moves, [count.field]: (moves[count.field] ?? 0) + ENTRIES_ADDED[change.op] });
    }
  }
  for (const part of deltas.keys()) {
    if (!partChanges.some((change) => change.part === part)) partChanges.push({ op: "update", part });
  }
  writes.push(
    ...partChanges.map((change) => partWrite(entity, change, deltas.get(change.part) ?? {}, seen.get(change.part))),
  );
  if (writes.length > MAX_TRANSACTION_ITEMS) {
    throw new InvalidInputError(
      "changes",
      `touch ${writes.length} records, and a transaction takes ${MAX_TRANSACTION_ITEMS}. Split them.`,
    );
  }
  if (new Set(writes.map(({ key }) => entity.table.sortKeyOf(key))).size < writes.length) {
    throw new InvalidInputError("changes", "touch one part or entry twice. Merge the two.");
  }
  return writes;
}

type Amounts<Part> = { [Field in keyof Part as NonNullable<Part[Field]> extends number ? Field : never]?: number };

/** A change to some fields of a part that exists. */
export interface PartUpdate<Part = Record<string, unknown>> {
  set?: Partial<Part>;
  /** Amounts to add, or with a minus sign to take away. A field that is absent starts from 0. */
  add?: Amounts<Part>;
  remove?: readonly (keyof Part & string)[];
  /** Only if these fields have these values. Undefined expects the field to be absent. */
  expect?: Partial<Part>;
  /** Only if these fields are at least these amounts beforehand. */
  atLeast?: Amounts<Part>;
}

type ChangeOfPart<Name, Part> =
  | { op: "put"; part: Name; value: Part }
  | ({ op: "update"; part: Name } & PartUpdate<Part>)
  | { op: "delete"; part: Name };

type ChangeOfList<Name, Entry> =
  { op: "append" | "replace"; list: Name; entry: Entry } | { op: "remove"; list: Name; entry: Partial<Entry> };

/** One step of an atomic change. */
export type EntityChange<Entity> =
  | { [Name in PartName<Entity>]: ChangeOfPart<Name, NonNullable<Entity[Name]>> }[PartName<Entity>]
  | { [Name in ListName<Entity>]: ChangeOfList<Name, EntryOf<Entity, Name>> }[ListName<Entity>];

export type AnyChange = ChangeOfPart<string, Record<string, unknown>> | ChangeOfList<string, object>;
