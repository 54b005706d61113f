import type { TableContext } from "../model/context";
import { metric } from "../model/metrics/catalogue";
import { resourceName } from "../model/names";
import { sweeperNameParts, sweeperPace } from "../model/patterns";
import { HOUR_SECONDS } from "../model/time";
import { alarmRow, anyOf } from "./row";
import { LOG_STEP } from "./runbook";
import { COUNT } from "./settings";
import { filled, perMinute, signal, statisticLines } from "./signal";

/** The sweeper runs hourly, so a shorter period would be mostly gaps. */
export const SWEEPER_PERIOD_SECONDS = HOUR_SECONDS;

function inKilobytes(id: string): string {
  return `${filled(id)} / 1024`;
}

const entityPartSize = alarmRow({
  kind: "entityPartSize",
  title: "Entity part size",
  watches: "With `entities`: the largest part or list entry written in the last hour.",
  needs: anyOf("entities"),
  settings: { kilobytes: { type: "amount", min: 1, max: 400 } },
  defaults: { route: "ticket", minutes: 1, kilobytes: 300 },
  nextStep: "Move what grows into a list or a large value before its writes are refused at 400 KB.",
  steps: [
    "`measureItem(part).attributes` names a part's largest fields.",
    "Every write of a part costs a unit for each KB of the whole part, however little of it changes.",
  ],
  graph: {
    section: "Split entities",
    title: "Size of parts written",
    lines: ({ tableName: TableName }: TableContext) =>
      statisticLines(["Average", "Maximum"], (stat) =>
        signal(metric("EntityPartBytes", { TableName }, stat), inKilobytes),
      ),
  },
  condition: ({ tableName: TableName }: TableContext, { kilobytes }) => ({
    ...signal(metric("EntityPartBytes", { TableName }, "Maximum"), inKilobytes),
    unit: "KB",
    alarmsWhen: ">",
    threshold: kilobytes,
    windowMinutes: 60,
    meaning: `A part of a split entity has grown past ${kilobytes} KB.`,
  }),
});

const corruptValues = alarmRow({
  kind: "corruptValues",
  title: "Corrupt values",
  watches: "With `largeValues`: reads in the last hour that met a missing or corrupt piece.",
  needs: anyOf("largeValues"),
  settings: { reads: COUNT },
  defaults: { route: "ticket", minutes: 1, reads: 1 },
  nextStep: "Search the application's log for CorruptValueError, which names the value and the piece.",
  steps: [
    "No wrong data was served. Those values cannot be read until they are restored or written again.",
    "If an object is missing after the table was restored, run `recoverObjects`. The bucket keeps deleted objects only for a time.",
    "Otherwise look for something that changes `tk#` records or the bucket behind the client's back, such as a cleanup script.",
  ],
  graph: { section: "Large values" },
  condition: ({ tableName: TableName }: TableContext, { reads }) => ({
    ...signal(metric("CorruptValues", { TableName }, "Sum"), filled),
    unit: "reads",
    alarmsWhen: ">=",
    threshold: reads,
    windowMinutes: 60,
    meaning: "A large value could not be read, because a piece of it is missing or corrupt.",
  }),
});

const hotShards = alarmRow({
  kind: "hotShards",
  title: "Hot shards",
  watches: "With `sharding`: writes that fail, after the SDK's retries, because their partition is too hot.",
  needs: anyOf("sharding"),
  settings: { writesPerMinute: COUNT },
  defaults: { route: "ticket", minutes: 2, writesPerMinute: 1 },
  nextStep: "Raise sharding, and deploy the applications with the new clientConfig. More capacity does not help.",
  steps: [
    "A shard takes at most 1,000 write units a second. For the number of shards, divide the hottest partition key's write units a second by 400.",
    "With `shardBy`, one value of that field always goes to one shard. If a single value is hot, leave `shardBy` out.",
    "Old and new counts can run side by side, and nothing has to be moved.",
  ],
  graph: { section: "Sharded keys", title: "Writes lost to hot shards" },
  condition: ({ tableName: TableName }: TableContext, { writesPerMinute }) => ({
    ...signal(metric("HotShardWrites", { TableName }, "Sum"), perMinute),
    unit: "writes a minute",
    alarmsWhen: ">=",
    threshold: writesPerMinute,
    meaning: "Sharded writes are failing because a shard is too hot.",
  }),
});

