import { fstatSync, readSync } from "node:fs";
import { constants, deflateSync, inflateSync } from "node:zlib";

/*
 * The bytes of a saved file. An error's message continues the file's name.
 *
 * A file starts with the line `tablekeeper-audit 2`, and ends with eight zero bytes. Between them are blocks. Each has
 * its packed size and its unpacked size, as little-endian 32-bit numbers, and then its content as a zlib stream.
 *
 * - The first block is JSON: `source`, `readAtMs`, and `regions`, with keys such as `111122223333/us-east-1`.
 * - Each table has one of JSON: an `AccountTable` without its metrics' `values`. A date is `{"$date": "<ISO time>"}`,
 *   and a day without data is `null`.
 * - A table with a `history` has one more: for each metric in turn, a 32-bit float for each minute, or NaN where there
 *   is no data. A series is stored as the lowest byte of every float, then the second byte of every float, and so on.
 * - A table with `hourly` has one more like that, with a float for each hour.
 *
 * Format 1 has no `hourly` and no `account`. Its keys of `regions` are the regions alone, and a table's account is
 * taken from its ARN.
 */

/** Format 1 lacks only fields that are optional, so one reader opens both. */
const FORMAT = 2;
const SIGNATURE = "tablekeeper-audit";
const SIZES_BYTES = 8;
const MAX_BLOCK_BYTES = 64 * 2 ** 20;
const MAX_TOTAL_BYTES = 16 * 2 ** 30;
/** The header, and three blocks for each of 20,000 tables. */
const MAX_BLOCKS = 60_001;

export const FIRST_LINE = Buffer.from(`${SIGNATURE} ${FORMAT}\n`);
export const LAST_BLOCK = Buffer.alloc(SIZES_BYTES);

const SAVE_AGAIN = "Copy it again, or make a new one with tablekeeper audit --save.";

export interface Block {
  position: number;
  storedBytes: number;
  unpackedBytes: number;
}

export function damaged(why: string): Error {
  return new Error(`is damaged: ${why}. ${SAVE_AGAIN}`);
}

/** Gives a function to call with the unpacked size of each block in turn, which throws once a limit is passed. */
export function sizeGuard(): (unpackedBytes: number) => void {
  let [blocks, total] = [0, 0];
  return (unpackedBytes) => {
    total += unpackedBytes;
    if (++blocks <= MAX_BLOCKS && unpackedBytes <= MAX_BLOCK_BYTES && total <= MAX_TOTAL_BYTES) return;
    throw new Error(
      "is too large. Unpacked, the limits are 64 MB for a table, 16 GB in all, and 20,000 tables. " +
        "Save fewer tables, regions or days in each file.",
    );
  };
}

/** Metrics have runs of one byte and few longer repeats, so only runs are looked for, which is quicker. */
export function packBlock(content: Buffer, kind: "text" | "values"): Buffer {
  const stored = deflateSync(content, { strategy: kind === "values" ? constants.Z_RLE : constants.Z_DEFAULT_STRATEGY });
  const sizes = Buffer.alloc(SIZES_BYTES);
  sizes.writeUInt32LE(stored.length, 0);
  sizes.writeUInt32LE(content.length, 4);
  return Buffer.concat([sizes, stored]);
}

function bytesAt(fd: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(fd, bytes, 0, length, position));
}

/** Checks the format, the limits and that the file is whole. It reads only the blocks' sizes, so it is quick. */
export function listBlocks(fd: number): Block[] {
  const { size } = fstatSync(fd);
  const truncated = new Error(`is cut short, at ${size} bytes. ${SAVE_AGAIN}`);
  if (size === 0) throw new Error(`is empty. ${SAVE_AGAIN}`);
  const start = bytesAt(fd, 0, 32).toString("latin1");
  const [line, format] = new RegExp(`^${SIGNATURE} ([1-9]\\d*)\n`).exec(start) ?? [];
  if (!line && `${SIGNATURE} `.startsWith(start.replace(/ \d+$/, ""))) throw truncated;
  if (!line) {
    throw new Error(
      "was not written by tablekeeper audit --save. Give a file that was, or use --reads and --writes for CSV or JSON of traffic.",
    );
  }
  if (Number(format) > FORMAT) {
    throw new Error(`has format ${format}, and this release opens formats up to ${FORMAT}. Upgrade tablekeeper.`);
  }
  const blocks: Block[] = [];
  const guard = sizeGuard();
  for (let position = line.length; ; ) {
    const sizes = bytesAt(fd, position, SIZES_BYTES);
    if (sizes.length < SIZES_BYTES) throw truncated;
    position += SIZES_BYTES;
    if (sizes.equals(LAST_BLOCK)) {
      if (position < size) throw damaged("something follows its end");
      return blocks;
    }
    const [storedBytes, unpackedBytes] = [sizes.readUInt32LE(0), sizes.readUInt32LE(4)];
    guard(Math.max(storedBytes, unpackedBytes));
    blocks.push({ position, storedBytes, unpackedBytes });
    position += storedBytes;
  }
}

/** Never unpacks more than the block says that it holds. zlib's checksum catches a changed byte. */
export function unpackBlock(fd: number, { position, storedBytes, unpackedBytes }: Block): Buffer {
  const wrong = `the block at byte ${position} does not unpack to what it should`;
  let content: Buffer;
  try {
    const room = unpackedBytes + constants.Z_MIN_CHUNK;
    content = inflateSync(bytesAt(fd, position, storedBytes), { maxOutputLength: room, chunkSize: room });
  } catch {
    throw damaged(wrong);
  }
  if (content.length !== unpackedBytes) throw damaged(wrong);
  return content;
}

/** Each series as the lowest byte of every value, then the second of every value, and so on. Like bytes pack well. */
export function toBytePlanes(series: Float32Array[], length: number): Buffer {
  const bytes = Buffer.allocUnsafe(4 * length * series.length);
  for (const [n, values] of series.entries()) {
    const words = new Uint32Array(values.buffer, values.byteOffset, values.length);
    for (let i = 0, at = 4 * length * n; i < length; i++, at++) {
      const word = words[i] as number;
      bytes[at] = word;
      bytes[at + length] = word >>> 8;
      bytes[at + 2 * length] = word >>> 16;
      bytes[at + 3 * length] = word >>> 24;
    }
  }
  return bytes;
}

/** The series at position `n`. */
export function fromBytePlanes(bytes: Buffer, n: number, length: number): Float32Array {
  const words = new Uint32Array(length);
  const values = new Float32Array(words.buffer);
  for (let i = 0, at = 4 * length * n; i < length; i++, at++) {
    words[i] =
      (bytes[at] as number) |
      ((bytes[at + length] as number) << 8) |
      ((bytes[at + 2 * length] as number) << 16) |
      ((bytes[at + 3 * length] as number) << 24);
    const value = values[i] as number;
    if (value < 0 || value === Infinity) throw damaged(`a metric has the value ${value}`);
  }
  return values;
}
