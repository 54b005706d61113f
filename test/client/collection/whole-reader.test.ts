import { setImmediate as tick } from "node:timers/promises";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Collection, flushMetrics, sortKeyOf } from "../../../client";
import { directClient, failure, queryModel, startQueryServer } from "../../support/query-server";

const MB = 1024 * 1024;
const itemAt = (sk) => ({ pk: { S: "p" }, sk: { S: sk } });
const hashed = (count) => Array.from({ length: count }, (_, i) => sortKeyOf(`title-${i}`));
const holding = (keys, entryBytes) => queryModel(keys.map(itemAt), () => entryBytes);
const open = (client, options = {}) =>
  new Collection({
    client,
    table: "progress",
    partitionKey: "pk",
    sortKey: "sk",
    id: "id",
    metrics: false,
    readUnitsPerSecond: 1e9,
    ...options,
  });
const keysOf = (items) => items.map(({ sk }) => sk);

/** Keys, requests and read units of one Query, followed page by page. */
function paged(model) {
  const total = { keys: [], requests: 0, readUnits: 0 };
  let ExclusiveStartKey;
  do {
    const { body } = model({ KeyConditionExpression: "pk = :p", ExpressionAttributeValues: {}, ExclusiveStartKey });
    total.keys.push(...body.Items.map(({ sk }) => sk.S));
    total.requests += 1;
    total.readUnits += body.ConsumedCapacity.CapacityUnits;
    ExclusiveStartKey = body.LastEvaluatedKey;
  } while (ExclusiveStartKey);
  return total;
}

afterEach(() => vi.useRealTimers());

describe("splitting", () => {
  const anyText = fc.string({ unit: "binary", minLength: 1 });
  const bound = fc
    .tuple(fc.nat(7), fc.constantFrom("", "#", "#x", "\0"))
    .map(([i, tail]) => `${(i * 2).toString(16)}0000000${tail}`);
  const keys = fc.uniqueArray(fc.oneof({ arbitrary: anyText.map(sortKeyOf), weight: 4 }, anyText, bound), {
    maxLength: 150,
    size: "max",
  });

  test.each(Array.from({ length: 64 }, (_, i) => i + 1))(
    "%i segments give what paging gives, for any keys and sizes, in no more rounds",
    async (segments) => {
      const property = fc.asyncProperty(keys, fc.constantFrom(600, 60_000, 400_000), async (keys, entryBytes) => {
        const model = holding(keys, entryBytes);
        const plain = paged(model);
        const progress = open(directClient(model), { segments });
        for (const { items, stats } of [await progress.readAll("p"), await progress.readAll("p")]) {
          expect(keysOf(items)).toEqual(plain.keys);
          expect(stats.rounds).toBeLessThanOrEqual(plain.requests);
        }
      });
      await fc.assert(property, { numRuns: 4, seed: segments });
    },
  );

  test("a full page that ends on a range's bound ends the range", async () => {
    const keys = ["1", "2", "40000000", "5", "6", "7", "7fffffff#x", "80000000"];
    const { items } = await open(directClient(holding(keys, 400_000))).readAll("p");
    expect(keysOf(items)).toEqual(keys);
  });

  test.each([
    [100, 1],
    [2000, 1],
    [10_000, 2],
    [30_000, 2],
  ])("%i entries take %i rounds, then one, at the read units of paging", async (entries, rounds) => {
    const model = holding(hashed(entries), 600);
    const progress = open(directClient(model));
    const [first, second] = [(await progress.readAll("p")).stats, (await progress.readAll("p")).stats];
    const plain = paged(model);
    expect([first.rounds, second.rounds]).toEqual([rounds, 1]);
    if (entries === 100) expect(second).toMatchObject({ requests: 1, readUnits: plain.readUnits });
    else expect(Math.max(first.readUnits, second.readUnits)).toBeLessThan(plain.readUnits * 1.02);
    expect(second.requests).toBeLessThanOrEqual(32);
  });

  test.each([
    [2000, 0],
    [10_000, 2],
    [30_000, 2],
  ])("of %i entries of known size, %i replies are small, so that they come early", async (entries, small) => {
    const model = holding(hashed(entries), 600);
    const counts = [];
    const progress = open(
      directClient((query) => {
        const reply = model(query);
        counts.push(reply.body.Items.length);
        return reply;
      }),
    );
    await progress.readAll("p");
    counts.length = 0;
    await progress.readAll("p");
    const isSmall = counts.map((count) => count < 0.6 * Math.max(...counts));
    expect(isSmall).toEqual(counts.map((_, i) => i < small));
  });

  test.each([
    [50, 400_000],
    [200, 100_000],
    [600, 30_000],
  ])("%i entries of %i bytes take about the requests of paging, in fewer rounds", async (entries, bytes) => {
    const model = holding(hashed(entries), bytes);
    const progress = open(directClient(model));
    for (const { stats } of [await progress.readAll("p"), await progress.readAll("p")]) {
      expect(stats.requests).toBeLessThanOrEqual(1.3 * paged(model).requests);
      expect(stats.rounds).toBeLessThanOrEqual(paged(model).requests / 2);
    }
  });

  test("keys that only look like hashes are paged, with no empty requests beyond the first round", async () => {
    const model = holding(
      Array.from({ length: 500 }, (_, i) => `${20260000 + i}#event`),
      20_000,
    );
    const { items, stats } = await open(directClient(model)).readAll("p");
    expect([keysOf(items), stats.requests]).toEqual([paged(model).keys, paged(model).requests + 3]);
  });

  test("ids whose hashes are bunched cost a bounded number of requests", async () => {
    const model = holding(
      hashed(20_000).filter((key) => key < "04"),
      20_000,
    );
    const { items, stats } = await open(directClient(model), { segments: 1 }).readAll("p");
    expect(keysOf(items)).toEqual(paged(model).keys);
    expect(stats.requests).toBeLessThan(100);
  });

  test("an empty page that has a continuation key does not end the read", async () => {
    const pages = [{ Items: [], LastEvaluatedKey: itemAt("a") }, { Items: [itemAt("b")] }];
    const client = directClient(() => ({ body: pages.shift() }));
    expect(keysOf((await open(client, { segments: 1 }).readAll("p")).items)).toEqual(["b"]);
  });
});

