import { deflateRawSync } from "node:zlib";
import { GAUGE_MINUTES } from "../../model/aws/auto-scaling";
import { OPERATIONS } from "../../model/metrics/aws";
import { SIDE_WORD } from "../../model/metrics/catalogue";
import { SIDES } from "../../model/scalable";
import { MINUTE_MS } from "../../model/time";
import { REVIEWED_MINUTES } from "../simulator/recording";
import { consumedUnits, type History, type ReadTable, valuesOf } from "./account";
import type { PackedReview, ReplayedCapacity, Review } from "./report";

type Timeline = Review["timeline"];

export interface ReviewInput {
  table: ReadTable;
  /** Each from the first minute of the table's history. */
  capacities: ReplayedCapacity[];
  timeline: Timeline;
  /** The most points of a line, and the most entries of the timeline. A table that paged may have more points. */
  mostPoints: number;
}

/** A value for each minute, and NaN where there is none. */
type Minutes = Float32Array;
type Lines = Record<string, Minutes | undefined>;

/** Half of these are single minutes, which is enough for an incident of 15 hours. */
const POINTS_IF_PAGED = 2000;
/** With many pages, the single minutes around each shrink to this share of a review, and no further. */
const LEAST_SHARE = 1 / 3;
/** A long timeline loses its entries from the end of this list. */
const ENTRY_RANKS: Timeline[number]["type"][] = [
  "page",
  "action",
  "ticket",
  "recovery",
  "update",
  "alarm",
  "scenario",
  "scaling",
];

const isUsed = (values: Minutes | undefined): values is Minutes => values?.some((value) => value > 0) ?? false;

function sumOf(all: (Minutes | undefined)[], minutes: number): Minutes {
  const total = new Float32Array(minutes);
  for (const values of all.filter((one) => one !== undefined)) {
    for (let minute = 0; minute < minutes; minute++) total[minute] = (total[minute] ?? 0) + (values[minute] || 0);
  }
  return total;
}

/** The sums of one metric over the table, its indexes and its operations. */
function totalOf({ metrics, minutes }: History, name: string): Minutes {
  const own = metrics.filter((one) => one.name === name && one.stat === "Sum").map(({ values }) => values);
  return sumOf(own, minutes);
}

function heldBetweenReports(gauge: Minutes): Minutes {
  const held = gauge.slice();
  for (let minute = 0; minute < gauge.length; minute++) {
    const value = gauge[minute] as number;
    if (!Number.isNaN(value)) held.fill(value, minute, minute + GAUGE_MINUTES);
  }
  return held;
}

/** Every graph that the history can fill, to the minute. */
function graphsOf(history: History, capacities: ReplayedCapacity[]): { title: string; unit: string; lines: Lines }[] {
  const indexes = new Set([undefined, ...[...capacities, ...history.metrics].map(({ index }) => index)]);
  const holders = [...indexes].flatMap((index) =>
    SIDES.map((side) => ({
      title: `${SIDE_WORD[side]}s${index === undefined ? "" : ` of index ${index}`}`,
      replayed: capacities.find((one) => one.index === index && one.side === side),
      consumed: consumedUnits(history, { index, side }),
      provisioned: valuesOf(history, { name: `Provisioned${SIDE_WORD[side]}CapacityUnits`, stat: "Average", index }),
      throttles: valuesOf(history, { name: `${SIDE_WORD[side]}ThrottleEvents`, stat: "Sum", index }),
    })),
  );
  const traffic = holders
    .filter(({ replayed, consumed, throttles }) => [replayed?.demand, consumed, throttles].some(isUsed))
    .map(({ title, replayed, consumed, provisioned, throttles }) => ({
      title,
      unit: "capacity units a second",
      lines: {
        Demand: replayed?.demand,
        // Without throttling it is the demand.
        Consumed: !replayed || isUsed(throttles) ? consumed?.map((units) => (units || 0) / 60) : undefined,
        Provisioned: provisioned && heldBetweenReports(provisioned),
        Advised: replayed?.advised,
      },
    }));
  // CloudWatch has no point for a minute in which nothing went wrong.
  const counts = (lines: [string, Minutes | undefined][]): Lines =>
    Object.fromEntries(lines.flatMap(([label, one]) => (isUsed(one) ? [[label, sumOf([one], history.minutes)]] : [])));
  const byOperation = (name: string, stat: "Sum" | "Average" | "p99"): [string, Minutes | undefined][] =>
    OPERATIONS.map((operation) => [operation, valuesOf(history, { name, stat, operation })]);
  const latency = (stat: "Average" | "p99"): Lines => Object.fromEntries(byOperation("SuccessfulRequestLatency", stat));
  return [
    ...traffic,
    { title: "Throttles", unit: "events a minute", lines: counts(holders.map((one) => [one.title, one.throttles])) },
    { title: "System errors", unit: "errors a minute", lines: counts(byOperation("SystemErrors", "Sum")) },
    { title: "Average latency", unit: "ms", lines: latency("Average") },
    { title: "p99 latency", unit: "ms", lines: latency("p99") },
  ];
}

