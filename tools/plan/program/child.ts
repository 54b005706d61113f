import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { inspect } from "node:util";
import type * as Pulumi from "@pulumi/pulumi";
import type { PlannedResource } from "../planned-resource";
import { MADE_UP_ACCOUNT } from "./made-up";
import { installMonitor } from "./monitor";
import type { ProgramSetup } from "./project";
import { StandIns } from "./stand-ins";
import { skipFailedCallbacks, standInForArguments, standInForConfig, standInForStacks } from "./unknown-values";
import { givenResult } from "./values-file";

export interface ChildReport {
  resources: PlannedResource[];
  warnings: string[];
  /** What was stood in for, with the entry of a values file that would replace it. */
  standIns: [source: string, entry: object][];
  /** `isDeliberate`: the message was written for the user, as that of a bad config is. */
  failure?: { message: string; isDeliberate: boolean };
}

const warnings = new Set<string>();
let resources = new Map<string, PlannedResource>();
let standIns: StandIns | undefined;
let hasReported = false;

function report(failure?: ChildReport["failure"]): void {
  if (hasReported) return;
  hasReported = true;
  // Pulumi would go on to report the promises that a failure left pending.
  process.removeAllListeners("exit");
  const message: ChildReport = {
    resources: failure ? [] : [...resources.values()],
    warnings: [...warnings],
    standIns: [...(standIns?.sources ?? [])],
    failure,
  };
  process.send?.(message, () => process.exit(0));
}

/** An error's message, and the line of the program that it came from. */
function describe(error: unknown): string {
  if (!(error instanceof Error)) return typeof error === "string" ? error : inspect(error);
  if (process.env.TABLEKEEPER_DEBUG) return String(error.stack);
  const message = error.message.replace(/\nRequire stack:[\s\S]*/, "");
  const frames = [...String(error.stack).matchAll(/^ +at (?:.*\()?(?:file:\/\/)?((?:\/|\w:\\).*?:\d+):\d+\)?$/gm)];
  const [, line] =
    frames.find(
      ([, file]) => !/node_modules/.test(String(file)) && !file?.startsWith(join(__dirname, "..", "..", "..")),
    ) ?? [];
  return line && !isDeliberate(error) ? `${message} (at ${relative(process.cwd(), line)})` : message;
}

function isDeliberate(error: unknown): boolean {
  return Boolean((error as { __pulumiRunError?: boolean } | undefined)?.__pulumiRunError);
}

function fail(error: unknown): void {
  report({ message: describe(error), isDeliberate: isDeliberate(error) });
}

function sdkOf(directory: string): NodeJS.Require {
  try {
    return createRequire(createRequire(join(directory, "index.js")).resolve("@pulumi/pulumi"));
  } catch {
    throw new Error(`@pulumi/pulumi is not installed for ${directory}. Install the project's packages first.`);
  }
}

/**
 * Pulumi formats a stack trace for every promise and resource, which would be most of a large plan's time. It also
 * starts V8's debugger, only to name the file of a callback that it cannot serialize.
 */
function withoutStackTraces(fromSdk: NodeJS.Require): void {
  Error.stackTraceLimit = 5;
  Object.assign(fromSdk(".").Resource, { stackTrace: () => [] });
  Object.assign(fromSdk("./runtime/debuggable"), { debuggablePromise: (promise: unknown) => promise });
  Object.assign(fromSdk("./runtime/closure/v8Hooks"), { isInitializedAsync: async () => {} });
}

/** Starts the program with the SDK's own runner, which is what decides how TypeScript and modules are loaded. */
async function run(setup: ProgramSetup): Promise<void> {
  const fromSdk = sdkOf(setup.directory);
  const sdk: typeof Pulumi = fromSdk(".");
  if (!process.env.TABLEKEEPER_DEBUG) withoutStackTraces(fromSdk);
  const account = String(givenResult(setup.values, "aws.getCallerIdentity", {})?.accountId ?? MADE_UP_ACCOUNT);
  standIns = new StandIns({ account, region: setup.region });

  Object.assign(sdk.log, {
    warn: async (message: string) => void warnings.add(message),
    // A preview fails if its program logs an error.
    error: async (message: string) => report({ message, isDeliberate: false }),
  });
  resources = await installMonitor(fromSdk, setup, standIns);
  standInForConfig(sdk, setup, standIns);
  standInForStacks(sdk, setup, standIns);
  standInForArguments(sdk, standIns);
  skipFailedCallbacks(
    sdk,
    (text) =>
      text.includes(account) ||
      [...resources.values()].some(({ name, outputs }) => text === name && text === outputs.id),
    (error) => warnings.add(`A callback failed on a made-up value, so what it makes is left out: ${describe(error)}`),
  );

  // Resources go on being registered for as long as the program has anything left to do. As under Pulumi, that includes
  // what its own `beforeExit` listeners start.
  process.once("beforeExit", () => setImmediate(() => process.once("beforeExit", () => report())));
  const runner = fromSdk.resolve("./cmd/run");
  process.argv = [process.execPath, runner, "--monitor=mock", "--dry-run", setup.entryPoint];
  fromSdk(runner);
}

process.on("uncaughtException", fail).on("unhandledRejection", fail).once("message", run);
