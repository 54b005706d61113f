import { setMaxListeners } from "node:events";
import { isThrottle } from "../core/errors";
import type { Booking, Pace } from "./pace";
import type { KeyRange } from "./ranges";
import type { ReadStats } from "./stats";

export interface RangePage<T> {
  entries: T[];
  /** What is left of the range, in key order. */
  rest: KeyRange[];
  readUnits: number;
}

export interface ReadPlan<T> {
  ranges: KeyRange[];
  readPage: (range: KeyRange, signal?: AbortSignal) => Promise<RangePage<T>>;
  pace: Pace;
  /** The read units that the next page of a range is expected to take. */
  expectedUnits: (range: KeyRange) => number;
  concurrency: number;
  /** Only this many ranges from the front may be started, which bounds what waits for a slow consumer. */
  readAhead: number;
  stats: ReadStats;
  signal?: AbortSignal;
}

interface Slot<T> {
  range: KeyRange;
  round: number;
  isStarted?: boolean;
  entries?: T[];
}

/** Reads ranges in parallel and gives their pages in key order. The first failure ends it and cancels the rest. */
export class ParallelRead<T> {
  /** In key order: every range whose page has not been given yet. */
  private readonly slots: Slot<T>[];
  private readonly siblings = new AbortController();
  private inFlight = 0;
  private pause?: NodeJS.Timeout;
  private ended?: { error: unknown };
  private wake?: () => void;

  constructor(private readonly plan: ReadPlan<T>) {
    this.slots = plan.ranges.map((range) => ({ range, round: 1 }));
    setMaxListeners(0, this.siblings.signal);
  }

  async *pages(): AsyncGenerator<T[], void> {
    const { signal } = this.plan;
    const onAbort = (): void => this.end(signal?.reason);
    signal?.throwIfAborted();
    signal?.addEventListener("abort", onAbort);
    try {
      while (this.slots.length > 0) {
        if (this.ended) throw this.ended.error;
        const entries = this.takeFirst();
        this.startMore();
        if (entries) yield entries;
        else await this.nextChange();
      }
    } finally {
      signal?.removeEventListener("abort", onAbort);
      this.end(undefined);
    }
  }

  private takeFirst(): T[] | undefined {
    const [first] = this.slots;
    const entries = first?.entries;
    if (!entries) return undefined;
    // A slot is old by now, and would keep its entries from the young-generation collector even once it is dropped.
    first.entries = undefined;
    this.slots.shift();
    return entries;
  }

  private nextChange(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
    });
  }

  private startMore(): void {
    const { pace, expectedUnits, readAhead, concurrency } = this.plan;
    clearTimeout(this.pause);
    if (this.ended) return;
    for (const [position, slot] of this.slots.entries()) {
      if (position >= readAhead || this.inFlight >= concurrency) return;
      if (slot.isStarted) continue;
      const units = expectedUnits(slot.range);
      const waitMs = pace.waitMs(units);
      if (waitMs >= 1) {
        this.pause = setTimeout(() => this.startMore(), waitMs);
        return;
      }
      void this.read(slot, pace.book(units));
    }
  }

  private async read(slot: Slot<T>, booking: Booking): Promise<void> {
    const { readPage, pace, stats, signal } = this.plan;
    slot.isStarted = true;
    this.inFlight += 1;
    try {
      // Any option to `send` empties the client's middleware cache, so a lone request goes without a signal.
      const isAlone = !signal && this.slots.length === 1;
      const page = await readPage(slot.range, isAlone ? undefined : this.siblings.signal);
      pace.answered(booking, page.readUnits);
      stats.rounds = Math.max(stats.rounds, slot.round);
      slot.entries = page.entries;
      const rest = page.rest.map((range) => ({ range, round: slot.round + 1 }));
      this.slots.splice(this.slots.indexOf(slot) + 1, 0, ...rest);
    } catch (error) {
      if (!this.ended && isThrottle(error) && pace.throttled(booking)) {
        slot.isStarted = false;
        stats.retries += 1;
      } else this.end(error);
    }
    this.inFlight -= 1;
    this.startMore();
    this.wake?.();
  }

  private end(error: unknown): void {
    this.ended ??= { error };
    clearTimeout(this.pause);
    if (this.inFlight > 0) this.siblings.abort();
    this.wake?.();
  }
}
