import { setTimeout as sleep } from "node:timers/promises";
import { isClash } from "../../../client/core/clashes";
import { sameItem } from "../../../client/core/compare";
import type { RawItem } from "../../../client/core/decode";
import { isFailedCondition, isThrottle } from "../../../client/core/errors";
import { NoAnswer } from "../../../client/core/send";
import { wireItem, wireJson } from "../../../migration/export/wire-json";
import { AdaptiveRate } from "../../../runtime/adaptive-rate";
import { backOff } from "../../../runtime/back-off";
import { Limiter } from "../../../runtime/limiter";
import { type ItemChange, isUndone, kindOf } from "./change";
import type { ErrorReply, ItemClient } from "./item-client";
import { putBackWrite, undoWrite } from "./item-write";
import type { ItemState, Journal } from "./journal";
import { linesOf, parseImages } from "./line-file";
import { type TableToRepair, writeUnitsOf } from "./live-table";
import type { UndoProgress } from "./request-exports";
import { wouldExpire } from "./unsafe-changes";

export interface RepairOptions {
  client: ItemClient;
  /** In write capacity units a second. */
  writeRate: number;
  /** Leave as conflicts the items whose write an earlier run could not confirm. */
  skipUnconfirmed?: boolean;
  /** No more writes are started after this, and those under way are seen to their end. */
  signal?: AbortSignal;
  progress: UndoProgress;
}

/** docs/reference/undo.md explains each. */
type ConflictReason = "changed-since" | "deleted-since" | "added-since" | "unconfirmed" | "expired" | "refused";

interface Failure extends Error {
  code?: string;
  $metadata?: { httpStatusCode?: number };
}

/** Within the SDK's 50 sockets. */
export const WRITES_AT_ONCE = 48;
/** About two minutes in all. */
const RETRIES = { attempts: 32, firstMs: 50, mostMs: 10_000 } as const;
/** Timers are too coarse to wait for each write, so writes may run this far ahead of the rate. */
const AHEAD_MS = 20;
/** So many mean that the network is broken, and going on would only make more. */
const MOST_UNCONFIRMED = 1000;
/** Conditions on so many leave a quarter of an expression's 4 KB for the item's own attributes. */
const MOST_LIKELY_NAMES = 96;

/** The item cannot be stored: it would be too large, or has the wrong type for an index that was added since. */
const REFUSALS = ["ValidationException", "ItemCollectionSizeLimitExceededException"];
const FINISHED: ItemState[] = ["undone", "shown", "unseen", "already", "conflict"];

function mayPass(error: unknown): boolean {
  const { name, code, $metadata } = error as Failure;
  if (isThrottle(error) || isClash(error)) return true;
  const status = $metadata?.httpStatusCode;
  return status === undefined ? code !== undefined || name === "TimeoutError" : status >= 500;
}

/** DynamoDB did not apply a write, and may the next time. No other failure leads to a second try. */
class NotApplied extends Error {}

/** Carries out a file of changes. */
export class Repair {
  private readonly rate: AdaptiveRate;
  private unconfirmed = 0;

  constructor(
    private readonly table: TableToRepair,
    private readonly journal: Journal,
    /** Attributes whose arrival must stop a delete. Those that applications are seen to add join them. */
    private readonly likelyNames: Set<string>,
    private readonly options: RepairOptions,
  ) {
    this.rate = new AdaptiveRate(options.writeRate);
  }

  async run(changesFile: string): Promise<void> {
    const { signal, progress } = this.options;
    const limiter = new Limiter(WRITES_AT_ONCE);
    let lastLine = 0;
    try {
      for await (const text of linesOf(changesFile)) {
        const line = ++lastLine;
        if (FINISHED.includes(this.journal.stateOf(line))) {
          progress.count++;
          continue;
        }
        const change = parseImages<ItemChange>(text);
        const units = writeUnitsOf(this.table, change);
        await this.pace(units);
        if (limiter.hasFailed || signal?.aborted) break;
        await limiter.start(() => this.repair(line, change, units).then(() => progress.count++));
      }
    } finally {
      await limiter.drain();
    }
  }

  private async pace(units: number): Promise<void> {
    const waitMs = this.rate.waitMs(units, performance.now());
    if (waitMs > AHEAD_MS)
      await sleep(waitMs - AHEAD_MS / 2, undefined, { signal: this.options.signal }).catch(() => {});
  }

  /** Whether to try again. A throttle also slows every other write. */
  private backsOff(error: unknown): boolean {
    if (isThrottle(error)) this.rate.throttled(performance.now());
    return mayPass(error);
  }

  private read({ key }: ItemChange): Promise<RawItem | undefined> {
    const retry = (error: unknown): boolean => this.backsOff(error);
    return backOff(() => this.options.client.read(key), { ...RETRIES, retry });
  }

