import { sameValue } from "../../../client/core/compare";
import type { RawItem } from "../../../client/core/decode";
import { isExpired } from "../../../client/core/expiry";
import { isPatternKey, partitionPrefix } from "../../../model/patterns";
import { attributeOf, type ItemChange, kindOf } from "./change";
import type { TableToRepair } from "./live-table";

// The client's attributes are those of docs/reference/stored-formats.md, which never change.

export const SKIP_REASONS = ["expired", "pattern", "migration"] as const;

/** Why a change cannot be undone safely. */
export type SkipReason = (typeof SKIP_REASONS)[number];

const OWN_PREFIX = "_tk_";
const REVISION = "_tk_rev";
const WRITE_ID = /^_tk_(w\d|rev)$/;
const POINTERS = ["_tk_version", "_tk_pending"];

/** The client marks an item with the ids of its last writes. They are no data, and an older one must not come back. */
export function withoutWriteIds(change: ItemChange): ItemChange {
  return { ...change, attributes: change.attributes.filter((name) => !WRITE_ID.test(name)) };
}

/** Whether the undo would give the item a TTL that has passed. DynamoDB would delete it, with any later write. */
export function wouldExpire(change: ItemChange, { ttlAttribute }: TableToRepair, nowMs: number): boolean {
  if (ttlAttribute === undefined || !isExpired(attributeOf(change.before, ttlAttribute), nowMs)) return false;
  return kindOf(change) === "deleted" || change.attributes.includes(ttlAttribute);
}

/** A migration's revision is a number, and the item's copy in the other table has it too. */
function isMigrationWrite({ before, after }: ItemChange): boolean {
  const revision = attributeOf(after, REVISION);
  return revision?.N !== undefined && !sameValue(revision, attributeOf(before, REVISION));
}

/** Whether a pattern's record can be put back with no other record, or S3 object, having to agree with it. */
function standsAlone(change: ItemChange, partition: string, sortKey = ""): boolean {
  const { before, after, attributes } = change;
  const has = (name: string) => (item?: RawItem) => attributeOf(item, name) !== undefined;
  const isValue = partition.startsWith(partitionPrefix("value"));
  if (isValue && !POINTERS.some((name) => [before, after].some(has(name)))) return true;
  if (!before || !after || attributes.some((name) => name.startsWith(OWN_PREFIX))) return false;
  if (!partition.startsWith(partitionPrefix("entity"))) return true;
  // Any number in an entity's part may be the count of one of its lists.
  const isNumber = (name: string): boolean => [before, after].some((item) => attributeOf(item, name)?.N !== undefined);
  return !sortKey.startsWith("part#") || !attributes.some(isNumber);
}

/** Judges the whole of what the window did to an item, however little of it is selected. */
export function clientReason(change: ItemChange, { keyNames }: TableToRepair): SkipReason | undefined {
  if (isMigrationWrite(change)) return "migration";
  const [partition, sortKey] = keyNames.map((name) => change.key[name]?.S);
  if (partition === undefined || !isPatternKey(partition)) return undefined;
  return standsAlone(change, partition, sortKey) ? undefined : "pattern";
}
