import type { MonitoringMode, Side, TableClass, Units } from "../../model/spec";
import type { TimelineEntry } from "../simulator/recording";
import type { AuditReading } from "./account";
import type { TableIdentity } from "./identity";

// What an audit says. `--json` prints it without the tables' `review`. All text in it may hold users' names.

/** Worst first. `unknown` is something that could not be read, and so may be anything. */
export const SEVERITIES = ["high", "unknown", "medium", "low"] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface AuditFinding {
  /** Stable, in kebab case, such as no-recovery. */
  kind: string;
  severity: Severity;
  index?: string;
  side?: Side;
  /** The throttle events or system errors that it is about, if any. */
  failedRequests?: number;
  title: string;
  evidence: string;
  fix: string;
  /** With `--against`: the earlier audit lacked it, or had it with a lower severity. */
  isNew?: boolean;
}

/** A finding that a rule of `--ignore` silenced. */
export interface IgnoredFinding extends AuditFinding {
  reason: string;
  /** The rule's last day, such as 2027-03-31. */
  until?: string;
}

/** What has changed since the audit that `--against` names. Each list of findings is worst first. */
export interface AuditComparison {
  /** When the earlier audit read its account. */
  readAtMs: number;
  new: (TableIdentity & Omit<AuditFinding, "evidence" | "fix">)[];
  mended: AuditComparison["new"];
  newTables: TableIdentity[];
  /** Those that were deleted, or that this audit did not reach. Their findings do not count as mended. */
  missingTables: TableIdentity[];
}

/** US dollars a month. */
export interface Bill {
  capacityUsd: number;
  storageUsd: number;
  /** Auto scaling's own alarms, and those that a table needs if it leaves on-demand. */
  monitoringUsd: number;
  monthlyUsd: number;
}

/** One way to run a table and its indexes, replayed on their demand. */
export interface Choice extends Bill {
  /** Such as "As it is", "On-demand" or "Provisioned at 70%". */
  name: string;
  failedPercent: number;
  /** The same in a worse week. */
  worseFailedPercent: number;
  isAdvised: boolean;
  isCurrent: boolean;
}

/** Null is a setting that is not there. Only a schedule is an object. */
export type SettingValue = string | number | boolean | object | null;

/** One setting that the advice changes. `setting` is its path in a stack file, such as `capacity.read.min`. */
export interface SettingChange {
  setting: string;
  from: SettingValue;
  to: SettingValue;
}

/** A change that is worth its price, but that the advice does not need. No bill or saving includes it. */
export interface Extra extends SettingChange {
  monthlyUsd: number;
}

/** The bill is the table's once the changes are made. */
export interface Advice extends Bill {
  /** One or two sentences. */
  summary: string;
  /** Empty if the table should stay as it is, or if there is no advice. */
  changes: SettingChange[];
  /** Why there is no advice, as a sentence. The bill is then the table's as it is. */
  noAdviceReason?: string;
  /** A month, from the recorded capacity and storage. Left out for traffic from files, or if it cannot be told. */
  nowUsd?: number;
  /** `nowUsd` less `monthlyUsd`. Left out without `nowUsd`, and if there is no advice. */
  savedUsd?: number;
  /** Optional monitoring, and point-in-time recovery. */
  extras: Extra[];
  /** The table's settings as a stack file takes them. Left out if they could not all be read or expressed. */
  config?: Record<string, unknown>;
  billing: "provisioned" | "on-demand";
  tableClass: TableClass;
  /** The mode of the stack file. It is among `changes` if the advice needs it, and otherwise among `extras`. */
  monitoring: MonitoringMode;
  /** The provisioned units that reserved capacity could pay for in nine hours of ten, once the changes are made. */
  steadyUnits: Units;
  /** False if there is no advice. */
  isReplayed: boolean;
  choices: Choice[];
  notes: string[];
}

/** What manages a table, as its tags say. A change made anywhere else is drift. */
export interface Owner {
  /** Such as "CloudFormation", "Terraform" or "tablekeeper". */
  tool: string;
  stack?: string;
}

export interface ReplayedPage {
  atMs: number;
  subject: string;
  body: string;
  /** From the first bad minute of the trouble that it tells of, to the end of the last. */
  incident?: { startMs: number; endMs: number };
}

/** The pages that the table's recorded metrics would have sent. */
export interface Paging {
  byDefault: ReplayedPage[];
  /** With `alarms`, the table's setting that holds thresholds fitted to its latency. Left out if none could be fitted. */
  fitted?: { alarms: Record<string, unknown>; pages: ReplayedPage[] };
}

/** The units a second that callers wanted of one capacity, and those that the advice gave it, for each minute. */
export interface ReplayedCapacity {
  index?: string;
  side: Side;
  demand: Float32Array;
  /** Left out on demand. */
  advised?: Float32Array;
}

/** Where an entry of a review's timeline comes from: the account, or the alarms on its metrics. */
export type TimelineOrigin = "recorded" | "alarms";

/** What the page draws for a table. */
export interface Review {
  startMs: number;
  endMs: number;
  /** The minute, from the start, at which each point's stretch begins. Stretches are shortest around trouble. */
  minutes: number[];
  /** Each value is the highest of its stretch. */
  graphs: { title: string; unit: string; lines: { label: string; values: (number | null)[] }[] }[];
  /** Each value is the sum of its stretch, so that those of a time range can be added up. One that is not known has none. */
  totals?: { label: string; values?: number[] }[];
  /** How many entries a long timeline has lost. Messages are the last to go, and scaling steps the first. */
  entriesLeftOut?: number;
  /** Oldest first. */
  timeline: (TimelineEntry & { origin: TimelineOrigin })[];
}

/** A review at about a fifth of its size, so that thousands fit in memory and in one page. */
export interface PackedReview {
  /** Its JSON, deflated. */
  base64: string;
  /** The alarms of its timeline. */
  alarmNames: string[];
}

/** To watch a table, to adopt it as it is, and then to run it as advised. */
export const CONFIG_USES = ["watch", "adopt", "advised"] as const;
export type ConfigUse = (typeof CONFIG_USES)[number];

export interface TableReport extends TableIdentity {
  owner?: Owner;
  /** Its worst finding's severity. */
  verdict: Severity | "fine";
  /** Worst first. */
  findings: AuditFinding[];
  ignored?: IgnoredFinding[];
  /** Left out if the table could not be read. */
  advice?: Advice;
  paging?: Paging;
  /** A stack file that holds only this table, for each use that it has. */
  stackFiles?: Partial<Record<ConfigUse, string>>;
  review?: Review;
  /** Takes the place of `review` on the way to the page. */
  packedReview?: PackedReview;
}

/** Provisioned capacity that is worth reserving for a year, once the advice is applied. */
export interface Reservation {
  region: string;
  side: Side;
  /** Beyond those that are reserved already. */
  units: number;
  upfrontUsd: number;
  /** A month, with the upfront payment spread over the year. The report's `savedUsd` does not include it. */
  savedUsd: number;
}

export interface Report extends Pick<AuditReading, "source" | "readAtMs"> {
  /** One or two sentences. */
  verdict: string;
  budgetPercent: number;
  against?: AuditComparison;
  /** A month, over the tables whose cost is known. */
  nowUsd: number;
  /** A month, over all tables, apart from their `extras`. */
  savedUsd: number;
  /** The report's `notes` say the same in words. */
  reservations: Reservation[];
  /** What holds for the whole audit, such as that built-in prices were used. */
  notes: string[];
  /** Worst first. */
  tables: TableReport[];
}
