import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HOURS_PER_MONTH, onDemandCost } from "../../model/aws/prices";
import { conclude } from "../../tools/audit/conclude";
import { examineTable } from "../../tools/audit/judge-table";
import { accountFromTraffic } from "../../tools/audit/read/traffic-files";
import { plannedTableOf } from "../../tools/audit/stack";
import { columns } from "../../tools/cli/columns";
import { replay } from "../../tools/drills/baselines";

const WEEK = 7 * 1440;
const BUDGET_PERCENT = 0.1;
const ON_DEMAND = { config: { partitionKey: "pk" } };
const AT_70 = { config: { partitionKey: "pk", capacity: { read: { min: 5, max: 6000 }, write: 1 } } };

/** One week of a trace's drill. */
function weekOf(drill, week) {
  const from = week * WEEK;
  if (drill.minutes < from + WEEK / 2) throw new Error(`${drill.name} is too short. Give two weeks of traffic.`);
  const steps = drill.steps
    .map((step) => ({ ...step, minute: step.minute - from }))
    .filter(({ minute }) => minute < WEEK);
  const first = steps.findLastIndex(({ minute, rampMinutes }) => minute + rampMinutes <= 0);
  const own = steps
    .slice(Math.max(0, first))
    .map((step) =>
      step.minute < 0 ? { ...step, minute: 0, rampMinutes: Math.max(0, step.minute + step.rampMinutes) } : step,
    );
  return {
    ...drill,
    startMs: drill.startMs + from * 60_000,
    minutes: Math.min(WEEK, drill.minutes - from),
    steps: own,
  };
}

/** The week as a user would bring it: a file of units summed over each period. */
async function tableFrom({ startMs, steps }) {
  const points = steps.map(({ minute, rampMinutes, reads }) => ({ minute: minute + rampMinutes, reads }));
  const period = steps.map(({ rampMinutes }) => rampMinutes).sort((a, b) => a - b)[steps.length >> 1] || 1;
  const rows = points
    .filter(({ minute }) => minute < WEEK)
    .map(({ minute, reads }) => `${new Date(startMs + minute * 60_000).toISOString()},${reads * period * 60}`);
  const scratch = mkdtempSync(join(tmpdir(), "tablekeeper-"));
  try {
    writeFileSync(join(scratch, "reads.csv"), ["timestamp,value", ...rows].join("\n"));
    const account = accountFromTraffic({ reads: join(scratch, "reads.csv") });
    for await (const table of account.tables) return [table, account.regions[table.region]];
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** Plays a week under a choice, under auto scaling alone. */
function judged(week, { config, monitoringUsd = 0 }) {
  const table = plannedTableOf({ key: "traced", region: "us-east-1", config, mode: "tables", monitoring: "off" });
  const { failedRequests, costUsd } = replay(table, week);
  // On demand, cost is in step with the requests served.
  const onDemandUsd = replay(table, week, (capacity) => ({ ...capacity, scaling: undefined })).costUsd;
  const requests = onDemandUsd / onDemandCost("read", 1);
  const ownUsd = (monitoringUsd * week.minutes) / 60 / HOURS_PER_MONTH;
  return { config, failedPercent: (100 * failedRequests) / requests, costUsd, ownUsd, onDemandUsd };
}

const advised = (minSavingUsd) => async (first, second) => {
  const [table, region] = await tableFrom(first);
  const terms = { budgetPercent: BUDGET_PERCENT, minSavingUsd, tableCount: 1 };
  const [{ report }] = conclude([await examineTable({ table, region, readAtMs: 0, terms })], terms);
  const { config, monitoringUsd } = report.advice;
  // The traces have no writes, so the advice says nothing of them.
  const capacity = config.capacity && { ...config.capacity, write: 1 };
  return judged(second, { config: { ...config, capacity }, monitoringUsd });
};

const RULES = {
  "the audit": advised(undefined),
  "the audit, --min-saving 1": advised(1),
  "70% whenever it is cheaper": async (first, second) => {
    const { costUsd, onDemandUsd } = judged(first, AT_70);
    return judged(second, costUsd < onDemandUsd ? AT_70 : ON_DEMAND);
  },
};

function settingWords({ config: { capacity } }) {
  if (!capacity) return "on-demand";
  const { min, target, schedules } = capacity.read;
  return `min ${min} at ${target}%${schedules ? ", scheduled" : ""}`;
}

export async function advice(drills) {
  console.log("Advised from each trace's first week and judged on its second (simulated)");
  console.log(
    `Targets: six in seven fail at most ${BUDGET_PERCENT}% of requests, for at most 0.80 of on-demand's cost in all`,
  );
  const results = Object.fromEntries(Object.keys(RULES).map((name) => [name, []]));
  for (const drill of drills)
    for (const [name, rule] of Object.entries(RULES))
      results[name].push(await rule(weekOf(drill, 0), weekOf(drill, 1)));

  const cell = ({ failedPercent, costUsd, onDemandUsd }) =>
    `${failedPercent.toFixed(3)}% at ${(costUsd / onDemandUsd).toFixed(2)}`;
  const rows = drills.map(({ name }, i) => [
    name,
    settingWords(results["the audit"][i]),
    ...Object.values(results).map((all) => cell(all[i])),
  ]);
  console.log(`${columns([["trace", "advice", ...Object.keys(RULES)], ...rows], 2).join("\n")}\n`);

  const summary = Object.entries(results).map(([name, all]) => {
    const sum = (key) => all.reduce((total, one) => total + one[key], 0);
    const ratios = all.map(({ costUsd, onDemandUsd }) => costUsd / onDemandUsd);
    return [
      name,
      `${all.filter(({ failedPercent }) => failedPercent <= BUDGET_PERCENT).length} of ${all.length}`,
      `${Math.max(...all.map(({ failedPercent }) => failedPercent)).toFixed(2)}%`,
      (sum("costUsd") / sum("onDemandUsd")).toFixed(2),
      `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`,
      sum("ownUsd") > 0 ? ((sum("costUsd") + sum("ownUsd")) / sum("onDemandUsd")).toFixed(2) : "-",
    ];
  });
  const heading = ["rule", "within the budget", "worst", "capacity against on-demand", "range", "with needed alarms"];
  console.log(`${columns([heading, ...summary]).join("\n")}\n`);
}
