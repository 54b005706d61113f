import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ControlReader } from "../../../client/core/control-reader";
import { directClient, failure } from "../../support/query-server";

const holding = (n) => ({ body: { Items: [{ sk: { S: "dial" }, n: { N: String(n) } }] } });
const open = (client, random = () => 1) => new ControlReader({ client, controlTable: "control", table: "t", random });
const dialOf = (snapshot) => snapshot && Number(snapshot.records.get("dial").n.N);

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

test.each([
  [0, 60],
  [1, 30],
])("it reads its own partition every 15 to 30 s, and stops 15 minutes after its last use", async (draw, reads) => {
  const client = directClient(() => holding(1));
  const reader = open(client, () => draw);
  reader.peek();
  await vi.advanceTimersByTimeAsync(3_600_000);
  expect(client.calls).toHaveLength(1 + reads);
  expect(client.calls[0]).toMatchObject({
    ExpressionAttributeValues: { ":v0": { S: "table#t" } },
    ConsistentRead: true,
  });
  expect(dialOf(reader.peek())).toBe(1);
});

test("an outage keeps the last copy and warns once, but fails those who need a fresh one", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockReturnValue();
  let reply = holding(1);
  const reader = open(directClient(() => reply));
  await reader.fresh(0);
  reply = failure("AccessDeniedException");
  await vi.advanceTimersByTimeAsync(120_000);
  expect(dialOf(reader.peek())).toBe(1);
  expect(warn).toHaveBeenCalledTimes(1);
  await expect(reader.fresh(60_000)).rejects.toThrow("AccessDeniedException");
});

test("a read that was sent before a freeze does not pass for a fresh one", async () => {
  let thaw;
  const replies = [new Promise((resolve) => (thaw = resolve)), holding(2)];
  const reader = open(directClient(() => replies.shift()));
  reader.peek();
  vi.setSystemTime(600_000);
  const fresh = reader.fresh(1000);
  thaw(holding(1));
  expect(dialOf(await fresh)).toBe(2);
});

test("a read that hangs is given up after five seconds, and another follows", async () => {
  vi.spyOn(process, "emitWarning").mockReturnValue();
  const hang = (signal) => new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  const replies = [hang, () => holding(2)];
  const reader = open(directClient((_, signal) => replies.shift()(signal)));
  reader.peek();
  await vi.advanceTimersByTimeAsync(35_000);
  expect(dialOf(reader.peek())).toBe(2);
});

test("polling ends when the application lets go of its client", async () => {
  setFlagsFromString("--expose-gc");
  const answer = vi.fn(() => holding(1));
  ControlReader.shared({ send: directClient(answer).send }, "control", "t").peek();
  await vi.advanceTimersByTimeAsync(1);
  runInNewContext("gc")();
  await vi.advanceTimersByTimeAsync(120_000);
  expect(answer).toHaveBeenCalledTimes(1);
});
