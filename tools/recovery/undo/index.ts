import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import type { S3Client } from "@aws-sdk/client-s3";
import type { DynamoClient } from "../../../client/core/send";
import { openFolder } from "../../../migration/export/folder";
import { timeText } from "../../../model/words";
import { type Images, type ItemChange, undoneItem } from "./change";
import { type ItemState, Journal } from "./journal";
import { linesOf, parseImages } from "./line-file";
import type { TableToRepair } from "./live-table";
import { planChanges } from "./plan";
import { openExport, readLegs } from "./read-exports";
import { Repair, type RepairOptions } from "./repair";
import { type ExportBucket, requestExports, type UndoProgress } from "./request-exports";
import {
  changeCount,
  fileBytes,
  lockFolder,
  type Origin,
  type RunFiles,
  readPlan,
  runFiles,
  savePlan,
  type UndoPlanFile,
} from "./run-files";
import { checkSelection, type Selection } from "./selection";
import { stitch } from "./stitch";
import { chain, type Window, windowWords } from "./window";

/** What to undo. */
export type UndoSource =
  | { kind: "window"; window: Window; destination: ExportBucket }
  | { kind: "exports"; locations: string[]; window: Partial<Window> }
  | { kind: "take-back"; folder: string };

export interface UndoRequest {
  dynamodb: DynamoClient;
  s3: Pick<S3Client, "send">;
  table: TableToRepair;
  source: UndoSource;
  selection: Selection;
  /** Each undo has a folder in this one. */
  root: string;
}

/** A plan, and how far it has been carried out. */
export interface Undo {
  table: TableToRepair;
  files: RunFiles;
  plan: UndoPlanFile;
  journal: Journal;
}

interface Items {
  origin: Origin;
  items: AsyncIterable<Images>;
}

/** A write that a killed run had sent has nearly always been applied. If it was not, its item needs no write. */
const WRITTEN: ItemState[] = ["undone", "shown", "unseen", "sent"];

function sourceIdentity({ source, s3 }: UndoRequest): unknown {
  if (source.kind === "window") return source.window;
  if (source.kind === "exports") return source.locations.map((given) => openFolder(given, s3).location).sort();
  // An undo that has gone on since has more to take back.
  return [resolve(source.folder), fileBytes(runFiles(source.folder).journal)];
}

/** The same request always has the same folder, which is how a second run finds the first. */
function filesOf(request: UndoRequest): RunFiles {
  const { table, selection, root } = request;
  const { kinds, attributes, keyPrefixes, sortKeyPrefixes, filter } = selection;
  const lists = [kinds, attributes, keyPrefixes, sortKeyPrefixes].map((list) => list && [...new Set(list)].sort());
  const identity = JSON.stringify([table.arn, table.id, sourceIdentity(request), lists, filter?.source]);
  const digest = createHash("sha256").update(identity).digest("hex").slice(0, 12);
  return runFiles(join(root, `${table.name.slice(0, 200)}-${digest}`));
}

async function* counted(items: AsyncIterable<Images>, progress: UndoProgress): AsyncIterable<Images> {
  for await (const item of items) {
    progress.count++;
    yield item;
  }
}

async function exportedItems(
  request: UndoRequest,
  source: Exclude<UndoSource, { kind: "take-back" }>,
  files: RunFiles,
  progress: UndoProgress,
): Promise<Items> {
  const { dynamodb, table } = request;
  const locations =
    source.kind === "exports"
      ? source.locations
      : await requestExports(dynamodb, table, source.window, source.destination, progress);
  const exports = await Promise.all(locations.map((location) => openExport(request, location, table)));
  const { window, legs } = chain(exports);
  const { fromMs = window.fromMs, untilMs = window.untilMs } = source.window;
  if (fromMs !== window.fromMs || untilMs !== window.untilMs) {
    throw new Error(
      `The export covers ${windowWords(window)}, and cannot be cut to other times. To undo all of it, leave --from ` +
        "and --until out. For your own times, give --bucket in place of --export.",
    );
  }
  const total = exports.reduce((sum, one) => sum + one.itemCount, 0);
  Object.assign(progress, { label: "reading changes", count: 0, total });
  const items = counted(readLegs(legs, table), progress);
  return {
    origin: {
      window: { from: timeText(new Date(fromMs)), until: timeText(new Date(untilMs)) },
      exports: legs.map((leg) => leg.export.folder.location),
      uncheckedExports: exports.filter((one) => !one.isKnownWhole).map((one) => one.folder.location),
      exportBytes: source.kind === "window" ? exports.reduce((sum, one) => sum + one.billedBytes, 0) : 0,
    },
    items: legs.length === 1 ? items : stitch(items, table.keyNames, join(files.scratch, "part")),
  };
}

