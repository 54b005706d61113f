import { type Command, Option } from "commander";
import { text } from "../../../config/fields";
import { attributeName, awsNames } from "../../../config/keys";
import { region } from "../../../config/table";
import { backupName } from "../../../model/backups";
import { keeperId } from "../../../model/names";
import { restoredName } from "../../../model/restored-names";
import type { StoredBackup } from "../../audit/read/stored-backups";
import { type Aws, connect, findTable } from "../../recovery/aws";
import { endCapacity, readAbandonedTables, readOldTables, recoverValues } from "../../recovery/finish";
import { findKeptTable, type KeptTable } from "../../recovery/kept-tables";
import { planOf, type Restore } from "../../recovery/restore-plan";
import { type ProgressListener, runRestore } from "../../recovery/run-restore";
import { checkWindow, chooseBackup, readSources, type Source, type Sources } from "../../recovery/sources";
import { readWantedSettings, ttlAttribute } from "../../recovery/wanted-settings";
import { readAs } from "../deployed-keepers";
import { ask, withProgress } from "../terminal";
import { handOver, type TtlChoice } from "./hand-over";
import { commandOf, finishedText, finishPlanText, planText, resultText, sourcesText } from "./restore-text";
import { deployedStackOption } from "./stack-flag";
import { readTime } from "./time-flag";

interface Options extends TtlChoice {
  to?: Date;
  backup?: string;
  finish?: boolean;
  stack?: string;
  controlTable?: string;
  region?: string;
  role?: string;
  label?: string;
  ttlAttribute?: string;
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
}

function print({ json }: Options, data: object, words: string): void {
  console.log(json ? JSON.stringify(data) : words);
}

/** Shows a plan, and says whether to carry it out. With `--json`, standard output is left to the JSON. */
async function confirm(options: Options, plan: object, words: string): Promise<boolean> {
  if (options.dryRun) {
    print(options, { plan }, words);
    return false;
  }
  (options.json ? console.error : console.log)(`${words}\n`);
  if (options.yes || (await ask("Go ahead?"))) return true;
  throw new Error("Nothing was changed. To go ahead without being asked, add --yes.");
}

async function finish(aws: Aws, tableName: string, kept: KeptTable | undefined, options: Options): Promise<void> {
  const context = kept?.context;
  // With --control-table, other Keepers were not asked whether they have the table.
  const isAbandoned = !context && !options.controlTable;
  const abandoned = isAbandoned ? await readAbandonedTables(aws, tableName) : [];
  if (!context && abandoned.length === 0) {
    throw new Error(
      `No stack in ${aws.region} has "${tableName}" or has left it behind, so there is nothing to finish.`,
    );
  }
  const oldTables = context ? await readOldTables(aws, context) : abandoned;
  const plan = { table: context?.tableName, oldTables };
  if (!(await confirm(options, plan, finishPlanText(plan.table, oldTables, Boolean(context?.bucket))))) return;
  const objects = context && (await recoverValues(aws, context.tableName, context));
  await endCapacity(aws, oldTables);
  print(options, { plan, result: { objects } }, finishedText(aws.region, oldTables, objects));
}

/** A table's own backup role is known to exist and to be able to restore. The one that made the backup may be neither. */
function withRole(backup: StoredBackup, kept: KeptTable | undefined, given?: string): StoredBackup {
  const { keeper, key = "", spec } = kept?.context ?? {};
  const own = keeper && spec?.backup && backup.roleArn?.replace(/:role\/.*/, `:role/${backupName(keeper, key)}`);
  return backup.kind === "aws-backup" ? { ...backup, roleArn: given ?? own ?? backup.roleArn } : backup;
}

