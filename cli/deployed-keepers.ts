import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { ZodType } from "zod";
import { region } from "../config/table";
import { outputsOf, type PlannedResource } from "../plan/planned-resource";
import { runProgram } from "../plan/program";
import { ControlStore } from "../remediation/control-table";

export interface KeeperOptions {
  stack?: string;
  configFile?: string;
  controlTable?: string;
  region?: string;
}

export interface DeployedKeeper {
  controlTable: string;
  region: string;
  control: ControlStore;
}

/** Reads a flag's value by the rules of stack config. */
export function readAs<T>(schema: ZodType<T>): (text: string) => T {
  return (text) => {
    const { data, error } = schema.safeParse(text);
    if (error) throw new InvalidArgumentError(`It ${error.issues[0]?.message}`);
    return data;
  };
}

/** The name is checked so that a slip cannot write into a table of the application's. */
function controlTableName(text: string): string {
  if (/^[\w-]+-control-[0-9a-f]{8}$/.test(text.trim())) return text.trim();
  throw new InvalidArgumentError('A control table\'s name ends like "-control-1a2b3c4d". Every page gives it.');
}

/** There is no default stack: pausing dev in the belief that it is prod would go unnoticed. */
export function withKeeperOptions(command: Command): Command {
  const byStack = ["stack", "configFile"];
  return command
    .option("-s, --stack <name>", "the stack, from inside its Pulumi project")
    .option("--config-file <file>", "read this file in place of the stack's own")
    .addOption(
      new Option("--control-table <name>", "the Keeper's control table, from anywhere")
        .argParser(controlTableName)
        .conflicts(byStack),
    )
    .addOption(
      new Option("--region <region>", "the control table's region (default: that of your AWS profile)")
        .argParser(readAs(region))
        .conflicts(byStack),
    );
}

/** Each Keeper's control table, which is the only table directly under it. */
function placesIn(resources: PlannedResource[]): { controlTable: string; region?: string }[] {
  const keepers = resources.filter(({ type }) => type === "tablekeeper:index:Keeper").map(({ urn }) => urn);
  const children = resources.filter(({ options }) => keepers.includes(options.parent ?? ""));
  return outputsOf<{ name: string; region: string }>(children, "Table").map(({ name, region }) => ({
    controlTable: name,
    region,
  }));
}

async function placesOf({
  stack,
  configFile,
  controlTable,
  region,
}: KeeperOptions): Promise<ReturnType<typeof placesIn>> {
  if (controlTable) return [{ controlTable, region }];
  if (!stack) throw new Error("Say which Keeper: --stack NAME in its project, or --control-table NAME from anywhere.");
  const places = placesIn(await runProgram({ stack, configFile }));
  if (places.length === 0) throw new Error(`The stack ${stack} has no Keeper.`);
  return places;
}

/** Says so if the last deploy's `monitoring` has no remediation. */
export async function withoutRemediation(control: ControlStore): Promise<string | undefined> {
  const mode = (await control.readTableContexts()).tables[0]?.monitoring;
  return (
    mode && `The last deploy has monitoring: ${mode}, so this matters only while a remediation function is deployed.`
  );
}

/** Does something to each Keeper that the flags name, and prints what it returns. */
export async function forEachKeeper(
  options: KeeperOptions,
  act: (keeper: DeployedKeeper) => Promise<string>,
): Promise<void> {
  for (const place of await placesOf(options)) {
    const dynamodb = new DynamoDBClient({ region: place.region });
    const region = await dynamodb.config.region().catch(() => {
      throw new Error("No region is set. Give --region, or set AWS_REGION.");
    });
    const text = await act({
      controlTable: place.controlTable,
      region,
      control: new ControlStore(dynamodb, place.controlTable),
    }).catch((cause: Error) => {
      const isMissing = cause.name === "ResourceNotFoundException";
      const why = isMissing
        ? "There is no such table. Check the account and region, and that the stack is deployed."
        : cause.message || cause.name;
      throw new Error(`${place.controlTable} in ${region}: ${why}`, { cause });
    });
    console.log(text);
  }
}
