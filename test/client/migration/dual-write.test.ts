import { UpdateItemCommand } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import { FormatError, InvalidInputError, MigratingCollection, SecondWriteError } from "../../../client";
import { entries, FORMAT, failure, intercepted, pack, useMigrations } from "../../support/migration";

const create = useMigrations();

const failing = (m, table) =>
  intercepted(m.client, (call, send) =>
    call.table === table && /Put|Update/.test(call.operation) ? Promise.reject(failure("InternalServerError")) : send(),
  );

describe("a dual write", () => {
  it("leaves a hidden tombstone for a delete, and for an entry that the old item drops", async () => {
    const m = await create({ join: (list) => pack(list.slice(-3)) });
    await m.seed("p", entries(3));
    await m.dualWrite();
    await m.app().put("p", { id: "new" });
    await m.app().delete("p", "e2");
    const tombstones = (await m.scan(m.tables.new)).filter((item) => item._tk_deleted);
    expect(tombstones.map(({ sk }) => sk.slice(9)).sort()).toEqual(["e0", "e2"]);
    expect(tombstones.map(({ expiresAt }) => expiresAt)).toEqual([undefined, undefined]);
    expect(await m.newEntries("p")).toEqual([{ id: "new" }]);
    expect(await m.journal()).toEqual([]);
  });

  it("keeps the old item's other attributes, and adds no key to its entries", async () => {
    const m = await create();
    await m.put(m.tables.old, { profile: "p", owner: "ada", ...pack(entries(2)) });
    await m.dualWrite();
    const app = m.app();
    await app.put("p", { ...(await app.get("p", "e0")), position: 9 });
    const [item] = await m.scan(m.tables.old);
    expect(item.owner).toBe("ada");
    expect(FORMAT.split(item)).toEqual([{ id: "e0", position: 9, at: 1000 }, entries(2)[1]]);
  });

  it("loses no update when several applications write one profile at once, whatever their clocks say", async () => {
    const m = await create();
    await m.dualWrite();
    const apps = [0, 3_600_000, -3_600_000].map((skewMs) => m.app({ nowMs: () => m.nowMs() + skewMs }));
    await Promise.all(entries(15).map((entry, i) => apps[i % 3].put("p", entry)));
    for (const [position, app] of apps.entries()) await app.put("p", { id: "e0", position });
    expect(await m.oldEntries("p")).toHaveLength(15);
    expect((await m.newEntries("p"))[0]).toEqual({ id: "e0", position: 2 });
    await m.expectEqual("p");
  });

  it("does not overwrite code from before the migration that writes at the same moment", async () => {
    const m = await create();
    await m.seed("p", []);
    await m.dial("old-only");
    let hasRaced = false;
    const client = intercepted(m.client, async ({ operation }, send) => {
      if (operation === "UpdateItem" && !hasRaced) await m.seed("p", [{ id: "theirs" }]);
      hasRaced ||= operation === "UpdateItem";
      return send();
    });
    await m.app({ client }).put("p", { id: "ours" });
    expect(await m.oldEntries("p")).toEqual([{ id: "ours" }, { id: "theirs" }]);
  });

  it.each(["old-only", "dual-write"])(
    "keeps an attribute that other code adds at the same moment, at %s",
    async (stage) => {
      const m = await create();
      await m.seed("p", []);
      await m.dial("old-only");
      await m.dial(stage);
      const theirs = new UpdateItemCommand({
        TableName: m.tables.old,
        Key: { profile: { S: "p" } },
        UpdateExpression: "SET email = :email",
        ExpressionAttributeValues: { ":email": { S: "ada@example.com" } },
      });
      const client = intercepted(m.client, async ({ operation }, send) => {
        const reply = await send();
        if (operation === "GetItem") await m.client.send(theirs);
        return reply;
      });
      await m.app({ client }).put("p", { id: "a" });
      expect(await m.scan(m.tables.old)).toMatchObject([{ email: "ada@example.com" }]);
      expect(await m.oldEntries("p")).toEqual([{ id: "a" }]);
    },
  );

  it.each([119, 300])("adds and removes %i entries that are each an attribute of the old item", async (count) => {
    const m = await create({
      // As text, since dynalite finds no two maps equal in a condition.
      split: ({ profile: _profile, ...item }) => Object.values(item).map((json) => JSON.parse(json)),
      join: (list, { profile: _profile, ...previous } = {}) =>
        Object.fromEntries([
          ...Object.keys(previous).map((id) => [id]),
          ...list.map((entry) => [entry.id, JSON.stringify(entry)]),
        ]),
    });
    await m.dial("old-only");
    await m.app().putMany("p", entries(count));
    await m.app().deleteMany(
      "p",
      entries(count)
        .slice(1)
        .map(({ id }) => id),
    );
    expect(await m.scan(m.tables.old)).toEqual([
      { profile: "p", e0: JSON.stringify(entries(1)[0]), _tk_rev: expect.any(Number) },
    ]);
  });

  it("creates no old item for a delete from a profile that has none", async () => {
    const m = await create();
    for (const stage of ["old-only", "dual-write"]) {
      await m.dial(stage);
      await m.app().delete("erased", "a");
    }
    expect(await m.scan(m.tables.old)).toEqual([]);
  });

  it("copies a dropped entry's delete even if the SDK retried a write that had landed", async () => {
    const m = await create({ join: (list) => pack(list.slice(-1)) });
    await m.dualWrite();
    await m.app().put("p", { id: "a" });
    let repeats = 1;
    const client = intercepted(m.client, async ({ table, operation }, send) => {
      if (table === m.tables.old && operation === "UpdateItem" && repeats-- > 0) await send();
      return send();
    });
    await m.app({ client }).put("p", { id: "b" });
    expect(await m.newEntries("p")).toEqual([{ id: "b" }]);
  });

  it("works with number keys, and with an old table that has a sort key and other items", async () => {
    const m = await create();
    const numberKeys = (sort) => ({
      AttributeDefinitions: [
        { AttributeName: "user", AttributeType: "N" },
        { AttributeName: sort, AttributeType: "S" },
      ],
    });
    await m.createTable("shared-old", "user", "kind", numberKeys("kind"));
    await m.createTable("numbered", "user", "sk", numberKeys("sk"));
    m.definition.from = { table: "shared-old", partitionKey: "user", sortKey: { name: "kind", value: "history" } };
    Object.assign(m.definition.to, { table: "numbered", partitionKey: "user", partitionKeyType: "number" });
    await m.put("shared-old", { user: 700, kind: "history", ...pack(entries(2)) });
    await m.put("shared-old", { user: 700, kind: "settings" });
    await m.dualWrite();
    await m.app().put("700.0", { id: "live" });
    expect((await m.run("backfill")).counts).toMatchObject({ scanned: 2, profiles: 1, written: 2, skipped: 1 });
    expect((await m.run("validate")).counts).toMatchObject({ matchedProfiles: 1, matchedEntries: 3 });
  });
});

