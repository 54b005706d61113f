import type { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { Presets, SingleBar } from "cli-progress";
import { columns } from "../../cli/columns";
import { Collection } from "../../client/collection";
import type { KeyValue } from "../../client/core/keys";
import { type ClientConfig, clientConfigOf } from "../../model/client-config";
import type { PlannedTable } from "../../plan/stack/planned-table";
import { countWords } from "../../remediation/words";
import { createTable } from "./local-tables";

const PROFILE_SIZES = [100, 2000, 10_000, 30_000];

const ENTRIES_AT_ONCE = 500;
/** With its keys and names, an entry is about 600 bytes. */
const DETAILS = "x".repeat(520);

/** The names keep clear of users' key attributes, whose types dynalite would hold an entry to. */
interface Entry {
  rehearsalId: string;
  rehearsalDetails: string;
}

type Config = Omit<ClientConfig, "controlTable">;

/** The stack's first collection or, if it has none, a new table that is not part of it. */
export async function collectionTable(client: DynamoDBClient, tables: readonly PlannedTable[]): Promise<Config> {
  const table = tables.find(({ context }) => context.spec.collection);
  if (table) return clientConfigOf(table.context.spec, table.context.tableName, table.settings.controlTable);
  const attributes = ["pk", "sk"].map((name) => ({ name, type: "S" as const }));
  await createTable(client, { name: "rehearsal.scratch", hashKey: "pk", rangeKey: "sk", attributes });
  return { table: "rehearsal.scratch", partitionKey: "pk", sortKey: "sk" };
}

function keyOf({ partitionKeyType }: Config, size: number): KeyValue {
  if (partitionKeyType === "number") return size;
  return partitionKeyType === "binary" ? Buffer.from(`profile-${size}`) : `profile-${size}`;
}

const collectionOf = (client: DynamoDBClient, config: Config): Collection<Entry> =>
  new Collection<Entry>({ ...config, client, id: "rehearsalId", metrics: false });

export async function loadProfiles(client: DynamoDBClient, config: Config): Promise<void> {
  const collection = collectionOf(client, config);
  const format = "    {bar} {value}/{total} entries";
  const bar = new SingleBar(
    { format, stream: process.stdout, noTTYOutput: true, notTTYSchedule: 3000 },
    Presets.shades_classic,
  );
  bar.start(
    PROFILE_SIZES.reduce((a, b) => a + b, 0),
    0,
  );
  try {
    for (const size of PROFILE_SIZES) {
      for (let first = 0; first < size; first += ENTRIES_AT_ONCE) {
        const length = Math.min(ENTRIES_AT_ONCE, size - first);
        const entries = Array.from({ length }, (_, i) => ({
          rehearsalId: `title-${first + i}`,
          rehearsalDetails: DETAILS,
        }));
        await collection.putMany(keyOf(config, size), entries);
        bar.increment(length);
      }
    }
  } finally {
    bar.stop();
  }
}

/** Reads each profile whole, twice, and returns a table of what that took. Throws if an entry is missing or repeated. */
export async function readProfiles(client: DynamoDBClient, config: Config): Promise<string[]> {
  const collection = collectionOf(client, config);
  const rows = [["entries", "MB", "first read", "once its size is known"]];
  for (const size of PROFILE_SIZES) {
    const read = async (): Promise<{ bytes: number; words: string }> => {
      const { items, stats } = await collection.readAll(keyOf(config, size));
      const distinct = new Set(items.map(({ rehearsalId }) => rehearsalId)).size;
      if (items.length !== size || distinct !== size) {
        throw new Error(`A profile of ${size} entries came back with ${items.length}, of which ${distinct} differ.`);
      }
      const plural = (value: number, noun: string): string => `${countWords(value)} ${noun}${value === 1 ? "" : "s"}`;
      return { bytes: stats.bytes, words: `${plural(stats.rounds, "round")}, ${plural(stats.requests, "request")}` };
    };
    const [first, second] = [await read(), await read()];
    rows.push([countWords(size), (first.bytes / 2 ** 20).toFixed(1), first.words, second.words]);
  }
  return columns(rows, 0);
}
