import { TABLE_ROWS, tableAlarms, tableRegions, tableScope } from "../alarms";
import { throttleEvents } from "../alarms/capacity";
import { isHealth } from "../alarms/composites";
import type { AlarmDefinition } from "../alarms/definition";
import { remediationSilent } from "../alarms/keeper";
import type { GraphSection } from "../alarms/row";
import { placeOfTable } from "../alarms/runbook";
import { filled, line, perMinute, signal } from "../alarms/signal";
import { USAGE_ROWS } from "../alarms/usage";
import type { TableContext } from "../model/context";
import { metric } from "../model/metrics/catalogue";
import { SIDES } from "../model/scalable";
import { type ArnScope, COLUMNS, type DashboardBody, layOut, type Widget } from "./body";
import { callGraphs, latencyGraphs } from "./calls";
import { capacitySections, membersOf, quotaGraph, sharedCapacityGraphs } from "./capacity";
import { patternSections } from "./patterns";
import { runbookSection } from "./runbooks";
import { alarmList, graph, matching, rowGraphs, section, thresholds } from "./widgets";

/** The lines that one graph may have over all replicas, which keeps the dashboard within 2,500 metrics. */
const REPLICA_LINES = 60;
const SHARES = "What CloudWatch pages for";
/** Replicas times indexes. Past this, replicas get no graphs of shares and a shorter list, to stay under a megabyte. */
const MOST_REPLICATED_INDEXES = 80;

function healthRow(table: TableContext, alarms: AlarmDefinition[], account: ArnScope): Widget[] {
  const { region, tableName } = table;
  const throttles = graph({
    title: "Throttles",
    region,
    unit: "events a minute",
    lines: membersOf(table, "table").flatMap(({ label, index }) =>
      SIDES.map((side) => line(`${label}, ${side}s`, signal(throttleEvents(tableName, side, index), perMinute))),
    ),
    marks: thresholds(matching(alarms, { kind: "throttling", region })),
  });
  const size = { account, height: throttles.height };
  return [
    ...alarmList({ title: "Is it healthy?", alarms: alarms.filter(isHealth), width: 6, ...size }),
    ...alarmList({
      title: "Alarms that are on",
      alarms: matching(alarms, { region }),
      firingOnly: true,
      width: 8,
      ...size,
    }),
    { ...throttles, width: 10 },
  ];
}

/** A table in one of its regions, with its alarms there and their graphs. */
interface RegionView {
  table: TableContext;
  alarms: AlarmDefinition[];
  graphs(heading: GraphSection): Widget[];
}

function heartbeatGraph({ keeper: identity, region }: TableContext, alarms: AlarmDefinition[]): Widget[] {
  const keeper = { identity, region, alarms: {} };
  return rowGraphs([remediationSilent], keeper, { region, alarms, otherwise: "Remediation" })("Remediation");
}

function replicaSection({ table, alarms, graphs }: RegionView, account: ArnScope): Widget[] {
  const { region, spec } = table;
  const maxLines = REPLICA_LINES / spec.replicas.length;
  const hasRoom = spec.replicas.length * Object.keys(spec.indexes).length <= MOST_REPLICATED_INDEXES;
  const listed = alarms.filter(({ delivery }) => hasRoom || delivery.by !== "nobody");
  const title = `Alarms that are on in ${region}`;
  return [
    ...section(`Replica in ${region}`, [
      ...sharedCapacityGraphs(membersOf(table, "table"), region, maxLines, alarms),
      ...latencyGraphs(table, alarms),
      ...graphs("Latency and errors"),
      ...(hasRoom ? graphs(SHARES) : []),
      quotaGraph(table, alarms, maxLines),
      ...graphs("Collection"),
      ...graphs("In the background"),
      ...heartbeatGraph(table, alarms),
    ]),
    ...alarmList({ title, alarms: listed, account, firingOnly: true, width: COLUMNS, height: 2 }),
  ];
}

export function tableDashboard(table: TableContext, account: ArnScope): DashboardBody {
  const alarms = tableAlarms(table);
  const regions = tableRegions(table).map(({ table: there, rows }): RegionView => {
    const { region } = there;
    const graphs = rowGraphs(rows, there, { region, alarms, otherwise: "In the background" });
    return { table: there, alarms: matching(alarms, { region }), graphs };
  });
  const [{ graphs }, ...replicas] = regions as [RegionView, ...RegionView[]];
  const reviewed: string[] = USAGE_ROWS.filter(
    (row) => (row.needs?.has(table.spec) ?? true) && row.tuned(tableScope(table)).enabled,
  ).map(({ kind }) => kind);
  const changes = signal(metric("RemediationActions", { TableName: table.tableName }, "Sum"), filled);
  return layOut([
    ...healthRow(table, alarms, account),
    ...capacitySections(table, alarms),
    ...section("Latency and errors", [
      ...latencyGraphs(table, alarms),
      ...graphs("Latency and errors"),
      ...callGraphs(table),
    ]),
    ...section(SHARES, [...graphs(SHARES), ...heartbeatGraph(table, alarms)]),
    ...section("Collection", graphs("Collection")),
    ...patternSections(table, graphs),
    ...section("In the background", [
      graph({
        title: "Remediation's changes",
        region: table.region,
        unit: "changes",
        lines: [line("Changes", changes)],
      }),
      ...(table.spec.capacity ? [] : [quotaGraph(table, alarms)]),
      ...graphs("In the background"),
    ]),
    ...section(
      "Replication",
      regions.flatMap((one) => one.graphs("Replication")),
    ),
    ...replicas.flatMap((replica) => replicaSection(replica, account)),
    ...runbookSection(
      [...TABLE_ROWS, remediationSilent].filter(
        ({ kind }) => matching(alarms, { kind }).length > 0 || reviewed.includes(kind),
      ),
      placeOfTable(table),
    ),
  ]);
}