/** The minutes most worth a close look, first things first: pages, then the most bad requests, then other events. */
function troubleMinutes({ startMs, minutes }: History, bad: Minutes, timeline: Timeline): number[] {
  const minutesOf = (entries: Timeline): number[] =>
    entries.map(({ atMs }) => Math.floor((atMs - startMs) / MINUTE_MS));
  const harmed: number[] = [];
  for (let minute = 0; minute < minutes; minute++) if (bad[minute]) harmed.push(minute);
  const worstFirst = (some: number[]): number[] => some.sort((a, b) => (bad[b] ?? 0) - (bad[a] ?? 0));
  return [
    ...worstFirst(minutesOf(timeline.filter(({ type }) => type === "page"))),
    ...worstFirst(harmed),
    ...minutesOf(timeline.filter(({ type }) => type === "action" || type === "ticket")),
  ].filter((minute) => minute >= 0 && minute <= minutes);
}

/** The first minute of each stretch. Up to half of them are single minutes around trouble, and the rest are even. */
function stretchesOf(minutes: number, trouble: number[], pages: number, mostPoints: number): number[] {
  if (minutes <= mostPoints) return Array.from({ length: minutes }, (_, minute) => minute);
  const close = mostPoints / 2;
  const shareForAllPages = (close / pages - 2) / (REVIEWED_MINUTES.before + REVIEWED_MINUTES.after);
  const share = Math.min(1, Math.max(LEAST_SHARE, shareForAllPages));
  const [before, after] = [Math.floor(share * REVIEWED_MINUTES.before), Math.floor(share * REVIEWED_MINUTES.after)];
  const starts = new Set<number>();
  for (const [rank, moment] of trouble.entries()) {
    if (starts.size + before + after + 2 > close) break;
    if (rank >= pages && starts.has(moment)) continue;
    const last = Math.min(minutes - 1, moment + after + 1);
    for (let minute = Math.max(0, moment - before); minute <= last; minute++) starts.add(minute);
  }
  const step = Math.ceil(minutes / Math.max(1, mostPoints - starts.size));
  for (let minute = 0; minute < minutes; minute += step) starts.add(minute);
  return [...starts].sort((a, b) => a - b);
}

function peaksOf(values: Minutes, starts: number[]): (number | null)[] {
  return starts.map((start, i) => {
    const end = starts[i + 1] ?? values.length;
    let peak = -1;
    for (let minute = start; minute < end; minute++)
      if ((values[minute] as number) > peak) peak = values[minute] as number;
    return peak < 0 ? null : peak >= 100 ? Math.round(peak) : Number(peak.toPrecision(3));
  });
}

function sumsOf(values: Minutes, starts: number[]): number[] {
  // Rounding the running total keeps halves of units from adding up to an error.
  let total = 0;
  return starts.map((start, i) => {
    const [before, end] = [Math.round(total), starts[i + 1] ?? values.length];
    for (let minute = start; minute < end; minute++) total += values[minute] as number;
    return Math.round(total) - before;
  });
}

