import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import * as z from "zod";
import { within } from "../../../config/problems";
import type { AuditReading } from "../account";
import type { ComparedTable } from "../against";
import { SEVERITIES } from "../report";
import { readSaved } from "./saved";
import type { TableChoice } from "./table-choice";

// What `--against` takes: the file of an earlier `--save`, or the output of an earlier `--json`.

const MAX_JSON_BYTES = 256 * 2 ** 20;

const findings = z.array(
  z.object({
    kind: z.string(),
    severity: z.enum(SEVERITIES),
    index: z.string().optional(),
    side: z.enum(["read", "write"]).optional(),
    title: z.string(),
    evidence: z.string(),
    fix: z.string(),
  }),
);

const printedReport = z.object({
  readAtMs: z.number().min(0).max(Date.UTC(9999, 0)),
  tables: z.array(
    z.object({
      name: z.string(),
      region: z.string(),
      account: z.string().optional(),
      tags: z.record(z.string(), z.string()).optional(),
      findings,
      ignored: findings.optional(),
    }),
  ),
});

/** A saved account has yet to be judged. */
export type EarlierAudit = { saved: AuditReading } | { readAtMs: number; tables: ComparedTable[] };

/** Windows PowerShell saves a command's output as UTF-16. */
const decoded = (bytes: Buffer): string => new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);

function isJson(file: string): boolean {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  const [fd, start] = [openSync(file, "r"), Buffer.alloc(64)];
  readSync(fd, start);
  closeSync(fd);
  return /^\s*\{/.test(decoded(start));
}

function readPrinted(file: string): z.output<typeof printedReport> {
  const fix = "Give the whole output of tablekeeper audit --json, or a file that --save wrote.";
  if (statSync(file).size > MAX_JSON_BYTES)
    throw new Error("is over the limit of 256 MB. Give a file that --save wrote.");
  try {
    return printedReport.parse(JSON.parse(decoded(readFileSync(file))));
  } catch (cause) {
    throw new Error(`is not the report of an audit. ${fix}`, { cause });
  }
}

/** Has only the tables of `choice`. A saved file stays open, so `--save` may replace it meanwhile. */
export async function readEarlierAudit(file: string, choice: TableChoice): Promise<EarlierAudit> {
  // A table that the earlier audit lacks is new, and no fault of the file.
  if (!within(file, () => isJson(file)))
    return { saved: await readSaved(file, { covers: (table) => choice.covers(table), unmatched: () => [] }) };
  const { readAtMs, tables } = within(file, () => readPrinted(file));
  return { readAtMs, tables: tables.filter((table) => choice.covers(table)) };
}
