import type { Bounds } from "../../model/schedule";
import type { Side } from "../../model/spec";
import type { PlannedScaling } from "../../plan/stack/planned-capacity";
import type { TargetState } from "../aws/auto-scaling";
import { trackedUnits } from "./target-tracking";
import type { CapacityUpdates, ProvisionedThroughput } from "./throughput";

/** One scalable target of Application Auto Scaling, and its policy. */
export class ScaledTarget implements TargetState {
  readonly activities: { atMs: number; units: number; refusal?: string }[] = [];
  readonly side: Side;
  readonly index: string | undefined;
  min: number;
  max: number;
  private readonly usage: number[] = [];
  private consumedSoFar = 0;
  private coolUntilMs = 0;

  constructor(
    readonly tableName: string,
    readonly throughput: ProvisionedThroughput,
    bounds: Bounds,
    readonly scaling: PlannedScaling,
    private readonly updates: CapacityUpdates,
  ) {
    ({ side: this.side, index: this.index } = throughput);
    ({ min: this.min, max: this.max } = bounds);
  }

  setBounds(nowMs: number, { min, max }: Bounds): void {
    Object.assign(this, { min, max }).onRegistered(nowMs);
  }

  /** New bounds pull capacity within them at once. If DynamoDB refuses that update, nothing repeats it. */
  onRegistered(nowMs: number): void {
    this.scaleTo(nowMs, this.throughput.units);
  }

  /** Lets the policy act, at the end of each minute. It cannot see the newest `delayMinutes` yet. */
  track(nowMs: number, delayMinutes: number): void {
    const { throughput, usage } = this;
    const { policy } = this.scaling;
    usage.push((throughput.consumedUnits - this.consumedSoFar) / 60);
    this.consumedSoFar = throughput.consumedUnits;
    if (usage.length > 60) usage.shift();
    if (!policy || this.updates.isUpdating) return;

    const seen = usage.slice(0, Math.max(0, usage.length - delayMinutes));
    const wanted = trackedUnits(seen, throughput.units, policy.targetPercent);
    if (wanted === undefined) return;
    const isIn = wanted < throughput.units;
    if (isIn && nowMs < this.coolUntilMs) return;
    if (this.scaleTo(nowMs, wanted)) this.coolUntilMs = isIn ? nowMs + policy.scaleInCooldownSeconds * 1000 : 0;
  }

  private scaleTo(nowMs: number, wanted: number): boolean {
    const units = Math.min(Math.max(wanted, this.min), this.max);
    if (units === this.throughput.units) return false;
    const refusal = this.updates.start(nowMs, this.throughput, units);
    this.activities.push({ atMs: nowMs, units, refusal });
    return refusal === undefined;
  }
}
