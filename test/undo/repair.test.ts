import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it, vi } from "vitest";
import { AdaptiveRate } from "../../runtime/adaptive-rate";
import { FakeAccount, HOUR, START_MS } from "./fake-account";
import { failure, fromWire } from "./memory-table";
import { runUndo, windowSource } from "./run-undo";

const scratch = mkdtempSync(join(tmpdir(), "tablekeeper-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const ID = '{"S":"a"}';
const item = (numbers) =>
  numbers &&
  fromWire({
    pk: { S: "a" },
    ...Object.fromEntries(Object.entries(numbers).map(([name, n]) => [name, { N: `${n}` }])),
  });

/** One item that the window changed. `first[operation](pass)` answers the first request of that kind. */
function oneItem(before, after) {
  const account = new FakeAccount();
  account.write(0, item({}), item(before));
  account.write(START_MS, item({}), item(after));
  const root = mkdtempSync(join(scratch, "run-"));
  const undo = (first = {}, options = {}) => {
    const answer = (operation, input) => {
      const pass = () => account.answer(operation, input);
      const inFront = first[operation];
      delete first[operation];
      return inFront ? inFront(pass) : pass();
    };
    return runUndo(account, { root, source: windowSource(START_MS, START_MS + HOUR), answer, ...options });
  };
  return {
    account,
    undo,
    set: (numbers) => account.table.set(ID, item(numbers)),
    now: () => account.table.items.get(ID),
  };
}

describe("a write that adds an attribute just before our delete", () => {
  it("is put back with its item, also by the next run if this one ends first", async () => {
    const { undo, set, now } = oneItem(undefined, { n: 1 });
    const DeleteItem = (pass) => set({ n: 1, late: 2 }) ?? pass();
    await expect(undo({ DeleteItem, PutItem: () => failure("AccessDeniedException") })).rejects.toThrow("AccessDenied");
    expect(now()).toBeUndefined();
    set({ n: 5 });
    expect((await undo()).conflicts).toMatchObject([{ reason: "changed-since" }]);
    expect(now()).toEqual(item({ n: 5, late: 2 }));
  });

  it("stops the delete, if any exported item has that attribute", async () => {
    const { account, undo, set, now } = oneItem(undefined, { n: 1 });
    const other = fromWire({ pk: { S: "b" } });
    account.write(0, other, new Map([...other, ["late", '{"NULL":true}']]));
    account.write(START_MS, other, undefined);
    await undo({ DeleteItem: (pass) => set({ n: 1, late: 2 }) ?? (pass() && "cut") });
    expect(now()).toEqual(item({ n: 1, late: 2 }));
  });
});

describe("a write without an answer", () => {
  it("is reported with its key if it was a delete", async () => {
    const { files } = await oneItem(undefined, { n: 1 }).undo({ DeleteItem: (pass) => pass() && "cut" });
    expect(readFileSync(files.journal, "utf8")).toBe(`1 sent\n1 unseen {"pk":${ID}}\n`);
  });

  it("is not repeated on a counter that has risen to the window's value again", async () => {
    const { undo, set, now } = oneItem({ n: 5 }, { n: 6 });
    const { conflicts } = await undo({ UpdateItem: (pass) => pass() && (set({ n: 6 }) ?? "cut") });
    expect(conflicts).toMatchObject([{ reason: "unconfirmed" }]);
    expect((await undo({}, { skipUnconfirmed: true })).states).toMatchObject({ conflict: 1, unconfirmed: 0 });
    expect(now()).toEqual(item({ n: 6 }));
  });

  it("is repeated by the next run, but not once anything else in the item has changed", async () => {
    for (const [version, n] of [
      [1, 5],
      [2, 6],
    ]) {
      const { undo, set, now } = oneItem({ n: 5, version: 1 }, { n: 6, version: 1 });
      await undo({ UpdateItem: () => "cut" });
      set({ n: 6, version });
      await undo();
      expect(now()).toEqual(item({ n, version }));
    }
  });
});

it("writes no finished item again, and forgets a journal line that was cut", async () => {
  const { undo, set, now } = oneItem({ n: 1 }, undefined);
  const { files } = await undo();
  writeFileSync(files.journal, "1 sent\n1 und");
  await undo();
  expect(readFileSync(files.journal, "utf8")).toBe("1 sent\n1 shown\n");
  set(undefined);
  await undo();
  expect(now()).toBeUndefined();
});

it("does not make an item that was deleted since, to put back an attribute that the window removed", async () => {
  const { undo, set, now } = oneItem({ n: 1 }, {});
  set(undefined);
  expect((await undo()).conflicts).toMatchObject([{ reason: "deleted-since" }]);
  expect(now()).toBeUndefined();
});

it("does not put back a TTL that has passed since the plan was made", async () => {
  const expiresAt = Math.floor(Date.now() / 1000) + 600;
  const { account, undo, now } = oneItem({ expiresAt }, { n: 1 });
  account.ttlAttribute = "expiresAt";
  const clock = vi.spyOn(Date, "now");
  const { conflicts } = await undo({}, { onPlan: () => clock.mockReturnValue((expiresAt + 1) * 1000) });
  clock.mockRestore();
  expect(conflicts).toMatchObject([{ reason: "expired" }]);
  expect(now()).toEqual(item({ n: 1 }));
});

it("lists an item that DynamoDB cannot store, with its reason", async () => {
  const { undo } = oneItem({ n: 1 }, { n: 2 });
  const { conflicts } = await undo({ UpdateItem: () => failure("ValidationException", { message: "Too large" }) });
  expect(conflicts).toMatchObject([{ reason: "refused", message: "Too large" }]);
});

it.each([149, 150, 400])("undoes %i attributes of an item in one request", async (width) => {
  const wide = (n) => Object.fromEntries(Array.from({ length: width }, (_, i) => [`a${i}`, n]));
  for (const [before, after] of [
    [wide(1), wide(2)],
    [wide(1), {}],
    [undefined, wide(1)],
  ]) {
    const { account, undo, now } = oneItem(before, after);
    await undo();
    expect(now()).toEqual(item(before));
    expect(account.calls.filter((call) => /^(Update|Delete)Item/.test(call))).toHaveLength(1);
  }
});

describe("the rate", () => {
  it("is kept to, from the first write", () => {
    const rate = new AdaptiveRate(50);
    expect([1, 4, 1].map((units) => rate.waitMs(units, 0))).toEqual([0, 20, 100]);
  });

  // Only a lower bound on the time is asserted, which a busy machine cannot break.
  it("holds a write back after a throttle, and the write is then made", async () => {
    const { undo, now } = oneItem({ n: 1 }, { n: 2 });
    let throttles = 0;
    const first = { UpdateItem: throttle };
    function throttle() {
      if (++throttles < 2) first.UpdateItem = throttle;
      return failure("ProvisionedThroughputExceededException");
    }
    const startMs = performance.now();
    await undo(first);
    expect(performance.now() - startMs).toBeGreaterThan(175);
    expect(now()).toEqual(item({ n: 1 }));
  });
});
