import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import {
  SCALE_IN_COOLDOWN_SECONDS,
  type ScalableTarget,
  scalableDimension,
  scalableTargets,
  scalingResourceId,
} from "../../model/scalable";
import { boundsAt, scheduleExpression } from "../../model/schedule";
import type { TableSpec } from "../../model/spec";
import { adopted, type TableSetting } from "./setting";

const SCALE_OUT_COOLDOWN_SECONDS = 60;
const METRICS = { read: "DynamoDBReadCapacityUtilization", write: "DynamoDBWriteCapacityUtilization" };

function scale(
  { name, spec, tableName, tags }: TableSetting<TableSpec>,
  scaling: ScalableTarget,
  resourceId: pulumi.Output<string>,
  indexes: pulumi.Resource[],
  parent: pulumi.Resource,
): aws.appautoscaling.Target[] {
  const { index, side } = scaling;
  // While a table is being adopted, its scaling is brought in as it stands, and none is added.
  const existing = spec.adopt?.scaling.find((live) => live.index === index && live.side === side);
  if (spec.adopt && !existing) return [];
  const importId =
    existing && `dynamodb/${scalingResourceId(String(tableName), index)}/${scalableDimension(side, index)}`;

  const logicalName = [name, ...(index === undefined ? [] : [index]), side].join("/");
  // A deploy during a scheduled peak must not put the off-peak bounds back.
  const { min, max } = boundsAt(scaling, Date.now());
  const target = new aws.appautoscaling.Target(
    logicalName,
    {
      serviceNamespace: "dynamodb",
      resourceId,
      scalableDimension: scalableDimension(side, index),
      minCapacity: min,
      maxCapacity: max,
      tags,
    },
    {
      parent,
      deleteBeforeReplace: true,
      // A target can change capacity, and AWS refuses that and an index's creation at the same time.
      dependsOn: indexes,
      ...adopted(importId),
      ignoreChanges: existing && ["minCapacity", "maxCapacity", "tags", "tagsAll"],
    },
  );

  // Replacing a target deletes its policies and schedules. Built from its outputs, they are replaced with it.
  const ofTarget = {
    serviceNamespace: target.serviceNamespace,
    resourceId: target.resourceId,
    scalableDimension: target.scalableDimension,
  };
  if (!existing || existing.policyName) {
    new aws.appautoscaling.Policy(
      logicalName,
      {
        ...ofTarget,
        name: existing?.policyName ?? `tablekeeper-${side}`,
        policyType: "TargetTrackingScaling",
        targetTrackingScalingPolicyConfiguration: {
          predefinedMetricSpecification: { predefinedMetricType: METRICS[side] },
          targetValue: scaling.target,
          scaleOutCooldown: SCALE_OUT_COOLDOWN_SECONDS,
          scaleInCooldown: SCALE_IN_COOLDOWN_SECONDS,
        },
      },
      {
        parent,
        deleteBeforeReplace: true,
        ...adopted(existing && `${importId}/${existing.policyName}`),
        // An adopted policy keeps its name for good. A new name would replace it, and leave a gap in scaling.
        ignoreChanges: ["name", ...(existing ? ["targetTrackingScalingPolicyConfiguration"] : [])],
      },
    );
  }

  // AWS refuses concurrent changes to one target's schedules.
  const earlier: pulumi.Resource[] = [];
  for (const [scheduleName, schedule] of Object.entries(existing ? {} : scaling.schedules)) {
    const action = new aws.appautoscaling.ScheduledAction(
      `${logicalName}/${scheduleName}`,
      {
        ...ofTarget,
        name: scheduleName,
        schedule: scheduleExpression(schedule),
        timezone: schedule.timezone,
        scalableTargetAction: { minCapacity: schedule.min, maxCapacity: schedule.max ?? scaling.max },
      },
      { parent, deleteBeforeReplace: true, dependsOn: [...earlier] },
    );
    earlier.push(action);
  }
  return [target];
}

/** Auto scaling for reads and writes, on the table and each index. */
export function createScaling(
  setting: TableSetting<TableSpec>,
  tableName: pulumi.Output<string>,
  indexes: ReadonlyMap<string, aws.dynamodb.GlobalSecondaryIndex>,
  parent: pulumi.Resource,
): aws.appautoscaling.Target[] {
  return scalableTargets(setting.spec).flatMap((scaling) => {
    const index = scaling.index === undefined ? undefined : indexes.get(scaling.index);
    // From the index's outputs, so that a rebuilt index gets its scaling anew.
    const resourceId = index
      ? pulumi.all([index.tableName, index.indexName]).apply((names) => scalingResourceId(...names))
      : tableName.apply((name) => scalingResourceId(name));
    return scale(setting, scaling, resourceId, [...indexes.values()], parent);
  });
}
