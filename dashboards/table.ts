import { TABLE_RUNBOOKS, tableAlarms } from "../alarms";
import { throttleEvents } from "../alarms/capacity";
import { isHealth } from "../alarms/composites";
import type { AlarmDefinition } from "../alarms/definition";
import { perMinute, signal } from "../alarms/signal";
import type { TableContext } from "../model/context";
import { SIDES } from "../model/scalable";
import { type Account, COLUMNS, type DashboardBody, layOut, type Widget } from "./body";
import { callGraphs, latencyGraphs, systemErrorGraph } from "./calls";
import { capacitySections, membersOf, quotaGraph, sharedCapacityGraphs } from "./capacity";
import { collectionGraphs, featureGraphs, probeGraphs, replicationGraph } from "./features";
import { patternSections } from "./patterns";
import { runbookSection } from "./runbooks";
import { alarmList, graph, line, matching, section, thresholds } from "./widgets";

/** The lines that one graph may have over all replicas, which keeps the dashboard within 2,500 metrics. */
const REPLICA_LINES = 60;

function healthRow(table: TableContext, alarms: AlarmDefinition[], account: Account): Widget[] {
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

function replicaSections(table: TableContext, alarms: AlarmDefinition[], account: Account): Widget[] {
  const replicas = table.spec.replicas.map(({ region }) => region);
  const regions = [table.region, ...replicas];
  const lag =
    replicas.length > 0 ? regions.map((region) => replicationGraph({ ...table, region }, alarms, regions)) : [];
  return [
    ...section("Replication", lag),
    ...replicas.flatMap((region) => {
      const there = { ...table, region };
      const maxLines = REPLICA_LINES / replicas.length;
      const own = matching(alarms, { region });
      return [
        ...section(`Replica in ${region}`, [
          ...sharedCapacityGraphs(membersOf(table, "table"), region, maxLines, own),
          ...latencyGraphs(there, own),
          systemErrorGraph(there, own),
          quotaGraph(there, own, maxLines),
          ...collectionGraphs(there, own),
        ]),
        ...alarmList({
          title: `Alarms that are on in ${region}`,
          alarms: own,
          account,
          firingOnly: true,
          width: COLUMNS,
          height: 2,
        }),
      ];
    }),
  ];
}

export function tableDashboard(table: TableContext, account: Account): DashboardBody {
  const alarms = tableAlarms(table);
  return layOut([
    ...healthRow(table, alarms, account),
    ...capacitySections(table, alarms),
    ...section("Latency and errors", callGraphs(table, alarms)),
    ...section("Collection", [...collectionGraphs(table, alarms), ...probeGraphs(table, alarms)]),
    ...patternSections(table, alarms),
    ...section("In the background", featureGraphs(table, alarms)),
    ...replicaSections(table, alarms, account),
    ...runbookSection(TABLE_RUNBOOKS.filter(({ kind }) => matching(alarms, { kind }).length > 0)),
  ]);
}
