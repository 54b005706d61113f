import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { controlTableName } from "../../model/names";
import {
  bounds,
  capacities,
  cloudwatch,
  createRole,
  describeTable,
  dynamodb,
  placeOf,
  putMetric,
  rolePolicies,
  scaleTo,
  scalingPolicies,
} from "./support/aws";
import { invoke } from "./support/functions";
import { changes } from "./support/recorder";
import { openStack } from "./support/stack";

// Deploys are slow, so each one carries a change for several tables, and each test looks at one table's calls.
const capacity = { read: { min: 5, max: 100 }, write: { min: 5, max: 100 } };
const index = (key) => ({ partitionKey: key });
const table = (settings) => ({ partitionKey: "id", alarms: { enabled: false }, ...settings });
let tables = {
  scaled: table({
    capacity,
    indexes: { "by-m": index("m"), "by-n": index("n") },
    alarms: { enabled: false, throttling: { enabled: true } },
  }),
  shrinking: table({ capacity, indexes: { "by-a": index("a"), "by-b": index("b"), "by-c": index("c") } }),
  rebuilt: table({ capacity, deletionProtection: false, indexes: { "by-a": index("a"), "by-b": index("b") } }),
  fixed: table({ capacity: { read: 5, write: 5 }, ttl: "a" }),
  options: table({ ttl: "expiresAt", maxThroughput: { read: 10, write: 10 }, warmThroughput: { read: 20_000 } }),
  "to-demand": table({ capacity, indexes: { "by-a": index("a") } }),
  demand: table({}),
  staged: table({ deletionProtection: false }),
  global: table({ deletionProtection: false, replicas: ["eu-west-1"] }),
  capped: table({ capacity }),
  former: table({
    capacity: { read: 5, write: 5 },
    indexes: { "by-a": index("a") },
    alarms: { enabled: false, throttling: { enabled: true } },
  }),
  "demand-index": table({ indexes: { "by-a": index("a") } }),
};
const nameOf = (key) => `tablekeeper-safe-${key}`;
let stack;
let calls;
let output;
let raisedAtMs;

async function deploy(...flags) {
  stack.configure({ "tablekeeper:tables": tables });
  ({ calls, output } = await stack.up(...flags));
}

/** The changing calls that the last command made on one table or its scaling. */
function callsOn(key) {
  const mentions = ({ input }) =>
    [input.TableName, ...(input.ResourceId ?? input.ResourceArn ?? "").split("/")].includes(nameOf(key));
  return changes(calls).filter(mentions);
}
const operations = (key) => callsOn(key).map(({ operation }) => operation);
const updates = (key) =>
  callsOn(key)
    .filter(({ operation }) => operation === "UpdateTable")
    .map(({ input }) => input);
/** Each UpdateTable as "Create by-a", or as "table" if it changes the table itself. */
const indexSteps = (key) =>
  updates(key).flatMap(({ GlobalSecondaryIndexUpdates: steps }) =>
    steps
      ? steps.flatMap((step) => Object.entries(step).map(([verb, { IndexName }]) => `${verb} ${IndexName}`))
      : "table",
  );
/** What each UpdateTable changes. */
const changed = (key) => updates(key).map(({ TableName: _, ...members }) => Object.keys(members).sort());
const floor = async () => (await bounds(nameOf("scaled")))["table read"][0];

beforeAll(async () => {
  await createRole("safe-app");
  stack = await openStack("safe", { more: '(kept.former ?? kept.latter)?.grantRead("safe-app");' });
  await deploy();
  for (const key of ["scaled", "shrinking", "rebuilt"]) await scaleTo(nameOf(key), 80);
  const AlarmName = "tablekeeper/safe/main/scaled/throttling-read";
  await cloudwatch.setAlarmState({ AlarmName, StateValue: "ALARM", StateReason: "test" });
  // The alarm only wakes the function, which raises nothing unless the newest minutes have throttles.
  await putMetric("AWS/DynamoDB", "ReadThrottleEvents", { TableName: nameOf("scaled") }, [1, 2, 3], 600);
  await invoke(stack, "remediation");
  raisedAtMs = Date.now();
  expect(await floor()).toBe(96);
});
afterAll(() => stack?.close());

