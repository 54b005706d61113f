import { objectOf, type StoredObject } from "./bucket";
import { VERSION } from "./claims";
import { listClaims } from "./list-claims";
import type { MaintenanceOptions } from "./sweep";
import { maintainedTable } from "./sweep";

/** What `recoverObjects` did. */
export interface RecoveryResult {
  /** Objects that had been deleted, and are back. */
  recovered: number;
  /** The partition key of each value whose object the bucket no longer has. */
  lost: string[];
}

async function undelete({ sdk, s3, place }: StoredObject): Promise<"present" | "recovered" | "lost"> {
  const { Bucket, Key } = place;
  const { Versions = [], DeleteMarkers = [] } = await s3.send(
    new sdk.ListObjectVersionsCommand({ Bucket, Prefix: Key }),
  );
  if (Versions.length === 0) return "lost";
  if (Versions.some(({ IsLatest }) => IsLatest)) return "present";
  for (const { VersionId } of DeleteMarkers) await s3.send(new sdk.DeleteObjectCommand({ ...place, VersionId }));
  return "recovered";
}

/**
 * Brings back the S3 objects that a restored table points at, and that were deleted after the time it was restored
 * to. The caller needs `s3:ListBucketVersions` and `s3:DeleteObjectVersion`, which no grant of a table gives.
 *
 * @example await recoverObjects({ ...clientConfig, client, table: "documents-restored" });
 */
export async function recoverObjects(options: MaintenanceOptions): Promise<RecoveryResult> {
  const result: RecoveryResult = { recovered: 0, lost: [] };
  const table = maintainedTable(options);
  for await (const { version, claim, head } of listClaims(table)) {
    if (claim?.pieces.kind !== "object" || head?.[VERSION]?.S !== version) continue;
    const state = await undelete(await objectOf(table, options, version));
    if (state === "recovered") result.recovered++;
    if (state === "lost") result.lost.push(claim.owner);
  }
  return result;
}
