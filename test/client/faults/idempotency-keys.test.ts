import { beforeAll, describe, expect, test, vi } from "vitest";
import { LargeValues, ShardedCounter, ShardedKeys, SplitEntities, transact } from "../../../client";
import { memoryClient } from "../../support/memory-client";
import { FAULTS, isWrite, memoryTable, toldBy } from "./every-order";
import { LAST_READ, openCollection, plain, SEEDS, seed, TABLE, WRITES } from "./writes";

const START_MS = 1_800_000_000_500;
const KEYED = { idempotencyKey: "a message's id, which is longer than a token may be" };
let made = 0;
const fresh = () => `key-${made++}`;
let table;
beforeAll(async () => {
  table = await memoryTable();
  vi.stubGlobal("setTimeout", (wake) => setImmediate(wake));
});

/** The options of another process, so many minutes on. `sent` has its requests. */
function processAt(minutes, on = table, ...faults) {
  const sent = [];
  const client = memoryClient((operation, input) => {
    sent.push({ operation, ...input });
    if (operation === "GetItem") expect(input.ConsistentRead).toBe(true);
    const apply = () => on(operation, input);
    return ((operation === "TransactWriteItems" && faults.shift()) || apply)(apply, () => {});
  });
  const options = { ...TABLE, client, nowMs: () => START_MS + 60_000 * minutes };
  return { options, sent, client, entries: openCollection(client, { ...options, tombstoneSeconds: 600 }) };
}

test.each(Object.keys(WRITES))(
  "%s is not applied by its repeat, minutes later and after another write",
  async (name) => {
    const { run, step, own } = WRITES[name];
    const state = name === "put ifAbsent" ? SEEDS.absent : SEEDS.present;
    const [key, first, second] = [fresh(), processAt(0, table, FAULTS["lost reply"]), processAt(9)];
    await seed(first.entries, key, state);
    expect(await toldBy(run(first.entries, key, KEYED, first.client))).toEqual({ result: step(state)[1] });
    await first.entries.put(key, { id: "e", status: "banned" });
    expect(await toldBy(run(second.entries, key, KEYED, second.client))).toEqual({ result: own ?? step(state)[1] });
    expect(plain(await LAST_READ.run(first.entries, key))).toEqual({ status: "banned" });
  },
);

describe.each(["forgotten", "bound", "replayed"])("where a cancelled transaction's token is %s", (reading) => {
  test.each(["add", "set in a missing map", "set of what is there"])(
    "%s is applied once, whatever it meets",
    async (name) => {
      const own = await memoryTable(reading);
      const { run, step } = WRITES[name];
      for (const state of Object.values(SEEDS)) {
        const [key, { entries }] = [fresh(), processAt(0, own)];
        await seed(entries, key, state);
        for (const minutes of [0, 5]) {
          expect(plain(await run(processAt(minutes, own).entries, key, KEYED))).toEqual(step(state)[1]);
        }
        expect(plain(await LAST_READ.run(entries, key))).toEqual(step(state)[0].entry);
      }
    },
  );
});

test("an entry that has expired is missing to a keyed write, and a repeat still finds that it was applied", async () => {
  const [key, { entries }] = [fresh(), processAt(0)];
  const expiresAt = new Date(START_MS + 60_000);
  await entries.putMany(key, [
    { id: "a", n: 5, expiresAt },
    { id: "b", n: 5, expiresAt },
    { id: "c", expiresAt },
  ]);
  const add = (minutes, method, id) => processAt(minutes).entries[method](key, id, { add: { n: 1 } }, KEYED);
  expect([(await add(0, "update", "a")).n, (await add(2, "update", "a")).n]).toEqual([6, 6]);
  expect([await add(2, "update", "b"), (await add(2, "upsert", "b")).n]).toEqual([undefined, 1]);
  await processAt(2).entries.put(key, { id: "c" }, { ifAbsent: true, ...KEYED });
});

test("one key serves several items, and is refused for another change to one of them", async () => {
  const [key, { entries, sent }] = [fresh(), processAt(0)];
  const add = (id, n) => entries.upsert(key, id, { add: { n } }, KEYED);
  expect([(await add("a", 1)).n, (await add("b", 1)).n]).toEqual([1, 1]);
  await expect(add("a", 2)).rejects.toThrow(/^idempotencyKey was used for another change/);
  expect((await entries.upsert(key, "a", { add: { n: 1 } }, { idempotencyKey: "another" })).n).toBe(2);
  await expect(add("a", 2)).rejects.toMatchObject({ name: "UnknownOutcomeError", mayStillLand: false });
  await entries.putMany(key, [{ id: "c", n: 1 }], KEYED);
  await expect(entries.putMany(key, [{ id: "c", n: 2 }], KEYED)).rejects.toMatchObject({ inDoubt: [{ pk: key }] });
  expect((await entries.getMany(key, ["a", "c"])).map(({ n }) => n)).toEqual([2, 1]);
  expect(Math.max(...sent.map(({ ClientRequestToken = "" }) => ClientRequestToken.length))).toBe(36);
});

test("an outcome that stays unknown names the key as the way to repeat, and that works", async () => {
  const [key, faults] = [fresh(), Array(4).fill(FAULTS["timeout after"])];
  const add = ({ entries }) => entries.upsert(key, "e", { add: { n: 1 } }, KEYED);
  await expect(add(processAt(0, table, ...faults))).rejects.toThrow("Repeat it with the same idempotencyKey");
  const repeat = processAt(1);
  expect((await add(repeat)).n).toBe(1);
  expect(repeat.sent.filter(({ operation }) => isWrite(operation))).toEqual([]);
});