const feedRebuilds = alarmRow({
  kind: "feedRebuilds",
  title: "Feed rebuilds",
  watches: "With `feeds`: changes to a feed's inputs that break off. Conflicts and the rate limit do not count.",
  needs: anyOf("feeds"),
  settings: { failures: COUNT },
  defaults: { route: "ticket", minutes: 2, failures: 1 },
  nextStep: "Read the application's log for the error, and compare the times with the write throttle graph.",
  steps: [
    "Readers are not affected. A failed rebuild leaves the feed as it was, and the sweeper removes what it wrote.",
    "A rebuild writes up to `maxItems` items to one partition at once, so a small write capacity throttles it.",
  ],
  graph: { section: "Feeds", title: "Failed rebuilds" },
  condition: ({ tableName: TableName }: TableContext, { failures }) => ({
    ...signal(metric("FeedRebuildFailures", { TableName }, "Sum"), filled),
    unit: "failures",
    alarmsWhen: ">=",
    threshold: failures,
    windowMinutes: 30,
    meaning: "Changes to feeds' inputs keep failing.",
  }),
});

const sweeperBehind = alarmRow({
  kind: "sweeperBehind",
  title: "Sweeper behind",
  watches:
    "With `largeValues` or `feeds`: the time since a pass last ended with no failure, beyond `sweeper.everyHours`.",
  needs: anyOf("largeValues", "feeds"),
  settings: { lateHours: COUNT },
  defaults: { route: "ticket", minutes: 60, lateHours: 48 },
  nextStep: "Read the sweeper's log. It names each version that it could not remove, and says when it ran out of time.",
  steps: [
    LOG_STEP,
    "No data is at risk. Unused chunks, objects and feed versions are billed as storage until they are swept.",
    "If every run pauses, raise `sweeper.readUnitsPerSecond` and `sweeper.writeUnitsPerSecond`. The sweeper works for a quarter of each hour.",
  ],
  resource: ({ table }) => sweeperNameParts(table?.key ?? ""),
  graph: { section: "Sweeper", title: "Time since a clean pass" },
  condition: ({ tableName, spec }: TableContext, { lateHours }) => {
    const pace = sweeperPace(spec);
    if (!pace) return undefined;
    const threshold = pace.everyHours + lateHours;
    const meaning = `The sweeper has not finished a clean pass for over ${threshold} hours, so dead data is piling up.`;
    const hours = metric("HoursSinceSweep", { TableName: tableName }, "Maximum", SWEEPER_PERIOD_SECONDS);
    return { ...signal(hours, filled), unit: "hours", alarmsWhen: ">", threshold, meaning };
  },
});

const sweeperFailing = alarmRow({
  kind: "sweeperFailing",
  title: "Sweeper failing",
  watches: "With `largeValues` or `feeds`: hours in which a run of the sweeper fails whole.",
  needs: anyOf("largeValues", "feeds"),
  settings: {},
  defaults: { route: "ticket", minutes: 180 },
  nextStep: "Read the sweeper's log for the call that failed.",
  steps: [
    LOG_STEP,
    "No data is at risk, and the next good run goes on from where the last one stopped.",
    "A denied call usually means that the table, its KMS key or the role changed outside Pulumi. Run `pulumi up --refresh`.",
  ],
  resource: ({ table }) => sweeperNameParts(table?.key ?? ""),
  graph: { section: "Sweeper", title: "Failed sweeper runs" },
  condition: ({ keeper, key }: TableContext) => ({
    ...signal(
      metric("Errors", { FunctionName: resourceName(keeper, sweeperNameParts(key)) }, "Sum", SWEEPER_PERIOD_SECONDS),
      filled,
    ),
    unit: "failed runs",
    alarmsWhen: ">=",
    threshold: 1,
    meaning: "The sweeper keeps failing, so dead data is piling up.",
  }),
});

export const PATTERN_ROWS = [entityPartSize, corruptValues, hotShards, feedRebuilds, sweeperBehind, sweeperFailing];
