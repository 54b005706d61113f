import { Readable } from "node:stream";
import { PRICES } from "../../../model/aws/prices";
import { forEachAtOnce } from "../../../runtime/limiter";
import { type AccountTable, type AuditReading, placeKey, type RegionFacts, type UnreadTable } from "../account";
import { identityOf } from "../identity";
import { readScalingChanges } from "./changes";
import { type Connection, unreadWords } from "./connection";
import { type FoundTable, findTables, type ListingTally } from "./find-tables";
import { historyWindow, type MetricWindow, mostMetricsRequested, readMetrics } from "./metrics";
import { provisionedUnitsOf, readRegion } from "./region";
import { planSearches, type Search } from "./searches";
import type { Login } from "./sign-in";
import { TableChoice } from "./table-choice";

/** Enough to keep CloudWatch's quota of points in use. Each takes some tens of MB while it is read. */
const TABLES_AT_ONCE = 4;
/** Each region of each account has quotas of its own. */
const PLACES_AT_ONCE = 16;

export interface Scope {
  /** Left out for all tables. */
  choice?: TableChoice;
  /** Empty for the region of the user's AWS settings. `all` is every region that an account has enabled. */
  regions: string[];
  /** Left out for the default credentials. */
  logins?: Login[];
}

/** Accounts of which all has been read but the metrics, which alone are billed by the series. */
export interface Survey {
  /** How many tables could be described. */
  describedCount: number;
  /** How many accounts, and how many different regions, were searched. */
  searched: { accounts: number; regions: number };
  mostMetrics: number;
  mostUsd: number;
  /** The IAM actions that have been denied so far, in any account. */
  denied(): string[];
  /** Each table's metrics are fetched shortly before its turn in `tables`. */
  account(days: number, nowMs?: number): AuditReading;
}

/** What was read in one region of one account. */
interface PlaceReading {
  connection: Connection;
  tables: AccountTable[];
  /** Left out if no table there needs them. */
  facts?: RegionFacts;
}

async function withHistory(
  { clientsIn }: Connection,
  table: AccountTable,
  window: MetricWindow,
): Promise<AccountTable> {
  if ("error" in table || !table.live) return table;
  const { cloudwatch, scaling } = clientsIn(table.region);
  const notes = [...table.notes];
  const [metrics, changes] = await Promise.all([
    readMetrics(cloudwatch, table.live.table, window),
    // They are only shown on a timeline, so no finding is in doubt without them.
    readScalingChanges(scaling, table.live.table, window.startMs).catch(
      (error) => void notes.push(unreadWords("Auto scaling's past changes", error)),
    ),
  ]);
  return { ...table, ...metrics, changes, unread: [...table.unread, ...metrics.unread], notes };
}

async function readPlace(search: Search, choice: TableChoice, tally: ListingTally): Promise<PlaceReading> {
  const { connection, region } = search;
  const found = await findTables(search, choice, tally);
  const descriptions = found.flatMap((table) => ("live" in table ? table.live.table : []));
  const isChosen = (table: FoundTable): boolean => choice.covers(identityOf(table));
  const described = found.filter((table) => "live" in table).filter(isChosen);
  const unread = found.filter((table) => "error" in table).filter(isChosen);
  if (described.length === 0) return { connection, tables: unread };
  const { facts, tables } = await readRegion(connection, region, described);
  // The sum over a few named tables would say nothing of the account's quota.
  const provisionedUnits = choice.hasNames ? undefined : provisionedUnitsOf(descriptions);
  return { connection, tables: [...tables, ...unread], facts: { ...facts, provisionedUnits } };
}

/** The default credentials' account is known only from their tables. */
function withAccounts(readings: PlaceReading[]): PlaceReading[] {
  const seen = readings.flatMap(({ tables }) => tables).find((table) => "live" in table);
  return readings.map((reading) => {
    const account = reading.connection.account ?? (seen && identityOf(seen).account);
    return { ...reading, tables: reading.tables.map((table) => ({ ...table, account })) };
  });
}

function unmatchedTables(choice: TableChoice, found: AccountTable[], searches: Search[]): UnreadTable[] {
  const searched = [...new Set(searches.flatMap(({ region, isWhole }) => (isWhole ? region : [])))];
  const anywhere = searched.length > 3 ? `any of ${searched.length} regions` : searched.join(" or ");
  return choice.unmatched(found.map(identityOf)).map(({ what, name, region, account }) => ({
    name,
    region: region ?? searched[0] ?? "unknown",
    account,
    error: `These credentials reach no ${what} in ${region ?? anywhere}. Check its spelling and letter case, --region and the account.`,
  }));
}

/**
 * Lists and describes the tables, with read-only calls. An account or a region that cannot be read becomes an unread
 * table. Throws only if no region is set, or no account can be signed in to.
 */
export async function surveyAccount(scope: Scope, tally: ListingTally = { total: 0, described: 0 }): Promise<Survey> {
  const { choice = new TableChoice(), logins = [{}] } = scope;
  const { searches, refusedLogins } = await planSearches(logins, scope.regions, choice);
  const inOrder: PlaceReading[] = [];
  await forEachAtOnce(searches.entries(), PLACES_AT_ONCE, async ([i, search]) => {
    inOrder[i] = await readPlace(search, choice, tally);
  });
  const readings = withAccounts(inOrder);
  const tables = readings.flatMap((reading) => reading.tables);
  const lost = [...unmatchedTables(choice, tables, searches), ...refusedLogins];
  const descriptions = tables.flatMap((table) => ("live" in table && table.live ? table.live.table : []));
  const mostMetrics = descriptions.reduce((sum, table) => sum + mostMetricsRequested(table), 0);
  const connections = [...new Set(searches.map(({ connection }) => connection))];

  function account(days: number, nowMs: number = Date.now()): AuditReading {
    const window = historyWindow(nowMs, days);
    // The places take turns, so that the tables that are read at once draw on different quotas.
    const turns = readings
      .flatMap(({ connection, tables }) => tables.map((table, turn) => ({ connection, table, turn })))
      .sort((a, b) => a.turn - b.turn);
    async function* inTurn(): AsyncGenerator<AccountTable> {
      const read = ({ connection, table }: (typeof turns)[number]): Promise<AccountTable> =>
        withHistory(connection, table, window);
      yield* Readable.from(turns).map(read, { concurrency: TABLES_AT_ONCE });
      yield* lost;
    }
    const regions: AuditReading["regions"] = {};
    for (const {
      tables: [table],
      facts,
    } of readings)
      if (table && facts) regions[placeKey(table)] = facts;
    return { source: "account", readAtMs: nowMs, regions, tableCount: tables.length + lost.length, tables: inTurn() };
  }
  return {
    describedCount: descriptions.length,
    searched: {
      accounts: new Set(connections.map((connection) => connection.account)).size,
      regions: new Set(searches.map(({ region }) => region)).size,
    },
    mostMetrics,
    mostUsd: (mostMetrics * PRICES.cloudWatchThousandCalls) / 1000,
    denied: () => [...new Set(connections.flatMap(({ denied }) => [...denied]))].sort(),
    account,
  };
}
