import { DescribeAlarmsCommand, type MetricAlarm } from "@aws-sdk/client-cloudwatch";
import { LRUCache } from "lru-cache";
import { remediationSilentName, tableAlarms } from "../../alarms";
import type { AlarmDefinition, MetricAlarmDefinition } from "../../alarms/definition";
import type { TableContext } from "../../model/context";
import { alarmPrefix, type KeeperIdentity } from "../../model/names";
import type { RemediationClients } from "../invocation";

/** Stands in for a table's name where an alarm's table is not known. No table can be called this. */
export const UNLISTED = "(unlisted)";

type Defined = "name" | "kind" | "title" | "meaning" | "nextStep" | "index" | "side";

export interface FiringAlarm extends Pick<MetricAlarmDefinition, Defined> {
  /** Whether it is ours to page for it. */
  pages: boolean;
  /** Set on an alarm that would page if it lasted another minute. */
  isHeld?: boolean;
  datapointsToAlarm?: number;
}

/** The Keeper's metric alarms that are in ALARM. */
export async function readAlarms(
  cloudwatch: RemediationClients["cloudwatch"],
  keeper: KeeperIdentity,
): Promise<MetricAlarm[]> {
  const alarms: MetricAlarm[] = [];
  let NextToken: string | undefined;
  do {
    const page = await cloudwatch.send(
      new DescribeAlarmsCommand({ AlarmNamePrefix: alarmPrefix(keeper), StateValue: "ALARM", NextToken }),
    );
    alarms.push(...(page.MetricAlarms ?? []));
    NextToken = page.NextToken;
  } while (NextToken);
  return alarms;
}

/** Drawing up a table's alarms takes longer than all else that is done for it, and they change only with a deploy. */
const definitions = new LRUCache<string, AlarmDefinition[]>({
  max: 200,
  memoMethod: (context) => tableAlarms(JSON.parse(context)),
});

/** Whether an alarm, metric or composite, is one of the table's. */
export function isAlarmOf(table: TableContext, alarmName: string): boolean {
  return definitions.memo(JSON.stringify(table)).some(({ name }) => name === alarmName);
}

/** Those of the live alarms that the table's config defines. */
export function firingOn(table: TableContext, live: MetricAlarm[]): FiringAlarm[] {
  if (live.length === 0) return [];
  const names = new Set(live.map(({ AlarmName }) => AlarmName));
  return definitions
    .memo(JSON.stringify(table))
    .flatMap((alarm) =>
      alarm.type === "metric" && names.has(alarm.name)
        ? { ...alarm, pages: alarm.route === "page" && !alarm.notifies }
        : [],
    );
}

/** Alarms that notify nobody and that no config record accounts for, as after a deploy that stopped halfway. */
export function unlistedAmong(live: MetricAlarm[], known: FiringAlarm[], keeper: KeeperIdentity): FiringAlarm[] {
  const listed = new Set([remediationSilentName(keeper), ...known.map(({ name }) => name)]);
  return live
    .filter(({ AlarmName = "", AlarmActions = [] }) => AlarmActions.length === 0 && !listed.has(AlarmName))
    .map(({ AlarmName = "", AlarmDescription = "" }) => ({
      name: AlarmName,
      kind: "unlisted",
      title: "Unrecognised",
      pages: true,
      meaning: `${AlarmName}: ${AlarmDescription}`,
      nextStep: "Remediation has no config for this alarm, so act on it yourself. Then run pulumi up --refresh.",
    }));
}