/** At most `most` entries, oldest first. Among those of one type, the recorded and those near trouble are kept. */
function shortened(timeline: Timeline, most: number, isNearTrouble: (atMs: number) => boolean): Timeline {
  const ranked = timeline.map((entry) => ({
    entry,
    rank:
      4 * ENTRY_RANKS.indexOf(entry.type) + (isNearTrouble(entry.atMs) ? 0 : 2) + Number(entry.origin !== "recorded"),
  }));
  const kept = new Set(ranked.toSorted((a, b) => a.rank - b.rank || b.entry.atMs - a.entry.atMs).slice(0, most));
  return ranked.flatMap((one) => (kept.has(one) ? one.entry : [])).sort((a, b) => a.atMs - b.atMs);
}

/** What the page draws for a table: its history and the advice's replay, thinned to a size that a page can hold. */
export function reviewOf({ table, capacities, timeline: simulated, mostPoints }: ReviewInput): Review {
  const recorded = (table.changes ?? []).map(({ by, ...change }): Timeline[number] => ({
    ...change,
    type: by === "remediation" ? "action" : "scaling",
    origin: "recorded",
  }));
  const timeline = [...recorded, ...simulated];
  const history = table.history ?? emptyHistory(timeline);
  const { startMs, minutes } = history;
  const [reads, writes, readThrottles, writeThrottles, errors] = [
    "ConsumedReadCapacityUnits",
    "ConsumedWriteCapacityUnits",
    "ReadThrottleEvents",
    "WriteThrottleEvents",
    "SystemErrors",
  ].map((name) => totalOf(history, name));
  const throttles = sumOf([readThrottles, writeThrottles], minutes);
  const trouble = troubleMinutes(history, sumOf([throttles, errors], minutes), timeline);
  const pages = timeline.filter(({ type }) => type === "page").length;
  const starts = stretchesOf(minutes, trouble, pages, pages > 0 ? Math.max(mostPoints, POINTS_IF_PAGED) : mostPoints);
  const isStart = new Set(starts);
  const kept = shortened(timeline, mostPoints, (atMs) => {
    const minute = Math.floor((atMs - startMs) / MINUTE_MS);
    return isStart.has(minute) && isStart.has(minute + 1);
  });
  const graphs = graphsOf(history, capacities).map(({ lines, ...graph }) => ({
    ...graph,
    lines: Object.entries(lines).flatMap(([label, values]) =>
      values ? { label, values: peaksOf(values, starts) } : [],
    ),
  }));
  // CloudWatch has no point where there was nothing to count. A traffic file says nothing of what it leaves out.
  const known = (values: Minutes | undefined, name: RegExp): Minutes | undefined =>
    table.live || history.metrics.some((metric) => name.test(metric.name)) ? values : undefined;
  const totals = {
    "Read capacity units": known(reads, /^ConsumedRead/),
    "Write capacity units": known(writes, /^ConsumedWrite/),
    "Throttle events": known(throttles, /ThrottleEvents$/),
    "System errors": known(errors, /^SystemErrors$/),
  };
  return {
    startMs,
    endMs: startMs + minutes * MINUTE_MS,
    minutes: starts,
    graphs: graphs.filter(({ lines }) => lines.length > 0),
    totals: Object.entries(table.history ? totals : {}).map(([label, values]) => ({
      label,
      values: values && sumsOf(values, starts),
    })),
    timeline: kept,
    entriesLeftOut: timeline.length - kept.length,
  };
}

export function packReview(review: Review): PackedReview {
  const alarmNames = new Set(review.timeline.flatMap((entry) => (entry.type === "alarm" ? entry.alarmName : [])));
  return { base64: deflateRawSync(JSON.stringify(review)).toString("base64"), alarmNames: [...alarmNames] };
}

/** Spans the timeline of a table whose metrics could not be read. */
function emptyHistory(timeline: Timeline): History {
  const minutes = timeline.map(({ atMs }) => Math.floor(atMs / MINUTE_MS)).sort((a, b) => a - b);
  const [first = 0, last = -1] = [minutes[0], minutes.at(-1)];
  return { startMs: first * MINUTE_MS, minutes: last - first + 1, metrics: [] };
}
