import { MUTATIONS, responderWithout, verdictOn } from "../../test/paging/generated-incidents";
import { pagingTables } from "../../test/paging/stack";

const [count = 2000, first = 1] = process.argv.slice(2).map(Number);

async function judge(title, tables, incidents, responder = undefined) {
  const verdicts = [];
  for (let seed = first; seed < first + incidents; seed++) {
    const { outcome: _, ...verdict } = await verdictOn(tables, seed, responder);
    verdicts.push(verdict);
    if (!responder && verdict.problems.length > 0) console.error(`seed ${seed}: ${verdict.problems.join("; ")}`);
  }
  const recurring = verdicts.filter(({ isOneRecurring }) => isOneRecurring);
  const number = (test) => verdicts.filter(test).length;
  console.log(`${title}: ${incidents} simulated incidents, seeds from ${first}`);
  console.log(`    ${number((one) => one.isDue)} called for a page, and ${number((one) => one.isHarmless)} for none`);
  console.log(
    `    ${recurring.length} were one recurring fault, with at most ${Math.max(...recurring.map((one) => one.mostIn3Hours))} pages in three hours`,
  );
  console.log(`    ${number((one) => one.problems.length > 0)} were paged wrongly`);
  for (const problem of new Set(verdicts.flatMap(({ problems }) => problems))) {
    const seeds = verdicts.filter(({ problems }) => problems.includes(problem)).map(({ seed }) => seed);
    console.log(`        ${problem}: ${seeds.length}, such as seed ${seeds.slice(0, 8).join(", ")}`);
  }
  return verdicts.every(({ problems }) => problems.length === 0);
}

async function main() {
  const tables = await pagingTables();
  if (!(await judge("As built", tables, count))) process.exitCode = 1;
  for (const rule of Object.keys(MUTATIONS)) {
    await judge(`Without ${rule}`, tables, Math.ceil(count / 10), await responderWithout(rule));
  }
}

void main();
