import { expect, test } from "vitest";
import { CursorError, Feeds, ItemTooLargeError, LargeValues, ShardedKeys, SplitEntities } from "../../../client";
import { noise, patternWorld, through } from "../../support/pattern-world";

function patterns(options) {
  return {
    entities: new SplitEntities({ ...options, parts: ["main"], lists: { log: { sortBy: "n" } } }),
    values: new LargeValues({ ...options, pieceBytes: 1024 }),
    sharded: new ShardedKeys({ ...options, shards: 2, sortBy: "n" }),
    feeds: new Feeds(options),
  };
}

test("every pattern, name and id on one table keeps to its own records, through a sweep", async () => {
  const world = await patternWorld();
  const places = [
    ["a", "b#c"],
    ["a#b", "c"],
    ["a", "b$23c"],
    ["a", "b"],
    ["a", "b#0"],
    ["a", "é"],
    ["a", "e\u0301"],
    ["a", "__proto__"],
  ].map(([name, id], mark) => ({ id, mark, ...patterns({ ...world.options, name }) }));
  for (const { id, mark, entities, values, sharded, feeds } of places) {
    await entities.put(id, "main", { mark });
    await values.put(id, noise(mark, 2000));
    await sharded.put(id, { n: 1, mark });
    await feeds.setInputs(id, [id]);
    await feeds.add(id, { id, time: 1, data: mark });
  }
  expect(await world.sweepNextDay()).toMatchObject({ kept: 16, removed: 0, held: 0 });
  for (const { id, mark, entities, values, sharded, feeds } of places) {
    expect(await entities.getAll(id)).toEqual({ main: { mark }, log: [] });
    expect((await values.get(id)).value.equals(noise(mark, 2000))).toBe(true);
    expect((await sharded.query(id)).items).toEqual([{ n: 1, mark }]);
    expect((await feeds.read(id)).items).toEqual([{ id, time: 1, input: id, data: mark }]);
  }
});

test("a cursor is refused by every other key and pattern", async () => {
  const { entities, sharded, feeds } = patterns((await patternWorld()).options);
  const reads = [];
  for (const id of ["mine", "yours"]) {
    await feeds.setInputs(id, [id]);
    for (const n of [1, 2]) {
      await entities.append(id, "log", { n });
      await sharded.put(id, { n });
      await feeds.add(id, { id: "item", time: n, data: null });
    }
    reads.push(
      (page) => entities.latest(id, "log", page),
      (page) => sharded.query(id, page),
      (page) => feeds.read(id, page),
    );
  }
  for (const read of reads) {
    const { cursor } = await read({ limit: 1 });
    expect((await read({ cursor })).items).toHaveLength(1);
    for (const other of reads.filter((one) => one !== read))
      await expect(other({ cursor })).rejects.toThrow(CursorError);
  }
});

test("an oversized item is refused before any request, naming its largest attributes", async () => {
  const options = through((await patternWorld()).options, () => expect.unreachable("a request was sent"));
  const { entities, values, sharded, feeds } = patterns(options);
  const item = { n: 1, body: "x".repeat(410 * 1024) };
  for (const write of [
    entities.put("id", "main", item),
    entities.update("id", "main", { set: item }),
    entities.append("id", "log", item),
    sharded.put("id", item),
    values.put("id", "small", { fields: item }),
  ]) {
    await expect(write).rejects.toThrow(/largest attributes are body \(419844\)/);
  }
  await expect(feeds.add("input", { id: "id", time: 1, data: item })).rejects.toThrow(ItemTooLargeError);
});

test.each([
  [{ sortKey: undefined }, /^table needs a string partitionKey and a string sortKey/],
  [{ partitionKeyType: "number" }, /^table needs a string partitionKey/],
  [{ client: undefined }, /^client is missing/],
  [{ metrics: true }, /^metrics is true. Give "log", false or a function/],
  [{ name: undefined }, /^name is of type undefined/],
])("the options %j are refused", async (wrong, message) => {
  const { options } = await patternWorld();
  expect(() => patterns({ ...options, ...wrong })).toThrow(message);
});

test("a field cannot overwrite a key or the pattern's own attributes", async () => {
  const { entities, sharded } = patterns((await patternWorld()).options);
  await expect(sharded.put("id", { n: 1, pk: "other" })).rejects.toThrow(/^pk cannot be a field/);
  await expect(entities.put("id", "main", { _tk_version: "x" })).rejects.toThrow(/^_tk_version cannot be a field/);
  await expect(entities.get(7, "main")).rejects.toThrow("id is of type number. Give a string, such as String(id).");
});

test("an instance of a class is refused, since its getters would not be stored", async () => {
  const options = through((await patternWorld()).options, () => expect.unreachable("a request was sent"));
  const { entities, values, sharded } = patterns(options);
  class Reading {
    get n() {
      return 1;
    }
  }
  for (const write of [
    () => entities.put("id", "main", new Reading()),
    () => entities.update("id", "main", { set: new Reading(), add: { plays: 1 } }),
    () => entities.append("id", "log", new Reading()),
    () => sharded.put("id", new Reading()),
    () => values.put("id", "small", { fields: new Reading() }),
  ]) {
    await expect(write()).rejects.toThrow("is of type Reading. Give a plain object.");
  }
});

test("a record that is sorted by nanoseconds can be named by what a read gave", async () => {
  const { entities, sharded } = patterns((await patternWorld()).options);
  const n = 1_798_761_600_123 * 1e6;
  await sharded.put("id", { n });
  await entities.append("id", "log", { n });
  const [item] = (await sharded.query("id")).items;
  expect((await sharded.query("id", { from: item.n, to: item.n })).items).toEqual([item]);
  await sharded.delete("id", item);
  await entities.change("id", [{ op: "remove", list: "log", entry: (await entities.latest("id", "log")).items[0] }]);
  expect([(await sharded.query("id")).items, await entities.getAll("id")]).toEqual([[], undefined]);
  await expect(sharded.put("id", { n: item.n + 1n })).rejects.toThrow(/^n is of type bigint/);
});

test("what is not a list is refused, and never taken for an empty one", async () => {
  const { entities, sharded } = patterns((await patternWorld()).options);
  async function* later() {
    yield { n: 1 };
  }
  for (const wrong of [{ n: 1 }, later(), Promise.resolve([{ n: 1 }])]) {
    await expect(sharded.putMany("id", wrong)).rejects.toThrow("items is not a list");
  }
  for (const wrong of [undefined, "main"]) {
    await expect(entities.getParts("id", wrong)).rejects.toThrow("parts is not a list");
  }
});
