import { runSimulation } from "@cloud-copilot/iam-simulate";
import { ofType } from "./plan";

export const ACCOUNT = "123456789012";

/** The simulator drops a request's encryption context, so on both sides its keys become tags, which it compares alike. */
function parsed(given) {
  const json = typeof given === "string" ? given : JSON.stringify(given);
  const asTag = (_, key) => `"aws:PrincipalTag/${key.replaceAll(":", "-")}"`;
  return json && JSON.parse(json.replace(/"kms:EncryptionContext:([^"]+)"/g, asTag));
}

/**
 * Whether these identity policies (objects or JSON) allow a call. `context` holds its condition keys.
 * Pass `principal` and `resourcePolicy` for a call by an AWS service, and `boundary` for a role that has one.
 * A policy that IAM would refuse is an error.
 */
export async function allows(policies, { action, resource = "*", context = {}, principal, resourcePolicy, boundary }) {
  const result = await runSimulation(
    {
      request: {
        principal: principal ?? `arn:aws:iam::${ACCOUNT}:role/caller`,
        action,
        resource: { resource, accountId: ACCOUNT },
        contextVariables: parsed(context),
      },
      identityPolicies: policies.map((policy, i) => ({ name: `policy-${i}`, policy: parsed(policy) })),
      permissionBoundaryPolicies: boundary && [{ name: "boundary", policy: parsed(boundary) }],
      resourcePolicy: parsed(resourcePolicy),
      serviceControlPolicies: [],
      resourceControlPolicies: [],
    },
    {},
  );
  if (result.resultType === "error") throw new Error(`${action} on ${resource}: ${JSON.stringify(result.errors)}`);
  return result.overallResult === "Allowed";
}

/** The JSON of each inline and managed policy that a plan gives the role of this name. */
export function policiesOf(resources, roleName) {
  const ofRole = (type) => ofType(resources, type).filter(({ inputs }) => inputs.role === roleName);
  const attached = ofRole("RolePolicyAttachment").map(({ inputs }) => inputs.policyArn);
  const managed = ofType(resources, "Policy").filter(({ outputs }) => attached.includes(outputs.arn));
  return [...ofRole("RolePolicy"), ...managed].map(({ inputs }) => inputs.policy);
}
