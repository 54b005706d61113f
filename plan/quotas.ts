import { figure } from "../cli/columns";
import { capacityHolders, SIDES } from "../model/scalable";
import { isInsightsQuery, type PlannedAlarm } from "./cost/monitoring";
import { inputsOf, type PlannedTable, plannedStack, provisionedBounds } from "./cost/planned-stack";
import type { PlannedResource } from "./planned-resource";

/** AWS's defaults, for reads and for writes alike, in each region. */
export const DEFAULT_QUOTAS = { tableUnits: 40_000, accountProvisionedUnits: 80_000, insightsAlarms: 200 };

const ASK = "Ask for more in Service Quotas, unless you already have.";

function tableWarnings(table: PlannedTable): string[] {
  const { key, spec } = table.context;
  const limits = [
    ...provisionedBounds(table).map(({ index, side, max }) => ({ index, side, units: max, what: "may scale to" })),
    ...capacityHolders(spec).flatMap(({ index, maxThroughput }) =>
      SIDES.map((side) => ({ index, side, units: maxThroughput?.[side] ?? 0, what: "has an on-demand maximum of" })),
    ),
    ...["Table", "GlobalSecondaryIndex"]
      .flatMap((className) =>
        inputsOf<{ indexName?: string; warmThroughput?: Record<string, number> }>(table.resources, className),
      )
      .flatMap(({ indexName: index, warmThroughput }) =>
        SIDES.map((side) => ({
          index,
          side,
          units: warmThroughput?.[`${side}UnitsPerSecond`] ?? 0,
          what: "is warmed to",
        })),
      ),
  ];
  return limits
    .filter(({ units }) => units > DEFAULT_QUOTAS.tableUnits)
    .map(
      ({ index, side, units, what }) =>
        `${index ? `Index ${index} of table` : "Table"} ${key} ${what} ${figure(units)} ${side} units, past AWS's ` +
        `default quota of ${figure(DEFAULT_QUOTAS.tableUnits)} for one table or index. ${ASK}`,
    );
}

function regionWarnings(region: string, tables: PlannedTable[]): string[] {
  const { accountProvisionedUnits: quota, insightsAlarms } = DEFAULT_QUOTAS;
  const bounds = tables.flatMap(provisionedBounds);
  const capacity = SIDES.flatMap((side) => {
    const total = (end: "min" | "max"): number =>
      bounds.filter((one) => one.side === side).reduce((units, one) => units + one[end], 0);
    if (total("max") <= quota) return [];
    const [end, outcome] =
      total("min") > quota
        ? (["min", "the deploy would fail"] as const)
        : (["max", "scaling would stop early"] as const);
    return (
      `At their ${end}, the tables in ${region} take ${figure(total(end))} provisioned ${side} units. AWS's default ` +
      `quota for an account is ${figure(quota)}, so ${outcome}. ${ASK}`
    );
  });
  const queries = tables
    .flatMap(({ resources }) => inputsOf<PlannedAlarm>(resources, "MetricAlarm"))
    .filter(({ metricQueries }) => metricQueries?.some(isInsightsQuery)).length;
  const tooMany =
    `${queries} Kinesis alarms in ${region} use Metrics Insights, and AWS allows ${insightsAlarms} in an account. ` +
    "Switch some off.";
  return [...capacity, ...(queries > insightsAlarms ? [tooMany] : [])];
}

/** What in a program passes AWS's default quotas. Other stacks in the account use the same quotas, unseen. */
export function quotaWarnings(resources: PlannedResource[]): string[] {
  const { tables } = plannedStack(resources);
  const regions = new Set(tables.map(({ context }) => context.region));
  return [
    ...tables.flatMap(tableWarnings),
    ...[...regions].flatMap((region) =>
      regionWarnings(
        region,
        tables.filter(({ context }) => context.region === region),
      ),
    ),
  ];
}
