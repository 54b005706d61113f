import type { Server } from "node:http";
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import type { PlannedResource } from "../../plan/planned-resource";
import { runProgram, type StackChoice } from "../../plan/program";
import { type PlannedTable, plannedTables } from "../../plan/stack/planned-table";
import { blocks, checkLine, comparisonLines, timelineLines } from "../drill/report";
import type { DrillResult } from "../drill/run-drill";
import { writePreview } from "../preview-file";
import { runCanary } from "./canary-run";
import { chooseIncident, playIncident } from "./incident";
import { createTables } from "./local-tables";
import { whileServing } from "./loopback";
import { collectionTable, loadProfiles, readProfiles } from "./profiles";

export interface RehearsalOptions extends StackChoice {
  stack: string;
  preview: string;
}

const dynalite: (options: { createTableMs: number }) => Server = require("dynalite");

function say(lines: string[]): void {
  process.stdout.write(blocks(lines.map((line) => `    ${line}`)));
}

async function showData({
  resources,
  tables,
  endpoint,
}: {
  resources: PlannedResource[];
  tables: PlannedTable[];
  endpoint: string;
}): Promise<void> {
  const client = new DynamoDBClient({
    endpoint,
    region: "local",
    credentials: { accessKeyId: "local", secretAccessKey: "local" },
  });
  try {
    console.log("2. Creating its tables in dynalite, an embedded DynamoDB");
    const contexts = tables.map(({ context }) => context);
    say(await createTables(client, resources, contexts));

    const config = await collectionTable(client, tables);
    const note = config.segments ? "" : ", since no table of the stack has a collection";
    console.log(`3. Loading profiles into ${config.table}${note}, and reading each whole`);
    await loadProfiles(client, config);
    say(await readProfiles(client, config));
  } finally {
    client.destroy();
  }

  console.log("4. Running the built canary, with its planned environment");
  const watched = tables.find(({ canary }) => canary);
  say(
    watched?.canary
      ? await runCanary(watched.canary, watched.context.region, endpoint)
      : ["There is none: only a stack with a collection has one."],
  );
}

async function showIncident(tables: PlannedTable[], database: Server): Promise<DrillResult> {
  console.log("5. Taking an incident through the alarms and the built remediation function (minutes:seconds)");
  const incident = chooseIncident(tables);
  console.log(`    ${incident.drill.name} on ${incident.table.context.key}: ${incident.about}`);
  const result = await playIncident(incident, database);
  process.stdout.write(
    blocks(timelineLines(result.outcome.recording, true), result.checks.map(checkLine), comparisonLines(result)),
  );
  return result;
}

function closingWords({ stack, configFile }: RehearsalOptions, preview: string): string {
  const flags = `--stack ${stack}${configFile ? ` --config-file ${configFile}` : ""}`;
  return blocks(
    [
      "Real:      the Pulumi program, its alarm and dashboard definitions, the client, and the built functions.",
      "Emulated:  the tables' items, in dynalite. Its speed says nothing about DynamoDB's.",
      "Simulated: the incident's traffic, capacity, auto scaling, CloudWatch and pages. Nothing reached AWS.",
    ],
    [`The dashboards, with this incident on them: ${preview}`],
    [
      `More incidents:  npx tablekeeper drill ${flags}`,
      `The bill:        npx tablekeeper plan ${flags}`,
      `To deploy, with the Pulumi CLI and AWS credentials: pulumi up ${flags}`,
    ],
  );
}

/** Brings a stack up on this machine, and prints what it does. Throws if any part of it fails. */
export async function rehearse(options: RehearsalOptions): Promise<void> {
  console.log(`1. Running the Pulumi program for the stack ${options.stack}, without a cloud`);
  const resources = await runProgram(options);
  const tables = plannedTables(resources);
  const alarms = tables[0]?.programAlarms.length;
  const inAws = resources.filter(({ type }) => type.startsWith("aws:")).length;
  say([
    `${inAws} AWS resources, of which ${alarms} are alarms, for: ${tables.map(({ context }) => context.key).join(", ")}`,
  ]);

  const database = dynalite({ createTableMs: 0 });
  const result = await whileServing(database, async (endpoint) => {
    await showData({ resources, tables, endpoint });
    return showIncident(tables, database);
  });
  const preview = writePreview(options.preview, resources, [result.outcome.recording]);
  process.stdout.write(closingWords(options, preview));
  if (!result.passed) throw new Error("The incident missed an expectation. See MISS above.");
}
