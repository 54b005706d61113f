import type { S3Client } from "@aws-sdk/client-s3";
import { sameValue } from "../../../client/core/compare";
import type { DynamoClient } from "../../../client/core/send";
import { type DataFormat, readVerified } from "../../../migration/export/data-file";
import { ExportError, type ExportFolder, openFolder, SUMMARY_FILE } from "../../../migration/export/folder";
import {
  FILTERED,
  isFiltered,
  readFileList,
  readSummary,
  type Summary,
  timeInSummary,
} from "../../../migration/export/manifest";
import { wireItem } from "../../../migration/export/wire-json";
import type { ExportFile } from "../../../model/migration/runs";
import { attributeOf, type Images } from "./change";
import type { TableToRepair } from "./live-table";
import type { Leg, Window } from "./window";

export interface IncrementalExport extends Window {
  folder: ExportFolder;
  files: ExportFile[];
  itemCount: number;
  billedBytes: number;
  /** False if DynamoDB did not say whether it was made with a filter. */
  isKnownWhole: boolean;
}

/** A file holds one partition's items. Taking from several in turn spreads the writes over as many partitions. */
const FILES_AT_ONCE = 8;

/** The name of a table, or failing that its ARN, may be that of an earlier or another account's table. */
function otherTable({ table: name, fields: { tableArn, tableId } }: Summary, table: TableToRepair): string | undefined {
  if (name !== table.name) return name;
  if (!tableId || !table.id) return tableArn === table.arn ? undefined : String(tableArn);
  if (tableId === table.id) return undefined;
  return tableArn === table.arn ? `an earlier table called ${name}, with the id ${tableId}` : String(tableArn);
}

/** Reads an export's manifest, and refuses any export that is not a whole, incremental one of this table. */
export async function openExport(
  clients: { dynamodb: DynamoClient; s3: Pick<S3Client, "send"> },
  location: string,
  table: TableToRepair,
): Promise<IncrementalExport> {
  const folder = openFolder(location, clients.s3);
  const summary = await readSummary(folder);
  const refuse = (problem: string): Error => new ExportError(folder, SUMMARY_FILE, problem);
  const advice = "Give --from, --until and --bucket in place of --export, and the right one is made.";
  const other = otherTable(summary, table);
  if (other) throw refuse(`is an export of another table: ${other}. ${advice}`);
  if (!summary.isIncremental) throw refuse(`describes a full export, which does not show what changed. ${advice}`);
  if (summary.fields.outputView !== "NEW_AND_OLD_IMAGES") {
    throw refuse(`describes an export without old images, which does not show what to put back. ${advice}`);
  }
  const filtered = await isFiltered(clients.dynamodb, summary.exportArn);
  if (filtered) throw refuse(FILTERED);
  return {
    folder,
    fromMs: timeInSummary(folder, summary, "exportFromTime"),
    untilMs: timeInSummary(folder, summary, "exportToTime"),
    files: await readFileList(folder, summary),
    itemCount: summary.itemCount,
    billedBytes: Number(summary.fields.billedSizeBytes ?? 0),
    isKnownWhole: filtered === false,
  };
}

function formatOf({ keyNames, keyTypes }: TableToRepair, isBackwards: boolean): DataFormat<Images> {
  return {
    dataFolder: "../data",
    itemsPerLine: 2,
    expected: `{"Keys", "OldImage", "NewImage"} with the keys of this table (${keyNames.join(", ")}). Export again.`,
    parse({ Keys, OldImage, NewImage }): Images {
      const key = wireItem(Keys);
      const [older, newer] = [OldImage, NewImage].map((image) => (image ? wireItem(image) : undefined));
      const fits = (name: string): boolean => {
        const value = attributeOf(key, name) ?? {};
        const isInImages = [older, newer].every((image) => !image || sameValue(image[name], key[name]));
        return (keyTypes.get(name) as string) in value && isInImages;
      };
      const isWhole = (older ?? newer) && Object.keys(key).length === keyNames.length && keyNames.every(fits);
      if (!isWhole) throw new TypeError("The keys do not fit.");
      return isBackwards ? { key, before: newer, after: older } : { key, before: older, after: newer };
    },
  };
}

/** The items of each export in turn. It ends without an error only if every file was whole. */
export async function* readLegs(legs: Leg<IncrementalExport>[], table: TableToRepair): AsyncIterable<Images> {
  for (const { export: one, isBackwards } of legs) {
    const format = formatOf(table, isBackwards);
    const waiting = one.files.map((file) => readVerified(one.folder, file, format)).reverse();
    const open = waiting.splice(-FILES_AT_ONCE);
    try {
      for (let file = open.shift(); file; file = open.shift()) {
        const { done, value } = await file.next();
        const next = done ? waiting.pop() : file;
        if (next) open.push(next);
        if (!done) yield value;
      }
    } finally {
      await Promise.all(open.map((file) => file.return(undefined)));
    }
  }
}
