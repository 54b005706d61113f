import type { RawItem } from "../core/decode";
import { ConflictError } from "../core/errors";
import type { PatternTable } from "../patterns/pattern-table";
import type { BucketOptions } from "../versions/bucket";
import { addFence, headKey, isFenced, VERSION } from "../versions/claims";
import type { Draft } from "../versions/draft";
import { leaveToSweeper, removePieces, retire } from "../versions/pieces";

/** Each failed attempt means that another write of the same value has succeeded. */
const COMMIT_ATTEMPTS = 20;

/** Gives the head that was replaced. */
async function commit(table: PatternTable, draft: Draft, head: RawItem): Promise<RawItem> {
  const { owner, version } = draft.claim;
  for (let attempt = 0; attempt < COMMIT_ATTEMPTS; attempt++) {
    await table.update(headKey(table, owner), addFence(version));
    await draft.renew();
    const replaced = await table.put(head, isFenced(version), "ALL_OLD");
    if (replaced) return replaced;
  }
  throw new ConflictError(
    `Other writes of ${draft.what} got in ahead ${COMMIT_ATTEMPTS} times in a row. Write it again.`,
  );
}

/** Claim, pieces, fence, commit, and then the old version goes. `writePieces` gives the head that points at them. */
export async function writeVersion(
  table: PatternTable,
  options: BucketOptions,
  draft: Draft,
  writePieces: () => Promise<RawItem>,
): Promise<RawItem> {
  await draft.open();
  let head: RawItem | undefined;
  try {
    head = await writePieces();
    const replaced = (await commit(table, draft, head))[VERSION]?.S;
    if (replaced !== draft.claim.version) await retire(table, options, replaced);
    return head;
  } catch (error) {
    try {
      if ((await draft.giveUp()) && head) return head;
      await removePieces(table, options, draft.claim);
    } catch (tidying) {
      leaveToSweeper(tidying);
    }
    throw error;
  }
}
