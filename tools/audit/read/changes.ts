import { readFileSync, statSync } from "node:fs";
import {
  type ApplicationAutoScaling,
  paginateDescribeScalingActivities,
  type ScalingActivity,
} from "@aws-sdk/client-application-auto-scaling";
import type { TableDescription } from "@aws-sdk/client-dynamodb";
import * as z from "zod";
import { within } from "../../../config/problems";
import { scalingResourceId } from "../../../model/scalable";
import { CHANGES } from "../../../remediation/reconcile";
import type { AccountTable, AuditReading, PastChange } from "../account";
import { holdersOf } from "./metrics";

// What changed a table's capacity: auto scaling's activities, and remediation's history.

const MAX_STATUS_BYTES = 16 * 2 ** 20;

const status = z.object({
  region: z.string(),
  history: z.array(
    z.object({
      atMs: z.number().min(0).max(Date.UTC(9999, 0)),
      tableName: z.string(),
      action: z.string(),
      text: z.string(),
    }),
  ),
});

/** What is needed of one Keeper's line of `tablekeeper status --json`. */
export type KeeperHistory = z.output<typeof status>;

const oldestFirst = (a: PastChange, b: PastChange): number => a.atMs - b.atMs;

function changeOf(
  { StartTime, Description = "", StatusCode, StatusMessage }: ScalingActivity,
  index?: string,
): PastChange {
  const what = `${index === undefined ? "" : `Index ${index}: `}${Description.replace(/\.$/, "")}`;
  const hasFailed = StatusCode === "Failed" || StatusCode === "Unfulfilled";
  const text = hasFailed ? `${what} failed. ${StatusMessage ?? ""}`.trim() : `${what}.`;
  return { atMs: Number(StartTime), by: "auto scaling", text };
}

/** What auto scaling did, or failed to do, to the table and its indexes since `startMs`. Oldest first. */
export async function readScalingChanges(
  client: ApplicationAutoScaling,
  table: TableDescription,
  startMs: number,
): Promise<PastChange[]> {
  const { BillingMode, LastUpdateToPayPerRequestDateTime: since } = table.BillingModeSummary ?? {};
  if (BillingMode === "PAY_PER_REQUEST" && !(Number(since) > startMs)) return [];
  const changes: PastChange[] = [];
  for (const index of holdersOf(table)) {
    const ResourceId = scalingResourceId(table.TableName ?? "", index);
    const pages = paginateDescribeScalingActivities({ client }, { ServiceNamespace: "dynamodb", ResourceId });
    for await (const { ScalingActivities = [] } of pages) {
      const page = ScalingActivities.map((activity) => changeOf(activity, index));
      changes.push(...page.filter(({ atMs }) => atMs >= startMs));
      // Six weeks are kept. AWS promises no order, so the rest is skipped only if a page is seen to run back in time.
      const [firstMs = 0, lastMs = 0] = [page[0]?.atMs, page.at(-1)?.atMs];
      if (lastMs < firstMs && lastMs < startMs) break;
    }
  }
  return changes.sort(oldestFirst);
}

function jsonValuesIn(text: string): unknown[] {
  try {
    return [JSON.parse(text)].flat();
  } catch {
    return text.split("\n").flatMap((line) => (line.trim() ? [JSON.parse(line)] : []));
  }
}

/** Reads the output of `tablekeeper status --json`, which has a line for each Keeper. */
export function readStatusFile(file: string): KeeperHistory[] {
  return within(file, () => {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) throw new Error("there is no such file. Check the path.");
    const fix = "Save the output of tablekeeper status --json --history 500.";
    if (stats.size > MAX_STATUS_BYTES) throw new Error(`has ${stats.size} bytes, and the limit is 16 MB. ${fix}`);
    const bytes = readFileSync(file);
    // Windows PowerShell saves a command's output as UTF-16.
    const text = new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
    try {
      return z.array(status).min(1).parse(jsonValuesIn(text));
    } catch (cause) {
      throw new Error(`is not the whole status of a Keeper. ${fix}`, { cause });
    }
  });
}

function withEntries(table: AccountTable, keepers: KeeperHistory[]): AccountTable {
  if ("error" in table) return table;
  const added = keepers
    .filter(({ region }) => region === table.region)
    .flatMap(({ history }) => history)
    .filter(({ tableName, atMs }) => tableName === table.name && atMs >= (table.history?.startMs ?? 0))
    .map(
      ({ atMs, action, text }): PastChange => ({
        atMs,
        by: "remediation",
        text,
        isChange: CHANGES.some((change) => change === action),
      }),
    );
  if (added.length === 0) return table;
  // A saved file may hold the same entries already.
  const distinct = new Map([...(table.changes ?? []), ...added].map((one) => [`${one.atMs} ${one.text}`, one]));
  return { ...table, changes: [...distinct.values()].sort(oldestFirst) };
}

/** The account with each table's remediation history among its changes. */
export function withRemediationHistory(account: AuditReading, keepers: KeeperHistory[]): AuditReading {
  async function* tables(): AsyncGenerator<AccountTable> {
    for await (const table of account.tables) yield withEntries(table, keepers);
  }
  return { ...account, tables: tables() };
}
