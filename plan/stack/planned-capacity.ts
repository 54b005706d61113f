import type { TableContext } from "../../model/context";
import { capacityHolders, SIDES, scalableDimension, scalingResourceId } from "../../model/scalable";
import type { Bounds, Schedule } from "../../model/schedule";
import type { Side } from "../../model/spec";
import type { TrackingPolicy } from "../../rehearsal/dynamodb/target-tracking";
import { NEW_TABLE_WARM_UNITS } from "../../rehearsal/dynamodb/throughput";
import type { PlannedResource } from "../planned-resource";
import { planned } from "./resources";

export interface PlannedScaling extends Bounds {
  policy?: TrackingPolicy;
  schedules: Record<string, Schedule>;
}

/** One side of a table or an index. */
export interface PlannedCapacity {
  index?: string;
  side: Side;
  /** Left out on demand. */
  scaling?: PlannedScaling;
  onDemandMax?: number;
  warmUnits: number;
}

interface Scaled {
  resourceId: string;
  scalableDimension: string;
}

interface Holder {
  name?: string;
  tableName?: string;
  indexName?: string;
  onDemandThroughput?: { maxReadRequestUnits?: number; maxWriteRequestUnits?: number };
  warmThroughput?: { readUnitsPerSecond?: number; writeUnitsPerSecond?: number };
}

type Target = Scaled & { minCapacity: number; maxCapacity: number };
type Policy = Scaled & { targetTrackingScalingPolicyConfiguration: { targetValue: number; scaleInCooldown?: number } };
type Action = Scaled & {
  name: string;
  schedule: string;
  timezone?: string;
  scalableTargetAction: { minCapacity?: number | string; maxCapacity?: number | string };
};

function scheduleOf({ schedule, timezone = "UTC", scalableTargetAction }: Action, target: Target): Schedule {
  const [, form, when] = /^(cron|at)\((.*)\)$/.exec(schedule) ?? [];
  if (!form) throw new Error(`Drills cannot play the scheduled action "${schedule}". Use cron() or at().`);
  const { minCapacity = target.minCapacity, maxCapacity = target.maxCapacity } = scalableTargetAction;
  return { [form]: when, timezone, min: Number(minCapacity), max: Number(maxCapacity) };
}

function plannedScaling(resources: readonly PlannedResource[], id: Scaled): PlannedScaling | undefined {
  const own = <T extends Scaled>(type: string): T[] =>
    planned<T>(resources, `aws:appautoscaling/${type}`).filter(
      (one) => one.resourceId === id.resourceId && one.scalableDimension === id.scalableDimension,
    );
  const [target] = own<Target>("target:Target");
  const tracking = own<Policy>("policy:Policy")[0]?.targetTrackingScalingPolicyConfiguration;
  const actions = own<Action>("scheduledAction:ScheduledAction");
  return (
    target && {
      min: target.minCapacity,
      max: target.maxCapacity,
      policy: tracking && {
        targetPercent: tracking.targetValue,
        scaleInCooldownSeconds: tracking.scaleInCooldown ?? 0,
      },
      schedules: Object.fromEntries(actions.map((action) => [action.name, scheduleOf(action, target)])),
    }
  );
}

/** A table's capacity as the program registers it. Where it registers none, as for a watched table, as declared. */
export function plannedCapacities(resources: readonly PlannedResource[], table: TableContext): PlannedCapacity[] {
  const { tableName } = table;
  const tables = planned<Holder>(resources, "aws:dynamodb/table:Table");
  const indexes = planned<Holder>(resources, "aws:dynamodb/globalSecondaryIndex:GlobalSecondaryIndex");
  return capacityHolders(table.spec).flatMap(({ index, capacity, maxThroughput }) => {
    const holder =
      index === undefined
        ? tables.find(({ name }) => name === tableName)
        : indexes.find((one) => one.tableName === tableName && one.indexName === index);
    return SIDES.map((side): PlannedCapacity => {
      const id = { resourceId: scalingResourceId(tableName, index), scalableDimension: scalableDimension(side, index) };
      const declared = capacity?.[side];
      const cap = holder?.onDemandThroughput?.[side === "read" ? "maxReadRequestUnits" : "maxWriteRequestUnits"];
      const scaling = declared && {
        ...declared,
        policy: { targetPercent: declared.target, scaleInCooldownSeconds: 0 },
      };
      return {
        index,
        side,
        scaling: plannedScaling(resources, id) ?? scaling,
        onDemandMax: holder ? (cap && cap > 0 ? cap : undefined) : maxThroughput?.[side],
        warmUnits: holder?.warmThroughput?.[`${side}UnitsPerSecond`] ?? NEW_TABLE_WARM_UNITS[side],
      };
    });
  });
}
