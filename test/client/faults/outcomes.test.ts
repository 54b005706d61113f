import { beforeAll, describe, expect, test, vi } from "vitest";
import { Feeds, measureItem, ShardedKeys, SplitEntities, sortKeyOf, transact } from "../../../client";
import { SERVER_ERROR, THROTTLED } from "../../support/dynamodb-server";
import { brokenConnection, memoryClient, timeout } from "../../support/memory-client";
import { FAULTS, isWrite, memoryTable, toldBy } from "./every-order";
import { openCollection, SEEDS, seed, TABLE, WRITES } from "./writes";

let table;
let calm;
let made = 0;
const fresh = () => `key-${made++}`;
beforeAll(async () => {
  table = await memoryTable();
  calm = openCollection(memoryClient(table));
  vi.stubGlobal("setTimeout", (wake) => setImmediate(wake));
});

/** A client whose writes meet these faults in turn. Its `operations` are all that it has sent. */
function meeting(...faults) {
  const operations = [];
  const client = memoryClient((operation, input) => {
    operations.push(operation);
    const reading = input.RequestItems?.app ?? input;
    // What follows a write must see it.
    if (operations.some(isWrite) && /GetItem/.test(operation)) expect(reading.ConsistentRead).toBe(true);
    const apply = () => table(operation, input);
    return ((isWrite(operation) && faults.shift()) || apply)(apply, () => {});
  });
  return Object.assign(client, { operations });
}
const losing = (meanwhile) => (apply) => FAULTS["lost reply"](() => apply().then(meanwhile));
const refusal = (type, more) => async () => ({ status: 400, body: { __type: `aws#${type}`, ...more } });
const cancelled = (Code) =>
  refusal("TransactionCanceledException", { CancellationReasons: [{ Code: "None" }, { Code }] });
const present = async (key = fresh()) => seed(calm, key, SEEDS.present).then(() => key);

// With no other writer, after: HTTP 500 before it applies, a lost reply, a timeout after it applies, a late request.
// "ok": the call returns. "?": the outcome is unknown. "!": it is unknown, and the write may still land.
test.each([
  ["put", "present", "? ok ! !"],
  ["put of what is there", "present", "ok ok ! !"],
  ["put ifAbsent", "absent", "? ok ok !"],
  ["put of the next version", "present", "ok ok ok !"],
  ["put on a condition that it keeps", "present", "? ok ! !"],
  ["putIfNewer", "present", "ok ok ok !"],
  ["putIfNewer", "deleted", "ok ok ok !"],
  ["putIfNewer", "absent", "? ok ok !"],
  ["putMany", "present", "? ok ! !"],
  ["set", "present", "? ok ok !"],
  ["set of what is there", "present", "ok ok ! !"],
  ["set that takes a lock", "present", "? ok ok !"],
  ["set of the next version", "present", "ok ok ok !"],
  ["set of the next version", "absent", "? ? ! !"],
  ["add to the version", "present", "ok ok ok !"],
  ["add beside a version", "present", "? ok ok !"],
  ["add", "present", "? ok ok !"],
  ["add ifNewer", "present", "? ok ok !"],
  ["set ifNewer", "present", "ok ok ok !"],
  ["append", "present", "? ok ok !"],
  ["delete", "present", "? ok ! !"],
  ["delete of a version", "present", "ok ? ! !"],
  ["deleteIfNewer", "present", "ok ok ! !"],
  ["deleteMany", "present", "? ok ! !"],
  ["transact", "present", "ok ok ok ok"],
  ["transact", "absent", "ok ok ! !"],
])("%s, on an entry that is %s, ends: %s", async (name, state, expected) => {
  const endings = [];
  for (const fault of Object.values(FAULTS)) {
    const [key, client] = [fresh(), meeting(fault)];
    await seed(calm, key, SEEDS[state]);
    const { isUnknown, hasEnded, result } = await toldBy(WRITES[name].run(openCollection(client), key, {}, client));
    endings.push(isUnknown ? (hasEnded ? "?" : "!") : "ok");
    if (!isUnknown) expect(result).toEqual(WRITES[name].step(SEEDS[state])[1]);
  }
  expect(endings.join(" ")).toBe(expected);
});

