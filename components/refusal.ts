import * as pulumi from "@pulumi/pulumi";

/** An error that Pulumi prints as it is: with no stack trace, and without naming each property that it passed through. */
export function refusal(message: string): Error {
  return Object.defineProperty(new pulumi.RunError(message), "message", { get: () => message, set: () => {} });
}
