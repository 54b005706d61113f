import type { MetricAlarm } from "@aws-sdk/client-cloudwatch";
import type { GlobalSecondaryIndexDescription } from "@aws-sdk/client-dynamodb";
import { xoroshiro128plus } from "pure-rand";
import { BURST_SECONDS, MINUTES_TO_SCALE_IN, MINUTES_TO_SCALE_OUT, scaleInPercent } from "../../model/aws/auto-scaling";
import { PRICES } from "../../model/aws/prices";
import type { Operation } from "../../model/metrics/aws";
import { SIDE_WORD } from "../../model/metrics/catalogue";
import { SIDES, scalableDimension, scalingResourceId } from "../../model/scalable";
import type { Side } from "../../model/spec";
import { DAY_MINUTES, MINUTE_MS } from "../../model/time";
import type { AuditReading, DailyUse, History, MetricKey, ReadTable } from "./account";
import type { TableDescriptions } from "./describe/observe";

// A made-up shop's account, for `audit --sample`. Nothing in it was measured.

const REGION = "us-east-1";
const HOME = `${REGION}:111122223333`;
const TOPIC = `arn:aws:sns:${HOME}:on-call`;
const MINUTES = 14 * DAY_MINUTES;
const READ_AT_MS = Date.UTC(2026, 5, 15);
const START_MS = READ_AT_MS - MINUTES * MINUTE_MS;

/** A value for each minute since the history began. */
type Curve = (minute: number) => number;

/** One side of a table or an index. */
interface Load {
  /** The units a second that callers want. */
  demand: Curve;
  /** Fixed units, or auto scaling. Left out on demand. */
  capacity?: number | { min: number; max: number; target: number };
  /** The share of requests that one partition refuses. */
  hotShare?: Curve;
}

interface SampleTableOrIndex extends Record<Side, Load> {
  key: string;
  index?: string;
}

interface SampleTable {
  name: string;
  gigabytes: number;
  /** The table, then its indexes. */
  holders: SampleTableOrIndex[];
  operations: Record<Side, Operation>;
  /** How bad a fault inside DynamoDB is, from 0 to 1. */
  outage?: Curve;
  lacks?: "recovery" | "protection";
  /** Beside those on throttling, which every table has. */
  alarms?: MetricAlarm[];
}

const none: Curve = () => 0;

/** Lowest at 07:00 UTC and highest at 19:00. */
function daily(low: number, high: number): Curve {
  return (minute) => low + ((high - low) * (1 - Math.cos((2 * Math.PI * (minute - 420)) / DAY_MINUTES))) / 2;
}

function during(day: number, hour: number, minutes: number, level: number): Curve {
  const first = day * DAY_MINUTES + hour * 60;
  return (minute) => (minute >= first && minute < first + minutes ? level : 0);
}

/** A sale that builds up over six minutes, and lasts 45. */
const sale: Curve = (minute) => during(11, 12, 45, 3000)(minute) * Math.min(1, ((minute % 60) + 1) / 6);

function alarmOn(table: string, MetricName: string, index?: string): MetricAlarm {
  const ofIndex = index ? [{ Name: "GlobalSecondaryIndexName", Value: index }] : [];
  return {
    AlarmName: [table, index, MetricName].filter(Boolean).join("-"),
    Namespace: "AWS/DynamoDB",
    MetricName,
    Dimensions: [{ Name: "TableName", Value: table }, ...ofIndex],
    Statistic: "Sum",
    Period: 60,
    EvaluationPeriods: 3,
    ComparisonOperator: "GreaterThanThreshold",
    Threshold: 10,
    TreatMissingData: "notBreaching",
    StateValue: "OK",
    ActionsEnabled: true,
    AlarmActions: [TOPIC],
  };
}

