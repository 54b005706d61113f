import { DeleteItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import fc from "fast-check";
import { expect, test } from "vitest";
import { flushMetrics, ShardedCounter, ShardedKeys } from "../../../client";
import { writeCursor } from "../../../client/core/cursor";
import { segment } from "../../../client/patterns/key-format";
import { patternWorld, readPages, seededRandom, through } from "../../support/pattern-world";

async function start() {
  const world = await patternWorld({ sortBy: "at", id: "id", random: seededRandom(1) });
  return { ...world, sharded: (settings) => new ShardedKeys({ ...world.options, ...settings }) };
}

const readings = (count, from = 0) => Array.from({ length: count }, (_, i) => ({ at: from + i, id: `s${i % 7}` }));
const all = (keys, options = {}) => readPages((cursor) => keys.query("hot", { ...options, cursor }));

test("any mix of shard counts and modes pages in order, with no repeat or gap, for a reader of any count", async () => {
  const { sharded } = await start();
  const plan = fc.record({ shards: fc.integer({ min: 1, max: 6 }), shardBy: fc.constantFrom(undefined, "id") });
  const item = fc.record({ at: fc.integer({ min: -5, max: 12 }), id: fc.constantFrom("a", "a#", "b", "é") });
  const read = fc.record({
    limit: fc.integer({ min: 1, max: 12 }),
    descending: fc.boolean(),
    from: fc.constantFrom(undefined, -2, 3),
    to: fc.constantFrom(undefined, 3, 10),
  });
  let runs = 0;
  const batches = fc.array(fc.tuple(plan, fc.array(item, { maxLength: 20, size: "max" })), { maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(batches, plan, read, async (writes, readerPlan, options) => {
      const name = `run ${runs++}`;
      const latest = new Map();
      for (const [round, [writerPlan, items]] of writes.entries()) {
        const marked = items.map((one, i) => ({ ...one, mark: `${round}/${i}` }));
        await sharded({ ...writerPlan, name, nowMs: () => round }).putMany("hot", marked);
        for (const one of marked) latest.set(`${one.at} ${one.id}`, one);
      }
      const expected = [...latest.values()]
        .filter(({ at }) => at >= (options.from ?? -99) && at <= (options.to ?? 99))
        .sort((a, b) => a.at - b.at || (a.id < b.id ? -1 : 1));
      const reader = sharded({ ...readerPlan, name });
      expect(await all(reader, options)).toEqual(options.descending ? expected.toReversed() : expected);
      for (const one of expected.slice(0, 2)) expect(await reader.get("hot", one)).toEqual(one);
    }),
    { numRuns: 20 },
  );
});

test("writes spread evenly, and by a field each value keeps to one shard", async () => {
  const { sharded, records } = await start();
  await sharded({ shards: 4, name: "random" }).putMany("hot", readings(400));
  await sharded({ shards: 4, name: "field", shardBy: "id" }).putMany("hot", readings(70));
  const stored = await records();
  const inShard = (name, shard) => stored.filter(({ pk }) => pk.S === `tk#shard#${name}#hot#${shard}`);
  for (const shard of [0, 1, 2, 3]) expect(inShard("random", shard).length).toBeGreaterThan(75);
  const valuesPerShard = [0, 1, 2, 3].map((shard) => new Set(inShard("field", shard).map(({ id }) => id.S)).size);
  expect(valuesPerShard.reduce((sum, count) => sum + count)).toBe(7);
});

test("a cursor taken before the count is raised goes on after it, in a process that still has the old count", async () => {
  const { sharded } = await start();
  const old = sharded({ shards: 2 });
  await old.putMany("hot", readings(10));
  const { cursor } = await old.query("hot", { limit: 5 });
  await sharded({ shards: 9 }).putMany("hot", readings(30, 10));
  const { items } = await old.query("hot", { cursor, limit: 100 });
  expect(items.map(({ at }) => at)).toEqual(readings(35, 5).map(({ at }) => at));
});

test("a page is one round of Queries that reads far less than a page from each shard", async () => {
  const { sharded, options } = await start();
  await sharded({ shards: 10 }).putMany("hot", readings(600));
  const counts = [];
  const counting = through(options, async (send) => {
    const reply = await send();
    counts.push(reply.Count);
    return reply;
  });
  expect((await new ShardedKeys({ ...counting, shards: 10 }).query("hot", { limit: 50 })).items).toHaveLength(50);
  expect(counts).toHaveLength(11);
  expect(counts.reduce((sum, count) => sum + count)).toBeLessThan(150);
});

test("a page is right when one shard holds it all, and passes over expired items", async () => {
  const { sharded, clock } = await start();
  const keys = sharded({ shards: 8, random: () => 0 });
  const expiresAt = clock.nowMs / 1000 - 1;
  await keys.putMany(
    "hot",
    readings(90).map((one) => (one.at < 40 ? { ...one, expiresAt } : one)),
  );
  expect((await keys.query("hot", { limit: 45 })).items.map(({ at }) => at)).toEqual(
    readings(45, 40).map(({ at }) => at),
  );
});

test.each([0, 0.9])(
  "a later copy that has expired hides an earlier one, whichever shard answers first",
  async (draw) => {
    const { sharded, clock } = await start();
    await sharded({ shards: 2, random: () => draw }).put("hot", { at: 1, id: "a" });
    clock.nowMs += 1000;
    const keys = sharded({ shards: 2, random: () => 0.9 - draw });
    await keys.put("hot", { at: 1, id: "a", expiresAt: new Date(clock.nowMs) });
    expect([await all(keys), await keys.get("hot", { at: 1, id: "a" })]).toEqual([[], undefined]);
  },
);

test("a delete removes every copy that different counts have left", async () => {
  const { sharded, census } = await start();
  for (const shards of [1, 5, 7]) await sharded({ shards, shardBy: "id" }).put("hot", { at: 1, id: "s3", shards });
  expect((await census()).shard).toBeGreaterThan(1);
  await sharded({ shards: 2, shardBy: "id" }).delete("hot", { at: 1, id: "s3" });
  expect((await census()).shard).toBeUndefined();
});

test("no item is written until its plan is on record, and a failure to record it is not remembered", async () => {
  const { options, census } = await start();
  let failures = 1;
  const flaky = through(options, (send) => (failures-- > 0 ? Promise.reject(new Error("down")) : send()));
  const keys = new ShardedKeys({ ...flaky, shards: 3 });
  await expect(keys.put("hot", { at: 1, id: "a" })).rejects.toThrow("down");
  expect(await census()).toEqual({});
  await keys.put("hot", { at: 1, id: "a" });
  expect(await census()).toEqual({ shards: 1, shard: 1 });
});

test("only a write that fails on a hot partition counts as a hot shard", async () => {
  const { options } = await start();
  const batches = [];
  const reasons = ["TableWriteKeyRangeThroughputExceeded", "TableWriteProvisionedThroughputExceeded"];
  const throttled = through({ ...options, metrics: (batch) => batches.push(batch) }, (send, _, { Item }) =>
    Item?.at ? Promise.reject({ ThrottlingReasons: [{ reason: reasons.pop() }] }) : send(),
  );
  const keys = new ShardedKeys({ ...throttled, shards: 3 });
  for (const at of [1, 2]) await expect(keys.put("hot", { at, id: "a" })).rejects.toBeDefined();
  flushMetrics();
  expect(batches[0].metrics.HotShardWrites.values).toEqual([1]);
});

test("bad settings are refused, and a forged cursor reads nothing outside the bounds", async () => {
  const { sharded } = await start();
  expect(() => sharded({})).toThrow("shards is undefined. Give a whole number from 1 to 1000.");
  const keys = sharded({ shards: "4" });
  await expect(keys.put("hot", { id: "a" })).rejects.toThrow(/^at is of type undefined/);
  await expect(keys.query("hot", { from: 5, to: 4 })).rejects.toThrow(/^from is after to/);
  const cursor = writeCursor(["tk#shard#test#hot", false], "!0");
  await keys.putMany("hot", readings(6));
  expect((await keys.query("hot", { from: 5, cursor })).items).toEqual(readings(6).slice(5));
});

test.each([false, true])("a cursor goes on within bounds that have moved (descending: %s)", async (descending) => {
  const keys = (await start()).sharded({ shards: 2 });
  await keys.putMany("hot", readings(10));
  const { cursor } = await keys.query("hot", { from: 0, to: 9, limit: 2, descending });
  const next = async (bounds) => (await keys.query("hot", { ...bounds, descending, cursor })).items.map(({ at }) => at);
  expect(await next({ from: 4, to: 5 })).toEqual(descending ? [5, 4] : [4, 5]);
  expect(await next(descending ? { from: 9 } : { to: 0 })).toEqual([]);
});

test("no Query starts on its range's far bound, which DynamoDB can refuse", async () => {
  const { options } = await start();
  const strict = through(options, (send, _, { ExclusiveStartKey, ExpressionAttributeValues = {} }) => {
    expect(Object.values(ExpressionAttributeValues)).not.toContainEqual(ExclusiveStartKey?.sk);
    return send();
  });
  const keys = new ShardedKeys({ ...strict, id: undefined, shards: 20, random: () => 0 });
  await keys.putMany("hot", readings(12));
  for (let from = 0; from < 12; from++) expect(await all(keys, { from, descending: true })).toHaveLength(12 - from);
});

test("a quoted number as a bound is refused where the items are sorted by numbers, and only there", async () => {
  const keys = (await start()).sharded({ shards: 2 });
  await keys.putMany("hot", readings(10));
  for (const bounds of [{ to: "3" }, { from: "3" }, { from: "3", to: "5" }, { from: 3, to: "5", descending: true }]) {
    await expect(keys.query("hot", bounds)).rejects.toThrow(/^(from|to) is the text "\d", but at holds numbers/);
  }
  await keys.put("days", { at: "20270101", id: "a" });
  expect((await keys.query("days", { to: "20270101" })).items).toHaveLength(1);
  expect((await keys.query("days", { from: "20270102" })).items).toEqual([]);
});

/** An item as a writer that spread by chance left it, on a clock that is ahead. */
async function putByChance({ options, clock }, shard, at) {
  const put = (pk, sk, rest) =>
    options.client.send(new PutItemCommand({ TableName: "app", Item: { pk: { S: pk }, sk: { S: sk }, ...rest } }));
  await put("tk#shards#test#hot", "8");
  const fields = {
    at: { N: String(at) },
    id: { S: "a" },
    by: { S: "chance" },
    _tk_written_at: { N: String((clock.nowMs + 50) * 1000) },
  };
  await put(`tk#shard#test#hot#${shard}`, `${segment(at, "at")}#a`, fields);
}

test("the later write stands though its clock is behind, also across a change of count and over a copy placed by chance", async () => {
  const world = await start();
  for (let at = 0; at < 10; at++) await putByChance(world, at % 8, at);
  const writers = [8, 8, 5, 8].map((shards, i) => world.sharded({ shards, nowMs: () => world.clock.nowMs - 50 * i }));
  for (const [by, writer] of writers.entries()) {
    for (let at = 0; at < 10; at++) await writer.put("hot", { at, id: "a", by });
    expect((await all(writer)).map((item) => item.by)).toEqual(Array(10).fill(by));
  }
});

test("no earlier copy comes back once DynamoDB has deleted an item whose TTL has passed", async () => {
  const world = await start();
  const { clock, options, records } = world;
  for (let at = 0; at < 10; at++) await putByChance(world, at % 8, at);
  const keys = world.sharded({ shards: 8 });
  for (let at = 0; at < 10; at++) await keys.put("hot", { at, id: "a", last: true, expiresAt: clock.nowMs / 1000 + 1 });
  clock.nowMs += 2000;
  for (const { pk, sk } of (await records()).filter((item) => item.last)) {
    await options.client.send(new DeleteItemCommand({ TableName: "app", Key: { pk, sk } }));
  }
  expect(await all(keys)).toEqual([]);
});

test("a new item costs one write and no look for copies, also on a key that was once spread by chance", async () => {
  const world = await start();
  await putByChance(world, 0, 1);
  const calls = [];
  const keys = new ShardedKeys({
    ...through(world.options, (send, operation) => calls.push(operation) && send()),
    shards: 8,
  });
  await keys.put("hot", { at: 2, id: "a" });
  calls.length = 0;
  await keys.put("hot", { at: 3, id: "a" });
  expect(calls.filter((operation) => operation !== "Query")).toEqual(["PutItem"]);
});

test("a counter sums the shards of every count that it was written with", async () => {
  const { options, census } = await patternWorld({ random: seededRandom(2) });
  const [narrow, wide] = [2, 6].map((shards) => new ShardedCounter({ ...options, shards }));
  await Promise.all(Array.from({ length: 30 }, (_, i) => (i % 2 ? narrow : wide).add("views", 0.1)));
  await wide.add("views", -1);
  expect([await narrow.get("views"), await narrow.get("other"), (await census()).counter > 4]).toEqual([2, 0, true]);
  await narrow.delete("views");
  expect(await wide.get("views")).toBe(0);
});
