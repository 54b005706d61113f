import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { DeleteItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CorruptValueError, flushMetrics, LargeValues, sweep, ValueTooLargeError } from "../../../client";
import { HOUR_MS, noise, patternWorld, through } from "../../support/pattern-world";
import { startS3 } from "../../support/s3-server";

const MB = 2 ** 20;

let bucket;
beforeAll(async () => {
  bucket = await startS3();
});
afterAll(() => bucket.stop());

async function start({ inS3, ...extra } = {}) {
  bucket.objects.clear();
  const world = await patternWorld({ ...(inS3 && { bucket: "values", s3: bucket.s3 }), ...extra });
  const find = async (kind) => (await world.records()).filter(({ pk }) => pk.S.startsWith(`tk#${kind}#`));
  const { client } = world.options;
  return {
    ...world,
    values: new LargeValues(world.options),
    chunks: async () => (await find("chunk")).sort((a, b) => a.pk.S.localeCompare(b.pk.S)),
    head: async () => (await find("value"))[0],
    overwrite: (Item) => client.send(new PutItemCommand({ TableName: "app", Item })),
    remove: ({ pk, sk }) => client.send(new DeleteItemCommand({ TableName: "app", Key: { pk, sk } })),
  };
}

test.each([
  ["a short text", "héllo 😀", false, "identity", "item"],
  ["an empty text", "", false, "identity", "item"],
  ["no bytes", Buffer.alloc(0), false, "identity", "item"],
  ["a text with a BOM", "\ufeffa", false, "identity", "item"],
  ["JSON", { a: [1, null, "x", "\ud83d"] }, false, "identity", "item"],
  ["a repetitive text", "again ".repeat(100_000), false, "gzip", "item"],
  ["noise that just fits", noise(1, 300 * 1024), false, "identity", "item"],
  ["noise one byte over", noise(1, 300 * 1024 + 1), false, "identity", "chunks"],
  ["the same with a bucket", noise(1, 300 * 1024 + 1), true, "identity", "s3"],
  ["a long hex text", noise(1, 400_000).toString("hex"), false, "gzip", "chunks"],
  ["the same with a bucket", noise(1, 400_000).toString("hex"), true, "gzip", "s3"],
])("%s comes back as it went in, whole or as a stream", async (_, value, inS3, encoding, storage) => {
  const { values, head } = await start({ inS3 });
  const written = await values.put("id", value, { fields: { title: "T" } });
  const { value: read, ...info } = await values.get("id");
  expect(info).toEqual(written);
  expect(await values.describe("id")).toMatchObject({ encoding, storage, fields: { title: "T" } });
  expect(Buffer.isBuffer(value) ? read.equals(value) : JSON.stringify(read) === JSON.stringify(value)).toBe(true);
  expect((await buffer((await values.getStream("id")).stream)).length).toBe(written.bytes);
  expect((await head()).title).toEqual({ S: "T" });
});

test("large fields push a value out of the item, rather than the item over its limit", async () => {
  const { values } = await start();
  const written = await values.put("id", noise(1, 250_000), { fields: { notes: "x".repeat(200_000) } });
  expect(written.storage).toBe("chunks");
});

test.each([
  [{ at: new Date(0) }, /member "at" is a Date/],
  [{ tags: new Set() }, /is a Set/],
  [{ raw: Buffer.alloc(1) }, /is a Buffer/],
  [[1, undefined], /member "1" is undefined/],
  [{ ratio: Number.NaN }, /is NaN/],
  [{ big: 1n }, /is a bigint/],
  [undefined, /^value is undefined/],
  ["\ud83d", /half a surrogate pair/],
])("a value that would not come back the same is refused (%#)", async (value, message) => {
  await expect((await start()).values.put("id", value)).rejects.toThrow(message);
});

test("an overwrite or a delete removes the old pieces at once", async () => {
  const { values, census } = await start({ pieceBytes: 1024 });
  await values.put("id", noise(1, 4000));
  await values.put("id", noise(2, 2000));
  expect(await census()).toEqual({ value: 1, claims: 1, chunk: 2 });
  await values.delete("id");
  expect(await census()).toEqual({});
  expect(await values.get("id")).toBeUndefined();
});