describe("a write of the next version", () => {
  const raise = (client, key, version = 3) =>
    openCollection(client).update(key, "e", { set: { version: version + 1 }, expect: { version } });
  const failing = FAULTS["500 before"];

  test("is sent again on an entry that a create or an earlier raise wrote, and after three faults", async () => {
    const key = fresh();
    await calm.put(key, { id: "e", version: 3 }, { ifAbsent: true });
    await raise(meeting(failing), key);
    expect((await raise(meeting(failing, failing, failing), key, 4)).version).toBe(5);
    await openCollection(meeting(failing)).delete(key, "e", { expect: { version: 5 } });
  });

  test("fails with the server's own error after four, since it is known not to be applied", async () => {
    const error = await raise(meeting(failing, failing, failing, failing), await present()).catch((thrown) => thrown);
    expect(error.name).toBe("InternalServerError");
  });

  test("is a conflict if a rival gets in before it is sent again", async () => {
    const key = await present();
    const overtaken = (apply) => raise(meeting(), key).then(apply);
    await expect(raise(meeting(failing, overtaken), key)).rejects.toMatchObject({ reason: "condition" });
  });

  test.each([{ set: { version: 2 } }, { set: { version: 3, n: 2 } }, { add: { version: -1 } }, { set: { n: 9 } }])(
    "is not what %j is, which is not sent again",
    async (changes) => {
      const update = openCollection(meeting(failing)).update(await present(), "e", {
        ...changes,
        expect: { version: 3 },
      });
      await expect(update).rejects.toMatchObject({ name: "UnknownOutcomeError" });
    },
  );
});

test("a put that keeps or lowers the number that it expects is not sent again", async () => {
  for (const version of [3, 2]) {
    const put = openCollection(meeting(FAULTS["500 before"])).put(
      await present(),
      { id: "e", version },
      { expect: { version: 3 } },
    );
    await expect(put).rejects.toMatchObject({ name: "UnknownOutcomeError" });
  }
});

test("a lock that another holds is not reported as taken, though the entry is as the write would leave it", async () => {
  const entries = openCollection(meeting(FAULTS["lost reply"]));
  const take = entries.update(await present(), "e", { set: { status: "active" }, expect: { status: "free" } });
  await expect(take).rejects.toMatchObject({ name: "UnknownOutcomeError" });
});

test.each([
  [200, false],
  [503, false],
  [502, true],
  [504, true],
])("after an unreadable answer with HTTP %i, mayStillLand is %s", async (httpStatusCode, mayStillLand) => {
  const fault = () => Promise.reject(Object.assign(new SyntaxError(), { $metadata: { httpStatusCode } }));
  await expect(openCollection(meeting(fault)).put(fresh(), { id: "e" })).rejects.toMatchObject({ mayStillLand });
});

test("a refusal that comes just before an abort is still a refusal", async () => {
  const stop = new AbortController();
  const denied = Object.assign(new Error(), { name: "AccessDeniedException" });
  const client = {
    send() {
      stop.abort();
      throw denied;
    },
  };
  await expect(openCollection(client).put("k", { id: "e" }, { signal: stop.signal })).rejects.toBe(denied);
});

test("a write that is aborted on its way may still land", async () => {
  const stop = new AbortController();
  const put = openCollection(meeting(() => new Promise(() => stop.abort()))).put(
    "k",
    { id: "e" },
    { signal: stop.signal },
  );
  await expect(put).rejects.toMatchObject({ name: "UnknownOutcomeError", mayStillLand: true });
});

test.each([
  [{ set: { n: 2 }, remove: ["status"] }, "resent"],
  [{ set: { status: "x" }, add: { n: 1 } }, "UnknownOutcomeError"],
  [{ set: { n: 2 }, expect: { status: "active" } }, "UnknownOutcomeError"],
])("with resendUnanswered, %j ends as %s", async (changes, ending) => {
  const entries = openCollection(meeting(FAULTS["late request"]), { resendUnanswered: true });
  expect(
    await entries.update(await present(), "e", changes).then(
      () => "resent",
      ({ name }) => name,
    ),
  ).toBe(ending);
});

