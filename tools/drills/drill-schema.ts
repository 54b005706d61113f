import * as z from "zod";
import {
  amount,
  choice,
  field,
  flag,
  isMap,
  list,
  named,
  section,
  shorthandFor,
  text,
  whole,
} from "../../config/fields";
import { awsNames } from "../../config/keys";
import { problemIf, withRules } from "../../config/problems";
import { region } from "../../config/table";
import { OPERATIONS } from "../../model/metrics/aws";
import { SIDES } from "../../model/scalable";
import { MINUTE_MS } from "../../model/time";
import { ALARM_ACTIONS } from "../simulator/cloudwatch/alarm-evaluator";
import { SIZING_MINUTES } from "../simulator/dynamodb/load";

/** CloudWatch keeps one point a minute for 15 days. */
export const MAX_MINUTES = 15 * 24 * 60;

const HEALTH = ["healthy", "failing", "silent"] as const;
export type Health = (typeof HEALTH)[number];

const minute = amount(0, MAX_MINUTES);
const rate = amount(0, 100_000_000);
const units = amount(0.5, 10_000);
const side = choice(SIDES, { reads: "read", writes: "write" });
const operation = choice(OPERATIONS);

/** Text, where YAML may have read a name such as 2026 as a number. */
const name = (what: string): z.ZodType<string> =>
  z.preprocess((value) => (typeof value === "number" ? String(value) : value), text(what, /^.{1,1024}$/));

const range = withRules(
  section({ min: whole(0, 1e15).optional(), max: whole(0, 1e15).optional() }, (value) =>
    value === undefined || isMap(value) ? value : { min: value, max: value },
  ),
  ({ min = 0, max }) => [
    ...problemIf(min > (max ?? Infinity), ["min"], `is ${min}, which is over max (${max}). Lower it.`),
    ...problemIf(min === 0 && max === undefined, [], "allows any number. Give a max, or a min over 0."),
  ],
).optional();

const indexNames = { ...awsNames, max: 20 };
const delay = whole(0, 30);
const tableKey = name("a table's key in the config");

const step = section({
  minute,
  second: whole(0, 59).optional(),
  table: tableKey.optional(),
  forMinutes: amount(0.01, MAX_MINUTES).optional(),
  everyMinutes: amount(0.1, MAX_MINUTES).optional(),
  until: minute.optional(),
  rampMinutes: minute.optional(),
  reads: rate.optional(),
  writes: rate.optional(),
  readUnits: units.optional(),
  writeUnits: units.optional(),
  readOperation: operation.optional(),
  writeOperation: operation.optional(),
  readsPerCall: whole(1, 100).optional(),
  writesPerCall: whole(1, 100).optional(),
  hotReads: rate.optional(),
  hotWrites: rate.optional(),
  hotSecondsPerMinute: whole(1, 60).optional(),
  indexes: named(
    "index",
    indexNames,
    section({ reads: rate.optional(), writeUnits: amount(0, 10_000).optional() }),
  ).optional(),
  latencyMs: amount(0.01, 1_000_000).optional(),
  p99Ms: amount(0.01, 1_000_000).optional(),
  errorPercent: amount(0, 100).optional(),
  throttlePercent: amount(0, 100).optional(),
  collectionReads: rate.optional(),
  collectionMb: amount(0, 100_000).optional(),
  canary: choice(HEALTH).optional(),
  remediation: choice(HEALTH).optional(),
  dynamodb: choice(HEALTH).optional(),
  subscribers: choice(HEALTH).optional(),
  backups: choice(HEALTH).optional(),
  alarmActions: choice(ALARM_ACTIONS).optional(),
});

const series = section({
  namespace: text("a namespace, such as AWS/DynamoDB").default("AWS/DynamoDB"),
  metricName: text("a metric's name"),
  dimensions: named("dimension", { pattern: /^[ -~]{1,255}$/, says: "ASCII", max: 30 }, name("a value")).default({}),
  region: region.optional(),
  from: whole(0, MAX_MINUTES).default(0),
  until: whole(1, MAX_MINUTES).optional(),
  everyMinutes: whole(1, 1440).default(1),
  value: amount(-1e18, 1e18),
  samples: whole(1, 1e12).default(1),
});

