import { createHash } from "node:crypto";
import { GetItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import type { RawItem } from "../client/core/decode";
import { encodeItem } from "../client/core/encode";
import { queryItems } from "../client/core/paging";
import type { DynamoClient } from "../client/core/send";
import {
  type Checkpoint,
  decodeRunRecord,
  encodeRunRecord,
  type Job,
  type MigrationRun,
  type RunResult,
  type SetAside,
} from "../model/migration/runs";
import { workPartition } from "../model/migration/tables";

/** What runs leave in the work table. */
export class RunStore {
  constructor(
    private readonly client: DynamoClient,
    private readonly workTable: string,
    private readonly table: string,
  ) {}

  /** The last run of this job that was started. */
  run(job: Job): Promise<MigrationRun | undefined> {
    return this.get(workPartition("runs", this.table), `started#${job}`);
  }

  saveRun(run: MigrationRun): Promise<void> {
    return this.put(workPartition("runs", this.table), `started#${run.job}`, run);
  }

  /** The last run of this job that reached its end. */
  result(job: Job): Promise<RunResult | undefined> {
    return this.get(workPartition("runs", this.table), `finished#${job}`);
  }

  saveResult(result: RunResult): Promise<void> {
    return this.put(workPartition("runs", this.table), `finished#${result.job}`, result);
  }

  checkpoint(run: MigrationRun, part: string): Promise<Checkpoint | undefined> {
    return this.get(workPartition("parts", this.table, run.id), part);
  }

  saveCheckpoint(run: MigrationRun, part: string, checkpoint: Checkpoint): Promise<void> {
    return this.put(workPartition("parts", this.table, run.id), part, checkpoint);
  }

  checkpoints(run: MigrationRun): AsyncIterable<Checkpoint> {
    return this.list(workPartition("parts", this.table, run.id));
  }

  /** A profile that is met again after a kill replaces its own record. */
  saveSetAside(run: MigrationRun, record: SetAside): Promise<void> {
    const sortKey = createHash("sha256").update(record.profile).digest("hex");
    return this.put(workPartition("aside", this.table, run.id), sortKey, record);
  }

  setAside(run: MigrationRun): AsyncIterable<SetAside> {
    return this.list(workPartition("aside", this.table, run.id));
  }

  private async get<T>(pk: string, sk: string): Promise<T | undefined> {
    const command = new GetItemCommand({
      TableName: this.workTable,
      Key: encodeItem({ pk, sk }),
      ConsistentRead: true,
    });
    const { Item } = await this.client.send(command);
    return Item && decodeRunRecord(Item);
  }

  private async put(pk: string, sk: string, value: object): Promise<void> {
    const Item = encodeRunRecord(pk, sk, value) as RawItem;
    await this.client.send(new PutItemCommand({ TableName: this.workTable, Item }));
  }

  private async *list<T>(pk: string): AsyncIterable<T> {
    const found = queryItems(this.client, {
      TableName: this.workTable,
      KeyConditionExpression: "pk = :pk",
      ExpressionAttributeValues: { ":pk": { S: pk } },
      ConsistentRead: true,
    });
    for await (const item of found) yield decodeRunRecord<T>(item);
  }
}
