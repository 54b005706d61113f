import type { Side } from "./spec";

/** Holds the pause switch, and a record for each table that has something open. A quiet tick reads only this. */
export const STATE_PARTITION = "remediation";
export const PAUSE_SORT_KEY = "pause";
/** Followed by the table's name in AWS, which outlives its key in the config. */
export const TABLE_SORT_PREFIX = "table#";

export const HISTORY_PARTITION = "history";
export const HISTORY_DAYS = 90;

/** What a floor belongs to: one side of a table, or of one of its indexes. */
export interface Subject {
  /** Left out for the table itself. */
  index?: string;
  side: Side;
}

/** The one subject that others can throttle: each index must take a write too. */
export const TABLE_WRITES: Subject = { side: "write" };

export type Action = "raised" | "put-back" | "restored" | "yielded" | "released" | "segments" | "declined" | "notified";

export interface HistoryEntry extends Partial<Subject> {
  atMs: number;
  tableName: string;
  action: Action;
  text: string;
  from?: number;
  to?: number;
}

/** A change that is written down before it is made, and enters the history once it is known to have been made. */
export type Change = HistoryEntry & { from: number; to: number };

/** Our claim on a scalable target's minimum. */
export interface Lease extends Subject {
  /** "yielded": someone else has set the minimum since. "ended": kept a little longer, to catch a late write. */
  phase: "held" | "yielded" | "ended";
  floor: number;
  /** Provisioned capacity before the lease's first raise. */
  startUnits: number;
  raisedAtMs: number;
  /** When provisioned capacity was first seen to have reached the floor. */
  inEffectAtMs?: number;
  endsAtMs: number;
  /** What the minimum would be without us. Kept up to date on every tick. */
  restoreTo: number;
  /** What config and schedule said when `restoreTo` was last brought up to date. */
  configuredMin: number;
  /** The minimums that count as ours, oldest first: the live one, and any that may still land. */
  sent: { min: number; replaces?: number; atMs: number }[];
  pending?: Change;
}

/** A table's page alarms, from the first page to the recovery. */
export interface Incident {
  openedAtMs: number;
  pagedAtMs: number;
  /** Whether a page has already asked someone to act. */
  needsPerson: boolean;
  /** The names of the alarms that have been announced. */
  alarms: string[];
  /** Since when failed calls or missing metrics have kept remediation from its work. */
  doubtSinceMs?: number;
  clearSinceMs?: number;
}

/** A message that has yet to reach every topic of its route. */
export interface Notice {
  event: "opened" | "escalated" | "recovered" | "update";
  route: "page" | "ticket";
  incident?: string;
  subject: string;
  message: string;
  sentTo: string[];
}

/** A live segment count that differs from the configured one. */
export interface SegmentTuning {
  /** Left out while the live count is being removed. */
  count?: number;
  changedAtMs: number;
  reviewAtMs: number;
  pending?: Change;
}

export interface TableState {
  leases: Lease[];
  incident?: Incident;
  segments?: SegmentTuning;
  /** When each thing that is to be said or done only once in an incident was last true. */
  seen: Record<string, number>;
  outbox: Notice[];
  /** Entries that have yet to be copied to the history. */
  journal: HistoryEntry[];
}

export interface Pause {
  sinceMs?: number;
  /** Left out: until someone resumes. */
  untilMs?: number;
  reason?: string;
  /** Whether open leases are to end at once. */
  release: boolean;
}

export function emptyState(): TableState {
  return { leases: [], seen: {}, outbox: [], journal: [] };
}

export function isEmptyState({ leases, incident, segments, seen, outbox, journal }: TableState): boolean {
  return !incident && !segments && [leases, Object.keys(seen), outbox, journal].every((list) => list.length === 0);
}

export function sameSubject(a: Partial<Subject>, b: Partial<Subject>): boolean {
  return a.index === b.index && a.side === b.side;
}

export function pauseInForce(pause: Pause | undefined, nowMs: number): Pause | undefined {
  return pause && nowMs < (pause.untilMs ?? Number.POSITIVE_INFINITY) ? pause : undefined;
}