test.each([true, false])(
  "an expired value is not read, and is swept (DynamoDB deleted its item: %s)",
  async (isDeleted) => {
    const { values, clock, census, sweepNextDay, head, remove } = await start({ inS3: true, pieceBytes: 1024 });
    await values.put("id", noise(1, 2000), { fields: { expiresAt: new Date(clock.nowMs + 30 * HOUR_MS) } });
    expect(await sweepNextDay()).toMatchObject({ kept: 1, removed: 0 });
    clock.nowMs += 7 * HOUR_MS;
    expect(await values.get("id")).toBeUndefined();
    if (isDeleted) await remove(await head());
    expect(await sweepNextDay()).toMatchObject({ kept: 0, removed: 1 });
    expect([await census(), bucket.objects.size]).toEqual([{}, 0]);
  },
);

test("a value whose TTL is put off while the sweeper looks at it is kept", async () => {
  const { values, options, clock, head, overwrite } = await start({ pieceBytes: 1024 });
  await values.put("id", noise(1, 2000), { fields: { expiresAt: new Date(clock.nowMs) } });
  const racing = through(options, async (send, operation) => {
    if (operation === "DeleteItem") await overwrite({ ...(await head()), expiresAt: { N: "2000000000" } });
    return send();
  });
  expect(await sweep(racing)).toMatchObject({ kept: 1, removed: 0 });
  expect((await values.get("id")).bytes).toBe(2000);
});

test("a missing, altered or misplaced chunk is an error that names it, and is counted", async () => {
  const batches = [];
  const { values, chunks, overwrite, remove } = await start({
    pieceBytes: 1024,
    metrics: (batch) => batches.push(batch),
  });
  await values.put("report", noise(1, 4000));
  const [first, second] = await chunks();
  const named = (problem) => `Cannot read the value "report" in test: chunk 2 of 4 (${second.pk.S}) ${problem}.`;
  await overwrite({ ...second, _tk_data: { B: noise(2, 1024) } });
  await expect(values.get("report")).rejects.toThrow(named("does not match its checksum"));
  await overwrite({ ...first, pk: second.pk });
  await expect(values.get("report")).rejects.toThrow(named("does not match its checksum"));
  await remove(second);
  await expect(values.get("report")).rejects.toThrow(named("is missing"));
  flushMetrics();
  expect(batches[0].metrics).toMatchObject({ CorruptValues: { values: [3] }, LargeValueBytes: { values: [4000] } });
});

test("a missing, altered or short object is an error that names it, and its stream never ends well", async () => {
  const { values } = await start({ inS3: true, pieceBytes: 1024 });
  await values.put("id", noise(1, 200_000));
  const [Key] = bucket.objects.keys();
  const replace = (Body) => bucket.s3.send(new PutObjectCommand({ Bucket: "values", Key, Body }));
  await replace(noise(2, 200_000));
  await expect(values.get("id")).rejects.toThrow(`s3://values/${Key} does not match its checksum`);
  let received = 0;
  const drain = async () => {
    for await (const piece of (await values.getStream("id")).stream) received += piece.length;
  };
  await expect(drain()).rejects.toThrow(CorruptValueError);
  expect(received).toBeLessThan(200_000);
  await replace(noise(1, 1000));
  await expect(values.get("id")).rejects.toThrow("holds 1000 of the stated 200000 bytes");
  bucket.objects.clear();
  await expect(values.getStream("id")).rejects.toThrow(`s3://values/${Key} is missing`);
});

test.each([
  [{ _tk_data: { B: Buffer.from("not gzip") } }, "its attribute _tk_data is not valid gzip"],
  [{ _tk_sha256: { S: "00" } }, "its attribute _tk_data does not match its checksum"],
  [{ _tk_encoding: { S: "zstd" } }, "its attribute _tk_encoding is missing, damaged or from a later release"],
  [{ _tk_storage: { S: "chunks" }, _tk_version: { S: "v" }, _tk_chunks: { N: "1e9" } }, "its attribute _tk_chunks is"],
])("a damaged item is an error that names the attribute (%#)", async (damage, message) => {
  const { values, head, overwrite } = await start();
  await values.put("id", "x".repeat(10_000));
  await overwrite({ ...(await head()), ...damage });
  await expect(values.get("id")).rejects.toThrow(message);
});

