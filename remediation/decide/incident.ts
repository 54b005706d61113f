import {
  type Action,
  type HistoryEntry,
  type Incident,
  type Notice,
  sameSubject,
  TABLE_WRITES,
  type TableState,
} from "../../model/remediation-records";
import type { Observation } from "../observe";
import type { FiringAlarm } from "../observe/alarms";
import { type ObservedTraffic, THROTTLE_REASONS } from "../observe/traffic";
import { type NoticeFacts, noticeOf } from "./notice";

/** An alarm that comes back sooner than this belongs to the same incident. */
const RECOVERY_MS = 300_000;
/** An alarm that joins this long after the last page is facts, and must not hide behind an old incident. */
const STALE_PAGE_MS = 3_600_000;
/** How long failed calls or missing metrics are borne before they wake someone who was told to sleep on. */
const DOUBT_MS = 180_000;
/** An incident that is still on after this long is not in hand, whatever the diagnosis says. */
const PATIENCE_MS = 1_800_000;
/** Keeps the record far below DynamoDB's 400 KB while a topic or the history cannot be written. */
const MOST_NOTICES = 12;
const MOST_ENTRIES = 100;

/** A refusal is not worth one while its page is only being held: that page will say the same, or it was a blip. */
function isWorthATicket({ entries, alarms }: NoticeFacts): boolean {
  const actions: Action[] = alarms.some(({ isHeld }) => isHeld)
    ? ["raised", "segments"]
    : ["raised", "segments", "declined"];
  return entries.some(({ action }) => actions.includes(action));
}

/** "perhaps": the only reason is a failed call or a late metric, which the next tick may well cure. */
function needOfPerson({ findings, refusals }: NoticeFacts, paging: FiringAlarm[]): "yes" | "perhaps" | "no" {
  const causes = findings
    .filter(({ needsPerson, cause }) => needsPerson && cause !== "pagination")
    .map(({ cause }) => cause);
  const isSure = causes.some((cause) => cause !== "undiagnosed" && cause !== "unexplained");
  if (isSure || paging.some(({ kind }) => kind !== "throttling" && kind !== "latency")) return "yes";
  return causes.length + refusals.length > 0 ? "perhaps" : "no";
}

interface IncidentStep {
  incident?: Incident;
  event?: Notice["event"];
}

function carryOn(incident: Incident, facts: NoticeFacts, paging: FiringAlarm[]): IncidentStep {
  const { nowMs } = facts.situation;
  const { openedAtMs, pagedAtMs } = incident;
  const need = needOfPerson(facts, paging);
  const doubtSinceMs = need === "perhaps" ? (incident.doubtSinceMs ?? nowMs) : undefined;
  const isBeyondUs = need === "yes" || nowMs - (doubtSinceMs ?? nowMs) >= DOUBT_MS || nowMs - openedAtMs >= PATIENCE_MS;
  const alarms = [...new Set([...incident.alarms, ...paging.map(({ name }) => name)])];
  const hasGrown = alarms.length > incident.alarms.length;
  if ((isBeyondUs && !incident.needsPerson) || (hasGrown && nowMs - pagedAtMs >= STALE_PAGE_MS)) {
    return { incident: { openedAtMs, pagedAtMs: nowMs, needsPerson: true, alarms }, event: "escalated" };
  }
  return {
    incident: { ...incident, alarms, doubtSinceMs, clearSinceMs: undefined },
    event: hasGrown ? "update" : undefined,
  };
}

function advance(incident: Incident | undefined, facts: NoticeFacts): IncidentStep {
  const { nowMs } = facts.situation;
  const paging = facts.alarms.filter(({ pages }) => pages);
  if (paging.length === 0) {
    if (!incident) return {};
    const { clearSinceMs = nowMs } = incident;
    if (nowMs - clearSinceMs >= RECOVERY_MS) return { event: "recovered" };
    return { incident: { ...incident, clearSinceMs, doubtSinceMs: undefined } };
  }
  if (incident) return carryOn(incident, facts, paging);
  const [needsPerson, alarms] = [needOfPerson(facts, paging) !== "no", paging.map(({ name }) => name)];
  return { incident: { openedAtMs: nowMs, pagedAtMs: nowMs, needsPerson, alarms }, event: "opened" };
}

/** Over the limit, the first to go is the oldest of: what some topic has had, then tickets, then pages. */
function trimmed(outbox: Notice[]): Notice[] {
  if (outbox.length <= MOST_NOTICES) return outbox;
  const spared = outbox.find(({ sentTo }) => sentTo.length > 0) ?? outbox.find(({ route }) => route === "ticket");
  return outbox.filter((notice) => notice !== (spared ?? outbox[0]));
}

/** Opens, escalates or closes the table's incident, and queues the one message that this invocation calls for, if any. */
export function announce(state: TableState, facts: NoticeFacts): TableState {
  const { nowMs, tableName } = facts.situation;
  const step = advance(state.incident, facts);
  const event = step.event ?? (isWorthATicket(facts) ? "update" : undefined);
  const notices = event ? [noticeOf(event, step.incident ?? state.incident, facts)] : [];
  const entries = notices
    .filter(({ route }) => route === "page")
    .map(({ subject }): HistoryEntry => ({ atMs: nowMs, tableName, action: "notified", text: subject }));
  return {
    ...state,
    incident: step.incident,
    outbox: trimmed([...state.outbox, ...notices]),
    journal: [...state.journal, ...entries].slice(-MOST_ENTRIES),
  };
}

/** Whether everyone who should have been paged about the table has been. */
export function pagesDelivered({ incident, outbox }: TableState, alarms: FiringAlarm[]): boolean {
  const isAnnounced = ({ name, pages }: FiringAlarm): boolean => !pages || incident?.alarms.includes(name) === true;
  return alarms.every(isAnnounced) && !outbox.some(({ route }) => route === "page");
}

/** By this long after a blip's second minute began, the alarm has cleared. One that has not is no blip. */
const LINGER_MS = 420_000;

function isBlip(alarm: FiringAlarm, traffic: ObservedTraffic[], nowMs: number): boolean {
  if (alarm.kind !== "throttling" || alarm.datapointsToAlarm !== 2) return false;
  const starts = traffic
    .filter((one) => (sameSubject(alarm, TABLE_WRITES) ? one.side === "write" : sameSubject(one, alarm)))
    .flatMap(({ minutes }) => minutes.filter((minute) => THROTTLE_REASONS.some((reason) => minute[reason] > 0)))
    .map(({ startMs }) => startMs);
  const newestMs = Math.max(...starts);
  return newestMs - Math.min(...starts) === 60_000 && nowMs - newestMs < LINGER_MS;
}

/**
 * A burst of a few seconds can touch two clock minutes, which is all that the throttling alarm needs. The floor rises
 * at once, but the page waits for a third minute.
 */
export function withoutBlips({ alarms, traffic = [] }: Observation, nowMs: number): FiringAlarm[] {
  return alarms.map((alarm) =>
    alarm.pages && isBlip(alarm, traffic, nowMs) ? { ...alarm, pages: false, isHeld: true } : alarm,
  );
}
