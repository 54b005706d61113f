import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import {
  type AlarmDefinition,
  type CompositeAlarmDefinition,
  type MetricAlarmDefinition,
  statesPublished,
} from "../alarms/definition";
import { HOME_REGION } from "../alarms/features";
import type { Tags } from "./args";
import type { KeeperScope } from "./scope";
import type { Topics } from "./topics";

export type Alarm = aws.cloudwatch.MetricAlarm | aws.cloudwatch.CompositeAlarm;

export interface AlarmSet {
  /** The start of each alarm's logical name. */
  name: string;
  /** The definitions, from stand-ins for names that are not known yet. They decide which alarms exist. */
  outline: AlarmDefinition[];
  /** The same definitions, in the same order, from the real names. */
  resolved: pulumi.Output<AlarmDefinition[]>;
  /** What must exist first. An alarm on silence waits for the thing that is to break it. */
  dependsOn?: pulumi.Resource[];
  tags?: Tags;
  /** The topics of a route. Default: the scope's. */
  actionsOf?: Topics["actions"];
}

/** Creates a set's alarms, and returns them by their name in AWS. With `monitoring: off` there are none. */
export function createAlarms(scope: KeeperScope, set: AlarmSet, parent: pulumi.Resource): Map<string, Alarm> {
  const alarms = new Map<string, Alarm>();
  const { topics } = scope;
  if (!topics) return alarms;
  const actionsOf = set.actionsOf ?? topics.actions.bind(topics);
  for (const [position, outline] of set.outline.entries()) {
    const resolved = <T extends AlarmDefinition, K extends keyof T>(_like: T, key: K): pulumi.Output<T[K]> =>
      set.resolved.apply((all) => (all[position] as T)[key]);
    const logicalName = `${set.name}/${outline.id}`;
    const region = outline.region === HOME_REGION ? undefined : outline.region;
    const published = statesPublished(outline);
    const actions = published.alarm ? actionsOf(outline.route, region) : undefined;
    const shared = {
      region,
      alarmDescription: resolved(outline, "description"),
      alarmActions: actions,
      okActions: published.ok ? actions : undefined,
      tags: set.tags ?? scope.tags,
    };

    const metricAlarm = (definition: MetricAlarmDefinition): Alarm =>
      new aws.cloudwatch.MetricAlarm(
        logicalName,
        {
          ...shared,
          name: definition.name,
          metricQueries: resolved(definition, "metricQueries"),
          comparisonOperator: definition.comparisonOperator,
          threshold: definition.threshold,
          evaluationPeriods: definition.evaluationPeriods,
          datapointsToAlarm: definition.datapointsToAlarm,
          treatMissingData: definition.treatMissingData,
        },
        { parent, dependsOn: set.dependsOn },
      );
    const compositeAlarm = (definition: CompositeAlarmDefinition): Alarm =>
      new aws.cloudwatch.CompositeAlarm(
        logicalName,
        { ...shared, alarmName: definition.name, alarmRule: definition.alarmRule },
        { parent, dependsOn: definition.children.flatMap((name) => alarms.get(name) ?? []) },
      );

    alarms.set(outline.name, outline.type === "metric" ? metricAlarm(outline) : compositeAlarm(outline));
  }
  return alarms;
}
