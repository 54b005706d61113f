import { mkdtempSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { type Command, InvalidArgumentError, Option } from "commander";
import { whole } from "../../../config/fields";
import { region } from "../../../config/table";
import { counted, dollars } from "../../../model/words";
import type { AccountTable, AuditReading } from "../../audit/account";
import { identityOf } from "../../audit/identity";
import { type Scope, type Survey, surveyAccount } from "../../audit/read";
import { READ_POLICY } from "../../audit/read/calls";
import { readStatusFile, withRemediationHistory } from "../../audit/read/changes";
import { MAX_DAYS } from "../../audit/read/metrics";
import { checkWritable, readSaved, saveAccount } from "../../audit/read/saved";
import { ALL_REGIONS } from "../../audit/read/searches";
import type { Login } from "../../audit/read/sign-in";
import { TableChoice, type TagTest, tagTestIn } from "../../audit/read/table-choice";
import { accountFromTraffic } from "../../audit/read/traffic-files";
import { sampleAccount } from "../../audit/sample";
import { readAs } from "../deployed-keepers";
import { ask, withProgress } from "../terminal";
import { fileOption } from "./file-option";
import { type TrafficOptions, trafficOf, withTrafficOptions } from "./traffic-flags";

// Where an audit's account comes from: AWS, a saved file, traffic files or the sample.

export interface SourceOptions extends TrafficOptions {
  region?: string[];
  profile?: string[];
  role?: string[];
  tag?: TagTest[];
  days?: number;
  save?: string;
  from?: string;
  sample?: boolean;
  policy?: boolean;
  history?: string;
  ignore?: string;
  yes?: boolean;
}

const ASK_ABOVE_USD = 5;
const BAR_AFTER_MS = 1000;
const ROLE_ARN = /^arn:[\w-]+:iam::\d{12}:role\/\S+$/;
const STOP_SIGNALS = ["SIGINT", "SIGTERM"] as const;

function addRegions(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((one) => (/^\s*all\s*$/i.test(one) ? ALL_REGIONS : readAs(region)(one)))];
}

function addProfiles(text: string, earlier: string[] = []): string[] {
  const names = text.split(",").map((one) => one.trim());
  if (names.includes("")) throw new InvalidArgumentError("Give the name of a profile in your AWS settings.");
  return [...new Set([...earlier, ...names])];
}

/** A role's own name may hold a comma. */
function addRoles(text: string, earlier: string[] = []): string[] {
  const arns = text.trim().split(/\s*,\s*(?=arn:)|\s+/);
  if (arns.every((arn) => ROLE_ARN.test(arn))) return [...new Set([...earlier, ...arns])];
  throw new InvalidArgumentError("Give a role's ARN, such as arn:aws:iam::111122223333:role/audit.");
}

/** No tag can hold a comma. */
function addTags(text: string, earlier: TagTest[] = []): TagTest[] {
  const tests = text.split(",").map(tagTestIn);
  if (tests.every((test) => test !== undefined)) return [...earlier, ...tests];
  throw new InvalidArgumentError("Give a tag as key=value, or a key alone for any value.");
}

export function withSourceOptions(command: Command): Command {
  const live = ["region", "profile", "role", "days"];
  command
    .option("--region <regions>", "all, or a list with commas. Default: the region of your AWS settings", addRegions)
    .option(
      "--profile <names>",
      "read the account of each of these AWS profiles. Repeat it, or use commas",
      addProfiles,
    )
    .option("--role <arns>", "assume each of these IAM roles, and read its account. Repeat it, or use commas", addRoles)
    .option("--tag <key=value>", "only tables with this tag. Repeat it for more keys, or for other values", addTags)
    .option(
      "--days <days>",
      `how many days of metrics to read. Default, and the most: ${MAX_DAYS}`,
      readAs(whole(1, MAX_DAYS)),
    )
    .addOption(fileOption("--save", "keep what was read, for --from"))
    .addOption(fileOption("--from", "work from what --save kept, with no call to AWS").conflicts([...live, "sample"]))
    .addOption(new Option("--sample", "work from a made-up account").conflicts(live))
    .addOption(fileOption("--history", "the output of tablekeeper status --json, for remediation's history"))
    .option("--policy", "print the read-only IAM policy that reading an account needs, and read nothing")
    .option("--yes", `do not ask before a reading that may cost over $${ASK_ABOVE_USD}`);
  return withTrafficOptions(command, [...live, "tag", "from", "sample", "history"]);
}

function loginsOf({ profile: profiles = [], role: roles = [] }: SourceOptions): Login[] {
  if (roles.length === 0) return profiles.length > 0 ? profiles.map((profile) => ({ profile })) : [{}];
  if (profiles.length > 1) {
    throw new Error("With --role, --profile names the credentials that assume the roles. Give one profile, or none.");
  }
  return roles.map((role) => ({ profile: profiles[0], role }));
}

/** With roles, it has a second statement for whoever runs the audit. */
function printPolicy({ role: roles }: SourceOptions): void {
  const assume = { Sid: "TablekeeperAuditRoles", Effect: "Allow", Action: "sts:AssumeRole", Resource: roles };
  const Statement = [...READ_POLICY.Statement, ...(roles ? [assume] : [])];
  console.log(JSON.stringify({ ...READ_POLICY, Statement }, undefined, 2));
  if (roles) console.error("Each role needs the first statement. Whoever runs the audit needs only the second.");
}

