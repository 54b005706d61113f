import * as pulumi from "@pulumi/pulumi";
import type { InputText } from "../model/spec";

export interface Statement {
  Effect: "Allow" | "Deny";
  Principal?: Record<string, pulumi.Input<string>> | "*";
  Action: string[];
  Resource?: pulumi.Input<pulumi.Input<string>[]>;
  Condition?: Record<string, Record<string, pulumi.Input<string | pulumi.Input<string>[]>>>;
}

export function allow(
  actions: string[],
  resources: pulumi.Input<pulumi.Input<string>[]>,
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

/** Reading or writing a table that has a customer key takes the right to decrypt with it, through DynamoDB. */
export function allowTableKeys(tables: { kmsKeyArn?: InputText }[]): Statement[] {
  const keyArns = tables.flatMap(({ kmsKeyArn }) => (kmsKeyArn ? [kmsKeyArn as pulumi.Input<string>] : []));
  if (keyArns.length === 0) return [];
  return [allow(["kms:Decrypt"], keyArns, { StringLike: { "kms:ViaService": "dynamodb.*.amazonaws.com" } })];
}
