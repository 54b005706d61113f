import { canaryAlarms, destinationAlarms, KEEPER_ROWS, keeperAlarms, tableAlarms } from "../alarms";
import { isHealth } from "../alarms/composites";
import { deliveryFailing, subscriberUnreachable } from "../alarms/destinations";
import { graphsOfTable } from "../alarms/links";
import { shortened } from "../alarms/row";
import { line } from "../alarms/signal";
import type { KeeperContext, TableContext } from "../model/context";
import { metric } from "../model/metrics/catalogue";
import { keeperId } from "../model/names";
import { type ArnScope, type DashboardBody, layOut, type Widget } from "./body";
import { userErrorGraph } from "./calls";
import { membersOf, sharedCapacityGraphs } from "./capacity";
import { runbookSection } from "./runbooks";
import { alarmList, banner, code, graph, rowGraphs, section } from "./widgets";

export const OVERVIEW_TABLES_PER_PAGE = 100;

function links(tables: TableContext[]): Widget {
  const texts = tables.map((table) => `[${code(shortened(table.key))}](${graphsOfTable(table).url})`);
  return banner(`**Dashboards:** ${texts.join(" · ")}`, Math.ceil(tables.length / 10));
}

/** One page of the overview, for up to `OVERVIEW_TABLES_PER_PAGE` tables. */
export function overviewDashboard(keeper: KeeperContext, given: TableContext[], account: ArnScope): DashboardBody {
  const tables = given.toSorted((a, b) => (a.key < b.key ? -1 : 1));
  const hasCanary = tables.some(({ spec }) => spec.collection);
  const { hasServices, hasSubscribers } = keeper.destinations ?? {};
  const delivery = [...(hasServices ? [deliveryFailing] : []), ...(hasSubscribers ? [subscriberUnreachable] : [])];
  const alarms = [
    ...keeperAlarms(keeper),
    ...(hasCanary ? canaryAlarms(keeper) : []),
    ...delivery.flatMap((row) => destinationAlarms(row, keeper)),
  ];
  const health = tables.flatMap((table) => tableAlarms(table).filter(isHealth));
  const members = tables.flatMap((table) => membersOf(table, shortened(table.key)));
  const size = { account, height: Math.max(4, Math.ceil(tables.length / 8)) };
  const ofTables = (): Widget[] => [
    links(tables),
    ...section("Tables", sharedCapacityGraphs(members, keeper.region, OVERVIEW_TABLES_PER_PAGE)),
  ];
  const { region } = keeper;
  const graphs = rowGraphs(KEEPER_ROWS, keeper, { region, alarms, otherwise: "Remediation" });
  const Keeper = keeperId(keeper.identity);
  const leases = line("Leases", metric("RemediationLeases", { Keeper }, "Maximum"));
  const readTime = line("Slower profile", metric("CanaryLatency", { Keeper }, "Maximum"));
  return layOut([
    ...alarmList({ title: "Are the tables healthy?", alarms: health, width: 12, ...size }),
    ...alarmList({ title: "Is the monitoring healthy?", alarms, width: 12, ...size }),
    ...(tables.length > 0 ? ofTables() : []),
    ...section("Remediation", [
      ...graphs("Remediation"),
      graph({ title: "Raised auto scaling minimums", region, unit: "leases", lines: [leases] }),
    ]),
    ...section(
      "Canary",
      hasCanary
        ? [...graphs("Canary"), graph({ title: "Canary read time", region, unit: "ms", lines: [readTime] })]
        : [],
    ),
    ...section(
      "Destinations",
      rowGraphs(delivery, keeper, { region, alarms, otherwise: "Destinations" })("Destinations"),
    ),
    ...section("Account", [...graphs("Account"), userErrorGraph(region)]),
    ...runbookSection(KEEPER_ROWS, { keeper: keeper.identity, region }),
  ]);
}
