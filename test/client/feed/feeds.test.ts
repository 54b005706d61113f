import { beforeAll, describe, expect, test } from "vitest";
import { ConflictError, Feeds, flushMetrics, RateLimitError } from "../../../client";
import { HOUR_MS, patternWorld, readPages, seededRandom, through } from "../../support/pattern-world";

const itemsOf = (prefix, count, timeOf = (i) => i) =>
  Array.from({ length: count }, (_, i) => ({ id: `${prefix}${i}`, time: timeOf(i), data: { n: i } }));
const ids = (items) => items.map(({ id }) => id);
const read = async (feeds, limit = 100) => ids(await readPages((cursor) => feeds.read("feed", { cursor, limit })));

async function start(settings) {
  const world = await patternWorld({ random: seededRandom(1), ...settings });
  return { ...world, feeds: new Feeds(world.options) };
}

describe("a feed of 500 items with one timestamp", () => {
  let world;
  let whole;
  beforeAll(async () => {
    world = await start({ feedLimits: { reconfigurationsPerHour: 100 } });
    for (const input of ["a", "b", "c", "d"])
      await world.feeds.add(
        input,
        itemsOf(input, 125, () => 7),
      );
    await world.feeds.setInputs("feed", ["a", "b", "c", "d"]);
    whole = await read(world.feeds, 1000);
  });

  test.each([1, 2, 3, 7, 25, 100, 249, 250, 499, 500, 501])("pages by %i with no repeat or gap", async (limit) => {
    expect(new Set(whole).size).toBe(500);
    let pages = 0;
    const items = await readPages((cursor) => ++pages && world.feeds.read("feed", { cursor, limit }));
    expect(ids(items)).toEqual(whole);
    expect(pages).toBe(Math.ceil(500 / limit));
  });

  test.each([7, 125, 499])("pages by %i across flips that keep its items", async (limit) => {
    let pages = 0;
    const items = await readPages(async (cursor) => {
      if ([1, 3].includes(pages++)) await world.feeds.addInput("feed", `empty ${limit} ${pages}`);
      return world.feeds.read("feed", { cursor, limit });
    });
    expect(ids(items)).toEqual(whole);
  });

  test("a cursor goes on in the new feed after the input of its own item is removed", async () => {
    const { items, cursor } = await world.feeds.read("feed", { limit: 130 });
    await world.feeds.removeInput("feed", items.at(-1).input);
    expect(ids((await world.feeds.read("feed", { cursor, limit: 500 })).items)).toEqual(whole.slice(250));
  });
});

test("a page is one Query once the pointer is cached, and an old pointer still gives a whole feed", async () => {
  const { feeds, options, clock } = await start();
  await feeds.add("a", itemsOf("a", 3));
  await feeds.add("b", itemsOf("b", 3));
  await feeds.setInputs("feed", ["a"]);
  const calls = [];
  const reader = new Feeds(through(options, (send, operation) => calls.push(operation) && send()));
  await Promise.all([reader.read("feed"), reader.read("feed")]);
  await feeds.setInputs("feed", ["b"]);
  expect(await read(reader, 2)).toEqual(["a2", "a1", "a0"]);
  expect(calls).toEqual(["GetItem", "Query", "Query", "Query", "Query"]);
  expect(await read(feeds)).toEqual(["b2", "b1", "b0"]);
  clock.nowMs += 10_000;
  expect(await read(reader)).toEqual(["b2", "b1", "b0"]);
});

test("a feed shows exactly its newest maxItems after every add, and stores not many more", async () => {
  const { feeds, census } = await start({ feedLimits: { maxItems: 30 } });
  await feeds.setInputs("feed", ["a"]);
  const items = itemsOf("a", 90);
  for (const [i, item] of items.entries()) {
    await feeds.add("a", item);
    if (i % 7 === 0) expect(await read(feeds, 8)).toEqual(ids(items.slice(Math.max(0, i - 29), i + 1)).reverse());
  }
  const { feeditems, input } = await census();
  expect(Math.max(feeditems, input)).toBeLessThan(45);
});

test("a rebuild keeps the newest maxItems of all inputs, however lopsided they are", async () => {
  const { feeds, census } = await start({ feedLimits: { maxItems: 40 } });
  const quiet = Array.from({ length: 9 }, (_, i) => `quiet${i}`);
  for (const input of quiet) await feeds.add(input, itemsOf(input, 3));
  await feeds.add(
    "loud",
    itemsOf("loud", 60, (i) => 100 + i),
  );
  await feeds.setInputs("feed", [...quiet, "loud"]);
  expect(await read(feeds)).toEqual(ids(itemsOf("loud", 60).slice(20)).reverse());
  expect((await census()).feeditems).toBe(40);
});

