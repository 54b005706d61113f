import type { RawItem } from "../core/decode";
import { type Clause, clause } from "../patterns/clause";
import type { PatternTable } from "../patterns/pattern-table";

/** The version that a head points at. */
export const VERSION = "_tk_version";

/** The versions that may be committed to a head. Any commit empties it. */
export const PENDING = "_tk_pending";

/** Only a head that was committed has it. Any other is a stub that holds fences. */
export const COMMITTED_AT = "_tk_committed_at";

/** A head is the one record that readers start from: a large value's item, or a feed's pointer. */
export function headKey(table: PatternTable, owner: string): RawItem {
  return table.key(owner, "head");
}

export function isCommitted(head: RawItem): boolean {
  return head[COMMITTED_AT] !== undefined || head[VERSION] !== undefined;
}

export function addFence(version: string): Clause {
  return clause`ADD ${PENDING} ${{ SS: [version] }}`;
}

/** The condition of every commit. */
export function isFenced(version: string): Clause {
  return clause`contains(${PENDING}, ${{ S: version }})`;
}

/**
 * Settles the fate of a version whose claim is closed, and tells whether it is live. If not, it never will be.
 *
 * A writer puts up its fence, then renews its claim, then commits on condition of the fence. This does the mirror
 * image: the claim is closed, then the fence comes down. So a writer whose renewal got through has a fence that is
 * seen here, and either its commit lands first and is seen too, or it fails. No clock has any part in that.
 */
export async function settle(table: PatternTable, owner: string, version: string): Promise<boolean> {
  const key = headKey(table, owner);
  let head = await table.get(key, true);
  if (head?.[PENDING]?.SS?.includes(version)) {
    const removal = clause`DELETE ${PENDING} ${{ SS: [version] }}`;
    head = (await table.update(key, removal, isFenced(version), "ALL_NEW")) ?? (await table.get(key, true));
  }
  if (head && !isCommitted(head) && !head[PENDING]) {
    await table.delete(key, clause`attribute_not_exists(${COMMITTED_AT}) AND attribute_not_exists(${PENDING})`);
  }
  return head?.[VERSION]?.S === version;
}