const alarmChoice = {
  alarm: name("a kind of alarm, such as throttling, or an alarm's name"),
  index: name("an index's name").optional(),
  side: side.optional(),
  operation: operation.optional(),
};

const moment = z.union([minute, choice(["first-throttle"])]);

const firing = section(
  {
    ...alarmChoice,
    from: field<number | "first-throttle">(
      "a minute, or first-throttle",
      (value) => moment.safeParse(value).success,
      (value) => moment.safeParse(value).data ?? value,
    ).default(0),
    withinMinutes: minute.optional(),
    clearsBy: minute.optional(),
  },
  shorthandFor("alarm"),
);

const expectations = section({
  fires: list(firing, 1, 500).optional(),
  neverFires: list(section(alarmChoice, shorthandFor("alarm")), 1, 500).optional(),
  pages: range,
  tickets: range,
  recoveries: range,
  says: list(name("words that a page or ticket must hold"), 1, 100).optional(),
  raises: range,
  raised: list(section({ side, index: alarmChoice.index }, shorthandFor("side")), 1, 42).optional(),
  throttlingEndsBy: minute.optional(),
  failedRequests: range,
  failedPercent: range,
  floorsRestored: flag().optional(),
  segments: range,
  beatsBaselines: flag().optional(),
});

/** A time without a zone would be another moment on each machine. */
const start = field<string>(
  "a time on a whole minute, with its zone, such as 2026-11-27T18:00:00Z",
  (value) => z.iso.datetime({ offset: true }).safeParse(value).success && Date.parse(String(value)) % MINUTE_MS === 0,
  (value) => (typeof value === "string" ? value.trim().toUpperCase().replace(" ", "T") : value),
);

const trafficFile = section(
  {
    file: text("a file's path, from the drill file's folder"),
    column: name("a heading, id or label in the file").optional(),
    values: choice(["sum", "per-second"]).optional(),
    times: amount(1e-12, 1e12).optional(),
    between: choice(["ramp", "hold"]).optional(),
    gaps: choice(["bridge", "zero"]).optional(),
  },
  shorthandFor("file"),
);

export const drillSchema = section({
  name: name("a name for the drill").optional(),
  table: tableKey.optional(),
  otherTables: list(tableKey, 1, 500).optional(),
  start: start.optional(),
  minutes: whole(1, MAX_MINUTES).optional(),
  region: region.optional(),
  assume: section({
    metricDelayMinutes: delay.optional(),
    namespaceDelayMinutes: named("namespace", { pattern: /^[ -~]{1,255}$/, says: "ASCII", max: 30 }, delay).optional(),
    updateSeconds: whole(0, 3600).optional(),
    burstSeconds: whole(0, 300).optional(),
    attempts: whole(1, 20).optional(),
    clients: whole(1, 100_000).optional(),
    scaleOutFrom: choice(SIZING_MINUTES).optional(),
    scaleInFrom: choice(SIZING_MINUTES).optional(),
    tickSecond: whole(0, 59).optional(),
  }).optional(),
  steps: list(step, 0, 2000).default([]),
  series: list(series, 0, 200).default([]),
  traffic: section({
    reads: trafficFile.optional(),
    writes: trafficFile.optional(),
    indexes: named("index", indexNames, section({ reads: trafficFile })).optional(),
  }).optional(),
  expect: expectations.optional(),
});

// docs/reference/drill-files.md says what each setting means.

/** A change of conditions. What it leaves out stays as it was. One that `isRecorded` is a point of a traffic file. */
export type DrillStep = z.output<typeof step> & { isRecorded?: boolean };
/** One value each minute for a metric, in place of whatever the model says. */
export type RawSeries = z.output<typeof series>;
export type ExpectedFiring = z.output<typeof firing>;
/** The alarms of one kind, or the alarm of one name. What is left out may be anything. */
export type AlarmChoice = Pick<ExpectedFiring, keyof typeof alarmChoice>;
/** One number, or any within bounds. */
export type ExpectedRange = number | NonNullable<z.output<typeof range>>;

type Written = z.output<typeof expectations>;
export type Expectations = {
  [Name in keyof Written]: NonNullable<Written[Name]> extends { min?: number } ? ExpectedRange : Written[Name];
};

/** A drill file, once its traffic has said how long it is. */
export type DrillFile = z.output<typeof drillSchema> & { minutes: number; expect: Written };
