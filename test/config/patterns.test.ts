import { expect, test } from "vitest";
import { parse } from "../../config/problems";
import { tableSchema } from "../../config/table";
import { patternClientConfig, sweeperPace } from "../../model/patterns";

const table = (settings) => parse(tableSchema, { partitionKey: "pk", sortKey: "sk", ...settings });

test("each pattern is switched on by one line, however it is typed", () => {
  expect(table({ entities: "True", "large-values": "Chunks", sharding: "20", feeds: "yes" })).toMatchObject({
    entities: {},
    largeValues: { storage: "chunks" },
    sharding: { shards: 20 },
    feeds: { maxInputs: 50, maxItems: 500 },
  });
  expect(table({ largeValues: true }).largeValues).toEqual({ storage: "s3" });
});

test("the client is told the shard count and the feed limits, and nothing when they are off", () => {
  expect(patternClientConfig(table({ sharding: true, feeds: { maxItems: 9 } }))).toEqual({
    shards: 10,
    feedLimits: { maxInputs: 50, maxItems: 9, reconfigurationsPerHour: 20 },
  });
  expect(patternClientConfig(table({ sharding: false }))).toEqual({});
});

test.each([
  [{ entities: true, sortKey: null }, /entities: needs a string partition key and a string sort key/],
  [{ feeds: true, partitionKey: { name: "n", type: "number" } }, /feeds: needs a string partition key/],
  [{ largeValues: "chunks", replicas: ["eu-west-1"] }, /largeValues: cannot stand beside replicas/],
  [{ feeds: true, replicas: ["eu-west-1"] }, /feeds: cannot stand beside replicas/],
  [{ sweeper: { everyHours: 2 } }, /sweeper: has nothing to sweep/],
  [{ sharding: 0 }, /sharding.shards: is 0. Give a whole number from 1 to 1000/],
  [{ feeds: { maxItem: 5 } }, /Did you mean "maxItems"/],
])("%j is refused with its cause", (settings, message) => {
  expect(() => table(settings)).toThrow(message);
});

test("the sweeper leaves most of a small table's capacity to the application", () => {
  expect(sweeperPace(table({ sharding: true }))).toBeUndefined();
  expect(sweeperPace(table({ feeds: true, capacity: { read: 40, write: 2 } }))).toEqual({
    everyHours: 24,
    readUnitsPerSecond: 10,
    writeUnitsPerSecond: 1,
  });
  expect(sweeperPace(table({ feeds: true, maxThroughput: { write: 100 } }))).toMatchObject({
    readUnitsPerSecond: 200,
    writeUnitsPerSecond: 25,
  });
});