describe("the memory of sizes", () => {
  test("follows a collection that grows and shrinks", async () => {
    let model;
    const progress = open(directClient((query) => model(query)));
    const reads = [];
    for (const entries of [10, 1000, 1000, 10, 10]) {
      model = holding(hashed(entries), 6000);
      const { items, stats } = await progress.readAll("p");
      reads.push([items.length, stats.rounds, stats.requests === 1]);
    }
    expect(reads).toEqual([
      [10, 1, false],
      [1000, 2, false],
      [1000, 1, false],
      [10, 1, false],
      [10, 1, true],
    ]);
  });

  test("keeps only the most recently read", async () => {
    const progress = open(directClient(holding(hashed(1), 600)), { rememberedSizes: 2 });
    const requests = [];
    for (const key of ["a", "b", "a", "c", "a", "b"]) requests.push((await progress.readAll(key)).stats.requests);
    expect(requests).toEqual([4, 4, 1, 4, 1, 4]);
  });
});

describe("requests in flight", () => {
  test("never pass the concurrency", async () => {
    const model = holding(hashed(2000), 8000);
    let [inFlight, most] = [0, 0];
    const client = directClient(async (query) => {
      most = Math.max(most, ++inFlight);
      await tick();
      inFlight -= 1;
      return model(query);
    });
    expect((await open(client, { concurrency: 5 }).readAll("p")).items).toHaveLength(2000);
    expect(most).toBe(5);
  });

  /** Answers the first request with `first` once four are open, and counts those that the client hangs up on. */
  async function withFourOpen(first) {
    const open = [];
    const state = { hungUp: 0 };
    const server = await startQueryServer((_, response) => {
      response.on("close", () => (state.hungUp += response.writableEnded ? 0 : 1));
      return new Promise((answer) => open.push(answer) === 4 && first(open[0]));
    });
    return Object.assign(state, server);
  }

  test("are cancelled when one fails, and the read throws that failure", async () => {
    const server = await withFourOpen((answer) => answer(failure("AccessDeniedException")));
    await expect(open(server.client()).readAll("p")).rejects.toMatchObject({ name: "AccessDeniedException" });
    await vi.waitFor(() => expect(server.hungUp).toBe(3));
    server.stop();
  });

  test("are cancelled by the caller's signal, whose reason is thrown", async () => {
    const controller = new AbortController();
    const server = await withFourOpen(() => controller.abort(new Error("the viewer left")));
    const read = () => open(server.client()).readAll("p", { signal: controller.signal });
    await expect(read()).rejects.toThrow("the viewer left");
    await vi.waitFor(() => expect(server.hungUp).toBe(4));
    await expect(read()).rejects.toThrow("the viewer left");
    server.stop();
  });
});

