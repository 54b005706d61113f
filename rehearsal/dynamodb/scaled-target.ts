import { MINUTES_TO_SCALE_IN, MINUTES_TO_SCALE_OUT, scaleInPercent } from "../../model/auto-scaling";
import type { Bounds } from "../../model/schedule";
import type { Side } from "../../model/spec";
import type { PlannedScaling } from "../../plan/stack/planned-capacity";
import type { TargetState } from "../aws/auto-scaling";
import type { Assumptions, SizingMinute } from "./load";
import type { CapacityUpdates, ProvisionedThroughput } from "./throughput";

const SIZING: Record<SizingMinute, (minutes: number[]) => number> = {
  newest: (minutes) => minutes.at(-1) ?? 0,
  oldest: (minutes) => minutes[0] ?? 0,
  busiest: (minutes) => Math.max(...minutes),
};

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

  /** Lets the policy act, at the end of each minute. It sees only what was consumed, and not the newest minutes. */
  track(nowMs: number, assumptions: Assumptions): void {
    const { throughput, usage } = this;
    const { policy } = this.scaling;
    usage.push((throughput.consumedUnits - this.consumedSoFar) / 60);
    this.consumedSoFar = throughput.consumedUnits;
    if (usage.length > 1000) usage.splice(0, 900);
    if (!policy || this.updates.isUpdating) return;

    const { targetPercent } = policy;
    const seen = usage.length - (assumptions.namespaceDelayMinutes["AWS/DynamoDB"] ?? assumptions.metricDelayMinutes);
    const lasting = (minutes: number, holds: (percent: number) => boolean): number[] | undefined => {
      for (let i = seen - 1; i >= seen - minutes; i--)
        if (i < 0 || !holds((100 * (usage[i] ?? 0)) / throughput.units)) return undefined;
      return usage.slice(seen - minutes, seen);
    };
    const unitsFor = (minutes: number[], sizing: SizingMinute): number =>
      Math.ceil((100 * SIZING[sizing](minutes)) / targetPercent - 1e-6);

    const busy = lasting(MINUTES_TO_SCALE_OUT, (percent) => percent > targetPercent + 1e-6);
    if (busy && this.scaleTo(nowMs, unitsFor(busy, assumptions.scaleOutFrom))) this.coolUntilMs = 0;
    const quiet =
      nowMs >= this.coolUntilMs &&
      throughput.units > this.min &&
      lasting(MINUTES_TO_SCALE_IN, (percent) => percent < scaleInPercent(targetPercent));
    if (quiet && this.scaleTo(nowMs, unitsFor(quiet, assumptions.scaleInFrom))) {
      this.coolUntilMs = nowMs + policy.scaleInCooldownSeconds * 1000;
    }
  }

  private scaleTo(nowMs: number, wanted: number): boolean {
    const units = Math.min(Math.max(wanted, this.min), this.max);
    if (units === this.throughput.units) return false;
    const refusal = this.updates.start(nowMs, this.throughput, units);
    if (this.activities.push({ atMs: nowMs, units, refusal }) > 50) this.activities.shift();
    return refusal === undefined;
  }
}
