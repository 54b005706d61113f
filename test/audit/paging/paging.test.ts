import { describe, expect, it } from "vitest";
import { OPERATIONS } from "../../../model/metrics/aws";
import { MOST_ENTRIES, pagesIn, pagingOf, watchedTable } from "../../../tools/audit/paging";
import { badMinutesOf } from "../../../tools/audit/paging/bad-minutes";
import { RecordedTable } from "../../../tools/audit/paging/recorded-table";
import { replayHistory } from "../../../tools/audit/paging/replay";
import { sizedFor } from "../../../tools/drills/built-in";
import { latencyWithoutLoad, recurringErrors, systemErrors } from "../../../tools/drills/built-in/faults";
import { hotKey, maximumReached } from "../../../tools/drills/built-in/limits";
import { indexBackPressure, tenfoldSpike } from "../../../tools/drills/built-in/shortages";
import { play } from "../../../tools/drills/play";
import { remediation } from "../../../tools/drills/responders";
import { runs } from "../../support/runs";
import { INDEX, liveTable, MadeUpHistory, NAME, readTable, START_MS, troubledHistory } from "./made-up";

const DAY = 1440;
const FIXED = liveTable({ min: 100, max: 100 });
const SCALED = liveTable({ min: 100, max: 4000 });
const ON_DEMAND = liveTable();

const minutesOf = (pages) => pages.map(({ atMs }) => (atMs - START_MS) / 60_000);
const during = (first, minutes, harm) => Array.from({ length: minutes }, (_, i) => harm(first + i));

function replay(live, history, { alarms = undefined, skips = true } = {}) {
  const planned = watchedTable(readTable(live, history), live, alarms);
  const { refused, slow } = badMinutesOf(planned, history);
  return replayHistory(planned, { live, history }, skips ? [...refused, ...slow] : during(0, history.minutes, Number));
}

describe("replaying only around bad minutes", () => {
  const OWN = { latency: { operations: { GetItem: { averageMs: 15 }, PutItem: { averageMs: 15 } } } };

  it("gives the pages that replaying every minute does, in made-up histories of trouble", async () => {
    const totals = { pages: 0, played: 0, minutes: 0 };
    for (let seed = 1; seed <= runs(3, 6); seed++) {
      const [live, history] = [seed % 2 ? FIXED : ON_DEMAND, troubledHistory(seed, 480)];
      const alarms = seed % 3 ? undefined : OWN;
      const skipped = await replay(live, history, { alarms });
      const whole = await replay(live, history, { alarms, skips: false });
      expect(pagesIn(skipped.timeline), `seed ${seed}`).toEqual(pagesIn(whole.timeline));
      totals.pages += pagesIn(whole.timeline).length;
      totals.played += skipped.playedMinutes;
      totals.minutes += whole.playedMinutes;
    }
    expect(totals.pages).toBeGreaterThan(3);
    expect(totals.played).toBeLessThan(totals.minutes);
  });

  it("goes on until the recovery, however long after the last bad minute that comes", async () => {
    const history = new MadeUpHistory(DAY);
    for (const first of [100, 115, 135, 165, 205]) during(first, 4, (minute) => history.fail(minute, 0.3));
    const [skipped, whole] = [await replay(ON_DEMAND, history), await replay(ON_DEMAND, history, { skips: false })];
    expect(skipped.timeline).toEqual(whole.timeline);
    const recoveries = skipped.timeline.filter(({ type }) => type === "recovery");
    expect(minutesOf(recoveries).at(-1)).toBeGreaterThan(209 + 30);
    expect(skipped.playedMinutes).toBeLessThan(DAY / 4);
  });

  it("does not skip the throttles of large items in minutes without a successful call", async () => {
    const history = new MadeUpHistory(DAY, 600);
    history.series({ name: "ConsumedWriteCapacityUnits" }).fill(600 * 200);
    history.latency("PutItem", "SampleCount").fill(Number.NaN, 700, 720);
    during(700, 20, (minute) => history.throttle(minute, 0.08));
    const pagesWith = async (skips) => minutesOf(pagesIn((await replay(ON_DEMAND, history, { skips })).timeline));
    const all = await pagesWith(false);
    expect(all).not.toEqual([]);
    expect(await pagesWith(true)).toEqual(all);
  });

  it("runs nothing for a table that has only stray throttles and errors", async () => {
    const history = new MadeUpHistory(14 * DAY);
    during(0, 14 * DAY, (minute) => (minute % 2 ? history.fail(minute, 0.0001) : history.throttle(minute, 0.0001)));
    history.latency("GetItem").fill(12);
    expect(await replay(FIXED, history)).toEqual({ timeline: [], playedMinutes: 0 });
  });
});

