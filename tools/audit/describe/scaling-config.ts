import type { ScalableTarget, ScalingPolicy, ScheduledAction } from "@aws-sdk/client-application-auto-scaling";
import type { ScalingArgs, ScheduleArgs } from "../../../components/args";
import { scheduleNames, schedule as scheduleSchema } from "../../../config/capacity";
import { SIDES, scalableDimension, scalingResourceId } from "../../../model/scalable";
import type { Side } from "../../../model/spec";
import { DAY_MS } from "../../../model/time";
import type { TableDescriptions } from "./observe";

/** The live auto scaling of reads or writes, in the config's words. */
export interface ScalingConfig {
  scaling: ScalingArgs | number;
  /** Left out if the side has no scalable target. */
  adopted?: { index?: string; side: Side; policyName?: string };
  /** What the config cannot say. */
  notes: string[];
}

function scheduleOf({
  Schedule = "",
  Timezone,
  ScalableTargetAction,
  StartTime,
  EndTime,
}: ScheduledAction): ScheduleArgs | undefined {
  const [, form, time] = /^(cron|at)\((.*)\)$/.exec(Schedule) ?? [];
  const min = ScalableTargetAction?.MinCapacity;
  if (!form || min === undefined || StartTime || EndTime) return undefined;
  const args = { [form]: time, timezone: Timezone, min, max: ScalableTargetAction?.MaxCapacity };
  return scheduleSchema.safeParse(args).success && min <= (args.max ?? min) ? args : undefined;
}

/** What Application Auto Scaling has for the read or the write capacity of a table or an index. */
export function liveScaling(
  live: TableDescriptions,
  index: string | undefined,
  side: Side,
): { target?: ScalableTarget; policy?: ScalingPolicy; actions: ScheduledAction[] } {
  const resourceId = scalingResourceId(live.table.TableName ?? "", index);
  const isHere = (found: { ResourceId?: string; ScalableDimension?: string }): boolean =>
    found.ResourceId === resourceId && found.ScalableDimension === scalableDimension(side, index);
  return {
    target: live.targets?.find(isHere),
    policy: live.policies?.find((found) => isHere(found) && found.TargetTrackingScalingPolicyConfiguration),
    actions: live.schedules?.filter(isHere) ?? [],
  };
}

/** The scheduled actions that a config can hold, by name, and the rest. */
function sortedActions(actions: ScheduledAction[]): { schedules: [string, ScheduleArgs][]; rest: ScheduledAction[] } {
  const [schedules, rest]: [[string, ScheduleArgs][], ScheduledAction[]] = [[], []];
  for (const action of actions) {
    const name = action.ScheduledActionName ?? "";
    const fits = scheduleNames.pattern.test(name) && name !== "__proto__" && schedules.length < scheduleNames.max;
    const schedule = fits ? scheduleOf(action) : undefined;
    if (schedule) schedules.push([name, schedule]);
    else rest.push(action);
  }
  return { schedules, rest };
}

/** The names of the scheduled actions that no config can hold. */
export function unexpressedActions(live: TableDescriptions): string[] {
  const indexes = (live.table.GlobalSecondaryIndexes ?? []).map(({ IndexName }) => IndexName);
  return [undefined, ...indexes]
    .flatMap((index) => SIDES.flatMap((side) => sortedActions(liveScaling(live, index, side).actions).rest))
    .map(({ ScheduledActionName = "" }) => ScheduledActionName);
}

/** AWS keeps an action that will never run again. In a config, it would set its bounds once more. */
export function withoutPastActions(live: TableDescriptions, nowMs: number): TableDescriptions {
  const schedules = live.schedules?.filter(({ Schedule = "", EndTime }) => {
    const [, at] = /^at\((.*)\)$/.exec(Schedule) ?? [];
    // Whatever its time zone, a time that is a day back in UTC has passed.
    const lastMs = EndTime?.getTime() ?? Date.parse(`${at}Z`) + DAY_MS;
    return !(lastMs < nowMs);
  });
  return { ...live, schedules };
}

export function scalingConfig(
  live: TableDescriptions,
  index: string | undefined,
  side: Side,
  units: number,
): ScalingConfig {
  const { target, policy, actions } = liveScaling(live, index, side);
  if (!target) return { scaling: units, notes: [] };

  const { schedules, rest } = sortedActions(actions);
  const notes = rest.map(
    ({ ScheduledActionName = "" }) =>
      `The scheduled action ${JSON.stringify(ScheduledActionName)} on ${target.ResourceId} has no form here, and stays as it is`,
  );
  const peaks = schedules.map(([, schedule]) => schedule.max ?? schedule.min);
  return {
    scaling: {
      min: Math.max(target.MinCapacity ?? units, 1),
      // A maximum under the capacity of now would cut it.
      max: Math.max(target.MaxCapacity ?? units, units, ...peaks),
      target: policy?.TargetTrackingScalingPolicyConfiguration?.TargetValue,
      schedules: schedules.length > 0 ? Object.fromEntries(schedules) : undefined,
    },
    adopted: { index, side, policyName: policy?.PolicyName },
    notes,
  };
}
