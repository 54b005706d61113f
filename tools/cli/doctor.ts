import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Command } from "commander";
import { whole } from "../../config/fields";
import { type CheckLevel, type CheckResult, problem } from "../doctor/check-result";
import { DeliveryTest } from "../doctor/delivery-test";
import { type CheckName, examine } from "../doctor/examine";
import { RemediationFunction } from "../doctor/remediation-function";
import { type DeployedKeeper, forEachKeeper, type KeeperOptions, readAs, withKeeperOptions } from "./deployed-keepers";

interface DoctorOptions extends KeeperOptions {
  page?: boolean;
  pageSeconds: number;
  json?: boolean;
}

const MARKS: Record<CheckLevel, string> = { problem: "PROBLEM", unknown: "UNKNOWN", warning: "warning", ok: "ok" };

/** The test is closed whatever happens in between. Ctrl-C closes it at once. */
async function testDelivery(
  test: DeliveryTest,
  seconds: number,
  report: (findings: CheckResult[]) => void,
): Promise<void> {
  const interrupted = new AbortController();
  const { signal } = interrupted;
  const interrupt = (): void => interrupted.abort();
  process.once("SIGINT", interrupt);
  console.error(`Sending test ${test.id}. It closes ${seconds} seconds after it has arrived, or on Ctrl-C.`);
  report(await test.send("open", signal));
  await setTimeout(seconds * 1000, undefined, { signal }).catch(() => {});
  report(await test.send("close"));
  process.off("SIGINT", interrupt);
}

async function diagnose({ control, controlTable, region }: DeployedKeeper, options: DoctorOptions): Promise<string> {
  const { tables, unreadable } = await control.readTableContexts();
  const { keeper, monitoring } = tables[0] ?? {};
  if (!keeper) throw unreadable[0] ?? new Error("The Keeper has no tables. Add one, and deploy.");
  if (monitoring === "off") throw new Error("The last deploy has monitoring: off, so there is nothing to check.");
  const findings: (CheckResult & { check: CheckName })[] = [];
  const report = (check: CheckName, found: CheckResult[]): void => {
    findings.push(...found.map((finding) => ({ check, ...finding })));
    if (options.json) return;
    const label = check === "rights" ? "permissions" : check;
    for (const { level, text } of found) console.log(`${MARKS[level].padEnd(9)}${label.padEnd(13)}${text}`);
  };
  report(
    "alarms",
    unreadable.map(({ message }) => problem(message)),
  );
  const remediation = monitoring ? undefined : new RemediationFunction(keeper, region);
  const examined = { keeper, region, tables, remediation };
  const publishing = await examine(examined, report);
  if (options.page) {
    const test = new DeliveryTest(randomUUID().slice(0, 8), examined, publishing);
    await testDelivery(test, options.pageSeconds, (found) => report("page", found));
  }

  const count = (level: CheckLevel): number => findings.filter((finding) => finding.level === level).length;
  const healthy = count("problem") + count("unknown") === 0;
  if (!healthy) process.exitCode = 1;
  if (options.json) return JSON.stringify({ controlTable, region, healthy, findings });
  const counts = `Problems: ${count("problem")}. Not checked: ${count("unknown")}. Warnings: ${count("warning")}.`;
  return `\n${controlTable} in ${region}. ${counts}${options.page ? "" : "\nAdd --page to send a test page."}`;
}

export function configure(command: Command): void {
  withKeeperOptions(command)
    .option("--page", "also send a test page and a test ticket to every destination, and then close them")
    .option("--page-seconds <count>", "how long the test page stays open", readAs(whole(0, 600)), 60)
    .option("--json", "print one line of JSON for each Keeper")
    .action((options: DoctorOptions) => forEachKeeper(options, (keeper) => diagnose(keeper, options)));
}