/** The writes of an earlier undo, as the changes of a window. */
async function writtenItems({ table }: UndoRequest, folder: string, progress: UndoProgress): Promise<Items> {
  const files = runFiles(folder);
  const plan = readPlan(files);
  if (plan.table.arn !== table.arn || plan.table.id !== table.id) {
    throw new Error(`${folder} is an undo of another table: ${plan.table.arn}, with the id ${plan.table.id}.`);
  }
  const unlock = lockFolder(files);
  const journal = await Journal.read(files, changeCount(plan)).finally(unlock);
  const counts = journal.counts();
  const total = WRITTEN.reduce((sum, state) => sum + counts[state], 0);
  Object.assign(progress, { label: "reading changes", count: 0, total });
  async function* written(): AsyncIterable<Images> {
    let line = 0;
    for await (const text of linesOf(files.changes)) {
      if (!WRITTEN.includes(journal.stateOf(++line))) continue;
      const change = parseImages<ItemChange>(text);
      yield { key: change.key, before: change.after, after: undoneItem(change) };
    }
  }
  return {
    origin: { exports: [], uncheckedExports: [], exportBytes: 0, takesBack: folder },
    items: counted(written(), progress),
  };
}

async function makePlan(request: UndoRequest, files: RunFiles, progress: UndoProgress): Promise<void> {
  const { table, source, selection } = request;
  const isTakeBack = source.kind === "take-back";
  rmSync(files.plan, { force: true });
  try {
    const { origin, items } = isTakeBack
      ? await writtenItems(request, source.folder, progress)
      : await exportedItems(request, source, files, progress);
    const tally = await planChanges(items, { table, selection, files, isTakeBack, nowMs: Date.now() });
    const { name, arn, id } = table;
    const changesBytes = fileBytes(files.changes);
    const plan: UndoPlanFile = { version: 1, table: { name, arn, id }, ...origin, ...tally, changesBytes };
    savePlan(files, plan);
    rmSync(files.scratch, { recursive: true, force: true });
  } catch (error) {
    // Nothing was written to the table, so nothing here is needed, and it is real data.
    rmSync(files.folder, { recursive: true, force: true });
    throw error;
  }
}

/**
 * Makes the plan, which writes nothing to the table, and gives it to `act` while the undo's folder is locked. Once an
 * undo has begun, its plan stands: the journal counts by its lines.
 */
export async function withUndo<Result>(
  request: UndoRequest,
  whilePlanning: (progress: UndoProgress, work: () => Promise<void>) => Promise<void>,
  act: (undo: Undo) => Promise<Result>,
): Promise<Result> {
  checkSelection(request.selection, request.table);
  const files = filesOf(request);
  const unlock = lockFolder(files);
  try {
    if (fileBytes(files.journal) === 0) {
      const progress = { label: "starting", count: 0, total: 0 };
      await whilePlanning(progress, () => makePlan(request, files, progress));
    }
    const plan = readPlan(files);
    return await act({ table: request.table, files, plan, journal: await Journal.read(files, changeCount(plan)) });
  } finally {
    unlock();
  }
}

/** Writes to the table. The journal tells what became of each change, also when this throws. */
export async function carryOut({ table, files, plan, journal }: Undo, options: RepairOptions): Promise<void> {
  const indexKeys = table.indexes.flatMap(({ keyNames }) => keyNames);
  const likelyNames = [...plan.commonNames, ...indexKeys, ...(table.ttlAttribute ? [table.ttlAttribute] : [])];
  try {
    await new Repair(table, journal, new Set(likelyNames), options).run(files.changes);
  } finally {
    await journal.close();
  }
}
