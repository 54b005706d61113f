import { gzipSync } from "node:zlib";
import { QueryCommand, UpdateItemCommand } from "@aws-sdk/client-dynamodb";
import { Feeds, LargeValues, ShardedKeys, sweep } from "../../client";
import { scanAll } from "../../test/support/direct-dynalite";
import { noise, seededRandom } from "../../test/support/pattern-world";

const body = "x".repeat(400);
const show = ({ read, write, requests }) => `${read} read units, ${write} write units, ${requests} requests`;

export async function feedCosts(options, measure) {
  let nowMs = Date.now();
  const feeds = new Feeds({ ...options, name: "news", nowMs: () => nowMs, random: seededRandom(1) });
  const random = seededRandom(2);
  const inputs = Array.from({ length: 50 }, (_, i) => `input${i}`);
  for (const input of inputs) {
    await feeds.add(
      input,
      Array.from({ length: 60 }, (_, i) => ({ id: `${i}`, time: random(), data: body })),
    );
  }
  const rebuild = await measure(() => feeds.setInputs("feed", inputs));
  nowMs += 600_000;
  await feeds.read("feed");
  const page = await measure(() => feeds.read("feed", { limit: 25 }));
  const adds = await measure(async () => {
    for (let i = 0; i < 500; i++) await feeds.add(inputs[i % 50], { id: `new${i}`, time: 1 + i, data: body });
  });
  return [
    ["Feed: build from 50 inputs", show(rebuild)],
    ["Feed: a page of 25", show(page)],
    ["Feed: 500 adds, one at a time", show(adds)],
  ];
}

export async function shardCosts(options, measure) {
  const keys = new ShardedKeys({ ...options, name: "log", shards: 20, sortBy: "at", random: seededRandom(3) });
  await keys.putMany(
    "hot",
    Array.from({ length: 3000 }, (_, at) => ({ at, body })),
  );
  const fullPage = (shard) =>
    new QueryCommand({
      TableName: options.table,
      KeyConditionExpression: "pk = :pk",
      ExpressionAttributeValues: { ":pk": { S: `tk#shard#log#hot#${shard}` } },
      Limit: 100,
    });
  const naive = () => Promise.all(Array.from({ length: 20 }, (_, shard) => options.client.send(fullPage(shard))));
  return [
    ["Shards: 100 items from 20 shards", show(await measure(() => keys.query("hot", { limit: 100 })))],
    ["The same, asking each shard for 100", show(await measure(naive))],
  ];
}

export async function sweepCosts(options, measure) {
  const values = new LargeValues({ ...options, name: "docs" });
  for (let i = 0; i < 100; i++) await values.put(`v${i}`, noise(i, 400_000));
  return [
    ["Sweeper: a pass over 100 live values of 400 kB", show(await measure(() => sweep(options)))],
    ["A Scan of that table", show(await measure(() => scanAll(options.client, options.table)))],
  ];
}

export async function bombRefusal(options) {
  const values = new LargeValues({ ...options, name: "docs" });
  await values.put("bomb", "x".repeat(10_000));
  const B = Buffer.concat(Array(350).fill(gzipSync(Buffer.alloc(2 ** 20))));
  await options.client.send(
    new UpdateItemCommand({
      TableName: options.table,
      Key: { pk: { S: "tk#value#docs#bomb" }, sk: { S: "head" } },
      AttributeUpdates: { _tk_data: { Value: { B } } },
    }),
  );
  const startedMs = performance.now();
  const outcome = await values.get("bomb").then(
    () => "NOT refused",
    (error) => error.name,
  );
  return [["An item that inflates to 350 MB", `${outcome} in ${Math.round(performance.now() - startedMs)} ms`]];
}
