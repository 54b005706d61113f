import { consumed, throttleEvents } from "../alarms/capacity";
import { MIGRATION_ROWS, migrationAlarms } from "../alarms/migration";
import { type Line, line, perMinute, perSecond, type Signal, signal } from "../alarms/signal";
import { metric } from "../model/metrics/catalogue";
import { type MigrationContext, migrationName } from "../model/migration/context";
import { SIDES } from "../model/scalable";
import type { Side } from "../model/spec";
import { type ArnScope, COLUMNS, type DashboardBody, layOut, type Widget } from "./body";
import { runbookSection } from "./runbooks";
import { alarmList, COLORS, graph, rowGraphs, section } from "./widgets";

export function migrationDashboard(migration: MigrationContext, account: ArnScope): DashboardBody {
  const { to, fromTable } = migration;
  const { region, tableName: TableName } = to;
  const alarms = migrationAlarms(migration);
  const draw = (title: string, unit: string, lines: Line[]): Widget => graph({ title, region, unit, lines });
  const own = (name: "ShadowReads" | "NewSideFailures" | "MigratedProfiles"): Signal =>
    signal(metric(name, { TableName }, "Sum"), perMinute);
  const worker = (name: "Invocations" | "Errors" | "Throttles"): Line =>
    line(name, signal(metric(name, { FunctionName: migrationName(to, "worker") }, "Sum"), perMinute));
  const ofBothTables = (lineOf: (label: string, table: string) => Line | Line[]): Line[] =>
    [lineOf("Old table", fromTable), lineOf("New table", TableName)].flat();
  const capacity = (side: Side): Widget =>
    graph({
      title: `${side === "read" ? "Reads" : "Writes"}, live traffic included`,
      region,
      unit: "capacity units a second",
      lines: ofBothTables((label, table) => line(label, signal(consumed(table, side), perSecond))),
      marks: [{ value: migration[`${side}UnitsPerSecond`], label: "the workers' limit", color: COLORS.limit }],
    });
  const throttles = ofBothTables((label, table) =>
    SIDES.map((side) => line(`${label}, ${side}s`, signal(throttleEvents(table, side), perMinute))),
  );
  const latencies = [
    line(
      "Old table, GetItem",
      metric("SuccessfulRequestLatency", { TableName: fromTable, Operation: "GetItem" }, "p99"),
    ),
    line("New table, whole read", metric("CollectionReadTime", { TableName }, "p99")),
  ];
  return layOut([
    ...alarmList({ title: "Do the tables agree?", alarms, account, width: COLUMNS, height: 2 }),
    ...section("Agreement", [
      ...rowGraphs(MIGRATION_ROWS, migration, { region, alarms, otherwise: "Agreement" })("Agreement"),
      draw("Clients", "calls a minute", [
        line("Shadow reads", own("ShadowReads")),
        line("Failed on the new table", own("NewSideFailures")),
      ]),
      draw("Read time, p99", "ms", latencies),
    ]),
    ...section("Backfill and validation", [
      draw("Progress", "profiles a minute", [line("Profiles", own("MigratedProfiles"))]),
      draw("Workers", "runs a minute", [worker("Invocations"), worker("Errors"), worker("Throttles")]),
    ]),
    ...section("Load on the tables", [...SIDES.map(capacity), draw("Throttles", "events a minute", throttles)]),
    ...runbookSection(MIGRATION_ROWS, { keeper: to.keeper, region }),
  ]);
}
