import { randomUUID } from "node:crypto";
import { closeSync, fsyncSync, openSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { ZodType } from "zod";
import { isMap } from "../../../config/fields";
import { showPath, within } from "../../../config/problems";
import {
  type AccountTable,
  type AuditReading,
  type History,
  placeKey,
  type ReadTable,
  regionOfKey,
  type UnreadTable,
} from "../account";
import { identityOf, type TableIdentity } from "../identity";
import {
  type Block,
  damaged,
  FIRST_LINE,
  fromBytePlanes,
  LAST_BLOCK,
  listBlocks,
  packBlock,
  sizeGuard,
  toBytePlanes,
  unpackBlock,
} from "./saved-blocks";
import { savedHeader, savedReadTable, savedUnreadTable } from "./saved-schema";
import { TableChoice } from "./table-choice";

type Chooser = Pick<TableChoice, "covers" | "unmatched">;

/** A table's block of JSON, and a block of values for each of its histories. */
interface Entry {
  description: Block;
  values: Block[];
}

/** Parsed and checked, JSON can take hundreds of times its size in memory. */
const MAX_JSON_BYTES = 16 * 2 ** 20;
const MAX_JSON_VALUES = 500_000;

const FILE_ERRORS: Record<string, string> = {
  ENOENT: "there is no such file or folder. Check the path.",
  EACCES: "permission is denied. Check its owner and mode, and those of its folder.",
  ENOSPC: "the disk is full. Make room, or give a path on another.",
};

/** The table's metrics by the minute and by the hour, in the order of their blocks. */
function historiesOf(table: AccountTable): { metrics: History["metrics"]; length: number; period: string }[] {
  const { history, hourly } = table as Partial<ReadTable>;
  return [
    ...(history ? [{ metrics: history.metrics, length: history.minutes, period: "minute" }] : []),
    ...(hourly ? [{ metrics: hourly.metrics, length: hourly.hours, period: "hour" }] : []),
  ];
}

/** What `act` gives. If it throws, the message names the file. */
function withFile<T>(file: string, act: () => T): T {
  return within(file, () => {
    try {
      return act();
    } catch (cause) {
      const words = FILE_ERRORS[(cause as NodeJS.ErrnoException).code ?? ""];
      throw words ? new Error(words, { cause }) : cause;
    }
  });
}

function toJson(content: unknown): Buffer {
  // By the time that a replacer gets a Date it is text. Its holder still has the Date.
  function replacer(this: Record<string, unknown>, key: string, value: unknown): unknown {
    if (this[key] instanceof Date) return { $date: value };
    return value instanceof Float32Array ? undefined : value;
  }
  return Buffer.from(JSON.stringify(content, replacer));
}

function jsonIn(fd: number, block: Block): unknown {
  const tooLarge = new Error(
    "is too large. Apart from its metrics, a table may have 16 MB of JSON and 500,000 values. Save it with fewer --days.",
  );
  if (block.unpackedBytes > MAX_JSON_BYTES) throw tooLarge;
  const text = unpackBlock(fd, block).toString();
  let values = 0;
  try {
    return JSON.parse(text, (_, value) => {
      if (++values > MAX_JSON_VALUES) throw tooLarge;
      return isMap(value) && "$date" in value ? new Date(String(value.$date)) : value;
    });
  } catch (error) {
    throw error === tooLarge ? error : damaged(`the block at byte ${block.position} is not JSON`);
  }
}

function checked<T>(schema: ZodType<T>, content: unknown, place: string): T {
  const result = schema.safeParse(content);
  if (result.success) return result.data;
  const [{ path = [], message = "" } = {}] = result.error.issues;
  throw damaged(`in ${place}, ${showPath(path)} is wrong (${message})`);
}

/** Throws if `saveAccount` could not put a file there, so that nobody pays for a reading that is then lost. */
export function checkWritable(file: string): void {
  withFile(file, () => {
    const { partial, fd } = openBeside(file);
    closeSync(fd);
    rmSync(partial);
  });
}

function openBeside(file: string): { partial: string; fd: number } {
  if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) {
    throw new Error("is a folder or a device. Give the name of a file.");
  }
  const partial = join(dirname(file), `.${basename(file).slice(0, 40)}.${randomUUID()}.partial`);
  return { partial, fd: openSync(partial, "wx", 0o600) };
}

