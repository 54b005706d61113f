import { DeleteItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { Collection, sortKeyOf } from "../../../client";
import { tableSchema } from "../../../config/table";
import { Canary } from "../../../lambdas/canary/canary";
import { handler } from "../../../lambdas/canary/handler";
import { compare } from "../../../lambdas/canary/profiles";
import { startDynalite } from "../../support/dynalite";
import { directClient } from "../../support/query-server";

const keeper = { project: "media", stack: "dev", name: "main" };
const settings = { keeper, controlTable: "control", canaryTable: "canary" };
let db;

const put = (TableName, Item) => db.client.send(new PutItemCommand({ TableName, Item }));
const configRecord = (tableName, config) => {
  const spec = tableSchema.parse({ partitionKey: "pk", sortKey: "sk", ...config });
  return { pk: { S: "config" }, sk: { S: tableName }, context: { S: JSON.stringify({ keeper, tableName, spec }) } };
};

async function run(parts = {}) {
  const values = {};
  const metrics = ({ dimensions, metrics }) => {
    for (const name in metrics) values[`${name} ${Object.values(dimensions)}`] = metrics[name].values[0];
  };
  const report = await new Canary({ settings, client: db.client, probeClient: db.client, metrics, ...parts }).run();
  return { report, values };
}

beforeAll(async () => {
  db = await startDynalite();
  for (const table of ["control", "canary", "progress"]) await db.createTable(table);
  await put("control", configRecord("progress", { collection: { canaryKey: "kim" } }));
  await put("control", configRecord("feeds", {}));
  const options = { client: db.client, table: "progress", partitionKey: "pk", sortKey: "sk", id: "id" };
  await new Collection(options).putMany(
    "kim",
    Array.from({ length: 50 }, (_, id) => ({ id })),
  );
});
afterAll(() => db.stop());

test("the first run seeds both profiles, and the large one takes a second round", async () => {
  const { report, values } = await run();
  expect(report.profiles).toMatchObject([
    { name: "small", seeded: true, entries: 25, rounds: 1, problem: undefined },
    { name: "large", seeded: true, entries: 300, rounds: 2, problem: undefined },
  ]);
  expect(values).toEqual({
    "CanarySuccess media/dev/main": 1,
    "CanaryLatency media/dev/main": report.latencyMs,
    "CanaryProbeSuccess progress": 1,
  });
});

test("a later run of the handler only queries, costs about 150 read units and logs no collection metric", async () => {
  vi.stubEnv("AWS_ENDPOINT_URL", db.endpoint);
  vi.stubEnv("TABLEKEEPER_SETTINGS", JSON.stringify(settings));
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  const { profiles } = await handler();
  const events = write.mock.calls.map(([line]) => JSON.parse(line));
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  const names = events.flatMap(({ _aws }) => _aws?.CloudWatchMetrics[0].Metrics.map(({ Name }) => Name) ?? []);
  expect(names).toEqual(["CanarySuccess", "CanaryLatency", "CanaryProbeSuccess"]);
  expect(profiles[0].readUnits + profiles[1].readUnits).toBeLessThan(155);

  const commands = new Set();
  const send = (command, options) => {
    commands.add(command.input.KeyConditionExpression ? "query" : command.constructor.name);
    return db.client.send(command, options);
  };
  await run({ client: { send }, probeClient: { send } });
  expect([...commands]).toEqual(["query"]);
});

test("a lost, changed or stray entry fails one run, and is mended for the next", async () => {
  const key = (sk) => ({ pk: { S: "small" }, sk: { S: sk } });
  await db.client.send(new DeleteItemCommand({ TableName: "canary", Key: key(sortKeyOf("entry-1")) }));
  await put("canary", { ...key(sortKeyOf("entry-2")), id: { S: "entry-2" }, body: { S: "changed" } });
  await put("canary", key("stray"));
  const { report, values } = await run();
  expect(report.profiles[0].problem).toBe("Of 25 entries: 2 missing or changed, 1 unexpected");
  expect(values["CanarySuccess media/dev/main"]).toBe(0);
  expect((await run()).report.success).toBe(true);
});

test("a repeated entry and a wrong order are faults", () => {
  const [a, b] = ["a", "b"].map((id) => ({ sk: id, id, body: id }));
  expect(compare([a, b], [a, b, b]).problem).toMatch(/1 repeated/);
  expect(compare([a, b], [b, a]).problem).toMatch(/out of order/);
});

test("a user's table that fails is that table's failure alone", async () => {
  await put("control", configRecord("dropped", { collection: true }));
  const { values } = await run();
  expect(values).toMatchObject({
    "CanarySuccess media/dev/main": 1,
    "CanaryProbeSuccess dropped": 0,
    "CanaryProbeSuccess progress": 1,
  });
});

test.each(["controlTable", "canaryTable"])("a missing %s is reported as a failure, not thrown", async (table) => {
  const { report, values } = await run({ settings: { ...settings, [table]: "absent" } });
  expect(values["CanarySuccess media/dev/main"]).toBe(0);
  expect(JSON.stringify(report)).toMatch(/ResourceNotFoundException/);
});

test("150 tables that all hang take six probe timeouts, and each gets its result", async () => {
  const Items = Array.from({ length: 150 }, (_, i) => configRecord(`table-${i}`, { collection: true }));
  const hang = (signal) => new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  const client = directClient((input, signal) => (input.TableName === "control" ? { body: { Items } } : hang(signal)));
  const waiting = new Set();
  let mostWaiting = 0;
  const probeClient = directClient(({ TableName }, signal) => {
    mostWaiting = Math.max(mostWaiting, waiting.add(TableName).size);
    return hang(signal).finally(() => waiting.delete(TableName));
  });
  const { values } = await run({ client, probeClient, timeoutsMs: { listing: 1000, profiles: 10, probe: 10 } });
  expect(Object.values(values)).toEqual(Array(151).fill(0));
  expect(Math.ceil(150 / mostWaiting)).toBe(6);
});