describe("a deploy of many changes", () => {
  beforeAll(async () => {
    await scaleTo(nameOf("scaled"), 90);
    tables.scaled.tags = { team: "video" };
    Object.assign(tables.scaled.indexes, { "by-a": index("a"), "by-b": index("b") });
    delete tables.shrinking.indexes["by-a"];
    tables.rebuilt.indexes["by-a"].projection = "keys";
    tables.fixed.capacity.read = 10;
    tables.options = table({
      warmThroughput: { read: 15_000 },
      stream: true,
      tableClass: "infrequent-access",
      pointInTimeRecovery: false,
      allowDataLoss: ["pointInTimeRecovery"],
      contributorInsights: true,
    });
    delete tables["to-demand"].capacity;
    tables.staged = table({ stream: true, maxThroughput: { read: 9 } });
    delete tables.global.replicas;
    tables.capped = table({ maxThroughput: { write: 7 } });
    tables.latter = { ...tables.former, renamedFrom: "former" };
    delete tables.former;
    // The order of the config is no change.
    const reversed = (map) => Object.fromEntries(Object.entries(map).reverse());
    tables = reversed({ ...tables, scaled: { ...tables.scaled, indexes: reversed(tables.scaled.indexes) } });
    await deploy();
  });

  it("replaces no table", () => {
    expect(calls.filter(({ operation }) => /^(Create|Delete)Table$/.test(operation))).toEqual([]);
  });

  it("builds two new indexes one after the other, with the table's write capacity, and leaves the rest", async () => {
    expect(indexSteps("scaled")).toEqual(["Create by-a", "Create by-b"]);
    expect(await capacities(nameOf("scaled"))).toEqual({
      table: [90, 90],
      "by-m": [90, 90],
      "by-n": [90, 90],
      "by-a": [5, 90],
      "by-b": [5, 90],
    });
    expect(output).toMatch(/scaled.indexes: has 2 to build, one at a time, which takes 17 to 33 minutes/);
    // The second is asked for only after the first has been seen to be ready.
    const order = callsOn("scaled").map(({ input }) => JSON.stringify(input));
    const [first, second] = ["by-a", "by-b"].map((name) =>
      order.findIndex((call) => call.includes(`"IndexName":"${name}"`)),
    );
    const between = calls.slice(calls.indexOf(callsOn("scaled")[first]), calls.indexOf(callsOn("scaled")[second]));
    expect(
      between.filter(({ operation, input }) => operation === "DescribeTable" && input.TableName === nameOf("scaled"))
        .length,
    ).toBeGreaterThan(2);
  });

  it("changes a tag without touching the floor", async () => {
    expect(operations("scaled")).toContain("TagResource");
    expect(await floor()).toBe(96);
  });

  it("removes the first of three indexes with one call", async () => {
    expect(indexSteps("shrinking")).toEqual(["Delete by-a"]);
    expect(await capacities(nameOf("shrinking"))).toEqual({ table: [80, 80], "by-b": [80, 80], "by-c": [80, 80] });
  });

  it("rebuilds only the index whose projection changed, which has its scaling afterwards", async () => {
    expect(indexSteps("rebuilt")).toEqual(["Delete by-a", "Create by-a"]);
    expect(await capacities(nameOf("rebuilt"))).toEqual({ table: [80, 80], "by-a": [80, 80], "by-b": [80, 80] });
    const places = ["by-a read", "by-a write", "by-b read", "by-b write", "table read", "table write"];
    expect(Object.keys(await bounds(nameOf("rebuilt"))).sort()).toEqual(places);
    expect((await scalingPolicies(nameOf("rebuilt"))).map(placeOf).sort()).toEqual(places);
    expect(operations("rebuilt").filter((operation) => operation === "RegisterScalableTarget")).toHaveLength(2);
  });

  it("moves fixed capacity from 5 to 10", async () => {
    expect(await bounds(nameOf("fixed"))).toEqual({ "table read": [10, 10], "table write": [5, 5] });
  });

  it("turns off a TTL that the config dropped, and does not lower warm throughput", async () => {
    const { TimeToLiveDescription } = await dynamodb.describeTimeToLive({ TableName: nameOf("options") });
    expect(TimeToLiveDescription.TimeToLiveStatus).toBe("DISABLED");
    expect(await describeTable(nameOf("options"))).toMatchObject({
      StreamSpecification: { StreamEnabled: true },
      TableClassSummary: { TableClass: "STANDARD_INFREQUENT_ACCESS" },
    });
    expect(updates("options").filter((input) => input.WarmThroughput)).toEqual([]);
  });

  it("switches a table with an index to on-demand in one call, and removes its scaling", async () => {
    expect(updates("to-demand")).toEqual([expect.objectContaining({ BillingMode: "PAY_PER_REQUEST" })]);
    expect(await bounds(nameOf("to-demand"))).toEqual({});
  });

  it("takes the first of the steps that AWS wants apart, and says what the next deploys will do", () => {
    expect(changed("staged")).toEqual([["StreamSpecification"]]);
    expect(changed("global")).toEqual([["ReplicaUpdates"]]);
    expect(changed("capped")).toEqual([["BillingMode", "OnDemandThroughput"]]);
    expect(output).toMatch(/staged.deletionProtection: waits for the next deploy/);
    expect(output).toMatch(/staged.maxThroughput: waits for the deploy after next/);
    expect(output).toMatch(/global.stream: waits for the next deploy/);
  });

  it("gives a renamed table's role its new grant before it takes the old one away", async () => {
    const onRole = changes(calls).filter(({ input }) => input.RoleName === "safe-app");
    expect(onRole.map(({ operation }) => operation)).toEqual(["PutRolePolicy", "DeleteRolePolicy"]);
    expect(await rolePolicies("safe-app")).toEqual([expect.stringContaining(nameOf("former"))]);
  });

  it("renames a key without touching the table or its scaling, and moves its alarms and its record", async () => {
    expect(callsOn("former")).toEqual([]);
    const alarmsOf = async (key) =>
      (await cloudwatch.describeAlarms({ AlarmNamePrefix: `tablekeeper/safe/main/${key}/` })).MetricAlarms;
    expect([await alarmsOf("former"), (await alarmsOf("latter")).length > 0]).toEqual([[], true]);
    const { Items } = await dynamodb.scan({
      TableName: controlTableName({ project: "tablekeeper", stack: "safe", name: "main" }),
    });
    const keys = Items.filter(({ pk }) => pk.S === "config").map(({ sk }) => sk.S);
    expect(keys.sort()).toEqual(Object.keys(tables).sort());
  });
});

