import { describe, expect, it } from "vitest";
import { deployStops, handOverStops, replicaKeyStops } from "../../components/guards/guards";
import {
  localProjection,
  maxThroughputSetting,
  startingCapacity,
  ttlSetting,
  warmThroughputSetting,
} from "../../components/guards/settings";
import { deployWarnings, watchWarnings } from "../../components/guards/warnings";
import { parse } from "../../config/problems";
import { tableSchema } from "../../config/table";

const text = (name) => ({ name, type: "string" });
const units = (read, write = read) => ({ read, write });
const holder = (provisioned) => ({
  provisioned: units(provisioned),
  maxThroughput: units(0),
  warmThroughput: units(12_000, 4000),
});
const capacity = { read: { min: 5, max: 100 }, write: { min: 5, max: 100 } };
const config = { partitionKey: "pk", sortKey: "sk", ttl: "a", capacity, indexes: { gsi: { partitionKey: "g" } } };
const specOf = (change = {}) => parse(tableSchema, { ...config, ...change });

const live = {
  ...holder(80),
  name: "orders",
  region: "us-east-1",
  partitionKey: text("pk"),
  sortKey: text("sk"),
  isProvisioned: true,
  indexes: new Map([["gsi", { ...holder(60), partitionKey: [text("g")], sortKey: [], projection: "all" }]]),
  localIndexes: new Map(),
  ttl: { enabled: true, attribute: "a" },
  tableClass: "STANDARD",
  pointInTimeRecovery: true,
  deletionProtection: true,
  replicas: [],
  tags: {},
};

const deployOf = (change, liveChange = {}, rest = {}) => ({
  spec: specOf(change),
  tableName: "orders",
  region: "us-east-1",
  keeperId: "shop/prod/main",
  nowMs: Date.parse("2027-06-01T00:00:00Z"),
  live: { ...live, ...liveChange },
  previous: { owned: true, tableName: "orders", spec: specOf() },
  ...rest,
});
const lines = (problems) => problems.map(({ path, message }) => `${path.join(".")}: ${message}`);
const stops = (...args) => lines(deployStops(deployOf(...args)));

describe("a deploy goes ahead", () => {
  it.each([
    ["with no change", {}],
    ["with a new index", { indexes: { ...config.indexes, another: { partitionKey: "n" } } }],
    [
      "with a new type for a key of one index alone",
      { indexes: { gsi: { partitionKey: { name: "g", type: "number" } } } },
    ],
    ["to on-demand", { capacity: undefined }],
    ["with TTL off", { ttl: false }],
    ["with a maximum cut to what is in use", { capacity: { ...capacity, read: { min: 5, max: 80 } } }],
  ])("%s", (_, change) => {
    expect(stops(change)).toEqual([]);
  });

  it("with fixed capacity lowered", () => {
    const previous = { owned: true, tableName: "orders", spec: specOf({ capacity: units(80) }) };
    expect(stops({ capacity: units(10) }, {}, { previous })).toEqual([]);
  });

  it("after an import from S3, which sets no tags", () => {
    expect(stops({ importFrom: { bucket: "exports", compression: "gzip" } }, {}, { previous: undefined })).toEqual([]);
  });

  it("after a first one that failed between the table and its record", () => {
    expect(stops({}, { tags: { "tablekeeper:keeper": "shop/prod/main" } }, { previous: undefined })).toEqual([]);
  });
});

