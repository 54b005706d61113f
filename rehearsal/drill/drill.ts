import type { Side } from "../../model/spec";
import type { PlannedTable } from "../../plan/stack/planned-table";
import type { AlarmActions } from "../cloudwatch/alarm-evaluator";
import type { MetricId } from "../cloudwatch/metric-store";
import type { Assumptions, Load } from "../dynamodb/load";

export const HEALTH = ["healthy", "failing", "silent"] as const;
export type Health = (typeof HEALTH)[number];

/** The load, and the health of the Keeper's functions, at one moment. */
export interface Conditions extends Load {
  canary: Health;
  remediation: Health;
  /** DynamoDB itself, the control table included. Every call fails, and when it is silent no metric says so. */
  dynamodb: Health;
  /** The stream's subscribers. Silent is a disabled event source mapping. */
  subscribers: Health;
  /** The jobs of the table's backup plan. Silent is a plan that starts none. */
  backups: Health;
  /** Of the table's own alarms. */
  alarmActions: AlarmActions;
}

/** A change of conditions. What it leaves out stays as it was. */
export interface Step extends Partial<Conditions> {
  minute: number;
  /** Added to `minute`. */
  second?: number;
  /** The key of the one table that it is for. Left out: each table of the drill. */
  table?: string;
  /** Makes the step a spell, after which things are as they would have been without it. */
  forMinutes?: number;
  /** Repeats the spell, from one start to the next, for as long as it would start before minute `until`. */
  everyMinutes?: number;
  until?: number;
  /** One point of a traffic file, which the timeline leaves out. */
  isRecorded?: boolean;
  /** Numbers move evenly to their new values over this time. Left out: at once. */
  rampMinutes?: number;
}

/** One value each minute for a metric, in place of whatever the model says. */
export interface RawSeries extends MetricId {
  region?: string;
  from: number;
  until?: number;
  value: number;
  samples: number;
  everyMinutes: number;
}

/** The alarms of one kind, or the alarm of one name. What is left out may be anything. */
export interface AlarmChoice {
  alarm: string;
  index?: string;
  side?: Side;
  operation?: string;
}

export interface Firing extends AlarmChoice {
  from: number | "first-throttle";
  withinMinutes?: number;
  /** The minute by which it is OK again, for good. */
  clearsBy?: number;
}

/** One number, or any within bounds. */
export type Range = number | { min?: number; max?: number };

export interface Expectations {
  fires?: Firing[];
  neverFires?: AlarmChoice[];
  pages?: Range;
  tickets?: Range;
  recoveries?: Range;
  /** Text that some page or ticket holds. */
  says?: string[];
  raises?: Range;
  /** These are raised, and nothing else is. */
  raised?: { side: Side; index?: string }[];
  throttlingEndsBy?: number;
  failedRequests?: Range;
  /** Failed requests, as a percentage of those under auto scaling alone. */
  failedPercent?: Range;
  floorsRestored?: boolean;
  segments?: Range;
  beatsBaselines?: boolean;
}

/** Load and faults over time, and what must and must not happen. Times are minutes from the start. */
export interface Drill {
  name: string;
  startMs: number;
  minutes: number;
  /** Where the traffic goes. Left out: the home region. */
  region?: string;
  assume?: Partial<Assumptions>;
  /** Further tables of the same Keeper, which take the same steps. */
  otherTables?: PlannedTable[];
  steps: Step[];
  series?: RawSeries[];
  /** For the top of the timeline. */
  notes?: string[];
  expect: Expectations;
}

/** CloudWatch keeps one point a minute for 15 days. */
export const MAX_MINUTES = 15 * 24 * 60;

/** A Monday. */
export const DEFAULT_START_MS = Date.UTC(2026, 0, 5, 10);
