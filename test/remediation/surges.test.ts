import { beforeAll, describe, expect, test } from "vitest";
import { sizedFor } from "../../tools/drills/built-in";
import { tenfoldWriteSpike } from "../../tools/drills/built-in/shortages";
import { DEFAULT_START_MS } from "../../tools/drills/drill";
import { runDrill } from "../../tools/drills/run-drill";
import { monthlyCost } from "../../tools/plan/cost";
import { quotaWarnings } from "../../tools/plan/quotas";
import { plannedTables, tableCalled } from "../../tools/plan/stack/planned-table";
import { planProgram } from "../support/plan";

const PROGRAM = `
const keeper = new tablekeeper.Keeper("main", { notify: { page: ["a@example.com"], ticket: ["b@example.com"] } });
const table = { partitionKey: "pk", capacity: { read: { min: 200, max: 4000 }, write: { min: 50, max: 2000 } } };
keeper.table("progress", { ...table, indexes: { gsi: { partitionKey: "owner" } } });
keeper.table("starved", { ...table, alarms: { surge: false }, indexes: { gsi: { partitionKey: "owner", capacity: { read: 5, write: 5 } } } });
keeper.table("left-alone", { ...table, remediation: false });
keeper.table("on-demand", { partitionKey: "pk" });
`;
const START_SECONDS = [0, 10, 20, 30, 40, 50];
let resources;
let tables;

beforeAll(async () => {
  resources = await planProgram(PROGRAM);
  tables = plannedTables(resources);
});

async function played(minutes, steps, more = {}) {
  const drill = {
    name: "surge",
    startMs: DEFAULT_START_MS,
    minutes,
    steps: [{ minute: 0, reads: 140, writes: 20 }, ...steps],
    expect: {},
    ...more,
  };
  const { outcome, baselines } = await runDrill(tableCalled(tables, "progress"), drill);
  expect(outcome.remediationFailures).toEqual([]);
  const { timeline } = outcome.recording;
  const floors = outcome.floorChanges.map(({ atMs, ...change }) => ({
    ...change,
    minute: (atMs - drill.startMs) / 60_000,
  }));
  return {
    ...outcome,
    alone: baselines.autoScaling,
    onDemand: baselines.onDemand,
    messages: timeline.filter(({ body }) => body),
    advice: timeline.filter(({ text }) => text.startsWith("ADVICE")),
    floors,
    raises: floors.filter(({ from, to }) => to > from),
  };
}

describe("the early warning", () => {
  test.each([
    ["the table's reads", { reads: 640 }, ["read"]],
    ["an index's reads", { indexes: { gsi: { reads: 640 } } }, ["read gsi"]],
    ["writes, and the index that they reach", { writes: 160 }, ["write", "write gsi"]],
  ])(
    "raises %s while burst capacity lasts, tells nobody, and lowers the minimum again",
    async (_name, load, raised) => {
      const steps = [
        { minute: 0, indexes: { gsi: { reads: 140 } } },
        { minute: 5, rampMinutes: 1, ...load },
      ];
      const { failedRequests, alone, messages, floors, floorsLeft } = await played(70, steps);
      expect([failedRequests, messages, floorsLeft]).toEqual([0, [], []]);
      expect(alone.failedRequests).toBeGreaterThan(0);
      const names = floors.filter(({ from, to }) => to > from).map(({ side, index = "" }) => `${side} ${index}`.trim());
      expect([...new Set(names)].sort()).toEqual(raised);
    },
  );

  test("gains on a tenfold spike at every start second, and fails at most 40% as many requests over all", async () => {
    const results = [];
    for (const second of START_SECONDS)
      results.push(await played(40, [{ minute: 5, second, forMinutes: 30, reads: 1400 }]));
    const sum = (values) => values.reduce((a, b) => a + b);
    for (const { failedRequests, alone } of results) expect(failedRequests).toBeLessThan(0.9 * alone.failedRequests);
    expect(
      sum(results.map((one) => one.failedRequests)) / sum(results.map(({ alone }) => alone.failedRequests)),
    ).toBeLessThan(0.4);
  });

  test("leaves to auto scaling what it can follow, and fetches no metric for it", async () => {
    const ramp = await played(60, [{ minute: 5, rampMinutes: 40, reads: 700 }]);
    const steady = await played(60, []);
    expect([ramp.floors, ramp.failedRequests, ramp.calls.GetMetricData]).toEqual([[], 0, steady.calls.GetMetricData]);
  });

  test("exists only where remediation could raise a minimum, and the plan prices it", () => {
    const names = tables.flatMap(({ alarms }) => alarms).filter(({ kind }) => kind === "surge");
    expect(names.map(({ name, alarmActions }) => [name.split("/")[3], alarmActions])).toEqual(
      Array(4).fill(["progress", []]),
    );
    expect(monthlyCost(resources).earlyWarning).toEqual({ alarms: 0.4, mostForMetrics: 3.5 });
  });
});

test.each([
  ["small items", 0.9, "GetItem", 1, 1],
  ["large items", 0.9, "GetItem", 20, 1],
  ["queries of an index", 0.9, "index", 1, 1],
  ["PartiQL", 0.9, "ExecuteStatement", 8, 1],
  // A batch counts as a successful call even if some of its items were throttled.
  ["batches of large items", 0.6, "BatchGetItem", 4, 100],
])(
  "for %s, a page states from %d to 1.1 times the true demand",
  async (_name, least, readOperation, readUnits, readsPerCall) => {
    const load =
      readOperation === "index"
        ? { indexes: { gsi: { reads: 6000 } } }
        : { readOperation, readUnits, readsPerCall, reads: 6000 / readUnits, writes: 0 };
    const { messages } = await played(12, [{ minute: 0, ...load }], { assume: { burstSeconds: 0 } });
    const [, stated] = /demand reached about ([\d,]+)/.exec(messages.find(({ type }) => type === "page").body);
    expect(Number(stated.replace(",", "")) / 6000).toSatisfy((ratio) => ratio > least && ratio < 1.1);
  },
);

