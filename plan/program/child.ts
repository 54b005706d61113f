import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type * as Pulumi from "@pulumi/pulumi";
import type { PlannedResource } from "../planned-resource";
import type { ProgramSetup } from "./project";
import { record } from "./recorder";

export type ChildReport = { resources: PlannedResource[] } | { error: string };

let hasReported = false;

function report(message: ChildReport): void {
  if (hasReported) return;
  hasReported = true;
  process.send?.(message, () => process.exit(0));
}

function fail(error: unknown): void {
  const text = error instanceof Error ? (process.env.TABLEKEEPER_DEBUG ? error.stack : error.message) : error;
  // Pulumi would go on to report the promises that the failure left pending.
  process.removeAllListeners("exit");
  report({ error: String(text).replace(/\nRequire stack:[\s\S]*/, "") });
}

async function run(setup: ProgramSetup): Promise<void> {
  // Pulumi captures a stack trace for every promise and resource, which is most of a large plan's time.
  // tsx needs a few frames to find the named exports of a CommonJS module.
  if (!process.env.TABLEKEEPER_DEBUG) {
    Error.stackTraceLimit = 5;
    process.setSourceMapsEnabled(false);
  }
  const fromProject = createRequire(join(setup.directory, "Pulumi.yaml"));
  const pulumi: typeof Pulumi = fromProject("@pulumi/pulumi");
  const resources = await record(pulumi, setup);
  // Resources go on being registered for as long as the program has anything left to do.
  process.once("beforeExit", () => report({ resources: [...resources.values()] }));
  await pulumi.runtime.runInPulumiStack(async () => {
    const { default: exported } = await import(pathToFileURL(fromProject.resolve(setup.main)).href);
    if (typeof exported === "function") await exported();
  });
}

process.on("uncaughtException", fail).on("unhandledRejection", fail).once("message", run);
