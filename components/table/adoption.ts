import type * as pulumi from "@pulumi/pulumi";

/**
 * The options that import a live resource, if it has an import id. Pulumi 3.174 to 3.251 can forget that id, and on the
 * next deploy import the resource again and delete the "old" one, which is the same. So it is retained until then.
 */
export function adopted(importId: string | undefined): pulumi.CustomResourceOptions {
  return importId === undefined ? {} : { import: importId, retainOnDelete: true };
}
