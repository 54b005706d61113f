import { execFile } from "node:child_process";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { PutItemCommand } from "@aws-sdk/client-dynamodb";
import { DeleteObjectCommand, ListObjectsV2Command, ListObjectVersionsCommand } from "@aws-sdk/client-s3";
import { expect, test, vi } from "vitest";
import { Feeds, LargeValues, recoverObjects } from "../../../client";
import { SETTINGS_VARIABLE } from "../../../model/lambda-settings";
import { atEveryStep, FAULTS, HOUR_MS, noise, patternWorld, through } from "../../support/pattern-world";
import { client, newPlace, newTable, s3 } from "./place";

const MB = 2 ** 20;

async function start() {
  const world = await patternWorld({ client, s3, pieceBytes: 1024, ...(await newPlace()) });
  const objects = async () => (await s3.send(new ListObjectsV2Command({ Bucket: world.options.bucket }))).KeyCount;
  return { ...world, objects, values: new LargeValues(world.options) };
}

test.each([0, 5 * MB - 1, 5 * MB, 21 * MB + 1])("a stream of %i bytes comes back the same", async (bytes) => {
  const { values } = await start();
  const data = noise(1, bytes);
  const pieces = Array.from({ length: Math.ceil(bytes / 700_001) }, (_, i) =>
    data.subarray(i * 700_001, (i + 1) * 700_001),
  );
  await values.putStream("id", Readable.from(pieces));
  expect((await buffer((await values.getStream("id")).stream)).equals(data)).toBe(true);
});

test("the built sweeper removes what writers that died at every step have left", async () => {
  vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const { values, options, clock, census, objects } = await start();
  clock.nowMs = Date.now() - 24 * HOUR_MS;
  const [before, after] = [noise(1, 2000), noise(2, 2000)];
  const ids =
    1 +
    (await atEveryStep(FAULTS["dies before"], async (around, step) => {
      await values.put(`v${step}`, before);
      await new LargeValues(through(options, around)).put(`v${step}`, after).catch(() => {});
    }));
  const { pieceBytes: _, ...ofAnyClass } = options;
  const feeds = new Feeds(ofAnyClass);
  await feeds.add("a", { id: "x", time: 1, data: null });
  for (const input of ["a", "b"]) await feeds.addInput("feed", input);
  expect(await objects()).toBeGreaterThan(ids);

  const { table, bucket, partitionKey, sortKey } = options;
  const pace = { everyHours: 24, readUnitsPerSecond: 200, writeUnitsPerSecond: 200 };
  const settings = { table, bucket, partitionKey, sortKey, controlTable: await newTable(), ...pace };
  const bundle = JSON.stringify(join(__dirname, "../../../dist/bundles/sweeper/index.js"));
  const invoke = `require(${bundle}).handler({}, { getRemainingTimeInMillis: () => 900000 })`;
  const env = { ...process.env, [SETTINGS_VARIABLE]: JSON.stringify(settings) };
  const { stdout } = await promisify(execFile)(process.execPath, ["-e", invoke], { env });

  const lines = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toMatchObject([
    { message: "Finished a pass", kept: ids + 1, held: 0 },
    { TableName: table, HoursSinceSweep: 0 },
  ]);
  expect(await census()).toEqual({ value: ids, claims: ids + 1, feed: 1, feeditems: 1, input: 3 });
  expect(await objects()).toBe(ids);
  for (let step = 1; step <= ids; step++) expect([before, after]).toContainEqual((await values.get(`v${step}`)).value);
});

test("a restored table says which objects are missing, and gets them back", async () => {
  const { values, options, records } = await start();
  for (const id of ["kept", "replaced", "destroyed"]) await values.put(id, noise(id, 2000));
  const restoredOptions = { ...options, table: await newTable() };
  const backup = await records();
  for (const Item of backup) await client.send(new PutItemCommand({ TableName: restoredOptions.table, Item }));
  const placeOf = (id) => ({
    Bucket: options.bucket,
    Key: `values/${backup.find(({ pk }) => pk.S.endsWith(`#${id}`))._tk_version.S}`,
  });

  await values.put("replaced", "new");
  // A second delete, as by the sweeper after a writer, adds a second delete marker.
  await s3.send(new DeleteObjectCommand(placeOf("replaced")));
  const { Bucket, Key } = placeOf("destroyed");
  const { Versions } = await s3.send(new ListObjectVersionsCommand({ Bucket, Prefix: Key }));
  await s3.send(new DeleteObjectCommand({ Bucket, Key, VersionId: Versions[0].VersionId }));

  const restored = new LargeValues(restoredOptions);
  await expect(restored.get("replaced")).rejects.toThrow("is missing (if the table was restored, run recoverObjects)");
  expect(await recoverObjects(restoredOptions)).toEqual({ recovered: 1, lost: ["tk#value#test#destroyed"] });
  expect((await restored.get("replaced")).value).toEqual(noise("replaced", 2000));
});
