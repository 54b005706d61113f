import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { applyEdits, type Term, valueAt } from "./changes";
import { sameItem, sameValue } from "./compare";
import type { RawItem } from "./decode";
import { ConflictError, type ConflictReason } from "./errors";
import { type Clause, clause, pathClause } from "./expression";
import { type Guard, isNotHidden } from "./guards";
import { keyOf } from "./keys";
import type { Store } from "./store";
import { describeKey, type UpdateActions, type Write, writeOnce } from "./write-once";

/** The item as a read or a refused request found it. */
export interface Seen {
  item: RawItem | undefined;
}

/** What a caller asked of one item. It does no I/O, so a transaction and a migration can carry it out too. */
export interface Operation {
  /** Why it must not be applied to this item. */
  refusal(stored: RawItem | undefined): ConflictReason | undefined;
  /** The request. Without `seen` it suits the usual item, and any other refuses it. */
  write(seen?: Seen): Write;
  /** The item that it leaves. */
  apply(stored: RawItem | undefined): RawItem | undefined;
}

/** `item` is the item as an update left it. */
export interface OperationResult {
  refusal?: ConflictReason;
  item?: RawItem;
}

export interface Rules {
  guards?: readonly Guard[];
  /** Guards on the order of events. They hold for hidden items too, and fail for good once the write is applied. */
  order?: readonly Guard[];
}

/** Each further attempt means that another writer changed the item between two of our requests. */
export const PLANNING_ATTEMPTS = 20;

function guarded({
  guards = [],
  order = [],
}: Rules): Pick<Operation, "refusal"> & Pick<Write, "conditions" | "isSelfGuarding"> {
  const all = [...order, ...guards];
  return {
    refusal: (stored) =>
      all.reduce<ConflictReason | undefined>((found, guard) => found ?? guard.refusal(stored), undefined),
    conditions: all.map((guard) => guard.clause),
    isSelfGuarding: order.length > 0,
  };
}

/** `overrides` says what differs from a write that has a stamp exactly when it has conditions. */
export function putOperation(
  store: Store,
  item: RawItem,
  rules: Rules = {},
  overrides: Partial<Write> = {},
): Operation {
  const { refusal, ...guarding } = guarded(rules);
  const isShownBy = guarding.conditions.length > 0 ? undefined : (stored?: RawItem): boolean => sameItem(item, stored);
  const write = {
    store,
    key: keyOf(item, store.keyNames),
    item,
    ...guarding,
    isShownBy,
    isIdempotent: !rules.guards?.length,
    ...overrides,
  };
  return { refusal, write: () => write, apply: () => item };
}

export function deleteOperation(
  store: Store,
  key: RawItem,
  guards: readonly Guard[] = [],
  overrides: Partial<Write> = {},
): Operation {
  const { refusal, conditions } = guarded({ guards });
  // A delete leaves no stamp. Where a condition makes it a race, the item's absence does not say who won.
  const isShownBy = (stored?: RawItem): boolean => !stored && guards.length <= 1;
  const write = { store, key, conditions, isShownBy, isIdempotent: guards.length === 0, ...overrides };
  return { refusal, write: () => write, apply: () => undefined };
}

/** DynamoDB sets no attribute inside a map that is missing. So such a map is set whole, on condition that it still is. */
function actionsFor(
  edits: readonly Term[],
  seen: Seen | undefined,
): { actions: Required<UpdateActions>; conditions: Clause[] } {
  const actions: Required<UpdateActions> = { SET: [], ADD: [], REMOVE: [] };
  const conditions = new Map<string, Clause>();
  for (const { verb, path, value } of edits) {
    const parents = path.slice(1).map((_, i) => path.slice(0, i + 1));
    const missing = seen && parents.find((parent) => !valueAt(seen.item, parent));
    const parent = missing ?? parents.at(-1);
    const isFirst = !conditions.has(JSON.stringify(parent));
    if (parent) {
      const test = missing
        ? clause`attribute_not_exists(${pathClause(parent)})`
        : clause`attribute_type(${pathClause(parent)}, ${{ S: "M" }})`;
      conditions.set(JSON.stringify(parent), test);
    }
    const place = pathClause(missing ?? path);
    const given = value as AttributeValue;
    if (missing) {
      const made = valueAt(applyEdits({}, edits), missing);
      if (made && isFirst) actions.SET.push(clause`${place} = ${made}`);
    } else if (verb === "remove") actions.REMOVE.push(place);
    else if (verb === "set") actions.SET.push(clause`${place} = ${given}`);
    // AWS documents ADD for top-level attributes only.
    else if (parent && given.N) actions.SET.push(clause`${place} = if_not_exists(${place}, ${{ N: "0" }}) + ${given}`);
    else actions.ADD.push(clause`${place} ${given}`);
  }
  return { actions, conditions: [...conditions.values()] };
}

