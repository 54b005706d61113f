import type { Side } from "../../model/spec";
import type { Assumptions } from "./load";

/** The middle of the name of a throttle-reason metric. */
export type ThrottleReason = "ProvisionedThroughput" | "KeyRangeThroughput" | "MaxOnDemandThroughput" | "AccountLimit";

export const PARTITION_UNITS: Record<Side, number> = { read: 3000, write: 1000 };
export const TABLE_QUOTA_UNITS = 40_000;

const WARMING_SECONDS = 30 * 60;

/** The capacity of one side of a table or an index, second by second. */
export abstract class Throughput {
  /** Units consumed since the start. */
  consumedUnits = 0;

  constructor(
    readonly side: Side,
    readonly index: string | undefined,
  ) {}

  /** The units that can be had in this second. */
  abstract get availableUnits(): number;

  /** Why a request for more is refused. */
  abstract get reason(): ThrottleReason;

  /** Ends a second in which `units` were consumed. */
  abstract spend(units: number): void;
}

export class ProvisionedThroughput extends Throughput {
  readonly reason = "ProvisionedThroughput";
  /** Each unit counts once for each second that it was provisioned. */
  unitSeconds = 0;
  private creditUnits: number;

  constructor(
    side: Side,
    index: string | undefined,
    public units: number,
    private readonly assumptions: Assumptions,
  ) {
    super(side, index);
    this.creditUnits = units * assumptions.burstSeconds;
  }

  get availableUnits(): number {
    return this.units + this.creditUnits;
  }

  spend(units: number): void {
    this.consumedUnits += units;
    this.unitSeconds += this.units;
    this.creditUnits = Math.max(0, Math.min(this.availableUnits - units, this.units * this.assumptions.burstSeconds));
  }
}

export class OnDemandThroughput extends Throughput {
  private peakUnits = 0;
  private seconds = 0;

  constructor(
    side: Side,
    index: string | undefined,
    private warmUnits: number,
    readonly maxUnits: number | undefined,
  ) {
    super(side, index);
  }

  get availableUnits(): number {
    return Math.min(this.maxUnits ?? Infinity, TABLE_QUOTA_UNITS, this.warmUnits);
  }

  get reason(): ThrottleReason {
    if (this.availableUnits === this.maxUnits) return "MaxOnDemandThroughput";
    return this.availableUnits === TABLE_QUOTA_UNITS ? "AccountLimit" : "KeyRangeThroughput";
  }

  spend(units: number): void {
    this.consumedUnits += units;
    this.peakUnits = Math.max(this.peakUnits, units);
    if (++this.seconds % WARMING_SECONDS === 0) this.warmUnits = Math.max(this.warmUnits, 2 * this.peakUnits);
  }
}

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
