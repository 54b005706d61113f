import { join } from "node:path";
import { paginateDescribeAlarms } from "@aws-sdk/client-cloudwatch";
import { afterAll, beforeAll, expect, it } from "vitest";
import { networkStatements } from "../../components/policy";
import { allows } from "../support/iam";
import { ROOT } from "../support/plan";
import { requestOf } from "./support/authorization";
import {
  bounds,
  capacities,
  cloudwatch,
  describeTable,
  dynamodb,
  placeOf,
  putMetric,
  scalingPolicies,
} from "./support/aws";
import { deployedFunction, deployedPolicies, deployedRole, invoke } from "./support/functions";
import { keyRequestsOf, organisationFor } from "./support/organisation";
import { changes } from "./support/recorder";
import { configIn, openStack, succeed } from "./support/stack";

// One deployment's life, in a VPC, a permissions boundary and a key: each test starts where the one before it ended.
const TABLE = "tablekeeper-sample-watch-progress";
const ALARMS = "tablekeeper/sample/main/";
const config = configIn(join(ROOT, "Pulumi.prod.yaml"));
const made = { canary: [], remediation: [] };
let stack;
let organisation;

beforeAll(async () => {
  stack = await openStack("sample");
  organisation = await organisationFor("sample", config);
  for (const [name, value] of Object.entries(organisation.settings)) config[`tablekeeper:${name}`] = value;
  stack.configure(config);
  await stack.up();
});
afterAll(() => stack?.close());

async function runFunction(kind, options) {
  const outcome = await invoke(stack, kind, options);
  made[kind].push(...outcome.calls);
  return outcome;
}
const sent = (calls, name) => calls.filter(({ operation }) => operation === name).map(({ input }) => input);

/** Ten throttles a second, in the three minutes before the function's run. */
function putThrottles(MetricName, { index = "", minutesLater = 0 }) {
  const dimensions = { TableName: TABLE, ...(index && { GlobalSecondaryIndexName: index }) };
  const minutesAgo = [1, 2, 3].map((minutes) => minutes - minutesLater);
  return putMetric("AWS/DynamoDB", MetricName, dimensions, minutesAgo, 600);
}

it("creates the table with its index, TTL, backups and protection, and exports its client's config", async () => {
  expect(await describeTable(TABLE)).toMatchObject({
    DeletionProtectionEnabled: true,
    KeySchema: [{ AttributeName: "profileId" }, { AttributeName: "sk" }],
    GlobalSecondaryIndexes: [{ IndexName: "by-provider", Projection: { NonKeyAttributes: ["position"] } }],
  });
  expect(await capacities(TABLE)).toEqual({ table: [200, 50], "by-provider": [200, 50] });
  const { TimeToLiveDescription } = await dynamodb.describeTimeToLive({ TableName: TABLE });
  expect(TimeToLiveDescription).toEqual({ TimeToLiveStatus: "ENABLED", AttributeName: "expiresAt" });
  const { ContinuousBackupsDescription } = await dynamodb.describeContinuousBackups({ TableName: TABLE });
  expect(ContinuousBackupsDescription.PointInTimeRecoveryDescription.PointInTimeRecoveryStatus).toBe("ENABLED");
  expect((await describeTable("tablekeeper-sample-feeds")).BillingModeSummary.BillingMode).toBe("PAY_PER_REQUEST");

  const { tables } = JSON.parse((await succeed(stack.pulumi("stack", "output", "--json"))).stdout);
  expect(tables["watch-progress"]).toMatchObject({ table: TABLE, sortKey: "sk", ttl: "expiresAt", segments: 4 });
});

it("scales reads and writes, on the table and its index", async () => {
  const expected = {
    "table read": [200, 4000],
    "table write": [50, 2000],
    "by-provider read": [200, 4000],
    "by-provider write": [50, 2000],
  };
  expect(await bounds(TABLE)).toEqual(expected);
  const policies = await scalingPolicies(TABLE);
  expect(policies.map(placeOf).sort()).toEqual(Object.keys(expected).sort());
  for (const { TargetTrackingScalingPolicyConfiguration } of policies) {
    expect(TargetTrackingScalingPolicyConfiguration).toMatchObject({
      TargetValue: 70,
      ScaleOutCooldown: 60,
      ScaleInCooldown: 120,
    });
  }
});

