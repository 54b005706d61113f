import type { CompletedPart } from "@aws-sdk/client-s3";
import { InvalidInputError } from "../core/errors";
import type { StoredObject } from "../versions/bucket";

/** S3's smallest part, and its most parts. */
const PART_BYTES = 5 * 2 ** 20;
const MAX_PARTS = 10_000;

/** One is being filled while the others are on their way. */
const BUFFERS = 3;

/** Full parts, then a last one that is shorter or empty. A part's memory is used again `BUFFERS` parts later. */
async function* partsOf(source: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  const buffers = Array.from({ length: BUFFERS }, () => Buffer.allocUnsafe(PART_BYTES));
  let part = buffers[0] as Buffer;
  let parts = 0;
  let filled = 0;
  for await (const piece of source) {
    for (let taken = 0; taken < piece.length; ) {
      const bytes = piece.subarray(taken, taken + PART_BYTES - filled);
      part.set(bytes, filled);
      taken += bytes.length;
      filled += bytes.length;
      if (filled < PART_BYTES) continue;
      yield part;
      part = buffers[++parts % BUFFERS] as Buffer;
      filled = 0;
    }
  }
  yield part.subarray(0, filled);
}

/**
 * Uploads a stream of unknown length. The SDK's `Upload` joins new buffers for each part, and that garbage takes a
 * process past 150 MB. It also holds on to the source's buffers, which a source may use again.
 */
export async function upload(
  { sdk, s3, place, sending }: StoredObject,
  source: AsyncIterable<Uint8Array>,
): Promise<void> {
  const checked = { ...place, ChecksumAlgorithm: "CRC32" } as const;
  const sent: Promise<CompletedPart>[] = [];
  let UploadId: string | undefined;
  try {
    for await (const Body of partsOf(source)) {
      if (UploadId === undefined && Body.length < PART_BYTES) {
        await s3.send(new sdk.PutObjectCommand({ ...place, Body }), sending);
        return;
      }
      if (Body.length === 0) break;
      const PartNumber = sent.length + 1;
      if (PartNumber > MAX_PARTS) throw new InvalidInputError("source", "is over 48 GB. Split it into several values.");
      UploadId ??= (await s3.send(new sdk.CreateMultipartUploadCommand(checked), sending)).UploadId;
      const part = s3
        .send(new sdk.UploadPartCommand({ ...checked, UploadId, PartNumber, Body }), sending)
        .then(({ ETag, ChecksumCRC32 }) => ({ ETag, ChecksumCRC32, PartNumber }));
      // Its failure is met further down, when its buffer is needed again.
      part.catch(() => {});
      sent.push(part);
      await sent.at(-BUFFERS);
    }
    const MultipartUpload = { Parts: await Promise.all(sent) };
    await s3.send(new sdk.CompleteMultipartUploadCommand({ ...place, UploadId, MultipartUpload }), sending);
  } catch (error) {
    await Promise.allSettled(sent);
    // If this fails too, the bucket's lifecycle rule ends the upload.
    if (UploadId) await s3.send(new sdk.AbortMultipartUploadCommand({ ...place, UploadId })).catch(() => {});
    throw error;
  }
}
