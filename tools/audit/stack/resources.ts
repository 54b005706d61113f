import { keeperAlarms, tableAlarms } from "../../../alarms";
import { type AlarmDefinition, type Route, statesPublished } from "../../../alarms/definition";
import { keeperSchema } from "../../../config/keeper";
import type { KeeperContext, TableContext } from "../../../model/context";
import { type RemediationSettings, SETTINGS_VARIABLE } from "../../../model/lambda-settings";
import { controlTableName, type KeeperIdentity, resourceName } from "../../../model/names";
import { encodeConfigRecord } from "../../../model/records/control";
import { remediationFunction } from "../../../model/remediation-function";
import { type PlannedResource, RESOURCE_TYPES, type ResourceKind } from "../../plan/planned-resource";
import { MADE_UP_ACCOUNT, madeUpArn } from "../../plan/program/made-up";

// The resources that a program would register, with only the outputs that plan/stack and plan/cost read.

/** The Keeper that an audit supposes. */
export const KEEPER: KeeperIdentity = { project: "tablekeeper", stack: "audit", name: "main" };

export function keeperIn(region: string): KeeperContext {
  return { identity: KEEPER, region, alarms: {} };
}

function arnOf(kind: ResourceKind, name: string, region: string): string {
  return madeUpArn(RESOURCE_TYPES[kind], name, { account: MADE_UP_ACCOUNT, region });
}

function resource(kind: ResourceKind, name: string, region: string, own: object = {}): PlannedResource {
  const outputs = { ...own, name, region, arn: arnOf(kind, name, region) };
  return { urn: `${kind}::${region}::${name}`, type: RESOURCE_TYPES[kind], name, inputs: {}, outputs, options: {} };
}

const topicName = (route: Route): string => resourceName(KEEPER, [route]);
const topicArns = (route: Route, region: string): string[] => [arnOf("Topic", topicName(route), region)];

function alarmResource(definition: AlarmDefinition): PlannedResource {
  const { type, name, region, route, description } = definition;
  const published = statesPublished(definition);
  const alarmActions = published.alarm ? topicArns(route, region) : [];
  const outputs = {
    ...definition,
    alarmDescription: description,
    alarmActions,
    okActions: published.ok ? alarmActions : [],
  };
  return resource(type === "metric" ? "MetricAlarm" : "CompositeAlarm", name, region, outputs);
}

export function topicResources(region: string): PlannedResource[] {
  return (["page", "ticket"] as const).map((route) => resource("Topic", topicName(route), region));
}

/** The remediation function, with its default settings, its triggers and its alarms. */
export function remediationResources(region: string): PlannedResource[] {
  const { name, queueName, timeoutSeconds, memoryMb, triggers } = remediationFunction(KEEPER);
  const settings: RemediationSettings = {
    keeper: KEEPER,
    controlTable: controlTableName(KEEPER),
    ...keeperSchema.parse({}).remediation,
    topics: { page: topicArns("page", region), ticket: topicArns("ticket", region) },
  };
  const environment = { variables: { [SETTINGS_VARIABLE]: JSON.stringify(settings) } };
  const lambda = resource("Function", name, region, { timeout: timeoutSeconds, memorySize: memoryMb, environment });
  const destinationConfig = { onFailure: { destination: queueName } };
  return [
    lambda,
    resource("FunctionEventInvokeConfig", name, region, { functionName: name, destinationConfig }),
    ...Object.entries(triggers).flatMap(([rule, when]) => [
      resource("EventRule", rule, region, when),
      { ...resource("EventTarget", rule, region), outputs: { rule, arn: lambda.outputs.arn } },
    ]),
    ...keeperAlarms(keeperIn(region)).map(alarmResource),
  ];
}

/** A table's component, with its config record and its alarms. */
export function tableResources(context: TableContext): PlannedResource[] {
  const { key: name, region, owned } = context;
  const type = `tablekeeper:index:${owned ? "Table" : "WatchedTable"}`;
  const record = { tableName: controlTableName(KEEPER), item: JSON.stringify(encodeConfigRecord(context)) };
  const children = [resource("TableItem", name, region, record), ...tableAlarms(context).map(alarmResource)];
  return [
    { urn: type, type, name, inputs: {}, outputs: {}, options: {} },
    ...children.map((child) => ({ ...child, options: { parent: type } })),
  ];
}

/** A dashboard. `draw` is given what an alarm's ARN needs. */
export function dashboardResource(
  region: string,
  draw: (account: { partition: string; accountId: string }) => object,
): PlannedResource {
  const dashboardBody = JSON.stringify(draw({ partition: "aws", accountId: MADE_UP_ACCOUNT }));
  return resource("Dashboard", "dashboard", region, { dashboardBody });
}