/** Writes the account a table at a time, using up `tables`. An earlier file is replaced only once all is written. */
export async function saveAccount(file: string, { source, readAtMs, regions, tables }: AuditReading): Promise<void> {
  const { partial, fd } = withFile(file, () => openBeside(file));
  const removePartial = (): void => rmSync(partial, { force: true });
  const guard = sizeGuard();
  const write = (content: Buffer, kind: "text" | "values"): void =>
    withFile(file, () => {
      guard(content.length);
      writeFileSync(fd, packBlock(content, kind));
    });
  process.once("exit", removePartial);
  try {
    withFile(file, () => writeFileSync(fd, FIRST_LINE));
    write(toJson({ source, readAtMs, regions }), "text");
    for await (const table of tables) {
      write(toJson(table), "text");
      for (const { metrics, length } of historiesOf(table)) {
        const series = metrics.map(({ values }) => values);
        write(toBytePlanes(series, length), "values");
      }
    }
    withFile(file, () => {
      writeFileSync(fd, LAST_BLOCK);
      fsyncSync(fd);
      renameSync(partial, file);
    });
  } finally {
    closeSync(fd);
    removePartial();
    process.off("exit", removePartial);
  }
}

/** A table whose history has its metrics' keys, and not yet their values. */
function describedIn(fd: number, block: Block): AccountTable {
  const content = jsonIn(fd, block);
  const place = isMap(content) && typeof content.name === "string" ? JSON.stringify(content.name) : "a table";
  const schema: ZodType = isMap(content) && "error" in content ? savedUnreadTable : savedReadTable;
  return checked(schema, content, place) as AccountTable;
}

/** Gives the table's metrics their values, from a block for each of its histories. */
function withValues(fd: number, table: AccountTable, blocks: Block[]): AccountTable {
  for (const [i, { metrics, length, period }] of historiesOf(table).entries()) {
    const block = blocks[i] as Block;
    if (block.unpackedBytes !== 4 * length * metrics.length) {
      throw damaged(`${JSON.stringify(table.name)} does not have a value for each metric and ${period}`);
    }
    const bytes = unpackBlock(fd, block);
    for (const [n, metric] of metrics.entries()) metric.values = fromBytePlanes(bytes, n, length);
  }
  return table;
}

/** Reads all that is wanted once and keeps none of it, so that a fault shows before any table is judged. */
function survey(fd: number, choice: Chooser) {
  const blocks = listBlocks(fd).reverse();
  const next = (what: string): Block => {
    const block = blocks.pop();
    if (!block) throw damaged(`it lacks ${what}`);
    return block;
  };
  const header = checked(savedHeader, jsonIn(fd, next("its header")), "its header");
  const entries: Entry[] = [];
  const found: TableIdentity[] = [];
  while (blocks.length > 0) {
    const description = next("a table");
    const table = describedIn(fd, description);
    const name = JSON.stringify(table.name);
    const values = historiesOf(table).map(() => next(`the metrics of ${name}`));
    if (!("error" in table) && !Object.hasOwn(header.regions, placeKey(table))) {
      throw damaged(`it lacks the prices of the region of ${name}`);
    }
    const identity = identityOf(table);
    if (!choice.covers(identity)) continue;
    found.push(identity);
    withValues(fd, table, values);
    entries.push({ description, values });
  }
  return { header, entries, missing: choice.unmatched(found) };
}

/**
 * Opens what `saveAccount` wrote, or throws with the file's name. It has only the tables of `choice`, and one that
 * the file lacks is unread. The file stays open until `tables` has been iterated.
 */
export async function readSaved(file: string, choice: Chooser = new TableChoice()): Promise<AuditReading> {
  const fd = withFile(file, () => {
    if (!statSync(file).isFile()) throw new Error("is a folder or a pipe. Give the file that --save wrote.");
    return openSync(file, "r");
  });
  let found: ReturnType<typeof survey>;
  try {
    found = withFile(file, () => survey(fd, choice));
  } catch (error) {
    closeSync(fd);
    throw error;
  }
  const { header, entries, missing } = found;
  const unread = missing.map(
    ({ what, name, region, account }): UnreadTable => ({
      name,
      region: region ?? regionOfKey(Object.keys(header.regions)[0] ?? "unknown"),
      account,
      error: `${file} has no ${what}. Check its spelling and letter case, or save the file again with that table.`,
    }),
  );
  async function* tables(): AsyncGenerator<AccountTable> {
    try {
      for (const { description, values } of entries) {
        yield withFile(file, () => withValues(fd, describedIn(fd, description), values));
      }
      yield* unread;
    } finally {
      closeSync(fd);
    }
  }
  return { ...header, tableCount: entries.length + unread.length, tables: tables() };
}
