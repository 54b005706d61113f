import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { differingNames, sameValue } from "../../../client/core/compare";
import type { RawItem } from "../../../client/core/decode";

export const CHANGE_KINDS = ["added", "changed", "deleted"] as const;
export type ChangeKind = (typeof CHANGE_KINDS)[number];

/** An item at the start and at the end of the window. It has no image for a time when it did not exist. */
export interface Images {
  key: RawItem;
  before?: RawItem;
  after?: RawItem;
}

export interface ItemChange extends Images {
  /** Of an item that has both images, the attributes to put back. */
  attributes: string[];
}

/** An attribute may be called `constructor` or `__proto__`. */
export function attributeOf(item: RawItem | undefined, name: string): AttributeValue | undefined {
  return item && Object.hasOwn(item, name) ? item[name] : undefined;
}

export function kindOf({ before, after }: Images): ChangeKind {
  if (!before) return "added";
  return after ? "changed" : "deleted";
}

export function changeOf({ key, before, after }: Images): ItemChange {
  return { key, before, after, attributes: before && after ? differingNames(before, after) : [] };
}

/** An item can end the window as it began it. */
export function isEmpty({ before, after, attributes }: ItemChange): boolean {
  return before && after ? attributes.length === 0 : before === after;
}

/** The item once the change is undone, if nothing else has written to it. */
export function undoneItem({ before, after, attributes }: ItemChange): RawItem | undefined {
  if (!before || !after) return before;
  const undone = new Set(attributes);
  const kept = Object.entries(after).filter(([name]) => !undone.has(name));
  return Object.fromEntries([...kept, ...Object.entries(before).filter(([name]) => undone.has(name))]);
}

/** Whether the item, as it is now, has nothing left of the change. */
export function isUndone(change: ItemChange, now: RawItem | undefined): boolean {
  const { before, after, attributes } = change;
  if (!before || !now) return before === now;
  const names = after ? attributes : Object.keys(before);
  return names.every((name) => sameValue(attributeOf(before, name), attributeOf(now, name)));
}
