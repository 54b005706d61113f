import { type Command, Option } from "commander";
import { REPORTS_FOLDER } from "../../../runtime/private-file";
import { type AuditReading, placeKey } from "../../audit/account";
import { comparedWith } from "../../audit/against";
import type { JudgedTable } from "../../audit/conclude";
import { csvOf } from "../../audit/csv";
import { readIgnoreFile, withoutIgnored } from "../../audit/ignore";
import { judgeTables } from "../../audit/judge";
import { writeAuditPage } from "../../audit/page";
import { type EarlierAudit, readEarlierAudit } from "../../audit/read/earlier-audit";
import { TableChoice } from "../../audit/read/table-choice";
import { type AuditFinding, CONFIG_USES, type ConfigUse, type Report } from "../../audit/report";
import { stacksOf } from "../../audit/stack-files";
import { reportOf } from "../../audit/verdict";
import { withProgress } from "../terminal";
import { type AdviceOptions, termsOf, withAdviceOptions } from "./advice-flags";
import { fileOption } from "./file-option";
import { openAccount, type SourceOptions, withSourceOptions } from "./source";
import { reportText } from "./text";

interface Options extends SourceOptions, AdviceOptions {
  config?: ConfigUse;
  json?: boolean;
  csv?: boolean;
  against?: string;
  newOnly?: boolean;
  page: string;
  failOn: keyof typeof FAILING;
}

/** The severities that give exit code 2. What could not be read may be anything, so it counts as the worst. */
const FAILING = {
  high: ["high", "unknown"],
  medium: ["high", "unknown", "medium"],
  low: ["high", "unknown", "medium", "low"],
  never: [] as string[],
};

function printConfig(judged: JudgedTable[], use: ConfigUse): void {
  const tables = judged.toSorted((a, b) =>
    `${placeKey(a.report)} ${a.report.name}`.localeCompare(`${placeKey(b.report)} ${b.report.name}`, "en"),
  );
  for (const { report, pastes } of tables.filter(({ pastes }) => !pastes[use])) {
    const why = pastes.advised
      ? "it is in a stack already, or is known only from files. Use --config advised"
      : "not all of it could be read or judged, or it is tablekeeper's own";
    console.error(`warning: ${JSON.stringify(report.name)} is left out, since ${why}.`);
  }
  const stacks = stacksOf(tables.flatMap(({ pastes }) => pastes[use] ?? []));
  if (stacks.length === 0) throw new Error(`No table has a config to ${use === "advised" ? "print" : use}.`);
  if (stacks.length > 1)
    console.error(
      `These are ${stacks.length} stack files, with --- between them. --monitoring puts a region's tables in one.`,
    );
  process.stdout.write(stacks.join("---\n"));
}

async function judge(label: string, account: AuditReading, options: Options): Promise<JudgedTable[]> {
  let [done, judged]: [number, JudgedTable[]] = [0, []];
  await withProgress({ label, unit: "tables", total: account.tableCount, done: () => done }, async () => {
    judged = await judgeTables(account, termsOf(options), () => done++);
  });
  return judged;
}

/** A saved account is judged as this audit's is, so that a newer release or another flag changes no finding. */
async function findingsOf(earlier: EarlierAudit, options: Options): Promise<Parameters<typeof comparedWith>[1]> {
  if (!("saved" in earlier)) return earlier;
  const judged = await judge("Replaying the earlier audit", earlier.saved, options);
  const tables = judged.map(({ report: { name, region, account, findings } }) => ({ name, region, account, findings }));
  return { readAtMs: earlier.saved.readAtMs, tables };
}

function printReport(report: Report, page: string, { json, csv }: Options): void {
  if (csv) {
    process.stdout.write(csvOf(report));
    // Standard output has only the rows.
    console.error(`${report.verdict} The report page: ${page}`);
  } else if (json) {
    const tables = report.tables.map(({ packedReview, ...table }) => table);
    console.log(JSON.stringify({ ...report, page, tables }, undefined, 2));
  } else console.log(reportText(report, page));
}

/** What could not be read may hide something new, so it fails with `--new-only` too. */
function hasFailed({ source, tables }: Report, { failOn, newOnly }: Options): boolean {
  const fails = ({ severity, isNew }: AuditFinding): boolean =>
    FAILING[failOn].includes(severity) && (!newOnly || isNew === true || severity === "unknown");
  return source !== "sample" && tables.some(({ findings }) => findings.some(fails));
}

async function audit(names: string[], options: Options): Promise<void> {
  const { ignore, against, config } = options;
  if (options.newOnly && against === undefined) throw new Error("--new-only needs --against, with an earlier audit.");
  // A fault in either file shows before the reading is paid for.
  const rules = ignore === undefined ? [] : readIgnoreFile(ignore);
  const earlier =
    against === undefined ? undefined : await readEarlierAudit(against, new TableChoice(names, options.tag));
  const account = await openAccount(names, options);
  if (!account) return;
  const before = earlier && (await findingsOf(earlier, options));
  const judged = await judge("Replaying", account, options);
  if (config) return printConfig(judged, config);

  const { tables, warnings } = withoutIgnored(
    judged.map((one) => one.report),
    rules,
    Date.now(),
  );
  for (const warning of warnings) console.error(`warning: ${warning}`);
  const report = reportOf(account, tables, termsOf(options));
  if (before) Object.assign(report, comparedWith(report.tables, before));
  printReport(report, writeAuditPage(options.page, report), options);
  if (hasFailed(report, options)) process.exitCode = 2;
}

const choice = (flags: string, about: string, choices: readonly string[]): Option => {
  const option = new Option(flags, about).choices(choices);
  const check = option.parseArg as (value: string, before: unknown) => string;
  return option.argParser((value: string, before) => check(value.trim().toLowerCase(), before));
};

export function configure(command: Command): void {
  withAdviceOptions(withSourceOptions(command))
    .argument(
      "[tables...]",
      'names, ARNs or patterns such as "orders-*". "!" before one leaves it out. Default: every table',
    )
    .addOption(
      choice(
        "--monitoring <mode>",
        "advise for this mode. With off, no table leaves on-demand (default: what suits each table)",
        ["full", "alarms", "off"],
      ),
    )
    .addOption(
      choice("--config <use>", "print only the stack file for this use", CONFIG_USES).conflicts([
        "json",
        "csv",
        "against",
      ]),
    )
    .option("--json", "print the report as JSON")
    .addOption(new Option("--csv", "print a row for each table, for a spreadsheet").conflicts("json"))
    .addOption(fileOption("--ignore", "a YAML list of findings to silence, each with a reason"))
    .addOption(fileOption("--against", "show what is new and what is fixed since an earlier --save or --json"))
    .option("--new-only", "with --against, only new findings and unknowns give exit code 2")
    .option("--page <file>", "where to write the report page", `${REPORTS_FOLDER}/audit.html`)
    .addOption(
      choice("--fail-on <severity>", "exit with 2 for a finding this bad, or an unknown", Object.keys(FAILING)).default(
        "high",
      ),
    )
    .action(audit);
}
