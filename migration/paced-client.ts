import { setTimeout as sleep } from "node:timers/promises";
import type { ConsumedCapacity } from "@aws-sdk/client-dynamodb";
import { backOff } from "exponential-backoff";
import type { RawItem } from "../client/core/decode";
import { isThrottle } from "../client/core/errors";
import type { DynamoClient } from "../client/core/query-page";
import { itemBytes, writeUnits } from "../model/item-size";
import { type MigrationTables, type Pace, workPartition } from "../model/migration/tables";
import { Brake } from "./brake";
import { SharedRate } from "./shared-rate";

/** About 45 seconds in all. */
export const RETRIES = { numOfAttempts: 16, startingDelay: 50, maxDelay: 10_000, jitter: "full" } as const;

interface Request {
  input: { TableName?: string; Item?: RawItem; ConditionExpression?: string };
}

interface Reply {
  $metadata?: { attempts?: number };
  ConsumedCapacity?: ConsumedCapacity;
}

export interface PacedOptions extends Pace {
  client: DynamoClient;
  tables: MigrationTables;
  nowMs: () => number;
  /** Awaited just before each write to the new table, after any wait. It throws if the write may not go out. */
  mayWrite: () => Promise<unknown>;
}

/**
 * A client whose calls to the two tables keep to the shared rates, slow down when throttled, and are tried again.
 * A write's size is known beforehand. A read is paid for afterwards, by the capacity that its reply states.
 */
export function pacedClient(options: PacedOptions): DynamoClient {
  const { client, tables, nowMs, mayWrite } = options;
  const table = tables.workTable ?? tables.to.controlTable;
  const meter = (kind: "reads" | "writes", unitsPerSecond: number): { brake: Brake; rate: SharedRate } => ({
    brake: new Brake(),
    rate: new SharedRate({ client, table, partition: workPartition(kind, tables.to.table), unitsPerSecond, nowMs }),
  });
  const reads = meter("reads", options.readUnitsPerSecond);
  const writes = meter("writes", options.writeUnitsPerSecond);

  async function spend({ brake, rate }: typeof reads, units: number): Promise<void> {
    const waitMs = brake.waitMs(units, nowMs());
    if (waitMs > 0) await sleep(waitMs);
    await rate.take(units);
  }

  function send(request: Request, sendOptions?: object): Promise<Reply> {
    const { TableName, Item = {}, ConditionExpression } = request.input;
    const attempt = (): Promise<Reply> => client.send(request as never, sendOptions) as Promise<Reply>;
    if (TableName === table) return backOff(attempt, { ...RETRIES, retry: isThrottle });
    // Every write of a migration has a condition, and no read has.
    const used = ConditionExpression === undefined ? reads : writes;
    const paced = async (): Promise<Reply> => {
      if (used === writes) {
        await spend(writes, writeUnits(itemBytes(Item)));
        await mayWrite();
      }
      const reply = await attempt().catch((error) => {
        // The SDK's own retries hide the first throttles, whatever the outcome.
        if (isThrottle(error) || error.$metadata?.attempts > 1) used.brake.throttled(nowMs());
        throw error;
      });
      if ((reply.$metadata?.attempts ?? 1) > 1) used.brake.throttled(nowMs());
      if (used === reads) await spend(reads, reply.ConsumedCapacity?.CapacityUnits ?? 0);
      return reply;
    };
    return backOff(paced, { ...RETRIES, retry: isThrottle });
  }

  return { send } as DynamoClient;
}
