import type * as pulumi from "@pulumi/pulumi";

const recorded = new WeakMap<pulumi.Resource, object>();

/** Goes after a component's other transformations, to note what they made of each resource's arguments. */
export const recordArgs: pulumi.ResourceTransformation = ({ resource, props }) => {
  recorded.set(resource, props);
  return undefined;
};

/**
 * A resource's arguments after `transform`, so that rights can follow what a hook has set. Its outputs would tell the
 * same, but only once it exists: not at preview, and too late for a role that it needs.
 */
export function finalArgs<Args>(resource: pulumi.Resource): Partial<Args> {
  return recorded.get(resource) ?? {};
}
