import { DeleteItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import {
  emptyState,
  isEmptyState,
  PAUSE_SORT_KEY,
  type Pause,
  STATE_PARTITION,
  TABLE_SORT_PREFIX,
  type TableState,
} from "../model/remediation-records";
import type { DynamoSender } from "./aws-client";
import { type ControlItem, readPartition } from "./control-partition";
import { storedPause } from "./pause-switch";
import type { Run } from "./run";

/** Longer than a run can last (50 s), and shorter than the wait for the next tick. */
const BUSY_MS = 55_000;

export interface StoredState {
  state: TableState;
  /** Left out while there is no record. */
  revision?: string;
  busyUntilMs: number;
}

export interface StoredRecords {
  pause?: Pause;
  /** By table name. A damaged record is never overwritten, since it may hold a lease. */
  tables: Map<string, StoredState | Error>;
}

function storedState(item: ControlItem): StoredState | Error {
  try {
    const state: TableState = JSON.parse(item.state?.S ?? "");
    if (!item.revision?.S || !state.seen || ![state.leases, state.outbox, state.journal].every(Array.isArray)) {
      throw new Error("A field is missing.");
    }
    return { state, revision: item.revision.S, busyUntilMs: Number(item.busyUntilMs?.N ?? 0) };
  } catch (cause) {
    const message = `The control record "${item.sk?.S}" is damaged. Check that table's floors, then delete the record.`;
    return new Error(message, { cause });
  }
}

export async function readRecords(dynamodb: DynamoSender, controlTable: string): Promise<StoredRecords> {
  const records: StoredRecords = { tables: new Map() };
  for (const item of await readPartition(dynamodb, controlTable, STATE_PARTITION)) {
    const key = item.sk?.S ?? "";
    if (key === PAUSE_SORT_KEY) records.pause = storedPause(item);
    if (key.startsWith(TABLE_SORT_PREFIX)) records.tables.set(key.slice(TABLE_SORT_PREFIX.length), storedState(item));
  }
  return records;
}

/** Another run changed the table's record first, and carries on from there. */
export class Overtaken extends Error {}

/** One run's hold on a table's record. Each write succeeds only if no other run has written since we read. */
export class StateStore {
  private writes = 0;

  constructor(
    private readonly run: Run,
    private readonly tableName: string,
    private stored: StoredState = { state: emptyState(), busyUntilMs: 0 },
  ) {}

  get state(): TableState {
    return this.stored.state;
  }

  get isBusy(): boolean {
    return this.run.now() < this.stored.busyUntilMs;
  }

  /** Writes down what is about to be done, and keeps other runs away meanwhile. */
  saveAndHold(state: TableState): Promise<void> {
    return this.write(state, this.run.now() + BUSY_MS);
  }

  async saveAndLetGo(state: TableState): Promise<void> {
    if (this.stored.busyUntilMs > 0 || JSON.stringify(state) !== JSON.stringify(this.state)) await this.write(state, 0);
  }

  private async write(state: TableState, busyUntilMs: number): Promise<void> {
    const read = this.stored.revision;
    const next = `${this.run.id}/${++this.writes}`;
    const TableName = this.run.settings.controlTable;
    const Key = { pk: { S: STATE_PARTITION }, sk: { S: TABLE_SORT_PREFIX + this.tableName } };
    const { dynamodb } = this.run.clients;
    // Each condition also holds once its own write has been made, so the SDK's retry after a lost reply succeeds.
    try {
      if (read !== undefined && busyUntilMs === 0 && isEmptyState(state)) {
        await dynamodb.send(
          new DeleteItemCommand({
            TableName,
            Key,
            ConditionExpression: "attribute_not_exists(pk) OR revision = :read",
            ExpressionAttributeValues: { ":read": { S: read } },
          }),
        );
        this.stored = { state, busyUntilMs };
        return;
      }
      await dynamodb.send(
        new PutItemCommand({
          TableName,
          Item: {
            ...Key,
            revision: { S: next },
            busyUntilMs: { N: String(busyUntilMs) },
            state: { S: JSON.stringify(state) },
          },
          ConditionExpression: `${read ? "revision = :read" : "attribute_not_exists(pk)"} OR revision = :next`,
          ExpressionAttributeValues: { ":next": { S: next }, ...(read && { ":read": { S: read } }) },
        }),
      );
      this.stored = { state, revision: next, busyUntilMs };
    } catch (error) {
      throw (error as Error).name === "ConditionalCheckFailedException" ? new Overtaken() : error;
    }
  }
}