test("a write whose entry keeps changing gives up after 20 requests", async () => {
  const Item = { pk: { S: "k" } };
  const refusals = {
    UpdateItem: refusal("ConditionalCheckFailedException", { Item }),
    TransactWriteItems: refusal("TransactionCanceledException", {
      CancellationReasons: [{ Code: "ConditionalCheckFailed", Item }],
    }),
  };
  for (const idempotent of [false, true]) {
    let requests = 0;
    const entries = openCollection(
      memoryClient((operation) => ++requests && refusals[operation]()),
      { idempotent },
    );
    await expect(entries.update("k", "e", { add: { n: 1 } })).rejects.toMatchObject({ reason: "contention" });
    expect(requests).toBe(20);
  }
});

test("an entry of exactly 400 KB is written and changed without an id, and one byte more is named as too large", async () => {
  const [pk, entries] = [fresh(), openCollection(meeting())];
  const entry = { id: "a", n: 1, text: "" };
  entry.text = "x".repeat(400 * 1024 - measureItem({ ...entry, pk, sk: sortKeyOf("a") }).bytes);
  await entries.put(pk, entry, { ifAbsent: true });
  expect((await entries.update(pk, "a", { add: { n: 1 } })).n).toBe(2);
  await expect(entries.update(pk, "a", { set: { z: "" } })).rejects.toMatchObject({ name: "ItemTooLargeError" });
  const tooLarge = refusal("ValidationException", { message: "Item size has exceeded the maximum" });
  const refusing = () => openCollection(meeting(tooLarge, tooLarge));
  await expect(refusing().upsert(fresh(), "a", { add: { n: 1 } })).rejects.toThrow("Item size has exceeded");
  await expect(openCollection(meeting(tooLarge)).put(fresh(), { id: "a" }, { ifAbsent: true })).rejects.toThrow(
    "Item size",
  );
});

test("an entry that is exactly 400 KB with its id keeps the id", async () => {
  const [pk, entry] = [fresh(), { id: "a", text: "" }];
  const stored = { ...entry, pk, sk: sortKeyOf("a"), _tk_rev: "+12345678901" };
  entry.text = "x".repeat(400 * 1024 - measureItem(stored).bytes);
  await expect(
    openCollection(meeting(FAULTS["timeout after"])).put(pk, entry, { ifAbsent: true }),
  ).resolves.toBeUndefined();
});

test("an entity's add that another has followed gives none of the other's result, and a lone one gives its own", async () => {
  const open = (client) => new SplitEntities({ ...TABLE, client, name: "shop", parts: ["serial"] });
  const next = (client) => open(client).update("a", "serial", { add: { last: 1 }, set: { by: "us" } });
  await open(meeting()).put("a", "serial", { last: 0 });
  expect(await next(meeting(losing(() => next(meeting()))))).toEqual({ by: "us" });
  expect(await next(meeting(FAULTS["lost reply"]))).toEqual({ last: 3, by: "us" });
});

test("a result holds no value that a writer without ids has set since", async () => {
  const key = await present();
  const { pk, sk } = await calm.get(key, "e");
  const overwrite = () =>
    table("UpdateItem", {
      TableName: "app",
      Key: { pk: { S: pk }, sk: { S: sk } },
      AttributeUpdates: { n: { Value: { N: "99" } } },
    });
  const result = await openCollection(meeting(losing(overwrite))).upsert(key, "e", { set: { n: 2, status: "x" } });
  expect(result).toEqual({ pk, sk, id: "e", n: 2, status: "x" });
});

test("a sharded item is known by its own time, even after a timeout", async () => {
  const open = (fault) =>
    new ShardedKeys({ ...TABLE, client: meeting(undefined, fault), name: "r", sortBy: "at", shards: 2 });
  await open(FAULTS["timeout after"]).put(fresh(), { at: 1 });
  await open(FAULTS["timeout after"]).putMany(fresh(), [{ at: 1 }]);
  await expect(open(FAULTS["late request"]).put(fresh(), { at: 1 })).rejects.toMatchObject({ mayStillLand: true });
});

test("a write that only one copy of can land is sent again after a timeout, and stays in doubt if that fails", async () => {
  const remove = async (...faults) => {
    const open = (client) => new ShardedKeys({ ...TABLE, client, name: "r", sortBy: "at", shards: 1 });
    const key = fresh();
    await open(meeting()).put(key, { at: 1 });
    await open(meeting(...faults)).delete(key, { at: 1 });
    return open(meeting()).get(key, { at: 1 });
  };
  expect([await remove(FAULTS["late request"]), await remove(FAULTS["timeout after"])]).toEqual([undefined, undefined]);
  await expect(remove(FAULTS["late request"], refusal("AccessDeniedException"))).rejects.toMatchObject({
    mayStillLand: true,
  });
});

