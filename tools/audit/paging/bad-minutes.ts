import type { MetricAlarmDefinition } from "../../../alarms/definition";
import { TICKET_SHARE } from "../../../alarms/page-on";
import { type Subject, TABLE_WRITES } from "../../../model/records/remediation";
import type { PlannedTable } from "../../plan/stack/planned-table";
import { type History, type MetricKey, valuesOf } from "../account";
import { itemsServed } from "../calls";

/** Busy tables have strays all day. Under this share they cannot lead to a ticket, even with an index's added. */
const STRAY_SHARE = TICKET_SHARE / 2;

/** Minutes of a history, counted from its first, in no order. One may be listed twice. */
export interface BadMinutes {
  /** More than stray requests were throttled, or failed with a system error. */
  refused: number[];
  /** An operation's average latency was one that can lead to a page. */
  slow: number[];
}

/** The table's metric alarms in the region whose history there is. */
export function homeAlarms({ definitions, context }: PlannedTable): MetricAlarmDefinition[] {
  return definitions.filter((one) => one.type === "metric").filter(({ region }) => region === context.region);
}

function minutesWhere(values: Float32Array | undefined, isBad: (value: number, minute: number) => boolean): number[] {
  const minutes: number[] = [];
  for (let minute = 0; values && minute < values.length; minute++) {
    if (isBad(values[minute] as number, minute)) minutes.push(minute);
  }
  return minutes;
}

function slowMinutesOf(history: History, alarm: MetricAlarmDefinition): number[] {
  const { badRequests, delivery, route, threshold, operation } = alarm;
  if (badRequests?.cause !== "slow") return [];
  const slowMs =
    route === "page" && delivery.by === "function" ? Math.min(threshold, badRequests.from) : badRequests.from;
  const averages = valuesOf(history, { name: "SuccessfulRequestLatency", stat: "Average", operation });
  return minutesWhere(averages, (averageMs) => averageMs >= slowMs);
}

/** `requests` are the fewest that the refusals can be a share of. */
function minutesPastStrays(refusals: Float32Array, requests: ArrayLike<number> | undefined): number[] {
  return minutesWhere(refusals, (count, minute) => count > 0 && count >= STRAY_SHARE * (requests?.[minute] || 0));
}

function errorMinutesOf(history: History): number[] {
  const errors = history.metrics.filter(({ name }) => name === "SystemErrors");
  return errors.flatMap(({ operation, values }) =>
    minutesPastStrays(values, valuesOf(history, { name: "SuccessfulRequestLatency", stat: "SampleCount", operation })),
  );
}

function throttledMinutesOf(history: History, subject: Subject): number[] {
  // A write that an index throttles is one of the table's writes.
  const isOfSubject = ({ name, index }: MetricKey): boolean =>
    name.startsWith("Read") ? subject.side === "read" && subject.index === index : subject.side === "write";
  const throttles = history.metrics.filter((metric) => metric.name.endsWith("ThrottleEvents") && isOfSubject(metric));
  if (throttles.length === 0) return [];
  const items = itemsServed(subject, history);
  return throttles.flatMap(({ values }) => minutesPastStrays(values, items));
}

export function badMinutesOf(planned: PlannedTable, history: History): BadMinutes {
  const indexes = [...new Set(history.metrics.map(({ index }) => index))];
  const subjects = [TABLE_WRITES, ...indexes.map((index): Subject => ({ index, side: "read" }))];
  return {
    refused: [...errorMinutesOf(history), ...subjects.flatMap((subject) => throttledMinutesOf(history, subject))],
    slow: homeAlarms(planned).flatMap((alarm) => slowMinutesOf(history, alarm)),
  };
}
