import * as pulumi from "@pulumi/pulumi";
import { OBJECT_PREFIX, type PartitionKind, partitionPrefix } from "../../model/patterns";
import { allow, type Statement } from "../policy";

type Text = pulumi.Input<string>;

export function allowObjects(actions: string[], bucketArn: Text): Statement {
  return allow(actions, [pulumi.interpolate`${bucketArn}/${OBJECT_PREFIX}*`]);
}

/** Rights on a table's own key, for use through S3 alone. */
export function allowBucketKey(action: string, keyArn: Text | undefined): Statement[] {
  return keyArn ? [allow([action], [keyArn], { StringLike: { "kms:ViaService": "s3.*.amazonaws.com" } })] : [];
}

/** Rights on the partitions of some kinds of record, and on nothing else in the table. */
export function allowPartitions(actions: string[], tableArn: Text, kinds: PartitionKind[]): Statement {
  const prefixes = kinds.map((kind) => `${partitionPrefix(kind)}*`);
  return allow(
    actions.map((action) => `dynamodb:${action}`),
    [tableArn],
    { "ForAllValues:StringLike": { "dynamodb:LeadingKeys": prefixes } },
  );
}
