import { expect, test } from "vitest";
import { Collection, sortKeyOf } from "../../../client";
import { directClient, queryModel } from "../../support/query-server";
import stored from "./fixtures/items.json";

const names = {
  table: "progress",
  partitionKey: "pk",
  sortKey: "sk",
  id: "id",
  ttl: "expiresAt",
  timestamp: "at",
  tombstoneSeconds: 604_800,
};
const open = (client) => new Collection({ client, ...names, metrics: false, nowMs: () => 1_800_000_000_000 });

test("a sort key starts with the MurmurHash3 of the id's UTF-8 bytes", () => {
  // Published test vectors of MurmurHash3 x86 32-bit with seed 0, then an id that is not ASCII and a number.
  expect(["", "hello", "The quick brown fox jumps over the lazy dog", "é😀", 7].map(sortKeyOf)).toEqual([
    "00000000#",
    "248bfa47#hello",
    "2e4ff723#The quick brown fox jumps over the lazy dog",
    "dba66b08#é😀",
    "23ea8628#7",
  ]);
});

test("writes make the pinned items", async () => {
  const client = directClient(() => ({ body: {} }));
  await open(client).put("kim", { id: "hello", position: 3, expiresAt: new Date(1_800_000_000_500) });
  await open(client).putMetadata("kim", { owner: "Kim" });
  await open(client).deleteIfNewer("kim", "gone", 17);
  expect(client.calls.map(({ Item }) => Item)).toEqual([stored.entry, stored.metadata, stored.tombstone]);
});

test("the pinned items are read", async () => {
  const { items } = await open(directClient(queryModel(Object.values(stored)))).readAll("kim");
  expect(items).toEqual([
    { pk: "kim", sk: "#metadata", owner: "Kim" },
    { pk: "kim", sk: "248bfa47#hello", id: "hello", position: 3, expiresAt: 1_800_000_001 },
    { pk: "kim", sk: stored.migratedEntry.sk.S, id: "moved" },
  ]);
});
