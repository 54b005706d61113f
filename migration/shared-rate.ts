import { setTimeout as sleep } from "node:timers/promises";
import { UpdateItemCommand } from "@aws-sdk/client-dynamodb";
import { encodeItem } from "../client/core/encode";
import { isFailedCondition } from "../client/core/errors";
import type { DynamoClient } from "../client/core/send";

/** A slot is a twentieth of a second, which keeps bursts small and the one shared item far from its own limit. */
const SLOTS_PER_SECOND = 20;
const MAX_SLOT_UNITS = 250;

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
    for (;;) {
      const now = Math.floor(this.options.nowMs());
      const values = { ":now": now, ":length": lengthMs };
      const endMs =
        (await this.update("bookedUntilMs + :length", "bookedUntilMs >= :now", values)) ??
        (await this.update(":now + :length", "attribute_not_exists(bookedUntilMs) OR bookedUntilMs < :now", values));
      if (endMs !== undefined) return endMs - lengthMs;
    }
  }

  private async update(value: string, condition: string, values: object): Promise<number | undefined> {
    const { client, table, partition } = this.options;
    const command = new UpdateItemCommand({
      TableName: table,
      Key: encodeItem({ pk: partition, sk: "rate" }),
      UpdateExpression: `SET bookedUntilMs = ${value}`,
      ConditionExpression: condition,
      ExpressionAttributeValues: encodeItem(values),
      ReturnValues: "UPDATED_NEW",
    });
    try {
      return Number((await client.send(command)).Attributes?.bookedUntilMs?.N);
    } catch (error) {
      if (isFailedCondition(error)) return undefined;
      throw error;
    }
  }
}
