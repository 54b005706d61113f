import { DeleteItemCommand } from "@aws-sdk/client-dynamodb";
import { expect, it } from "vitest";
import { entries, intercepted, useMigrations } from "../support/migration";

const create = useMigrations();

async function backfilled(profiles, count = 2) {
  const m = await create();
  for (const profile of profiles) await m.seed(profile, entries(count));
  await m.dualWrite();
  await m.run("backfill");
  return m;
}

it("classes each planted fault, fails, repairs, and then passes", async () => {
  const m = await backfilled(["fine", "drifted", "different", "missing", "extra"]);
  await m.collection.put("drifted", { id: "e0", position: 5, at: 6000 });
  await m.collection.put("different", { id: "e0", position: -5, at: 60_000 });
  await m.collection.delete("missing", "e0");
  await m.collection.put("extra", { id: "stray" });
  await m.seed("never-moved", entries(2));
  await m.app().put("orphan", { id: "a" });
  await m.client.send(new DeleteItemCommand({ TableName: m.tables.old, Key: { profile: { S: "orphan" } } }));
  await m.collection.putMetadata("fine", { owner: "ada" });

  const found = await m.run("validate", { repair: true, segments: 2 });
  expect(found.passed).toBe(false);
  expect(found.counts).toMatchObject({
    ...{
      profiles: 7,
      matchedProfiles: 1,
      driftedProfiles: 1,
      differentProfiles: 1,
      missingProfiles: 2,
      extraProfiles: 2,
    },
    ...{ matchedEntries: 7, driftedEntries: 1, differentEntries: 1, missingEntries: 3, extraEntries: 2 },
    ...{ agreed: 1, disagreed: 1, repaired: 7 },
  });
  expect(found.samples).toContainEqual({
    class: "different",
    profile: "different",
    id: "e0",
    attributes: { position: { old: "0", new: "-5" }, at: { old: "1000", new: "60000" } },
  });
  await expect(m.dial("new-read", 1)).rejects.toThrow(/last validation failed/);
  expect(await m.run("validate")).toMatchObject({ passed: true, counts: { profiles: 6, matchedProfiles: 6 } });
  expect(await m.collection.getMetadata("fine")).toMatchObject({ owner: "ada" });
});

it("passes at the threshold and not under it, counting drift as a match and an unreadable profile as none", async () => {
  const m = await backfilled(["a", "b", "c"], 1);
  await m.collection.put("a", { id: "e0", position: 1, at: 2000 });
  await m.put(m.tables.old, { profile: "torn", history: Buffer.from("?") });
  expect((await m.run("validate", { thresholdPercent: 75 })).passed).toBe(true);
  expect(await m.run("validate", { thresholdPercent: 75.1 })).toMatchObject({ passed: false, counts: { setAside: 1 } });
});

it("does not count what changed after the export", async () => {
  const m = await backfilled(["p"]);
  const folder = await m.export();
  await m.app().put("p", { id: "e0", position: 99 });
  await m.app().delete("p", "e1");
  await m.app().put("newcomer", { id: "a" });
  expect(await m.run("validate", { export: folder })).toMatchObject({ passed: true, counts: { rechecked: 1 } });
});

it("waits for a write that is under way, and still finds the fault beside it", async () => {
  const m = await backfilled(["p"]);
  await m.collection.delete("p", "e1");
  let validation;
  const client = intercepted(m.client, async ({ table, operation }, send) => {
    if (table !== m.tables.new || operation !== "PutItem") return send();
    // The second write is held until validation has seen it in the journal twice.
    await new Promise((resolve) => {
      let looks = 0;
      const watched = intercepted(m.client, ({ input }, go) => {
        if (input.KeyConditionExpression?.includes("begins_with") && ++looks === 2) resolve();
        return go();
      });
      validation = m.run("validate", {}, { client: watched });
    });
    return send();
  });
  await m.app({ client }).put("p", { id: "e0", position: 99 });
  expect((await validation).samples).toMatchObject([{ class: "missing", id: "e1" }]);
});

it("lets a live write that lands during a repair stand", async () => {
  const m = await backfilled(["p"]);
  await m.collection.delete("p", "e0");
  const client = intercepted(m.client, async ({ table, operation }, send) => {
    if (table === m.tables.new && operation === "PutItem") await m.app().put("p", { id: "e0", position: 99 });
    return send();
  });
  await m.run("validate", { repair: true }, { client });
  expect((await m.newEntries("p"))[0]).toEqual({ id: "e0", position: 99 });
});

it("reports, but never removes, a collection that the migration did not write and the old table does not have", async () => {
  const m = await backfilled([]);
  await m.collection.put("another", { id: "a" });
  expect((await m.run("validate", { repair: true })).counts).toMatchObject({ extraProfiles: 1 });
  expect(await m.newEntries("another")).toEqual([{ id: "a" }]);
});