describe("a burst", () => {
  test.each([{ writes: 1500 }, { reads: 4000, writes: 2000 }])(
    "of %j for up to four minutes costs at most 2.5 times as much, and fails no more",
    async (load) => {
      for (const [forMinutes, second] of [
        [1, 0],
        [3, 40],
        [4, 0],
        [4, 30],
        [4, 50],
      ]) {
        const { costUsd, failedRequests, alone, floorsLeft } = await played(120, [
          { minute: 5, second, forMinutes, ...load },
        ]);
        expect(costUsd / alone.costUsd).toBeLessThan(2.5);
        expect(failedRequests).toBeLessThanOrEqual(alone.failedRequests + 1);
        expect(floorsLeft).toEqual([]);
      }
    },
  );

  test("that lasts gets all that it needs", async () => {
    const { lastMs } = await played(40, [{ minute: 5, writes: 1500 }]);
    expect(lastMs - DEFAULT_START_MS).toBeLessThan(14 * 60_000);
  });

  test("buys nothing if it is over when it is first seen", async () => {
    const steps = [
      { minute: 4, forMinutes: 6, remediation: "silent" },
      { minute: 5, forMinutes: 3, writes: 1500 },
    ];
    expect((await played(30, steps)).floors).toEqual([]);
  });

  test("that burst capacity serves gets one raise, which is given back, however often it comes", async () => {
    const { raises, costUsd, failedRequests, alone, messages, floorsLeft } = await played(1500, [
      { minute: 15, forMinutes: 0.33, everyMinutes: 15, reads: 2500 },
    ]);
    expect([raises.length, failedRequests, messages, floorsLeft]).toEqual([1, 0, [], []]);
    expect(costUsd / alone.costUsd).toBeLessThan(1.1);
  });
});

describe("the weekly budget", () => {
  test("stops raises for a job that on-demand would serve, with one ticket, and still serves a surge that lasts", async () => {
    const job = { minute: 5, forMinutes: 1, everyMinutes: 30, until: 440, writes: 1000 };
    const { advice, raises } = await played(490, [job, { minute: 470, reads: 1400 }]);
    expect(advice).toMatchObject([{ type: "ticket", text: expect.stringContaining("over budget") }]);
    const [{ atMs, body }] = advice;
    expect(body).toMatch(/tablekeeper audit \S+progress --region/);
    const later = raises.filter(({ minute }) => minute > (atMs - DEFAULT_START_MS) / 60_000);
    expect(later[0]).toMatchObject({ side: "read", minute: expect.toSatisfy((minute) => minute <= 478) });
    expect(later.filter(({ side }) => side === "write")).toEqual([]);

    // The ticket's figures, against the model's own for the same time.
    const minutes = Math.floor((atMs - DEFAULT_START_MS) / 60_000);
    const until = await played(minutes, [job]);
    const stated = (pattern) => Number(pattern.exec(body)[1].replace(",", ""));
    const isNear = (truth) => (figure) => Math.abs(figure / truth - 1) < 0.2;
    expect(stated(/raises added about \$([\d.]+\d)/)).toSatisfy(isNear(until.costUsd - until.alone.costUsd));
    expect(stated(/\$([\d,]+)[.\d]* a month on-demand/)).toSatisfy(isNear((until.onDemand.costUsd * 43_800) / minutes));
  });

  test("counts the decreases that raises use up, for lack of which capacity stays high", async () => {
    const job = { minute: 47, second: 30, forMinutes: 3.5, everyMinutes: 45, writes: 1070 };
    const { costUsd, alone, onDemand } = await played(2160, [{ minute: 0, writes: 100 }, job]);
    expect(costUsd).toBeLessThan(Math.max(1.25 * alone.costUsd, 1.1 * onDemand.costUsd));
  });

  test("has its ticket too for a table that throttles all day despite raises that are within it", async () => {
    const { advice } = await played(730, [{ minute: 5, forMinutes: 3, everyMinutes: 60, writes: 600 }]);
    expect(advice).toMatchObject([{ text: expect.stringContaining("throttles despite raises") }]);
  });
});

test("throttling of 0.01% all day costs under $1 a month in metrics, and holds no page back", async () => {
  const noise = { minute: 0, throttlePercent: 0.01 };
  const [early, late] = [await played(60, [noise]), await played(156, [noise])];
  const metrics = late.calls.GetMetricData.metrics - early.calls.GetMetricData.metrics;
  expect((metrics / 96) * 43_800 * 0.000_01).toBeLessThan(1);
  for (const minute of [45, 46, 47]) {
    const pagedAt = async (...steps) =>
      (await played(55, [...steps, { minute, throttlePercent: 20 }])).messages.find(({ type }) => type === "page").atMs;
    expect(await pagedAt(noise)).toBe(await pagedAt());
  }
});

test("an index that cannot take its table's writes gets a warning, and fails the write drill", async () => {
  expect(quotaWarnings(resources)).toEqual([
    expect.stringContaining("Index gsi of table starved is limited to 5 write units, and the table to 2,000."),
  ]);
  const starved = tableCalled(tables, "starved");
  const { checks } = await runDrill(starved, sizedFor(tenfoldWriteSpike, starved).drill);
  expect(checks.filter(({ holds }) => !holds).map(({ expected }) => expected)).toContainEqual(
    expect.stringContaining("throttling ends"),
  );
});
