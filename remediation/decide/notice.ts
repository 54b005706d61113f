import { TABLE_ROWS } from "../../alarms";
import { dashboardUrl, RUNBOOKS_PAGE, runbookAnchor } from "../../alarms/links";
import { controlTableName, tableDashboardName } from "../../model/names";
import { capacityCostPerHour } from "../../model/prices";
import type { HistoryEntry, Incident, Lease, Notice } from "../../model/remediation-records";
import { LONGEST_SUBJECT_PREFIX, SUBJECT_LENGTH } from "../act/envelope";
import type { Situation } from "../invocation";
import type { FiringAlarm } from "../observe/alarms";
import { countWords, errorWords, floorWords, timeWords } from "../words";
import type { Cause, Finding } from "./finding";

/** All that a message may draw on. */
export interface NoticeFacts {
  situation: Situation;
  alarms: FiringAlarm[];
  findings: Finding[];
  leases: Lease[];
  /** What this invocation adds to the history. */
  entries: HistoryEntry[];
  /** Why AWS refused a raise, where waiting will not cure it. */
  refusals: Error[];
}

const SUBJECT_ROOM = SUBJECT_LENGTH - LONGEST_SUBJECT_PREFIX.length;
const NAME_LENGTH = 40;
const MOST_LINES = 8;

const NOT_IN_HAND =
  "This has gone on for too long. Find what is driving the traffic, and shed it or raise the minimum.";

const HEADLINES: Record<Cause, string> = {
  capacity: "throttled, short of capacity",
  stalled: "throttled, capacity is not rising",
  "hot-key": "throttled by a hot key",
  "on-demand-maximum": "throttled at the on-demand maximum",
  "account-limit": "throttled at the account limit",
  unexplained: "throttled, cause not yet known",
  "latency-under-load": "slow under load",
  latency: "slow",
  pagination: "collection reads paginate",
  undiagnosed: "in alarm, not diagnosed",
};

function headline({ findings, alarms, entries }: NoticeFacts): string {
  const finding = findings.find(({ needsPerson }) => needsPerson) ?? findings[0];
  const alarm = alarms.find(({ pages }) => pages);
  if (finding && (finding.cause !== "pagination" || !alarm)) {
    const isAtMaximum = finding.cause === "capacity" && finding.declined?.reason === "maximum";
    return isAtMaximum ? "throttled at its maximum capacity" : HEADLINES[finding.cause];
  }
  if (alarm) return `${alarm.title} alarm`;
  return entries.some(({ action }) => action === "segments") ? "segment count changed" : "floor raised";
}

/** A long name loses its front, where the project and stack are. */
function subjectOf(label: string, tableName: string, rest: string): string {
  const room = Math.max(NAME_LENGTH, SUBJECT_ROOM - `${label} : ${rest}`.length);
  const name = tableName.length > room ? `...${tableName.slice(3 - room)}` : tableName;
  return `${label} ${name}: ${rest}`.replace(/[^ -~]/g, "?").slice(0, SUBJECT_ROOM);
}

function section(title: string, lines: string[]): string[] {
  const distinct = [...new Set(lines)];
  const more = distinct.length > MOST_LINES ? [`And ${distinct.length - MOST_LINES} more.`] : [];
  return lines.length > 0
    ? [[title, ...[...distinct.slice(0, MOST_LINES), ...more].map((line) => `- ${line}`)].join("\n")]
    : [];
}

function leaseWords(lease: Lease, { table }: Situation): string {
  const cost = capacityCostPerHour(lease.side, Math.max(0, lease.floor - lease.startUnits), table?.spec.tableClass);
  const dollars = cost < 0.01 ? "under $0.01" : `about $${cost.toFixed(2)}`;
  const change = `${floorWords(lease)} to ${countWords(lease.floor)} units until ${timeWords(lease.endsAtMs)}`;
  const price = `That costs ${dollars} an hour more than the ${countWords(lease.startUnits)} units that it had.`;
  return lease.pending
    ? `Tried to raise ${change}. AWS has not taken the change, which is sent again every minute. ${price}`
    : `Raised ${change}. ${price}`;
}

