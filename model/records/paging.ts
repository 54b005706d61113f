import type { TableContext } from "../context";
import { digest } from "../names";

// What the control table holds for each route: the alerts that have fired lately, and what has been said of them.

/** How bad an alert is. remediation/paging/what-fires.ts has the error rate of each level. */
export type Level = 1 | 2 | 3;

/** What tells one alert from another. */
export interface AlertName {
  /** The table's name in AWS, or "(unlisted)" for an alarm of no known table. */
  tableName: string;
  /** "errors", "slow", "throttled/read", "throttled/write", or the kind of another alarm. */
  cause: string;
  /** Left out for the home region. */
  replica?: string;
  /** The index whose reads are throttled, or which of a kind's alarms it is. */
  part?: string;
}

/** What a message says of an alert. */
export interface AlertWords {
  /** The kind of alarm whose runbook applies. */
  kind: string;
  /** For the subject: "90% of reads", and "fail with system errors". */
  extent?: string;
  headline: string;
  lines: string[];
  nextStep: string;
}

export interface AlertRecord extends AlertName {
  /** For levels 1, 2 and 3: the start of the newest minute for which that level, or a higher one, fired. */
  firedMs: [number, number, number];
  /** Bad requests up to this minute belong to an alert that has been forgotten. */
  forgottenMs?: number;
  /** The last message that named it. Left out once it has recovered. */
  told?: { level: Level; atMs: number; remindAtMs?: number };
  /** A level that no message has named yet, and the least that must be sent for it. */
  due?: AlertWords & { level: Level; needs: "page" | "update" | "reminder" };
  /** The keys of the pages that stay open until it has recovered. */
  pages: string[];
  /** When it last began to wait for a raise to work. */
  waitedAtMs?: number;
  /** Set once it has recovered. If it comes back before it is forgotten, it must be quiet for longer. */
  hasRecovered?: true;
}

/** What has been said on one route. */
export interface RouteMemory {
  alerts: AlertRecord[];
  /** When the last page, and the last update to a page, were sent. */
  pagedAtMs: number;
  updatedAtMs: number;
}

/** A message that has yet to reach every topic of its route. */
export interface Notice {
  event: "opened" | "escalated" | "reminder" | "recovered" | "update";
  route: "page" | "ticket";
  /** The first of the tables that it names. Left out in a table's own record. */
  tableName?: string;
  incident?: string;
  /** What a pager groups by. Each page has its own, or it would be folded into one that someone has acknowledged. */
  key?: string;
  /** On a recovery: the key of each page that it closes. */
  closes?: string[];
  subject: string;
  message: string;
  sentTo: string[];
}

/** An open incident as releases before 0.3.0 kept it, in its table's record. The table's route takes it over. */
export interface TableIncident {
  openedAtMs: number;
  pagedAtMs: number;
  /** `share` is that of bad requests at the last page. `details` are the tables of an outage. */
  causes?: Record<string, { share?: number; details: string[] }>;
  keys?: string[];
}

export function alertId({ tableName, cause, replica = "", part = "" }: AlertName): string {
  return `${tableName} ${cause} ${replica} ${part}`;
}

/** The name of a route's record. Tables whose messages go to the same topics share one. */
export function routeRecordName(route: Notice["route"], table: TableContext | undefined): string {
  const own = table?.topics?.[route];
  return own ? `${route} ${digest(own)}` : route;
}
