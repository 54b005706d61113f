import { paginateListTables } from "@aws-sdk/client-dynamodb";
import { settleAtOnce } from "../../../runtime/limiter";
import type { Place, UnreadTable } from "../account";
import { observeWith, type TableDescriptions } from "../describe/observe";
import { unreadWords } from "./connection";
import type { Search } from "./searches";
import { ALL_TABLES, type TableChoice } from "./table-choice";

/** The rates of the calls set the pace. This only keeps their queues short. */
const TABLES_AT_ONCE = 10;

export interface DescribedTable extends Place {
  name: string;
  live: TableDescriptions;
}

export type FoundTable = DescribedTable | UnreadTable;

/** Kept up to date while tables are listed and described. */
export interface ListingTally {
  total: number;
  described: number;
}

/** Describes the tables of one region that `choice` may cover, whatever their tags. One that does not exist is left out. */
export async function findTables(
  { connection, region, isWhole }: Search,
  choice: TableChoice,
  tally: ListingTally,
): Promise<FoundTable[]> {
  const { account } = connection;
  const clients = connection.clientsIn(region);
  const named = choice.wanted.filter((one) => !one.isPattern && (one.region ? one.region === region : isWhole));
  const names = new Set(named.map(({ name }) => name));
  const unlisted: UnreadTable[] = [];
  try {
    const pages = isWhole && choice.needsListing ? paginateListTables({ client: clients.dynamodb }, {}) : [];
    for await (const { TableNames = [] } of pages) for (const name of TableNames) names.add(name);
  } catch (error) {
    unlisted.push({ name: ALL_TABLES, region, account, error: unreadWords(`The list of tables in ${region}`, error) });
  }

  const chosen = [...names].map((name) => ({ name, region, account })).filter((table) => choice.covers(table));
  tally.total += chosen.length;
  const results = await settleAtOnce(chosen, TABLES_AT_ONCE, ({ name }) =>
    observeWith(name, clients).finally(() => tally.described++),
  );
  const found = chosen.flatMap((table, i): FoundTable[] => {
    const result = results[i] as PromiseSettledResult<TableDescriptions>;
    if (result.status === "fulfilled") return [{ ...table, live: result.value }];
    if (result.reason.cause?.name === "ResourceNotFoundException") return [];
    return [{ ...table, error: unreadWords("Its description", result.reason) }];
  });
  return [...found, ...unlisted];
}