it("creates the alarms and the dashboards", async () => {
  const MetricAlarms = [];
  for await (const page of paginateDescribeAlarms({ client: cloudwatch }, { AlarmNamePrefix: ALARMS })) {
    MetricAlarms.push(...page.MetricAlarms);
  }
  const alarm = (name) => MetricAlarms.find(({ AlarmName }) => AlarmName === ALARMS + name);
  expect(alarm("watch-progress/latency-GetItem")).toMatchObject({
    Threshold: 9,
    DatapointsToAlarm: 1,
    TreatMissingData: "notBreaching",
  });
  expect(
    alarm("watch-progress/index/by-provider/throttling-write").Metrics.find((query) => query.MetricStat).MetricStat
      .Metric,
  ).toEqual({
    Namespace: "AWS/DynamoDB",
    MetricName: "WriteThrottleEvents",
    Dimensions: expect.arrayContaining([
      { Name: "TableName", Value: TABLE },
      { Name: "GlobalSecondaryIndexName", Value: "by-provider" },
    ]),
  });
  expect(alarm("watch-progress/pagination").AlarmActions).toEqual([expect.stringContaining("sample-main-ticket")]);
  expect(alarm("canarySilent").AlarmActions).toEqual([expect.stringContaining("sample-main-page")]);

  const { DashboardEntries } = await cloudwatch.listDashboards();
  const names = DashboardEntries.map(({ DashboardName }) => DashboardName).filter((name) => name.includes("-sample-"));
  const bodies = await Promise.all(
    names.map(async (DashboardName) => (await cloudwatch.getDashboard({ DashboardName })).DashboardBody),
  );
  expect(bodies).toHaveLength(3);
  expect(bodies.filter((body) => body.includes(TABLE))).toHaveLength(2);
});

it("runs a canary that seeds itself, succeeds, and only reads the user's table", async () => {
  const { result, metrics, calls } = await runFunction("canary");
  expect(result).toMatchObject({ success: true, probes: [{ outcome: "ok" }] });
  expect(metrics.some((line) => line.TableName === TABLE)).toBe(true);
  const onUsersTable = calls.filter(({ input }) => JSON.stringify(input).includes(TABLE));
  expect(new Set(onUsersTable.map(({ operation }) => operation))).toEqual(new Set(["Query"]));
});

it("raises the floor once for a throttling alarm, however often the event comes, and lowers it again", async () => {
  const AlarmName = `${ALARMS}watch-progress/index/by-provider/throttling-write`;
  const event = {
    source: "aws.cloudwatch",
    "detail-type": "CloudWatch Alarm State Change",
    detail: { alarmName: AlarmName },
  };
  const before = await bounds(TABLE);
  await cloudwatch.setAlarmState({ AlarmName, StateValue: "ALARM", StateReason: "test" });
  await putThrottles("WriteThrottleEvents", { index: "by-provider" });

  const first = await runFunction("remediation", { event });
  expect(first.result.failures).toBe(0);
  expect(await bounds(TABLE)).toEqual({ ...before, "by-provider write": [60, 2000] });
  expect(sent(first.calls, "Publish")).toEqual([
    expect.objectContaining({
      TopicArn: expect.stringContaining("-page-"),
      Message: expect.stringContaining("by-provider"),
    }),
  ]);

  const again = await runFunction("remediation", { event, minutesLater: 0.2 });
  expect([...sent(again.calls, "RegisterScalableTarget"), ...sent(again.calls, "Publish")]).toEqual([]);

  await cloudwatch.setAlarmState({ AlarmName, StateValue: "OK", StateReason: "test" });
  await runFunction("remediation", { minutesLater: 30 });
  expect((await bounds(TABLE))["by-provider write"]).toEqual([60, 2000]);
  await runFunction("remediation", { minutesLater: 90 });
  expect(await bounds(TABLE)).toEqual(before);
  await runFunction("remediation", { minutesLater: 120 });
  const quiet = (await runFunction("remediation", { minutesLater: 121 })).calls.map(({ operation }) => operation);
  // Some minutes are a table's turn for a review of its metrics.
  expect(quiet.filter((operation) => operation !== "GetMetricData")).toEqual(["Query", "Query", "DescribeAlarms"]);
});

const LAMBDA_ITSELF = ["logs:CreateLogStream", "logs:PutLogEvents", ...networkStatements("")[0].Action];
const FOR_FAILED_EVENTS = ["sqs:SendMessage", "kms:GenerateDataKey"];
const TESTED_BY_AUTO_SCALING = ["dynamodb:UpdateTable", "cloudwatch:PutMetricAlarm", "cloudwatch:DeleteAlarms"];
/** Asked for only while a mute rule is in force. */
const OF_A_MUTE_RULE = "cloudwatch:GetAlarmMuteRule";
/** A table's record remembers its raises for days. */
const DAYS_LATER = "dynamodb:DeleteItem";
/** Asked for only when a raise does not take effect. */
const ON_A_STUCK_RAISE = "application-autoscaling:DescribeScalingActivities";
/** Asked for only when capacity is given back after a raise that was not needed. */
const TO_GIVE_BACK = ["application-autoscaling:PutScheduledAction", "application-autoscaling:DeleteScheduledAction"];
const ONLY_AT_TIMES = [ON_A_STUCK_RAISE, OF_A_MUTE_RULE, DAYS_LATER, ...TO_GIVE_BACK];

