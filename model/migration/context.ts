import type { TableContext } from "../context";
import { resourceName } from "../names";
import type { WorkerRates } from "./tables";

/** A migration as deployed: the plain input of its alarms and its dashboard. A table is the goal of at most one. */
export interface MigrationContext extends WorkerRates {
  to: TableContext;
  fromTable: string;
  alarms: Readonly<Record<string, unknown>>;
}

export type MigrationResource = "worker" | "repair" | "work" | "runs" | "dashboard";

export function migrationNameParts(key: string, resource: MigrationResource): string[] {
  return [key, "migration", resource];
}

export function migrationName(
  { keeper, key }: Pick<TableContext, "keeper" | "key">,
  resource: MigrationResource,
): string {
  return resourceName(keeper, migrationNameParts(key, resource));
}