it("removes a second index, takes the steps that waited, and sends nothing more for the earlier changes", async () => {
  delete tables.shrinking.indexes["by-b"];
  await deploy();
  expect(indexSteps("shrinking")).toEqual(["Delete by-b"]);
  expect(changed("staged")).toEqual([["DeletionProtectionEnabled"]]);
  expect(updates("global")).toMatchObject([{ StreamSpecification: { StreamEnabled: false } }]);
  expect(updates("options")).toMatchObject([{ OnDemandThroughput: { MaxReadRequestUnits: -1 } }]);
  const touched = Object.keys(tables).filter((key) => callsOn(key).length > 0);
  expect(touched.sort()).toEqual(["global", "options", "shrinking", "staged"]);
});

describe("a harmful change", () => {
  beforeAll(async () => {
    const byN = { TableName: nameOf("scaled"), GlobalSecondaryIndexName: "by-n" };
    await putMetric("AWS/DynamoDB", "ConsumedReadCapacityUnits", byN, [20 * 60], 12);
    const harmful = structuredClone(tables);
    harmful.scaled.indexes["by-m"].sortKey = "at";
    delete harmful.scaled.indexes["by-n"];
    harmful.options.partitionKey = { name: "id", type: "number" };
    harmful.fixed.ttl = "b";
    harmful.capped.ttl = "expiresAt";
    harmful.shrinking.tableName = "renamed";
    harmful.rebuilt.capacity = { ...capacity, read: { min: 5, max: 20 } };
    harmful.demand.capacity = capacity;
    harmful["demand-index"].capacity = capacity;
    // Its last step is no part of this.
    delete harmful.staged.maxThroughput;
    stack.configure({ "tablekeeper:tables": harmful });
    const result = await stack.pulumi("up", "--yes");
    expect([result.ok, changes(result.calls)]).toEqual([false, []]);
    ({ output } = result);
  });

  it.each([
    ["of a key's type", /options.partitionKey: is "id" \(number\), but the live table has "id" \(string\)/],
    ["of a live index's keys", /scaled.indexes.by-m: .* add the new index under another name/],
    ["that removes an index in use", /scaled.indexes.by-n: .* read in the last day \(12 read units\)/],
    ["of the TTL attribute", /fixed.ttl: .*Turn it off .* wait up to an hour/],
    ["that adds TTL", /capped.ttl: is being turned on.* allowDataLoss: \[ttl\]/],
    ["of a table's name", /shrinking.tableName: .*cannot rename/],
    [
      "to a maximum under the capacity in use",
      /rebuilt.capacity.read.max: is 20 from now, but traffic has scaled this to 80/,
    ],
    [
      "to provisioned",
      /--table-name=tablekeeper-safe-demand --billing-mode PROVISIONED --provisioned-throughput \S+\n/,
    ],
    ["to provisioned, with an index", /safe-demand-index --billing-mode PROVISIONED .*'Update=\{IndexName=by-a,/],
  ])("%s is stopped at preview, with what to do", (_, message) => {
    expect(output).toMatch(message);
    expect(output).not.toMatch(/^\s+at |error serializing/m);
  });
});

describe("once a table has been switched to provisioned by that command", () => {
  beforeAll(async () => {
    const ProvisionedThroughput = { ReadCapacityUnits: 100, WriteCapacityUnits: 100 };
    await dynamodb.updateTable({
      TableName: nameOf("demand-index"),
      BillingMode: "PROVISIONED",
      ProvisionedThroughput,
      GlobalSecondaryIndexUpdates: [{ Update: { IndexName: "by-a", ProvisionedThroughput } }],
    });
    tables["demand-index"].capacity = capacity;
  });

  it("a deploy without a refresh asks for one, and sends no capacity even with no preview", async () => {
    stack.configure({ "tablekeeper:tables": tables });
    const result = await stack.pulumi("up", "--yes", "--skip-preview");
    ({ calls } = result);
    expect([result.ok, updates("demand-index")]).toEqual([false, []]);
    expect(result.output).toContain('Run "pulumi up --refresh"');
  });

  it("a deploy with a refresh adds its scaling, lowers no capacity, and removes another table's last index", async () => {
    tables.shrinking.indexes = {};
    await deploy("--refresh");
    expect(
      Object.keys(tables)
        .filter((key) => key !== "staged")
        .flatMap(indexSteps),
    ).toEqual(["Delete by-c"]);
    expect(await capacities(nameOf("demand-index"))).toEqual({ table: [100, 100], "by-a": [100, 100] });
    expect(Object.keys(await bounds(nameOf("demand-index")))).toHaveLength(4);
  });
});

it("leaves no lasting diff and the scaled capacity in place, and the next tick puts the raised minimum back", async () => {
  await deploy("--refresh", "--expect-no-changes");
  expect(output).not.toMatch(/waits for/);
  expect(await describeTable(nameOf("staged"))).toMatchObject({
    DeletionProtectionEnabled: true,
    StreamSpecification: { StreamEnabled: true },
    OnDemandThroughput: { MaxReadRequestUnits: 9 },
  });
  expect(changes(calls)).toEqual([]);
  expect(await capacities(nameOf("scaled"))).toMatchObject({ table: [90, 90], "by-m": [90, 90], "by-n": [90, 90] });
  expect(await floor()).toBe(5);
  // Two minutes after the raise, however long the deploys have taken.
  await invoke(stack, "remediation", { minutesLater: 2 - Math.round((Date.now() - raisedAtMs) / 60_000) });
  expect(await floor()).toBe(96);
});
