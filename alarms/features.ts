import type { TableContext } from "../model/context";
import { kinesisMetric, type Metric, metric } from "../model/metrics/catalogue";
import type { TableShape } from "../model/spec";
import { consumed } from "./capacity";
import { alarmRow, anyOf } from "./row";
import { type RunbookStep, UNDO_COMMAND } from "./runbook";
import { byName, COUNT, SECONDS, type ThresholdRange } from "./settings";
import { filled, inSeconds, line, perMinute, signal } from "./signal";

/** Stands for the home region in ids and settings: its name may not be known when they are drawn up. */
export const HOME_REGION = "home";

/** A table as one of its regions sees it. */
export interface RegionalTable extends TableContext {
  /** The other regions, and what each is called in ids and settings. */
  peers: { name: string; region: string }[];
}

function deleted(TableName: string): Metric {
  return metric("TimeToLiveDeletedItemCount", { TableName }, "Sum");
}

const ttlDeletions = alarmRow({
  kind: "ttlDeletions",
  title: "TTL deletions",
  watches: "With `ttl`: items expiring in bulk, and over ten times as fast as the table is written.",
  needs: anyOf("ttl"),
  settings: { itemsPerMinute: COUNT },
  defaults: { route: "ticket", minutes: 3, itemsPerMinute: 100_000 },
  onRequest: "in alarms mode",
  nextStep: "Unless a bulk load is due to expire, check the expiry times that recent writes set.",
  steps: [
    "Expiry times are epoch seconds. If they are wrong, set `ttl: false` and deploy. Deletions may go on for half an hour.",
    {
      text: "If a bad job changed the expiry times, undo it, from before it began until after the last deletion. This shows a plan, and asks before it writes:",
      command: UNDO_COMMAND,
    },
    "If the items were first written with wrong times, get them back with `tablekeeper restore`. Correct the times before you turn TTL on again.",
  ],
  graph: {
    section: "In the background",
    lines: ({ tableName }: TableContext) => [line("Deleted", signal(deleted(tableName), perMinute))],
  },
  condition: ({ tableName }: TableContext, { itemsPerMinute }) => ({
    metrics: { deleted: deleted(tableName), written: consumed(tableName, "write") },
    expression: `IF(${filled("deleted")} > 10 * ${filled("written")}, ${perMinute("deleted")}, 0)`,
    unit: "items a minute",
    alarmsWhen: ">",
    threshold: itemsPerMinute,
    meaning: `TTL is deleting over ${itemsPerMinute} items a minute, far faster than the table is written.`,
  }),
});

const replicationLag = alarmRow({
  kind: "replicationLag",
  title: "Replication lag",
  watches: "With `replicas`: the average time that a write takes from each region to each other.",
  per: "region",
  needs: {
    says: "eventually consistent replicas",
    has: (table) => table.replicas.length > 0 && table.consistency !== "strong",
  },
  settings: {
    lagSeconds: SECONDS,
    /** By the receiving region: a replica's, or "home". */
    to: byName(
      { noun: "region", of: (table) => [HOME_REGION, ...table.replicas.map((replica) => replica?.region)] },
      { lagSeconds: SECONDS },
    ),
  },
  defaults: { route: "ticket", minutes: 5, lagSeconds: 60 },
  nextStep: "Check the receiving region for write throttling, and the AWS Health Dashboard for both regions.",
  steps: [
    "Readers in the receiving region see old items until it catches up. Send reads that must be fresh to the region that takes the writes.",
    "Hold back any planned move of traffic to that region, since its writes would race those still on their way.",
  ],
  graph: { section: "Replication", title: ({ region }: RegionalTable) => `Replication lag from ${region}` },
  subjects: (table: RegionalTable) => table.peers,
  condition: ({ tableName }, { lagSeconds }, { region }) => ({
    ...signal(metric("ReplicationLatency", { TableName: tableName, ReceivingRegion: region }, "Average"), inSeconds),
    title: `Replication lag to ${region}`,
    unit: "seconds",
    alarmsWhen: ">",
    threshold: lagSeconds,
    meaning: `Writes take over ${lagSeconds} seconds to reach ${region}, so readers there see old items.`,
  }),
});

function subscribers({ stream }: TableShape): string[] {
  return Object.keys(stream?.subscribers ?? {});
}

const MAPPINGS_STEP: RunbookStep = {
  text: "Show each subscriber's function and event source mapping:",
  command:
    "aws lambda list-event-source-mappings --region $REGION --event-source-arn " +
    '"$(aws dynamodb describe-table --table-name $TABLE --region $REGION --query Table.LatestStreamArn --output text)"',
};