const TABLES: SampleTable[] = [
  {
    name: "accounts",
    gigabytes: 3,
    holders: [{ key: "accountId", read: { demand: daily(2, 12) }, write: { demand: daily(0.1, 1) } }],
    operations: { read: "GetItem", write: "UpdateItem" },
  },
  {
    name: "catalog",
    gigabytes: 40,
    holders: [
      {
        key: "productId",
        read: { demand: (minute) => daily(300, 1800)(minute) + sale(minute), capacity: 8000 },
        write: { demand: daily(20, 120), capacity: 1000 },
      },
    ],
    operations: { read: "Query", write: "PutItem" },
    lacks: "recovery",
  },
  {
    name: "events",
    gigabytes: 220,
    holders: [{ key: "deviceId", read: { demand: daily(350, 450) }, write: { demand: daily(800, 1000) } }],
    operations: { read: "Query", write: "PutItem" },
    // It lacks the Operation dimension, and so matches no data.
    alarms: [alarmOn("events", "SystemErrors")],
  },
  {
    name: "orders",
    gigabytes: 65,
    holders: [
      {
        key: "orderId",
        read: { demand: daily(100, 500), capacity: { min: 200, max: 2000, target: 70 } },
        write: { demand: daily(40, 210), capacity: { min: 100, max: 1000, target: 70 } },
      },
      {
        key: "customerId",
        index: "by-customer",
        read: { demand: daily(30, 160), capacity: { min: 50, max: 1000, target: 70 } },
        write: { demand: daily(40, 210), capacity: 190 },
      },
    ],
    operations: { read: "GetItem", write: "PutItem" },
  },
  {
    name: "sessions",
    gigabytes: 12,
    holders: [
      {
        key: "sessionId",
        read: { demand: daily(100, 700) },
        write: {
          demand: (minute) => daily(20, 120)(minute) + during(9, 18, 50, 1400)(minute),
          hotShare: during(9, 18, 50, 0.26),
        },
      },
    ],
    operations: { read: "GetItem", write: "UpdateItem" },
    outage: during(4, 14, 25, 1),
  },
  {
    name: "wishlists-old",
    gigabytes: 18,
    holders: [{ key: "userId", read: { demand: none, capacity: 300 }, write: { demand: none, capacity: 100 } }],
    operations: { read: "Query", write: "PutItem" },
    lacks: "protection",
  },
];

const UNITS_PER_REQUEST = { read: 0.5, write: 1 };
const AVERAGE_MS: Partial<Record<Operation, number>> = { GetItem: 2.4, Query: 6.5 };

/** Read or write capacity from minute to minute: a plain picture of burst capacity, and of auto scaling if it has that. */
class Supply {
  units: number;
  private credit = 0;
  private minutesOver = 0;
  private minutesUnder = 0;

  constructor(private readonly load: Load) {
    const { capacity = Infinity, demand } = load;
    this.units = typeof capacity === "number" ? capacity : Math.ceil((100 * demand(0)) / capacity.target);
  }

  /** The most units a second that it can serve in this minute. */
  get limit(): number {
    return this.units + this.credit / 60;
  }

  consume(used: number): void {
    const { capacity } = this.load;
    if (capacity === undefined) return;
    this.credit = Math.min(this.credit + 60 * (this.units - used), BURST_SECONDS * this.units);
    if (typeof capacity === "number") return;
    const percent = (100 * used) / this.units;
    this.minutesOver = percent > capacity.target ? this.minutesOver + 1 : 0;
    this.minutesUnder = percent < scaleInPercent(capacity.target) ? this.minutesUnder + 1 : 0;
    if (this.minutesOver < MINUTES_TO_SCALE_OUT && this.minutesUnder < MINUTES_TO_SCALE_IN) return;
    this.units = Math.min(capacity.max, Math.max(capacity.min, Math.ceil((100 * used) / capacity.target)));
  }
}

