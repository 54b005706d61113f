import { BatchGetItemCommand, type ConsumedCapacity, GetItemCommand, QueryCommand } from "@aws-sdk/client-dynamodb";
import type { DynamoClient } from "../../client/core/query-page";
import type { SweeperPace } from "../../model/patterns";

export interface Pacing extends Pick<SweeperPace, "readUnitsPerSecond" | "writeUnitsPerSecond"> {
  nowMs: () => number;
  /** Rejects once the run is out of time. */
  sleep: (ms: number) => Promise<void>;
}

interface Command {
  input: { ReturnConsumedCapacity?: string };
}

const READS = [GetItemCommand, BatchGetItemCommand, QueryCommand];

/** A client that waits before each call until the capacity used so far has been earned at the given rates. */
export function pacedClient(client: DynamoClient, pacing: Pacing): DynamoClient {
  const { nowMs, sleep } = pacing;
  const unitsPerSecond = { read: pacing.readUnitsPerSecond, write: pacing.writeUnitsPerSecond };
  const earnedAtMs = { read: 0, write: 0 };
  const send = async (command: Command): Promise<unknown> => {
    const side = READS.some((read) => command instanceof read) ? "read" : "write";
    await sleep(Math.max(0, earnedAtMs[side] - nowMs()));
    const sentAtMs = nowMs();
    command.input.ReturnConsumedCapacity = "TOTAL";
    const output = (await client.send(command as never)) as {
      ConsumedCapacity?: ConsumedCapacity | ConsumedCapacity[];
    };
    const units = [output.ConsumedCapacity ?? []].flat().reduce((sum, used) => sum + (used.CapacityUnits ?? 0), 0);
    earnedAtMs[side] = Math.max(earnedAtMs[side], sentAtMs) + (1000 * units) / unitsPerSecond[side];
    return output;
  };
  return { send } as DynamoClient;
}