const streamAge = alarmRow({
  kind: "streamAge",
  title: "Stream age",
  watches: "With `stream.subscribers`: the age of the records that each subscriber is working on.",
  needs: { says: "stream.subscribers", has: (table) => subscribers(table).length > 0 },
  settings: {
    ageSeconds: SECONDS,
    subscribers: byName({ noun: "subscriber", of: subscribers }, { ageSeconds: SECONDS }),
  },
  defaults: { route: "page", minutes: 3, ageSeconds: 600 },
  nextStep: "Read the subscriber's log for a record that fails again and again, and check its throttles and duration.",
  steps: [
    "One failing record holds up its whole shard. Fix the function, or have it set that record aside.",
    "If nothing fails, the function is too slow: raise `batchSize`, its memory or its concurrency limit.",
    "A new subscriber with `startAt: oldest` begins up to a day behind. Its age should fall steadily.",
    MAPPINGS_STEP,
  ],
  subjects: ({ spec }: TableContext) => subscribers(spec).map((name) => ({ name })),
  condition: ({ subscriberFunctions }, { ageSeconds }, { name }) => ({
    ...signal(metric("IteratorAge", { FunctionName: subscriberFunctions[name] ?? name }, "Maximum"), inSeconds),
    title: `Stream age of ${name}`,
    unit: "seconds",
    alarmsWhen: ">",
    threshold: ageSeconds,
    meaning: `The subscriber ${name} is over ${ageSeconds} seconds behind, and records are lost after 24 hours.`,
  }),
});

/** A Metrics Insights alarm sees three hours, spare periods included. */
const INSIGHTS_MINUTES: ThresholdRange = { type: "whole", min: 1, max: 165 };

const streamStopped = alarmRow({
  kind: "streamStopped",
  title: "Stream stopped",
  watches:
    "With `stream.subscribers`: a subscriber that is not invoked at all while the table is written, in each " +
    "quarter of an hour. One with `filters` may rightly get nothing, so it defaults to a ticket after 360 minutes.",
  needs: streamAge.needs,
  settings: { subscribers: byName({ noun: "subscriber", of: subscribers }, {}) },
  defaults: { route: "page", minutes: 60 },
  nextStep: "Check that the subscriber's event source mapping is enabled, and that its function is not throttled.",
  steps: [
    MAPPINGS_STEP,
    {
      text: "Enable a disabled mapping, by the UUID in that list:",
      command: "aws lambda update-event-source-mapping --uuid UUID --enabled --region $REGION",
    },
  ],
  subjects: ({ spec }: TableContext) =>
    Object.entries(spec.stream?.subscribers ?? {}).map(([name, { filters = [] }]) => ({
      name,
      defaults: filters.length > 0 ? { route: "ticket", minutes: 360 } : {},
    })),
  condition: ({ tableName, subscriberFunctions }, _limits, { name }) => ({
    metrics: {
      written: { ...consumed(tableName, "write"), period: 900 },
      invoked: metric("Invocations", { FunctionName: subscriberFunctions[name] ?? name }, "Sum", 900),
    },
    expression: `IF(${filled("written")} > 0 AND ${filled("invoked")} == 0, 1, 0)`,
    title: `Stream to ${name} stopped`,
    unit: "1 is stopped",
    alarmsWhen: ">=",
    threshold: 1,
    meaning: `The table is being written, but the subscriber ${name} is not being invoked. Records are lost after 24 hours.`,
  }),
});

const kinesisAge = alarmRow({
  kind: "kinesisAge",
  title: "Kinesis backlog",
  watches: "With `kinesis`: the age of the oldest change that has not reached the data stream.",
  needs: anyOf("kinesis"),
  settings: { ageSeconds: SECONDS, minutes: INSIGHTS_MINUTES },
  defaults: { route: "ticket", minutes: 5, ageSeconds: 300 },
  nextStep: "Check the Kinesis stream for write throttling, and give it more shards or make it on-demand.",
  steps: [
    {
      text: "Show the data stream, and the state of DynamoDB's connection to it:",
      command: "aws dynamodb describe-kinesis-streaming-destination --table-name $TABLE --region $REGION",
    },
    "If the data stream is not throttled, check that it still exists and that DynamoDB may use its KMS key.",
  ],
  condition: ({ tableName }: TableContext, { ageSeconds }) => ({
    ...signal(kinesisMetric("AgeOfOldestUnreplicatedRecord", tableName, "Maximum"), inSeconds),
    unit: "seconds",
    alarmsWhen: ">",
    threshold: ageSeconds,
    meaning: `Changes have waited over ${ageSeconds} seconds to reach Kinesis.`,
  }),
});

const kinesisFailures = alarmRow({
  kind: "kinesisFailures",
  title: "Kinesis losses",
  watches: "With `kinesis`: changes that DynamoDB gave up sending to the data stream.",
  needs: anyOf("kinesis"),
  settings: { records: COUNT, minutes: INSIGHTS_MINUTES },
  defaults: { route: "page", minutes: 5, records: 1 },
  nextStep: "Find what changed in that period, and write those items again or repair the consumers from the table.",
  steps: [
    "A change fails when its old and new images together pass the size of a Kinesis record, so look first at very large items.",
    "Otherwise check that the data stream exists, that its writes are not throttled, and that DynamoDB may use its KMS key.",
  ],
  condition: ({ tableName }: TableContext, { records }) => ({
    ...signal(kinesisMetric("FailedToReplicateRecordCount", tableName, "Sum"), filled),
    unit: "records",
    alarmsWhen: ">=",
    threshold: records,
    meaning: "Some changes never reached Kinesis, so its consumers have missed them.",
  }),
});

export const FEATURE_ROWS = [replicationLag, ttlDeletions, streamAge, streamStopped, kinesisAge, kinesisFailures];
