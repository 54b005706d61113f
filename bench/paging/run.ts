import { Command } from "commander";
import { RULES, responderWithout } from "../../test/paging/rules";
import { judged } from "../../test/paging/stack";
import { columns } from "../../tools/cli/columns";

const sum = (values) => values.reduce((total, value) => total + value, 0);
const spread = (values) => {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share) => Number((sorted[Math.floor(share * (sorted.length - 1))] ?? 0).toFixed(1));
  return `median ${at(0.5)}, 95th percentile ${at(0.95)}, most ${at(1)}`;
};

async function asBuilt(seeds) {
  const verdicts = [];
  for (const seed of seeds) {
    const { outcome: _, ...verdict } = await judged(seed);
    verdicts.push(verdict);
    for (const { problem, detail } of verdict.problems.slice(0, 3))
      console.error(`seed ${seed}: ${problem} (${detail})`);
  }
  const wrong = verdicts.filter(({ problems }) => problems.length > 0);
  console.log(`${seeds.length} simulated stacks, seeds from ${seeds[0]}: ${wrong.length} were told wrongly`);
  const names = [...new Set(verdicts.flatMap(({ counts }) => Object.keys(counts)))].sort();
  console.log(
    columns(names.map((name) => [name, String(sum(verdicts.map(({ counts }) => counts[name] ?? 0)))])).join("\n"),
  );
  const delays = verdicts.flatMap((one) => one.delays);
  console.log(`  Minutes from the metrics to the message, of ${delays.length}: ${spread(delays)}`);
  const groups = {
    "noise under 0.1%": ({ shape }) => shape === "noise",
    "one lasting fault": ({ shape }) => shape === "lasting",
    "mixed faults, 1 to 5 tables": ({ shape, tables }) => shape === "mixed" && tables <= 5,
    "mixed faults, 100 tables": ({ shape, tables }) => shape === "mixed" && tables > 5,
  };
  for (const [name, test] of Object.entries(groups)) {
    const own = verdicts.filter(test);
    const inAnHour = Math.max(0, ...own.map(({ mostInAnHour }) => mostInAnHour));
    console.log(
      `  Pages in ${own.length} stacks with ${name}: ${spread(own.map(({ pages }) => pages))}; at most ${inAnHour} in an hour`,
    );
  }
  if (wrong.length > 0) process.exitCode = 1;
}

async function withoutEachRule(seeds, rules) {
  console.log("With one rule taken out: the first seed that notices");
  for (const rule of rules) {
    const responder = await responderWithout(rule);
    let found;
    for (const seed of seeds) {
      const [first] = (await judged(seed, responder)).problems;
      found = first && `seed ${seed}: ${first.problem}`;
      if (found) break;
    }
    console.log(`  ${rule.padEnd(42)}${found ?? "NONE"}`);
    if (!found) process.exitCode = 1;
  }
}

new Command("npm run bench -- paging")
  .option("--count <count>", "how many stacks", Number, 3000)
  .option("--first <seed>", "the first seed", Number, 600_001)
  .option("--only <part>", "stacks, or rules")
  .option("--rules <names...>", "take out only these", Object.keys(RULES))
  .action(async ({ count, first, only, rules }) => {
    const seeds = Array.from({ length: count }, (_, i) => first + i);
    if (only !== "rules") await asBuilt(seeds);
    if (only !== "stacks") await withoutEachRule(seeds, rules);
  })
  .parseAsync();
