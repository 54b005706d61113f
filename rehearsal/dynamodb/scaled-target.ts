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

function unitsFor(minutes: number[], sizing: SizingMinute, targetPercent: number): number {
  return Math.ceil((100 * SIZING[sizing](minutes)) / targetPercent - 1e-6);
}

/** One scalable target of Application Auto Scaling, and its policy. */
export class ScaledTarget implements TargetState {
  readonly activities: { atMs: number; units: number; refusal?: string }[] = [];
  readonly side: Side;
  readonly index: string | undefined;
  min: number;
  max: number;
  /** Undefined without a policy. */
  private readonly targetPercent: number | undefined;
  private readonly delayMinutes: number;
  private readonly usage: number[] = [];
  private consumedSoFar = 0;
  private coolUntilMs = 0;

  constructor(
    readonly tableName: string,
    readonly throughput: ProvisionedThroughput,
    bounds: Bounds,
    readonly scaling: PlannedScaling,
    private readonly updates: CapacityUpdates,
    private readonly assumptions: Assumptions,
  ) {
    this.targetPercent = scaling.policy?.targetPercent;
    this.delayMinutes = assumptions.namespaceDelayMinutes["AWS/DynamoDB"] ?? assumptions.metricDelayMinutes;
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
  track(nowMs: number): void {
    const { throughput, usage, targetPercent } = this;
    usage.push((throughput.consumedUnits - this.consumedSoFar) / 60);
    this.consumedSoFar = throughput.consumedUnits;
    if (usage.length > 1000) usage.splice(0, 900);
    if (targetPercent === undefined || this.updates.isUpdating) return;

    const seen = usage.length - this.delayMinutes;
    if (this.hasStayed("over", targetPercent + 1e-6, seen, MINUTES_TO_SCALE_OUT)) {
      const busy = usage.slice(seen - MINUTES_TO_SCALE_OUT, seen);
      if (this.scaleTo(nowMs, unitsFor(busy, this.assumptions.scaleOutFrom, targetPercent))) this.coolUntilMs = 0;
    }
    const mayScaleIn = nowMs >= this.coolUntilMs && throughput.units > this.min;
    if (mayScaleIn && this.hasStayed("under", scaleInPercent(targetPercent), seen, MINUTES_TO_SCALE_IN)) {
      const quiet = usage.slice(seen - MINUTES_TO_SCALE_IN, seen);
      if (this.scaleTo(nowMs, unitsFor(quiet, this.assumptions.scaleInFrom, targetPercent)))
        this.coolUntilMs = nowMs + 1000 * (this.scaling.policy?.scaleInCooldownSeconds ?? 0);
    }
  }

  /** Whether use was on one side of a percentage in each of the `minutes` before the position `seen`. */
  private hasStayed(side: "over" | "under", percent: number, seen: number, minutes: number): boolean {
    if (seen < minutes) return false;
    for (let i = seen - 1; i >= seen - minutes; i--) {
      const used = (100 * (this.usage[i] ?? 0)) / this.throughput.units;
      if (side === "over" ? used <= percent : used >= percent) return false;
    }
    return true;
  }

  private scaleTo(nowMs: number, wanted: number): boolean {
    const units = Math.min(Math.max(wanted, this.min), this.max);
    if (units === this.throughput.units) return false;
    const refusal = this.updates.start(nowMs, this.throughput, units);
    if (this.activities.push({ atMs: nowMs, units, refusal }) > 50) this.activities.shift();
    return refusal === undefined;
  }
}
