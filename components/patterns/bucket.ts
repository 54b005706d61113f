import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { backupReachDays } from "../../model/backups";
import type { TableShape, TableSpec } from "../../model/spec";
import { type Encryption, encryptBucket, encryptionOf } from "../encryption";
import { input } from "../inputs";
import { policyDocument } from "../policy";
import type { TableSetting } from "../table/setting";

export interface ValueBucket {
  bucket: aws.s3.Bucket;
  encryption: Encryption;
  /** The bucket's name, once all its guards are in place. */
  readyName: pulumi.Output<string>;
}

const MAX_PREFIX_LENGTH = 36;
const MAX_RECOVERY_DAYS = 35;

/** Time to restore the table from its oldest point, and then to recover the objects. */
const RESTORE_MARGIN_DAYS = 7;

/** An upload that a crash left unfinished is no object, so the sweeper cannot see it. */
const UNFINISHED_UPLOAD_DAYS = 7;

/** A private, encrypted, TLS-only bucket that keeps deleted objects for as long as the table can be restored. */
export function createBucket(
  { scope, key, name, spec, tags }: TableSetting<TableShape & Partial<TableSpec>>,
  parent: pulumi.Resource,
): ValueBucket {
  // A watched table has none of these settings, and gets the safe side of each.
  const { deletionProtection = true, pointInTimeRecovery = true, recoveryDays = MAX_RECOVERY_DAYS, kmsKeyArn } = spec;
  const logicalName = `${name}/values`;
  // The guards are protected too, or a destroy that stops at the bucket could leave it without them.
  const options = { parent, protect: deletionProtection };
  // Bucket names are shared by all of AWS, so the provider adds a suffix that nobody can take beforehand.
  const words = `tk-${key}-${scope.identity.stack}`.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const bucket = new aws.s3.Bucket(
    logicalName,
    { bucketPrefix: `${words.slice(0, MAX_PREFIX_LENGTH)}-`, forceDestroy: !deletionProtection, tags },
    // A new prefix, as when the table's key is renamed, would replace the bucket.
    { ...options, ignoreChanges: ["bucketPrefix"] },
  );
  const place = { bucket: bucket.bucket };
  const block = new aws.s3.BucketPublicAccessBlock(
    logicalName,
    { ...place, blockPublicAcls: true, blockPublicPolicy: true, ignorePublicAcls: true, restrictPublicBuckets: true },
    options,
  );
  const encryption = encryptBucket(logicalName, bucket, input(kmsKeyArn) ?? scope.kmsKeyArn, options);
  const versioning = new aws.s3.BucketVersioning(
    logicalName,
    { ...place, versioningConfiguration: { status: "Enabled" } },
    options,
  );
  const tlsOnly = policyDocument([
    {
      Effect: "Deny",
      Principal: "*",
      Action: ["s3:*"],
      Resource: [bucket.arn, pulumi.interpolate`${bucket.arn}/*`],
      Condition: { Bool: { "aws:SecureTransport": "false" } },
    },
  ]);
  // S3 refuses a policy while the public access block is being written.
  const policy = new aws.s3.BucketPolicy(
    logicalName,
    { ...place, policy: tlsOnly },
    { ...options, dependsOn: [block] },
  );
  const reachDays = Math.max(pointInTimeRecovery ? recoveryDays : 0, spec.backup ? backupReachDays(spec.backup) : 0);
  const rule = {
    id: "deleted-values",
    status: "Enabled",
    filter: {},
    noncurrentVersionExpiration: { noncurrentDays: reachDays > 0 ? reachDays + RESTORE_MARGIN_DAYS : 1 },
    expiration: { expiredObjectDeleteMarker: true },
    abortIncompleteMultipartUpload: { daysAfterInitiation: UNFINISHED_UPLOAD_DAYS },
  };
  new aws.s3.BucketLifecycleConfiguration(
    logicalName,
    { ...place, rules: [rule] },
    { ...options, dependsOn: [versioning] },
  );
  const guards = pulumi.all([bucket.bucket, encryption.id, versioning.id, policy.id]);
  return { bucket, encryption: encryptionOf(encryption), readyName: guards.apply(([bucketName]) => bucketName) };
}