describe("a deploy is stopped, with what to do instead", () => {
  it.each([
    [
      { partitionKey: { name: "pk", type: "number" } },
      /^partitionKey: is "pk" \(number\), but .* "pk" \(string\).*new key/,
    ],
    [{ partitionKey: "id" }, /^partitionKey: is "id"/],
    [{ sortKey: undefined }, /^sortKey: is none, but the live table has "sk"/],
    [{ localIndexes: { lsi: { sortKey: "l" } } }, /^localIndexes.lsi: .* the live table has none/],
    [
      { indexes: { other: { partitionKey: { name: "g", type: "number" } } } },
      /^indexes.other: .*live index "gsi" has it as another type/,
    ],
    [
      {
        indexes: { gsi: { partitionKey: "g", capacity } },
        capacity: {
          ...capacity,
          read: { min: 5, max: 100, schedules: { holiday: { cron: "0 0 25 12 ? *", min: 5, max: 50 } } },
        },
      },
      /^capacity.read.max: is 50 from now/,
    ],
    [{ ttl: "b" }, /^ttl: .*Turn it off .* wait up to an hour, then turn it on with "b"/],
    [{ capacity: undefined, replicas: ["us-east-1"] }, /^replicas: has us-east-1, the table's own region/],
    [
      { capacity: { ...capacity, write: { min: 5, max: 70 } } },
      /^capacity.write.max: is 70 from now, but traffic has scaled this to 80/,
    ],
    [
      { indexes: { gsi: { partitionKey: "g", capacity: { ...capacity, read: 10 } } } },
      /^indexes.gsi.capacity.read.max: .*--resource-id table\/orders\/index\/gsi/s,
    ],
  ])("by %j", (change, message) => {
    expect(stops(change)).toEqual([expect.stringMatching(message)]);
  });

  it("by only watching an unprotected table that the stack owns", () => {
    const { previous } = deployOf();
    expect(handOverStops(previous, { ...live, deletionProtection: false })).toHaveLength(1);
    expect(handOverStops({ ...previous, owned: false }, { ...live, deletionProtection: false })).toEqual([]);
  });

  it("by a new name", () => {
    expect(stops({}, {}, { tableName: "other", live: undefined })).toEqual([expect.stringMatching(/cannot rename/)]);
  });

  it("by somebody else's table of the same name", () => {
    expect(stops({}, {}, { previous: undefined })).toEqual([expect.stringMatching(/is not this stack's.*adopt it/)]);
  });

  it("from on-demand to provisioned, with the one command that covers the table and its indexes", () => {
    const command =
      "aws dynamodb update-table --region us-east-1 --table-name=orders --billing-mode PROVISIONED " +
      "--provisioned-throughput ReadCapacityUnits=100,WriteCapacityUnits=100";
    const commandOf = ([message]) => message.split("\n")[1].trim();
    expect(commandOf(stops({ indexes: {} }, { isProvisioned: false, indexes: new Map() }))).toBe(command);
    expect(
      commandOf(stops({ indexes: { gsi: { partitionKey: "g", capacity: units(7, 8) } } }, { isProvisioned: false })),
    ).toBe(
      `${command} --global-secondary-index-updates ` +
        "'Update={IndexName=gsi,ProvisionedThroughput={ReadCapacityUnits=7,WriteCapacityUnits=8}}'",
    );
  });

  it("by the removal of a protected replica, or a new key for one", () => {
    const replicas = [{ region: "eu-west-1", kmsKeyArn: "old", deletionProtection: true }];
    expect(stops({}, { replicas })).toEqual([expect.stringMatching(/eu-west-1, whose replica is protected/)]);
    expect(replicaKeyStops("eu-west-1", "new", { ...live, replicas })).toHaveLength(1);
    expect(replicaKeyStops("eu-west-1", "old", { ...live, replicas })).toEqual([]);
  });
});

describe("adoption", () => {
  const adopting = (change, rest) => stops({ adopt: true, ...change }, {}, { previous: undefined, ...rest });

  it("goes ahead when the config matches the table", () => {
    expect(adopting({ warmThroughput: { read: 12_000 } })).toEqual([]);
  });

  it.each([
    [{ ttl: false }, "ttl"],
    [{ indexes: {} }, "indexes.gsi"],
    [{ indexes: { gsi: { partitionKey: "g", projection: "keys" } } }, "indexes.gsi"],
    [{ capacity: undefined }, "capacity"],
    [{ stream: true }, "stream"],
    [{ capacity: { ...capacity, read: { min: 5, max: 70 } } }, "capacity.read.max"],
    [{ deletionProtection: false }, "deletionProtection"],
    [{ pointInTimeRecovery: false }, "pointInTimeRecovery"],
    [{ tableClass: "infrequent-access" }, "tableClass"],
    [{ awsManagedKey: true }, "kmsKeyArn"],
    [{ warmThroughput: { read: 20_000 } }, "warmThroughput.read"],
  ])("is stopped by %j", (change, path) => {
    expect(adopting(change)).toEqual([expect.stringMatching(`^${path}: .*adopting changes nothing`)]);
  });

  it("is stopped when there is no such table", () => {
    expect(adopting({}, { live: undefined })).toEqual([expect.stringMatching(/there is no table "orders"/)]);
  });
});

describe("a warning comes before", () => {
  it.each([
    [{}, { provisioned: units(150, 80) }, /^capacity.read.max: is 100, under the 150 units/],
    [{ ttl: undefined }, {}, /^ttl: is being turned off/],
    [{ indexes: { gsi: { partitionKey: "g", projection: "keys" } } }, {}, /^indexes.gsi: is deleted and built again/],
    [
      { indexes: { tiny: { partitionKey: "t", capacity: units(1) } } },
      {},
      /^indexes.tiny: is built with 80 write units/,
    ],
    [{ stream: "keys-only" }, { streamView: "NEW_IMAGE" }, /^stream: ends the current stream/],
  ])("%j", (change, liveChange, message) => {
    expect(lines(deployWarnings(deployOf(change, liveChange)))).toEqual([expect.stringMatching(message)]);
  });

  it("watching a table that is not as declared", () => {
    expect(watchWarnings(specOf(), "orders", live)).toEqual([]);
    expect(lines(watchWarnings(specOf({ indexes: {} }), "orders", live))).toEqual([
      expect.stringMatching(/^indexes.gsi/),
    ]);
    expect(lines(watchWarnings(specOf(), "orders"))).toEqual([expect.stringMatching(/names no table/)]);
  });
});

describe("what is sent to the provider", () => {
  it("turns a removed TTL off by its attribute's name", () => {
    expect(ttlSetting(specOf({ ttl: undefined }), live)).toEqual({ enabled: false, attributeName: "a" });
    expect(ttlSetting(specOf({ ttl: false }))).toEqual({ enabled: false });
  });

  it("removes a maximum that the config dropped", () => {
    expect(maxThroughputSetting({ read: 9 }, { ...live, maxThroughput: units(5) })).toEqual({
      maxReadRequestUnits: 9,
      maxWriteRequestUnits: -1,
    });
    expect(maxThroughputSetting(undefined, live)).toBeUndefined();
  });

  it("never lowers warm throughput", () => {
    const warmed = { ...live, warmThroughput: units(30_000, 4000) };
    expect(warmThroughputSetting(units(20_000, 4000), warmed)).toBeUndefined();
    expect(warmThroughputSetting(units(20_000, 5000), warmed)).toEqual({
      readUnitsPerSecond: 30_000,
      writeUnitsPerSecond: 5000,
    });
  });

  it("starts an index with the live table's write capacity", () => {
    expect(startingCapacity("new", capacity, live)).toEqual(units(5, 80));
    expect(startingCapacity("gsi", capacity, live)).toEqual(units(60, 80));
    expect(startingCapacity("new", capacity)).toEqual(units(5));
  });

  it("keeps the live order of a local index's attributes", () => {
    const localIndexes = new Map([["lsi", { sortKey: text("l"), projection: ["z", "a"] }]]);
    expect(localProjection("lsi", ["a", "z"], { ...live, localIndexes })).toEqual(["z", "a"]);
  });
});
