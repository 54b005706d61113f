import type * as z from "zod";
import { OPERATIONS } from "../model/metrics/dynamodb";
import type { TableShape } from "../model/spec";
import { alarmSetting, switches, switchShorthand } from "./alarm-setting";
import { amount, isMap, named, section, suggest, whole } from "./fields";
import { type Intact, type Path, type Problem, problemIf } from "./problems";

export type { KeeperAlarmArgs, TableAlarmArgs } from "./alarm-args";

type Fields = Record<string, z.ZodType>;
type Settings = Record<string, unknown>;

const count = whole(1, 1e12);
const percent = amount(1, 100);
const milliseconds = amount(0.1, 600_000);
/** A Metrics Insights alarm sees three hours, spare periods included. */
const insightsMinutes = whole(1, 165);
const seconds = whole(1, 86_400);

function bySide(fields: Fields): z.ZodOptional {
  return alarmSetting({ ...fields, read: alarmSetting(fields), write: alarmSetting(fields) });
}

/** Whether a name is one of the table's is checked once the whole table has been read. */
function byName(noun: string, item: z.ZodType): z.ZodOptional {
  return named(noun, { pattern: /./, says: "its name", max: 20 }, item).optional();
}

const latency = {
  averageMs: milliseconds,
  p99Ms: milliseconds,
  minCalls: count,
  average: alarmSetting(),
  p99: alarmSetting(),
};

const perHolder = {
  ...switches,
  throttling: bySide({ eventsPerMinute: count }),
  capacity: bySide({ percent }),
  onDemandMaximum: bySide({ percent }),
  tableQuota: bySide({ percent }),
};

const perRegion = {
  ...perHolder,
  latency: alarmSetting({
    ...latency,
    operations: section(Object.fromEntries(OPERATIONS.map((operation) => [operation, alarmSetting(latency)]))),
  }),
  systemErrors: bySide({ errorsPerMinute: count }),
  pagination: alarmSetting({ percent: amount(0, 100), minReads: count }),
  readTime: alarmSetting({ p99Ms: milliseconds, minReads: count }),
  collectionSize: alarmSetting({ megabytes: amount(0.1, 100_000) }),
  replicationLag: alarmSetting({ lagSeconds: seconds, to: byName("region", alarmSetting({ lagSeconds: seconds })) }),
  indexes: byName("index", section(perHolder, switchShorthand).optional()),
};

export const tableAlarmSettings: z.ZodType<Settings, unknown> = section(
  {
    ...perRegion,
    probe: alarmSetting(),
    ttlDeletions: alarmSetting({ itemsPerMinute: count }),
    streamAge: alarmSetting({
      ageSeconds: seconds,
      subscribers: byName("subscriber", alarmSetting({ ageSeconds: seconds })),
    }),
    kinesisAge: alarmSetting({ ageSeconds: seconds, minutes: insightsMinutes }),
    kinesisFailures: alarmSetting({ records: count, minutes: insightsMinutes }),
    entityPartSize: alarmSetting({ kilobytes: amount(1, 400) }),
    corruptValues: alarmSetting({ reads: count }),
    hotShards: alarmSetting({ writesPerMinute: count }),
    feedRebuilds: alarmSetting({ failures: count }),
    sweeperBehind: alarmSetting({ lateHours: count }),
    sweeperFailing: alarmSetting(),
    regions: byName("region", section(perRegion, switchShorthand).optional()),
  },
  switchShorthand,
);

export const keeperAlarmSettings: z.ZodType<Settings, unknown> = section(
  {
    ...switches,
    remediationSilent: alarmSetting(),
    remediationFailing: alarmSetting({ failuresPerMinute: count }),
    deadLetters: alarmSetting({ messages: count }),
    accountQuota: bySide({ percent }),
    canaryFailing: alarmSetting(),
    canarySilent: alarmSetting(),
  },
  switchShorthand,
);

/** What a table, or one index, must have for a kind of alarm to exist. */
function needs(table: TableShape, index?: string): Record<string, [has: unknown, what: string]> {
  const holders = index ? [table.indexes[index]] : [table, ...Object.values(table.indexes)];
  const collection: [unknown, string] = [table.collection, "collection"];
  const kinesis: [unknown, string] = [table.kinesis, "kinesis"];
  return {
    capacity: [table.capacity, "capacity (on-demand tables have onDemandMaximum and tableQuota)"],
    onDemandMaximum: [holders.some((holder) => holder?.maxThroughput), "maxThroughput"],
    tableQuota: [!table.capacity, "on-demand billing"],
    pagination: collection,
    readTime: collection,
    collectionSize: collection,
    probe: collection,
    replicationLag: [table.replicas.length, "replicas"],
    ttlDeletions: [table.ttl, "ttl"],
    streamAge: [Object.keys(table.stream?.subscribers ?? {}).length, "stream.subscribers"],
    kinesisAge: kinesis,
    kinesisFailures: kinesis,
    entityPartSize: [table.entities, "entities"],
    corruptValues: [table.largeValues, "largeValues"],
    hotShards: [table.sharding, "sharding"],
    feedRebuilds: [table.feeds, "feeds"],
    sweeperBehind: [table.largeValues ?? table.feeds, "largeValues or feeds"],
    sweeperFailing: [table.largeValues ?? table.feeds, "largeValues or feeds"],
  };
}

function entriesOf(value: unknown): [string, Settings][] {
  return Object.entries(isMap(value) ? value : {}).filter((entry): entry is [string, Settings] => isMap(entry[1]));
}

function levelProblems(settings: Settings, path: Path, table: TableShape, index?: string): Problem[] {
  const replicas = table.replicas.map((replica) => replica?.region);
  const unknownNames = (map: unknown, at: string[], what: string, known: string[]): Problem[] =>
    Object.keys(isMap(map) ? map : {}).flatMap((name) =>
      problemIf(!known.includes(name), [...path, ...at, name], `is not ${what}. ${suggest(name, known)}`),
    );
  const kinds = Object.fromEntries(entriesOf(settings));
  const subscribers = Object.keys(table.stream?.subscribers ?? {});
  return [
    ...Object.entries(needs(table, index)).flatMap(([kind, [has, what]]) =>
      problemIf(
        !has && kinds[kind] && kinds[kind].enabled !== false,
        [...path, kind],
        `would do nothing, since that alarm comes only with ${what}. Remove it.`,
      ),
    ),
    ...unknownNames(kinds.indexes, ["indexes"], "one of the table's global indexes", Object.keys(table.indexes)),
    ...unknownNames(kinds.regions, ["regions"], "the region of one of the table's replicas", replicas),
    ...unknownNames(kinds.replicationLag?.to, ["replicationLag", "to"], "home or a replica", ["home", ...replicas]),
    ...unknownNames(kinds.streamAge?.subscribers, ["streamAge", "subscribers"], "a subscriber", subscribers),
    ...["indexes", "regions"].flatMap((level) =>
      entriesOf(kinds[level]).flatMap(([name, inner]) =>
        levelProblems(inner, [...path, level, name], table, level === "indexes" ? name : undefined),
      ),
    ),
  ];
}

/** A setting that names nothing would leave its author thinking that an alarm was tuned. */
export function alarmSettingProblems(table: TableShape, intact: Intact): Problem[] {
  const isReadable = isMap(table.alarms) && isMap(table.indexes) && intact("replicas");
  return isReadable ? levelProblems(table.alarms, ["alarms"], table) : [];
}