test("decompression stops at the stated size, and a stated size over maxBytes is refused unread", async () => {
  const { values, head, overwrite } = await start();
  await values.put("id", "x".repeat(10_000));
  // Members of one gzip file follow one another, so this inflates to 300 MB.
  const bomb = { B: Buffer.concat(Array(300).fill(gzipSync(Buffer.alloc(MB)))) };
  await overwrite({ ...(await head()), _tk_data: bomb });
  await expect(values.get("id")).rejects.toThrow("holds more than the stated 10000 bytes");
  await overwrite({ ...(await head()), _tk_bytes: { N: String(300 * MB) } });
  await expect(values.get("id")).rejects.toThrow(ValueTooLargeError);
  await expect(values.getStream("id")).rejects.toThrow("is 314572800 bytes, and maxBytes is 67108864");
});

test("a stream of several parts is stored whatever maxBytes is, and only a stream reads it back", async () => {
  const { values } = await start({ inS3: true, maxBytes: MB });
  const pieces = Array.from({ length: 11 }, (_, i) => Buffer.alloc(MB, i));
  expect(await values.putStream("id", Readable.from(pieces))).toMatchObject({ bytes: 11 * MB, storage: "s3" });
  expect((await buffer((await values.getStream("id")).stream)).equals(Buffer.concat(pieces))).toBe(true);
  await expect(values.get("id")).rejects.toThrow(ValueTooLargeError);
  await expect(values.put("id", Buffer.alloc(MB + 1))).rejects.toThrow(ValueTooLargeError);
});

test("a source that reuses its buffer is stored as it was read", async () => {
  const { values } = await start({ inS3: true });
  const reused = Buffer.alloc(3);
  function* source() {
    for (const letter of "abc") yield reused.fill(letter);
  }
  await values.putStream("id", source());
  expect((await values.get("id")).value.toString()).toBe("aaabbbccc");
});

test("a source that fails, even before it is read, leaves the old value and no upload", async () => {
  const { values } = await start({ inS3: true });
  await values.put("id", "old");
  async function* breaking() {
    yield Buffer.alloc(11 * MB);
    throw new Error("cut off");
  }
  await expect(values.putStream("id", breaking())).rejects.toThrow("cut off");
  await expect(values.putStream("id", createReadStream(`${__filename}.absent`))).rejects.toThrow("ENOENT");
  expect([(await values.get("id")).value, bucket.objects.size, bucket.uploads.size]).toEqual(["old", 0, 0]);
});

test("a stream that keeps inputText for over a day is never swept from under its writer", async () => {
  const { values, options, clock } = await start({ inS3: true });
  async function* slow() {
    for (let piece = 0; piece < 32; piece++) {
      clock.nowMs += 0.8 * HOUR_MS;
      expect(await sweep(options)).toMatchObject({ kept: 1 });
      yield "x";
    }
  }
  await values.putStream("id", slow());
  expect((await values.get("id")).bytes).toBe(32);
});

test("a small value costs one request to write and one to read", async () => {
  const calls = [];
  const options = through((await start()).options, (send, operation) => calls.push(operation) && send());
  await new LargeValues(options).put("id", "small");
  await new LargeValues(options).get("id");
  expect(calls).toEqual(["PutItem", "GetItem"]);
});

test("streams need a bucket, and say so", async () => {
  await expect((await start()).values.putStream("id", ["a"])).rejects.toThrow(/^bucket is missing/);
});

test.each([
  [null, /^source is not a stream/],
  [new Blob(["a"]), /^source is not a stream/],
  [Promise.resolve(["a"]), /^source is not a stream/],
  [["a\ud83d", "\ude00"], /^source gave text that starts or ends inside a character/],
])("a source that cannot be stored as it is leaves the old value (%#)", async (source, message) => {
  const { values } = await start({ inS3: true });
  await values.put("id", "old");
  await expect(values.putStream("id", source)).rejects.toThrow(message);
  expect((await values.get("id")).value).toBe("old");
});
