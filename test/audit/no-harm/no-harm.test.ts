import { expect, test } from "vitest";
import { runs } from "../../support/runs";
import { checkAccount } from "./check";

// `npm run bench -- audit --only no-harm` does the same for 1,000 tables, with up to 15 months each.
const SEEDS = Array.from({ length: runs(1, 8) }, (_, i) => i + 1);

test.each(SEEDS)("the advice harms no table of generated account %i, and saves what it claims", (seed) => {
  const { results } = checkAccount(seed, { tableCount: 8, days: [35, 70] });
  expect(results.flatMap(({ table, faults }) => faults.map((fault) => `${table.name}: ${fault}`))).toEqual([]);
  expect(results.some(({ advice }) => advice.changes.length > 0)).toBe(true);
});

// Each has a change that saves almost nothing, where a small error once made the claim over 10% too high.
test.each([8076, 7092].slice(0, runs(1, 2)))("the saving in generated account %i is not overstated", (seed) => {
  const { results } = checkAccount(seed, { tableCount: 10, days: [45, 454] });
  expect(results.flatMap(({ faults }) => faults)).toEqual([]);
});
