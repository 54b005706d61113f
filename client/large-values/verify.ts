import { createHash } from "node:crypto";
import { pipeline, type Readable, Transform } from "node:stream";
import { createGunzip } from "node:zlib";
import type { Content } from "./manifest";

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
