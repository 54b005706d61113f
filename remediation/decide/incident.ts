import type { Action, HistoryEntry, Incident, Notice, TableState } from "../../model/remediation-records";
import type { FiringAlarm } from "../observe/alarms";
import { type News, noticeOf } from "./notice";

/** An alarm that comes back sooner than this belongs to the same incident. */
const RECOVERY_MS = 300_000;
/** An alarm that joins this long after the last page is news, and must not hide behind an old incident. */
const STALE_PAGE_MS = 3_600_000;
/** How long failed calls or missing metrics are borne before they wake someone who was told to sleep on. */
const DOUBT_MS = 180_000;
/** An incident that is still on after this long is not in hand, whatever the diagnosis says. */
const PATIENCE_MS = 1_800_000;
/** Keeps the record far below DynamoDB's 400 KB while a topic or the history cannot be written. */
const MOST_NOTICES = 12;
const MOST_ENTRIES = 100;

/** A refusal is not worth one while its page is only being held: that page will say the same, or it was a blip. */
function isWorthATicket({ entries, alarms }: News): boolean {
  const actions: Action[] = alarms.some(({ isHeld }) => isHeld)
    ? ["raised", "segments"]
    : ["raised", "segments", "declined"];
  return entries.some(({ action }) => actions.includes(action));
}

/** "perhaps": the only reason is a failed call or a late metric, which the next tick may well cure. */
function needOfPerson({ findings, refusals }: News, paging: FiringAlarm[]): "yes" | "perhaps" | "no" {
  const causes = findings
    .filter(({ needsPerson, cause }) => needsPerson && cause !== "pagination")
    .map(({ cause }) => cause);
  const isSure = causes.some((cause) => cause !== "undiagnosed" && cause !== "unexplained");
  if (isSure || paging.some(({ kind }) => kind !== "throttling" && kind !== "latency")) return "yes";
  return causes.length + refusals.length > 0 ? "perhaps" : "no";
}

interface Step {
  incident?: Incident;
  event?: Notice["event"];
}

function carryOn(incident: Incident, news: News, paging: FiringAlarm[]): Step {
  const { nowMs } = news.situation;
  const { openedAtMs, pagedAtMs } = incident;
  const need = needOfPerson(news, paging);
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

function advance(incident: Incident | undefined, news: News): Step {
  const { nowMs } = news.situation;
  const paging = news.alarms.filter(({ pages }) => pages);
  if (paging.length === 0) {
    if (!incident) return {};
    const { clearSinceMs = nowMs } = incident;
    if (nowMs - clearSinceMs >= RECOVERY_MS) return { event: "recovered" };
    return { incident: { ...incident, clearSinceMs, doubtSinceMs: undefined } };
  }
  if (incident) return carryOn(incident, news, paging);
  const [needsPerson, alarms] = [needOfPerson(news, paging) !== "no", paging.map(({ name }) => name)];
  return { incident: { openedAtMs: nowMs, pagedAtMs: nowMs, needsPerson, alarms }, event: "opened" };
}

/** Over the limit, the first to go is the oldest of: what some topic has had, then tickets, then pages. */
function trimmed(outbox: Notice[]): Notice[] {
  if (outbox.length <= MOST_NOTICES) return outbox;
  const spared = outbox.find(({ sentTo }) => sentTo.length > 0) ?? outbox.find(({ route }) => route === "ticket");
  return outbox.filter((notice) => notice !== (spared ?? outbox[0]));
}

/** Opens, escalates or closes the table's incident, and queues the one message that this run calls for, if any. */
export function announce(state: TableState, news: News): TableState {
  const { nowMs, tableName } = news.situation;
  const step = advance(state.incident, news);
  const event = step.event ?? (isWorthATicket(news) ? "update" : undefined);
  const notices = event ? [noticeOf(event, step.incident ?? state.incident, news)] : [];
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
export function pagesAreOut({ incident, outbox }: TableState, alarms: FiringAlarm[]): boolean {
  const isAnnounced = ({ name, pages }: FiringAlarm): boolean => !pages || incident?.alarms.includes(name) === true;
  return alarms.every(isAnnounced) && !outbox.some(({ route }) => route === "page");
}
