import { expect, test } from "vitest";
import { Collection, MigratingCollection, nested } from "../../../client";
import { entries, FORMAT, pack, useMigrations } from "../../support/migration";

const start = useMigrations();

/** Every method, with what each gave. */
async function exercise(progress) {
  const results = [];
  const note = (call) =>
    call.then(
      (result) => results.push(result),
      (error) => results.push([error.name, error.reason]),
    );
  await note(progress.update("p", "a", { add: { plays: 1 } }));
  await note(
    progress.upsert(
      "p",
      "a",
      { set: { at: 2, tracks: nested({ audio: "de" }) }, add: { plays: 0.1 } },
      { ifNewer: true },
    ),
  );
  await note(progress.upsert("p", "a", { set: { at: 1 } }, { ifNewer: true }));
  await note(progress.update("p", "a", { add: { plays: 0.2 }, remove: [["tracks", "audio"]] }));
  await note(progress.update("p", "a", { add: { plays: -1 }, atLeast: { plays: 1 } }));
  await note(progress.put("p", { id: "a" }, { ifAbsent: true }));
  await note(progress.putMany("p", entries(5)));
  await note(progress.deleteIfNewer("p", "e0", 2000));
  await note(progress.putIfNewer("p", { id: "e0", at: 1999 }));
  await note(progress.delete("p", "e1", { expect: { position: 9 } }));
  await note(progress.getMany("p", ["e2", "e0"], { attributes: ["position"] }));
  const first = await progress.query("p", { limit: 2, descending: true });
  results.push(first);
  await note(progress.query("p", { cursor: first.cursor, descending: true }));
  await note(progress.updateMetadata("p", { add: { visits: 1 } }));
  await note(progress.deleteAll("p"));
  await note(progress.readAll("p").then(({ items }) => items));
  await note(progress.getMetadata("p"));
  await note(progress.putIfNewer("p", { id: "e0", at: 1 }));
  return results;
}

test.each([["old-only"], ["dual-write"], ["new-read", 100], ["new-only"]])(
  "at %s every method gives what a Collection's does",
  async (stage, percent) => {
    const [migration, plain] = [await start(), await start()];
    await migration.dial("old-only");
    await migration.dial(stage, percent, { force: true });
    const withoutCursor = (results) => results.map((result) => (result?.cursor ? result.items : result));
    const expected = await exercise(
      new Collection({ ...plain.definition.to, client: plain.client, id: "id", timestamp: "at", metrics: false }),
    );
    expect(withoutCursor(await exercise(migration.app({ timestamp: "at" })))).toEqual(withoutCursor(expected));
    if (stage === "dual-write") await migration.expectEqual("p");
  },
);

test("a deleteIfNewer from old-only still keeps an older event out after the cut-over and its sweep", async () => {
  const migration = await start();
  const app = migration.app({ timestamp: "at" });
  await migration.seed("p", entries(2));
  await migration.dial("old-only");
  await app.deleteIfNewer("p", "e0", 2000);
  await migration.dial("dual-write");
  await migration.run("backfill");
  await migration.run("validate");
  await migration.dial("new-read", 100);
  expect(() => app.transaction.delete("p", "e1")).toThrow("needs the stage new-only");
  await migration.dial("new-only");
  await migration.run("sweep");
  migration.skip(2 * 86_400);
  expect(await app.putIfNewer("p", { id: "e0", at: 1999 })).toBe(false);
  expect((await migration.scan(migration.tables.new)).filter((item) => item.expiresAt)).toEqual([]);
});

test("the old table answers a query on an index of the new one", async () => {
  const indexes = { recent: { partitionKey: ["profile"], sortKey: ["position"], projection: [] } };
  const migration = await start({}, { indexes });
  await migration.seed("p", [...entries(12), { id: "unindexed" }]);
  await migration.dial("old-only");
  const options = { index: "recent", where: { position: { lt: 11 } }, descending: true, limit: 2 };
  const first = await migration.app().query("p", options);
  const second = await migration.app().query("p", { ...options, cursor: first.cursor, whole: true });
  expect([...first.items, ...second.items].map(({ position, at }) => [position, at])).toEqual([
    [10, undefined],
    [9, undefined],
    [8, 1000],
    [7, 1000],
  ]);
});

test("at old-only, entries come in their stored order", async () => {
  const migration = await start();
  await migration.seed(
    "p",
    [..."edcba"].map((id) => ({ id })),
  );
  await migration.dial("old-only");
  expect((await migration.app().readAll("p")).items.map(({ id }) => id)).toEqual([..."edcba"]);
});

test.each([
  ["a version that join leaves alone", "version", {}, 8],
  ["one that join copies", "_version", { join: (list, previous) => ({ ...previous, ...pack(list) }) }, 8],
  [
    "one that join raises itself",
    "version",
    { join: (list, { version }) => ({ ...pack(list), version: version + 1 }) },
    8,
  ],
  ["the attribute that lock names", "seq", { lock: "seq" }, 8],
  ["the version of a format that join sets", "version", { join: (list) => ({ ...pack(list), version: 7 }) }, 7],
  [
    "the version of a format that split reads",
    "version",
    { split: (item) => (item.version === 7 ? FORMAT.split(item) : []) },
    7,
  ],
  ["a version when lock is false", "version", { lock: false }, 7],
])("beside earlier code, a write takes %s (%s) from 7 to what it must be", async (_, name, format, expected) => {
  const migration = await start(format);
  await migration.put(migration.tables.old, { profile: "p", [name]: 7, ...pack(entries(1)) });
  await migration.dial("old-only");
  await migration.app().put("p", { id: "new" });
  expect((await migration.scan(migration.tables.old))[0][name]).toBe(expected);
});

test("an option that is misspelt is refused", async () => {
  const { definition, client } = await start();
  expect(() => new MigratingCollection({ ...definition, client, onMismach: () => {} })).toThrow(
    "Did you mean onMismatch?",
  );
});
