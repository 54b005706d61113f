import { RESERVED_FOR_A_YEAR } from "../../../model/aws/reserved-capacity";
import { SIDES } from "../../../model/scalable";
import { countWords, dollars, listWords } from "../../../model/words";
import { meanOf, totalOf } from "../series";
import { NOT_IN_STACK_FILES } from "./changes";
import type { PricedPlan } from "./plan";
import type { WeighedTable } from "./weigh";

export const SWITCH_NOTE = "AWS wants a switch to provisioned in one call. The deploy stops, and prints that command.";

/** The audit cannot see reserved capacity, so unless it was told, it says what a plan would do to any. */
export function reservationWarning({ plans: [asItIs], reservableUnitUsd }: WeighedTable, plan: PricedPlan): string[] {
  const freed = SIDES.map((side) => ({
    side,
    units: meanOf(asItIs.reservableUnits[side]) - meanOf(plan.reservableUnits[side]),
  })).filter(({ units }) => units >= RESERVED_FOR_A_YEAR.blockUnits);
  if (freed.length === 0) return [];
  const units = listWords(freed.map(({ side, units }) => `${countWords(units)} ${side} units`));
  const usd = dollars(totalOf(freed.map(({ side, units }) => units * reservableUnitUsd[side])));
  const uncovered =
    plan.billing === "on-demand" ? "on-demand tables" : plan.tableClass !== "standard" && "the infrequent-access class";
  const why = uncovered ? `Reserved capacity does not cover ${uncovered}. ` : "";
  return [
    `${why}If the ${units} that this gives up are reserved, you go on paying for them, and the saving is up to ${usd} less. Give --reserved to count that.`,
  ];
}

/** What somebody who applies this plan needs to know. */
export function planNotes({ plans: [asItIs], entry }: WeighedTable, plan: PricedPlan): string[] {
  const { changes, cautionUsd, bill } = plan;
  const notes: string[] = [];
  if (cautionUsd > Math.max(1, 0.1 * bill.capacityUsd))
    notes.push(
      `The advised cost includes ${dollars(cautionUsd)}, since the change would have saved that much less in the last week or over the whole history.`,
    );
  if (asItIs.failsMonthly && changes.length > 0)
    notes.push("As it is, it was throttled past the budget in two of the last three months, and would be again.");
  if (changes.some(({ setting, from }) => setting.includes(".schedules") && from === null))
    notes.push(
      "Load jumps at the same time each day, so schedules go ahead of it. They are in UTC: give them a timezone if the load follows a local clock.",
    );
  const byHand = changes.map(({ setting }) => setting).filter((setting) => NOT_IN_STACK_FILES.test(setting));
  if (byHand.length > 0)
    notes.push(
      `A tablekeeper stack file cannot set ${listWords(byHand)}. Use the AWS CLI, or the tool that owns the table.`,
    );
  if (entry.group === "watch" && changes.length > 0) notes.push("Make the changes where the table is defined.");
  return notes;
}
