import { createHash } from "node:crypto";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, it } from "vitest";
import { readItems, verifyFile } from "../../migration/export/data-file";
import { openFolder } from "../../migration/export/folder";
import { checkExportFits, readManifest } from "../../migration/export/manifest";

/** Laid out as AWS documents it, with an empty partition's file in both of its forms. */
const FIXTURE = join(__dirname, "fixtures", "AWSDynamoDB", "01767607200000-a1b2c3d4");
const DATA = "data/full.json.gz";
const scratch = mkdtempSync(join(tmpdir(), "tablekeeper-"));
afterAll(() => rmSync(scratch, { recursive: true }));

async function readWhole(location, s3) {
  const folder = openFolder(location, s3);
  const items = [];
  for (const file of (await readManifest(folder)).files) {
    await verifyFile(folder, file);
    for await (const item of readItems(folder, file)) items.push(item);
  }
  return items;
}

/** A copy of the fixture with one file changed. `resealed` gives the manifest the changed file's checksum. */
function changed(file, change, resealed = false) {
  const copy = mkdtempSync(join(scratch, "export-"));
  cpSync(FIXTURE, copy, { recursive: true });
  const before = readFileSync(join(copy, file));
  const after = change(before);
  if (after === undefined) rmSync(join(copy, file));
  else writeFileSync(join(copy, file), after);
  if (resealed) {
    const [from, to] = [before, after].map((bytes) => createHash("md5").update(bytes).digest("base64"));
    const list = join(copy, "manifest-files.json");
    writeFileSync(list, readFileSync(list, "utf8").replace(from, to));
  }
  return copy;
}

const withFields = (fields) => (json) => JSON.stringify({ ...JSON.parse(json), ...fields });
const flipByte = (at) => (bytes) => Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1);

describe("a whole export", () => {
  it("gives every item, with binary as bytes and a line separator kept within its string", async () => {
    const [first, second] = await readWhole(FIXTURE);
    expect(Buffer.from(first.history.B).toString()).toBe("hello");
    expect(second).toEqual({
      profile: { S: "p\u2028é" },
      nested: { L: [{ M: { set: { BS: [new Uint8Array([1])] } } }] },
    });
  });

  it.each([
    ["by its summary", () => join(FIXTURE, "manifest-summary.json")],
    ["with a slash and a space after it", () => `${FIXTURE}/ `],
    [
      "after an editor gave it CRLF and a BOM",
      () => changed("manifest-files.json", (text) => `\ufeff${text}\n`.replaceAll("\n", "\r\n")),
    ],
  ])("is read the same when named %s", async (_name, location) => {
    expect(await readWhole(location())).toEqual(await readWhole(FIXTURE));
  });

  it("is read from S3 in ranges", async () => {
    const big = Buffer.alloc(9 * 2 ** 20, "abc");
    const send = async ({ input: { Key, Range } }) => {
      expect(Key).toBe("prefix/AWSDynamoDB/1/data/big");
      const [from, to] = Range?.slice(6).split("-").map(Number) ?? [];
      return { ContentLength: big.length, Body: { transformToByteArray: async () => big.subarray(from, to + 1) } };
    };
    const chunks = [];
    for await (const chunk of openFolder("s3://bucket/prefix/AWSDynamoDB/1/", { send }).read("data/big"))
      chunks.push(chunk);
    expect([chunks.length, Buffer.concat(chunks).equals(big)]).toEqual([2, true]);
  });
});

describe("a bad export is refused with the file's name", () => {
  it.each([
    ["a truncated data file", DATA, (bytes) => bytes.subarray(0, -9), /truncated/],
    ["a data file with no bytes", DATA, () => "", /truncated/],
    ["a flipped bit in the data", DATA, flipByte(40), /corrupt|not DynamoDB JSON/],
    ["a flipped bit that gzip does not check", DATA, flipByte(5), /MD5/],
    ["a missing data file", DATA, () => undefined, /does not exist/],
    ["a data file that is not gzip", DATA, () => '{"Item":{}}\n', /not gzip/, true],
    [
      "a data file with too few items",
      DATA,
      () => gzipSync('{"Item":{}}\n'),
      /holds 1 items, and the manifest counts 2/,
      true,
    ],
    ["plain JSON", DATA, () => gzipSync('{"Item":{}}\n{"Item":{"profile":"p"}}\n'), /line 2 is not/, true],
    ["Ion", DATA, () => gzipSync('$ion_1_0 {Item:{profile:"p"}}\n'), /line 1 is not/, true],
    ["incremental records", DATA, () => gzipSync('{"Keys":{},"NewImage":{}}\n'), /line 1 is not/, true],
    ["an endless line", DATA, () => gzipSync("x".repeat(5 * 2 ** 20)), /over 4 MB/, true],
    ["a file list cut within a line", "manifest-files.json", (text) => text.subarray(0, -20), /not JSON on line 3/],
    ["a file list cut between lines", "manifest-files.json", (text) => `${text}`.split("\n")[0], /incomplete/],
    ["a file that is listed twice", "manifest-files.json", (text) => `${text}${text}`, /second time on line 4/],
    ["a truncated summary", "manifest-summary.json", (text) => text.subarray(0, 50), /truncated/],
    ["another program's summary", "manifest-summary.json", () => "{}", /not the summary/],
    ["an export that has not finished", "manifest-summary.json", () => undefined, /finished export/],
    ["an Ion export", "manifest-summary.json", withFields({ outputFormat: "ION" }), /format ION/],
    ["an incremental export", "manifest-summary.json", withFields({ exportType: "INCREMENTAL_EXPORT" }), /incremental/],
  ])("%s", async (_name, file, change, problem, resealed) => {
    const copy = changed(file, change, resealed);
    const error = await readWhole(copy).catch((caught) => caught);
    expect(error).toMatchObject({ name: "ExportError", message: expect.stringContaining(`${copy}/${file} `) });
    expect(error.message).toMatch(problem);
  });

  it("an export of another table, or from before dual writing began", async () => {
    const folder = openFolder(FIXTURE);
    const manifest = await readManifest(folder);
    const takenMs = Date.parse("2026-01-05T10:00:00.000Z");
    expect(() => checkExportFits(folder, manifest, "profiles", takenMs)).not.toThrow();
    expect(() => checkExportFits(folder, manifest, "profiles", takenMs + 1)).toThrow(
      /summary.json .*before dual writing/,
    );
    expect(() => checkExportFits(folder, manifest, "orders", 0)).toThrow(/summary.json is an export of profiles/);
  });
});
