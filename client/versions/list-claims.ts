import type { RawItem } from "../core/decode";
import type { PatternTable } from "../patterns/pattern-table";
import { CLAIM_SHARDS, type Claim, claimPartition, decodeClaim, headKey } from "./claims";

export interface ListedClaim {
  version: string;
  /** Undefined if the record cannot be read as a claim. */
  claim?: Claim;
  /** The owner's head, from an eventually consistent read: a hint, and never a reason to remove anything. */
  head?: RawItem;
}

const CLAIMS_PER_PAGE = 50;

function readable(table: PatternTable, item: RawItem): Claim | undefined {
  try {
    const claim = decodeClaim(table, item);
    return claim.owner && claim.pieces.kind && Number.isFinite(claim.leaseEndsMs) ? claim : undefined;
  } catch {
    return undefined;
  }
}

/** Every claim whose version is after `after`, in order. Each costs about half a read unit. */
export async function* listClaims(table: PatternTable, after = ""): AsyncGenerator<ListedClaim> {
  for (const shard of CLAIM_SHARDS.filter((digit) => digit >= after.charAt(0))) {
    for await (const items of table.pages(claimPartition(shard), { from: after }, CLAIMS_PER_PAGE)) {
      const entries = items
        .map((item) => ({ version: table.sortKeyOf(item), claim: readable(table, item) }))
        .filter(({ version }) => version !== after);
      const owners = entries.flatMap(({ claim }) => (claim ? [claim.owner] : []));
      const heads = await table.getMany(owners.map((owner) => headKey(table, owner)));
      for (const entry of entries) yield { ...entry, head: entry.claim && heads[owners.indexOf(entry.claim.owner)] };
    }
  }
}
