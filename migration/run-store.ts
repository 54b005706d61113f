import { createHash } from "node:crypto";
import { GetItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { encodeItem } from "../client/core/encode";
import { queryItems } from "../client/core/paging";
import type { DynamoClient } from "../client/core/query-page";
import type { Checkpoint, Job, Run, RunResult, SetAside } from "../model/migration/runs";
import { workPartition } from "../model/migration/tables";

/** What runs leave in the work table. Each record is its keys and the string attribute `json`. */
export class RunStore {
  constructor(
    private readonly client: DynamoClient,
    private readonly workTable: string,
    private readonly table: string,
  ) {}

  /** The last run of this job that was started. */
  run(job: Job): Promise<Run | undefined> {
    return this.get(workPartition("runs", this.table), `started#${job}`);
  }

  saveRun(run: Run): Promise<void> {
    return this.put(workPartition("runs", this.table), `started#${run.job}`, run);
  }

  /** The last run of this job that reached its end. */
  result(job: Job): Promise<RunResult | undefined> {
    return this.get(workPartition("runs", this.table), `finished#${job}`);
  }

  saveResult(result: RunResult): Promise<void> {
    return this.put(workPartition("runs", this.table), `finished#${result.job}`, result);
  }

  checkpoint(run: Run, part: string): Promise<Checkpoint | undefined> {
    return this.get(workPartition("parts", this.table, run.id), part);
  }

  saveCheckpoint(run: Run, part: string, checkpoint: Checkpoint): Promise<void> {
    return this.put(workPartition("parts", this.table, run.id), part, checkpoint);
  }

  checkpoints(run: Run): AsyncIterable<Checkpoint> {
    return this.list(workPartition("parts", this.table, run.id));
  }

  /** A profile that is met again after a kill replaces its own record. */
  saveSetAside(run: Run, record: SetAside): Promise<void> {
    const sortKey = createHash("sha256").update(record.profile).digest("hex");
    return this.put(workPartition("aside", this.table, run.id), sortKey, record);
  }

  setAside(run: Run): AsyncIterable<SetAside> {
    return this.list(workPartition("aside", this.table, run.id));
  }

  private async get<T>(pk: string, sk: string): Promise<T | undefined> {
    const command = new GetItemCommand({
      TableName: this.workTable,
      Key: encodeItem({ pk, sk }),
      ConsistentRead: true,
    });
    const json = (await this.client.send(command)).Item?.json?.S;
    return json === undefined ? undefined : JSON.parse(json);
  }

  private async put(pk: string, sk: string, value: object): Promise<void> {
    const Item = encodeItem({ pk, sk, json: JSON.stringify(value) });
    await this.client.send(new PutItemCommand({ TableName: this.workTable, Item }));
  }

  private async *list<T>(pk: string): AsyncIterable<T> {
    const found = queryItems(this.client, {
      TableName: this.workTable,
      KeyConditionExpression: "pk = :pk",
      ExpressionAttributeValues: { ":pk": { S: pk } },
      ConsistentRead: true,
    });
    for await (const item of found) yield JSON.parse(item.json?.S as string);
  }
}
