import { beforeAll, expect, test } from "vitest";
import { responderWithout, verdictOn } from "./generated-incidents";
import { pagingTables } from "./stack";

// `npm run bench -- paging` plays 2,000 of these.

let tables;
beforeAll(async () => {
  tables = await pagingTables();
});

test("30 generated incidents page on time, and only for harm", async () => {
  const verdicts = [];
  for (let seed = 1; seed <= 30; seed++) verdicts.push(await verdictOn(tables, seed));
  expect(verdicts.flatMap(({ seed, problems }) => problems.map((problem) => `seed ${seed}: ${problem}`))).toEqual([]);
  for (const kind of ["isDue", "isHarmless", "isOneRecurring"]) {
    expect(verdicts.filter((verdict) => verdict[kind]).length, kind).toBeGreaterThan(3);
  }
});

test.each([394, 495, 1155, 1446])(
  "incident %i, a few bad requests a minute on a quiet table, pages on time",
  async (seed) => {
    expect(await verdictOn(tables, seed)).toMatchObject({ isDue: true, problems: [] });
  },
);

test.each([
  ["the slow windows", "missed or late: slow line"],
  ["the rule for a new cause", "a cause went unnamed"],
])("some do not without %s", async (rule, problem) => {
  const responder = await responderWithout(rule);
  let seed = 1;
  while (seed <= 30 && !(await verdictOn(tables, seed, responder)).problems.includes(problem)) seed++;
  expect(seed).toBeLessThanOrEqual(30);
});