test("a repeat finds the first call by any one of its items, also on a table without a TTL, and sends nothing", async () => {
  const key = fresh();
  async function call(minutes) {
    const { client, options, sent } = processAt(minutes);
    const entries = openCollection(client, { ttl: undefined });
    await transact(
      client,
      ["a", "b"].map((id) => entries.transaction.upsert(key, id, { add: { n: 1 } })),
      KEYED,
    );
    await new LargeValues({ ...options, ttl: undefined, name: "n" }).put(key, "text", KEYED);
    await entries.put(key, { id: "a" });
    return sent.filter(({ TransactItems }) => TransactItems).length;
  }
  expect([await call(0), await call(1)]).toEqual([2, 0]);
});

test("of two processes that make one call at once, the slower succeeds too, or meets its own error", async () => {
  const put = (key, minutes, ...faults) =>
    new LargeValues({ ...processAt(minutes, table, ...faults).options, name: "n" }).put(key, "text", KEYED);
  const key = fresh();
  expect((await put(key, 1, (apply) => put(key, 0).then(apply))).bytes).toBe(4);
  const refusing = (type) => async () => ({ status: 400, body: { __type: `aws#${type}Exception` } });
  await expect(
    put(fresh(), 0, refusing("IdempotentParameterMismatch"), refusing("AccessDenied")),
  ).rejects.toMatchObject({
    name: "AccessDeniedException",
  });
});

test("a keyed put is one request, as is any put with idempotent: true", async () => {
  const { entries, client, sent } = processAt(0);
  await entries.put(fresh(), { id: "e" }, KEYED);
  await openCollection(client, { idempotent: true }).put(fresh(), { id: "e" }, { ifAbsent: true });
  expect(sent.map(({ operation }) => operation)).toEqual(["TransactWriteItems", "TransactWriteItems"]);
});

test("a batch under a token survives a fault, and keeps each request under 4 MB", async () => {
  const [key, { client, entries }] = [fresh(), processAt(0, table, FAULTS["late request"])];
  await openCollection(client, { idempotent: true, resendUnanswered: true }).putMany(key, [{ id: 1 }, { id: 2 }]);
  expect((await entries.readAll(key)).items).toHaveLength(2);
  const large = processAt(0, async () => ({ status: 200, body: {} }));
  await large.entries.putMany(
    key,
    Array.from({ length: 12 }, (_, id) => ({ id, text: "x".repeat(id ? 1 : 390_000) })),
    KEYED,
  );
  expect(large.sent.map(({ TransactItems }) => TransactItems.length)).toEqual([10, 2]);
});

test("the patterns' writes are not applied by their repeats", async () => {
  const key = fresh();
  const open = (minutes, ...faults) => {
    const options = { ...processAt(minutes, table, ...faults).options, name: "n", shards: 8 };
    return {
      views: new ShardedCounter(options),
      readings: new ShardedKeys({ ...options, sortBy: "at" }),
      shop: new SplitEntities({
        ...options,
        parts: ["stock"],
        lists: { orders: { sortBy: "n", count: { part: "stock", field: "sold" } } },
      }),
      values: new LargeValues(options),
    };
  };
  const calm = open(0);
  await calm.shop.put(key, "stock", { left: 5 });
  for (const minutes of [0, 9]) {
    const { views, readings, shop, values } = open(minutes, FAULTS["lost reply"]);
    await views.add(key, 2, KEYED);
    await readings.put(key, { at: 1, by: "first" }, KEYED);
    await readings.delete(key, { at: 2 }, KEYED);
    await shop.update(key, "stock", { add: { left: -1 } }, KEYED);
    await shop.append(key, "orders", { n: 1 }, KEYED);
    await values.put(key, "text", { ifAbsent: true, ...KEYED });
    if (minutes === 0) await calm.readings.putMany(key, [{ at: 1, by: "second" }, { at: 2 }]);
  }
  expect(await calm.views.get(key)).toBe(2);
  expect((await calm.readings.query(key)).items).toEqual([{ at: 1, by: "second" }, { at: 2 }]);
  expect(await calm.shop.get(key, "stock", { consistent: true })).toEqual({ left: 4, sold: 1 });
  await expect(calm.views.add(key, 3, KEYED)).rejects.toThrow("another change");
});

test("one key serves the caller's own members on different items", async () => {
  const [{ client, sent }, pk] = [processAt(0), { S: fresh() }];
  const check = (S) => ({ TableName: "app", Key: { pk, sk: { S } } });
  for (const id of ["a", "b", "a"]) await transact(client, [{ Delete: check(id), Put: undefined }], KEYED);
  const [a, b, again] = sent.map(({ ClientRequestToken }) => ClientRequestToken);
  expect([a === b, a === again]).toEqual([false, true]);
});

test("an unknown outcome names the one item of a transaction, or counts several", async () => {
  const messageOf = (members) => {
    const { client, entries } = processAt(0, table, ...Array(4).fill(FAULTS["500 before"]));
    return transact(client, members(entries.transaction), KEYED).catch(({ message }) => message);
  };
  const own = { Delete: { TableName: "app", Key: { pk: { S: "k" }, sk: { S: "a" } } } };
  expect(await messageOf((member) => [member.put("k", { id: "a" })])).toMatch(/\("k", "\w+#a"\) in app/);
  expect(await messageOf((member) => ["a", "b"].map((id) => member.put("k", { id })))).toContain("of 2 items");
  expect(await messageOf(() => [own])).toContain("a transaction of 1 item");
});

test("a key is refused where it would have no effect", async () => {
  const { entries, client } = processAt(0);
  expect(() => entries.transaction.put("k", { id: "e" }, KEYED)).toThrow("Give it to transact");
  await expect(entries.deleteAll("k", KEYED)).rejects.toThrow("safe to make again without one");
  await expect(transact(client, [], { idempotencyKey: "" })).rejects.toThrow("idempotencyKey is empty");
});
