import fc from "fast-check";
import { expect, it } from "vitest";
import { parse as parseYaml } from "yaml";
import { settingDifferences, shapeDifferences } from "../../components/guards/differences";
import { parse } from "../../config/problems";
import { stackSchema } from "../../config/stack";
import { stackFile } from "../../tools/audit/describe/stack-file";
import { runProgram } from "../../tools/plan/program";
import { inProject, ofType } from "../support/plan";
import { runs } from "../support/runs";

const ODD_NAMES = [
  ...["123", "0042", "1.10", "1e3", "0o17", "0X1F", "1_000", "-1.5", ".inf", "2027-01-01", "---", "...", "-x-"],
  ...["true", "Off", "null", "NULL", "__proto__", "constructor", "toString", "secure", "remediation", "canary"],
  "n".repeat(255),
];
const name = fc.oneof(fc.constantFrom(...ODD_NAMES), fc.stringMatching(/^[\w.-]{3,40}$/));
const attribute = fc.oneof(name, fc.constantFrom("a b", "é", "#id", "a: b", "'", '"', "~", "[a]", "x\ny"));
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const units = fc.integer({ min: 1, max: 500 });
const TYPES = { S: "string", N: "number", B: "binary" };
const keyArn = (region) => `arn:aws:kms:${region}:123456789012:key/1`;

const schedule = fc.record({
  ScheduledActionName: fc.oneof(name, fc.constant("evening peak")),
  Schedule: fc.constantFrom(
    "cron(0 18 ? * MON-FRI *)",
    "at(2020-01-01T00:00:00)",
    "rate(1 hour)",
    "cron(0 18 * * * *)",
  ),
  Timezone: fc.constantFrom(undefined, "Europe/Paris"),
  ScalableTargetAction: fc.record({ MinCapacity: maybe(units), MaxCapacity: maybe(units) }),
});
const side = fc.record({
  now: units,
  cap: fc.oneof(fc.constantFrom(undefined, -1), units),
  bounds: maybe(fc.tuple(units, units).map((both) => both.sort((a, b) => a - b))),
  target: maybe(fc.constantFrom(10, 19, 33.3, 70, 90)),
  schedules: fc.uniqueArray(schedule, { maxLength: 2, selector: (one) => one.ScheduledActionName }),
});
const holder = fc.record({ read: side, write: side });
const projection = fc.oneof(fc.constantFrom("all", "keys"), fc.uniqueArray(attribute, { minLength: 1, maxLength: 3 }));

/** A table that AWS accepts, in no form of the product's own. */
const tables = fc.record({
  name,
  keys: fc.uniqueArray(fc.tuple(attribute, fc.constantFrom("S", "N", "B")), {
    minLength: 4,
    maxLength: 4,
    selector: ([one]) => one,
  }),
  hasSortKey: fc.boolean(),
  isProvisioned: fc.boolean(),
  own: holder,
  index: maybe(fc.record({ name: name.filter((one) => one !== "__proto__"), own: holder, projection })),
  ttl: maybe(attribute.filter((one) => !/^(true|off|on|no|yes|false)$/i.test(one))),
  stream: maybe(fc.constantFrom("KEYS_ONLY", "NEW_IMAGE", "NEW_AND_OLD_IMAGES")),
  replication: fc.constantFrom(undefined, undefined, "EVENTUAL", "STRONG"),
  encryption: fc.constantFrom("owned", "managed", "customer"),
  recoveryDays: maybe(fc.integer({ min: 1, max: 35 })),
  isProtected: fc.boolean(),
  isInfrequent: fc.boolean(),
  tags: fc.uniqueArray(fc.tuple(attribute, fc.oneof(attribute, fc.constant(""))), {
    maxLength: 2,
    selector: ([key]) => key,
  }),
});

function placesOf(table) {
  const holders = [[undefined, table.own], ...(table.index ? [[table.index.name, table.index.own]] : [])];
  return holders
    .flatMap(([index, sides]) =>
      Object.entries(sides).map(([which, scaled]) => ({
        ...scaled,
        index,
        which,
        where: {
          ResourceId: `table/${table.name}${index ? `/index/${index}` : ""}`,
          ScalableDimension: `dynamodb:${index ? "index" : "table"}:${which === "read" ? "Read" : "Write"}CapacityUnits`,
        },
      })),
    )
    .filter(({ bounds }) => table.isProvisioned && bounds);
}

