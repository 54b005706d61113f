import type * as aws from "@pulumi/aws";
import { isMap } from "../../config/fields";

const PLURALS: Record<string, string> = {
  keySchema: "keySchemas",
  onDemandThroughput: "onDemandThroughputs",
  warmThroughput: "warmThroughputs",
};
const SINGULARS: Record<string, string> = { ttls: "ttl", pointInTimeRecoveries: "pointInTimeRecovery" };

function respell(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(respell);
  if (!isMap(value)) return value;
  const entries = Object.entries(value).map(([given, inner]) => {
    const key = given.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
    if (key === "tags") return [key, inner];
    return SINGULARS[key] ? [SINGULARS[key], respell((inner as unknown[])[0])] : [PLURALS[key] ?? key, respell(inner)];
  });
  return Object.fromEntries(entries);
}

/**
 * A table lookup as the typings describe it. A provider that is driven without Pulumi's full bridge, as in the
 * end-to-end tests, leaves nested blocks in Terraform's spelling, and a guard must not miss them for that.
 */
export function inPulumiSpelling(found: aws.dynamodb.GetTableResult): aws.dynamodb.GetTableResult {
  return respell(found) as aws.dynamodb.GetTableResult;
}
