import type { TableContext } from "../model/context";
import { holderDimensions, type Metric, metric, SIDE_WORD } from "../model/metrics/catalogue";
import { type CapacityHolder, capacityHolders, SIDES } from "../model/scalable";
import type { Side } from "../model/spec";
import { jobOf, PAGE_ON, pagingOfCount, WAKE_UP, withWakingTwins } from "./page-on";
import { alarmRow, anyOf, type Condition } from "./row";
import { hasRemediation, KEEPER_FLAGS, type RunbookStep } from "./runbook";
import { bySide, COUNT, PERCENT } from "./settings";
import { perMinute, perSecond, type Signal, signal } from "./signal";

/** When use is near a limit, by default. */
export const NEAR_LIMIT = { minutes: 3, percent: 80 };

type HolderSide = CapacityHolder & { side: Side };

function holderSides({ spec }: TableContext): HolderSide[] {
  return capacityHolders(spec).flatMap((holder) => SIDES.map((side) => ({ ...holder, side })));
}

export function consumed(tableName: string, side: Side, index?: string): Metric {
  return metric(`Consumed${SIDE_WORD[side]}CapacityUnits`, holderDimensions(tableName, index), "Sum");
}

export function throttleEvents(tableName: string, side: Side, index?: string): Metric {
  return metric(`${SIDE_WORD[side]}ThrottleEvents`, holderDimensions(tableName, index), "Sum");
}

/** The quota arrives every five minutes. It is carried over the gaps, so that use can be tested each minute. */
export function quotaPercent(tableName: string, side: Side, index?: string): Signal {
  const quota = metric(`AccountMaxTableLevel${SIDE_WORD[side]}s`, {}, "Maximum", 60);
  return {
    metrics: { used: consumed(tableName, side, index), quota },
    expression: `100 * ${perSecond("used")} / FILL(quota, REPEAT)`,
  };
}

/** Compares with the configured limit and not with today's capacity, which auto scaling is there to move. */
function nearLimit(tableName: string, { side, index }: HolderSide, percent: number, limit: number): Condition {
  return {
    ...signal(consumed(tableName, side, index), perSecond),
    title: `${SIDE_WORD[side]}s near the maximum`,
    unit: "units a second",
    alarmsWhen: ">",
    threshold: (limit * percent) / 100,
    meaning: `${SIDE_WORD[side]}s use over ${percent}% of the maximum of ${limit} units a second, past which they are throttled.`,
  };
}

const isOnDemand = ({ spec }: TableContext): boolean => !spec.capacity;

/** Only a function that may change the table can end a raise. */
function canBeRaised(table: TableContext): unknown {
  return table.spec.capacity && hasRemediation(table) && (table.owned || table.spec.remediation);
}

const RAISE_STEP: RunbookStep = {
  text: "Add capacity for an hour, with no deploy. This also takes `--write` and `--index NAME`:",
  command: `tablekeeper raise $TABLE --read UNITS --minutes 60 --past-max ${KEEPER_FLAGS}`,
  appliesTo: canBeRaised,
};

export const throttling = alarmRow({
  kind: "throttling",
  title: "Throttling",
  watches:
    "Throttled reads and throttled writes, of any cause, on the table and on each global secondary index. By default, one throttle wakes remediation, which pages if enough of the requests are throttled.",
  per: "index",
  settings: bySide({ eventsPerMinute: COUNT, pageOn: PAGE_ON }),
  // The SDK makes four attempts, so five events are more than one unlucky request.
  defaults: { route: "page", minutes: 2, eventsPerMinute: 5, pageOn: "auto" },
  nextStep: "Find the cause on the throttle graphs. More capacity helps only if the cause is a lack of capacity.",
  steps: [
    { ...RAISE_STEP, text: `**Provisioned capacity, quick fix.** ${RAISE_STEP.text}` },
    {
      text: "**Provisioned capacity:** if capacity is at its maximum, raise `capacity.read.max` or `capacity.write.max` and deploy. If auto scaling is too slow, raise `min`.",
      appliesTo: ({ spec }) => spec.capacity,
    },
    "**Hot key range:** a partition serves at most 3,000 RCU or 1,000 WCU. Find the partition key with `contributorInsights`, then slow its caller, cache its reads or shard its writes.",
    {
      text: "**Warm throughput:** over twice the last peak is throttled for up to half an hour. Slow the callers, and set `warmThroughput` before the next peak.",
      appliesTo: isOnDemand,
    },
    { text: "**On-demand maximum:** raise `maxThroughput` and deploy, or stop the caller.", appliesTo: isOnDemand },
    { text: "**Account limit:** ask for more table-level throughput in Service Quotas.", appliesTo: isOnDemand },
    {
      text: "An index that is short of write capacity throttles writes to its table. Fix the index first.",
      appliesTo: ({ spec }) => Object.keys(spec.indexes).length > 0,
    },
  ],
  graph: false,
  subjects: (table: TableContext) => withWakingTwins(holderSides(table)),
  condition: (table, limits, subject) => {
    const { side, index } = subject;
    const { tableName, monitoring } = table;
    const { pageOn, from } = pagingOfCount(table, limits, "eventsPerMinute");
    const job = jobOf(table, pageOn, subject);
    if (!job) return undefined;
    // On a quiet table one throttle a minute can be a large share of the requests, so an alarm that only wakes the function lets none pass.
    const threshold = job === "wake" ? from || 1 : limits.eventsPerMinute;
    const test: Condition = {
      ...signal(throttleEvents(tableName, side, index), perMinute),
      // Room for DynamoDB's metrics to be five minutes late.
      windowMinutes: 8,
      title: `${SIDE_WORD[side]} throttling`,
      unit: "events a minute",
      alarmsWhen: ">=",
      threshold,
      meaning: `DynamoDB is refusing ${threshold} or more ${side}s a minute, so callers are retrying or failing.`,
    };
    const anyAtAll = from === 0 && ({ alarmsWhen: ">", threshold: 0 } as const);
    if (job === "wake") return { ...test, ...anyAtAll, ...WAKE_UP, badRequests: { cause: "throttled", from } };
    // One bad minute can spoil two of CloudWatch's points, and with no function nothing else would see that it is over.
    return monitoring && !limits.changed.includes("minutes") ? { ...test, minutes: 3 } : test;
  },
});

