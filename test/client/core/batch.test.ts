import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { batchGet, batchWrite, UnprocessedError } from "../../../client/core/batch";
import { directClient, failure } from "../../support/query-server";

const key = (pk, sk) => ({ pk: { S: pk }, sk: { S: sk } });
const put = (pk, sk) => ({ PutRequest: { Item: key(pk, sk) } });
const puts = (count) => Array.from({ length: count }, (_, i) => put("p", `${i}`));
const targetOf = (answer, rest = {}) => ({
  client: directClient(({ RequestItems }) => answer(RequestItems.t)),
  table: "t",
  keyNames: ["pk", "sk"],
  ...rest,
});

/** What the promise ends with, value or error, once every pause is over. */
async function settled(promise) {
  const outcome = promise.catch((error) => error);
  await vi.runAllTimersAsync();
  return outcome;
}

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test("keys (a, b) and (b, a) are two items, and so are keys that join to the same text", async () => {
  const requests = [put("a", "b"), put("b", "a"), put("a#", "b"), put("a", "#b"), put('a","b', "c"), put("a", 'b","c')];
  const target = targetOf(() => ({ body: {} }));
  await batchWrite(target, requests);
  expect(target.client.calls).toEqual([{ RequestItems: { t: requests } }]);
});

test("two spellings of one number are one key, and the later request wins", async () => {
  const requests = [{ PutRequest: { Item: { pk: { N: "1.0" } } } }, { DeleteRequest: { Key: { pk: { N: "1" } } } }];
  const target = targetOf(() => ({ body: {} }), { keyNames: ["pk"] });
  await batchWrite(target, requests);
  expect(target.client.calls).toEqual([{ RequestItems: { t: [requests[1]] } }]);
});

test("a batch finishes when each call takes one item and every other call is throttled", async () => {
  const written = [];
  let calls = 0;
  const target = targetOf(([first, ...rest]) => {
    if (calls++ % 2) return failure("ThrottlingException");
    written.push(first);
    return { body: { UnprocessedItems: { t: rest } } };
  });
  expect(await settled(batchWrite(target, puts(25)))).toBeUndefined();
  expect(written).toEqual(puts(25));
});

test("an item that stays unprocessed is retried with pauses, and then named", async () => {
  const startMs = Date.now();
  const target = targetOf((requests) => ({ body: { UnprocessedItems: { t: requests.slice(-1) } } }));
  const error = await settled(batchWrite(target, puts(3)));
  expect(error).toBeInstanceOf(UnprocessedError);
  expect(error.message).toBe(
    "Could not write 1 of the items in t (DynamoDB kept returning them as unprocessed): (p, 2).",
  );
  expect(error.unprocessed).toEqual([{ pk: "p", sk: "2" }]);
  expect(target.client.calls).toHaveLength(10);
  expect(Date.now()).toBeGreaterThan(startMs);
});

test("any other failure stops the batch, and lists exactly what was not written", async () => {
  const written = [];
  const target = targetOf((requests) => {
    if (requests[0].PutRequest.Item.sk.S === "25") return failure("AccessDeniedException");
    written.push(...requests.map(({ PutRequest }) => PutRequest.Item.sk.S));
    return { body: {} };
  });
  const error = await settled(batchWrite(target, puts(1000)));
  expect(error.cause.name).toBe("AccessDeniedException");
  expect(written.length).toBeLessThan(500);
  const accounted = [...written, ...error.unprocessed.map(({ sk }) => sk)].map(Number).sort((a, b) => a - b);
  expect(accounted).toEqual([...Array(1000).keys()]);
});

test("a batch get asks again for unprocessed keys, and answers in the order asked", async () => {
  const target = targetOf(({ Keys }) => {
    const found = Keys.slice(-1).filter(({ sk }) => sk.S !== "absent");
    return { body: { Responses: { t: found }, UnprocessedKeys: { t: { Keys: Keys.slice(0, -1) } } } };
  });
  const keys = ["a", "absent", "b", "a"].map((sk) => key("p", sk));
  expect(await settled(batchGet(target, keys, { ConsistentRead: true }))).toEqual(keys.with(1, undefined));
  expect(target.client.calls.map(({ RequestItems }) => RequestItems.t.ConsistentRead)).toEqual([true, true, true]);
});

test("a batch get that is refused throws the SDK's own error", async () => {
  const target = targetOf(() => failure("AccessDeniedException"));
  expect((await settled(batchGet(target, [key("p", "a")]))).name).toBe("AccessDeniedException");
});