test("a client that resends by itself is not told that its own add was refused", async () => {
  const twice = (apply) => apply().then(apply);
  expect((await openCollection(meeting(twice)).update(await present(), "e", { add: { n: 1 } })).n).toBe(2);
});

test.each([
  ["a throttle", async () => THROTTLED],
  ["a clash with a transaction", refusal("TransactionConflictException")],
  ["a clash with another region", refusal("ReplicatedWriteConflictException")],
  ...[{ syscall: "connect" }, { syscall: "getaddrinfo" }, { syscall: "write" }, { code: "ECONNREFUSED" }]
    .concat([{ message: "did not establish a connection" }, { message: "disconnected before secure TLS" }])
    .map((how) => [JSON.stringify(how), () => Promise.reject(Object.assign(timeout(), how))]),
])("a write is sent again after %s, with no read", async (_, fault) => {
  const client = meeting(fault, undefined, fault);
  await openCollection(client).upsert(fresh(), "e", { add: { n: 1 } });
  await openCollection(client).deleteMany(fresh(), ["e"]);
  expect(client.operations).toEqual(["UpdateItem", "UpdateItem", "BatchWriteItem", "BatchWriteItem"]);
});

test("a refusal of any other kind is the SDK's own error, and a broken pipe has ended", async () => {
  const put = (fault) => openCollection(meeting(fault)).put(fresh(), { id: "e" });
  await expect(put(refusal("AccessDeniedException"))).rejects.toMatchObject({ name: "AccessDeniedException" });
  const pipe = () => Promise.reject(Object.assign(brokenConnection(), { code: "EPIPE" }));
  await expect(put(pipe)).rejects.toMatchObject({ name: "UnknownOutcomeError", mayStillLand: false });
});

test("an outcome is unknown if the read that would show it fails", async () => {
  const client = memoryClient((operation) => (isWrite(operation) ? SERVER_ERROR : refusal("AccessDeniedException")()));
  const unknown = { name: "UnknownOutcomeError", cause: { name: "InternalServerError" } };
  await expect(openCollection(client).delete("k", "e")).rejects.toMatchObject(unknown);
  await expect(openCollection(client).deleteMany("k", ["e"])).rejects.toMatchObject({ cause: unknown });
});

describe("a transaction", () => {
  const add = (client, key, more) => transact(client, [calm.transaction.update(key, "e", { add: { n: 1 }, ...more })]);
  const inProgress = refusal("TransactionInProgressException");

  test.each([
    [cancelled("TransactionConflict"), cancelled("ThrottlingError"), cancelled("ProvisionedThroughputExceeded")],
    [FAULTS["timeout after"], ...Array(9).fill(inProgress)],
    [FAULTS["lost reply"], FAULTS["500 before"], FAULTS["late request"]],
  ])("is applied once through faults that pass: %#", async (...faults) => {
    const key = await present();
    await add(meeting(...faults), key);
    expect((await calm.get(key, "e")).n).toBe(2);
  });

  test.each([
    [Array(4).fill(FAULTS["500 before"]), false],
    [[FAULTS["lost reply"], refusal("AccessDeniedException")], false],
    [[FAULTS["late request"], ...Array(3).fill(FAULTS["500 before"])], true],
    [Array(18).fill(inProgress), true],
  ])("is unknown after faults that do not: %#", async (faults, mayStillLand) => {
    const message = expect.not.stringContaining("the same idempotencyKey");
    await expect(add(meeting(...faults), await present())).rejects.toMatchObject({ mayStillLand, message });
  });

  test("names the member that was refused, from the refusal alone, and passes any other error on", async () => {
    const [key, client] = [await present(), meeting()];
    const own = { Put: { TableName: "app", Item: { pk: { S: key }, sk: { S: "own" } } } };
    const members = [own, calm.transaction.put(key, { id: "e" }, { ifAbsent: true })];
    await expect(transact(client, members)).rejects.toMatchObject({ member: 1, reason: "exists" });
    expect(client.operations).toEqual(["TransactWriteItems"]);
    const denied = () => meeting(refusal("AccessDeniedException"));
    await expect(add(denied(), key)).rejects.toMatchObject({ name: "AccessDeniedException" });
    await expect(openCollection(denied(), { idempotent: true }).deleteMany(key, [1])).rejects.toMatchObject({
      inDoubt: [],
    });
  });

  test("takes a new token after a cancellation, which AWS may remember", async () => {
    const tokens = new Set();
    const clash = cancelled("TransactionConflict");
    await add(
      memoryClient(async (_, input) =>
        tokens.add(input.ClientRequestToken).size < 2 ? clash() : { status: 200, body: {} },
      ),
      "k",
    );
    expect(tokens.size).toBe(2);
  });

  test("is known by its id on an emulator that ignores tokens", async () => {
    const key = await present();
    let isFirst = true;
    const client = memoryClient(async (operation, { ClientRequestToken, ...input }) => {
      const reply = await table(operation, input);
      if (!isFirst) return reply;
      isFirst = false;
      throw brokenConnection();
    });
    await add(client, key);
    expect((await calm.get(key, "e")).n).toBe(2);
  });
});

