import type { TypedItem } from "../aws/item-size";
import { digest } from "../names";
import { originalName } from "../restored-names";
import { scalableDimension, scalingResourceId } from "../scalable";
import type { Side } from "../spec";
import { DAY_MS, MINUTE_MS } from "../time";
import { applicationPartition, CONTROL_KEYS, SEGMENTS_SORT_KEY } from "./control";
import type { AlertRecord, Notice, RouteMemory, TableIncident } from "./paging";

/** Holds the pause switch, the mutes, and a record for each table and each route that has something open. A quiet run reads only this. */
export const STATE_PARTITION = "remediation";
const PAUSE_SORT_KEY = "pause";
/** Followed by a table's name in AWS, or by nothing for the whole Keeper. */
const MUTE_SORT_PREFIX = "mute#";

export const HISTORY_PARTITION = "history";
const HISTORY_DAYS = 90;

/** What an auto scaling minimum belongs to: the read or write capacity of a table, or of one of its indexes. */
export interface Subject {
  /** Left out for the table itself. */
  index?: string;
  side: Side;
}

/** The one subject that others can throttle: each index must take a write too. */
export const TABLE_WRITES: Subject = { side: "write" };

export type Action =
  "raised" | "put-back" | "restored" | "yielded" | "released" | "segments" | "forecast" | "declined" | "notified";

/** What a person did with the command of that name. */
type Command = "muted" | "unmuted" | "paused" | "resumed";

export interface HistoryEntry extends Partial<Subject> {
  atMs: number;
  tableName: string;
  action: Action | Command;
  text: string;
  from?: number;
  to?: number;
  /** Set on a raise that answered a surge and no throttling alarm. Nobody is told of it. */
  early?: true;
}

/** A change that is written down before it is made, and enters the history once it is known to have been made. */
export type CapacityChange = HistoryEntry & { from: number; to: number };

/** A raised minimum of a scalable target, and what to restore when it ends. */
export interface Lease extends Subject {
  /**
   * `yielded` to someone else's minimum, or `ended` and kept in case its last call lands late.
   * remediation/capacity/leases.ts has the transitions.
   */
  phase: "held" | "yielded" | "ended";
  /** The raised auto scaling minimum, in capacity units. */
  floor: number;
  /** Provisioned capacity before the lease's first raise. */
  startUnits: number;
  raisedAtMs: number;
  /** When provisioned capacity was first seen to have reached the raised minimum. */
  inEffectAtMs?: number;
  endsAtMs: number;
  /** What the minimum would be without us. Kept up to date by every run. */
  restoreTo: number;
  /** What config and schedule said when `restoreTo` was last brought up to date. */
  configuredMin: number;
  /** The minimums that count as ours, oldest first: the live one, and any that may still land. */
  sent: { min: number; replaces?: number; atMs: number }[];
  /** A change that has been decided on, and is not yet known to have been made. */
  pending?: CapacityChange;
  /** Left out: the lease runs until `endsAtMs`, whether or not its capacity is used. */
  use?: FloorUse;
  /** Set if a person asked for it with `tablekeeper raise`. */
  byHand?: true;
  /** Set while that person has the maximum lifted too. */
  maximum?: { liftedTo: number; restoreTo: number; configuredMax: number };
}

/**
 * What is known of a raised minimum's use. remediation/capacity/floor-use.ts keeps it up to date. Release 0.2.0 also
 * wrote `seenAtMs`, `peakUnits` and `returnMs`, which are ignored.
 */
export interface FloorUse {
  /** When the minimum was last used, and when that is next checked. */
  usedAtMs: number;
  reviewAtMs: number;
  /** Set if it was raised ahead of a daily surge. */
  isAhead?: true;
}

export interface SettledCost {
  atMs: number;
  usd: number;
}

/**
 * A table's raises of the last week, and what they have cost. remediation/capacity/budget.ts keeps it up to date.
 * Release 0.2.0 also wrote `isAdviceDue` and `advisedUntilMs`, which are ignored.
 */