async function restoreFrom(aws: Aws, sources: Sources, kept: KeptTable | undefined, options: Options): Promise<void> {
  const { to, backup = "", role, label } = options;
  const source: Source = to
    ? { kind: "point-in-time", tableName: sources.tableName, at: to }
    : withRole(chooseBackup(sources, backup.trim()), kept, role);
  const names = {
    oldName: kept?.context.tableName ?? sources.tableName,
    restoredName: restoredName(source.tableName, source.at, label),
  };
  const isInUse = names.oldName === names.restoredName;
  if (isInUse && options.enableTtl && kept?.context.owned) {
    throw new Error(
      `The stack has ${names.oldName} by now. To turn TTL on, add "allowDataLoss: [ttl]" to the table and deploy.`,
    );
  }
  if (isInUse && !options.enableTtl) {
    throw new Error(`${names.oldName} is this restore, and is in use. To restore the same moment afresh, add --label.`);
  }
  const isStarted = (await findTable(aws, names.restoredName)) !== undefined;
  if (to && !isStarted) checkWindow(sources, to);
  if (options.enableTtl && !isStarted) {
    throw new Error("Restore without --enable-ttl first. That counts the items which TTL would delete.");
  }

  const wanted = await readWantedSettings(aws, names.oldName, source, kept?.context);
  const expiry = options.ttlAttribute ?? ttlAttribute(wanted) ?? (kept?.context.spec.ttl || undefined);
  if (options.enableTtl && !expiry)
    throw new Error(`${names.oldName} has TTL off. Name the attribute with --ttl-attribute.`);
  const restore: Restore = { region: aws.region, source, ...names, wanted, ttlAttribute: expiry, kept };
  const plan = planOf(restore);
  if (!(await confirm(options, plan, planText(plan, isStarted)))) return;
  const given = Object.entries({
    "--label": label,
    "--role": role,
    "--ttl-attribute": options.ttlAttribute,
    "--control-table": options.controlTable,
  });
  const command = commandOf(
    plan,
    given.flatMap(([flag, value]) => (value ? [flag, value] : [])),
  );
  console.error(`If this is interrupted, AWS carries on, and this picks it up: ${command}`);
  const steps = { label: "restoring", unit: "steps", total: 1 + plan.putsBack.length, done: () => 0 };
  const tell: ProgressListener = (label, done, total) => Object.assign(steps, { label, total, done: () => done });
  await withProgress(steps, () => runRestore(aws, restore, plan.putsBack.length, tell));
  const result = await handOver(aws, restore, { ...options, mayAsk: !options.yes });
  print(options, { plan, result }, resultText(plan, result, command));
}

async function run(table: string, options: Options): Promise<void> {
  const aws = await connect(options.region);
  const { tableName, kept, keyOf } = await findKeptTable(aws, table, options);
  if (keyOf.length > 0 && !(await findTable(aws, tableName))) {
    const places = keyOf.map((context) => `${context.tableName} in ${keeperId(context.keeper)}`);
    throw new Error(
      `"${table}" is the config's name for ${places.join(" and for ")}. Give the name in AWS, or --stack.`,
    );
  }
  if (options.finish) return finish(aws, tableName, kept, options);
  const sources = await readSources(aws, tableName, !options.to);
  if (options.to || options.backup !== undefined) return restoreFrom(aws, sources, kept, options);
  print(options, sources, sourcesText(sources));
}

export function configure(command: Command): void {
  const tableName = readAs(text(`a name of ${awsNames.says}`, /^[\w.-]{1,255}$/));
  command
    .argument(
      "<table>",
      "its name in AWS, or with --stack its name in the config. Alone, lists what it can be restored from",
      tableName,
    )
    .addOption(new Option("--to <time>", "the moment, with its zone: 2027-01-05T10:02:30Z").argParser(readTime))
    .addOption(new Option("--backup <name-or-arn>", "a backup, or a recovery point of AWS Backup").conflicts("to"))
    .addOption(
      new Option(
        "--finish",
        "the last step: switch the old table to on-demand, and recover the S3 objects of large values",
      ).conflicts(["to", "backup", "enableTtl"]),
    )
    .addOption(deployedStackOption())
    .option("--control-table <name>", "look in this Keeper alone", tableName)
    .option("--region <region>", "default: that of your AWS profile", readAs(region))
    .option("--enable-ttl", "turn TTL on, after a run that counted what it will delete")
    .option("--ttl-attribute <name>", "count expired items by this, if TTL has been turned off", readAs(attributeName))
    .option("--count-all", "count expired items in the whole table, and not in a sample of 16 MB")
    .option(
      "--role <arn>",
      "for AWS Backup to restore with (default: the table's backup role, or the recovery point's)",
      readAs(text("a role's ARN", /^arn:[\w-]+:iam::\d{12}:role\/[\w+=,.@/-]+$/)),
    )
    .option(
      "--label <word>",
      "ends the new table's name, to restore the same moment again",
      readAs(text("up to 12 small letters and digits", /^[a-z0-9]{1,12}$/)),
    )
    .option("--dry-run", "show the plan and cost, and change nothing")
    .option("-y, --yes", "go ahead without asking. It does not turn TTL on")
    .option("--json", "print one line of JSON")
    .action(run);
}
