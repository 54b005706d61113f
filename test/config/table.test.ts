import { expect, it } from "vitest";
import { parse } from "../../config/problems";
import { stackSchema } from "../../config/stack";

const read = (config) => parse(stackSchema({ project: "shop", stack: "dev" }), config);
const table = (settings) => ({ partitionKey: "id", ...settings });
const strong = { consistency: "STRONG", replicas: "us-east-2", witness: "us-west-2" };
const functionArn = "arn:aws:lambda:us-east-1:123456789012:function:audit";
const subscribed = (settings) => ({ stream: { subscribers: { audit: { functionArn, ...settings } } } });
const provisionedGlobal = { capacity: { read: { min: 1, max: 9, target: 10 }, write: 5 }, replicas: ["eu-west-1"] };

it.each([
  [
    { importFrom: { bucket: "exports", format: "csv", compression: "none", csvHeaders: ["id", "name", "email"] } },
    /importFrom.csvHeaders: .* another order.* header line/,
  ],
  [provisionedGlobal, /replicas: need an on-demand table, unless it is only watched/],
  [{ ...strong, witness: undefined }, /consistency: .* exactly three regions/],
  [{ ...strong, replicas: ["us-east-2", "eu-west-1"] }, /consistency: .* exactly three regions/],
  [{ ...strong, witness: "us-east-2" }, /witness: is a replica's region/],
  [{ ...strong, consistency: undefined }, /witness: is for strongly consistent replicas/],
  [{ ...strong, ttl: "expiresAt" }, /ttl: .* no TTL/],
  [{ ...strong, sortKey: "sk", localIndexes: { local: { sortKey: "l" } } }, /localIndexes: .* no local indexes/],
  [{ ...strong, sortKey: "sk", entities: true }, /entities: .* no transactions/],
  [subscribed({ maxRetries: 0 }), /audit.onFailure: is missing, and Lambda would drop/],
  [subscribed({ onFailure: "arn:aws:sqs:us-east-1:123456789012:failed.fifo" }), /audit.onFailure: .* standard SQS/],
])("refuses %j", (settings, message) => {
  expect(() => read({ tables: { orders: table(settings) } })).toThrow(message);
});

it("accepts any stream on a strongly consistent table, and a provisioned global table to watch", () => {
  const { tables, watch } = read({
    tables: { orders: table({ ...strong, stream: "keys-only" }) },
    watch: { carts: table({ ...provisionedGlobal, tableName: "carts" }) },
  });
  expect([tables.orders.consistency, watch.carts.capacity.read.target]).toEqual(["strong", 10]);
});

it.each(["a", "z"])("keeps a renamed table's old key, %s, from other tables", (old) => {
  const renamed = table({ renamedFrom: old, tableName: "orders" });
  expect(() => read({ tables: { m: renamed, [old]: table({}) } })).toThrow(/the old key stays taken/);
});
