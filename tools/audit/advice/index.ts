import { dollars, percentWords } from "../../../model/words";
import { inCents } from "../prices";
import type { Advice, Choice } from "../report";
import { quantileOf } from "../series";
import type { PricedPlan } from "./plan";
import { planNotes } from "./plan-notes";
import type { WeighedTable } from "./weigh";

/** The plan that a table gets, once its replicas, the account's quota and reserved capacity are counted. */
export interface ChosenPlan {
  plan: PricedPlan;
  /** Set if the plan is the table as it is only because the audit cannot tell. */
  noAdviceReason?: string;
  notes: string[];
}

/** Capacity is worth reserving if it is provisioned in all but this share of hours. It breaks even at about half. */
const SHARE_UNRESERVED = 0.1;

/** A few words for what a plan does, such as "Go on-demand". */
export function actionWords({ billing, changes }: Pick<Advice, "billing" | "changes">): string {
  const has = (pattern: RegExp): Advice["changes"] => changes.filter(({ setting }) => pattern.test(setting));
  const [switched, reclassed] = [has(/^billing$/)[0], has(/^tableClass$/)[0]];
  const inClass = reclassed ? `, in the ${reclassed.to} class` : "";
  if (switched) return `${switched.from === null ? "Run it" : "Go"} ${billing}${inClass}`;
  if (has(/\.target$/).some(({ from }) => from === null)) return `Add auto scaling${inClass}`;
  if (has(/(^|\.)capacity\.(read|write)\./).length > 0) return `Change its auto scaling${inClass}`;
  if (changes.length > (reclassed ? 1 : 0)) return `Raise its on-demand maximum${inClass}`;
  return reclassed ? `Move it to the ${reclassed.to} class` : `Keep it ${billing} as it is`;
}

function summaryOf(
  { plans: [asItIs], isCostKnown, hasTraffic }: WeighedTable,
  { plan, noAdviceReason }: ChosenPlan,
): string {
  const figures = ({ bill, failedPercent }: PricedPlan): string =>
    `${dollars(bill.monthlyUsd)} a month${hasTraffic ? `, and ${percentWords(failedPercent)} of requests fail for lack of capacity` : ""}`;
  if (noAdviceReason) return `No advice. ${noAdviceReason}${isCostKnown ? ` Now it costs ${figures(asItIs)}.` : ""}`;
  const isChanged = isCostKnown && plan.changes.length > 0;
  const now = isChanged
    ? `, against ${dollars(asItIs.bill.monthlyUsd)} and ${percentWords(asItIs.failedPercent)} now`
    : "";
  return `${actionWords(plan)}: ${figures(plan)}${now}.`;
}

function choicesOf({ plans, others, isCostKnown }: WeighedTable, advised: PricedPlan): Choice[] {
  const [asItIs] = plans;
  const shown = plans.filter(({ tableClass }, i) => i === 0 || tableClass === advised.tableClass);
  return [...shown, ...others].map((listed) => {
    const isAdvised = listed.name === advised.name && plans.includes(listed);
    const { name, bill, failedPercent, worseFailedPercent } = isAdvised ? advised : listed;
    return { name, ...bill, failedPercent, worseFailedPercent, isAdvised, isCurrent: isCostKnown && listed === asItIs };
  });
}

export function adviceOf(weighed: WeighedTable, decision: ChosenPlan): Advice {
  const { plan, noAdviceReason } = decision;
  const { billing, tableClass, monitoring, bill, reservableUnits } = plan;
  const nowUsd = weighed.isCostKnown ? weighed.plans[0].bill.monthlyUsd : undefined;
  const steadyUnits = (hours: Float32Array): number =>
    noAdviceReason ? 0 : Math.floor(quantileOf(hours, SHARE_UNRESERVED));
  return {
    summary: summaryOf(weighed, decision),
    changes: noAdviceReason ? [] : plan.changes,
    noAdviceReason,
    nowUsd,
    ...bill,
    savedUsd: nowUsd === undefined || noAdviceReason ? undefined : inCents(nowUsd - bill.monthlyUsd),
    extras: plan.extras,
    config: weighed.hasConfig ? plan.config : undefined,
    billing,
    tableClass,
    monitoring,
    steadyUnits: { read: steadyUnits(reservableUnits.read), write: steadyUnits(reservableUnits.write) },
    isReplayed: !noAdviceReason,
    choices: noAdviceReason ? [] : choicesOf(weighed, plan),
    notes: [...decision.notes, ...planNotes(weighed, plan), ...weighed.notes],
  };
}
