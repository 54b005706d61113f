import { fork } from "node:child_process";
import { pathToFileURL } from "node:url";
import { builtFile } from "../../model/built-files";
import type { PlannedResource } from "../planned-resource";
import type { ChildReport } from "./child";
import { readSetup, type StackChoice } from "./project";

export type { StackChoice } from "./project";

const CHILD = builtFile("plan", "program", "child.js");

/**
 * Runs the project's Pulumi program under mocks, in a child process, and returns what it registers, in URN order.
 * What the program prints goes to standard error.
 */
export async function runProgram(choice: StackChoice = {}): Promise<PlannedResource[]> {
  const setup = readSetup(choice);
  const child = fork(CHILD, {
    cwd: setup.directory,
    execArgv: ["--import", pathToFileURL(require.resolve("tsx")).href],
    stdio: ["ignore", 2, 2, "ipc"],
  });
  const report = await new Promise<ChildReport>((resolve, reject) => {
    child.once("message", resolve).once("error", reject);
    child.once("close", (code, signal) => resolve({ error: `The Pulumi program ended early (${signal ?? code}).` }));
    child.send(setup);
  });
  if ("error" in report) throw new Error(report.error);
  return report.resources.sort((a, b) => (a.urn < b.urn ? -1 : 1));
}
