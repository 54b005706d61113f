import * as pulumi from "@pulumi/pulumi";
import { stackSchema } from "../config/stack";
import type { ClientConfig } from "../model/client-config";
import type { KeeperArgs, TableArgs, WatchArgs } from "./args";
import { parseArgs } from "./inputs";
import { Keeper } from "./keeper";
import type { KeptTable } from "./table/kept-table";

const NAMESPACE = /^tablekeeper:/i;

/** What `fromStackConfig` has created. */
export interface Deployment {
  keeper: Keeper;
  /** Owned and watched tables, by key. */
  tables: Record<string, KeptTable>;
  clientConfigs: Record<string, pulumi.Output<ClientConfig>>;
}

/** Pulumi hands a map over as JSON, and anything else as it was typed. */
function decoded(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/**
 * Creates all that the `tablekeeper:` keys of a stack's config ask for, or nothing if any of them is wrong.
 *
 * @example
 * export const tables = fromStackConfig("main", pulumi.runtime.allConfig()).clientConfigs;
 */
export function fromStackConfig(
  name: string,
  config: Record<string, string>,
  options?: pulumi.ComponentResourceOptions,
): Deployment {
  const ours = Object.entries(config)
    .filter(([key]) => NAMESPACE.test(key))
    .map(([key, text]) => [key.replace(NAMESPACE, ""), decoded(text)]);
  const schema = stackSchema({ project: pulumi.getProject(), stack: pulumi.getStack() });
  const { tables: owned, watch, ...settings } = parseArgs(schema, Object.fromEntries(ours), []);

  // A spec that has been read is valid as arguments too.
  const keeper = new Keeper(name, settings as KeeperArgs, options);
  const tables: [string, KeptTable][] = [
    ...Object.entries(owned).map(([key, spec]): [string, KeptTable] => [key, keeper.table(key, spec as TableArgs)]),
    ...Object.entries(watch).map(([key, spec]): [string, KeptTable] => [key, keeper.watch(key, spec as WatchArgs)]),
  ];
  return {
    keeper,
    tables: Object.fromEntries(tables),
    clientConfigs: Object.fromEntries(tables.map(([key, table]) => [key, table.clientConfig])),
  };
}