/** What an audit would read of a drill's table, its warm-up included. */
function historyOf({ metrics: store, startMs, endMs }) {
  const periods = { startMs: startMs - 20 * 60_000, periodSeconds: 60, count: (endMs - startMs) / 60_000 + 20 };
  const reasons = ["", "ProvisionedThroughput", "KeyRangeThroughput", "MaxOnDemandThroughput", "AccountLimit"];
  const ofHolder = (Side) => [
    ...["Sum", "SampleCount"].map((stat) => ({ name: `Consumed${Side}CapacityUnits`, stat })),
    { name: `Provisioned${Side}CapacityUnits`, stat: "Average" },
    ...reasons.map((reason) => ({ name: `${Side}${reason}ThrottleEvents`, stat: "Sum" })),
  ];
  const ofOperation = [
    ...["Average", "SampleCount", "p99"].map((stat) => ({ name: "SuccessfulRequestLatency", stat })),
    ...["SystemErrors", "ThrottledRequests"].map((name) => ({ name, stat: "Sum" })),
  ];
  const metrics = [
    ...[undefined, INDEX].flatMap((index) => ["Read", "Write"].flatMap(ofHolder).map((key) => ({ ...key, index }))),
    ...OPERATIONS.flatMap((operation) => ofOperation.map((key) => ({ ...key, operation }))),
  ].map((key) => {
    const all = { TableName: NAME, GlobalSecondaryIndexName: key.index, Operation: key.operation };
    const dimensions = JSON.parse(JSON.stringify(all));
    const { at } = store.reader("us-east-1", { namespace: "AWS/DynamoDB", metricName: key.name, dimensions }, key.stat);
    return { ...key, values: Float32Array.from({ length: periods.count }, (_, i) => at(i, periods) ?? Number.NaN) };
  });
  const withPoints = metrics.filter(({ values }) => values.some((value) => !Number.isNaN(value)));
  return { startMs: periods.startMs, minutes: periods.count, metrics: withPoints };
}

describe("the metrics that a drill leaves", () => {
  const slowCalls = {
    name: "slow-calls",
    on(sizer) {
      const { steps, ...rest } = latencyWithoutLoad.on(sizer);
      return { ...rest, steps: steps.map((step) => (step.latencyMs > 9 ? { ...step, latencyMs: 400 } : step)) };
    },
  };

  it.each([
    ...[tenfoldSpike, indexBackPressure, maximumReached, systemErrors].map((one) => [one.name, one, SCALED]),
    ...[hotKey, slowCalls, recurringErrors].map((one) => [one.name, one, ON_DEMAND]),
  ])("give its pages: %s", async (_name, builtIn, live) => {
    const planned = watchedTable(readTable(live, undefined), live);
    const { recording } = await play(planned, sizedFor(builtIn, planned).drill, remediation);
    const { paging } = await pagingOf(readTable(live, historyOf(recording)));
    const brief = (pages) => pages.map(({ atMs, subject }) => [atMs, subject]);
    expect(paging.byDefault.length).toBeGreaterThan(0);
    expect(brief(paging.byDefault)).toEqual(brief(pagesIn(recording.timeline)));
  });
});