/** Plays a table's two weeks. `unitsNow` has the provisioned read and write capacity at their end. */
function play(table: SampleTable, seed: number): { history: History; unitsNow: Map<Load, number> } {
  const random = xoroshiro128plus(seed);
  const jitter = (spread: number): number => 1 + (spread * random.unsafeNext()) / 2 ** 31;
  const metrics: History["metrics"] = [];
  const series = (key: MetricKey): Float32Array => {
    const values = new Float32Array(MINUTES).fill(Number.NaN);
    metrics.push({ ...key, values });
    return values;
  };
  const unitsNow = new Map<Load, number>();

  for (const side of SIDES) {
    const [Side, operation] = [SIDE_WORD[side], table.operations[side]];
    const parts = table.holders.map(({ index, [side]: load }) => ({
      load,
      supply: new Supply(load),
      units: series({ name: `Consumed${Side}CapacityUnits`, stat: "Sum", index }),
      provisioned: series({ name: `Provisioned${Side}CapacityUnits`, stat: "Average", index }),
      throttles: series({ name: `${Side}ThrottleEvents`, stat: "Sum", index }),
      short: series({ name: `${Side}ProvisionedThroughputThrottleEvents`, stat: "Sum", index }),
      hot: series({ name: `${Side}KeyRangeThroughputThrottleEvents`, stat: "Sum", index }),
    }));
    const calls = series({ name: "SuccessfulRequestLatency", stat: "SampleCount", operation });
    const average = series({ name: "SuccessfulRequestLatency", stat: "Average", operation });
    const p99 = series({ name: "SuccessfulRequestLatency", stat: "p99", operation });
    const errors = series({ name: "SystemErrors", stat: "Sum", operation });
    const refusals = series({ name: "ThrottledRequests", stat: "Sum", operation });
    const requestsOf = (units: number): number => Math.round((60 * units) / UNITS_PER_REQUEST[side]);

    for (let minute = 0; minute < MINUTES; minute++) {
      const [noise, outage] = [jitter(0.08), table.outage?.(minute) ?? 0];
      const shares = parts.map(({ load, supply }) =>
        Math.min(1 - (load.hotShare?.(minute) ?? 0), supply.limit / (load.demand(minute) * noise)),
      );
      for (const [i, part] of parts.entries()) {
        const [wanted, own] = [part.load.demand(minute) * noise, shares[i] ?? 1];
        // A write that an index refuses reaches neither the table nor its other indexes.
        const served = wanted * (side === "write" ? Math.min(...shares) : own) * (1 - 0.2 * outage);
        const [requests, refused] = [requestsOf(served), requestsOf(wanted * (1 - own))];
        part.units[minute] = requests * UNITS_PER_REQUEST[side];
        if (part.load.capacity && minute % 5 === 0) part.provisioned[minute] = part.supply.units;
        part.supply.consume(served);
        if (requests > 0 && (i === 0 || side === "read")) calls[minute] = (calls[minute] || 0) + requests;
        if (refused === 0) continue;
        part.throttles[minute] = refused;
        (part.load.hotShare ? part.hot : part.short)[minute] = refused;
        refusals[minute] = (refusals[minute] || 0) + refused;
      }
      if (!calls[minute]) continue;
      const averageMs = (AVERAGE_MS[operation] ?? 4.2) * jitter(0.1) * (1 + 30 * outage);
      average[minute] = averageMs;
      p99[minute] = 3.5 * averageMs * jitter(0.25);
      if (outage > 0) errors[minute] = Math.round(0.25 * outage * (calls[minute] ?? 0));
    }
    for (const { load, supply } of parts) if (load.capacity) unitsNow.set(load, supply.units);
  }
  const withPoints = metrics.filter(({ values }) => values.some((value) => !Number.isNaN(value)));
  return { history: { startMs: START_MS, minutes: MINUTES, metrics: withPoints }, unitsNow };
}

