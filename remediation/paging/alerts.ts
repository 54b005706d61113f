import type { BadRequestCause, MetricAlarmDefinition, Route } from "../../alarms/definition";
import type { TableContext } from "../../model/context";
import { type AlertName, type AlertWords, alertId } from "../../model/records/paging";
import type { HistoryEntry } from "../../model/records/remediation";
import type { Side } from "../../model/spec";
import { MINUTE_MS } from "../../model/time";
import { countWords, shareWords, timeWords } from "../../model/words";
import type { FiringAlarm } from "../observe/alarms";
import type { LostKey } from "../observe/encryption";
import type { RequestCounts } from "../observe/request-counts";
import { newestValues, type Share } from "./shares";
import { type Firing, LEVEL_SHARES } from "./what-fires";

// Everything that can be wrong with a table, in the one form that a route takes: a name, a level and its words.

/** One level of one alert that fires. */
export interface Alert extends AlertName, Pick<Firing, "level" | "firedMs" | "sinceMs"> {
  route: Route;
  words: AlertWords;
  /** Set if its first page is CloudWatch's, so that only reminders are left to send. */
  isToldByCloudWatch?: true;
}

/** A table in one of its regions. */
export type TablePlace = Pick<AlertName, "tableName" | "replica">;

export function placeOf({ tableName, region: home }: TableContext, region: string): TablePlace {
  return { tableName, replica: region === home ? undefined : region };
}

/** Something that has no share of requests, and is true now. */
export function alertOfNow(name: AlertName, route: Route, words: AlertWords, nowMs: number): Alert {
  const firedMs = nowMs - (nowMs % MINUTE_MS);
  return { ...name, route, level: 1, firedMs, sinceMs: firedMs, words };
}

function causeOf(cause: BadRequestCause, side: Side | undefined): string {
  return cause === "throttled" ? `throttled/${side}` : cause;
}

/** These alarms say what a share of bad requests says, so they are the same alert and not a second page. */
const CAUSE_OF_KIND: Record<string, BadRequestCause> = {
  throttling: "throttled",
  systemErrors: "errors",
  probe: "errors",
  latency: "slow",
  tailLatency: "slow",
};

function nameOf({ kind, side, index, id, name }: FiringAlarm, place: TablePlace): AlertName {
  const cause = CAUSE_OF_KIND[kind];
  if (!cause) return { ...place, cause: kind, part: id ?? name };
  return { ...place, cause: causeOf(cause, side), part: side === "read" ? index : undefined };
}

/** The id of the alert that one of a table's alarms belongs to. */
export function idOf(table: TableContext, alarm: MetricAlarmDefinition): string {
  return alertId(nameOf(alarm, placeOf(table, alarm.region)));
}

export function alarmAlert(alarm: FiringAlarm, place: TablePlace, nowMs: number): Alert {
  const { kind, index, title, meaning, nextStep, route = "page" } = alarm;
  const where = [place.replica && `In ${place.replica}`, index !== undefined && `Index ${index}`].filter(Boolean);
  const words = { kind, headline: `${title} alarm`, lines: [[...where, meaning].join(": ")], nextStep };
  return alertOfNow(nameOf(alarm, place), route, words, nowMs);
}

const WORDS: Record<BadRequestCause, { headline: string; text: string }> = {
  errors: { headline: "fail with system errors", text: "failed with system errors (HTTP 500)" },
  throttled: { headline: "throttled", text: "were throttled" },
  slow: { headline: "are slow", text: "were slow" },
};

/** The error rate that a level has reached, for whoever wonders why this is a page. */
export function levelWords({ level, window }: Pick<Firing, "level" | "window">): string {
  if (level > 1) return `${shareWords(LEVEL_SHARES[level])} or more in three minutes out of five`;
  return window ? `${shareWords(window.bad / window.requests)} over the last ${window.minutes} minutes` : "";
}

