import * as pulumi from "@pulumi/pulumi";
import { OBJECT_PREFIX } from "../model/patterns";
import type { InputText } from "../model/spec";

type Text = pulumi.Input<string>;

export interface Statement {
  Effect: "Allow" | "Deny";
  Principal?: Record<string, Text> | "*";
  Action: string[];
  Resource?: pulumi.Input<Text[]>;
  Condition?: Record<string, Record<string, pulumi.Input<string | Text[]>>>;
}

export function allow(
  actions: string[],
  resources: pulumi.Input<Text[]>,
  condition?: Statement["Condition"],
): Statement {
  return { Effect: "Allow", Action: actions, Resource: resources, Condition: condition };
}

export function policyDocument(statements: pulumi.Input<Statement[]>): pulumi.Output<string> {
  return pulumi.jsonStringify({ Version: "2012-10-17", Statement: statements });
}

/** The trust policy of a role that one AWS service, such as "lambda", assumes. */
export function trustPolicy(service: string): pulumi.Output<string> {
  return policyDocument([
    { Effect: "Allow", Principal: { Service: `${service}.amazonaws.com` }, Action: ["sts:AssumeRole"] },
  ]);
}

/** DynamoDB actions such as "Query". With `partitions`, only on those partition keys, in which * matches anything. */
export function allowOnTables(actions: string[], arns: Text[], partitions?: Text[]): Statement {
  const prefixed = actions.map((action) => `dynamodb:${action}`);
  return allow(prefixed, arns, partitions && { "ForAllValues:StringLike": { "dynamodb:LeadingKeys": partitions } });
}

/** Rights on the customer keys of those that have one, for use through one service alone. */
export function allowKeys(
  service: "dynamodb" | "s3",
  owners: { kmsKeyArn?: InputText }[],
  action = "Decrypt",
): Statement[] {
  const arns = owners.flatMap(({ kmsKeyArn }) => (kmsKeyArn ? [kmsKeyArn as Text] : []));
  const via = { StringLike: { "kms:ViaService": `${service}.*.amazonaws.com` } };
  return arns.length > 0 ? [allow([`kms:${action}`], arns, via)] : [];
}

/** S3 actions on the objects that hold large values. */
export function allowObjects(actions: string[], bucketArn: Text): Statement {
  return allow(actions, [pulumi.interpolate`${bucketArn}/${OBJECT_PREFIX}*`]);
}