  private async repair(line: number, change: ItemChange, units: number): Promise<void> {
    if (this.journal.stateOf(line) === "removed") {
      return this.putBack(line, change, wireItem(JSON.parse(String(this.journal.openRecordOf(line))).now));
    }
    let tries = 0;
    const attempt = async (): Promise<void> => {
      if (tries++ > 0) await this.pace(units);
      if (!this.options.signal?.aborted) await this.attempt(line, change, units);
    };
    await backOff(attempt, { ...RETRIES, retry: (error) => error instanceof NotApplied }).catch((error) => {
      throw error instanceof NotApplied ? error.cause : error;
    });
  }

  /** Makes at most one write. A change that is not `waiting` has had a write that an earlier run could not confirm. */
  private async attempt(line: number, change: ItemChange, units: number): Promise<void> {
    const { journal, table, options } = this;
    const [earlier, earlierRecord] = [journal.stateOf(line), journal.openRecordOf(line)];
    if (earlier !== "waiting") {
      const now = await this.read(change);
      if (this.settleUnanswered(line, change, now)) return;
      if (options.skipUnconfirmed) return this.list(line, "conflict", "unconfirmed", change, now);
    } else if (kindOf(change) === "added") {
      // Only a read shows an attribute that was added since.
      const now = await this.read(change);
      if (!sameItem(now, change.after)) return this.leave(line, change, now);
    }
    if (wouldExpire(change, table, Date.now())) {
      return this.list(line, "conflict", "expired", change, await this.read(change));
    }

    const write = undoWrite(change, this.likelyNames);
    const reply = await options.client.write(write, () => journal.note(line, "sent")).catch((error: Failure) => error);
    if (reply instanceof NoAnswer) return this.afterNoAnswer(line, change, reply);
    if (reply instanceof Error) {
      journal.note(line, earlier, earlierRecord);
      return this.afterRefusal(line, change, reply);
    }
    // The item may have grown since the window.
    this.rate.waitMs(Math.max(0, reply.units - units), performance.now());
    const { removed } = reply;
    if (!removed || sameItem(removed, change.after)) return journal.note(line, "undone");
    try {
      this.list(line, "removed", "changed-since", change, removed);
    } finally {
      await this.putBack(line, change, removed);
    }
  }

  private async afterRefusal(line: number, change: ItemChange, error: Failure): Promise<void> {
    if (isFailedCondition(error))
      return this.leave(line, change, (error as ErrorReply).item ?? (await this.read(change)));
    if (REFUSALS.includes(error.name)) {
      return this.list(line, "conflict", "refused", change, await this.read(change), error.message);
    }
    throw this.backsOff(error) ? new NotApplied(error.message, { cause: error }) : error;
  }

  /** The write may have been applied, and the item then set back on purpose. So this run does not send it again. */
  private async afterNoAnswer(line: number, change: ItemChange, lost: NoAnswer): Promise<void> {
    const now = await this.read(change);
    if (this.settleUnanswered(line, change, now)) return;
    this.list(line, "unconfirmed", "unconfirmed", change, now);
    if (++this.unconfirmed >= MOST_UNCONFIRMED) throw lost.cause;
  }

  /** Judges a write without an answer by its item. False if that is, in every attribute, as the window left it. */
  private settleUnanswered(line: number, change: ItemChange, now: RawItem | undefined): boolean {
    if (sameItem(now, change.after)) return false;
    if (!isUndone(change, now)) this.leave(line, change, now);
    else if (change.before) this.journal.note(line, "shown");
    else this.journal.note(line, "unseen", wireJson(change.key));
    return true;
  }

  /** For an item that someone has written since the window. */
  private leave(line: number, change: ItemChange, now: RawItem | undefined): void {
    if (isUndone(change, now)) this.journal.note(line, "already");
    else if (!change.after) this.list(line, "conflict", "added-since", change, now);
    else this.list(line, "conflict", now ? "changed-since" : "deleted-since", change, now);
  }

  private list(
    line: number,
    state: ItemState,
    reason: ConflictReason,
    { key, attributes, before, after }: ItemChange,
    now: RawItem | undefined,
    message?: string,
  ): void {
    for (const name of Object.keys(now ?? {}))
      if (this.likelyNames.size < MOST_LIKELY_NAMES) this.likelyNames.add(name);
    const versions = { before: before ?? null, after: after ?? null, now: now ?? null };
    this.journal.note(line, state, wireJson({ reason, message, key, attributes, ...versions }));
  }

  /** Our delete took an attribute that was added just after our read. The item goes back, under any newer write. */
  private async putBack(line: number, change: ItemChange, removed: RawItem): Promise<void> {
    const attempt = async (): Promise<void> => {
      const write = putBackWrite(change.key, removed, await this.read(change));
      if (write) await this.options.client.write(write);
    };
    const retry = (error: unknown): boolean =>
      error instanceof NoAnswer || isFailedCondition(error) || this.backsOff(error);
    try {
      await backOff(attempt, { ...RETRIES, retry });
    } catch (error) {
      const { name, message } = error as Failure;
      if (!REFUSALS.includes(name)) throw error;
      return this.list(line, "conflict", "refused", change, removed, message);
    }
    this.list(line, "conflict", "changed-since", change, removed);
  }
}
