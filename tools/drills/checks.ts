import { withoutRunbooks } from "../../alarms/runbook";
import { MINUTE_MS } from "../../model/time";
import { countWords } from "../../model/words";
import type { PlannedTable } from "../plan/stack/planned-table";
import { capacityWords } from "../simulator/dynamodb/scaled-table";
import { clock } from "../simulator/recording";
import { firingChecks, silenceCheck } from "./alarm-checks";
import type { Baselines } from "./baselines";
import type { Check } from "./drill";
import type { Expectations, ExpectedRange } from "./drill-schema";
import type { DrillOutcome, Totals } from "./play";

function inRange(noun: string, range: ExpectedRange | undefined, value: number): Check[] {
  if (range === undefined) return [];
  const { min = 0, max = Infinity } = typeof range === "number" ? { min: range, max: range } : range;
  const bounds = [min > 0 && `at least ${countWords(min)}`, max < Infinity && `at most ${countWords(max)}`].filter(
    Boolean,
  );
  const expected = `${noun}: ${min === max ? countWords(min) : bounds.join(" and ")}`;
  const holds = value >= min && value <= max;
  return [{ holds, expected, found: holds && min === max ? undefined : countWords(value) }];
}

function messageChecks(expect: Expectations, { recording: { timeline } }: DrillOutcome): Check[] {
  const sent = (type: string): number => timeline.filter((one) => one.type === type).length;
  const texts = timeline.flatMap((one) =>
    "body" in one ? `${one.text}\n${withoutRunbooks(one.body)}`.toLowerCase() : [],
  );
  return [
    ...inRange("pages", expect.pages, sent("page")),
    ...inRange("tickets", expect.tickets, sent("ticket")),
    ...inRange("recoveries", expect.recoveries, sent("recovery")),
    ...(expect.says ?? []).map((words) => ({
      holds: texts.some((text) => text.includes(words.toLowerCase())),
      expected: `a message says "${words}"`,
    })),
  ];
}

function raiseChecks({ settings, context }: PlannedTable, expect: Expectations, outcome: DrillOutcome): Check[] {
  const raises = outcome.floorChanges.filter(({ from, to }) => to > from);
  const why = settings.dryRun || !context.spec.remediation ? ", since remediation is turned off" : "";
  const names = (capacities: Parameters<typeof capacityWords>[0][]): string =>
    [...new Set(capacities.map(capacityWords))].sort().join(", ");
  const steps = raises.map(
    (raise) => `${capacityWords(raise)} from ${countWords(raise.from)} to ${countWords(raise.to)}`,
  );
  const found = steps.join(", ") || `none${why}`;
  const raised = (wanted: string): Check => ({
    holds: wanted === names(raises),
    expected: `only ${wanted} is raised`,
    found,
  });
  return [
    ...(expect.raised ? [raised(names(expect.raised))] : []),
    ...inRange("raises", expect.raises, raises.length).map((check) => (check.holds ? check : { ...check, found })),
  ];
}

function remediationChecks(expect: Expectations, outcome: DrillOutcome): Check[] {
  const { floorsLeft, remediationFailures } = outcome;
  const restored = {
    holds: (floorsLeft.length === 0) === expect.floorsRestored,
    expected: expect.floorsRestored
      ? "every auto scaling minimum and maximum is back at the end"
      : "an auto scaling minimum is still raised at the end",
    found: floorsLeft.length > 0 ? `not back: ${floorsLeft.join(", ")}` : undefined,
  };
  return [
    ...(expect.floorsRestored === undefined ? [] : [restored]),
    ...inRange("segments at the end", expect.segments, outcome.segments ?? 0),
    ...remediationFailures.map((found) => ({ holds: false, expected: "remediation runs without error", found })),
  ];
}

function throttlingChecks({ throttlingEndsBy, failedRequests }: Expectations, outcome: DrillOutcome): Check[] {
  const endedMs = outcome.lastMs && outcome.lastMs + 1000 - outcome.recording.startMs;
  const ends = (minute: number): Check => ({
    holds: (endedMs ?? 0) <= minute * MINUTE_MS,
    expected: `throttling ends by minute ${minute}`,
    found: endedMs === undefined ? "there was none" : `it went on until ${clock(endedMs)}`,
  });
  return [
    ...(throttlingEndsBy === undefined ? [] : [ends(throttlingEndsBy)]),
    ...inRange("failed requests", failedRequests, Math.ceil(outcome.failedRequests)),
  ];
}

function baselineChecks(
  table: PlannedTable,
  { failedPercent }: Expectations,
  outcome: Totals,
  { autoScaling, flatStep }: Baselines,
): Check[] {
  const share = (other: Totals): string =>
    other.throttledRequests > 0
      ? `${countWords((100 * outcome.throttledRequests) / other.throttledRequests)}%`
      : "it has none";
  // An on-demand table has no auto scaling to be worse than.
  const [failed, without] = [outcome, table.context.spec.capacity ? autoScaling : outcome].map(({ failedRequests }) =>
    Math.round(failedRequests),
  );
  const checks = inRange(
    "failed requests, in percent of those without remediation",
    failedPercent,
    failed ? (100 * failed) / (without ?? 0) : 0,
  );
  if (!flatStep) return checks;
  return [
    ...checks,
    {
      holds: outcome.throttledRequests <= autoScaling.throttledRequests / 2,
      expected: "at most half the throttled requests of auto scaling alone",
      found: share(autoScaling),
    },
    {
      holds: outcome.throttledRequests < flatStep.throttledRequests,
      expected: "fewer throttled requests than a flat 20% step",
      found: share(flatStep),
    },
  ];
}

export function checksOf(
  table: PlannedTable,
  expect: Expectations,
  outcome: DrillOutcome,
  baselines: Baselines,
): Check[] {
  return [
    ...(expect.fires ?? []).flatMap((firing) => firingChecks(table, firing, outcome)),
    ...(expect.neverFires ?? []).map((choice) => silenceCheck(table, choice, outcome)),
    ...messageChecks(expect, outcome),
    ...raiseChecks(table, expect, outcome),
    ...remediationChecks(expect, outcome),
    ...throttlingChecks(expect, outcome),
    ...baselineChecks(table, expect, outcome, baselines),
  ];
}