test("of a batch that is longer than a feed, only what can be shown is written", async () => {
  const { options } = await start({ feedLimits: { maxItems: 10 } });
  let writes = 0;
  const feeds = new Feeds(
    through(options, (send, _, { RequestItems }) => {
      writes += RequestItems?.app.length ?? 0;
      return send();
    }),
  );
  await feeds.add("a", itemsOf("a", 300));
  expect(writes).toBe(10);
  await feeds.setInputs("feed", ["a"]);
  expect(await read(feeds)).toEqual(ids(itemsOf("a", 300).slice(-10)).reverse());
});

test("an item reaches every feed that has its input, and no feed that dropped it", async () => {
  const { feeds } = await start();
  for (const feed of ["feed", "other", "dropped"]) await feeds.setInputs(feed, ["a"]);
  await feeds.removeInput("dropped", "a");
  await feeds.add("a", { id: "x", time: new Date(5), data: { title: "T" } });
  const pages = await Promise.all(["feed", "other", "dropped", "absent"].map((feed) => feeds.read(feed)));
  const entry = { id: "x", time: 5, input: "a", data: { title: "T" } };
  expect(pages.map(({ items }) => items)).toEqual([[entry], [entry], [], []]);
});

test("of two changes at once, one wins and the other is told so", async () => {
  const { feeds } = await start();
  await feeds.setInputs("feed", ["a"]);
  const results = await Promise.allSettled([feeds.addInput("feed", "b"), feeds.addInput("feed", "c")]);
  const loser = results.findIndex(({ reason }) => reason instanceof ConflictError);
  expect(results[loser].reason.message).toMatch('Another change to the feed "feed" in test got there first');
  expect(results[1 - loser].status).toBe("fulfilled");
  expect((await feeds.describe("feed")).inputs).toEqual(["a", loser === 0 ? "c" : "b"]);
});

test("the last version is restored with what arrived since, even after it was collected", async () => {
  const { feeds, sweepNextDay } = await start();
  await feeds.setInputs("feed", ["a"]);
  await expect(feeds.restore("feed")).rejects.toThrow("There is no earlier version");
  await feeds.add("a", { id: "before", time: 1, data: null });
  await feeds.removeInput("feed", "a");
  await feeds.add("a", { id: "since", time: 2, data: null });
  expect(await sweepNextDay()).toMatchObject({ kept: 1, removed: 1 });
  await feeds.restore("feed");
  expect(await read(feeds)).toEqual(["since", "before"]);
});

test("the rate limit is shared by processes, says when it lifts, and ignores changes that change nothing", async () => {
  const { options, clock, census } = await start({ feedLimits: { reconfigurationsPerHour: 2 } });
  const add = (input) => new Feeds(options).addInput("feed", input);
  await add("a");
  clock.nowMs += 600_000;
  await add("b");
  await add("a");
  const before = await census();
  const refusal = await add("c").catch((error) => error);
  expect([refusal.constructor, refusal.retryAfterSeconds, await census()]).toEqual([RateLimitError, 3000, before]);
  clock.nowMs += HOUR_MS - 600_000;
  await add("c");
});

test("only a rebuild that breaks off counts as a failure", async () => {
  const batches = [];
  const { feeds, options } = await start({
    feedLimits: { reconfigurationsPerHour: 2 },
    metrics: (batch) => batches.push(batch),
  });
  await feeds.addInput("feed", "a");
  const broken = through(options, (send, operation) =>
    operation === "Query" ? Promise.reject(new Error("down")) : send(),
  );
  await expect(new Feeds(broken).addInput("feed", "b")).rejects.toThrow("down");
  await expect(feeds.addInput("feed", "b")).rejects.toThrow(RateLimitError);
  flushMetrics();
  expect(batches[0].metrics.FeedRebuildFailures.values).toEqual([1]);
  expect(batches[0].metrics.FeedRebuildTime.values).toHaveLength(1);
});

test("a feed takes 50 inputs, and bad items are refused by name", async () => {
  const { feeds } = await start();
  await feeds.setInputs("feed", ids(itemsOf("input", 50)));
  await expect(feeds.addInput("feed", "one more")).rejects.toThrow("inputs would be 51, and a feed takes 50");
  await expect(feeds.setInputs("feed", "abc")).rejects.toThrow(/^inputs is not a list/);
  await expect(feeds.add("a", { id: "x", time: "2027", data: 1 })).rejects.toThrow(/^time is not a time/);
  await expect(feeds.add("a", { time: 1, data: 1 })).rejects.toThrow(/^id is of type undefined/);
});

test("deleting a feed and clearing its input leaves nothing after a sweep", async () => {
  const { feeds, census, sweepNextDay } = await start();
  await feeds.add("a", itemsOf("a", 30));
  await feeds.setInputs("feed", ["a"]);
  await feeds.delete("feed");
  await feeds.clearInput("a");
  await sweepNextDay();
  expect(await census()).toEqual({});
});
