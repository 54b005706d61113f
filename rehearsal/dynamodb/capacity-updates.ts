import type { ProvisionedThroughput } from "./throughput";

const HOUR_MS = 3_600_000;
const DECREASES_IN_HAND = 4;

/** UpdateTable for one table or index: it takes time, runs one at a time, and may lower capacity only so often. */
export class CapacityUpdates {
  lastIncreaseMs?: number;
  private pending?: { throughput: ProvisionedThroughput; units: number; doneMs: number };
  private decreases = DECREASES_IN_HAND;

  constructor(private readonly updateSeconds: number) {}

  get isUpdating(): boolean {
    return this.pending !== undefined;
  }

  /** Starts an update, or says why DynamoDB refuses it. */
  start(nowMs: number, throughput: ProvisionedThroughput, units: number): string | undefined {
    if (this.pending) return "ResourceInUseException: another update is under way";
    if (units < throughput.units) {
      if (this.decreases === 0) return "LimitExceededException: no decrease is left for this hour";
      this.decreases--;
    }
    this.pending = { throughput, units, doneMs: nowMs + this.updateSeconds * 1000 };
    return undefined;
  }

  /** Moves on to `nowMs`, which must not skip a whole hour's start. Returns the update that has just ended. */
  advance(nowMs: number): { throughput: ProvisionedThroughput; from: number } | undefined {
    if (nowMs % HOUR_MS === 0) {
      this.decreases =
        nowMs % (24 * HOUR_MS) === 0 ? DECREASES_IN_HAND : Math.min(DECREASES_IN_HAND, this.decreases + 1);
    }
    if (!this.pending || this.pending.doneMs > nowMs) return undefined;
    const { throughput, units } = this.pending;
    const from = throughput.units;
    if (units > from) this.lastIncreaseMs = nowMs;
    throughput.units = units;
    this.pending = undefined;
    return { throughput, from };
  }
}
