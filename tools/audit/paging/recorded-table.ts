import type { TableDescription } from "@aws-sdk/client-dynamodb";
import { SIDE_WORD } from "../../../model/metrics/catalogue";
import { SIDES, scalableDimension, scalingResourceId } from "../../../model/scalable";
import { boundsAt } from "../../../model/schedule";
import type { Side } from "../../../model/spec";
import { MINUTE_MS } from "../../../model/time";
import type { PlannedTable } from "../../plan/stack/planned-table";
import type { SimulatedTable } from "../../simulator/account";
import type { TargetState } from "../../simulator/aws/auto-scaling";
import type { DescribedHolder, DescribedTable } from "../../simulator/aws/dynamodb";
import { type History, valuesOf } from "../account";
import type { TableDescriptions } from "../describe/observe";

/** A provisioned table reports its capacity every five minutes. One that misses two reports is on-demand. */
const UNREPORTED_MINUTES = 10;

/** The table or one of its global indexes, as it is today. */
type Holder = Pick<TableDescription, "ProvisionedThroughput" | "OnDemandThroughput" | "WarmThroughput"> & {
  IndexName?: string;
};

/** The provisioned read or write units in each minute, and when they last rose. */
interface Steps {
  units: Float32Array;
  roseAtMinute: Int32Array;
}

/** Each point holds until the next. Before the first, the first holds, and with none at all `unitsNow` does. */
function stepsOf(points: Float32Array | undefined, minutes: number, unitsNow: number): Steps {
  const steps = { units: new Float32Array(minutes), roseAtMinute: new Int32Array(minutes) };
  let [units, roseAt] = [Math.round(points?.find((point) => point > 0) ?? unitsNow), -1];
  for (let minute = 0; minute < minutes; minute++) {
    const next = Math.round(points?.[minute] ?? 0) || units;
    if (next > units) roseAt = minute;
    units = next;
    steps.units[minute] = units;
    steps.roseAtMinute[minute] = roseAt;
  }
  return steps;
}

/** What DescribeTable and auto scaling would have said of a table at a time in its history. */
export class RecordedTable implements SimulatedTable {
  readonly isDown = false;
  readonly alarmActions = "enabled";
  private readonly holders: { now: Holder; steps: Record<Side, Steps> }[];
  private readonly reports: Float32Array | undefined;

  constructor(
    readonly planned: PlannedTable,
    private readonly live: TableDescriptions,
    private readonly history: History,
  ) {
    const pointsOf = (side: Side, index?: string): Float32Array | undefined =>
      valuesOf(history, { name: `Provisioned${SIDE_WORD[side]}CapacityUnits`, stat: "Average", index });
    const all: Holder[] = [live.table, ...(live.table.GlobalSecondaryIndexes ?? [])];
    this.holders = all.map((now) => {
      const steps = (side: Side): Steps => {
        const unitsNow = now.ProvisionedThroughput?.[`${SIDE_WORD[side]}CapacityUnits`] ?? 0;
        return stepsOf(pointsOf(side, now.IndexName), history.minutes + 1, unitsNow);
      };
      return { now, steps: { read: steps("read"), write: steps("write") } };
    });
    this.reports = pointsOf("read");
  }

  describe(nowMs: number): DescribedTable {
    const minute = this.minuteOf(nowMs);
    const reports = this.reports?.subarray(Math.max(0, minute - UNREPORTED_MINUTES), minute + 1);
    const holders = this.holders.map(({ now, steps: { read, write } }): DescribedHolder => {
      const { ReadUnitsPerSecond: warmReads, WriteUnitsPerSecond: warmWrites } = now.WarmThroughput ?? {};
      const roseAt = Math.max(read.roseAtMinute[minute] ?? -1, write.roseAtMinute[minute] ?? -1);
      return {
        index: now.IndexName,
        isUpdating: false,
        lastIncreaseMs: roseAt < 0 ? undefined : this.history.startMs + roseAt * MINUTE_MS,
        units: { read: read.units[minute] ?? 0, write: write.units[minute] ?? 0 },
        maxUnits: {
          read: now.OnDemandThroughput?.MaxReadRequestUnits,
          write: now.OnDemandThroughput?.MaxWriteRequestUnits,
        },
        warmUnits: warmReads && warmWrites ? { read: warmReads, write: warmWrites } : undefined,
      };
    });
    return { isOnDemand: !this.planned.context.spec.capacity && !reports?.some((units) => units > 0), holders };
  }

  /** Today's targets. AWS keeps no history of their bounds, which are widened to hold the capacity of that time. */
  targets(nowMs: number): TargetState[] {
    const { tableName } = this.planned.context;
    return this.holders.flatMap(({ now: { IndexName: index }, steps }) =>
      SIDES.flatMap((side) => {
        const { scaling } = this.planned.capacities.find((one) => one.index === index && one.side === side) ?? {};
        const [resourceId, dimension] = [scalingResourceId(tableName, index), scalableDimension(side, index)];
        const target = this.live.targets?.find(
          ({ ResourceId, ScalableDimension }) => ResourceId === resourceId && ScalableDimension === dimension,
        );
        if (!scaling || !target) return [];
        const { min, max } = boundsAt(scaling, nowMs);
        const units = steps[side].units[this.minuteOf(nowMs)] ?? min;
        const suspended = target.SuspendedState?.DynamicScalingOutSuspended;
        return { tableName, index, side, min: Math.min(min, units), max: Math.max(max, units), suspended };
      }),
    );
  }

  private minuteOf(nowMs: number): number {
    return Math.floor((nowMs - this.history.startMs) / MINUTE_MS);
  }
}