function doneLines({ leases, entries, findings, refusals, situation }: NoticeFacts): string[] {
  return [
    ...leases.filter(({ phase }) => phase === "held").map((lease) => leaseWords(lease, situation)),
    ...refusals.map((error) => `AWS refused a raise (${errorWords(error)}).`),
    ...entries.filter(({ action }) => action === "segments").map(({ text }) => text),
    ...findings.flatMap(({ declined }) => declined?.text ?? []),
  ];
}

function meaningOf({ index, meaning }: FiringAlarm): string {
  return index === undefined ? meaning : `Index ${index}: ${meaning}`;
}

function troubleSections(event: Notice["event"], facts: NoticeFacts): string[] {
  const { alarms, findings, refusals } = facts;
  const isDiagnosed = ({ kind }: FiringAlarm): boolean =>
    ["throttling", "latency"].includes(kind) && !findings.some(({ cause }) => cause === "undiagnosed");
  const others = alarms.filter((alarm) => alarm.pages && !isDiagnosed(alarm));
  const urgent = [
    ...(refusals.length > 0 ? ["Raise the capacity yourself, then look at the remediation function's log."] : []),
    ...[...findings.filter(({ needsPerson }) => needsPerson), ...others].map(({ nextStep }) => nextStep),
  ];
  const otherwise = event === "escalated" ? [NOT_IN_HAND] : findings.map(({ nextStep }) => nextStep);
  const done = doneLines(facts);
  return [
    ...section("What is wrong", [
      ...alarms.filter((alarm) => others.includes(alarm) || alarm.kind === "latency").map(meaningOf),
      ...findings.map(({ diagnosis }) => diagnosis),
    ]),
    ...section("What was done", done.length > 0 ? done : ["Nothing was changed."]),
    ...section("Next step", urgent.length > 0 ? urgent : otherwise),
  ];
}

function recoverySections({ openedAtMs, clearSinceMs = openedAtMs }: Incident, facts: NoticeFacts): string[] {
  const minutes = Math.round((clearSinceMs - openedAtMs) / 60_000);
  return [
    `Its page alarms have been clear since ${timeWords(clearSinceMs)}, ${minutes} min after the first page.`,
    ...section("Still in place", doneLines({ ...facts, findings: [] })),
  ];
}

function links({ alarms, situation: { table } }: NoticeFacts): string[] {
  if (!table) return [];
  const { keeper, key, region } = table;
  const runbooks = TABLE_ROWS.filter(({ kind }) => alarms.some((alarm) => alarm.kind === kind)).map(
    ({ title }) => `Runbook: "${title}" at the foot of the dashboard, and in ${RUNBOOKS_PAGE}#${runbookAnchor(title)}`,
  );
  const status = `Status: tablekeeper status --region ${region} --control-table ${controlTableName(keeper)}`;
  return [[`Dashboard: ${dashboardUrl(region, tableDashboardName(keeper, key))}`, ...runbooks, status].join("\n")];
}

const LABELS = { opened: "PAGE", escalated: "PAGE AGAIN", recovered: "RECOVERED", update: "UPDATE" } as const;

/** A message in plain words: which table, the cause, what was done and its cost, the next step, and links. */
export function noticeOf(event: Notice["event"], incident: Incident | undefined, facts: NoticeFacts): Notice {
  const { tableName, table } = facts.situation;
  const recovered = event === "recovered" ? incident : undefined;
  const where = table ? ` ("${table.key}" in ${table.keeper.project}/${table.keeper.stack}, ${table.region})` : "";
  return {
    event,
    route: event === "update" ? "ticket" : "page",
    incident: incident && `${tableName}/${new Date(incident.openedAtMs).toISOString()}`,
    subject: subjectOf(LABELS[event], tableName, recovered ? "alarms are clear" : headline(facts)),
    message: [
      `Table ${tableName}${where}`,
      ...(recovered ? recoverySections(recovered, facts) : troubleSections(event, facts)),
      ...links(facts),
    ].join("\n\n"),
    sentTo: [],
  };
}
