import { CloudWatchClient } from "@aws-sdk/client-cloudwatch";
import type { Command } from "commander";
import { whole } from "../config/fields";
import { inForce } from "../model/remediation-records";
import { readAlarms } from "../remediation/observe/alarms";
import { type DeployedKeeper, forEachKeeper, type KeeperOptions, readAs, withKeeperOptions } from "./deployed-keepers";
import { type KeeperStatus, statusText } from "./status-text";

interface StatusOptions extends KeeperOptions {
  history: number;
  json?: boolean;
}

async function readStatus({ control, controlTable, region }: DeployedKeeper, entries: number): Promise<KeeperStatus> {
  const [records, config, history] = await Promise.all([
    control.readRecords(),
    control.readTableContexts(),
    control.readHistory(entries),
  ]);
  const problems = config.unreadable.map(({ message }) => message);
  const keeper = config.tables[0]?.keeper;
  const reading = keeper
    ? readAlarms(new CloudWatchClient({ region }), keeper)
    : Promise.reject(new Error("The Keeper has no tables."));
  // Leases and history are worth showing even when CloudWatch is the trouble.
  const alarms = await reading.catch((error: Error) => {
    problems.push(`Alarms were not read. ${error.message || error.name}`);
  });
  const tables: KeeperStatus["tables"] = [];
  for (const [tableName, stored] of records.tables) {
    if (stored instanceof Error) problems.push(stored.message);
    else tables.push({ tableName, ...stored.state });
  }
  const atMs = Date.now();
  return {
    controlTable,
    region,
    atMs,
    monitoring: config.tables[0]?.monitoring,
    pause: inForce(records.pause, atMs),
    alarms: alarms?.map(({ AlarmName = "", StateTransitionedTimestamp: since }) => ({
      name: AlarmName,
      sinceMs: since?.getTime(),
    })),
    tables,
    history,
    problems,
  };
}

export function configure(command: Command): void {
  withKeeperOptions(command)
    .option("--history <count>", "how many recent actions to show", readAs(whole(1, 500)), 10)
    .option("--json", "print one line of JSON for each Keeper")
    .action((options: StatusOptions) =>
      forEachKeeper(options, async (keeper) => {
        const status = await readStatus(keeper, options.history);
        return options.json ? JSON.stringify(status) : statusText(status);
      }),
    );
}
