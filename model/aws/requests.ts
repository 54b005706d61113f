import type { Operation } from "../metrics/aws";
import type { Side } from "../spec";

/*
 * CloudWatch counts throttles by the item, but has no count of the items served: the SampleCount of consumed capacity
 * is how often that metric was emitted. So items are estimated from consumed units and successful calls.
 */

/** The most items that one call holds, where that is more than one. */
const MOST_ITEMS: Partial<Record<string, number>> = {
  BatchGetItem: 100,
  BatchWriteItem: 25,
  BatchExecuteStatement: 25,
  TransactGetItems: 100,
  TransactWriteItems: 100,
  ExecuteTransaction: 100,
} satisfies Partial<Record<Operation, number>>;

export const mostItemsOf = (operation = ""): number => MOST_ITEMS[operation] ?? 1;

/** The operations that can read an index. Their metrics do not say whether they did. */
export const INDEX_READS: Operation[] = ["Query", "Scan", "ExecuteStatement"];

/** What the smallest item costs. */
export const LEAST_UNITS: Record<Side, number> = { read: 0.5, write: 1 };

/** The successful calls of one minute, and the most items that they could hold. */
export interface Calls {
  calls: number;
  mostItems: number;
}

/**
 * Gives a function that counts the items served in one minute after another. An item is taken to be one unit, as far
 * as the calls allow. A minute's calls may all have failed, or be reported after its units. Its items then have the
 * last known size.
 */
export function itemCounter(side: Side): (units: number, calls: Calls) => number {
  let itemsPerUnit = 1;
  return (units, { calls, mostItems }) => {
    if (mostItems === 0) return units * itemsPerUnit;
    const items = Math.min(mostItems, Math.max(units, Math.min(calls, units / LEAST_UNITS[side])));
    if (items > 0) itemsPerUnit = items / units;
    return items;
  };
}
