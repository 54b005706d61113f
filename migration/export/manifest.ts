import { text } from "node:stream/consumers";
import { DescribeExportCommand, DescribeTableCommand } from "@aws-sdk/client-dynamodb";
import type { DynamoClient } from "../../client/core/send";
import { type ExportFile, FILE_LIST } from "../../model/migration/runs";
import { ExportError, type ExportFolder, readFailure, SUMMARY_FILE } from "./folder";

export interface Manifest {
  table: string;
  exportArn?: string;
  /** The moment that the export shows. */
  exportTimeMs: number;
  itemCount: number;
  files: ExportFile[];
}

const FILTERED =
  "describes an export that was made with a filter, and so lacks items or attributes. Export without one.";

/** DynamoDB's own count of a table's items is up to six hours old. */
const LEAST_SHARE_OF_TABLE = 0.9;

type Fields = Partial<Record<string, unknown>>;

async function readText(folder: ExportFolder, file: string): Promise<string> {
  try {
    return await text(folder.read(file));
  } catch (error) {
    throw readFailure(folder, file, error);
  }
}

function parseFields(folder: ExportFolder, file: string, json: string, place = ""): Fields {
  try {
    return JSON.parse(json) ?? {};
  } catch (cause) {
    throw new ExportError(folder, file, `is truncated or not JSON${place}. Copy or export it again.`, { cause });
  }
}

async function readSummary(folder: ExportFolder): Promise<Omit<Manifest, "files">> {
  const summary = parseFields(folder, SUMMARY_FILE, await readText(folder, SUMMARY_FILE));
  const refuse = (problem: string): Error => new ExportError(folder, SUMMARY_FILE, problem);
  const { tableArn, exportTime, exportType = "FULL_EXPORT", outputFormat, itemCount } = summary;
  if (exportType !== "FULL_EXPORT") {
    throw refuse("describes an incremental export, which holds only changed items. Take a full export.");
  }
  const table = /:table\/([^/]+)$/.exec(String(tableArn))?.[1];
  const exportTimeMs = Date.parse(String(exportTime));
  if (!table || Number.isNaN(exportTimeMs) || typeof itemCount !== "number") {
    throw refuse("is not the summary of a DynamoDB export: it lacks tableArn, exportTime or itemCount.");
  }
  if (outputFormat !== "DYNAMODB_JSON") {
    throw refuse(`describes an export in the format ${outputFormat}. Export with --export-format DYNAMODB_JSON.`);
  }
  if (Object.keys(summary).some((name) => /^filter/i.test(name) && summary[name])) throw refuse(FILTERED);
  return { table, exportTimeMs, itemCount, exportArn: summary.exportArn as string | undefined };
}

export async function readManifest(folder: ExportFolder): Promise<Manifest> {
  const summary = await readSummary(folder);
  const refuse = (problem: string): Error => new ExportError(folder, FILE_LIST, `${problem} Copy or export it again.`);
  const files = new Map<string, ExportFile>();
  for (const [i, line] of (await readText(folder, FILE_LIST)).split("\n").entries()) {
    if (line.trim() === "") continue;
    const { dataFileS3Key, itemCount, md5Checksum } = parseFields(folder, FILE_LIST, line, ` on line ${i + 1}`);
    if (typeof dataFileS3Key !== "string" || typeof itemCount !== "number" || typeof md5Checksum !== "string") {
      throw refuse(`lacks dataFileS3Key, itemCount or md5Checksum on line ${i + 1}.`);
    }
    if (files.has(dataFileS3Key)) throw refuse(`lists ${dataFileS3Key} a second time on line ${i + 1}.`);
    files.set(dataFileS3Key, { dataFileS3Key, itemCount, md5Checksum });
  }
  const listed = [...files.values()].reduce((sum, file) => sum + file.itemCount, 0);
  if (listed !== summary.itemCount) {
    throw refuse(`is incomplete: its files hold ${listed} items, and the summary counts ${summary.itemCount}.`);
  }
  return { ...summary, files: [...files.values()] };
}

/** Refuses an export of another table, or one that may lack a write that only the old table got. */
export function checkExportFits(folder: ExportFolder, manifest: Manifest, table: string, dualSinceMs = 0): void {
  if (manifest.table !== table) {
    throw new ExportError(folder, SUMMARY_FILE, `is an export of ${manifest.table}. Export the old table, ${table}.`);
  }
  if (manifest.exportTimeMs < dualSinceMs) {
    const [taken, began] = [manifest.exportTimeMs, dualSinceMs].map((ms) => new Date(ms).toISOString());
    const problem = `shows the table at ${taken}, before dual writing began at ${began}, so writes in between would be lost.`;
    throw new ExportError(folder, SUMMARY_FILE, `${problem} Take a new export.`);
  }
}

/** A manifest need not say that its export was filtered. DynamoDB does for 90 days; failing that, the table's size tells. */
export async function checkExportIsWhole(
  client: DynamoClient,
  folder: ExportFolder,
  manifest: Manifest,
): Promise<void> {
  const { exportArn: ExportArn, table: TableName, itemCount } = manifest;
  const described = ExportArn && (await client.send(new DescribeExportCommand({ ExportArn })).catch(() => undefined));
  if (described) {
    if (described.ExportDescription?.FilterSpecification) throw new ExportError(folder, SUMMARY_FILE, FILTERED);
    return;
  }
  const inTable = (await client.send(new DescribeTableCommand({ TableName }))).Table?.ItemCount ?? 0;
  if (itemCount >= LEAST_SHARE_OF_TABLE * inTable) return;
  const problem = `counts ${itemCount} items where ${TableName} has about ${inTable}, and DynamoDB does not say whether it was filtered.`;
  throw new ExportError(
    folder,
    SUMMARY_FILE,
    `${problem} Allow dynamodb:DescribeExport, or take a new export without a filter.`,
  );
}
