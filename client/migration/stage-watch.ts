import type { ClientConfig } from "../../model/client-config";
import {
  decodeStageRecord,
  STAGE_SORT_KEY,
  STAGES,
  type StageRecord,
  writeWindowSeconds,
} from "../../model/migration/stages";
import { ControlReader, type ControlSnapshot } from "../core/control-reader";
import { StageError } from "../core/errors";
import type { DynamoClient } from "../core/send";

/** Permission to write, which ends when the stage record is too old. `dial` waits until every permit for the stage before has run out. */
export interface Permit {
  stage: StageRecord;
  deadlineMs: number;
}

/** Keeps the stage in hand. While in use it is read again in the background, at half its maximum age. */
export class StageWatch {
  private readonly reader: ControlReader;
  private failedAtMs = Number.NEGATIVE_INFINITY;

  constructor(
    client: DynamoClient,
    private readonly to: Pick<ClientConfig, "table" | "controlTable">,
    private readonly nowMs: () => number,
  ) {
    const { controlTable, table } = to;
    this.reader =
      nowMs === Date.now
        ? ControlReader.shared(client, controlTable, table)
        : new ControlReader({ client, controlTable, table, nowMs });
  }

  /** Waits for the control table if the stage in hand is too old, and throws if that does not help. */
  async permit(): Promise<Permit> {
    const snapshot = await this.fresh();
    const stage = this.stageIn(snapshot);
    if (!stage) {
      const { table, controlTable } = this.to;
      throw new StageError(
        `${controlTable} has no migration stage for ${table}. Run: tablekeeper migrate dial old-only`,
      );
    }
    if (!this.isFresh(snapshot)) {
      throw new StageError(`Reading the stage took over the ${stage.maxAgeSeconds} s for which it holds. Try again.`);
    }
    return { stage, deadlineMs: snapshot.readAtMs + 1000 * writeWindowSeconds(stage) };
  }

  /** Whether the stage in hand is `new-only`, which is final. It never waits. */
  isOver(): boolean {
    return this.stageIn(this.inHand())?.stage === "new-only";
  }

  /** Reads the stage now. Undefined if the migration has not begun. */
  async refresh(): Promise<StageRecord | undefined> {
    return this.stageIn(await this.reader.fresh(-1));
  }

  /** A read can lose nothing, so it goes on with the last stage while the control table is out of reach. */
  async forReading(): Promise<StageRecord> {
    const last = this.stageIn(this.inHand());
    // Only the first read of an outage waits to find out.
    if (last && this.nowMs() - this.failedAtMs < 1000 * last.maxAgeSeconds) return last;
    try {
      return (await this.permit()).stage;
    } catch (error) {
      if (!last) throw error;
      return last;
    }
  }

  private inHand(): ControlSnapshot | undefined {
    const known = this.reader.peek();
    const stage = this.stageIn(known);
    if (!known || !stage || stage.stage === "new-only") return known;
    const halfAgeMs = 500 * stage.maxAgeSeconds;
    if (this.nowMs() - known.readAtMs > halfAgeMs) {
      this.reader.fresh(halfAgeMs).catch(() => (this.failedAtMs = this.nowMs()));
    }
    return known;
  }

  private async fresh(): Promise<ControlSnapshot> {
    const known = this.inHand();
    if (known && this.isFresh(known)) return known;
    try {
      // Without a stage there is no age to go by. A second is enough to join the read that `peek` began.
      return await this.reader.fresh(1000 * Math.min(1, (this.stageIn(known)?.maxAgeSeconds ?? 2) / 2));
    } catch (cause) {
      const state = this.stageIn(known) ? "is too old to write on" : "is not known";
      const { table, controlTable } = this.to;
      throw new StageError(`The migration stage of ${table} ${state}, and ${controlTable} cannot be read: ${cause}`, {
        cause,
      });
    }
  }

  private isFresh(snapshot: ControlSnapshot): boolean {
    const stage = this.stageIn(snapshot);
    // new-only is final, so it cannot go out of date.
    if (stage?.stage === "new-only") return true;
    return stage !== undefined && this.nowMs() - snapshot.readAtMs <= 1000 * stage.maxAgeSeconds;
  }

  private stageIn(snapshot: ControlSnapshot | undefined): StageRecord | undefined {
    const record = decodeStageRecord(snapshot?.records.get(STAGE_SORT_KEY));
    if (record && !STAGES.includes(record.stage)) {
      throw new StageError(`The migration stage "${record.stage}" is unknown to this client. Upgrade tablekeeper.`);
    }
    return record;
  }
}
