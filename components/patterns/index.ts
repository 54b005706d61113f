import type * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { patternClientConfig, sweeperPace } from "../../model/patterns";
import { allow, allowKeys, allowObjects, type Statement } from "../policy";
import type { TableSetting } from "../table/setting";
import { createBucket } from "./bucket";
import { createSweeper } from "./sweeper";

/** What a table's data patterns add to its grants and to its `clientConfig`. */
export interface PatternAdditions {
  readStatements: Statement[];
  /** Given beside `readStatements`. */
  writeStatements: Statement[];
  clientConfig: pulumi.Input<object>;
  /** The table's alarms wait for these. */
  resources: pulumi.Resource[];
  bucket?: aws.s3.Bucket;
}

/** `setting.tableName` is known at preview. `tableName` is the same, but waits until the table exists. */
export function addPatterns(
  setting: TableSetting,
  tableName: pulumi.Output<string>,
  parent: pulumi.Resource,
): PatternAdditions {
  const { spec } = setting;
  const {
    bucket,
    readyName,
    encryption = {},
  } = spec.largeValues?.storage === "s3" ? createBucket(setting, parent) : {};
  const pace = sweeperPace(spec);
  const resources = pace ? [createSweeper(setting, { tableName, pace, bucket }, parent)] : [];
  const clientConfig = { ...patternClientConfig(spec), ...(bucket && { bucket: readyName }) };
  if (!bucket) return { readStatements: [], writeStatements: [], clientConfig, resources };
  return {
    readStatements: [
      allowObjects(["s3:GetObject"], bucket.arn),
      // Without this, S3 answers a missing object with "access denied", and a reader could not tell it was replaced.
      allow(["s3:ListBucket"], [bucket.arn]),
      ...allowKeys("s3", [encryption]),
    ],
    writeStatements: [
      allowObjects(["s3:PutObject", "s3:AbortMultipartUpload", "s3:DeleteObject"], bucket.arn),
      ...allowKeys("s3", [encryption], ["GenerateDataKey"]),
    ],
    clientConfig,
    resources,
    bucket,
  };
}
