import { TABLE_ROWS } from "../../alarms";
import { graphsOfTable, linkLine } from "../../alarms/links";
import { placeOfTable, runbookText } from "../../alarms/runbook";
import { capacityCostPerHour } from "../../model/aws/prices";
import type { TableContext } from "../../model/context";
import type { AlertName, AlertRecord, Notice } from "../../model/records/paging";
import { type HistoryEntry, type Lease, sameSubject } from "../../model/records/remediation";
import { counted, countWords, dollars, errorWords, timeWords } from "../../model/words";
import type { Cause, RemediationFinding } from "../finding";
import { causeWords, floorWords, keeperFlags } from "../words";
import { levelWords } from "./alerts";
import { LONGEST_SUBJECT_PREFIX, SUBJECT_LENGTH } from "./envelope";
import type { Telling } from "./who-is-told";

/** What a message may say of a table, beside its alerts. */
export interface TableFacts {
  tableName: string;
  /** Left out if it is not in the config, or if the alerts are about no table. */
  table?: TableContext;
  findings: RemediationFinding[];
  leases: Lease[];
  news: HistoryEntry[];
  /** Why AWS refused a raise, where waiting will not cure it. */
  refusals: Error[];
}

/** A message describes this many tables in full, and lists the others. */
export const MOST_DESCRIBED = 5;
const SUBJECT_ROOM = SUBJECT_LENGTH - LONGEST_SUBJECT_PREFIX.length;
const NAME_LENGTH = 40;
const MOST_LINES = 8;
/** SNS takes 256 KiB, and gets the text once for each protocol. */
const MESSAGE_LENGTH = 25_000;

const IF_NOT_CURED =
  "Check that the throttling stops within minutes. If it does not, find what is driving the traffic, and slow it down or raise the auto scaling minimum.";

const HEADLINES: Record<Cause, string> = {
  capacity: "throttled, short of capacity",
  stalled: "throttled, capacity is not rising",
  "hot-key": "throttled by a hot key",
  "warm-throughput": "throttled at its warm throughput",
  "hot-key-or-warm": "throttled: hot key or warm throughput",
  "on-demand-maximum": "throttled at the on-demand maximum",
  "account-limit": "throttled at the account limit",
  unexplained: "throttled, cause not yet known",
  "latency-under-load": "slow under load",
  latency: "slow",
  pagination: "collection reads paginate",
  undiagnosed: "in alarm, not diagnosed",
};

/** The findings that say why an alert's requests are throttled. */
export function findingsFor({ cause, replica, part }: AlertName, findings: RemediationFinding[]): RemediationFinding[] {
  const isAbout = ({ subject, ...finding }: RemediationFinding): boolean =>
    !finding.cause.startsWith("latency") &&
    finding.replica === replica &&
    (finding.cause === "undiagnosed" ||
      (cause === `throttled/${subject?.side}` && (subject?.side === "write" || subject?.index === part)));
  return cause.startsWith("throttled") ? findings.filter(isAbout) : [];
}

const isDiagnosis = ({ cause }: RemediationFinding): boolean => cause !== "undiagnosed";

function findingHeadline(findings: RemediationFinding[]): string | undefined {
  const finding = findings.find(({ needsPerson }) => needsPerson) ?? findings[0];
  const isAtMaximum = finding?.cause === "capacity" && finding.declined?.reason === "maximum";
  return isAtMaximum ? "throttled at its maximum capacity" : finding && HEADLINES[finding.cause];
}

function headline(alert: AlertRecord, { findings }: TableFacts): string {
  const { due, replica } = alert;
  // A ticket about what remediation did has no words of its own.
  const about = due?.lines.length === 0 ? findings : findingsFor(alert, findings);
  const diagnosed = findingHeadline(about.filter((one) => isDiagnosis(one) || !due?.extent));
  return [replica && `in ${replica},`, due?.extent, diagnosed ?? due?.headline].filter(Boolean).join(" ");
}

