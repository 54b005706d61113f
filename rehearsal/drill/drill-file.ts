import { parse as parsePath } from "node:path";
import { ConfigError, parse } from "../../config/problems";
import { keeperId } from "../../model/names";
import { readYamlFile } from "../../plan/program/yaml-file";
import { type PlannedTable, tableCalled } from "../../plan/stack/planned-table";
import { DEFAULT_START_MS, type Drill } from "./drill";
import { drillProblems } from "./drill-problems";
import { type DrillFile, drillSchema } from "./drill-schema";
import { withOtherAlarms } from "./play";

export interface LoadedDrill {
  path: string;
  file: DrillFile;
}

function inFile<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    const text = (cause as Error).message.replace("The tablekeeper config has", "has");
    throw new Error(`${path}: ${text}`, { cause });
  }
}

/** Reads a drill file and checks its form, which needs no stack. */
export function loadDrill(path: string): LoadedDrill {
  const content = readYamlFile(path);
  return { path, file: inFile(path, () => parse(drillSchema, content)) };
}

/** In `otherTables`, this stands for every other table of the Keeper. */
const ALL_TABLES = "all";

function otherTablesOf(names: string[], table: PlannedTable, tables: readonly PlannedTable[]): PlannedTable[] {
  const keepers = tables.filter(({ context }) => keeperId(context.keeper) === keeperId(table.context.keeper));
  const isAll = (name: string): boolean =>
    name.toLowerCase() === ALL_TABLES && !keepers.some(({ context }) => context.key === name);
  return [...new Set(names.flatMap((name) => (isAll(name) ? keepers : tableCalled(keepers, name))))].filter(
    (one) => one !== table,
  );
}

function drillOn({ path, file }: LoadedDrill, table: PlannedTable, tables: readonly PlannedTable[]): Drill {
  const otherTables = otherTablesOf(file.otherTables ?? [], table, tables);
  const problems = drillProblems(file, withOtherAlarms(table, { otherTables }), otherTables);
  if (problems.length > 0) throw new ConfigError(problems);
  const { tableName, keeper } = table.context;
  const placeholders = new Map([
    ["$table", tableName],
    ["$keeper", keeperId(keeper)],
  ]);
  const resolved = (dimensions: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(dimensions).map(([name, value]) => [name, placeholders.get(value) ?? value]));
  return {
    ...file,
    otherTables,
    name: file.name ?? parsePath(path).name,
    startMs: file.start ? Date.parse(file.start) : DEFAULT_START_MS,
    series: file.series.map((one) => ({ ...one, dimensions: resolved(one.dimensions) })),
  };
}

/** The drill on the table that it names. One that names none is played on each of `chosen`. */
export function bindDrill(
  loaded: LoadedDrill,
  tables: readonly PlannedTable[],
  chosen: readonly PlannedTable[] = tables,
): { table: PlannedTable; drill: Drill }[] {
  const { path, file } = loaded;
  return inFile(path, () =>
    (file.table ? [tableCalled(tables, file.table)] : chosen.slice(0, file.otherTables && 1)).map((table) => ({
      table,
      drill: drillOn(loaded, table, tables),
    })),
  );
}
