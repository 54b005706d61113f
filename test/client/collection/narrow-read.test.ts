import { afterAll, beforeAll, expect, test } from "vitest";
import { Collection } from "../../../client";
import { startDynalite } from "../../support/dynalite";

const NOW = 1_800_000_000;
const INDEXES = {
  "by-rank": { partitionKey: ["pk"], sortKey: ["rank"], projection: "all" },
  "by-provider": { partitionKey: ["pk"], sortKey: ["provider"], projection: ["rank"] },
  "by-tag": { partitionKey: ["pk"], sortKey: ["tag"], projection: ["rank", "expiresAt"] },
  "by-expiry": { partitionKey: ["pk"], sortKey: ["expiresAt"], projection: [] },
};
const entries = Array.from({ length: 100 }, (_, rank) => ({
  id: `title-${rank}`,
  rank,
  provider: rank % 2 ? "prime" : "plex",
  tag: new Uint8Array([rank]),
  expiresAt: rank >= 10 && rank < 50 ? NOW - 1 : NOW + 1,
}));
const liveRanks = entries.filter(({ expiresAt }) => expiresAt > NOW).map(({ rank }) => rank);
const ranksOf = ({ items }) => items.map(({ rank }) => rank);
let db;

function open(options = {}) {
  const calls = [];
  const send = (command, sendOptions) => {
    calls.push(command.input.RequestItems ? "batch" : "query");
    return db.client.send(command, sendOptions);
  };
  const keys = { partitionKey: "pk", sortKey: "sk", id: "id", ttl: "expiresAt", timestamp: "at", indexes: INDEXES };
  const progress = new Collection({
    client: { send },
    table: "progress",
    ...keys,
    nowMs: () => NOW * 1000,
    ...options,
  });
  return Object.assign(progress, { calls });
}

beforeAll(async () => {
  db = await startDynalite();
  const types = { pk: "S", sk: "S", rank: "N", provider: "S", tag: "B", expiresAt: "N" };
  await db.createTable("progress", "pk", "sk", {
    AttributeDefinitions: Object.entries(types).map(([AttributeName, AttributeType]) => ({
      AttributeName,
      AttributeType,
    })),
    GlobalSecondaryIndexes: Object.entries(INDEXES).map(([IndexName, { sortKey, projection }]) => ({
      IndexName,
      KeySchema: [
        { AttributeName: "pk", KeyType: "HASH" },
        { AttributeName: sortKey[0], KeyType: "RANGE" },
      ],
      Projection:
        projection === "all" || projection.length === 0
          ? { ProjectionType: projection === "all" ? "ALL" : "KEYS_ONLY" }
          : { ProjectionType: "INCLUDE", NonKeyAttributes: projection },
    })),
  });
  await open().putMany("p", entries);
  await open().deleteIfNewer("p", "deleted", 1);
});
afterAll(() => db.stop());

test.each([
  [7, [7]],
  [{ between: [8, 51] }, [8, 9, 50, 51]],
  [{ gt: 97 }, [98, 99]],
  [{ gte: 98 }, [98, 99]],
  [{ lt: 2 }, [0, 1]],
  [{ lte: 1 }, [0, 1]],
])("where rank is %j gives %j", async (rank, ranks) => {
  expect(ranksOf(await open().query("p", { index: "by-rank", where: { rank } }))).toEqual(ranks);
});

test.each([{}, { index: "by-rank" }, { index: "by-tag" }])(
  "a limit of 1 on 100 items is one request: %j",
  async (options) => {
    const progress = open({ nowMs: () => (NOW - 9) * 1000 });
    const { items, cursor } = await progress.query("p", { ...options, limit: 1 });
    expect([items.length, typeof cursor, progress.calls]).toEqual([1, "string", ["query"]]);
  },
);

test.each([
  ["by-rank", false, 11],
  ["by-rank", true, 17],
  ["by-tag", false, 12],
])("cursors on %s resume at the next item, also from the middle of a page", async (index, descending, limit) => {
  const pages = [];
  let cursor;
  do {
    const page = await open().query("p", { index, descending, limit, cursor });
    pages.push(ranksOf(page));
    cursor = page.cursor;
  } while (cursor);
  expect(pages.flat()).toEqual(descending ? liveRanks.toReversed() : liveRanks);
  expect(pages.slice(0, -1).map((page) => page.length)).toEqual(Array(pages.length - 1).fill(limit));
});

test("a long run of expired entries is crossed in few requests", async () => {
  const progress = open();
  expect(ranksOf(await progress.query("p", { index: "by-rank", where: { rank: { gte: 10 } }, limit: 1 }))).toEqual([
    50,
  ]);
  expect(progress.calls).toHaveLength(6);
});

test("a cursor works only for the read that gave it", async () => {
  const { cursor } = await open().query("p", { index: "by-rank", limit: 1 });
  const misuses = [
    ["other", { index: "by-rank", cursor }],
    ["p", { cursor }],
    ["p", { index: "by-rank", cursor: cursor.slice(0, -2) }],
  ];
  for (const [key, options] of misuses) await expect(open().query(key, options)).rejects.toThrow(/^cursor was altered/);
});

test.each([INDEXES, undefined])("an index that lacks the TTL still shows no expired entry", async (indexes) => {
  const progress = open({ indexes });
  const page = await progress.query("p", { index: "by-provider", where: { provider: { beginsWith: "pr" } } });
  expect(ranksOf(page).sort((a, b) => a - b)).toEqual(liveRanks.filter((rank) => rank % 2));
  expect(Object.keys(page.items[0]).sort()).toEqual(["pk", "provider", "rank", "sk"]);
  expect(progress.idOf(page.items[0])).toBe(`title-${page.items[0].rank}`);
});

test("an index of keys shows no tombstone, and `whole` fetches what it lacks", async () => {
  expect((await open().query("p", { index: "by-expiry" })).items).toHaveLength(liveRanks.length);
  const { items } = await open().query("p", { index: "by-tag", limit: 2, whole: true });
  expect(items).toMatchObject(entries.slice(0, 2));
});

test.each([
  [{ index: "by-rnak" }, /^index is "by-rnak".* Use one of: by-rank, /],
  [{ index: "by-rank", where: { rank: { gt: 1, lt: 5 } } }, /^where.rank is not a test/],
  [{ index: "by-rank", where: { rank: undefined } }, /^where.rank is undefined/],
  [{ limit: 0 }, /^limit is 0/],
])("%j is refused", async (options, message) => {
  await expect(open().query("p", options)).rejects.toThrow(message);
});

test("a cursor that lies outside the where is a CursorError", async () => {
  const progress = open();
  await progress.putMany("moved", entries.slice(0, 10));
  const { cursor } = await progress.query("moved", { index: "by-rank", limit: 2 });
  const next = progress.query("moved", { index: "by-rank", where: { rank: { gte: 5 } }, cursor });
  await expect(next).rejects.toMatchObject({ name: "CursorError" });
});

test.each([null, "", true, []])("%j as an index's key is refused before any entry is written", async (provider) => {
  const progress = open();
  await expect(progress.putMany("bad", [{ id: "a" }, { id: "b", provider }])).rejects.toThrow(/^provider is a key of/);
  expect(progress.calls).toEqual([]);
});
