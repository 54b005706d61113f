import { HOURS_PER_MONTH } from "../../model/aws/prices";
import type { TableContext } from "../../model/context";
import type { Notice } from "../../model/records/paging";
import { type Lease, type RecentRaises, type SettledCost, sameSubject } from "../../model/records/remediation";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../model/time";
import { counted, dollars } from "../../model/words";
import type { Situation } from "../invocation";
import { UNUSED_MS } from "./floor-use";
import type { Spending } from "./spending";

/* Remediation is for surprises. A table that needs it all day should be on-demand, and its owner is told so. */

const WEEK_MS = 7 * DAY_MS;
/** The budget is spent while raises have added this share to the bill, and the bill is over that share of on-demand's. */
const ADDED_SHARE = 0.15;
const ON_DEMAND_SHARE = 0.8;
/** A table with fewer hours of metrics than this has the budget of this many. */
const LEAST_HOURS = 24;
/** A table that throttles has a ticket within its budget too, if it does so in this many hours of the week. */
const OFTEN_HOURS = 12;
/** Or if it has cost this many times on-demand's price, over most of a day at least. */
const DEARER = { times: 1.1, hours: 20 };
const REVIEW_MS = 30 * MINUTE_MS;
const AFTER_TICKET_MS = 30 * DAY_MS;

/** A surge that has lasted this many minutes is served whatever the budget says. */
export const LASTING_MINUTES = 6;

/** Whether the table has had no shortage for a week, so that no raise has been shown to save a request. */
export function isUnthrottled({ throttledAtMs = 0 }: RecentRaises, nowMs: number): boolean {
  return nowMs - throttledAtMs >= WEEK_MS;
}

export function isRemembered({ forgetAtMs }: RecentRaises, { table, nowMs }: Situation): boolean {
  return table?.spec.capacity !== undefined && nowMs < forgetAtMs;
}

/** The record without what is over a week old. */
export function lastWeekOf(raises: RecentRaises | undefined, situation: Situation): RecentRaises | undefined {
  if (!raises || !isRemembered(raises, situation)) return undefined;
  const isRecent = ({ atMs }: { atMs: number }): boolean => situation.nowMs - atMs < WEEK_MS;
  const timesMs = raises.timesMs.filter((atMs) => isRecent({ atMs }));
  return { ...raises, timesMs, last: raises.last.filter(isRecent), settled: raises.settled?.filter(isRecent) };
}

export function isReviewDue({ last, isSpent, reviewAtMs = 0 }: RecentRaises, nowMs: number): boolean {
  return (isSpent || last.some(({ atMs }) => nowMs - atMs < WEEK_MS)) && nowMs >= reviewAtMs;
}

export function auditCommand({ tableName, region }: TableContext): string {
  return `tablekeeper audit ${tableName} --region ${region}`;
}

interface Advice {
  headline: string;
  detail: string;
}

/** Why the table's owner should hear of it, if so. `isCostly`: raises have added more than their share to the bill. */
function adviceOf(spending: Spending, isCostly: boolean, isSpent?: true): Advice | undefined {
  const { hours, billUsd, onDemandUsd, throttledHoursMs } = spending;
  if (isSpent) {
    const detail = `Until the week's cost is back within its budget, only a surge that lasts ${LASTING_MINUTES} minutes or keeps growing gets a raise. Others are left to auto scaling, and may be throttled.`;
    return { headline: "raises are over budget", detail };
  }
  const detail = `It was throttled in ${throttledHoursMs.size} of those hours.`;
  if (isCostly && throttledHoursMs.size >= OFTEN_HOURS) return { headline: "it throttles despite raises", detail };
  const isDearer = hours >= DEARER.hours && billUsd > DEARER.times * onDemandUsd;
  return isDearer && throttledHoursMs.size > 0 ? { headline: "it throttles and costs more", detail } : undefined;
}

