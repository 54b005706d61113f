import * as pulumi from "@pulumi/pulumi";
import type * as z from "zod";
import { isMap } from "../config/fields";
import { ConfigError, type Path, type Problem, parse } from "../config/problems";
import type { InputText } from "../model/spec";

/** Gives a validated value back the Pulumi type that the model cannot name. */
export function input<T extends InputText | undefined>(value: T): pulumi.Input<string> | Extract<T, undefined> {
  return value as pulumi.Input<string>;
}

/** Zod would wait for a promise, so each becomes the output that Pulumi would make of it anyway. */
function withoutPromises(value: unknown): unknown {
  if (value instanceof Promise) return pulumi.output(value);
  if (Array.isArray(value)) return value.map(withoutPromises);
  if (!isMap(value) || pulumi.Resource.isInstance(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withoutPromises(inner)]));
}

/** Validates a component's arguments. */
export function parseArgs<T>(schema: z.ZodType<T>, args: unknown, at: Path): T {
  try {
    return parse(schema, withoutPromises(args), at);
  } catch (error) {
    throw error instanceof ConfigError ? refusal(error.message) : error;
  }
}

export function refuse(problems: Problem[]): void {
  if (problems.length > 0) throw refusal(new ConfigError(problems).message);
}

export function checkName(name: unknown, rule: { pattern: RegExp; says: string }, noun: string): void {
  if (typeof name === "string" && rule.pattern.test(name)) return;
  refuse([{ path: [String(name)], message: `is not a legal name for a ${noun}. Use ${rule.says}.` }]);
}

/** An error that Pulumi prints as it is: with no stack trace, and without naming each property that it passed through. */
export function refusal(message: string): Error {
  return Object.defineProperty(new pulumi.RunError(message), "message", { get: () => message, set: () => {} });
}
