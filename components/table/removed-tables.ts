import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import type { TableRegistry } from "../../config/stack";
import { defaultTableName } from "../../model/names";
import { CONTROL_KEYS, decodeRoster, encodeRoster, ROSTER_KEY } from "../../model/records/control";
import { originalName } from "../../model/restored-names";
import { removalStops } from "../guards/removal";
import type { KeeperScope } from "../scope";
import type { Lookup } from "./lookup";
import { stopAll } from "./preflight";

const checks: (() => Promise<void>)[] = [];

/**
 * A program never says that it has added its last table. Pulumi's runner waits for whatever a `beforeExit` listener
 * starts, and deletes nothing before that. An inline program of the Automation API has no such moment.
 */
function atProgramEnd(check: () => Promise<void>): void {
  if (!/[\\/]cmd[\\/]run\b/.test(process.argv[1] ?? "")) return;
  if (checks.push(check) > 1) return;
  process.once("beforeExit", () => {
    // A program that has failed may not have reached all its tables.
    if (!pulumi.log.hasErrors()) for (const one of checks.splice(0)) void one();
  });
}

/** The keys that earlier deploys may have had. The provider cannot list records, so each deploy leaves a roster. */
async function earlierKeys({ identity }: KeeperScope, lookup: Lookup): Promise<string[]> {
  // A plan has no account to look in.
  if (!pulumi.runtime.hasEngine()) return [];
  const roster = await lookup.record(ROSTER_KEY);
  if (roster) return decodeRoster(roster);
  const start = defaultTableName(identity, "");
  const names = [...(await lookup.tableNames())].filter((name) => name.startsWith(start));
  return [...new Set(names.map((name) => originalName(name).slice(start.length)))].filter(Boolean);
}

/** Stops a deploy from which a protected table is missing, with what to do. Pulumi would stop it too, but later. */
export function checkRemovedTables(
  scope: KeeperScope,
  lookup: Lookup,
  registry: TableRegistry,
  parent: pulumi.Resource,
): void {
  atProgramEnd(async () => {
    const removed = (await earlierKeys(scope, lookup)).filter((key) => !registry.has(key));
    const stops = await Promise.all(
      removed.map(async (key) => {
        const previous = await lookup.previous(key);
        const live = previous?.owned ? await lookup.table(previous.tableName) : undefined;
        return removalStops({ previous, live }).map(({ message }) => ({ path: ["tables", key], message }));
      }),
    );
    if (stops.flat().length > 0) stopAll(stops.flat());
    const { partition: hashKey, sort: rangeKey } = CONTROL_KEYS;
    const item = JSON.stringify(encodeRoster(registry.keys()));
    const args = { tableName: scope.controlTable.name, hashKey, rangeKey, item };
    new aws.dynamodb.TableItem(`${scope.identity.name}/roster`, args, { parent });
  });
}
