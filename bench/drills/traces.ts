import { readdirSync } from "node:fs";
import { join, parse } from "node:path";
import { DAY_MINUTES, DAY_MS, MINUTE_MS } from "../../model/time";
import { figure } from "../../model/words";
import { columns } from "../../tools/cli/columns";
import { trafficSteps } from "../../tools/drills/traffic-steps";
import { tableCalled } from "../../tools/plan/stack/planned-table";
import { readTraffic } from "../../tools/simulator/traffic/recorded-traffic";
import { compared, metricsUsd, nameOf, percent, pooledCost, SUMMARY_HEADING, summaryRow, times } from "./figures";

/** How a series is played: for how many days, scaled to what mean of reads a second, cut where, and on which table. */
export const COARSE = { days: 14, meanReads: 300, mostReads: 4000, tableKey: "traced" };
const BY_THE_MINUTE = { days: 7, meanReads: 500, mostReads: 10_000, tableKey: "periodic" };

/** Points a minute apart are held, and coarser ones are ramped. */
function drillOf(file, method) {
  const recorded = readTraffic({ file }, "read");
  const { days, meanReads, mostReads, tableKey } = method ?? (recorded.periodMs > MINUTE_MS ? COARSE : BY_THE_MINUTE);
  const startMs = Math.floor(recorded.points[0].atMs / MINUTE_MS) * MINUTE_MS;
  const points = recorded.points.filter(({ atMs }) => atMs < startMs + days * DAY_MS);
  const mean = points.reduce((sum, { perSecond }) => sum + perSecond, 0) / points.length;
  const load = (rate) => ({ reads: Math.min(mostReads, (rate * meanReads) / mean) });
  const endMs = points.at(-1).atMs + recorded.periodMs;
  return {
    name: parse(file).name,
    tableKey,
    startMs,
    minutes: Math.min(days * DAY_MINUTES, Math.ceil((endMs - startMs) / MINUTE_MS)),
    steps: trafficSteps({ ...recorded, points }, startMs, load),
    expect: {},
  };
}

export function traceDrills(folder, method = undefined) {
  const files = readdirSync(folder).filter((name) => /\.(csv|json)$/i.test(name));
  if (files.length === 0) throw new Error(`${folder} holds no .csv or .json file.`);
  return files.sort().map((name) => drillOf(join(folder, name), method));
}

function traceRow(result) {
  const { drill, autoScaling, lowerTarget, onDemand, ours } = result;
  const cost = (other) => times(other.costUsd / autoScaling.costUsd);
  const isMatched = lowerTarget?.failedRequests <= ours.failedRequests + 0.5;
  return [
    drill.name,
    figure(Math.round(autoScaling.failedRequests)),
    percent(result.failed),
    times(result.cost),
    lowerTarget ? (isMatched ? `${lowerTarget.targetPercent}% at ${cost(lowerTarget)}` : "none does") : "-",
    cost(onDemand),
    ...[result.raises, result.pages, result.tickets].map(String),
    `$${times(metricsUsd([result]))}`,
  ];
}

/** From what bill for capacity the saving against on-demand covers what remediation itself costs. */
function printBreakEven(results, { keeperUsd, tableUsd }) {
  const saved = pooledCost(results, "onDemand") - pooledCost(results);
  const eachUsd = tableUsd + metricsUsd(results);
  const billFor = (usd) => (saved > 0 ? `$${Math.ceil(usd / saved)} a month` : "no size");
  console.log(
    `  Remediation costs $${times(keeperUsd)} a month for a Keeper, and $${times(eachUsd)} for each table. Against on-demand ` +
      `it pays from a bill for capacity of ${billFor(keeperUsd + eachUsd)} for the first table, and ${billFor(eachUsd)} for each further one.\n`,
  );
}

export async function traces(tables, drills, assumptions, ownCost) {
  console.log(`Real traces, against auto scaling alone (targets: pooled failures at most 20%, each cost at most 1.1)`);
  const results = [];
  for (const drill of drills) results.push(await compared(tableCalled(tables, drill.tableKey), drill, "all"));
  const heading = [
    "trace",
    "it failed",
    "failed",
    "cost",
    "target that fails as few",
    "on-demand",
    "raises",
    "pages",
    "tickets",
    "metrics a month",
  ];
  console.log(`${columns([heading, ...results.map(traceRow)]).join("\n")}\n`);

  const rows = [SUMMARY_HEADING, summaryRow(nameOf({}), results)];
  const held = {
    name: "points held, not ramped",
    change: ({ steps }) => ({
      steps: steps.map(({ minute, rampMinutes, ...step }) => ({ ...step, minute: minute + rampMinutes })),
    }),
  };
  const variants = assumptions.map((assume) => ({ name: nameOf(assume), change: () => ({ assume }) }));
  for (const { name, change } of variants.length > 0 ? [...variants, held] : []) {
    const others = [];
    for (const drill of drills)
      others.push(await compared(tableCalled(tables, drill.tableKey), { ...drill, ...change(drill) }));
    rows.push(summaryRow(name, others));
  }
  console.log(columns(rows).join("\n"));
  printBreakEven(results, ownCost);
}