describe("a batch", () => {
  const entries = (count) => Array.from({ length: count }, (_, id) => ({ id }));
  const failure = (client, key, count, options) =>
    openCollection(client)
      .putMany(key, entries(count), options)
      .catch((error) => error);
  const done = async () => ({ status: 200, body: {} });

  test("goes on past a call that got no answer, and doubts only its keys that the table does not show", async () => {
    const key = fresh();
    await calm.put(key, { id: 26 });
    const error = await failure(meeting(undefined, FAULTS["500 before"]), key, 130);
    const missing = (await calm.getMany(key, Array(130).keys())).flatMap((entry, id) => (entry ? [] : `${id}`));
    expect([missing.length, error.mayStillLand]).toEqual([24, false]);
    expect([error.inDoubt, error.unprocessed].map((keys) => keys.map((one) => calm.idOf(one)))).toEqual([
      missing,
      missing,
    ]);
  });

  test("says that it may still land if any of its calls may", async () => {
    const error = await failure(meeting(FAULTS["500 before"], FAULTS["late request"]), fresh(), 26);
    expect(error).toMatchObject({ mayStillLand: true, cause: { mayStillLand: true } });
  });

  test("stops in an outage, but not for doubts between which calls succeed", async () => {
    const flaky = (failsAt) => {
      let calls = 0;
      return memoryClient(async (operation) => (isWrite(operation) && failsAt(calls++) ? SERVER_ERROR : done()));
    };
    const { inDoubt, unprocessed } = await failure(
      flaky(() => true),
      "k",
      500,
    );
    expect([inDoubt.length >= 250 && inDoubt.length <= 325, unprocessed.length]).toEqual([true, 500]);
    expect(
      (
        await failure(
          flaky((call) => call % 4 === 0),
          "k",
          1500,
        )
      ).unprocessed,
    ).toHaveLength(375);
  });

  test("stops at an abort", async () => {
    const stop = new AbortController();
    const client = memoryClient(() => new Promise(() => stop.abort()));
    const { inDoubt, unprocessed } = await failure(client, "k", 200, { signal: stop.signal });
    expect([inDoubt.length <= 100, unprocessed.length]).toEqual([true, 200]);
  });

  test("is the SDK's to resend with resendUnanswered, and an add is not", async () => {
    const open = () => openCollection(meeting(FAULTS["late request"]), { resendUnanswered: true });
    await open().putMany(fresh(), entries(1));
    await expect(open().upsert(fresh(), "e", { add: { n: 1 } })).rejects.toMatchObject({ mayStillLand: true });
  });

  test("of a feed's items is sent again once it has ended", async () => {
    const client = meeting(FAULTS["500 before"]);
    await new Feeds({ ...TABLE, client, name: "n", random: () => 1 }).add(fresh(), { id: "a", time: 1, data: 1 });
    expect(client.operations.filter(isWrite)).toEqual(["BatchWriteItem", "BatchWriteItem"]);
  });

  test("of deleteAll is sent again once it has ended, and fails the call while it may still land", async () => {
    const key = await present();
    await expect(openCollection(meeting(FAULTS["late request"])).deleteAll(key)).rejects.toMatchObject({
      mayStillLand: true,
    });
    await openCollection(meeting(FAULTS["500 before"])).deleteAll(key);
    expect(await calm.get(key, "e")).toBeUndefined();
  });
});