export interface UpdateRules extends Rules {
  /** Whether a guard tests more than that the item is there. */
  isConditional: boolean;
  /** Makes it an upsert: the attributes that a new item starts with, given the hidden item that it replaces, if any. */
  start?: (hidden?: RawItem) => RawItem;
}

export function updateOperation(store: Store, key: RawItem, edits: readonly Term[], rules: UpdateRules): Operation {
  const { start, order = [], isConditional } = rules;
  const { refusal, conditions: guards, isSelfGuarding } = guarded(rules);
  const isIdempotent = !isConditional && edits.every(({ verb }) => verb !== "add");
  const isPlain = isIdempotent && !isSelfGuarding && edits.every(({ path }) => path.length === 1);
  const isShown = (stored?: RawItem): boolean =>
    store.isLive(stored) && edits.every(({ path, value }) => sameValue(valueAt(stored, path), value));
  const common = { store, key, isSelfGuarding, isIdempotent, isShownBy: isPlain ? isShown : undefined };
  const apply = (stored?: RawItem): RawItem =>
    applyEdits(store.isLive(stored) ? stored : { ...start?.(stored), ...key }, edits);

  function write(seen?: Seen): Write {
    // This throws if the edits do not fit the types that are stored.
    const item = seen && apply(seen.item);
    if (start && seen?.item && !store.isLive(seen.item)) {
      const marks = Object.entries<AttributeValue>(seen.item).filter(([name]) => name.startsWith("_tk_"));
      const same = marks.map(([name, value]) => clause`${name} = ${value}`);
      return {
        ...common,
        item,
        conditions: [clause`NOT (${isNotHidden(store)})`, ...same, ...order.map((guard) => guard.clause)],
      };
    }
    const { actions, conditions } = actionsFor(edits, seen);
    for (const [name, value] of Object.entries(start?.() ?? {}))
      actions.SET.push(clause`${name} = if_not_exists(${name}, ${value})`);
    return {
      ...common,
      update: actions,
      conditions: [...(start ? [isNotHidden(store)] : []), ...guards, ...conditions],
      returns: "ALL_NEW",
    };
  }
  return { refusal, write, apply };
}

/** One request, unless the item turns out to need another kind. */
export async function runOperation(operation: Operation, known?: Seen): Promise<OperationResult> {
  let seen = known;
  for (let attempt = 0; attempt < PLANNING_ATTEMPTS; attempt++) {
    const write = operation.write(seen);
    const { isApplied, item } = await writeOnce(write);
    if (isApplied) return { item: write.returns ? item : write.item };
    const refusal = operation.refusal(item);
    if (refusal) return { refusal };
    seen = { item };
  }
  return { refusal: "contention" };
}

export const CONFLICT_TEXTS: Record<ConflictReason, string> = {
  missing: "does not exist",
  exists: "already exists",
  condition: "is not as expected",
  stale: "has had a later event",
  "too-old": "may have been deleted since this event, which is older than tombstoneSeconds",
  contention: "kept changing. Try again",
};

export function conflictOf(operation: Operation, reason: ConflictReason, member?: number): ConflictError {
  return new ConflictError(`The item ${describeKey(operation.write())} ${CONFLICT_TEXTS[reason]}.`, reason, member);
}
