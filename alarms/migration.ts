import { hasDashboard } from "../model/context";
import { metric } from "../model/metrics/catalogue";
import { type MigrationContext, migrationName } from "../model/migration/context";
import type { MetricAlarmDefinition } from "./definition";
import { dashboardUrl, graphsOfTable } from "./links";
import { alarmRow, shortened } from "./row";
import { type ArgsOfRows, COUNT, type Switchable } from "./settings";
import { filled, perMinute, signal } from "./signal";

const migrationMismatch = alarmRow({
  kind: "migrationMismatch",
  title: "Migration mismatch",
  watches: "With a `Migration`: profiles on which a shadow read or a validation finds that the two tables disagree.",
  settings: { profilesPerMinute: COUNT },
  defaults: { route: "ticket", minutes: 1, profilesPerMinute: 1 },
  nextStep: "Move no more reads, and run `tablekeeper migrate validate` for samples.",
  steps: [
    "If the stage is `new-read`, callers may be getting wrong results. `tablekeeper migrate dial dual-write` moves them back.",
    "Before the backfill has ended, missing entries are to be expected.",
    "Otherwise look for a writer of either table that does not use the migrating client. Then run `validate --repair`, and validate again.",
  ],
  graph: { section: "Agreement", title: "Mismatches" },
  condition: ({ to }: MigrationContext, { profilesPerMinute }) => ({
    ...signal(metric("MigrationMismatches", { TableName: to.tableName }, "Sum"), perMinute),
    unit: "profiles a minute",
    alarmsWhen: ">=",
    threshold: profilesPerMinute,
    windowMinutes: 30,
    meaning: "The new table disagrees with the old one, and no write that was under way explains it.",
  }),
});

const migrationRepair = alarmRow({
  kind: "migrationRepair",
  title: "Migration repair",
  watches: "With a `Migration`: half-done writes that the repair function could not complete, and its own failures.",
  settings: {},
  defaults: { route: "ticket", minutes: 5 },
  nextStep: "Run `tablekeeper migrate repair`, which names the first profile that fails and why.",
  steps: [
    "Nothing is lost: the old table has each write, and the journal keeps it until the new table has it too.",
    "If the new table is throttled, give it capacity. If the function only runs out of time, raise the migration's rates.",
  ],
  graph: { section: "Agreement", title: "Unrepaired writes" },
  condition: ({ to }: MigrationContext) => ({
    metrics: {
      writes: metric("UnrepairedWrites", { TableName: to.tableName }, "Maximum"),
      runs: metric("Errors", { FunctionName: migrationName(to, "repair") }, "Sum"),
    },
    expression: `${filled("writes")} + ${perMinute("runs")}`,
    unit: "writes",
    alarmsWhen: ">=",
    threshold: 1,
    meaning: "Writes that reached only the old table are not being copied to the new one.",
  }),
});

export const MIGRATION_ROWS = [migrationMismatch, migrationRepair];

/**
 * Tunes, reroutes or switches off a Migration's alarms. Default: each opens a ticket.
 * @example { migrationMismatch: { route: "page", profilesPerMinute: 10 } }
 */
export type MigrationAlarmArgs = Switchable<ArgsOfRows<(typeof MIGRATION_ROWS)[number]>>;

export function migrationAlarms(migration: MigrationContext): MetricAlarmDefinition[] {
  const { to } = migration;
  const scope = {
    keeper: to.keeper,
    region: to.region,
    owner: [to.key],
    idPrefix: [],
    about: `Migration to ${shortened(to.tableName)}`,
    graphs: !hasDashboard(to)
      ? graphsOfTable(to)
      : { url: dashboardUrl(to.region, migrationName(to, "dashboard")), isDashboard: true },
    place: { keeper: to.keeper, region: to.region },
    settings: [migration.alarms],
    pagesDirectly: true,
    isAlarmsOnly: to.monitoring !== undefined,
  };
  return MIGRATION_ROWS.flatMap((row) => row.define(migration, scope));
}
