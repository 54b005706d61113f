import { createHash, type Hash } from "node:crypto";
import { posix } from "node:path";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import type { RawItem } from "../../client/core/decode";
import { reviveBinary } from "../../client/core/query-page";
import type { ExportFile } from "../../model/migration/runs";
import { ExportError, type ExportFolder, readFailure } from "./folder";

/** A 400 KB item is under 4 MB as typed JSON, however it is made up. */
const MAX_LINE_BYTES = 4 * 2 ** 20;
const NEWLINE = 10;
const MD5_OF_NOTHING = createHash("md5").digest("base64");
const TYPE_TAG = /^([SNB]S?|[ML]|BOOL|NULL)$/;

/** Relative to the folder, so that an export can be copied elsewhere. */
export function dataPath(file: ExportFile): string {
  return `data/${posix.basename(file.dataFileS3Key)}`;
}

async function* hashed(chunks: AsyncIterable<Uint8Array>, hash?: Hash): AsyncIterable<Uint8Array> {
  for await (const chunk of chunks) {
    hash?.update(chunk);
    yield chunk;
  }
}

/** `readline` would hold a thousand lines of up to 4 MB each for a slow reader, and has no limit on a line. */
async function* readLines(folder: ExportFolder, path: string, hash?: Hash): AsyncIterable<Buffer> {
  const compressed = Readable.from(hashed(folder.read(path), hash), { objectMode: false });
  // A failure of either stream surfaces in the loop.
  const plain = pipeline(compressed, createGunzip({ chunkSize: 2 ** 16 }), () => {});
  let rest: Buffer = Buffer.alloc(0);
  try {
    for await (const chunk of plain) {
      rest = Buffer.concat([rest, chunk]);
      for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
        yield rest.subarray(0, end);
        rest = rest.subarray(end + 1);
      }
      if (rest.length > MAX_LINE_BYTES) {
        throw new ExportError(folder, path, "has a line of over 4 MB, which no DynamoDB item makes. Export again.");
      }
    }
  } catch (error) {
    throw readFailure(folder, path, error);
  }
  if (rest.length > 0) yield rest;
}

function parseItem(line: Buffer): RawItem | undefined {
  try {
    const { Item } = JSON.parse(line.toString());
    if (!Object.values<object>(Item).every((value) => TYPE_TAG.test(Object.keys(value).join()))) return undefined;
    reviveBinary(Item);
    return Item;
  } catch {
    return undefined;
  }
}

/** The items after the first `skipLines`. */
export async function* readItems(
  folder: ExportFolder,
  file: ExportFile,
  skipLines = 0,
  hash?: Hash,
): AsyncIterable<RawItem> {
  // The file of an empty partition may have no bytes at all, which is not gzip.
  if (file.md5Checksum === MD5_OF_NOTHING) return;
  const path = dataPath(file);
  let lineNumber = 0;
  for await (const line of readLines(folder, path, hash)) {
    if (++lineNumber <= skipLines) continue;
    const item = parseItem(line);
    if (!item) {
      const problem = `is not DynamoDB JSON: line ${lineNumber} is not {"Item": {…}} with typed attributes.`;
      throw new ExportError(folder, path, `${problem} Take a full export with --export-format DYNAMODB_JSON.`);
    }
    yield item;
  }
}

/** Reads a file to its end. gzip finds damage only there, so nothing from a file is used until this has passed. */
export async function verifyFile(folder: ExportFolder, file: ExportFile): Promise<void> {
  const hash = createHash("md5");
  let items = 0;
  for await (const _ of readItems(folder, file, 0, hash)) items++;
  const refuse = (problem: string): Error =>
    new ExportError(folder, dataPath(file), `is truncated or corrupt: ${problem}. Copy or export it again.`);
  if (items !== file.itemCount) throw refuse(`it holds ${items} items, and the manifest counts ${file.itemCount}`);
  if (hash.digest("base64") !== file.md5Checksum) throw refuse("its MD5 checksum is not the manifest's");
}