/** A long name loses its front, where the project and stack are. */
function subjectOf(label: string, tableName: string, rest: string): string {
  const room = Math.max(NAME_LENGTH, SUBJECT_ROOM - `${label} : ${rest}`.length);
  const name = tableName.length > room ? `...${tableName.slice(3 - room)}` : tableName;
  return `${label} ${name}: ${rest}`.replace(/[^ -~]/g, "?").slice(0, SUBJECT_ROOM);
}

function section(title: string, lines: string[]): string[] {
  const distinct = [...new Set(lines.filter(Boolean))];
  const more = distinct.length > MOST_LINES ? [`And ${distinct.length - MOST_LINES} more.`] : [];
  return distinct.length > 0
    ? [[title, ...[...distinct.slice(0, MOST_LINES), ...more].map((line) => `- ${line}`)].join("\n")]
    : [];
}

function leaseWords(lease: Lease, table?: TableContext): string {
  const cost = capacityCostPerHour(lease.side, Math.max(0, lease.floor - lease.startUnits), table?.spec.tableClass);
  const amount = cost < 0.01 ? "under $0.01" : `about ${dollars(cost)}`;
  const change = `${floorWords(lease)} to ${countWords(lease.floor)} units until ${timeWords(lease.endsAtMs)}`;
  const price = `That costs ${amount} an hour more than the ${countWords(lease.startUnits)} units that it had.`;
  return lease.pending
    ? `Tried to raise ${change}. AWS has not taken the change, which is sent again every minute. ${price}`
    : `Raised ${change}. ${price}`;
}

function doneLines({ table, leases, news, findings, refusals }: TableFacts): string[] {
  return [
    ...leases.filter(({ phase }) => phase === "held").map((lease) => leaseWords(lease, table)),
    ...refusals.map((error) => `AWS refused a raise (${errorWords(error)}).`),
    ...news.filter(({ action }) => action === "segments").map(({ text }) => text),
    ...findings.flatMap(({ declined }) => declined?.text ?? []),
  ];
}

/** A raise can be over before its message goes out, as when it has only uncovered a hot key. */
function endedRaiseLines({ leases, news }: TableFacts): string[] {
  const held = leases.filter(({ phase }) => phase === "held");
  return news.flatMap(({ action, atMs, index, side }) =>
    side && action === "raised" && !held.some((lease) => sameSubject(lease, { index, side }))
      ? `Raised ${floorWords({ index, side })} at ${timeWords(atMs)}. That raise has ended.`
      : [],
  );
}

function troubleSections(route: Notice["route"], alerts: AlertRecord[], facts: TableFacts): string[] {
  const { findings, refusals } = facts;
  const undiagnosed = alerts.filter((alert) => !findingsFor(alert, findings).some(isDiagnosis));
  // An alarm's own words add nothing to a diagnosis, but a count of requests does.
  const wrong = alerts.flatMap((alert) =>
    alert.due?.extent || undiagnosed.includes(alert) ? (alert.due?.lines ?? []) : [],
  );
  const urgent = [
    ...(refusals.length > 0 ? ["Raise the capacity yourself, then look at the remediation function's log."] : []),
    ...undiagnosed.flatMap(({ due }) => due?.nextStep || []),
    ...findings.flatMap(({ needsPerson, nextStep }) => (needsPerson ? nextStep : [])),
  ];
  const inHand = findings.map(({ nextStep }) => (route === "page" ? IF_NOT_CURED : nextStep));
  const done = [...endedRaiseLines(facts), ...doneLines(facts)];
  return [
    ...section("What is wrong", [...wrong, ...findings.map(({ diagnosis }) => diagnosis)]),
    ...section("What was done", done.length > 0 ? done : ["Nothing was changed."]),
    ...section("Next step", urgent.length > 0 ? urgent : inHand),
  ];
}

function recoverySections(alerts: AlertRecord[], facts: TableFacts): string[] {
  const lines = alerts.map((alert) => `${causeWords(alert)}, which last fired at ${timeWords(alert.firedMs[0])}.`);
  return [...section("Over", lines), ...section("Still in place", doneLines({ ...facts, findings: [] }))];
}

