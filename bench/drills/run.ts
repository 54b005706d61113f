import { join } from "node:path";
import { Command, Option } from "commander";
import { PRICES } from "../../model/aws/prices";
import { BUILT_INS, sizedFor } from "../../tools/drills/built-in";
import { runDrill } from "../../tools/drills/run-drill";
import { monthlyCost } from "../../tools/plan/cost";
import { runProgram } from "../../tools/plan/program";
import { plannedTables, tableCalled } from "../../tools/plan/stack/planned-table";
import { sortFolders } from "../older-build";
import { ASSUMPTIONS } from "./figures";
import { periodic } from "./periodic";
import { speed } from "./speed";
import { spikes } from "./spikes";
import { traceDrills, traces } from "./traces";

const PARTS = ["alarms", "spikes", "traces", "periodic", "speed"];
const cwd = join(__dirname, "..", "..");

async function alarms(tables) {
  console.log("Simulated time to each alarm, and pages sent");
  for (const builtIn of BUILT_INS) {
    const sized = tables.map((table) => ({ table, ...sizedFor(builtIn, table) })).find(({ drill }) => drill);
    if (!sized) continue;
    const { checks, outcome, passed } = await runDrill(sized.table, sized.drill);
    const firings = checks.filter(({ expected }) => expected.includes(" fires within "));
    const times = firings.map(({ expected, found }) => `${expected.split(" ")[0].split("/").at(-1)} ${found}`);
    const pages = outcome.recording.timeline.filter(({ type }) => type === "page").length;
    console.log(`  ${passed ? "PASS" : "FAIL"}  ${builtIn.name.padEnd(22)}pages ${pages}  ${times.join(", ")}`);
  }
  console.log();
}

/** The function, and what a provisioned table has beyond an on-demand one: the alarms of auto scaling, and two for surges. */
function ownCost(resources) {
  const { remediation, tables } = monthlyCost(resources);
  const scalingUsd = Math.max(...tables.map(({ scalingAlarms }) => scalingAlarms));
  return { keeperUsd: remediation, tableUsd: scalingUsd + 2 * PRICES.alarmMetricMonth };
}

async function main(folders, { only = PARTS, quick, ...counts }) {
  const { older, traffic } = sortFolders(folders);
  const drills = traffic.map((folder) => traceDrills(folder));
  const assumptions = quick ? [] : ASSUMPTIONS;
  const tables = plannedTables(await runProgram({ cwd, stack: "prod" }));
  const [progress, feeds] = ["watch-progress", "feeds"].map((key) => tableCalled(tables, key));

  if (only.includes("alarms")) await alarms([progress, feeds]);
  if (only.includes("spikes")) await spikes(progress, assumptions);
  const resources = await runProgram({ cwd, stack: "prod", configFile: join(__dirname, "stack.yaml") });
  const own = plannedTables(resources);
  for (const ofFolder of only.includes("traces") ? drills : [])
    await traces(own, ofFolder, assumptions, ownCost(resources));
  if (only.includes("periodic")) await periodic(tableCalled(own, "periodic"), counts);
  if (only.includes("speed")) speed(older, drills[0]?.[0]);
}

new Command("npm run bench -- drills")
  .argument("[folders...]", "folders of traffic files, and the folder of an older build to time this one against")
  .addOption(new Option("--only <parts...>", "run only these parts").choices(PARTS))
  .option("--quick", "keep to the model's default assumptions")
  .option("--loads <count>", "how many periodic loads to generate", Number, 300)
  .option("--daily-jobs <count>", "how many daily jobs to generate", Number, 30)
  .option("--seed <number>", "the first seed of both", Number, 9001)
  .action(main)
  .parseAsync();
