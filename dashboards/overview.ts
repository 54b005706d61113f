import { canaryAlarms, KEEPER_RUNBOOKS, keeperAlarms, tableAlarms } from "../alarms";
import { isHealth } from "../alarms/composites";
import type { AlarmDefinition } from "../alarms/definition";
import { dashboardUrl } from "../alarms/links";
import { shortened } from "../alarms/row";
import { filled, perMinute, signal } from "../alarms/signal";
import type { KeeperContext, TableContext } from "../model/context";
import { metric, SIDE_WORD } from "../model/metrics/catalogue";
import { keeperId, resourceName, tableDashboardName } from "../model/names";
import { SIDES } from "../model/scalable";
import { type Account, type DashboardBody, layOut, type Widget } from "./body";
import { userErrorGraph } from "./calls";
import { membersOf, sharedCapacityGraphs } from "./capacity";
import { runbookSection } from "./runbooks";
import { alarmList, banner, code, graph, line, matching, section, thresholds } from "./widgets";

export const OVERVIEW_TABLES_PER_PAGE = 100;

function remediationGraphs({ identity, region }: KeeperContext, alarms: AlarmDefinition[]): Widget[] {
  const Keeper = keeperId(identity);
  const FunctionName = resourceName(identity, ["remediation"]);
  const QueueName = resourceName(identity, ["remediation-dlq"]);
  return [
    graph({
      title: "Heartbeat",
      region,
      unit: "runs a minute",
      lines: [line("Runs", signal(metric("RemediationHeartbeat", { Keeper }, "Sum"), perMinute))],
      marks: thresholds(matching(alarms, { kind: "remediationSilent" })),
    }),
    graph({
      title: "Failures",
      region,
      unit: "failures a minute",
      lines: [
        line("Whole runs", signal(metric("Errors", { FunctionName }, "Sum"), perMinute)),
        line("Steps", signal(metric("RemediationFailures", { Keeper }, "Sum"), perMinute)),
      ],
      marks: thresholds(matching(alarms, { kind: "remediationFailing" })),
    }),
    graph({
      title: "Raised floors",
      region,
      unit: "leases",
      lines: [line("Leases", metric("RemediationLeases", { Keeper }, "Maximum"))],
    }),
    graph({
      title: "Dead letters",
      region,
      unit: "messages",
      lines: [line("Waiting", signal(metric("ApproximateNumberOfMessagesVisible", { QueueName }, "Maximum"), filled))],
      marks: thresholds(matching(alarms, { kind: "deadLetters" })),
    }),
  ];
}

function canaryGraphs({ identity, region }: KeeperContext, alarms: AlarmDefinition[]): Widget[] {
  const Keeper = keeperId(identity);
  return [
    graph({
      title: "Canary result",
      region,
      unit: "1 is success",
      lines: [line("Success", metric("CanarySuccess", { Keeper }, "Minimum"))],
      marks: thresholds(matching(alarms, { kind: "canaryFailing" })),
    }),
    graph({
      title: "Canary read time",
      region,
      unit: "ms",
      lines: [line("Slower profile", metric("CanaryLatency", { Keeper }, "Maximum"))],
    }),
  ];
}

function accountGraphs({ region }: KeeperContext, alarms: AlarmDefinition[]): Widget[] {
  const quotas = SIDES.map((side) =>
    graph({
      title: `Provisioned ${side}s against quotas (account-wide)`,
      region,
      unit: "%",
      lines: [
        line("All tables", metric(`AccountProvisioned${SIDE_WORD[side]}CapacityUtilization`, {}, "Maximum")),
        line("Largest table", metric(`MaxProvisionedTable${SIDE_WORD[side]}CapacityUtilization`, {}, "Maximum")),
      ],
      marks: thresholds(matching(alarms, { kind: "accountQuota", side })),
    }),
  );
  return [...quotas, userErrorGraph(region)];
}

function links(tables: TableContext[]): Widget {
  const texts = tables.map(
    ({ keeper, key, region }) => `[${code(shortened(key))}](${dashboardUrl(region, tableDashboardName(keeper, key))})`,
  );
  return banner(`**Dashboards:** ${texts.join(" · ")}`, Math.ceil(tables.length / 10));
}

/** One page of the overview, for up to `OVERVIEW_TABLES_PER_PAGE` tables. */
export function overviewDashboard(keeper: KeeperContext, given: TableContext[], account: Account): DashboardBody {
  const tables = given.toSorted((a, b) => (a.key < b.key ? -1 : 1));
  const hasCanary = tables.some(({ spec }) => spec.collection);
  const alarms = [...keeperAlarms(keeper), ...(hasCanary ? canaryAlarms(keeper) : [])];
  const health = tables.flatMap((table) => tableAlarms(table).filter(isHealth));
  const members = tables.flatMap((table) => membersOf(table, shortened(table.key)));
  const size = { account, height: Math.max(4, Math.ceil(tables.length / 8)) };
  const ofTables = (): Widget[] => [
    links(tables),
    ...section("Tables", sharedCapacityGraphs(members, keeper.region, OVERVIEW_TABLES_PER_PAGE)),
  ];
  return layOut([
    ...alarmList({ title: "Are the tables healthy?", alarms: health, width: 12, ...size }),
    ...alarmList({ title: "Is the monitoring healthy?", alarms, width: 12, ...size }),
    ...(tables.length > 0 ? ofTables() : []),
    ...section("Remediation", remediationGraphs(keeper, alarms)),
    ...section("Canary", hasCanary ? canaryGraphs(keeper, alarms) : []),
    ...section("Account", accountGraphs(keeper, alarms)),
    ...runbookSection(KEEPER_RUNBOOKS),
  ]);
}
