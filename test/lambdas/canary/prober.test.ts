import { expect, test } from "vitest";
import { sortKeyOf } from "../../../client";
import { tableSchema } from "../../../config/table";
import { Prober } from "../../../lambdas/canary/prober";
import { startDynalite } from "../../support/dynalite";
import { directClient, failure, queryModel } from "../../support/query-server";

const signal = new AbortController().signal;
const context = (config) => ({
  tableName: "progress",
  spec: tableSchema.parse({
    partitionKey: "pk",
    sortKey: "sk",
    collection: { segments: 64, canaryKey: "kim" },
    ...config,
  }),
});
const provisioned = (min) => ({ capacity: { read: { min, max: 100 }, write: { min: 1, max: 1 } } });
const huge = Array.from({ length: 2000 }, (_, id) => ({ pk: { S: "kim" }, sk: { S: sortKeyOf(id) } }));

/** The result of each minute's probe. */
async function probeFor(minutes, table, answer) {
  let nowMs = 0;
  const prober = new Prober(directClient(answer), () => nowMs);
  const results = [];
  for (; results.length < minutes; nowMs += 60_000) results.push(await prober.probe(table, signal));
  return results;
}

function holding(entryBytes) {
  const [named, absent] = [queryModel(huge, () => entryBytes), queryModel([])];
  return (query) => (query.ExpressionAttributeValues[":v0"].S === "kim" ? named : absent)(query);
}

test.each([
  ["on demand", {}, 4],
  ["with 5 read units", provisioned(5), 2],
  ["with 1 read unit", provisioned(1), 1],
  ["on demand, with a maximum of 1", { maxThroughput: { read: 1 } }, 1],
])("a huge profile on a table %s is probed in few requests of half a unit", async (_, config, requests) => {
  const results = await probeFor(3, context(config), holding(600));
  expect(results).toMatchObject(Array(3).fill({ outcome: "ok", key: "named", requests, readUnits: requests / 2 }));
});

test.each([
  [{}, 4],
  [provisioned(1), 3],
])(
  "entries of 400 KB keep to the budget too, as the absent key is read between them",
  async (config, unitsPerMinute) => {
    const results = await probeFor(600, context(config), holding(400 * 1024));
    const paidFor = results.slice(
      0,
      results.findLastIndex(({ key }) => key === "named"),
    );
    expect(paidFor.length).toBeGreaterThan(500 - 10);
    expect(paidFor.reduce((sum, { readUnits }) => sum + readUnits, 0) / paidFor.length).toBeLessThanOrEqual(
      unitsPerMinute,
    );
  },
);

test("a table that throttles the probe is asked once, and then left alone for ten minutes", async () => {
  let calls = 0;
  const results = await probeFor(11, context({}), () => {
    calls += 1;
    return failure("ProvisionedThroughputExceededException");
  });
  expect(results.map(({ outcome }) => outcome)).toEqual(["throttled", ...Array(9).fill("resting"), "throttled"]);
  expect(calls).toBe(2);
});

test("one dropped connection is not a failure", async () => {
  const replies = [failure("TimeoutError"), { body: {} }];
  expect(await probeFor(1, context(provisioned(1)), () => replies.shift())).toMatchObject([{ outcome: "ok" }]);
});

test("number and binary partition keys are probed, named or not", async () => {
  const db = await startDynalite();
  const outcomes = [];
  for (const [type, AttributeType, canaryKey] of [
    ["number", "N", "42"],
    ["binary", "B", "AP8="],
  ]) {
    const AttributeDefinitions = [
      { AttributeName: "pk", AttributeType },
      { AttributeName: "sk", AttributeType: "S" },
    ];
    await db.createTable(type, "pk", "sk", { AttributeDefinitions });
    for (const collection of [true, { canaryKey }]) {
      const table = { ...context({ partitionKey: { name: "pk", type }, collection }), tableName: type };
      outcomes.push(await new Prober(db.client, Date.now).probe(table, signal));
    }
  }
  await db.stop();
  expect(outcomes).toMatchObject(["absent", "named", "absent", "named"].map((key) => ({ outcome: "ok", key })));
});
