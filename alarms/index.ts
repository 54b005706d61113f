import type { KeeperContext, TableContext } from "../model/context";
import { keeperId, overviewDashboardName, tableDashboardName } from "../model/names";
import { CANARY_ROWS, probe } from "./canary";
import { CAPACITY_ROWS } from "./capacity";
import { COLLECTION_ROWS } from "./collection";
import { pagingComposites } from "./composites";
import type { AlarmDefinition, MetricAlarmDefinition } from "./definition";
import { systemErrors } from "./errors";
import { type RegionalTable, replicationLag, STREAM_ROWS, ttlDeletions } from "./features";
import { type DeployedKeeper, KEEPER_ROWS, remediationSilent } from "./keeper";
import { LATENCY_ROWS } from "./latency";
import { dashboardUrl } from "./links";
import { PATTERN_ROWS } from "./patterns";
import { type AlarmRow, type AlarmScope, layerAt, type Runbook, shortened } from "./row";

export { remediationSilentName } from "./composites";

const EVERY_REGION: AlarmRow<RegionalTable>[] = [
  ...CAPACITY_ROWS,
  ...LATENCY_ROWS,
  systemErrors,
  ...COLLECTION_ROWS,
  replicationLag,
];
const HOME_ONLY: AlarmRow<RegionalTable>[] = [probe, ttlDeletions, ...STREAM_ROWS, ...PATTERN_ROWS];

export const TABLE_RUNBOOKS: Runbook[] = [...EVERY_REGION, ...HOME_ONLY];
export const KEEPER_RUNBOOKS: Runbook[] = [...KEEPER_ROWS, ...CANARY_ROWS];
export const ALARM_KINDS: string[] = [...TABLE_RUNBOOKS, ...KEEPER_RUNBOOKS].map(({ kind }) => kind);

/** The home region's name may not be known when ids are drawn up. */
const HOME = "home";

/** Where a table's alarms live, in its home region or in a replica's. */
export function tableScope(table: TableContext, replica?: string): AlarmScope {
  const settings = table.spec.alarms;
  return {
    keeper: table.keeper,
    region: replica ?? table.region,
    owner: [table.key],
    idPrefix: replica ? ["region", replica] : [],
    about: `Table ${shortened(table.tableName)}${replica ? ` in ${replica}` : ""}`,
    runbookUrl: dashboardUrl(table.region, tableDashboardName(table.keeper, table.key)),
    settings: [settings, layerAt(settings, "regions", replica) ?? {}],
    pagesDirectly: false,
  };
}

/** Every alarm of a table: the home region's, then each replica's. A composite follows its children. */
export function tableAlarms(table: TableContext): AlarmDefinition[] {
  const regions = [
    { name: HOME, region: table.region },
    ...table.spec.replicas.map(({ region }) => ({ name: region, region })),
  ];
  return regions.flatMap((here, position) => {
    const isHome = position === 0;
    const scope = tableScope(table, isHome ? undefined : here.region);
    const regional = { ...table, peers: regions.filter((other) => other !== here) };
    const alarms = (isHome ? [...EVERY_REGION, ...HOME_ONLY] : EVERY_REGION).flatMap((row) =>
      row.define(regional, scope),
    );
    return [...alarms, ...pagingComposites(alarms, scope, isHome)];
  });
}

function keeperScope({ identity, region, alarms }: KeeperContext): AlarmScope {
  return {
    keeper: identity,
    region,
    owner: [],
    idPrefix: [],
    about: `Keeper ${keeperId(identity)}`,
    runbookUrl: dashboardUrl(region, overviewDashboardName(identity)),
    settings: [alarms],
    pagesDirectly: true,
  };
}

/** `deployedAt` is the remediation function's `lastModified`. Its silence counts from five minutes later. */
export function keeperAlarms(keeper: KeeperContext, deployedAt?: string): MetricAlarmDefinition[] {
  const deployed: DeployedKeeper = { ...keeper, deployedAt };
  const scope = keeperScope(keeper);
  const alarms = KEEPER_ROWS.flatMap((row) => row.define(deployed, scope));
  if (alarms.some(({ kind }) => kind === remediationSilent.kind)) return alarms;
  // Tables' pages fall back on this alarm, so switching it off only stops it from notifying.
  const muted = remediationSilent.define(deployed, { ...scope, settings: [] });
  return [...muted.map((alarm) => ({ ...alarm, notifies: false })), ...alarms];
}

/** `deployedAt` is the canary function's `lastModified`. Its silence counts from five minutes later. */
export function canaryAlarms(keeper: KeeperContext, deployedAt?: string): MetricAlarmDefinition[] {
  return CANARY_ROWS.flatMap((row) => row.define({ ...keeper, deployedAt }, keeperScope(keeper)));
}
