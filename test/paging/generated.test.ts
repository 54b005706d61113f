import { expect, test } from "vitest";
import { runs } from "../support/runs";
import { RULES, responderWithout, sourceWithout } from "./rules";
import { judged, messagesOf, pagingTables } from "./stack";

// `npm run bench -- paging` plays other seeds, and takes out every rule.

const SEEDS = Array.from({ length: runs(15, 99) }, (_, i) => i + 1);

test("generated stacks are told of every level in time, and of nothing else", async () => {
  const [problems, checked] = [[], new Set()];
  for (const seed of SEEDS) {
    const verdict = await judged(seed);
    problems.push(...verdict.problems.map((problem) => ({ seed, ...problem })));
    for (const name of Object.keys(verdict.counts)) checked.add(name);
  }
  expect(problems).toEqual([]);
  const promises = [
    "minutes that had to be told",
    "pages that had to be closed",
    "reasons checked",
    "tickets that were owed",
  ];
  expect([...checked]).toEqual(expect.arrayContaining(promises));
}, 180_000);

test("each rule can still be taken out of the source", () => {
  for (const rule of Object.keys(RULES)) expect(() => sourceWithout(rule)).not.toThrow();
});

test.each(Object.keys(RULES).slice(3, runs(4, 5)))("some are not, without %s", async (rule) => {
  const responder = await responderWithout(rule);
  for (const seed of SEEDS) if ((await judged(seed, responder)).problems.length > 0) return;
  expect.unreachable();
});

test("a forgotten outage of six hours ago does not count again when metrics are late", async () => {
  const { feeds } = await pagingTables();
  const steps = [
    { minute: 0, reads: 200 },
    { minute: 3, forMinutes: 4, errorPercent: 100 },
    { minute: 351, forMinutes: 2, errorPercent: 4 },
  ];
  const { pages } = await messagesOf(feeds, 380, steps, { assume: { namespaceDelayMinutes: { "AWS/DynamoDB": 14 } } });
  expect(pages.filter(({ minute }) => minute > 60)).toEqual([]);
  expect(pages.length).toBeGreaterThan(0);
});

test("a raise that a page and its recovery have named is not a ticket afterwards", async () => {
  const { sized } = await pagingTables();
  const steps = [
    { minute: 0, writes: 476, writeUnits: 2 },
    { minute: 7, forMinutes: 18, writes: 0 },
  ];
  const { pages, recoveries, tickets } = await messagesOf(sized, 60, steps);
  expect([pages.length, recoveries.length]).toEqual([1, 1]);
  expect(tickets.filter(({ minute }) => minute >= recoveries[0].minute)).toEqual([]);
});

// Each of these was once told wrongly.
test.each([
  [202_839, "a shortage that returns after its recovery, and that a raise cures"],
  [202_853, "a table's throttled reads beside a busier index"],
  [301_248, "throttled reads of large items, while every other call fails"],
  [501_781, "a raise that has ended before its page goes out"],
])("seed %d: %s", async (seed) => {
  expect((await judged(seed)).problems).toEqual([]);
});