function slowestWords(reading: RequestCounts, { firedMs, sinceMs }: Firing): string[] {
  const minutes = reading.newest + 1 - (Math.min(sinceMs, firedMs) - reading.startMs) / MINUTE_MS;
  return reading.group.alarms.flatMap((alarm) => {
    const ms = Math.max(...newestValues(reading, alarm, minutes).map(({ value }) => value));
    return ms >= 0.999 * (alarm.badRequests?.from ?? 0)
      ? `${alarm.operation} averaged up to ${countWords(ms)} ms.`
      : [];
  });
}

export function shareAlert(
  reading: RequestCounts,
  share: Share,
  firing: Firing,
  route: Route,
  place: TablePlace,
): Alert {
  const { side } = reading.group;
  const { level, firedMs, sinceMs, bad, requests } = firing;
  const [{ kind, nextStep, badRequests }] = share.alarms as [MetricAlarmDefinition];
  const cause = badRequests?.cause ?? "errors";
  const extent = `${shareWords(bad / requests)} of ${side}s${share.index === undefined ? "" : ` on index ${share.index}`}`;
  const rate = levelWords(firing);
  const sentences = [
    `${extent}${place.replica ? ` in ${place.replica}` : ""} ${WORDS[cause].text} since ${timeWords(sinceMs)}: ${countWords(bad)} of ${countWords(requests)}.`,
    ...(rate ? [`That makes ${rate}.`] : []),
    ...(cause === "slow" ? slowestWords(reading, firing) : []),
  ];
  const words = { kind, extent, headline: WORDS[cause].headline, lines: [sentences.join(" ")], nextStep };
  return { ...place, cause: causeOf(cause, side), part: share.index, route, level, firedMs, sinceMs, words };
}

/** Errors and slow calls are measured for reads and for writes, and are one alert for both. */
export function withSidesTogether(alerts: Alert[]): Alert[] {
  const together = new Map<string, Alert>();
  for (const alert of alerts.toSorted((a, b) => b.firedMs - a.firedMs)) {
    const key = [alert.cause, alert.replica, alert.part, alert.route, alert.level].join(" ");
    const first = together.get(key);
    if (!first) together.set(key, alert);
    else {
      const words = { ...first.words, lines: [...first.words.lines, ...alert.words.lines] };
      const isOneRun = alert.firedMs >= first.sinceMs;
      together.set(key, {
        ...first,
        words,
        sinceMs: isOneRun ? Math.min(first.sinceMs, alert.sinceMs) : first.sinceMs,
      });
    }
  }
  return [...together.values()];
}

export function lostKeyAlert({ keyArn, replica }: LostKey, tableName: string, nowMs: number): Alert {
  const words = {
    kind: "lostKey",
    headline: "every call is denied, its KMS key cannot be used",
    lines: [`DynamoDB cannot use the KMS key ${keyArn}, so it denies every call${replica ? ` in ${replica}` : ""}.`],
    nextStep:
      "Enable the key, cancel its deletion, or restore its policy. After seven days without it, DynamoDB archives the table.",
  };
  return alertOfNow({ tableName, cause: words.kind, replica }, "page", words, nowMs);
}

/** What remediation did or refused to do. A ticket about a raise stands for the throttling that led to it. */
export function newsAlert({ tableName, action, side, index, atMs }: HistoryEntry): Alert {
  const tell = (name: Omit<AlertName, "tableName">, headline: string): Alert => {
    const words = { kind: side ? "throttling" : "pagination", headline, lines: [], nextStep: "" };
    return alertOfNow({ tableName, ...name }, "ticket", words, atMs);
  };
  if (action === "segments") return tell({ cause: action, part: String(atMs) }, "segment count changed");
  if (action === "declined") return tell({ cause: action, part: [side, index].join("/") }, "nothing was changed");
  return tell(
    { cause: causeOf("throttled", side), part: side === "read" ? index : undefined },
    "auto scaling minimum raised",
  );
}
