import * as pulumi from "@pulumi/pulumi";
import { type Path, type Problem, problemIf, showPath } from "../../config/problems";
import { keeperId } from "../../model/names";
import type { TableSpec, WatchSpec } from "../../model/spec";
import { deployStops, handOverStops } from "../guards/guards";
import type { LiveTable } from "../guards/live-table";
import { deployWarnings, watchWarnings } from "../guards/warnings";
import { refusal } from "../inputs";
import type { TableSetting } from "./setting";

/** A table that may be deployed, and what is there now. */
export interface CheckedTable {
  tableName: string;
  live?: LiveTable;
}

function sentences(problems: Problem[], at: Path): string[] {
  return problems.map(({ path, message }) => `${showPath([...at, ...path])}: ${message}`);
}

export function stop(problems: Problem[], at: Path): never {
  const lines = sentences(problems, at).map((line) => `  - ${line}`);
  throw refusal(["tablekeeper stopped this deploy before it touched the table:", ...lines].join("\n"));
}

async function warn(problems: Problem[], at: Path, resource: pulumi.Resource): Promise<void> {
  for (const line of sentences(problems, at)) await pulumi.log.warn(line, resource);
}

const owners = new Map<string, string>();

/** A table's default name leaves its Keeper out, so two Keepers of one program can ask for the same one. */
function claim(table: string, keeper: string): Problem[] {
  const owner = owners.get(table) ?? keeper;
  owners.set(table, owner);
  return problemIf(
    owner !== keeper,
    [],
    `has the same name in AWS as a table of ${owner}. Change its key, or give a tableName.`,
  );
}

/** Compares the config with the live table. Resolves only if the deploy is safe, so the table's inputs wait on it. */
export function preflight(setting: TableSetting<TableSpec>, parent: pulumi.Resource): pulumi.Output<CheckedTable> {
  const { scope, lookup, key, spec, at } = setting;
  const { account, identity } = scope;
  return pulumi.all([setting.tableName, account.region, account.id]).apply(async ([tableName, region, accountId]) => {
    const rivals = claim([accountId, region, tableName].join("/"), keeperId(identity));
    const regions = spec.replicas.map((replica) => replica.region);
    // A plan has no account to look in, so it takes every table for a new one, and has none to adopt.
    const isPlan = !pulumi.runtime.hasEngine();
    const [live, previous] = isPlan ? [] : await Promise.all([lookup.table(tableName, regions), lookup.previous(key)]);
    const deploy = {
      spec: isPlan ? { ...spec, adopt: undefined } : spec,
      tableName,
      region,
      keeperId: keeperId(identity),
      nowMs: Date.now(),
      live,
      previous,
    };
    const stops = [...rivals, ...deployStops(deploy)];
    if (stops.length > 0) stop(stops, at);
    await warn(deployWarnings(deploy), at, parent);
    return { tableName, live };
  });
}

/** Warns where a watched table is not as declared. */
export function checkWatched(
  { lookup, key, spec, tableName, at }: TableSetting<WatchSpec>,
  parent: pulumi.Resource,
): void {
  pulumi.output(tableName).apply(async (name) => {
    // A plan has no account to look in.
    if (!pulumi.runtime.hasEngine()) return;
    const [live, previous] = await Promise.all([lookup.table(name), lookup.previous(key)]);
    const stops = handOverStops(previous, live);
    if (stops.length > 0) stop(stops, at);
    await warn(watchWarnings(spec, name, live), at, parent);
  });
}
