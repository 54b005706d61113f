import type { CompositeAlarm, MetricAlarm } from "@aws-sdk/client-cloudwatch";
import { PRICES } from "../../model/aws/prices";
import type { Operation } from "../../model/metrics/aws";
import { SIDE_WORD } from "../../model/metrics/catalogue";
import type { Subject } from "../../model/records/remediation";
import type { Side, TableClass } from "../../model/spec";
import type { TableDescriptions } from "./describe/observe";

// What an audit reads of an account. Judging needs nothing else, and makes no call.

/** One statistic of one of a table's metrics in AWS/DynamoDB. */
export interface MetricKey {
  name: string;
  stat: "Sum" | "SampleCount" | "Average" | "p99";
  index?: string;
  operation?: Operation;
}

/** A table's metrics, to the minute. */
export interface History {
  /** On a whole minute. */
  startMs: number;
  minutes: number;
  /** Only those that have a point. Each has a value for every minute, which is NaN where there is no point. */
  metrics: (MetricKey & { values: Float32Array })[];
}

/** The consumed units and throttle events of the 15 months before a `History`, summed over each hour. */
export interface HourlyHistory {
  /** On a whole hour. */
  startMs: number;
  hours: number;
  /** Only those that have a point. NaN where there is no point. */
  metrics: History["metrics"];
}

/** The units consumed in each of the last 30 days, oldest first, and NaN for a day without a point. */
export interface DailyUse {
  index?: string;
  side: Side;
  units: number[];
}

/** An alarm that names the table in a metric, or queries every table, as DescribeAlarms gives it. Auto scaling's own are left out. */
export interface ExistingAlarm {
  alarm: MetricAlarm;
  /** The composite alarms whose rules lead to it. */
  parents: CompositeAlarm[];
}

/** What became of each SNS topic that an alarm's actions name. One that could not be read is left out. */
export type TopicStates = Record<string, "subscribed" | "unconfirmed" | "no-subscribers" | "missing">;

/** A change of capacity that really happened. */
export interface PastChange {
  atMs: number;
  by: "auto scaling" | "remediation";
  text: string;
  /** False for an entry of remediation's history that changed nothing, such as a message or a mute. */
  isChange?: boolean;
}

/** One region of one account. Quotas hold for a place, and a table's name is unique only within one. */
export interface Place {
  region: string;
  /** The account's ID. Left out if it is not known, as for traffic files. */
  account?: string;
}

/** The key of a place in `Account.regions`, such as 111122223333/us-east-1. */
export function placeKey({ account, region }: Place): string {
  return account === undefined ? region : `${account}/${region}`;
}

export const regionOfKey = (key: string): string => key.slice(key.indexOf("/") + 1);

/** A table that could be described. A part that could not be read is left out, and named in `unread`. */
export interface ReadTable extends Place {
  name: string;
  /** Left out for traffic that was read from files. */
  live?: TableDescriptions;
  history?: History;
  /** Files of format 1 lack it. */
  hourly?: HourlyHistory;
  dailyUse?: DailyUse[];
  /** The most of the account's quota that all tables in the region have had provisioned in 30 days, in percent. */
  quotaPercent?: Partial<Record<Side, number>>;
  alarms?: ExistingAlarm[];
  topics?: TopicStates;
  /** When its newest backup was made, by DynamoDB or by AWS Backup. Null if it has none. */
  lastBackupMs?: number | null;
  changes?: PastChange[];
  /** Each part that could not be read, with the reason, as a sentence. Those of `live` are among them. */
  unread: string[];
  /** What was assumed in reading it, as sentences. */
  notes: string[];
}

/** A table, or a whole region's list of them, of which nothing could be read. */
export interface UnreadTable extends Place {
  name: string;
  error: string;
}

export type AccountTable = ReadTable | UnreadTable;

/** DynamoDB's list prices in one region, in US dollars. */
export interface TablePrices {
  provisionedUnitHour: Record<TableClass, Record<Side, number>>;
  onDemandMillionUnits: Record<TableClass, Record<Side, number>>;
  storageGbMonth: Record<TableClass, number>;
  recoveryGbMonth: number;
}

/** Those of us-east-1. */
export const BUILT_IN_PRICES: TablePrices = {
  provisionedUnitHour: PRICES.provisionedUnitHour,
  onDemandMillionUnits: PRICES.onDemandMillionUnits,
  storageGbMonth: PRICES.storageGbMonth,
  recoveryGbMonth: PRICES.recoveryGbMonth,
};

export interface RegionFacts {
  prices: TablePrices;
  /** Why us-east-1's built-in prices stand in for the region's. Left out if the Price List gave them. */
  builtInBecause?: string;
  /** From DescribeLimits. Left out if that could not be read. */
  quotas?: Record<"table" | "account", Record<Side, number>>;
  /** The units that all the region's tables and indexes have provisioned now. Left out if tables were named. */
  provisionedUnits?: Record<Side, number>;
}

/** The facts of a region that has only unread tables. */
export const UNREAD_REGION: RegionFacts = {
  prices: BUILT_IN_PRICES,
  builtInBecause: "none of its tables could be read",
};

/** All that one audit read, which may span several AWS accounts. */
export interface AuditReading {
  source: "account" | "files" | "sample";
  readAtMs: number;
  /** By `placeKey`. */
  regions: Record<string, RegionFacts>;
  tableCount: number;
  /** Can be iterated once. A table is read when it is asked for, so that few are in memory at a time. */
  tables: AsyncIterable<AccountTable>;
}

export function valuesOf(
  { metrics }: Pick<History, "metrics">,
  { name, stat, index, operation }: MetricKey,
): Float32Array | undefined {
  const isWanted = (one: MetricKey): boolean =>
    one.name === name && one.stat === stat && one.index === index && one.operation === operation;
  return metrics.find(isWanted)?.values;
}

/** The read or write units that a table or an index consumed in each minute. */
export function consumedUnits(history: History, { index, side }: Subject): Float32Array | undefined {
  return valuesOf(history, { name: `Consumed${SIDE_WORD[side]}CapacityUnits`, stat: "Sum", index });
}