async function survey(scope: Scope): Promise<Survey> {
  const progress = {
    label: "Describing",
    unit: "tables",
    total: 0,
    described: 0,
    done: (): number => progress.described,
  };
  const surveying = surveyAccount(scope, progress);
  // No region or no credentials ends it at once, and needs no bar above its error.
  const isQuick = await Promise.race([surveying.then(() => true), sleep(BAR_AFTER_MS, false, { ref: false })]);
  if (!isQuick) await withProgress(progress, () => surveying);
  return surveying;
}

/** Says what the metrics cost, and throws if the user will not pay it. */
async function agreeOnCost(found: Survey, { yes }: SourceOptions): Promise<void> {
  const { describedCount, searched, mostMetrics, mostUsd } = found;
  if (searched.accounts + searched.regions > 2) {
    console.error(`Searched ${counted(searched.regions, "region")} in ${counted(searched.accounts, "account")}.`);
  }
  if (describedCount === 0) return;
  const most = dollars(Math.ceil(100 * mostUsd) / 100);
  console.error(
    `Reading ${counted(describedCount, "table")} asks CloudWatch for up to ${counted(mostMetrics, "metric")}, ` +
      `which costs up to ${most}. No item is read.`,
  );
  if (mostUsd <= ASK_ABOVE_USD || yes || !process.stdin.isTTY) return;
  if (!(await ask("Go on?"))) throw new Error("No metric was read. Name fewer tables or regions, or give --yes.");
}

/** Gives the names of denied calls once, apart from each table's findings. */
function warnOfDenials({ denied }: Survey): void {
  if (denied().length === 0) return;
  console.error(
    `warning: AWS denied ${denied().join(", ")}. "tablekeeper audit --policy" prints the policy that an audit needs.`,
  );
}

async function saveWithProgress(file: string, account: AuditReading): Promise<void> {
  let done = 0;
  async function* tables(): AsyncGenerator<AccountTable> {
    for await (const table of account.tables) {
      yield table;
      done++;
    }
  }
  const progress = { label: "Reading", unit: "tables", total: account.tableCount, done: () => done };
  await withProgress(progress, () => saveAccount(file, { ...account, tables: tables() }));
}

/** Writes the account to `file`, or to a temporary one, and opens that. Even Ctrl-C leaves nothing half written. */
async function throughFile(account: AuditReading, file: string | undefined): Promise<AuditReading> {
  const folder = file === undefined ? mkdtempSync(join(tmpdir(), "tablekeeper-audit-")) : undefined;
  const path = file ?? join(String(folder), "account");
  const tidy = (): void => void (folder && rmSync(folder, { recursive: true, force: true }));
  // A signal's default is to end the process without running its exit handlers.
  const exit = (signal: NodeJS.Signals): never => process.exit(128 + constants.signals[signal]);
  process.once("exit", tidy);
  for (const signal of STOP_SIGNALS) process.once(signal, exit);
  try {
    await saveWithProgress(path, account);
    return await readSaved(path);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, exit);
    process.off("exit", tidy);
    // A file that is open stays readable after it is removed.
    tidy();
  }
}

/** Only for the sample, which is small enough to hold in memory. */
async function chosenOf(sample: AuditReading, choice: TableChoice): Promise<AuditReading> {
  const all: AccountTable[] = await Readable.from(sample.tables).toArray();
  const chosen = all.filter((table) => choice.covers(identityOf(table)));
  const [unmatched] = choice.unmatched(chosen.map(identityOf));
  if (unmatched) throw new Error(`The sample has no ${unmatched.what}. Run --sample alone to see its tables.`);
  return { ...sample, tableCount: chosen.length, tables: Readable.from(chosen) };
}

/** The account that the flags ask for. Undefined after `--policy`, which leaves nothing to judge. */
export async function openAccount(tables: string[], options: SourceOptions): Promise<AuditReading | undefined> {
  const { save, from, reads, writes, sample } = options;
  if (options.policy) return void printPolicy(options);
  const traffic = trafficOf(options);
  if (traffic && tables.length > 0) {
    throw new Error(`--reads and --writes take no table's name. Leave out ${JSON.stringify(tables[0])}.`);
  }
  const choice = new TableChoice(tables, options.tag);
  if (
    save !== undefined &&
    [reads, writes, options.history, options.ignore].some((file) => file && resolve(file) === resolve(save))
  ) {
    throw new Error(`${save}: --save would replace a file that is to be read. Give it another name.`);
  }
  const keepers = options.history === undefined ? [] : readStatusFile(options.history);
  if (save !== undefined) checkWritable(save);

  let given: AuditReading | undefined;
  if (traffic) given = accountFromTraffic(traffic);
  else if (from !== undefined) given = await readSaved(from, choice);
  else if (sample) given = await chosenOf(sampleAccount(), choice);
  if (given) {
    const account = withRemediationHistory(given, keepers);
    return save === undefined ? account : throughFile(account, save);
  }

  const found = await survey({ choice, regions: options.region ?? [], logins: loginsOf(options) });
  try {
    await agreeOnCost(found, options);
    const account = withRemediationHistory(found.account(options.days ?? MAX_DAYS), keepers);
    if (found.describedCount > 0) return await throughFile(account, save);
    if (save !== undefined) console.error(`warning: No table was read, so nothing was written to ${save}.`);
    return account;
  } finally {
    warnOfDenials(found);
  }
}
