import { LEAST_SAVING } from "../../../remediation/capacity/scaling-estimate";
import type { PricedPlan } from "./plan";
import { type AccountTerms, LEAST_SAVING_USD } from "./terms";

/** What a choice among plans looks at. */
export type Candidate = Pick<PricedPlan, "kind" | "billing" | "holds" | "fails" | "bill" | "worseFailedPercent">;

/** The most that a table which has not failed is told to pay more, for the sake of a worse week. */
const INSURANCE = { share: 0.25, usd: 25 };

/** What a month must save for `plan` to be chosen over `best`. */
export function leastSavingUsd(
  plan: Pick<Candidate, "kind">,
  best: Candidate,
  asItIs: Candidate,
  terms: AccountTerms,
): number {
  const usual =
    plan.kind === "fitted" && best.kind !== "fitted" ? LEAST_SAVING_USD.provisioning : LEAST_SAVING_USD.other;
  // A provisioned table that fails has to change, and a high bar would only make that dearer.
  const isForced = !asItIs.holds && asItIs.billing === "provisioned";
  const asked = isForced ? usual : (terms.minSavingUsd ?? usual);
  return Math.max(0.01, asked, LEAST_SAVING * best.bill.capacityUsd);
}

/**
 * The cheapest that keeps to the budget, or else the one that fails clearly least. The first is the table as it is.
 * They come in order of preference, and a later one wins only by a clear saving.
 */
export function choose<One extends Candidate>(candidates: One[], terms: AccountTerms): One {
  const asItIs = candidates[0] as One;
  const holding = candidates.filter(({ holds }) => holds);
  if (holding.length === 0)
    return candidates.reduce((best, one) => (one.worseFailedPercent < 0.9 * best.worseFailedPercent ? one : best));
  const cheapest = holding.reduce((best, one) =>
    best.bill.monthlyUsd - one.bill.monthlyUsd >= leastSavingUsd(one, best, asItIs, terms) ? one : best,
  );
  const mostUsd = asItIs.bill.monthlyUsd + Math.max(INSURANCE.usd, INSURANCE.share * asItIs.bill.monthlyUsd);
  return asItIs.fails || cheapest.bill.monthlyUsd <= mostUsd ? cheapest : asItIs;
}
