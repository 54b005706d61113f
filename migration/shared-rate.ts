import { setTimeout as sleep } from "node:timers/promises";
import type { RawItem } from "../client/core/decode";
import { encodeItem } from "../client/core/encode";
import { type Clause, clause, numberValue } from "../client/core/expression";
import type { DynamoClient } from "../client/core/send";
import { controlStore } from "../client/core/store";

/** A slot is a twentieth of a second, which keeps bursts small and the one shared item far from its own limit. */
const SLOTS_PER_SECOND = 20;
const MAX_SLOT_UNITS = 250;
const BOOKED = "bookedUntilMs";

export interface RateOptions {
  client: DynamoClient;
  table: string;
  partition: string;
  unitsPerSecond: number;
  nowMs: () => number;
  sleepMs?: (ms: number) => Promise<unknown>;
}

/**
 * One rate for every worker, wherever it runs. An item holds the time up to which the rate is booked. A worker
 * books the next slot, and waits until it begins; so a lone worker gets the whole rate, and many take turns.
 */
export class SharedRate {
  private lastTurn: Promise<unknown> = Promise.resolve();
  private units = 0;

  constructor(private readonly options: RateOptions) {}

  /** Waits until `units` may be spent. Callers are served in the order in which they ask. */
  take(units: number): Promise<void> {
    const turn = this.lastTurn.then(() => this.takeNow(units));
    this.lastTurn = turn.catch(() => {});
    return turn;
  }

  private async takeNow(units: number): Promise<void> {
    const { unitsPerSecond, nowMs, sleepMs = sleep } = this.options;
    if (this.units < units) {
      const slotUnits = Math.max(units - this.units, Math.min(unitsPerSecond / SLOTS_PER_SECOND, MAX_SLOT_UNITS));
      const waitMs = (await this.book(Math.ceil((1000 * slotUnits) / unitsPerSecond))) - nowMs();
      if (waitMs > 0) await sleepMs(waitMs);
      this.units += slotUnits;
    }
    this.units -= units;
  }

  /** Gives the start of the slot. Time that nobody booked is not saved up. */
  private async book(lengthMs: number): Promise<number> {
    const { client, table, partition, nowMs } = this.options;
    const store = controlStore(client, table);
    const bookFrom = (start: Clause, condition: Clause): Promise<RawItem | undefined> =>
      store.update(
        encodeItem({ pk: partition, sk: "rate" }),
        clause`SET ${BOOKED} = ${start} + ${numberValue(lengthMs)}`,
        condition,
        "UPDATED_NEW",
      );
    for (;;) {
      const now = numberValue(Math.floor(nowMs()));
      const isBooked = clause`${BOOKED} >= ${now}`;
      const booking =
        (await bookFrom(clause`${BOOKED}`, isBooked)) ?? (await bookFrom(clause`${now}`, clause`NOT ${isBooked}`));
      if (booking) return Number(booking[BOOKED]?.N) - lengthMs;
    }
  }
}
