// One measurement in a process of its own, on the built package: node contender.js worker|loop ENDPOINT EXPORT [memory]
const { gunzipSync } = require("node:zlib");
const { DynamoDBClient, PutItemCommand } = require("@aws-sdk/client-dynamodb");
const { verifyFile } = require("../../dist/migration/export/data-file");
const { openFolder } = require("../../dist/migration/export/folder");
const { runPart } = require("../../dist/migration/run-part");
const { planRun } = require("../../dist/migration/runs");
const { itemsOf } = require("../../dist/migration/source");
const { WORKER_CLIENT_CONFIG, Worker } = require("../../dist/migration/worker");

const [kind, endpoint, folder, watchesMemory] = process.argv.slice(2);
const client = new DynamoDBClient({ ...WORKER_CLIENT_CONFIG, endpoint });
const definition = {
  from: { table: "profiles", partitionKey: "profileId" },
  to: { table: "progress", partitionKey: "profileId", sortKey: "sk", ttl: "expiresAt", controlTable: "control" },
  id: "contentId",
  split: (item) => JSON.parse(gunzipSync(item.history).toString()),
  join: () => ({}),
};
const options = { client, definition, metrics: false, writeUnitsPerSecond: 40_000, readUnitsPerSecond: 40_000 };

/** The same writes at the same concurrency. Its items are all made before the clock starts. */
async function bareLoop(worker, run, part) {
  const items = [];
  for await (const { item } of itemsOf(worker, run, part)) {
    items.push(...(await worker.sides.splitter.splitWhole(item.profileId.S, item)).values());
  }
  const revision = { N: "1" };
  for (const item of items) item._tk_rev = revision;
  const queue = items.values();
  const lane = async () => {
    for (const Item of queue) {
      const command = new PutItemCommand({
        TableName: "progress",
        Item,
        ConditionExpression: "attribute_not_exists(#revision) OR #revision < :revision",
        ExpressionAttributeNames: { "#revision": "_tk_rev" },
        ExpressionAttributeValues: { ":revision": revision },
      });
      await client.send(command);
    }
  };
  return () => Promise.all(Array.from({ length: 32 }, lane));
}

async function main() {
  const { run, parts } = await planRun(options, { job: "backfill", export: folder, segments: 1 });
  const worker = new Worker(options, run);
  const prepare = () => verifyFile(openFolder(folder), parts[0]);
  const work =
    kind === "loop" ? await bareLoop(worker, run, parts[0]) : () => runPart(worker, run, parts[0], { prepare });
  let liveBytes = 0;
  const sample = () => {
    gc();
    const { heapUsed, external } = process.memoryUsage();
    liveBytes = Math.max(liveBytes, heapUsed + external);
  };
  if (watchesMemory) setInterval(sample, 1000).unref();
  const [startMs, startCpu] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(startCpu);
  const seconds = (performance.now() - startMs) / 1000;
  console.log(
    JSON.stringify({
      seconds,
      cpuSeconds: (user + system) / 1e6,
      liveBytes,
      peakBytes: 1024 * process.resourceUsage().maxRSS,
    }),
  );
}

main();