describe("throttling", () => {
  /** A partition of 3,000 read units a second, in simulated time. Gives a function that times one read. */
  function limited(burst) {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
    const model = holding(hashed(3000), 6000);
    const bucket = { units: burst, atMs: 0 };
    const client = directClient(async (query) => {
      const nowMs = performance.now();
      Object.assign(bucket, { units: Math.min(burst, bucket.units + (nowMs - bucket.atMs) * 3), atMs: nowMs });
      if (bucket.units <= 0) return failure("ProvisionedThroughputExceededException");
      const reply = model(query);
      bucket.units -= reply.body.ConsumedCapacity.CapacityUnits;
      await new Promise((resolve) => setTimeout(resolve, 20));
      return reply;
    });
    const progress = open(client, { readUnitsPerSecond: undefined });
    return async (options) => {
      const startedMs = performance.now();
      const read = progress.readAll("p", options).then((result) => ({ ...result, ms: performance.now() - startedMs }));
      await vi.advanceTimersByTimeAsync(5000);
      const { items, stats, ms } = await read;
      expect(items).toHaveLength(3000);
      expect(ms).toBeLessThan((1.25 * (stats.readUnits - burst)) / 3);
      return stats.retries;
    };
  }

  test("a consistent read that is larger than a partition's second is not throttled", async () => {
    const throttlesOf = limited(3000);
    expect([await throttlesOf({ consistent: true }), await throttlesOf({ consistent: true })]).toEqual([0, 0]);
  });

  test.each([true, false])(
    "a smaller burst is found by the first read, and kept to by the next (consistent: %s)",
    async (consistent) => {
      const throttlesOf = limited(600);
      expect(await throttlesOf({ consistent })).toBeGreaterThan(0);
      expect(await throttlesOf({ consistent })).toBe(0);
    },
  );

  test("a throttle is left to the read, and not slept on by the SDK", async () => {
    const model = holding(hashed(10), 600);
    const answers = [() => failure("ThrottlingException"), model];
    const server = await startQueryServer((query) => answers.shift()(query));
    const client = server.client();
    const seen = [];
    client.middlewareStack.add(
      (next) => (args) => next(args).catch((error) => seen.push(error.name) && Promise.reject(error)),
    );
    const { items } = await open(client, { segments: 1 }).readAll("p");
    server.stop();
    expect([items.length, seen]).toEqual([10, ["ThrottlingException"]]);
  });

  test("a read that gets nothing goes down to one request at a time, and throws DynamoDB's error after 5 s", async () => {
    vi.useFakeTimers();
    const client = directClient(() => failure("ThrottlingException"));
    let error;
    open(client, { segments: 32, readUnitsPerSecond: undefined })
      .readAll("p")
      .catch((thrown) => (error = thrown));
    await vi.advanceTimersByTimeAsync(4999);
    expect(error).toBeUndefined();
    await vi.advanceTimersByTimeAsync(1001);
    expect(error.name).toBe("ThrottlingException");
    expect(client.calls.length).toBeLessThan(32 + 20);
  });
});

describe("iterate", () => {
  const keys = hashed(2000);

  test("gives the same items, and stays a few pages ahead of a slow consumer", async () => {
    const model = holding(keys, 60_000);
    let [ahead, mostAhead] = [0, 0];
    const progress = open(
      directClient((query) => {
        const reply = model(query);
        ahead += reply.body.Count;
        mostAhead = Math.max(mostAhead, ahead);
        return reply;
      }),
    );
    for (const _ of ["size unknown", "size known"]) {
      const seen = [];
      for await (const { sk } of progress.iterate("p")) {
        ahead -= 1;
        if (seen.push(sk) % 10 === 1) await tick();
      }
      expect(seen).toEqual(keys.toSorted());
    }
    expect(mostAhead * 60_000).toBeLessThan(10 * MB);
  });

  test("sends nothing more once the loop is left, and does not take the part for the whole", async () => {
    const client = directClient(holding(keys, 60_000));
    const progress = open(client);
    for await (const _ of progress.iterate("p")) break;
    const sent = client.calls.length;
    await tick();
    expect([sent < 10, client.calls.length]).toEqual([true, sent]);
    expect((await progress.readAll("p")).stats.rounds).toBeGreaterThan(1);
  });
});

describe("the live segment count", () => {
  const withControl = (control) => {
    const model = holding(hashed(10), 600);
    const client = directClient((query) => (query.TableName === "control" ? control() : model(query)));
    const progress = open(client, { controlTable: "control", rememberedSizes: 0 });
    return async () => (await progress.readAll("p")).stats.requests;
  };

  test("reaches a running client within a minute, and gives way to the configured one when it goes or is wrong", async () => {
    vi.useFakeTimers();
    let Items = [];
    const width = withControl(() => ({ body: { Items } }));
    const widths = [await width()];
    for (const segments of [{ N: "8" }, { N: "65" }, { N: "2" }, undefined]) {
      Items = segments ? [{ sk: { S: "segments" }, segments }] : [];
      await vi.advanceTimersByTimeAsync(30_000);
      widths.push(await width());
    }
    expect(widths).toEqual([4, 8, 4, 2, 4]);
  });

  test("is never waited for", async () => {
    expect(await withControl(() => new Promise(() => {}))()).toBe(4);
  });
});

test("metrics give each read's time and size, and count the reads that overflowed, with no partition key", async () => {
  const batches = [];
  let model = holding(hashed(100), 61_440);
  const progress = open(
    directClient((query) => model(query)),
    { metrics: (batch) => batches.push(batch) },
  );
  await progress.readAll("p");
  await progress.readAll("p");
  model = () => failure("AccessDeniedException");
  await expect(progress.readAll("p")).rejects.toThrow();
  flushMetrics();
  const [{ dimensions, metrics }] = batches;
  expect(dimensions).toEqual({ TableName: "progress" });
  expect(metrics.PaginationEvents.values).toEqual([1]);
  expect(metrics.CollectionBytes.values).toEqual([6_144_000, 6_144_000]);
  expect(metrics.CollectionReadTime.values).toHaveLength(3);
});
