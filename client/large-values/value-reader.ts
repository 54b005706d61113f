import { createHash } from "node:crypto";
import { pipeline, Readable, Transform } from "node:stream";
import { createGunzip } from "node:zlib";
import type { RawItem } from "../core/decode";
import { ConflictError, CorruptValueError, ValueTooLargeError } from "../core/errors";
import type { PatternTable } from "../patterns/pattern-table";
import { type BucketOptions, objectOf } from "../versions/bucket";
import { headKey, isCommitted, VERSION } from "../versions/claims";
import { readChunks } from "./chunks";
import { type Content, decodeManifest, type Manifest } from "./manifest";
import { objectUrl, openObject } from "./objects";

export interface ValueRead {
  owner: string;
  what: string;
  consistent: boolean;
  maxBytes: number;
  /** The reader takes the bytes as they come, so a plain object of any size will do. */
  isStreamed: boolean;
}

export interface OpenValue {
  head: RawItem;
  manifest: Manifest;
  stream: Readable;
}

/** Each failed attempt means that the value was replaced while it was being read. */
const READ_ATTEMPTS = 20;

export async function readHead(table: PatternTable, owner: string, consistent: boolean): Promise<RawItem | undefined> {
  const head = await table.get(headKey(table, owner), consistent);
  return table.isLive(head) && isCommitted(head) ? head : undefined;
}

async function open(table: PatternTable, options: BucketOptions, head: RawItem, read: ValueRead): Promise<OpenValue> {
  const { what, maxBytes } = read;
  const manifest = decodeManifest(head, what);
  const isUnbounded = read.isStreamed && manifest.storage === "s3" && manifest.encoding === "identity";
  if (manifest.bytes > maxBytes && !isUnbounded) throw new ValueTooLargeError(what, manifest.bytes, maxBytes);
  const check = (stored: Readable, piece: string): OpenValue => {
    const stream = verified(stored, manifest, (problem, cause) => {
      table.metrics.record({ CorruptValues: 1 });
      return new CorruptValueError(what, piece, problem, cause);
    });
    return { head, manifest, stream };
  };
  if (manifest.storage === "item") return check(Readable.from([manifest.data]), "its attribute _tk_data");
  if (manifest.storage === "chunks") {
    const chunks = await readChunks(table, manifest, what, read.consistent);
    return check(Readable.from(chunks), `the whole of version ${manifest.version}`);
  }
  const object = await objectOf(table, options, manifest.version);
  return check(await openObject(object, what), objectUrl(object));
}

/** A missing piece may only mean that the value has been replaced. It is a fault if the head still points at it. */
export async function openValue(
  table: PatternTable,
  options: BucketOptions,
  read: ValueRead,
): Promise<OpenValue | undefined> {
  let { consistent } = read;
  let head = await readHead(table, read.owner, consistent);
  for (let attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
    if (!head) return undefined;
    try {
      return await open(table, options, head, { ...read, consistent });
    } catch (error) {
      if (!(error instanceof CorruptValueError)) throw error;
      const latest = await readHead(table, read.owner, true);
      if (consistent && latest && latest[VERSION]?.S === head[VERSION]?.S) {
        table.metrics.record({ CorruptValues: 1 });
        throw error;
      }
      [head, consistent] = [latest, true];
    }
  }
  throw new ConflictError(
    `Each of ${READ_ATTEMPTS} reads of ${read.what} was overtaken by a write. Read it again.`,
    "contention",
  );
}

/** Builds the error for a problem with the stored bytes. */
type Fault = (problem: string, options?: ErrorOptions) => Error;

const GUNZIP_CHUNK_BYTES = 128 * 1024;

/**
 * The value's own bytes. The stream fails as soon as it passes the stated size, so no stored bytes can inflate without
 * bound. Its last piece is held back until the checksum has matched, so a corrupt value never looks complete.
 */
export function verified(stored: Readable, { encoding, bytes, sha256 }: Content, fault: Fault): Readable {
  const hash = createHash("sha256");
  let seenBytes = 0;
  let held: Buffer | undefined;
  const verifier = new Transform({
    transform(piece: Buffer, _encoding, done): void {
      seenBytes += piece.length;
      if (seenBytes > bytes) {
        done(fault(`holds more than the stated ${bytes} bytes`));
        return;
      }
      hash.update(piece);
      const ready = held;
      held = piece;
      done(null, ready);
    },
    flush(done): void {
      if (seenBytes < bytes) done(fault(`holds ${seenBytes} of the stated ${bytes} bytes`));
      else if (hash.digest("hex") !== sha256) done(fault("does not match its checksum"));
      else done(null, held);
    },
    destroy(cause: NodeJS.ErrnoException | null, done): void {
      done(cause?.code?.startsWith("Z_") ? fault("is not valid gzip", { cause }) : cause);
    },
  });
  const decoders = encoding === "gzip" ? [createGunzip({ chunkSize: GUNZIP_CHUNK_BYTES })] : [];
  // Any error also destroys the verifier, which is where the reader meets it.
  pipeline([stored, ...decoders, verifier], () => {});
  return verifier;
}
