import { CloudWatchClient } from "@aws-sdk/client-cloudwatch";
import { SNSClient } from "@aws-sdk/client-sns";
import { tableAlarms } from "../../alarms";
import type { TableContext } from "../../model/context";
import { DELIVERY_ALARM } from "../../model/destinations";
import { metric } from "../../model/metrics/catalogue";
import { HEARTBEAT_LATE_MINUTES } from "../../model/metrics/own";
import { alarmPrefix, type KeeperIdentity, keeperId } from "../../model/names";
import { describeAlarms, type LiveAlarm } from "../../remediation/observe/alarms";
import { alarmFindings, heartbeatFindings, lastActionFindings, minutesUntilAged } from "./alarms";
import { type CheckResult, orUnknown, tooEarly, warning } from "./check-result";
import { listMetrics, metricFindings, metricsOf } from "./metrics";
import type { RemediationFunction } from "./remediation-function";
import { type LiveTopic, notifierFindings, readTopic, subscriberFindings } from "./subscribers";

/** `--json` prints these names. `rights` is the check of IAM permissions. */
export type CheckName = "subscribers" | "heartbeats" | "rights" | "alarms" | "metrics" | "page";

export interface ExaminedKeeper {
  keeper: KeeperIdentity;
  region: string;
  tables: TableContext[];
  /** Left out with `monitoring: alarms`. */
  remediation?: RemediationFunction;
}

/** The SDK slows down by itself where a large stack meets CloudWatch's rate quotas. */
const PACED = { retryMode: "adaptive", maxAttempts: 6 };

const topicsOf = ({ AlarmActions = [] }: LiveAlarm): string[] =>
  AlarmActions.filter((arn) => arn.split(":")[2] === "sns");

const isAboutNotifier = ({ AlarmName }: LiveAlarm): boolean => AlarmName.endsWith(`/${DELIVERY_ALARM}`);

/** Each list of topics that an alarm publishes to, and one such alarm. One that also sends its OK has a history. */
function routesOf(live: LiveAlarm[]): Map<string, LiveAlarm> {
  const alarms = live.toSorted((a, b) => (a.OKActions?.length ?? 0) - (b.OKActions?.length ?? 0));
  const routes = alarms.map((alarm): [string, LiveAlarm] => [topicsOf(alarm).join(), alarm]);
  return new Map(routes.filter(([topics]) => topics !== ""));
}

/** What `examine` found a Keeper to publish to. */
export interface Publishing {
  /** The home region, then each other that has alarms. */
  regions: string[];
  /** By ARN. One that could not be read is undefined. */
  topics: Map<string, LiveTopic | undefined>;
}

/** Checks a deployed Keeper, and changes nothing. Each finding is reported as soon as it is known. */
export async function examine(
  { keeper, region: home, tables, remediation }: ExaminedKeeper,
  report: (check: CheckName, findings: CheckResult[]) => void,
): Promise<Publishing> {
  const check = async (name: CheckName, subject: string, read: () => Promise<CheckResult[]>): Promise<void> =>
    report(name, await orUnknown(subject, read));
  const definitions = tables.flatMap(tableAlarms);
  const regions = [...new Set([home, ...definitions.map(({ region }) => region)])];
  const routes = new Set(tables.flatMap(({ topics = {} }) => Object.values(topics).map(String)));
  const live = new Map<string, LiveAlarm[]>();

  for (const region of regions) {
    const cloudwatch = new CloudWatchClient({ ...PACED, region });
    const reading = describeAlarms(cloudwatch, { AlarmNamePrefix: alarmPrefix(keeper) });
    const expected = definitions.filter((alarm) => alarm.region === region).map(({ name }) => name);
    await check("alarms", `The alarms in ${region}`, async () => alarmFindings(region, await reading, expected));
    await check("metrics", `The metrics in ${region}`, async () => {
      const alarms = (await reading).filter(({ isComposite }) => !isComposite);
      return metricFindings(region, alarms, await listMetrics(cloudwatch, alarms));
    });
    const alarms = await reading.catch(() => []);
    live.set(region, alarms);
    for (const [topics, alarm] of routesOf(alarms)) {
      // This one's topics are those of two routes, each of which is checked alone.
      if (!isAboutNotifier(alarm)) routes.add(topics);
      await check("rights", `The last action of ${alarm.AlarmName}`, () =>
        lastActionFindings(cloudwatch, alarm.AlarmName),
      );
    }
  }

  let hasHeartbeat = false;
  await check("subscribers", "Remediation's settings", async () => {
    if (!remediation) return [];
    const { topics, dryRun, heartbeatParameter } = await remediation.settings();
    hasHeartbeat = heartbeatParameter !== undefined;
    for (const route of [topics.page, topics.ticket]) routes.add(route.join());
    return dryRun ? [warning("remediation.dryRun is set, so no capacity is repaired.")] : [];
  });
  const topics: Publishing["topics"] = new Map();
  const read = async (arn: string): Promise<LiveTopic> => {
    topics.set(arn, topics.get(arn));
    const topic = topics.get(arn) ?? (await readTopic(new SNSClient({ region: arn.split(":")[3] }), arn));
    topics.set(arn, topic);
    return topic;
  };
  for (const route of routes) {
    await check("subscribers", route, async () => subscriberFindings(await Promise.all(route.split(",").map(read))));
  }
  for (const [region, alarms] of live) {
    const alarm = alarms.find(isAboutNotifier);
    if (!alarm) continue;
    await check("subscribers", `Who hears of ${alarm.AlarmName}`, async () =>
      notifierFindings(region, await Promise.all(topicsOf(alarm).map(read)), keeper, hasHeartbeat && region === home),
    );
  }

  if (!remediation) return { regions, topics };
  const Keeper = keeperId(keeper);
  const hasCanary = tables.some(({ spec }) => spec.collection);
  const beats = {
    Remediation: metric("RemediationHeartbeat", { Keeper }, "Sum"),
    ...(hasCanary && { "The canary": metric("CanarySuccess", { Keeper }, "Sum") }),
  };
  const cloudwatch = new CloudWatchClient({ region: home });
  for (const [name, beat] of Object.entries(beats)) {
    const readers = live
      .get(home)
      ?.filter((alarm) => metricsOf(alarm).some(({ MetricName }) => MetricName === beat.metricName));
    const waitMinutes = minutesUntilAged(readers ?? [], HEARTBEAT_LATE_MINUTES);
    await check("heartbeats", name, async () =>
      (await heartbeatFindings(cloudwatch, name, beat)).map((finding) => tooEarly(finding, waitMinutes)),
    );
  }

  for (const key of [undefined, ...tables.map((table) => table.key)]) {
    await check("rights", `Remediation's IAM permissions${key ? ` for ${key}` : ""}`, () =>
      remediation.permissionFindings({ key }),
    );
  }
  return { regions, topics };
}
