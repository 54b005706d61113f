import { expect, test } from "vitest";
import { ConflictError, SplitEntities } from "../../../client";
import { patternWorld, readPages, through } from "../../support/pattern-world";

// dynalite has no transactions. What needs real ones is in test/e2e/patterns.
const DECLARATION = {
  parts: ["summary", "inventory"],
  lists: {
    pages: { sortBy: "number" },
    reviews: { sortBy: "at", id: "author", count: { part: "summary", field: "reviewCount" } },
  },
};

async function start() {
  const world = await patternWorld(DECLARATION);
  return { ...world, products: new SplitEntities(world.options) };
}

test("parts are written and read alone, together or whole", async () => {
  const { products } = await start();
  await products.put("p", "summary", { name: "Lamp" });
  await products.put("p", "inventory", { stock: 2, bin: "A", old: true });
  await products.append("p", "pages", { number: 1 });
  const update = {
    add: { stock: -1 },
    set: { "odd.name": "x" },
    remove: ["old"],
    expect: { bin: "A", gone: undefined },
  };
  const inventory = { stock: 1, bin: "A", "odd.name": "x" };
  expect(await products.update("p", "inventory", update)).toEqual(inventory);
  expect(await products.get("p", "inventory")).toEqual(inventory);
  const parts = { summary: { name: "Lamp", reviewCount: 0 }, inventory };
  expect(await products.getParts("p", ["summary", "inventory"], { consistency: "strong" })).toEqual(parts);
  expect(await products.getAll("p", { consistency: "eventual" })).toEqual({
    ...parts,
    pages: [{ number: 1 }],
    reviews: [],
  });
  expect(await products.getAll("absent", { consistency: "eventual" })).toBeUndefined();
});

test("numbered entries sort as numbers, and the latest come first at any page size", async () => {
  const { products } = await start();
  const numbers = [100, 10, 9, 2.5, 2, 0, -3, -20];
  for (const number of numbers.toSorted()) await products.append("p", "pages", { number });
  await products.put("p", "inventory", {});
  for (const limit of [1, 3, 8, 9]) {
    const entries = await readPages((cursor) => products.latest("p", "pages", { limit, cursor }));
    expect(entries.map(({ number }) => number)).toEqual(numbers);
  }
});

test("a write whose condition fails says which, and changes nothing", async () => {
  const { products } = await start();
  const sell = () => products.update("p", "inventory", { add: { stock: -1 }, atLeast: { stock: 1 } });
  await expect(products.update("p", "inventory", { set: { a: 1 } })).rejects.toThrow(
    'Cannot change "p" in test: its part inventory does not exist.',
  );
  await products.put("p", "inventory", { stock: 1 });
  await sell();
  await expect(sell()).rejects.toThrow(ConflictError);
  await products.append("p", "pages", { number: 1, text: "first" });
  await expect(products.append("p", "pages", { number: 1 })).rejects.toThrow('pages with number "1" already exists');
  expect(await products.get("p", "inventory")).toEqual({ stock: 0 });
  expect((await products.latest("p", "pages")).items).toEqual([{ number: 1, text: "first" }]);
});

test("an expired record is absent to reads and writes alike", async () => {
  const { products, clock } = await start();
  const expiresAt = new Date(clock.nowMs + 1000);
  await products.put("p", "inventory", { stock: 1, expiresAt });
  await products.append("p", "pages", { number: 1, expiresAt });
  clock.nowMs += 2000;
  expect(await products.getAll("p", { consistency: "strong" })).toBeUndefined();
  await expect(products.update("p", "inventory", { add: { stock: 1 } })).rejects.toThrow("does not exist");
  await products.append("p", "pages", { number: 1 });
  expect((await products.latest("p", "pages")).items).toEqual([{ number: 1 }]);
});

test("a transaction that clashes with another, or is throttled, is sent again", async () => {
  const { options } = await start();
  const codes = ["TransactionConflict", "ThrottlingError"];
  const clashing = through(options, async () => {
    const Code = codes.shift();
    if (Code) throw Object.assign(new Error("cancelled"), { CancellationReasons: [{ Code: "None" }, { Code }] });
    return {};
  });
  await new SplitEntities(clashing).append("p", "reviews", { at: 1, author: "ana" });
  expect(codes).toEqual([]);
});

const review = (at) => ({ op: "append", list: "reviews", entry: { at, author: "ana" } });

test.each([
  [[{ op: "put", part: "sumary", value: {} }], /^part is "sumary", which was not declared. Use one of: summary, inv/],
  [[{ op: "upsert", part: "summary" }], /^op is "upsert"/],
  [[{ op: "update", part: "summary", set: { reviewCount: 9 } }], /^reviewCount is a list's count/],
  [[{ op: "update", part: "inventory" }], /^changes is empty/],
  [[{ op: "update", part: "inventory", add: { stock: "1" } }], /^add.stock is not a number/],
  [[{ op: "update", part: "inventory", set: { a: 1 }, remove: ["a"] }], /^a is changed twice/],
  [
    [{ op: "update", part: "inventory", add: { stock: -1 }, atleast: { stock: 1 } }],
    /^atleast is not an option here. Did you mean atLeast/,
  ],
  [[{ op: "put", part: "inventory", value: {}, add: { stock: 1 } }], /^add is not an option here/],
  [[{ ...review(1), expect: { at: 1 } }], /^expect is not an option here/],
  [[{ op: "update", part: "inventory", add: { stock: -1 }, atLeast: { stock: undefined } }], /^atLeast.stock is undef/],
  [
    [{ op: "update", part: "inventory", add: { stock: -1 }, expect: new Map([["stock", 1]]) }],
    /^expect is of type Map/,
  ],
  [[{ op: "update", part: "inventory", add: { stock: -1 }, set: null }], /^set is null. Give a plain object/],
  [[{ op: "put", part: "summary", value: null }], /^value is null. Give a plain object/],
  [[{ op: "delete", part: "summary" }], /^summary holds a list's count/],
  [[{ op: "put", part: "summary", value: { expiresAt: 2e9 } }], /^expiresAt is the TTL, and an expiry would leave/],
  [[review(1), review(1)], /^changes touch one part or entry twice/],
  [Array.from({ length: 100 }, (_, at) => review(at)), /^changes touch 101 records/],
])("a bad change is refused before any request (%#)", async (changes, message) => {
  const options = through((await start()).options, () => expect.unreachable("a request was sent"));
  await expect(new SplitEntities(options).change("p", changes)).rejects.toThrow(message);
});

test.each([
  [{ lists: { summary: { sortBy: "n" } } }, /^lists.summary has the name of a part/],
  [{ lists: { log: {} } }, /^lists.log.sortBy is of type undefined/],
  [{ lists: { log: { sortBy: "n", count: { part: "parent", field: "n" } } } }, /^part is "parent"/],
  [{ parts: "summary" }, /^parts is not a list/],
])("the declaration %j is refused", async (wrong, message) => {
  const { options } = await start();
  expect(() => new SplitEntities({ ...options, ...wrong })).toThrow(message);
});

test("a delete also removes the parts and lists that another release declared", async () => {
  const { options, products, records } = await start();
  const other = new SplitEntities({ ...options, parts: ["address"], lists: { orders: { sortBy: "n" } } });
  await other.put("p", "address", { street: "High" });
  await other.append("p", "orders", { n: 1 });
  await products.put("p", "inventory", { stock: 1 });
  await products.delete("p");
  expect(await records()).toEqual([]);
});
