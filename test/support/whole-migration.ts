import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { DeleteItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { marshall, unmarshall } from "@aws-sdk/util-dynamodb";
import { sortKeyOf } from "../../client";
import { Applications } from "../../examples/migration-demo/applications";
import { DemoTables, exitOf } from "../../examples/migration-demo/demo-tables";
import definition, { KEPT_TITLES } from "../../examples/migration-demo/module";
import { Worker } from "../../migration/worker";
import { startDynalite } from "./dynalite";

const UNLIMITED = ["--write-rate", "40000", "--read-rate", "40000"];

/** Reads both tables with plain Scans, and none of the migration's own code. Gives the number of entries. */
async function assertEqual(demo) {
  const line = (profileId, { contentId, positionSeconds, updatedAtMs }) =>
    `${profileId} ${contentId} ${positionSeconds} ${updatedAtMs}`;
  const items = async (table) => (await demo.scan(table)).map((item) => unmarshall(item));
  const old = (await items(definition.from.table)).flatMap((item) =>
    definition.split(item).map((entry) => line(item.profileId, entry)),
  );
  const current = (await items(definition.to.table))
    .filter((item) => !item._tk_deleted)
    .map((item) => line(item.profileId, item));
  const [inOld, inNew] = [new Set(old), new Set(current)];
  assert.deepEqual(
    { missing: old.filter((one) => !inNew.has(one)), extra: current.filter((one) => !inOld.has(one)) },
    { missing: [], extra: [] },
  );
  return old.length;
}

/** Plants `count` faults of each class, each in a profile of its own. Gives "class profile id" for each. */
async function plant(demo, profiles, count) {
  const TableName = definition.to.table;
  const old = new Map((await demo.scan(definition.from.table)).map((item) => [item.profileId.S, unmarshall(item)]));
  const keyOf = (profileId, { contentId }) => ({ profileId, sk: sortKeyOf(contentId) });
  const put = (profileId, entry) =>
    demo.client.send(
      new PutItemCommand({ TableName, Item: marshall({ ...entry, ...keyOf(profileId, entry), _tk_rev: 1 }) }),
    );
  const moved = (entry, ms, seconds) => ({
    ...entry,
    updatedAtMs: entry.updatedAtMs + ms,
    positionSeconds: entry.positionSeconds + seconds,
  });
  const planted = [];
  for (const [i, profile] of profiles.slice(0, 4 * count).entries()) {
    const [entry] = definition.split(old.get(profile));
    const [kind, isOdd] = [["drifted", "different", "missing", "extra"][Math.floor(i / count)], i % 2 === 1];
    const owner = kind === "extra" && isOdd ? `only-new-${i}` : profile;
    if (kind === "drifted") await put(profile, isOdd ? moved(entry, 10_000, 10) : moved(entry, -1, 3));
    if (kind === "different") await put(profile, isOdd ? moved(entry, 10_001, 10) : moved(entry, 0, 1));
    if (kind === "missing")
      await demo.client.send(new DeleteItemCommand({ TableName, Key: marshall(keyOf(profile, entry)) }));
    if (kind === "extra") await put(owner, { ...entry, contentId: "stray" });
    planted.push(`${kind} ${owner} ${kind === "extra" ? "stray" : entry.contentId}`);
  }
  return planted;
}

/**
 * A migration by the built command line, on dynalite, under live writes and deletes: the backfill is killed twice,
 * the tables end equal, and then `faults` (an even number) of each class are found, classed and repaired.
 */
export async function wholeMigration({ profileCount, faults, maxAgeSeconds, killedRate, log = (_line) => {} }) {
  const server = await startDynalite();
  const demo = new DemoTables(server.endpoint);
  const { store } = new Worker({ client: demo.client, definition, metrics: false });
  const running = [];
  const startTraffic = (profiles) =>
    running[running.push(new Applications([demo.connect(), demo.connect()], profiles, 50)) - 1];

  async function migrate(args, expectedCode = 0) {
    const child = demo.start(args, "pipe");
    const [code, stdout, stderr] = await Promise.all([exitOf(child), text(child.stdout), text(child.stderr)]);
    assert.equal(code, expectedCode, stdout + stderr);
    log(`$ tablekeeper migrate ${args.slice(0, 2).join(" ")}\n${stdout}`);
  }
  const report = (job) =>
    JSON.parse(readFileSync(join(demo.folder, ".tablekeeper", "migration", definition.to.table, `${job}.json`)));
  async function checkpointed() {
    let entries = 0;
    const run = await store.run("backfill");
    if (run)
      for await (const { counts } of store.checkpoints(run)) entries += (counts.written ?? 0) + (counts.skipped ?? 0);
    return entries;
  }

  try {
    const profiles = await demo.seed(profileCount, KEPT_TITLES);
    await migrate(["dial", "old-only", "--max-age", String(maxAgeSeconds)]);
    const traffic = startTraffic(profiles);
    await migrate(["dial", "dual-write"]);
    const backfill = ["backfill", "--export", await demo.exportOldTable()];
    for (const share of [0.1, 0.3]) {
      const goal = Math.max(share * profileCount * KEPT_TITLES, (await checkpointed()) + 1);
      const child = demo.start([...backfill, "--write-rate", String(killedRate)], "ignore");
      const exit = exitOf(child);
      while (child.exitCode === null && (await checkpointed()) < goal) await sleep(250);
      child.kill("SIGKILL");
      assert.equal(await exit, null, "the backfill ended before it could be killed");
      log(`The backfill was killed with ${await checkpointed()} entries behind its checkpoints.\n`);
    }
    await migrate([...backfill, ...UNLIMITED]);
    assert.equal(report("backfill").counts.profiles, profileCount);
    // On AWS a function does this each minute. A busy machine can hold a second write past its deadline.
    await migrate(["repair"]);
    await migrate(["validate", ...UNLIMITED]);
    await traffic.stop();
    const entries = await assertEqual(demo);
    log(
      `Plain Scans find the same ${entries} entries in both tables. Live traffic: ${JSON.stringify(traffic.counts)}\n`,
    );
    assert.ok(traffic.counts.writes > 0 && traffic.counts.deletes > 0 && traffic.counts.wrongReads === 0);

    const planted = await plant(demo, profiles, faults);
    const beside = startTraffic(profiles.slice(4 * faults));
    await migrate(["validate", "--repair", ...UNLIMITED], 1);
    await beside.stop();
    const { counts, samples } = report("validate");
    const expected = {
      repaired: 4 * faults,
      agreed: faults,
      disagreed: faults / 2,
      matchedProfiles: profileCount - 3.5 * faults,
    };
    for (const kind of ["drifted", "different", "missing", "extra"])
      Object.assign(expected, { [`${kind}Entries`]: faults, [`${kind}Profiles`]: faults });
    assert.deepEqual(counts, { ...counts, ...expected });
    assert.equal(
      samples.filter((one) => planted.includes(`${one.class} ${one.profile} ${one.id}`)).length,
      4 * Math.min(faults, 10),
    );
    // As many repairs as faults leave none behind, so the entries that were found are the ones that were planted.
    log(`After the repair, plain Scans find the same ${await assertEqual(demo)} entries in both tables.`);
  } finally {
    await Promise.all(running.map((traffic) => traffic.stop()));
    demo.close();
    await server.stop();
  }
}
