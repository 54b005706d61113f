import { join } from "node:path";
import { comparisonLines } from "../../cli/drill-text";
import { runProgram } from "../../plan/program";
import { plannedTables, tableCalled } from "../../plan/stack/planned-table";
import { BUILT_INS, sizedFor } from "../../rehearsal/drill/built-in";
import { ordinaryDay } from "../../rehearsal/drill/built-in/quiet";
import { tenfoldSpike, tenfoldWriteSpike } from "../../rehearsal/drill/built-in/shortages";
import { runDrill } from "../../rehearsal/drill/run-drill";

const ASSUMPTIONS = [
  {},
  { metricDelayMinutes: 0 },
  { metricDelayMinutes: 2 },
  { metricDelayMinutes: 3 },
  { updateSeconds: 10 },
  { updateSeconds: 300 },
  { burstSeconds: 0 },
  { attempts: 10 },
];

async function simulatedDay(table) {
  const { drill } = sizedFor(ordinaryDay, table);
  const seconds = [];
  const cpuBefore = process.cpuUsage();
  for (let i = 0; i < 5; i++) {
    const startedMs = performance.now();
    await runDrill(table, drill);
    seconds.push((performance.now() - startedMs) / 1000);
  }
  const { user, system } = process.cpuUsage(cpuBefore);
  const cpu = `${((user + system) / 5e6).toFixed(2)} s of CPU a run`;
  const median = seconds.toSorted((a, b) => a - b)[2];
  console.log(`A simulated day of one table, one index and ${table.alarms.length} alarms (target: under 5 s)`);
  console.log(`    first run ${seconds[0].toFixed(2)} s, median of 5 ${median.toFixed(2)} s, ${cpu}\n`);
}

async function detection(tables) {
  console.log("Simulated time to each alarm, and pages sent");
  for (const builtIn of BUILT_INS) {
    const sized = tables.map((table) => ({ table, ...sizedFor(builtIn, table) })).find(({ drill }) => drill);
    if (!sized) continue;
    const { checks, outcome, passed } = await runDrill(sized.table, sized.drill);
    const firings = checks.filter(({ expected }) => expected.includes(" fires within "));
    const times = firings.map(({ expected, found }) => `${expected.split(" ")[0].split("/").at(-1)} ${found}`);
    const pages = outcome.recording.timeline.filter(({ type }) => type === "page").length;
    console.log(`    ${passed ? "PASS" : "FAIL"}  ${builtIn.name.padEnd(22)}pages ${pages}  ${times.join(", ")}`);
  }
}

async function spikes(table) {
  for (const builtIn of [tenfoldSpike, tenfoldWriteSpike]) {
    console.log(`\n${builtIn.name}`);
    console.log(comparisonLines(await runDrill(table, sizedFor(builtIn, table).drill)).join("\n"));
  }
  console.log("\ntenfold-spike under other assumptions: throttled requests as a share of each baseline's");
  for (const assume of ASSUMPTIONS) {
    const { outcome, baselines } = await runDrill(table, { ...sizedFor(tenfoldSpike, table).drill, assume });
    const share = (other) => `${Math.round((100 * outcome.throttledRequests) / other.throttledRequests)}%`.padStart(4);
    const shares = `${share(baselines.autoScaling)} of auto scaling alone, ${share(baselines.flatStep)} of the flat step`;
    console.log(`    ${JSON.stringify(assume).padEnd(28)}${shares}`);
  }
}

async function main() {
  const tables = plannedTables(await runProgram({ cwd: join(__dirname, "..", ".."), stack: "prod" }));
  const [progress, feeds] = ["watch-progress", "feeds"].map((key) => tableCalled(tables, key));
  await simulatedDay(progress);
  await detection([progress, feeds]);
  await spikes(progress);
}

main();
