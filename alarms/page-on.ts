import type { TableContext } from "../model/context";
import type { AlarmVariant, Condition, Tuned } from "./row";
import { oneOf } from "./settings";

/** A call is slow in a minute whose average is this many times its operation's threshold. */
export const SLOW_FACTOR = 5;

/** From this share of bad requests there is a ticket. Under it, nobody is told. */
export const TICKET_SHARE = 0.001;

/** One minute is enough to wake remediation, and the alarm stays on long enough for metrics that are 15 minutes late. */
export const WAKE_UP = { minutes: 1, windowMinutes: 21, delivery: { by: "nobody" } } satisfies Partial<Condition>;

export const PAGE_ON = oneOf(["auto", "share", "threshold", "both"]);

/** What leads to a page: the share of bad requests, the alarm's own threshold, or either. */
export type PageOn = "share" | "threshold" | "both";

/** Settles `pageOn: auto`. Only values count, so typing a default changes nothing. */
export function pageOnOf(
  { monitoring }: TableContext,
  { route, pageOn, changed }: Tuned<{ pageOn: string }>,
  hasOwnThreshold: boolean,
): PageOn {
  if (route === "ticket") return "threshold";
  if (pageOn !== "auto") return pageOn as PageOn;
  // These two ask for fewer pages, which the share would undo.
  if (changed.includes("minutes") || changed.includes("minCalls")) return "threshold";
  if (!hasOwnThreshold) return "share";
  // With no function to join them, two alarms on one fault would be two pages.
  return monitoring ? "threshold" : "both";
}

/** For an alarm on a count: what pages, and how many a minute it takes for any of them to count as bad requests. */
export function pagingOfCount<Name extends string>(
  table: TableContext,
  limits: Tuned<{ pageOn: string } & Record<Name, number>>,
  threshold: Name,
): { pageOn: PageOn; from: number } {
  const isOwn = limits.changed.includes(threshold);
  return { pageOn: pageOnOf(table, limits, isOwn), from: isOwn ? limits[threshold] : 0 };
}

const WAKE = "wake";

/** With `pageOn: both`, a count has a second alarm to wake the function, since its own may wait for several minutes. */
export function withWakingTwins<One extends AlarmVariant>(subjects: One[]): One[] {
  return [...subjects, ...subjects.map((subject) => ({ ...subject, name: WAKE }))];
}

/** What one of `withWakingTwins` is for. Undefined: it does not exist. */
export function jobOf(
  { monitoring }: TableContext,
  pageOn: PageOn,
  { name }: AlarmVariant,
): "wake" | "tell" | undefined {
  if (name !== WAKE && pageOn !== "share") return "tell";
  const wakes = pageOn === (name === WAKE ? "both" : "share");
  return wakes && !monitoring ? "wake" : undefined;
}