const ttlOf = (table) => (table.replication === "STRONG" ? undefined : table.ttl);
const streamOf = (table) => table.stream ?? (table.replication === "EVENTUAL" ? "NEW_AND_OLD_IMAGES" : undefined);

/** What AWS's calls say of it. */
function observationOf(table) {
  const schemaOf = (hash, range) => [
    { AttributeName: hash[0], KeyType: "HASH" },
    ...(range ? [{ AttributeName: range[0], KeyType: "RANGE" }] : []),
  ];
  const throughput = ({ read, write }) =>
    table.isProvisioned
      ? { ProvisionedThroughput: { ReadCapacityUnits: read.now, WriteCapacityUnits: write.now } }
      : { OnDemandThroughput: { MaxReadRequestUnits: read.cap, MaxWriteRequestUnits: write.cap } };
  const { keys, index, replication, encryption } = table;
  const places = placesOf(table);
  return {
    table: {
      TableName: table.name,
      TableArn: `arn:aws:dynamodb:us-east-1:123456789012:table/${table.name}`,
      AttributeDefinitions: keys.map(([AttributeName, AttributeType]) => ({ AttributeName, AttributeType })),
      KeySchema: schemaOf(keys[0], table.hasSortKey && keys[1]),
      BillingModeSummary: table.isProvisioned ? undefined : { BillingMode: "PAY_PER_REQUEST" },
      ...throughput(table.own),
      GlobalSecondaryIndexes: index && [
        {
          IndexName: index.name,
          KeySchema: schemaOf(keys[2], keys[3]),
          Projection: Array.isArray(index.projection)
            ? { ProjectionType: "INCLUDE", NonKeyAttributes: index.projection }
            : { ProjectionType: index.projection === "all" ? "ALL" : "KEYS_ONLY" },
          ...throughput(index.own),
        },
      ],
      StreamSpecification: streamOf(table) && { StreamEnabled: true, StreamViewType: streamOf(table) },
      SSEDescription: encryption === "owned" ? undefined : { KMSMasterKeyArn: keyArn("us-east-1") },
      Replicas: replication && [
        { RegionName: "us-east-2", KMSMasterKeyId: encryption === "owned" ? undefined : keyArn("us-east-2") },
      ],
      MultiRegionConsistency: replication,
      GlobalTableWitnesses: replication === "STRONG" ? [{ RegionName: "us-west-2" }] : undefined,
      TableClassSummary: table.isInfrequent ? { TableClass: "STANDARD_INFREQUENT_ACCESS" } : undefined,
      DeletionProtectionEnabled: table.isProtected,
    },
    ttl: ttlOf(table) && { TimeToLiveStatus: "ENABLED", AttributeName: table.ttl },
    recovery: table.recoveryDays && { PointInTimeRecoveryStatus: "ENABLED", RecoveryPeriodInDays: table.recoveryDays },
    isAwsManagedKey: encryption === "managed",
    tags: table.tags.map(([Key, Value]) => ({ Key, Value })),
    targets: places.map(({ where, bounds }) => ({ ...where, MinCapacity: bounds[0], MaxCapacity: bounds[1] })),
    policies: places
      .filter(({ target }) => target)
      .map(({ where, target }) => ({
        ...where,
        PolicyName: "theirs",
        TargetTrackingScalingPolicyConfiguration: { TargetValue: target },
      })),
    schedules: places.flatMap(({ where, schedules }) => schedules.map((one) => ({ ...where, ...one }))),
    unread: [],
  };
}

