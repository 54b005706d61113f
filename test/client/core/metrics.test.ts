import { execFileSync } from "node:child_process";
import { afterEach, expect, test, vi } from "vitest";
import { flushMetrics, Metrics } from "../../../client/core/metrics";

const definitions = {
  Events: { unit: "Count", statistics: ["Sum"] },
  Time: { unit: "Milliseconds", statistics: ["p99"] },
};

function captureLog() {
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  return () => write.mock.calls.map(([line]) => JSON.parse(line));
}

afterEach(() => {
  flushMetrics();
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

test("the values of ten seconds, from any number of clients, make one embedded-format line", () => {
  vi.useFakeTimers({ now: 5000 });
  const logged = captureLog();
  for (const Time of [7, 9]) new Metrics(definitions, { TableName: "t" }).record({ Events: 1, Time });
  expect(logged()).toEqual([]);
  vi.advanceTimersByTime(10_000);
  const declared = [
    { Name: "Events", Unit: "Count" },
    { Name: "Time", Unit: "Milliseconds" },
  ];
  const directive = { Namespace: "Tablekeeper", Dimensions: [["TableName"]], Metrics: declared };
  expect(logged()).toEqual([
    { _aws: { Timestamp: 5000, CloudWatchMetrics: [directive] }, TableName: "t", Events: 2, Time: [7, 9] },
  ]);
});

test("no line has over 100 values, and none is dropped", () => {
  const logged = captureLog();
  const metrics = new Metrics(definitions, { TableName: "t" });
  for (let Time = 0; Time < 250; Time++) metrics.record({ Events: 1, Time });
  flushMetrics();
  expect(logged().map(({ Events }) => Events)).toEqual([100, 100, 50]);
  expect(logged().flatMap(({ Time }) => Time)).toEqual([...Array(250).keys()]);
});

test("in Lambda nothing waits for a timer", () => {
  vi.stubEnv("AWS_LAMBDA_FUNCTION_NAME", "api");
  const logged = captureLog();
  new Metrics(definitions, { TableName: "t" }).record({ Time: 3 });
  expect(logged()).toMatchObject([{ Time: 3 }]);
});

test("a process that ends does not wait for the timer, and writes what it had", () => {
  const script = `const { Metrics } = require("./client/core/metrics");
    new Metrics(${JSON.stringify(definitions)}, { TableName: "t" }).record({ Time: 3 });`;
  const output = execFileSync(process.execPath, ["-r", "tsx/cjs", "-e", script], { encoding: "utf8", timeout: 9000 });
  expect(JSON.parse(output)).toMatchObject({ Time: 3 });
});

test("a callback replaces the log, and one that throws only warns", async () => {
  const logged = captureLog();
  const warn = vi.spyOn(process, "emitWarning").mockReturnValue();
  const callback = vi.fn(() => {
    throw new Error("agent is down");
  });
  new Metrics(definitions, { TableName: "t" }, callback, () => 1).record({ Time: 3 });
  new Metrics(definitions, { TableName: "t" }, false).record({ Time: 4 });
  flushMetrics();
  const metrics = { Time: { unit: "Milliseconds", values: [3] } };
  expect(callback.mock.calls).toEqual([
    [{ namespace: "Tablekeeper", timestampMs: 1, dimensions: { TableName: "t" }, metrics }],
  ]);
  expect(logged()).toEqual([]);
  await vi.waitFor(() => expect(warn.mock.calls[0][0]).toMatch(/agent is down/));
});