const capacity = alarmRow({
  kind: "capacity",
  title: "Capacity near its maximum",
  watches:
    "Consumed capacity against the configured `max`, for reads and writes of a provisioned table and each global secondary index.",
  per: "index",
  needs: { ...anyOf("capacity"), says: "capacity (on-demand tables have onDemandMaximum and tableQuota)" },
  settings: bySide({ percent: PERCENT }),
  defaults: { route: "ticket", ...NEAR_LIMIT },
  onRequest: "in alarms mode",
  nextStep: "If the traffic is wanted, raise max in the table's capacity and deploy.",
  steps: [
    "Neither auto scaling nor remediation goes past `max`, since it is your spending limit. `tablekeeper plan` prices a new one.",
    RAISE_STEP,
    "If the traffic is a surprise, look for the operation that grew on the graph of successful calls. A new Scan or a backfill is the usual cause.",
  ],
  graph: false,
  subjects: holderSides,
  condition: ({ tableName }, { percent }, holder) =>
    holder.capacity && nearLimit(tableName, holder, percent, holder.capacity[holder.side].max),
});

const onDemandMaximum = alarmRow({
  kind: "onDemandMaximum",
  title: "On-demand maximum",
  watches: "Consumed capacity against `maxThroughput`, wherever a table or an index has one.",
  per: "index",
  needs: {
    says: "maxThroughput",
    has: (table, index) =>
      (index ? [table.indexes[index]] : [table, ...Object.values(table.indexes)]).some(
        (holder) => holder?.maxThroughput,
      ),
  },
  settings: bySide({ percent: PERCENT }),
  defaults: { route: "ticket", ...NEAR_LIMIT },
  onRequest: "in alarms mode",
  nextStep: "If the traffic is wanted, raise maxThroughput and deploy.",
  steps: ["Otherwise look for the operation that grew on the graph of successful calls, and stop its caller."],
  graph: false,
  subjects: holderSides,
  condition: ({ tableName }, { percent }, holder) => {
    const limit = holder.maxThroughput?.[holder.side];
    return limit === undefined ? undefined : nearLimit(tableName, holder, percent, limit);
  },
});

const tableQuota = alarmRow({
  kind: "tableQuota",
  title: "Table quota",
  watches:
    "Consumed capacity against the account's quota for one table or index, on an on-demand table that has no `maxThroughput`.",
  per: "index",
  needs: { says: "on-demand billing", has: (table) => !table.capacity },
  settings: bySide({ percent: PERCENT }),
  defaults: { route: "ticket", ...NEAR_LIMIT },
  onRequest: "in alarms mode",
  nextStep: "Ask for more table-level throughput in Service Quotas.",
  steps: [
    "Ask early, since AWS may take days. The alarm reads the quota itself, so it needs no change afterwards.",
    { text: "Show the quotas:", command: "aws dynamodb describe-limits --region $ALARM_REGION" },
  ],
  graph: false,
  subjects: (table: TableContext) => holderSides(table).filter(({ maxThroughput, side }) => !maxThroughput?.[side]),
  condition: ({ tableName }, { percent }, { side, index }) => ({
    ...quotaPercent(tableName, side, index),
    title: `${SIDE_WORD[side]}s near the table quota`,
    unit: "%",
    alarmsWhen: ">",
    threshold: percent,
    // Wide enough to hold a point of the quota, even a late one.
    windowMinutes: 15,
    meaning: `${SIDE_WORD[side]}s use over ${percent}% of the account's quota for one table or index, past which they are throttled.`,
  }),
});

export const CAPACITY_ROWS = [throttling, capacity, onDemandMaximum, tableQuota];