export interface RecentRaises {
  /** The raises whose cost is not yet settled. That happens after a day, once capacity is back down. Oldest first. */
  timesMs: number[];
  /** The last raise of each subject. Releases before 0.3.0 wrote no `floor`. */
  last: (Subject & { atMs: number; floor?: number })[];
  /** What the earlier raises added to the bill. */
  settled?: SettledCost[];
  /** Set while the week's budget is used up. */
  isSpent?: true;
  /** When the cost is next worked out from the table's metrics. Left out: at once. */
  reviewAtMs?: number;
  /** When the table was last seen to be short of capacity. */
  throttledAtMs?: number;
  /** When the last ticket about the budget was sent. */
  ticketAtMs?: number;
  /** When none of this is of use any more. */
  forgetAtMs: number;
}

/** A maximum that is lowered for a minute, to give capacity back. remediation/capacity/give-back.ts sets and lifts it. */
export interface Cap extends Subject {
  atMs: number;
  units: number;
  /** The live maximum before, and what config and schedule said then. */
  restoreTo: number;
  configuredMax: number;
}

/** A surge that throttled, or has come daily since. One of writes is the table's, and covers its indexes. */
export interface DailySurge extends Subject {
  /** When it was first seen to throttle, or when it is or was expected. */
  atMs: number;
  /** The units a second that are expected. Set from when it has come on two days running until just before the next. */
  peaks?: (Subject & { units: number })[];
  /** Set from then until it is known whether it came. */
  wasExpected?: true;
}

/** A live segment count that differs from the configured one. */
export interface SegmentTuning {
  /** Left out while the live count is being removed. */
  count?: number;
  changedAtMs: number;
  reviewAtMs: number;
  pending?: CapacityChange;
}

/** What has been saved, and is still to be sent or copied. */
export interface Outgoing {
  outbox: Notice[];
  /** Entries that have yet to be copied to the history. */
  journal: HistoryEntry[];
}

export interface TableState extends Outgoing {
  leases: Lease[];
  incident?: TableIncident;
  segments?: SegmentTuning;
  raises?: RecentRaises;
  caps?: Cap[];
  dailySurges?: DailySurge[];
  /** The last few minutes' changes and refusals that deserve a ticket. */
  news?: HistoryEntry[];
  /** When each thing that is to be said or done only once in an incident was last true. */
  seen: Record<string, number>;
}

export type RouteState = RouteMemory & Outgoing;

export interface Pause {
  sinceMs?: number;
  /** Left out: until someone resumes. */
  untilMs?: number;
  reason?: string;
  /** Who asked for it. */
  by?: string;
  /** Whether open leases are to end at once. */
  release: boolean;
}

export interface Mute {
  /** Left out for the whole Keeper. */
  tableName?: string;
  sinceMs?: number;
  untilMs: number;
  reason?: string;
  /** Who asked for it. */
  by?: string;
}

export function emptyState(): TableState {
  return { leases: [], seen: {}, outbox: [], journal: [] };
}

export function isEmptyState(state: TableState): boolean {
  const { leases, incident, segments, raises, caps = [], dailySurges = [], news, seen, outbox, journal } = state;
  const lists = [leases, caps, dailySurges, outbox, journal, Object.keys(seen)];
  return !incident && !segments && !raises && !news && lists.every((list) => list.length === 0);
}

export function sameSubject(a: Partial<Subject>, b: Partial<Subject>): boolean {
  return a.index === b.index && a.side === b.side;
}

/** Whether a lease has a minimum or a maximum to lower, or a change that may yet land. */
export function isOpen({ phase, maximum, pending }: Lease): boolean {
  return phase === "held" || (phase === "yielded" && maximum !== undefined) || pending !== undefined;
}

/** The command that does by hand what the end of a lease would. */
export function restoreCommand(tableName: string, { index, side, restoreTo, maximum }: Lease, region: string): string {
  return (
    `aws application-autoscaling register-scalable-target --region ${region} --service-namespace dynamodb ` +
    `--resource-id ${scalingResourceId(tableName, index)} --scalable-dimension ${scalableDimension(side, index)} ` +
    `--min-capacity ${restoreTo}${maximum ? ` --max-capacity ${maximum.restoreTo}` : ""}`
  );
}

export function inForce<T extends Pause | Mute>(record: T | undefined, nowMs: number): T | undefined {
  return record && nowMs < (record.untilMs ?? Number.POSITIVE_INFINITY) ? record : undefined;
}

