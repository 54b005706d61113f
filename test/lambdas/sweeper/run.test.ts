import { DeleteItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { expect, test } from "vitest";
import { flushMetrics, LargeValues, sweep } from "../../../client";
import { runSweeper } from "../../../lambdas/sweeper/run";
import { directDynalite } from "../../support/direct-dynalite";
import { HOUR_MS, noise, patternWorld, through } from "../../support/pattern-world";

/** A table with `count` values of ten 2 KB chunks, of which every second has lost its item, as to a TTL. */
async function start(count, pace = {}) {
  const client = await directDynalite("app", "control");
  const world = await patternWorld({ client, pieceBytes: 1900 });
  const { clock, options } = world;
  for (let i = 0; i < count; i++) {
    await new LargeValues(options).put(`v${i}`, noise(i, 19_000));
    const Key = { pk: { S: `tk#value#test#v${i}` }, sk: { S: "head" } };
    if (i % 2) await client.send(new DeleteItemCommand({ TableName: "app", Key }));
  }
  clock.nowMs += 24 * HOUR_MS;
  const { table, partitionKey, sortKey } = options;
  const rates = { everyHours: 24, readUnitsPerSecond: 100, writeUnitsPerSecond: 100, ...pace };
  const settings = { table, partitionKey, sortKey, controlTable: "control", ...rates };

  /** One hourly run in simulated time, which has `seconds` to work. */
  async function run(seconds = 870) {
    const startedAtMs = clock.nowMs;
    const outOfTime = new AbortController();
    const sleep = async (ms) => {
      clock.nowMs += ms;
      if (clock.nowMs > startedAtMs + seconds * 1000) outOfTime.abort();
      outOfTime.signal.throwIfAborted();
    };
    const calls = [];
    const metrics = {};
    const { client: dynamodb } = through(options, (send, operation) => calls.push(operation) && send());
    const sink = (batch) => Object.assign(metrics, batch.metrics);
    const result = await runSweeper(settings, {
      dynamodb,
      signal: outOfTime.signal,
      sleep,
      nowMs: options.nowMs,
      metrics: sink,
    });
    flushMetrics();
    const tookSeconds = (clock.nowMs - startedAtMs) / 1000;
    clock.nowMs = startedAtMs + HOUR_MS;
    return {
      result,
      calls,
      tookSeconds,
      hoursSince: metrics.HoursSinceSweep.values[0],
      swept: metrics.SweptVersions?.values[0],
    };
  }
  return { ...world, client, run };
}

test("a pass removes what is dead without a Scan, and until the next is due a run is one read", async () => {
  const { run, census } = await start(6);
  const first = await run();
  expect([first.swept, first.calls.includes("Scan")]).toEqual([3, false]);
  expect(await census()).toEqual({ value: 3, claims: 3, chunk: 30 });
  for (let hour = 1; hour < 24; hour++) expect((await run()).calls).toEqual(["GetItem"]);
  expect((await run()).result).toMatchObject({ kept: 3, removed: 0 });
});

test("the sweeper keeps to its write rate", async () => {
  const { run } = await start(4, { writeUnitsPerSecond: 2 });
  // Two dead values, each of ten chunks at two units, and two writes of its claim.
  expect((await run()).tookSeconds).toBeGreaterThan((2 * 22 - 4) / 2);
});

test("a pass goes on across runs, even where one version takes longer than a run", async () => {
  const { run, census } = await start(8, { writeUnitsPerSecond: 1 });
  const runs = [await run(15)];
  while (runs.at(-1).result.resumeAfter !== undefined && runs.length < 40) runs.push(await run(15));
  expect(runs.length).toBeGreaterThan(4);
  expect(runs.flatMap(({ result }) => result.failures)).toEqual([]);
  expect(runs.reduce((sum, { result }) => sum + result.kept, 0)).toBe(4);
  expect(await census()).toEqual({ value: 4, claims: 4, chunk: 40 });
  expect((await run()).hoursSince).toBeLessThan(1.1);
});

test("a sweep that cannot read on keeps its place, and one that cannot start fails", async () => {
  const { options, census } = await start(8);
  const failingAfter = (queries) => {
    let sent = 0;
    return through(options, (send, operation) =>
      operation === "Query" && ++sent > queries ? Promise.reject(new Error("throttled")) : send(),
    );
  };
  await expect(sweep(failingAfter(0))).rejects.toThrow("throttled");
  const first = await sweep(failingAfter(10));
  expect(first.failures).toMatchObject([{ error: { message: "throttled" } }]);
  const rest = await sweep({ ...options, resumeAfter: first.resumeAfter });
  expect([first.kept + rest.kept, await census()]).toEqual([4, { value: 4, claims: 4, chunk: 40 }]);
});

test("a damaged claim holds nothing else up, and keeps the pass from counting as clean", async () => {
  const { run, client, clock, census } = await start(4);
  await client.send(new PutItemCommand({ TableName: "app", Item: { pk: { S: "tk#claims#0" }, sk: { S: "00" } } }));
  expect((await run()).result).toMatchObject({ removed: 2, failures: [{ version: "00" }] });
  expect((await census()).chunk).toBe(20);
  clock.nowMs += 23 * HOUR_MS;
  await run();
  expect((await run()).hoursSince).toBe(25);
});
