import type { Operation } from "../model/metrics/dynamodb";

/** Every level of the alarm settings has these. A narrower level inherits what it leaves out. */
export interface AlarmSwitches {
  /** Default: true. */
  enabled?: boolean;
  /** Which topic hears of it. Each kind of alarm has its own default. */
  route?: "page" | "ticket";
}

/** `false` stands for `{ enabled: false }`, and `"ticket"` for `{ route: "ticket" }`. */
export type Switchable<Settings> = boolean | "page" | "ticket" | (AlarmSwitches & Settings);

/**
 * The settings of one kind of alarm.
 * @example { route: "ticket", minutes: 10 }
 */
export type AlarmArgs<Thresholds = unknown> = Switchable<
  Thresholds & {
    /** In how many minutes the condition must hold, from 1 to 720, within a window three minutes longer. */
    minutes?: number;
  }
>;

/**
 * An alarm that exists once for reads and once for writes.
 * @example { percent: 90, write: { percent: 60 } }
 */
export type SidedAlarmArgs<Thresholds> = AlarmArgs<
  Thresholds & { read?: AlarmArgs<Thresholds>; write?: AlarmArgs<Thresholds> }
>;

export interface LatencyThresholds {
  /** Default: 9 for single-item calls. Other operations take it only if it is over their own default. */
  averageMs?: number;
  /** Default: 50 for single-item calls. Other operations take it only if it is over their own default. */
  p99Ms?: number;
  /** A minute with fewer calls does not count. The p99 needs ten times as many. Default: 100. */
  minCalls?: number;
  /** Only the alarms on the average. Default: page after 3 minutes. */
  average?: AlarmArgs;
  /** Only the alarms on the 99th percentile. Default: ticket after 3 minutes. */
  p99?: AlarmArgs;
}

/** The alarms that the table and each of its global indexes have. */
export interface CapacityAlarmArgs {
  /** Default: page at 5 throttled events a minute, for 2 minutes. */
  throttling?: SidedAlarmArgs<{ eventsPerMinute?: number }>;
  /** Use of a provisioned `max`. Default: ticket over 80%, for 3 minutes. */
  capacity?: SidedAlarmArgs<{ percent?: number }>;
  /** Use of `maxThroughput`. Default: ticket over 80%, for 3 minutes. */
  onDemandMaximum?: SidedAlarmArgs<{ percent?: number }>;
  /** On-demand use of the account's quota for one table. Default: ticket over 80%, for 3 minutes. */
  tableQuota?: SidedAlarmArgs<{ percent?: number }>;
}

/** The alarms that each of a table's regions has. */
export interface RegionAlarmArgs extends CapacityAlarmArgs {
  /** @example { averageMs: 12, operations: { Query: { averageMs: 60 }, Scan: true } } */
  latency?: AlarmArgs<
    LatencyThresholds & {
      /**
       * Defaults for the average and the p99: Query 30 and 150 ms, transactions and PartiQL 50 and 250, Scan and
       * batches 100 and 500. Naming Scan or a batch call turns its alarm on.
       */
      operations?: { [Name in Operation]?: AlarmArgs<LatencyThresholds> };
    }
  >;
  /** Default: page at 10 errors a minute, for 3 minutes. */
  systemErrors?: SidedAlarmArgs<{ errorsPerMinute?: number }>;
  /** Default: ticket when over 5% of at least 100 reads a minute need a second round, for 3 minutes. */
  pagination?: AlarmArgs<{ percent?: number; minReads?: number }>;
  /** Default: ticket when the p99 of at least 100 whole reads a minute is over 1,000 ms, for 3 minutes. */
  readTime?: AlarmArgs<{ p99Ms?: number; minReads?: number }>;
  /** Default: ticket when a read finds over 24 MB. */
  collectionSize?: AlarmArgs<{ megabytes?: number }>;
  /** `to` takes a replica's region or "home". Default: ticket over 60 seconds, for 5 minutes. */
  replicationLag?: AlarmArgs<{ lagSeconds?: number; to?: Record<string, AlarmArgs<{ lagSeconds?: number }>> }>;
  /** By a global index's name. @example { "by-provider": { throttling: "ticket" } } */
  indexes?: Record<string, Switchable<CapacityAlarmArgs>>;
}

export interface TableAlarmKinds extends RegionAlarmArgs {
  /** The canary's read of this table. Default: page after 3 failures. */
  probe?: AlarmArgs;
  /** Default: ticket over 100,000 items a minute, for 3 minutes, if that is over ten times the writes. */
  ttlDeletions?: AlarmArgs<{ itemsPerMinute?: number }>;
  /** Default: page when a subscriber is over 600 seconds behind, for 3 minutes. */
  streamAge?: AlarmArgs<{ ageSeconds?: number; subscribers?: Record<string, AlarmArgs<{ ageSeconds?: number }>> }>;
  /** Default: ticket when a change has waited over 300 seconds. */
  kinesisAge?: AlarmArgs<{ ageSeconds?: number }>;
  /** Default: page at 1 lost record in 5 minutes. */
  kinesisFailures?: AlarmArgs<{ records?: number }>;
  /** Default: ticket when a part of a split entity is over 300 KB. */
  entityPartSize?: AlarmArgs<{ kilobytes?: number }>;
  /** Default: ticket at 1 read of a large value that meets a missing or corrupt piece. */
  corruptValues?: AlarmArgs<{ reads?: number }>;
  /** Default: ticket at 1 failed sharded write a minute, for 2 minutes. */
  hotShards?: AlarmArgs<{ writesPerMinute?: number }>;
  /** Default: ticket at 1 failed rebuild in each of 2 minutes within half an hour. */
  feedRebuilds?: AlarmArgs<{ failures?: number }>;
  /** Default: ticket when a clean pass is 48 hours late. */
  sweeperBehind?: AlarmArgs<{ lateHours?: number }>;
  /** Default: ticket after 3 hours of failed runs. */
  sweeperFailing?: AlarmArgs;
  /** By a replica's region. @example { "eu-west-1": "ticket" } */
  regions?: Record<string, Switchable<RegionAlarmArgs>>;
}

/**
 * Tunes, reroutes or switches off a table's alarms. Default: all that its features call for.
 * @example { latency: { averageMs: 12 }, capacity: "page", ttlDeletions: false }
 */
export type TableAlarmArgs = Switchable<TableAlarmKinds>;

export interface KeeperAlarmKinds {
  /** Default: page after 3 minutes. Tables' pages fall back on it, so `false` only stops it from notifying. */
  remediationSilent?: AlarmArgs;
  /** Default: ticket at 1 failure a minute, for 3 minutes. */
  remediationFailing?: AlarmArgs<{ failuresPerMinute?: number }>;
  /** Default: ticket at 1 message. */
  deadLetters?: AlarmArgs<{ messages?: number }>;
  /** Default: ticket over 80% of a quota on provisioned capacity. */
  accountQuota?: SidedAlarmArgs<{ percent?: number }>;
  /** Default: page after 3 failures. */
  canaryFailing?: AlarmArgs;
  /** Default: page after 3 minutes. */
  canarySilent?: AlarmArgs;
}

/**
 * Tunes, reroutes or switches off the Keeper's own alarms. It does not reach the tables'.
 * @example { canarySilent: "ticket", accountQuota: false }
 */
export type KeeperAlarmArgs = Switchable<KeeperAlarmKinds>;
