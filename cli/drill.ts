import type { Command } from "commander";
import { runProgram, type StackChoice } from "../plan/program";
import { goOffline } from "../plan/program/offline";
import { plannedTables, tableCalled } from "../plan/stack/planned-table";
import { BUILT_INS } from "../rehearsal/drill/built-in";
import { type DrillResult, runDrill } from "../rehearsal/drill/run-drill";
import { drillSources, type SelectedDrill, selectDrills } from "../rehearsal/drill/selection";
import { writePreview } from "../rehearsal/preview";
import type { Recording } from "../rehearsal/recording";
import { blocks, checkLine, comparisonLines, timelineLines } from "./drill-text";
import { withStackOptions } from "./stack-options";

interface Options extends StackChoice {
  table?: string[];
  skip?: string[];
  remediation: boolean;
  quiet?: boolean;
  pages?: boolean;
  preview: string;
}

/** Of those that passed and of those that failed. Each is a whole dashboard's data. */
const MOST_RECORDINGS = 30;

function heading(verdict: string, { name, table, about }: SelectedDrill, note = about): string {
  return `${verdict}  ${name} on ${table.context.key}${note ? `: ${note}` : ""}`;
}

function report(entry: SelectedDrill, result: DrillResult, { quiet, pages }: Options): string {
  const title = heading(result.passed ? "PASS" : "FAIL", entry);
  if (quiet && result.passed) return `${title}\n`;
  const timeline = timelineLines(result.outcome.recording, pages);
  return blocks([title, ...timeline, ...result.checks.map(checkLine)], comparisonLines(result));
}

async function drill(names: string[], options: Options): Promise<void> {
  goOffline(process.env);
  const sources = drillSources(names, options.skip ?? []);
  const resources = await runProgram(options);
  const tables = plannedTables(resources).map((table) =>
    options.remediation ? table : { ...table, settings: { ...table.settings, dryRun: true } },
  );
  const entries = selectDrills(sources, tables, options.table?.map((name) => tableCalled(tables, name)) ?? tables);
  console.log("Simulated: DynamoDB, auto scaling and CloudWatch. Real: the stack's alarms and the remediation code.\n");

  const failed: string[] = [];
  const kept = { passed: [] as Recording[], failed: [] as Recording[] };
  const played = entries.filter((entry) => "drill" in entry);
  for (const entry of played) {
    const result = await runDrill(entry.table, entry.drill);
    process.stdout.write(report(entry, result, options));
    if (!result.passed) failed.push(`${entry.name} on ${entry.table.context.key}`);
    const list = result.passed ? kept.passed : kept.failed;
    if (list.length < MOST_RECORDINGS) list.push(result.outcome.recording);
  }
  const skipped = entries.filter((entry) => "reason" in entry);
  for (const entry of skipped) console.log(heading("SKIP", entry, entry.reason));

  console.log(`\n${played.length - failed.length} passed, ${failed.length} failed, ${skipped.length} did not apply.`);
  const recordings = [...kept.failed, ...kept.passed];
  const part = recordings.length < played.length ? ` (${recordings.length} of them; choose others with --table)` : "";
  if (recordings.length > 0) console.log(`Graphs${part}: ${writePreview(options.preview, resources, recordings)}`);

  const unplayed = names.length > 0 && skipped.find(({ name }) => !played.some((entry) => entry.name === name));
  if (failed.length > 0) throw new Error(`Missed an expectation: ${failed.join(", ")}.`);
  if (unplayed) throw new Error(`${unplayed.name} applies to no table, so it shows nothing. Leave it out.`);
  if (played.length === 0) throw new Error("No drill was played. Skip fewer.");
}

const commaSeparated = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value.split(",").map((one) => one.trim()),
];

export function configure(command: Command): void {
  const list = BUILT_INS.map(({ name, about }) => `  ${name.padEnd(22)}${about}`);
  withStackOptions(command)
    .argument("[drills...]", "drill files, or names of built-in drills (default: every built-in)")
    .option("-t, --table <keys>", "play only on these tables, with commas between", commaSeparated)
    .option("--skip <names>", "leave out these built-in drills, with commas between", commaSeparated)
    .option("--no-remediation", "let remediation page but change nothing, to see what it is worth")
    .option("-q, --quiet", "print one line for each drill that passes")
    .option("--pages", "print each page in full")
    .option("--preview <file>", "where to write the graphs", ".tablekeeper/drills.html")
    .addHelpText("after", `\nBuilt-in drills:\n${list.join("\n")}`)
    .action(drill);
}