/** A table's or a route's state, with the lock that keeps concurrent invocations apart. */
export interface StateRecord<State = TableState> {
  state: State;
  /** Changes with every write. Left out while there is no record. */
  revision?: string;
  /** Until then, other invocations leave it alone. */
  busyUntilMs: number;
}

/** How one kind of state is kept. A record whose state is empty is deleted. */
export interface StateKind<State> {
  sortPrefix: string;
  empty(): State;
  isEmpty(state: State): boolean;
  /** What to do about a damaged record. */
  repair: string;
}

/** Named by the table's name in AWS, which outlives its key in the config. */
export const TABLE_STATE: StateKind<TableState> = {
  sortPrefix: "table#",
  empty: emptyState,
  isEmpty: isEmptyState,
  repair: "Check that table's auto scaling minimums, then delete the record.",
};

/** Named "page" or "ticket", followed by a digest of the topics if they are some tables' own. */
export const ROUTE_STATE: StateKind<RouteState> = {
  sortPrefix: "route#",
  empty: () => ({ alerts: [], pagedAtMs: 0, updatedAtMs: 0, outbox: [], journal: [] }),
  isEmpty: ({ alerts, outbox, journal }) => alerts.length + outbox.length + journal.length === 0,
  repair: "Delete the record, and close its open pages at your pager.",
};

export interface RemediationRecords {
  pause?: Pause;
  mutes: Mute[];
  /** By table name. A damaged record is never overwritten, since it may hold a lease. */
  tables: Map<string, StateRecord | Error>;
  routes: Map<string, StateRecord<RouteState> | Error>;
}

/** The states of those records that are not damaged. */
export function readable<State>(records: Map<string, StateRecord<State> | Error>): Map<string, State> {
  return new Map([...records].flatMap(([name, record]) => (record instanceof Error ? [] : [[name, record.state]])));
}

/** What all the page routes remember. */
export function pagedAlerts(routes: Map<string, RouteState>): AlertRecord[] {
  return [...routes].flatMap(([name, { alerts }]) => (name.startsWith("page") ? alerts : []));
}

const keyOf = (pk: string, sk: string) => ({ pk: { S: pk }, sk: { S: sk } });
const expiring = (atMs: number) => ({ [CONTROL_KEYS.ttl]: { N: String(Math.floor(atMs / 1000)) } });
const numberIn = ({ N }: TypedItem[string] = {}): number | undefined => (N === undefined ? undefined : Number(N));

export const PAUSE_KEY = keyOf(STATE_PARTITION, PAUSE_SORT_KEY);
export const stateKey = (name: string, { sortPrefix }: { sortPrefix: string } = TABLE_STATE) =>
  keyOf(STATE_PARTITION, sortPrefix + name);
export const segmentsKey = (tableName: string) => keyOf(applicationPartition(tableName), SEGMENTS_SORT_KEY);

export function encodeState(
  key: ReturnType<typeof keyOf>,
  { state, revision, busyUntilMs }: Required<StateRecord<unknown>>,
) {
  const lock = { revision: { S: revision }, busyUntilMs: { N: String(busyUntilMs) } };
  return { ...key, ...lock, state: { S: JSON.stringify(state) } };
}

function decodeState<State extends object>(item: TypedItem, kind: StateKind<State>): StateRecord<State> | Error {
  try {
    // `memory` is what releases before 0.3.0 remembered of pages. It is dropped.
    const { memory: _memory, ...state } = JSON.parse(item.state?.S ?? "");
    const isAlike = ([name, empty]: [string, object]): boolean => state[name]?.constructor === empty.constructor;
    if (!item.revision?.S || !Object.entries(kind.empty()).every(isAlike)) throw new Error("A field is missing.");
    return { state, revision: item.revision.S, busyUntilMs: numberIn(item.busyUntilMs) ?? 0 };
  } catch (cause) {
    return new Error(`The control record "${item.sk?.S}" is damaged. ${kind.repair}`, { cause });
  }
}

export function encodePause({ sinceMs, untilMs, reason, by, release }: Pause) {
  return {
    ...PAUSE_KEY,
    ...(sinceMs !== undefined && { sinceMs: { N: String(sinceMs) } }),
    ...(untilMs !== undefined && { untilMs: { N: String(untilMs) } }),
    ...(reason && { reason: { S: reason } }),
    ...(by && { by: { S: by } }),
    release: { BOOL: release },
  };
}