describe("a second write that fails", () => {
  it("does not fail the caller, stays in the journal, and is repaired", async () => {
    const m = await create();
    await m.dualWrite();
    await m.app({ client: failing(m, m.tables.new) }).put("p", { id: "a" });
    expect(await m.journal()).toMatchObject([{ profile: "p" }]);
    expect(await m.replay({ client: failing(m, m.tables.new) })).toMatchObject({ repaired: 0, unrepaired: 1 });
    expect(await m.replay()).toMatchObject({ repaired: 1, unrepaired: 0 });
    expect([await m.newEntries("p"), await m.journal()]).toEqual([[{ id: "a" }], []]);
  });

  it("is repaired with a tombstone that keeps out a later backfill, though neither table has the entry", async () => {
    const m = await create();
    await m.seed("p", entries(1));
    await m.dualWrite();
    const folder = await m.export();
    await m.app({ client: failing(m, m.tables.new) }).delete("p", "e0");
    await m.replay();
    await m.run("backfill", { export: folder });
    expect(await m.newEntries("p")).toEqual([]);
  });

  it("fails the caller once the profile is read from the new table", async () => {
    const m = await create();
    await m.dualWrite();
    await m.dial("new-read", 100, { force: true });
    await expect(m.app({ client: failing(m, m.tables.new) }).put("p", { id: "a" })).rejects.toThrow(SecondWriteError);
  });

  it("is repaired before the dial moves reads, which is refused if it cannot be", async () => {
    const m = await create();
    await m.dualWrite();
    await m.run("validate");
    await m.app({ client: failing(m, m.tables.new) }).put("p", { id: "a" });
    m.options.client = failing(m, m.tables.new);
    await expect(m.dial("new-read", 100)).rejects.toThrow(/lacks 1 writes/);
    m.options.client = m.client;
    await m.dial("new-read", 100);
    expect(await m.newEntries("p")).toEqual([{ id: "a" }]);
  });

  it("leaves its intent in the journal for as long as the writer may still reach the old table", async () => {
    const m = await create();
    await m.dualWrite();
    await expect(m.app({ client: failing(m, m.tables.old) }).put("p", { id: "a" })).rejects.toThrow("planted");
    expect(await m.replay()).toMatchObject({ repaired: 0, underWay: 1 });
    m.skip(61);
    expect(await m.replay()).toMatchObject({ repaired: 1, underWay: 0 });
    expect(await m.newEntries("p")).toEqual([]);
  });
});

describe("a write that is refused", () => {
  it.each([
    ["the journal cannot be written", (m) => ({ client: failing(m, m.tables.work) }), /planted/],
    ["join throws", () => ({ join: () => JSON.parse("{") }), FormatError],
    ["join keeps what was deleted", () => ({ join: () => ({}) }), /still there after join/],
    ["split cannot read what join wrote", () => ({ join: () => pack([{ noId: 1 }]) }), /cannot read what join wrote/],
    ["the old item would pass 400 KB", () => ({ join: () => ({ pad: "x".repeat(410_000) }) }), /old item of p/],
  ])("changes neither table when %s", async (_name, overrides, error) => {
    const m = await create();
    await m.seed("p", entries(1));
    await m.dualWrite();
    await expect(m.app(overrides(m)).delete("p", "e0")).rejects.toThrow(error);
    expect([await m.oldEntries("p"), await m.scan(m.tables.new)]).toEqual([entries(1), []]);
  });

  it("changes neither table when the new one could not hold the entry", async () => {
    const m = await create();
    await m.dualWrite();
    await expect(m.app().put("p", { id: "a", when: new Date() })).rejects.toThrow(InvalidInputError);
    expect(await m.scan(m.tables.old)).toEqual([]);
  });
});

it.each([
  [{ from: undefined }, "from.table"],
  [{ to: { table: "new", partitionKey: "profile", controlTable: "control" } }, "to.sortKey"],
  [{ from: { table: "new", partitionKey: "profile" } }, "to.table"],
  [{ split: undefined }, "split"],
  [{ drift: { time: "at" } }, "drift.unit"],
])("names the option at fault in %j", (overrides, path) => {
  const to = { table: "new", partitionKey: "profile", sortKey: "sk", controlTable: "control" };
  const options = { ...FORMAT, client: { send() {} }, from: { table: "old", partitionKey: "profile" }, to };
  expect(() => new MigratingCollection({ ...options, ...overrides })).toThrow(expect.objectContaining({ path }));
});