describe("a page", () => {
  it("tells of the capacity that the table had then, and names no Keeper", async () => {
    const history = new MadeUpHistory(70);
    const provisioned = history.series({ name: "ProvisionedWriteCapacityUnits", stat: "Average" });
    during(0, 14, (period) => provisioned.fill(period < 4 ? 50 : 70, 5 * period, 5 * period + 1));
    during(30, 10, (minute) => history.throttle(minute, 0.5));
    const { paging, timeline } = await pagingOf(readTable(SCALED, history));
    expect(minutesOf(paging.byDefault)).toEqual([34.5]);
    expect(paging.byDefault[0].body).toMatch(/^What is wrong\n- 33% of writes were throttled.* 70 are provisioned/s);
    expect(paging.byDefault[0].body).not.toMatch(/tablekeeper.audit/);
    expect(timeline.map(({ type }) => type)).toEqual(["alarm", "page", "recovery", "alarm"]);
  });

  it("has the whole of its incident, and is a finding of its own only if no request failed", async () => {
    const history = new MadeUpHistory(500);
    during(30, 100, (minute) => minute % 50 < 40 && history.fail(minute, 0.3));
    history.latency("GetItem").fill(400, 300, 320);
    const { paging, findings } = await pagingOf(readTable(ON_DEMAND, history));
    const spans = paging.byDefault.map(({ incident }) =>
      Object.values(incident)
        .map((atMs) => (atMs - START_MS) / 60_000)
        .join(),
    );
    expect([...new Set(spans)]).toEqual(["30,130", "300,320"]);
    expect(findings).toMatchObject([{ kind: "slow-calls", evidence: expect.stringContaining("paged 1 time") }]);
  });

  it("sees a table as provisioned until it went on demand", () => {
    const history = new MadeUpHistory(60);
    for (const Side of ["Read", "Write"])
      history.series({ name: `Provisioned${Side}CapacityUnits`, stat: "Average" }).fill(25, 0, 20);
    const planned = watchedTable(readTable(ON_DEMAND, history), ON_DEMAND);
    const capacity = new RecordedTable(planned, ON_DEMAND, history);
    expect([10, 50].map((minute) => capacity.describe(START_MS + minute * 60_000).isOnDemand)).toEqual([false, true]);
  });

  it("stays in a timeline that is cut to size", async () => {
    const history = new MadeUpHistory(3 * DAY);
    during(0, 3 * DAY, (minute) => history.throttle(minute, 0.2));
    for (const operation of ["GetItem", "PutItem"])
      during(0, (3 * DAY) / 30, (period) => history.latency(operation).fill(12, 30 * period, 30 * period + 1));
    const { paging, timeline, notes } = await pagingOf(readTable(FIXED, history));
    expect(timeline).toHaveLength(MOST_ENTRIES);
    expect(paging.byDefault).toMatchObject(pagesIn(timeline));
    expect(notes).toEqual([expect.stringMatching(/leaves out \d+ older entries/)]);
  });
});

describe("fitted thresholds", () => {
  const fit = async (history) => (await pagingOf(readTable(ON_DEMAND, history))).paging;

  it("page for a slowdown that the defaults only ticket, and are not moved by it", async () => {
    const history = new MadeUpHistory(4 * DAY);
    history.latency("GetItem").fill(25, 2000, 2030);
    const { byDefault, fitted } = await fit(history);
    expect(byDefault).toEqual([]);
    expect(fitted.alarms).toEqual({
      latency: { operations: { GetItem: { averageMs: 15 }, PutItem: { averageMs: 15 } } },
    });
    expect(fitted.pages.map(({ body }) => body)).toEqual([expect.stringMatching(/GetItem calls take over 15 ms/)]);
  });

  it("stop the pages for a nightly job that is slow by design", async () => {
    const history = new MadeUpHistory(3 * DAY);
    during(0, 3, (day) => {
      history.latency("Scan").fill(900, day * DAY + 60, day * DAY + 80);
      history.latency("Scan", "SampleCount").fill(2000, day * DAY + 60, day * DAY + 80);
    });
    const { byDefault, fitted } = await fit(history);
    expect([byDefault.length, fitted.pages.length]).toEqual([3, 0]);
    expect(fitted.alarms.latency.operations.Scan).toEqual({ averageMs: 4500 });
  });

  it("clear an ordinary day's peak, and never go under the default", async () => {
    const history = new MadeUpHistory(3 * DAY);
    history.latency("GetItem").fill(0.8);
    during(0, 3, (day) => history.latency("PutItem").fill(21, day * DAY, day * DAY + 30));
    history.latency("PutItem", "p99").fill(71);
    expect((await fit(history)).fitted.alarms.latency.operations).toEqual({
      GetItem: { averageMs: 9 },
      PutItem: { averageMs: 32, p99Ms: 110 },
    });
  });

  it.each([
    ["two days", new MadeUpHistory(2 * DAY)],
    ["few calls", new MadeUpHistory(3 * DAY, 20)],
  ])("are left out with only %s", async (_what, history) => {
    expect(await fit(history)).toEqual({ byDefault: [] });
  });
});

it("refuses a table that it cannot replay, and says why", async () => {
  const history = new MadeUpHistory(10);
  await expect(pagingOf(readTable(undefined, history))).rejects.toThrow(/orders .* without its description/);
  await expect(pagingOf(readTable(FIXED, undefined))).rejects.toThrow(/orders .* without its metrics/);
  const keyless = { ...FIXED, table: { ...FIXED.table, KeySchema: [] } };
  await expect(pagingOf(readTable(keyless, history))).rejects.toThrow(/orders cannot be watched.*partitionKey/s);
});
