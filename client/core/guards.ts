import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { type Term, valueAt } from "./changes";
import { compareValues, sameValue } from "./compare";
import type { RawItem } from "./decode";
import type { ConflictReason } from "./errors";
import { DELETED_ATTRIBUTE, TTL_REACH_SECONDS } from "./expiry";
import { type Clause, clause, numberValue, pathClause } from "./expression";
import type { Store } from "./store";

/** One condition of a write, in two forms that agree: for DynamoDB to test, and to say why an item failed it. */
export interface Guard {
  clause: Clause;
  refusal(stored: RawItem | undefined): ConflictReason | undefined;
}

/** True of a live item and of an absent one: the opposite of a tombstone or an item that has expired. */
export function isNotHidden({ ttl, nowMs }: Store): Clause {
  const kept = clause`attribute_not_exists(${DELETED_ATTRIBUTE})`;
  if (ttl === undefined) return kept;
  return (placeholders) => {
    const now = nowMs() / 1000;
    return clause`${kept} AND NOT ${ttl} BETWEEN ${numberValue(now - TTL_REACH_SECONDS)} AND ${numberValue(now)}`(
      placeholders,
    );
  };
}

export function present(store: Store): Guard {
  return {
    clause: clause`attribute_exists(${store.keyNames[0] as string}) AND ${isNotHidden(store)}`,
    refusal: (stored) => (store.isLive(stored) ? undefined : "missing"),
  };
}

export function absent(store: Store): Guard {
  return {
    clause: clause`NOT (${present(store).clause})`,
    refusal: (stored) => (store.isLive(stored) ? "exists" : undefined),
  };
}

/** A user's `expect`, `atLeast` or `atMost`. */
export function expectation(store: Store, { verb, path, value }: Term): Guard {
  const place = pathClause(path);
  const isUnset = clause`attribute_not_exists(${place})`;
  const guard = (test: Clause, holds: (found: AttributeValue | undefined) => boolean): Guard => ({
    clause: test,
    refusal: (stored) => (holds(valueAt(store.isLive(stored) ? stored : undefined, path)) ? undefined : "condition"),
  });
  if (!value) return guard(isUnset, (found) => !found);
  if (verb === "expect") return guard(clause`${place} = ${value}`, (found) => sameValue(found, value));
  if (verb === "atLeast") return guard(clause`${place} >= ${value}`, (found) => compareValues(found, value) >= 0);
  return guard(clause`(${isUnset} OR ${place} <= ${value})`, (found) => !found || compareValues(found, value) <= 0);
}

/** The guards of a write to an item that must be there if anything is expected of it. */
export function expectations(store: Store, conditions: readonly Term[]): Guard[] {
  return conditions.length === 0 ? [] : [present(store), ...conditions.map((term) => expectation(store, term))];
}
