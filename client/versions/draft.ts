import { randomBytes } from "node:crypto";
import { TablekeeperError } from "../core/errors";
import type { PatternTable } from "../patterns/pattern-table";
import { type Claim, LEASE_MS, type Pieces, putClaim, renewClaim, settle } from "./claims";

export interface VersionOptions {
  /** Makes each version's id: 32 lower-case hex digits that must never repeat. Default: from `crypto.randomBytes`. */
  newVersion?: () => string;
}

/** A write stood still for so long that the sweeper gave it up. What was there before is unchanged. */
export class WriteExpiredError extends TablekeeperError {
  override name = "WriteExpiredError";

  constructor(what: string) {
    super(`The write of ${what} stalled for most of an hour, and was given up. Nothing changed. Write it again.`);
  }
}

const RENEW_AFTER_MS = LEASE_MS / 12;

/** A version that is being written, out of readers' sight. */
export class Draft {
  readonly claim: Claim;

  constructor(
    private readonly table: PatternTable,
    owner: string,
    pieces: Pieces,
    /** Names the value or feed in an error. */
    readonly what: string,
    { newVersion = () => randomBytes(16).toString("hex") }: VersionOptions,
  ) {
    this.claim = { version: newVersion(), owner, pieces, leaseEndsMs: table.nowMs() + LEASE_MS, isClosed: false };
  }

  /** Comes before the first piece. */
  open(): Promise<void> {
    return putClaim(this.table, this.claim);
  }

  /** Comes before each piece, and costs nothing while the lease is fresh. */
  async keepAlive(): Promise<void> {
    if (this.table.nowMs() >= this.claim.leaseEndsMs - LEASE_MS + RENEW_AFTER_MS) await this.renew();
  }

  /** Comes between the fence and the commit, always: see `settle`. */
  async renew(): Promise<void> {
    this.claim.leaseEndsMs = this.table.nowMs() + LEASE_MS;
    if (!(await renewClaim(this.table, this.claim.version, this.claim.leaseEndsMs))) {
      throw new WriteExpiredError(this.what);
    }
  }

  /** Ends a write that failed, and tells whether its commit landed all the same, as when only the reply was lost. */
  async giveUp(): Promise<boolean> {
    // Written whole, since the sweeper may have removed the claim of a stalled write that then left more pieces.
    await putClaim(this.table, { ...this.claim, isClosed: true });
    return settle(this.table, this.claim.owner, this.claim.version);
  }
}