function ticketOf(table: TableContext, spending: Spending, addedUsd: number, { headline, detail }: Advice): Notice {
  const { hours, billUsd, onDemandUsd } = spending;
  const monthly = (usd: number): string => dollars((usd * HOURS_PER_MONTH) / hours);
  const period = hours < 48 ? counted(Math.ceil(hours), "hour") : counted(Math.round(hours / 24), "day");
  const how = table.owned ? "by removing capacity from its config and that of its indexes" : "where it is defined";
  const message = [
    `In the last ${period}, the capacity of table ${table.tableName} ("${table.key}") cost ${dollars(billUsd)}, of which raises added about ${dollars(addedUsd)}.`,
    `At that rate it costs ${monthly(billUsd)} a month. The same traffic would cost ${monthly(onDemandUsd)} a month on-demand, where bursts need no raise.`,
    detail,
    "",
    `Next step: switch the table to on-demand, ${how}. To compare that with other settings first: ${auditCommand(table)}`,
    "These are estimates for one region, at us-east-1 list prices.",
  ].join("\n");
  const subject = `ADVICE ${table.tableName.slice(-36)}: ${headline}, consider on-demand`;
  return { event: "update", route: "ticket", subject, message, sentTo: [] };
}

/** Amounts that are hours apart share an entry, which keeps the record small. */
function withSettled(settled: SettledCost[], usd: number, nowMs: number): SettledCost[] {
  const open = settled.find(({ atMs }) => nowMs - atMs < DAY_MS / 4);
  const entry = { atMs: open?.atMs ?? nowMs, usd: Number((usd + (open?.usd ?? 0)).toFixed(4)) };
  return [...settled.filter((one) => one !== open), entry];
}

/** Takes in a review that was due. Without `spending`, its metrics could not be read. */
export function reviewed(
  before: RecentRaises,
  spending: Spending | undefined,
  { table, nowMs, isMuted }: Situation,
): { raises: RecentRaises; ticket?: Notice } {
  if (!table || !spending?.hours) return { raises: { ...before, reviewAtMs: nowMs + HOUR_MS } };
  const { hours, billUsd, onDemandUsd, unsettledUsd, stillRaised, throttledHoursMs } = spending;
  const { settled = [], timesMs, ticketAtMs = 0 } = before;
  const addedUsd = settled.reduce((sum, { usd }) => sum + usd, unsettledUsd);
  const aloneUsd = billUsd - addedUsd;
  const isOver = (allowedUsd: number): boolean => addedUsd > allowedUsd * Math.max(1, LEAST_HOURS / hours);
  const isCostly = isOver(ADDED_SHARE * aloneUsd);
  const isSpent = (isCostly && isOver(ON_DEMAND_SHARE * onDemandUsd - aloneUsd)) || undefined;
  const throttledAtMs = Math.max(before.throttledAtMs ?? 0, ...throttledHoursMs);
  // The longer ago the raises began, the more metrics a review reads and the less it can change.
  const sinceMs = timesMs[0] ?? before.last.at(-1)?.atMs ?? nowMs;
  const reviewAtMs = nowMs + Math.max(REVIEW_MS, Math.round((nowMs - sinceMs) / 16));
  const raises: RecentRaises = { ...before, isSpent, throttledAtMs, reviewAtMs };
  // One replay runs for a day, since a raise uses up decreases that later ones lack. It drifts, so it then starts afresh.
  if (timesMs.length > 0 && stillRaised.length === 0 && nowMs - sinceMs >= DAY_MS) {
    raises.timesMs = [];
    raises.settled = withSettled(settled, unsettledUsd, nowMs);
  }
  const advice = adviceOf(spending, isCostly, isSpent);
  if (!advice || isMuted || nowMs - ticketAtMs < AFTER_TICKET_MS) return { raises };
  return {
    raises: { ...raises, ticketAtMs: nowMs, forgetAtMs: nowMs + AFTER_TICKET_MS },
    ticket: ticketOf(table, spending, Math.max(0, addedUsd), advice),
  };
}

/** Remembers the leases that are raised now. Their cost is reviewed when they could first end. */
export function withRaises(before: RecentRaises | undefined, raised: Lease[], nowMs: number): RecentRaises {
  const { timesMs = [], last = [], forgetAtMs = 0 } = before ?? {};
  return {
    ...before,
    timesMs: [...timesMs, nowMs],
    last: [
      ...last.filter((old) => !raised.some((lease) => sameSubject(lease, old))),
      ...raised.map(({ index, side, floor }) => ({ index, side, atMs: nowMs, floor })),
    ],
    reviewAtMs: nowMs + UNUSED_MS,
    forgetAtMs: Math.max(forgetAtMs, nowMs + WEEK_MS),
  };
}
