import { beforeAll, expect, test } from "vitest";
import { ConflictError, SplitEntities } from "../../../client";
import { atEveryStep, FAULTS, interleave, patternWorld, seededRandom, through } from "../../support/pattern-world";
import { client, newTable } from "./place";

let world;
let products;
beforeAll(async () => {
  world = await patternWorld({
    client,
    table: await newTable(),
    parts: ["summary", "inventory", "details"],
    lists: {
      reviews: { sortBy: "at", id: "author", count: { part: "summary", field: "reviewCount" } },
      photos: { sortBy: "n", count: { part: "summary", field: "photoCount" } },
      notes: { sortBy: "n" },
    },
  });
  products = new SplitEntities(world.options);
});

const review = (at, op = "append") => ({ op, list: "reviews", entry: { at, author: "ana" } });
const create = (id, reviews = 0) =>
  products.change(id, [
    { op: "put", part: "summary", value: { name: "Lamp", sold: 0 } },
    { op: "put", part: "inventory", value: { stock: 2 } },
    ...Array.from({ length: reviews }, (_, at) => review(at)),
  ]);
const SALE = [
  { op: "update", part: "summary", add: { sold: 1 } },
  { op: "update", part: "inventory", add: { stock: -1 }, atLeast: { stock: 1 } },
];

/** The stored count, which `getAll` does not show, beside the number of entries. */
async function counts(id) {
  const stored = (await products.get(id, "summary", { consistent: true }))?.reviewCount ?? 0;
  return [stored, (await products.latest(id, "reviews", { limit: 1000, consistent: true })).items.length];
}

test("a change is made whole or not at all, and names the step that failed", async () => {
  await create("sold out");
  for (let i = 0; i < 2; i++) await products.change("sold out", SALE);
  await expect(products.change("sold out", [review(1), ...SALE])).rejects.toThrow(
    'Cannot change "sold out" in test: its part inventory is not as expected.',
  );
  expect(await products.getAll("sold out")).toEqual({
    summary: { name: "Lamp", sold: 2, reviewCount: 0, photoCount: 0 },
    inventory: { stock: 0 },
    reviews: [],
    photos: [],
    notes: [],
  });
});

test("counts follow appends and removals, and outlast a put of their part", async () => {
  await create("counted", 3);
  await products.change("counted", [
    review(0, "remove"),
    review(7),
    review(8),
    { op: "replace", list: "reviews", entry: { at: 1, author: "ana", text: "edited" } },
    { op: "append", list: "photos", entry: { n: 1 } },
    { op: "update", part: "summary", set: { name: "Desk lamp" } },
  ]);
  await products.put("counted", "summary", { name: "Old lamp", reviewCount: 99 });
  await expect(products.append("counted", "reviews", review(7).entry)).rejects.toThrow(ConflictError);
  await expect(products.change("counted", [review(0, "remove")])).rejects.toThrow("does not exist");
  expect(await products.getParts("counted", ["summary", "details"])).toEqual({
    summary: { name: "Old lamp", reviewCount: 4, photoCount: 1 },
  });
  expect(await counts("counted")).toEqual([4, 4]);
});

test("a counted entry needs its parent", async () => {
  await expect(products.append("absent", "reviews", review(1).entry)).rejects.toThrow("summary does not exist");
  expect(await products.getAll("absent")).toBeUndefined();
});

test("a delete that dies at any step leaves whole parts and true counts, and can be finished", async () => {
  const steps = await atEveryStep(FAULTS["dies before"], async (around, step) => {
    const id = `deleted at ${step}`;
    await create(id, 3);
    await products.append(id, "notes", { n: 1 });
    await new SplitEntities(through(world.options, around)).delete(id).catch(() => {});
    const [stored, entries] = await counts(id);
    expect(stored).toBe(entries);
    expect([0, 2]).toContain(Object.keys(await products.getParts(id, ["summary", "inventory"])).length);
    await products.delete(id);
    expect(await products.getAll(id)).toBeUndefined();
  });
  expect(steps).toBeGreaterThan(5);
});

test("writers, a deleter and a reader in any order never split a change or miscount a list", async () => {
  for (let seed = 0; seed < 12; seed++) {
    const id = `raced ${seed}`;
    await create(id, 1);
    const actor = (work) => (around) => work(new SplitEntities(through(world.options, around)));
    const results = await interleave(seededRandom(seed), [
      actor(async (own) => {
        for (const at of [1, 2, 3]) await own.append(id, "reviews", review(at).entry);
      }),
      actor((own) => own.change(id, SALE)),
      actor((own) => (seed % 2 ? own.delete(id) : own.put(id, "summary", { name: "New" }))),
      actor(async (own) => {
        for (let i = 0; i < 3 && seed % 2; i++) {
          const { summary, inventory } = await own.getParts(id, ["summary", "inventory"]);
          expect(summary && summary.sold + inventory.stock).toBe(inventory && 2);
        }
      }),
    ]);
    expect(results.filter(({ reason }) => reason && !(reason instanceof ConflictError))).toEqual([]);
    expect(await counts(id), `seed ${seed}`).toEqual(seed % 2 ? [0, 0] : [4, 4]);
  }
});

test("a list longer than a transaction is deleted", async () => {
  const own = new SplitEntities({ ...world.options, table: await newTable() });
  await own.put("long", "summary", {});
  for (const from of [0, 60])
    await own.change(
      "long",
      Array.from({ length: 60 }, (_, at) => review(from + at)),
    );
  await own.delete("long");
  expect(await own.getAll("long")).toBeUndefined();
});
