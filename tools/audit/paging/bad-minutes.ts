import type { MetricAlarmDefinition } from "../../../alarms/definition";
import { TICKET_SHARE } from "../../../alarms/page-on";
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

/** The fewest requests that a metric of throttles or errors can be a share of, in each minute. */
function requestsBeside(history: History, { name, index, operation }: MetricKey): ArrayLike<number> | undefined {
  if (name === "SystemErrors") {
    return valuesOf(history, { name: "SuccessfulRequestLatency", stat: "SampleCount", operation });
  }
  // A write that an index throttles is one of the table's writes.
  return itemsServed(name.startsWith("Read") ? { index, side: "read" } : { side: "write" }, history);
}

export function badMinutesOf(planned: PlannedTable, history: History): BadMinutes {
  const refusals = history.metrics.filter(({ name }) => /ThrottleEvents$|^SystemErrors$/.test(name));
  const refused = refusals.flatMap((metric) => {
    const requests = requestsBeside(history, metric);
    return minutesWhere(
      metric.values,
      (count, minute) => count > 0 && count >= STRAY_SHARE * (requests?.[minute] || 0),
    );
  });
  return { refused, slow: homeAlarms(planned).flatMap((alarm) => slowMinutesOf(history, alarm)) };
}
