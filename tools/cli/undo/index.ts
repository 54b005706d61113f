import { join } from "node:path";
import { S3Client } from "@aws-sdk/client-s3";
import type { Command } from "commander";
import { S3_CLIENT_CONFIG } from "../../../migration/worker";
import { errorWords } from "../../../model/words";
import { REPORTS_FOLDER } from "../../../runtime/private-file";
import { connect } from "../../recovery/aws";
import { carryOut, type Undo, withUndo } from "../../recovery/undo";
import { ItemClient } from "../../recovery/undo/item-client";
import { readLiveTable, type TableToRepair } from "../../recovery/undo/live-table";
import type { UndoProgress } from "../../recovery/undo/request-exports";
import { changeCount } from "../../recovery/undo/run-files";
import { ask, withProgress } from "../terminal";
import { selectionOf, sourceOf, type UndoFlags, withUndoFlags } from "./flags";
import { planReport, resultReport } from "./report";
import { planText, replicaWarning, resultText } from "./text";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const EXIT_UNFINISHED = 1;
const EXIT_ITEMS_LEFT = 2;

function showing(progress: UndoProgress, work: () => Promise<void>): Promise<void> {
  return withProgress(Object.assign(progress, { unit: "done", done: () => progress.count }), work);
}

/** The first signal lets the writes under way end, so that none is left in doubt. A second one ends the process. */
async function untilStopped(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const stopping = new AbortController();
  const release = (): void => {
    for (const name of STOP_SIGNALS) process.off(name, stop);
  };
  const stop = (): void => {
    release();
    stopping.abort();
    console.error("\nStopping once the writes under way are answered.");
  };
  for (const name of STOP_SIGNALS) process.on(name, stop);
  await work(stopping.signal).finally(release);
}

async function planAndRepair(undo: Undo, region: string, flags: UndoFlags): Promise<void> {
  const { writeRate = undo.table.defaultWriteRate, skipUnconfirmed, json } = flags;
  const plan = planReport(undo, region, writeRate);
  const words = planText(plan, undo.table, flags);
  if (flags.dryRun) return console.log(json ? JSON.stringify({ plan }) : words);
  // With --json, standard output is left to the JSON.
  (json ? console.error : console.log)(`${words}\n`);
  if (plan.remaining > 0 && !flags.yes && !(await ask("Go ahead?"))) {
    throw new Error("Nothing was changed. To go ahead without being asked, add --yes.");
  }

  const client = await ItemClient.open(undo.table.name, { region });
  const progress = { label: "undoing", count: 0, total: changeCount(undo.plan) };
  const failure = await untilStopped((signal) =>
    showing(progress, () => carryOut(undo, { client, writeRate, skipUnconfirmed, signal, progress })),
  ).catch((error: Error) => error);
  const result = resultReport(undo);
  console.log(json ? JSON.stringify({ plan, result }) : resultText(plan, result));
  if (failure) throw new Error(`The undo stopped: ${errorWords(failure)}`, { cause: failure });
  if (!result.finished) process.exitCode = EXIT_UNFINISHED;
  else if (result.conflicts + plan.skipped.pattern + plan.skipped.migration > 0) process.exitCode = EXIT_ITEMS_LEFT;
}

function checkReplicas(table: TableToRepair, region: string, { dryRun, onlyWriterRegion }: UndoFlags): void {
  if (table.hasLateReplicas && !onlyWriterRegion && !dryRun) {
    throw new Error(`${replicaWarning(table, region)} Nothing was changed.`);
  }
}

async function run(tableName: string, flags: UndoFlags): Promise<void> {
  const source = sourceOf(flags);
  const selection = selectionOf(flags);
  const { dynamodb, region } = await connect(flags.region);
  const table = await readLiveTable(dynamodb, tableName, region);
  checkReplicas(table, region, flags);
  const s3 = new S3Client({ ...S3_CLIENT_CONFIG, region, followRegionRedirects: true });
  const request = { dynamodb, s3, table, source, selection, root: join(REPORTS_FOLDER, "undo") };
  await withUndo(request, showing, (undo) => planAndRepair(undo, region, flags));
}

export function configure(command: Command): void {
  withUndoFlags(command).action(run);
}