/** What a deploy's lookup says of it. */
function liveTableOf(table) {
  const keys = table.keys.map(([one, code]) => ({ name: one, type: TYPES[code] }));
  const holderOf = ({ read, write }) => ({
    provisioned: table.isProvisioned ? { read: read.now, write: write.now } : { read: 0, write: 0 },
    maxThroughput: table.isProvisioned ? { read: 0, write: 0 } : { read: read.cap ?? 0, write: write.cap ?? 0 },
    warmThroughput: { read: 12_000, write: 4000 },
  });
  const { index, replication } = table;
  return {
    ...holderOf(table.own),
    partitionKey: keys[0],
    sortKey: table.hasSortKey ? keys[1] : undefined,
    isProvisioned: table.isProvisioned,
    indexes: new Map(
      index && [
        [
          index.name,
          { ...holderOf(index.own), partitionKey: [keys[2]], sortKey: [keys[3]], projection: index.projection },
        ],
      ],
    ),
    localIndexes: new Map(),
    ttl: { enabled: ttlOf(table) !== undefined, attribute: ttlOf(table) },
    streamView: streamOf(table),
    tableClass: table.isInfrequent ? "STANDARD_INFREQUENT_ACCESS" : "STANDARD",
    kmsKeyArn: table.encryption === "owned" ? undefined : keyArn("us-east-1"),
    pointInTimeRecovery: table.recoveryDays !== undefined,
    recoveryDays: table.recoveryDays,
    deletionProtection: table.isProtected,
    replicas: replication ? [{ region: "us-east-2" }] : [],
    consistency: replication?.toLowerCase(),
    witness: replication === "STRONG" ? "us-west-2" : undefined,
  };
}

const modes = fc.constantFrom("adopt", "watch");

it("prints, for any table, a config that is valid and equals the table", () => {
  fc.assert(
    fc.property(tables, modes, fc.constantFrom("1.1", "1.2"), (table, mode, version) => {
      const { text, notes } = stackFile(observationOf(table), mode);
      const [[group, printed]] = Object.entries(parseYaml(text, { version }).config);
      const stack = parse(stackSchema({ project: "shop", stack: "dev" }), { [group.split(":")[1]]: printed });
      const [spec] = Object.values({ ...stack.tables, ...stack.watch });
      expect(spec.tableName).toBe(table.name);
      expect(spec.adopt !== undefined).toBe(mode === "adopt" && !(table.isProvisioned && table.replication));
      expect((spec.adopt ? settingDifferences : shapeDifferences)(spec, liveTableOf(table))).toEqual([]);
      for (const { index, which, bounds, target = 70, schedules } of placesOf(table)) {
        const scaling = (index ? spec.indexes[index] : spec).capacity[which];
        expect(scaling).toMatchObject({ min: bounds[0], target });
        for (const { ScheduledActionName: one } of schedules.filter(
          (one) => !Object.hasOwn(scaling.schedules, one.ScheduledActionName),
        )) {
          expect(notes.join()).toContain(JSON.stringify(one));
        }
      }
      for (const [key, value] of spec.adopt ? table.tags : []) {
        if (Object.hasOwn(spec.tags, key)) expect(spec.tags[key]).toBe(value);
        else expect(notes.join()).toContain(JSON.stringify(key));
      }
    }),
    { numRuns: runs(100, 500) },
  );
});

it("prints what a plan accepts, for every odd name", async () => {
  const drawn = fc.sample(tables, ODD_NAMES.length).map((table, i) => ({ ...table, name: ODD_NAMES[i] }));
  const texts = drawn.map((table, i) => stackFile(observationOf(table), i % 3 ? "adopt" : "watch").text);
  // Each table's lines as they were printed, under the one heading of its group.
  const groups = ["tables", "watch"].map((group) => {
    const heading = `  tablekeeper:${group}:\n`;
    return heading + texts.map((text) => text.split(heading)[1] ?? "").join("");
  });
  const files = {
    "Pulumi.dev.yaml": `config:\n  aws:region: us-east-1\n${groups.join("")}`,
    "index.js": 'require("tablekeeper").fromStackConfig("main", require("@pulumi/pulumi").runtime.allConfig());',
  };
  const plan = await inProject(files, (cwd) => runProgram({ cwd }));
  const recorded = ofType(plan, "TableItem")
    .flatMap(({ inputs }) => JSON.parse(inputs.item).context ?? [])
    .map(({ S }) => JSON.parse(S).tableName);
  expect(recorded.sort()).toEqual(ODD_NAMES.toSorted());
});

it.each([
  [{ ttl: "off" }, /TTL attribute, "off", would be read as a switch/],
  [{ keys: [" id", "b", "c", "d"].map((one) => [one, "S"]) }, /cannot express .*partitionKey.name: /s],
])("prints nothing for %j, which a config cannot say", (change, message) => {
  const table = { ...fc.sample(tables, 1)[0], replication: undefined, ...change };
  expect(() => stackFile(observationOf(table), "watch")).toThrow(message);
});