it.each([
  ["canary", LAMBDA_ITSELF],
  ["remediation", [...LAMBDA_ITSELF, ...FOR_FAILED_EVENTS, ...TESTED_BY_AUTO_SCALING, ...ONLY_AT_TIMES]],
])("gives the %s a role that allows each call that it made, and no other", async (kind, unseen) => {
  const policies = await deployedPolicies("sample", kind);
  const { settings, boundary } = organisation;
  const { VpcConfig, KMSKeyArn } = await deployedFunction("sample", kind);
  const { PermissionsBoundaryArn } = (await deployedRole("sample", kind)).PermissionsBoundary;
  expect([VpcConfig.SubnetIds, PermissionsBoundaryArn, KMSKeyArn]).toEqual([
    settings.vpc.subnetIds,
    settings.permissionsBoundary,
    settings.kmsKeyArn,
  ]);
  const direct = await Promise.all(made[kind].map(requestOf));
  const requests = direct.flatMap((request) => [request, ...keyRequestsOf(request, organisation)]);
  for (const request of new Map(requests.map((one) => [JSON.stringify(one), one])).values()) {
    expect(await allows(policies, { ...request, boundary }), JSON.stringify(request)).toBe(true);
  }
  const granted = policies.flatMap(({ Statement }) => Statement.flatMap(({ Action }) => Action));
  expect(new Set(granted.map((action) => action.replace("*", "")))).toEqual(
    new Set([...requests.map(({ action }) => action), ...unseen]),
  );
});

it("has no changes for a second deploy", async () => {
  const { calls } = await stack.up("--expect-no-changes");
  expect(changes(calls)).toEqual([]);
});

it("refuses a destroy, and deletes nothing", async () => {
  const { ok, output, calls } = await stack.pulumi("destroy", "--yes");
  expect([ok, changes(calls)]).toEqual([false, []]);
  expect(output).toMatch(/protect/);
  expect(Object.keys(await capacities(TABLE))).toEqual(["table", "by-provider"]);
});

it("keeps remediation while it has a floor to lower, and then leaves monitoring: full with the same tables", async () => {
  const AlarmName = `${ALARMS}watch-progress/throttling-read`;
  const before = await bounds(TABLE);
  await cloudwatch.setAlarmState({ AlarmName, StateValue: "ALARM", StateReason: "test" });
  await putThrottles("ReadThrottleEvents", { minutesLater: 200 });
  await runFunction("remediation", { minutesLater: 200 });
  expect(await bounds(TABLE)).not.toEqual(before);
  for (const table of Object.values(config["tablekeeper:tables"])) table.deletionProtection = false;
  stack.configure({ ...config, "tablekeeper:monitoring": "alarms" });

  const stopped = await stack.pulumi("up", "--yes", "--skip-preview");
  expect([stopped.ok, stopped.output]).toEqual([
    false,
    expect.stringContaining("has a raised auto scaling minimum (reads at"),
  ]);
  await runFunction("remediation", { minutesLater: 300 });
  expect(await bounds(TABLE)).toEqual(before);
  // No call has succeeded since, so the page is still open and would stop the deploy too. That stop says to do this.
  const control = (await dynamodb.listTables()).TableNames.find((name) => name.includes("-sample-main-control-"));
  await dynamodb.deleteItem({ TableName: control, Key: { pk: { S: "remediation" }, sk: { S: "route#page" } } });

  const { calls } = await stack.up();
  const ofTables = [...stopped.calls, ...calls].filter(({ operation }) => /^(Create|Delete)Table$/.test(operation));
  expect(ofTables.map(({ input }) => input.TableName)).toEqual([expect.stringContaining("-canary-")]);
  expect(await bounds(TABLE)).toEqual(before);
  expect(await deployedFunction("sample", "remediation")).toBeUndefined();
  const AlarmNames = [AlarmName, `${ALARMS}watch-progress/errorShare-read`];
  const { MetricAlarms } = await cloudwatch.describeAlarms({ AlarmNames });
  expect(MetricAlarms).toHaveLength(1);
  expect(MetricAlarms[0].AlarmActions).toEqual([expect.stringContaining("sample-main-page")]);
});

it("is destroyed once protection is lifted", async () => {
  await succeed(stack.pulumi("destroy", "--yes", "--skip-preview"));
  expect((await dynamodb.listTables()).TableNames.filter((name) => name.includes("-sample-"))).toEqual([]);
  expect(await bounds(TABLE)).toEqual({});
  expect((await cloudwatch.describeAlarms({ AlarmNamePrefix: ALARMS })).MetricAlarms).toEqual([]);
});
