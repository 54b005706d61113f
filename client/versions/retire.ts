import type { PatternTable } from "../patterns/pattern-table";
import type { BucketOptions } from "./bucket";
import { type Claim, closeClaim, deleteClaim, markDead } from "./claims";
import { settle } from "./head";
import { removePieces, subscriptions } from "./pieces";

/** A dead version of a feed takes no more items, but stays whole for readers who still hold its pointer. */
export async function freezeFeed(table: PatternTable, claim: Claim): Promise<void> {
  await table.deleteMany(subscriptions(table, claim));
  await markDead(table, claim.version);
}

/** Tidying follows a write whose outcome is already decided, and the sweeper finishes what it leaves. */
export function leaveToSweeper(error: unknown): void {
  process.emitWarning(`An old version is left for the sweeper to remove: ${error}`, "TablekeeperWarning");
}

/** Tidies away the version that a write or delete has just replaced. Never fails. */
export async function retire(table: PatternTable, options: BucketOptions, version: string | undefined): Promise<void> {
  if (version === undefined) return;
  try {
    const claim = await closeClaim(table, version);
    // A writer who lost the reply to its commit may have made it again.
    if (!claim || (await settle(table, claim.owner, version))) return;
    if (claim.pieces.kind === "feed") return await freezeFeed(table, claim);
    await removePieces(table, options, claim);
    await deleteClaim(table, version);
  } catch (error) {
    leaveToSweeper(error);
  }
}
