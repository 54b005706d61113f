import type { Check } from "../rehearsal/drill/checks";
import type { DrillOutcome } from "../rehearsal/drill/play";
import type { DrillResult } from "../rehearsal/drill/run-drill";
import type { Recording, TimelineEntry } from "../rehearsal/recording";
import { clock } from "../rehearsal/recording";
import { countWords } from "../remediation/words";
import { columns } from "./columns";

/** A long climb or descent of auto scaling keeps its first and last steps. */
const SCALING_STEPS_KEPT = 2;

function withoutLongClimbs(timeline: TimelineEntry[]): TimelineEntry[] {
  const isAmidScaling = (i: number): boolean =>
    i >= SCALING_STEPS_KEPT &&
    i < timeline.length - SCALING_STEPS_KEPT &&
    timeline.slice(i - SCALING_STEPS_KEPT, i + SCALING_STEPS_KEPT + 1).every(({ type }) => type === "scaling");
  return timeline.flatMap((one, i) => {
    if (!isAmidScaling(i) || !(isAmidScaling(i - 1) || isAmidScaling(i + 1))) return one;
    return isAmidScaling(i - 1) ? [] : { ...one, text: "more steps follow" };
  });
}

/** What happened, a line each. With `bodies`, each page follows in full. */
export function timelineLines({ timeline, startMs }: Recording, bodies = false): string[] {
  return withoutLongClimbs(timeline).flatMap((one) => [
    `${clock(one.atMs - startMs).padStart(10)}  ${one.type.padEnd(8)}  ${one.text}`,
    ...(bodies && one.type === "page"
      ? one.body.split("\n").map((line) => `${" ".repeat(22)}| ${line}`.trimEnd())
      : []),
  ]);
}

export function checkLine({ holds, expected, found }: Check): string {
  return `    ${holds ? "ok  " : "MISS"}  ${expected}${found ? ` (${found})` : ""}`;
}

/** The three ways of meeting one drill, side by side. Empty if the drill was played only once. */
export function comparisonLines({ outcome, baselines, drill }: DrillResult): string[] {
  if (!baselines) return [];
  const row = (
    name: string,
    { throttledRequests, failedRequests, firstMs = 0, lastMs, costUsd }: DrillOutcome,
  ): string[] => [
    `  ${name}`,
    countWords(throttledRequests),
    countWords(failedRequests),
    clock(lastMs ? lastMs + 1000 - firstMs : 0),
    `$${costUsd.toFixed(3)}`,
  ];
  return columns([
    ["  simulated", "throttled requests", "failed requests", "throttled for", `cost of ${drill.minutes} min`],
    row("auto scaling alone", baselines.autoScaling),
    row("flat 20% step", baselines.flatStep),
    row("tablekeeper", outcome),
  ]);
}

/** Blocks of lines, with an empty line after each. */
export function blocks(...parts: string[][]): string {
  return parts.map((lines) => (lines.length > 0 ? `${lines.join("\n")}\n\n` : "")).join("");
}
