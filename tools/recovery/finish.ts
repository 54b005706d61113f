import type { TableDescription } from "@aws-sdk/client-dynamodb";
import { type RecoveryResult, recoverObjects } from "../../client/versions/recover";
import type { TableContext } from "../../model/context";
import { KEEPER_TAG, keeperId } from "../../model/names";
import { originalName } from "../../model/restored-names";
import { observe, type TableDescriptions } from "../audit/describe/observe";
import { type Aws, isProvisioned, tableNames } from "./aws";
import { monthlyCapacityCost } from "./restore-plan";

/** A table that a stack used before the one that it has now. */
export interface OldTable {
  tableName: string;
  isProvisioned: boolean;
  /** US dollars. */
  monthlyCapacityCost: number;
}

/** Undeletes the objects that a restored table's large values point at. Undefined if the table has no bucket. */
export async function recoverValues(
  { dynamodb: client }: Aws,
  table: string,
  context?: TableContext,
): Promise<RecoveryResult | undefined> {
  if (!context?.bucket) return undefined;
  const { bucket, spec } = context;
  return recoverObjects({ client, table, bucket, partitionKey: spec.partitionKey.name, sortKey: spec.sortKey?.name });
}

function oldTableOf(table: TableDescription): OldTable {
  return {
    tableName: String(table.TableName),
    isProvisioned: isProvisioned(table),
    monthlyCapacityCost: Number(monthlyCapacityCost(table).toFixed(2)),
  };
}

/** A table, those that it was restored from and those that were restored from it, each with its Keeper's tag. */
async function readFamily(aws: Aws, tableName: string): Promise<(TableDescriptions & { keeper?: string })[]> {
  const names = (await tableNames(aws)).filter((name) => originalName(name) === originalName(tableName));
  const all = await Promise.all(names.map((name) => observe(name, aws.region)));
  return all.map((one) => ({ ...one, keeper: one.tags?.find(({ Key }) => Key === KEEPER_TAG)?.Value }));
}

/** The tables that a stack has left for the one that it has now. Throws if it has yet to follow a restore. */
export async function readOldTables(aws: Aws, { tableName, keeper, owned }: TableContext): Promise<OldTable[]> {
  const family = await readFamily(aws, tableName);
  const createdMs = (name?: string): number =>
    family.find(({ table }) => table.TableName === name)?.table.CreationDateTime?.getTime() ?? 0;
  const others = family
    .filter((one) => owned && one.keeper === keeperId(keeper))
    .map(({ table }) => table)
    .filter(({ TableName }) => TableName !== tableName);
  const newer = others.find(({ TableName }) => createdMs(TableName) > createdMs(tableName));
  const older = others.filter(({ TableName }) => createdMs(TableName) <= createdMs(tableName));
  if (newer && older.length === 0) {
    throw new Error(`The stack still uses ${tableName}. Deploy it with ${newer.TableName} first.`);
  }
  return older.map(oldTableOf);
}

/** What restores have left of a table that no stack has any more. One that still has auto scaling is in someone's use. */
export async function readAbandonedTables(aws: Aws, tableName: string): Promise<OldTable[]> {
  const family = await readFamily(aws, tableName);
  return family.filter(({ keeper, targets }) => keeper && targets?.length === 0).map(({ table }) => oldTableOf(table));
}

/** On demand, an idle table costs only its storage, and can still serve whoever copies items out of it. */
export async function endCapacity({ dynamodb }: Aws, tables: OldTable[]): Promise<void> {
  for (const { tableName } of tables.filter((table) => table.isProvisioned)) {
    await dynamodb.updateTable({ TableName: tableName, BillingMode: "PAY_PER_REQUEST" });
  }
}