function describe({ name, gigabytes, holders, lacks }: SampleTable, unitsNow: Map<Load, number>): TableDescriptions {
  const TableArn = `arn:aws:dynamodb:${HOME}:table/${name}`;
  const [own, ...indexes] = holders.map(
    ({ key, read, write }): GlobalSecondaryIndexDescription => ({
      KeySchema: [{ AttributeName: key, KeyType: "HASH" }],
      ItemCount: gigabytes * 2 ** 20,
      ProvisionedThroughput: {
        ReadCapacityUnits: unitsNow.get(read) ?? 0,
        WriteCapacityUnits: unitsNow.get(write) ?? 0,
      },
      WarmThroughput: { ReadUnitsPerSecond: 12_000, WriteUnitsPerSecond: 4000, Status: "ACTIVE" },
    }),
  );
  const CreationTime = new Date(Date.UTC(2024, 2, 4));
  const scaled = holders.flatMap((holder) =>
    SIDES.flatMap((side) => {
      const { capacity } = holder[side];
      const place = {
        ServiceNamespace: "dynamodb" as const,
        ResourceId: scalingResourceId(name, holder.index),
        ScalableDimension: scalableDimension(side, holder.index),
        CreationTime,
      };
      return typeof capacity === "object" ? { ...capacity, side, place } : [];
    }),
  );
  return {
    table: {
      ...own,
      TableName: name,
      TableArn,
      TableStatus: "ACTIVE",
      CreationDateTime: CreationTime,
      TableSizeBytes: gigabytes * 2 ** 30,
      AttributeDefinitions: holders.map(({ key }) => ({ AttributeName: key, AttributeType: "S" })),
      BillingModeSummary: { BillingMode: unitsNow.size > 0 ? "PROVISIONED" : "PAY_PER_REQUEST" },
      DeletionProtectionEnabled: lacks !== "protection",
      GlobalSecondaryIndexes: indexes.map((index, i) => ({
        ...index,
        IndexName: holders[i + 1]?.index,
        IndexStatus: "ACTIVE",
        IndexSizeBytes: gigabytes * 2 ** 30,
        Projection: { ProjectionType: "ALL" },
      })),
    },
    ttl: { TimeToLiveStatus: "DISABLED" },
    recovery: { PointInTimeRecoveryStatus: lacks === "recovery" ? "DISABLED" : "ENABLED" },
    tags: [{ Key: "team", Value: "shop" }],
    kinesis: [],
    targets: scaled.map(({ min, max, place }) => ({
      ...place,
      MinCapacity: min,
      MaxCapacity: max,
      RoleARN: "arn:aws:iam::111122223333:role/scaling",
    })),
    policies: scaled.map(({ target, side, place }) => ({
      ...place,
      PolicyName: `${name}-${side}`,
      PolicyARN: `arn:aws:autoscaling:${HOME}:scalingPolicy:${name}-${side}`,
      PolicyType: "TargetTrackingScaling",
      TargetTrackingScalingPolicyConfiguration: {
        TargetValue: target,
        PredefinedMetricSpecification: { PredefinedMetricType: `DynamoDB${SIDE_WORD[side]}CapacityUtilization` },
      },
    })),
    schedules: [],
    unread: [],
  };
}

/** The 16 days before the history repeat its days. */
function dailyUseOf({ metrics }: History): DailyUse[] {
  return SIDES.flatMap((side) =>
    metrics
      .filter(({ name, stat }) => name === `Consumed${SIDE_WORD[side]}CapacityUnits` && stat === "Sum")
      .map(({ index, values }) => {
        const days = Array.from({ length: 14 }, (_, day) =>
          values.subarray(day * DAY_MINUTES, (day + 1) * DAY_MINUTES).reduce((sum, units) => sum + units, 0),
        );
        return { index, side, units: [...days.slice(-2), ...days, ...days] };
      }),
  );
}

function readTable(table: SampleTable, seed: number): ReadTable {
  const { history, unitsNow } = play(table, seed);
  const onThrottling = table.holders.flatMap(({ index }) =>
    SIDES.map((side) => alarmOn(table.name, `${SIDE_WORD[side]}ThrottleEvents`, index)),
  );
  return {
    name: table.name,
    region: REGION,
    live: describe(table, unitsNow),
    history,
    dailyUse: dailyUseOf(history),
    alarms: [...onThrottling, ...(table.alarms ?? [])].map((alarm) => ({ alarm, parents: [] })),
    topics: { [TOPIC]: "subscribed" },
    lastBackupMs: null,
    changes: [],
    unread: [],
    notes: [],
  };
}

/** Six made-up tables with two weeks of metrics, the same each time. */
export function sampleAccount(): AuditReading {
  const { provisionedUnitHour, onDemandMillionUnits, storageGbMonth, recoveryGbMonth } = PRICES;
  async function* tables(): AsyncIterable<ReadTable> {
    for (const [i, table] of TABLES.entries()) yield readTable(table, i + 1);
  }
  return {
    source: "sample",
    readAtMs: READ_AT_MS,
    regions: {
      [REGION]: {
        prices: { provisionedUnitHour, onDemandMillionUnits, storageGbMonth, recoveryGbMonth },
        quotas: { table: { read: 40_000, write: 40_000 }, account: { read: 80_000, write: 80_000 } },
        provisionedUnits: { read: 9200, write: 1600 },
      },
    },
    tableCount: TABLES.length,
    tables: tables(),
  };
}
