import { beforeAll, describe, expect, it } from "vitest";
import { ACCOUNT } from "../support/iam";
import { ofType, planProgram } from "../support/plan";

const arn = (service, resource) => `arn:aws:${service}:us-east-1:${ACCOUNT}:${resource}`;
const peak = { min: 5, max: 100, schedules: { peak: { at: "2020-01-01T00:00:00", min: 70 } } };
const subscriber = { functionArn: arn("lambda", "function:audit"), roleName: "audit" };
const tables = {
  peaked: {
    partitionKey: "id",
    capacity: { read: peak, write: 5 },
    indexes: { "by-a": { partitionKey: "a" }, "by-b": { partitionKey: "b" } },
  },
  adopted: {
    tableName: "legacy",
    partitionKey: "id",
    capacity: { read: peak, write: 5 },
    indexes: { "by-a": { partitionKey: "a" } },
    kinesis: arn("kinesis", "stream/changes"),
    adopt: { scaling: [{ side: "read", policyName: "theirs" }] },
  },
  streamed: {
    partitionKey: "id",
    kinesis: arn("kinesis", "stream/changes"),
    stream: { subscribers: { limited: { ...subscriber, maxRetries: 0, onFailure: arn("sqs", "failed") } } },
  },
  strong: { partitionKey: "id", consistency: "strong", replicas: ["us-east-2"], witness: "us-west-2" },
  renamed: { partitionKey: "pk", sortKey: "sk", largeValues: true, renamedFrom: "former" },
};

let plan;
beforeAll(async () => {
  plan = await planProgram(`
    const keeper = new tablekeeper.Keeper("main", { notify: { page: ["oncall@example.com"], ticket: ["team@example.com"] } });
    for (const [key, args] of Object.entries(${JSON.stringify(tables)})) keeper.table(key, args);`);
});
const under = (key, type) => ofType(plan, type).filter(({ name }) => `${name}/`.startsWith(`main/table/${key}/`));
const urns = (resources) => resources.map(({ urn }) => urn);

/** All that a resource waits for, however indirectly. */
function waitsFor(resource, found = new Set()) {
  for (const urn of resource.options.dependsOn ?? []) {
    if (!found.has(urn))
      waitsFor(
        plan.find((other) => other.urn === urn),
        found.add(urn),
      );
  }
  return [...found];
}

describe("a provisioned table with indexes", () => {
  it("starts at the minimum of the peak in force, and is scaled only when no index is being built", () => {
    const indexes = under("peaked", "GlobalSecondaryIndex");
    expect(under("peaked", "Table")[0].inputs.readCapacity).toBe(70);
    expect(indexes.map(({ inputs }) => inputs.provisionedThroughput.readCapacityUnits)).toEqual([70, 70]);
    expect(under("peaked", "Target")).toHaveLength(6);
    for (const target of under("peaked", "Target"))
      expect(waitsFor(target)).toEqual(expect.arrayContaining(urns(indexes)));
  });

  it("has its alarms while they are built", () => {
    const alarms = under("peaked", "MetricAlarm").filter(({ name }) => name.includes("by-b"));
    expect(alarms.length).toBeGreaterThan(0);
    const awaited = alarms.flatMap((alarm) => waitsFor(alarm));
    expect(awaited).toContain(under("peaked", "Table")[0].urn);
    expect(awaited.filter((urn) => urn.includes(":GlobalSecondaryIndex::"))).toEqual([]);
  });
});

it("has Pulumi retain all that it imports, and nothing else", () => {
  expect(plan.filter(({ options }) => options.import)).toHaveLength(5);
  expect(urns(plan.filter(({ options }) => options.retainOnDelete))).toEqual(
    urns(plan.filter(({ options }) => options.import)),
  );
});

it("gives a Kinesis destination the same inputs and options with and without adopt", () => {
  for (const key of ["adopted", "streamed"]) {
    const [{ inputs, options }] = under(key, "KinesisStreamingDestination");
    expect(inputs.approximateCreationDateTimePrecision).toBeUndefined();
    expect(options.ignoreChanges).toEqual(["approximateCreationDateTimePrecision"]);
  }
});

it("limits a subscriber's retries, and lets its role report to the failure destination alone", async () => {
  expect(under("streamed", "EventSourceMapping")[0].inputs).toMatchObject({
    maximumRetryAttempts: 0,
    maximumRecordAgeInSeconds: -1,
    destinationConfig: { onFailure: { destinationArn: arn("sqs", "failed") } },
  });
  const { Statement } = JSON.parse(under("streamed", "RolePolicy")[0].inputs.policy);
  expect(Statement.at(-1)).toEqual({ Effect: "Allow", Action: ["sqs:SendMessage"], Resource: [arn("sqs", "failed")] });
});

it("makes strongly consistent replicas with a witness, no stream and no alarm on lag", () => {
  expect(under("strong", "Table")[0].inputs).toMatchObject({
    replicas: [{ regionName: "us-east-2", consistencyMode: "STRONG" }],
    globalTableWitness: { regionName: "us-west-2" },
    streamEnabled: false,
  });
  expect(JSON.stringify(under("strong", "MetricAlarm"))).not.toContain("ReplicationLatency");
});

it("keeps a renamed table's name in AWS, and its bucket", () => {
  expect(under("renamed", "Table")[0].inputs.name).toBe("shop-dev-former");
  expect(under("renamed", "Bucket")[0].options.ignoreChanges).toContain("bucketPrefix");
});
