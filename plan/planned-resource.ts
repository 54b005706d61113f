/** A resource as a Pulumi program registered it, with made-up ARNs in place of those that AWS would assign. */
export interface PlannedResource {
  urn: string;
  /** The Pulumi type token, such as "aws:dynamodb/table:Table". */
  type: string;
  name: string;
  inputs: Record<string, unknown>;
  /** The inputs, and the made-up `arn`, `id`, `name` and the like that other resources were given. */
  outputs: Record<string, unknown>;
  /** The names of the inputs that hold a secret, which must not be printed. */
  secrets?: string[];
  options: {
    /** URNs. */
    parent?: string;
    dependsOn?: string[];
    deletedWith?: string;
    protect?: boolean;
    ignoreChanges?: string[];
    deleteBeforeReplace?: boolean;
    retainOnDelete?: boolean;
    import?: string;
  };
}
