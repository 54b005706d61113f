import { createServer } from "node:http";
import { pageOf } from "./paging";
import { itemOf, megabytes, ONE_PAGE, profileOf, SIZES } from "./profiles";

const REQUEST_MS = 4;
const MEGABYTE_MS = 20;

/** A profile's items as one run of JSON in key order, so that any page is a slice of it. */
function prepare(entries) {
  const items = Array.from({ length: entries }, (_, i) => itemOf(profileOf(entries), i))
    .map((item) => ({ key: item.sk.S, json: `${JSON.stringify(item)},` }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const bytes = Buffer.allocUnsafe(items.reduce((sum, { json }) => sum + json.length, 0));
  const offsets = [0];
  for (const { json } of items) offsets.push(offsets.at(-1) + bytes.write(json, offsets.at(-1)));
  return { keys: items.map(({ key }) => key), bytes, offsets };
}

const profiles = new Map([...SIZES, ONE_PAGE].map((entries) => [profileOf(entries), prepare(entries)]));
const served = { requests: 0, readUnits: 0, throttles: 0 };

const THROTTLE = JSON.stringify({ __type: "com.amazonaws.dynamodb.v20120810#ProvisionedThroughputExceededException" });

/** A token bucket, while a limit is set. A request is served if any units are left, and then pays for all that it read. */
let bucket;

function isThrottled() {
  if (!bucket) return false;
  const nowMs = performance.now();
  bucket.units = Math.min(bucket.burst, bucket.units + (bucket.unitsPerSecond * (nowMs - bucket.atMs)) / 1000);
  bucket.atMs = nowMs;
  return bucket.units <= 0;
}

function answer(query) {
  if (isThrottled()) {
    served.throttles += 1;
    return { status: 400, count: 0, parts: [THROTTLE] };
  }
  const { profileId, first, end, reply } = pageOf(query, (profileId) => profiles.get(profileId).keys);
  const { bytes, offsets } = profiles.get(profileId);
  if (bucket) bucket.units -= reply.ConsumedCapacity.CapacityUnits;
  served.requests += 1;
  served.readUnits += reply.ConsumedCapacity.CapacityUnits;
  const items = bytes.subarray(offsets[first], Math.max(offsets[first], offsets[end] - 1));
  return { count: reply.Count, parts: ['{"Items":[', items, `],${JSON.stringify(reply).slice(1)}`] };
}

const server = createServer(async (request, response) => {
  const { status = 200, count, parts } = answer(JSON.parse(Buffer.concat(await request.toArray()).toString()));
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  setTimeout(
    () => {
      response.writeHead(status, { "content-type": "application/x-amz-json-1.0", "content-length": length });
      for (const part of parts) response.write(part);
      response.end();
    },
    Math.round(REQUEST_MS + MEGABYTE_MS * megabytes(count)),
  );
});
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => process.send({ endpoint: `http://127.0.0.1:${server.address().port}` }));

process.on("message", ({ limit }) => {
  if (limit !== undefined) bucket = limit && { ...limit, units: limit.burst, atMs: performance.now() };
  process.send({ ...served });
  Object.assign(served, { requests: 0, readUnits: 0, throttles: 0 });
});
process.on("disconnect", () => process.exit());