/** Every attribute is optional, so a bare key typed into the console pauses too. */
function decodePause({ sinceMs, untilMs, reason, by, release }: TypedItem): Pause {
  return {
    sinceMs: numberIn(sinceMs),
    untilMs: numberIn(untilMs),
    reason: reason?.S,
    by: by?.S,
    release: release?.BOOL === true,
  };
}

export const muteKey = (tableName = "") => keyOf(STATE_PARTITION, MUTE_SORT_PREFIX + tableName);

export function encodeMute({ tableName, sinceMs = 0, untilMs, reason, by }: Mute) {
  const times = { sinceMs: { N: String(sinceMs) }, untilMs: { N: String(untilMs) } };
  const texts = { ...(reason && { reason: { S: reason } }), ...(by && { by: { S: by } }) };
  return { ...muteKey(tableName), ...times, ...texts, ...expiring(untilMs) };
}

/** One without an end mutes nothing, since it would be forgotten. */
function decodeMute({ sk, sinceMs, untilMs, reason, by }: TypedItem): Mute {
  const tableName = sk?.S?.slice(MUTE_SORT_PREFIX.length) || undefined;
  return { tableName, sinceMs: numberIn(sinceMs), untilMs: numberIn(untilMs) ?? 0, reason: reason?.S, by: by?.S };
}

/** A mute follows its table: after a restore, it applies to the restored table that the Keeper has in its place. */
export function followingRestores(mute: Mute, tables: { tableName: string }[]): Mute {
  const { tableName: muted } = mute;
  if (muted === undefined || tables.some(({ tableName }) => tableName === muted)) return mute;
  const restored = tables.find(({ tableName }) => originalName(tableName) === originalName(muted));
  return restored ? { ...mute, tableName: restored.tableName } : mute;
}

export function muteOf({ mutes }: RemediationRecords, tableName: string, nowMs: number): Mute | undefined {
  return mutes.find((mute) => (mute.tableName ?? tableName) === tableName && inForce(mute, nowMs));
}

/** Whichever invocation writes this record first answers all alarms' events of those ten seconds. */
export function encodeEventTurn(nowMs: number) {
  return { ...keyOf("events", String(Math.floor(nowMs / 10_000))), ...expiring(nowMs + MINUTE_MS) };
}

export function decodeStatePartition(items: TypedItem[]): RemediationRecords {
  const records: RemediationRecords = { mutes: [], tables: new Map(), routes: new Map() };
  for (const item of items) {
    const key = item.sk?.S ?? "";
    if (key === PAUSE_SORT_KEY) records.pause = decodePause(item);
    if (key.startsWith(MUTE_SORT_PREFIX)) records.mutes.push(decodeMute(item));
    const name = key.slice(key.indexOf("#") + 1);
    if (key.startsWith(TABLE_STATE.sortPrefix)) records.tables.set(name, decodeState(item, TABLE_STATE));
    if (key.startsWith(ROUTE_STATE.sortPrefix)) records.routes.set(name, decodeState(item, ROUTE_STATE));
  }
  return records;
}

/** The key comes from the entry, so writing one twice leaves one record. */
export function encodeHistory(entry: HistoryEntry) {
  const { atMs, tableName, action, text } = entry;
  return {
    ...keyOf(HISTORY_PARTITION, `${new Date(atMs).toISOString()}#${tableName}#${digest([action, text])}`),
    entry: { S: JSON.stringify(entry) },
    ...expiring(atMs + HISTORY_DAYS * DAY_MS),
  };
}

export function decodeHistory(items: TypedItem[]): HistoryEntry[] {
  return items.flatMap(({ entry }) => (entry?.S ? [JSON.parse(entry.S)] : []));
}

export function encodeSegments(tableName: string, count: number) {
  return { ...segmentsKey(tableName), segments: { N: String(count) } };
}

/** The live segment count, among the items of a table's application partition. */
export function decodeSegments(items: TypedItem[]): number | undefined {
  return numberIn(items.find(({ sk }) => sk?.S === SEGMENTS_SORT_KEY)?.segments);
}
