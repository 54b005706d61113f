import { createHash } from "node:crypto";
import type { RawItem } from "../client/core/decode";
import { encodeItem } from "../client/core/encode";
import type { Store } from "../client/core/store";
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
    private readonly store: Store,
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
    const Item = await this.store.get(encodeItem({ pk, sk }), true);
    return Item && decodeRunRecord(Item);
  }

  private async put(pk: string, sk: string, value: object): Promise<void> {
    await this.store.put(encodeRunRecord(pk, sk, value) as RawItem);
  }

  private async *list<T>(pk: string): AsyncIterable<T> {
    for await (const item of this.store.items({ S: pk }, true)) yield decodeRunRecord<T>(item);
  }
}
