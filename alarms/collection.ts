import type { TableContext } from "../model/context";
import { metric } from "../model/metrics/catalogue";
import { alarmRow } from "./row";
import { filled, inMegabytes, perMinute, type Signal, signal, whenBusy } from "./signal";

/** The percent of whole reads that needed a second round. */
export function paginationPercent(TableName: string, minReads?: number): Signal {
  const percent = `100 * ${filled("events")} / reads`;
  return {
    metrics: {
      events: metric("PaginationEvents", { TableName }, "Sum"),
      reads: metric("CollectionBytes", { TableName }, "SampleCount"),
    },
    expression: minReads ? `IF(${perMinute("reads")} >= ${minReads}, ${percent}, 0)` : percent,
  };
}

const pagination = alarmRow({
  kind: "pagination",
  title: "Pagination",
  watches: "With `collection`: the share of whole reads that need a second round, in minutes with `minReads` reads.",
  defaults: { route: "ticket", minutes: 3, percent: 5, minReads: 100 },
  nextStep: "Remediation raises the live segment count. If this stays on, raise collection.maxSegments.",
  steps: [
    "No read is wrong or incomplete. Those that overflow take one more round trip.",
    "`tablekeeper status` shows the live count. Put it in `collection.segments` if the growth is here to stay.",
    "Every segment costs a small collection at least half a read unit, so prune with `ttl` before going far past 8.",
  ],
  condition: ({ tableName, spec }: TableContext, { percent, minReads }) =>
    spec.collection && {
      ...paginationPercent(tableName, minReads),
      unit: "% of reads",
      alarmsWhen: ">",
      threshold: percent,
      meaning: `Over ${percent}% of collection reads overflow a page and need a second round.`,
    },
});

const readTime = alarmRow({
  kind: "readTime",
  title: "Collection read time",
  watches: "With `collection`: the 99th percentile of `readAll` as its callers see it, retries and network included.",
  defaults: { route: "ticket", minutes: 3, p99Ms: 1000, minReads: 100 },
  nextStep: "Compare it with the throttle, latency and collection size graphs.",
  steps: [
    "Throttles mean that the time goes to retries. Follow the throttling runbook.",
    "If DynamoDB's graphs are calm, the time is the caller's. Large reads are bound by CPU, and the SDK's 50 sockets are shared by all segments.",
  ],
  condition: ({ tableName: TableName, spec }: TableContext, { p99Ms, minReads }) =>
    spec.collection && {
      ...whenBusy(
        metric("CollectionReadTime", { TableName }, "p99"),
        metric("CollectionReadTime", { TableName }, "SampleCount"),
        minReads,
      ),
      unit: "p99 ms",
      alarmsWhen: ">",
      threshold: p99Ms,
      meaning: `The slowest 1% of whole collection reads take their callers over ${p99Ms} ms.`,
    },
});

const collectionSize = alarmRow({
  kind: "collectionSize",
  title: "Collection size",
  watches: "With `collection`: the largest collection read in the last hour.",
  // A partition serves about 24 MB a second of eventually consistent reads.
  defaults: { route: "ticket", minutes: 1, megabytes: 24 },
  nextStep: "Find what makes it grow, and prune it with a TTL or split it over several keys.",
  steps: [
    "One read of 24 MB takes all that its partition serves in a second, however many segments it has, and can throttle other keys there.",
    "`readAll` returns `stats.bytes`. Log the key when it is large, or turn on `contributorInsights`.",
  ],
  condition: ({ tableName: TableName, spec }: TableContext, { megabytes }) =>
    spec.collection && {
      ...signal(metric("CollectionBytes", { TableName }, "Maximum"), (id) => inMegabytes(filled(id))),
      unit: "MB",
      alarmsWhen: ">",
      threshold: megabytes,
      windowMinutes: 60,
      meaning: `A collection has grown past ${megabytes} MB, so reading it is slow and strains its partition.`,
    },
});

export const COLLECTION_ROWS = [pagination, readTime, collectionSize];
