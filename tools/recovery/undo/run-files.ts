import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeReportFolder } from "../../../runtime/private-file";
import { LineFile } from "./line-file";
import type { ChangeTally } from "./plan";

/** The folder of one undo. docs/reference/undo.md describes the files that users read. */
export interface RunFiles {
  folder: string;
  plan: string;
  changes: string;
  skipped: string;
  journal: string;
  conflicts: string;
  scratch: string;
  lock: string;
}

/** Where a plan's changes came from. */
export interface Origin {
  window?: { from: string; until: string };
  exports: string[];
  /** The exports that may have been made with a filter. */
  uncheckedExports: string[];
  /** What DynamoDB billed for the exports, if they were made for this undo. */
  exportBytes: number;
  /** The folder of the undo that this one takes back. */
  takesBack?: string;
}

export interface UndoPlanFile extends Origin, ChangeTally {
  version: 1;
  table: { name: string; arn: string; id?: string };
  /** The size of the file of changes, by which a copy that was cut short is known. */
  changesBytes: number;
}

export function runFiles(folder: string): RunFiles {
  return {
    folder,
    plan: join(folder, "plan.json"),
    changes: join(folder, "changes.jsonl"),
    skipped: join(folder, "skipped.jsonl"),
    journal: join(folder, "journal.txt"),
    conflicts: join(folder, "conflicts.jsonl"),
    scratch: join(folder, "scratch"),
    lock: join(folder, "lock"),
  };
}

export function fileBytes(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

export function changeCount({ counts }: ChangeTally): number {
  return counts.added + counts.changed + counts.deleted;
}

export function savePlan(files: RunFiles, plan: UndoPlanFile): void {
  const file = new LineFile(files.plan);
  file.write(JSON.stringify(plan));
  file.close(true);
}

export function readPlan(files: RunFiles): UndoPlanFile {
  if (!existsSync(files.plan)) {
    throw new Error(`${files.folder} has no plan.json. Give the folder that an undo printed, with all of its files.`);
  }
  const damaged = (file: string): Error =>
    new Error(
      `${file} is not as the undo wrote it. Put the original back, or move ${files.folder} away to start anew.`,
    );
  let plan: UndoPlanFile;
  try {
    plan = JSON.parse(readFileSync(files.plan, "utf8"));
  } catch {
    throw damaged(files.plan);
  }
  if (plan?.version > 1) throw new Error(`${files.plan} is from a later release of tablekeeper. Use that release.`);
  if (plan?.version !== 1) throw damaged(files.plan);
  if (fileBytes(files.changes) !== plan.changesBytes) throw damaged(files.changes);
  return plan;
}

function isRunning(pid: number): boolean {
  // In a container, each run may get the same id.
  if (!(pid > 0) || pid === process.pid) return false;
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Keeps a second command out of the folder, and gives the function that lets it in. A killed command holds no lock. */
export function lockFolder({ folder, lock }: RunFiles): () => void {
  makeReportFolder(folder);
  if (existsSync(lock)) {
    const holder = Number(readFileSync(lock, "utf8"));
    if (isRunning(holder)) {
      throw new Error(`Process ${holder} is working in ${folder}. Wait for it. If it is not an undo, delete ${lock}.`);
    }
    rmSync(lock);
  }
  // Of two commands that start together, only one can make the file.
  writeFileSync(lock, String(process.pid), { flag: "wx", mode: 0o600 });
  return () => rmSync(lock, { force: true });
}
