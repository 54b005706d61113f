import { createHash } from "node:crypto";
import type { Readable } from "node:stream";
import { types } from "node:util";
import { CorruptValueError, InvalidInputError } from "../core/errors";
import type { StoredObject } from "../versions/bucket";
import type { Draft } from "../versions/draft";
import type { Content } from "./manifest";
import { upload } from "./upload";

export type ByteSource = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;

export function isByteSource(source: unknown): boolean {
  if (typeof source !== "object" || source === null || ArrayBuffer.isView(source)) return false;
  return Symbol.asyncIterator in source || Symbol.iterator in source;
}

function bytesOf(piece: Uint8Array | string): Uint8Array {
  if (types.isUint8Array(piece)) return piece;
  if (typeof piece !== "string") {
    throw new InvalidInputError("source", "gave something other than bytes or text. Give a byte stream.");
  }
  if (!/\p{Surrogate}/u.test(piece)) return Buffer.from(piece);
  throw new InvalidInputError("source", "gave text that starts or ends inside a character. Cut it as bytes instead.");
}

export function objectUrl({ place }: StoredObject): string {
  return `s3://${place.Bucket}/${place.Key}`;
}

/** Gives the size and checksum of what went by. */
export async function writeObject(
  object: StoredObject,
  draft: Draft,
  source: ByteSource,
): Promise<Pick<Content, "bytes" | "sha256">> {
  const hash = createHash("sha256");
  let bytes = 0;
  async function* measured(): AsyncGenerator<Uint8Array> {
    for await (const piece of source) {
      await draft.keepAlive();
      const data = bytesOf(piece);
      hash.update(data);
      bytes += data.length;
      yield data;
    }
  }
  await upload(object, measured());
  return { bytes, sha256: hash.digest("hex") };
}

export async function openObject(object: StoredObject, what: string): Promise<Readable> {
  try {
    return (await object.s3.send(new object.sdk.GetObjectCommand(object.place), object.sending)).Body as Readable;
  } catch (cause) {
    if ((cause as Error).name !== "NoSuchKey") throw cause;
    const problem = "is missing (if the table was restored, run recoverObjects)";
    throw new CorruptValueError(what, objectUrl(object), problem, { cause });
  }
}