function links(table: TableContext, alerts: AlertRecord[]): string {
  const { runbookUrl } = table.spec;
  return [
    linkLine(graphsOfTable(table)),
    ...(runbookUrl ? [`Runbook: ${runbookUrl}`] : []),
    `Status: tablekeeper status ${keeperFlags(table)}`,
    ...(alerts.some(({ due }) => due)
      ? [`Mute: tablekeeper mute ${table.key} --minutes 60 ${keeperFlags(table)}`]
      : []),
  ].join("\n");
}

/** Each runbook once, with the names of the first table that needs it. They come last, where a chat may cut a message. */
function runbooks(alerts: AlertRecord[], tables: TableFacts[]): string[] {
  const texts = new Map<string, string>();
  for (const { tableName, replica, due } of alerts) {
    const table = tables.find((facts) => facts.tableName === tableName)?.table;
    const row = TABLE_ROWS.find(({ kind }) => kind === due?.kind);
    // A ticket about what remediation did has no lines, and asks for nothing.
    if (!table || table.spec.runbookUrl || !row || !due?.lines.length || texts.has(row.kind)) continue;
    texts.set(row.kind, runbookText(row, placeOfTable(table, replica)));
  }
  return [...texts.values()];
}

function described({ event }: Telling, route: Notice["route"], alerts: AlertRecord[], facts: TableFacts): string[] {
  const { tableName, table } = facts;
  return [
    table
      ? `Table ${tableName} ("${table.key}" in ${table.keeper.project}/${table.keeper.stack}, ${table.region})`
      : tableName,
    ...(event === "recovered" ? recoverySections(alerts, facts) : troubleSections(route, alerts, facts)),
    ...(table ? [links(table, alerts)] : []),
  ];
}

/** One line for each cause and level, with all the tables that have it. */
function listed(title: string, route: Notice["route"], alerts: AlertRecord[]): string[] {
  const tables = new Map<string, string[]>();
  for (const alert of alerts) {
    const level = route === "page" ? levelWords({ level: alert.due?.level ?? 1 }) : "";
    const what = `${causeWords(alert)}${level && `, ${level}`}`;
    tables.set(what, [...(tables.get(what) ?? []), alert.tableName]);
  }
  const lines = [...tables].map(([what, names]) => `- ${what}: ${names.join(", ")}`);
  return lines.length > 0 ? [[title, ...lines].join("\n")] : [];
}

const LABELS = {
  opened: "PAGE",
  escalated: "PAGE AGAIN",
  reminder: "REMINDER",
  recovered: "RECOVERED",
  update: "UPDATE",
} as const;

/**
 * A message in plain words. For each of `tables`, the worst first: how bad and since when, the cause, what was done, the
 * next step, and links. Then the runbooks. `stillOpen` are the route's other alerts that have an open page.
 */
export function noticeOf(
  telling: Telling,
  route: Notice["route"],
  tables: TableFacts[],
  stillOpen: AlertRecord[],
): Notice {
  const { closes, alerts } = telling;
  // Both routes may go to one pager, where a ticket must not be taken for an update of a page.
  const key = route === "ticket" ? `${telling.key}/ticket` : telling.key;
  const event = route === "ticket" ? "update" : telling.event;
  const [first, worst] = [tables[0] as TableFacts, alerts[0] as AlertRecord];
  const others = new Set(alerts.map(({ tableName }) => tableName)).size - 1;
  const names = others > 0 ? `${first.tableName} and ${counted(others, "other")}` : first.tableName;
  const alertsOf = ({ tableName }: TableFacts): AlertRecord[] => alerts.filter((one) => one.tableName === tableName);
  const undescribed = alerts.filter(({ tableName }) => !tables.some((facts) => facts.tableName === tableName));
  const paragraphs = [
    ...tables.flatMap((facts) => described(telling, route, alertsOf(facts), facts)),
    ...listed("More tables", route, undescribed),
    ...listed("Still open from earlier pages", route, stillOpen),
    ...runbooks(alerts, tables),
  ];
  return {
    event,
    route,
    tableName: first.tableName,
    incident: key,
    key,
    closes,
    subject: subjectOf(LABELS[event], names, event === "recovered" ? "the incident is over" : headline(worst, first)),
    message: paragraphs.join("\n\n").slice(0, MESSAGE_LENGTH),
    sentTo: [],
  };
}
