import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { policyDocument } from "./policy";
import type { KeeperScope } from "./scope";

/** A role that one AWS service, such as "lambda", assumes. Every role of the package is made here, in its boundary. */
export function createRole(
  { tags, permissionsBoundary }: Pick<KeeperScope, "tags" | "permissionsBoundary">,
  logicalName: string,
  { name, service }: { name: string; service: string },
  parent: pulumi.Resource,
): aws.iam.Role {
  const assumeRolePolicy = policyDocument([
    { Effect: "Allow", Principal: { Service: `${service}.amazonaws.com` }, Action: ["sts:AssumeRole"] },
  ]);
  return new aws.iam.Role(logicalName, { name, assumeRolePolicy, permissionsBoundary, tags }, { parent });
}
