import { countWords } from "../../model/words";
import type { Demand, RemediationFinding } from "../finding";
import type { Situation } from "../invocation";
import { floorWords, keeperFlags, pauseWords } from "../words";
import { type CapacityState, ceilingOf, promisedUnits } from "./capacity-state";
import { headingUnits } from "./demand";

const LEAST_STEP_PERCENT = 20;

export type Verdict = Pick<RemediationFinding, "raiseTo" | "declined" | "nextStep" | "needsPerson">;

export function decline(reason: string, text: string, nextStep: string): Verdict {
  return { declined: { reason, text }, nextStep, needsPerson: true };
}

/** The refusal that a switch calls for, if one is off. `change` completes "Would have …". */
export function switchedOff({ table, pause, dryRun }: Situation, change: string): Verdict | undefined {
  const wouldHave = `Would have ${change}, but`;
  if (!table?.spec.remediation) {
    const nextStep = "Make that change yourself, or set remediation: true on the table and deploy.";
    return decline("off", `${wouldHave} remediation is off for this table.`, nextStep);
  }
  if (pause) {
    const nextStep = `Make that change yourself, or run: tablekeeper resume ${keeperFlags(table)}`;
    return decline("paused", `${wouldHave} remediation is ${pauseWords(pause)}.`, nextStep);
  }
  const nextStep = "Make that change yourself, or turn remediation's dryRun off and deploy.";
  return dryRun ? decline("dry-run", `${wouldHave} this is a dry run.`, nextStep) : undefined;
}

/** Names whichever maximum binds, and how to lift it. */
function maximumWords(
  { subject, target, configured }: CapacityState,
  { table }: Situation,
  wanted: number,
): [string, string] {
  if (target && configured && target.max < configured.max) {
    return [
      `the scalable target's live maximum of ${countWords(target.max)} units`,
      `Find out who set the maximum under the configured ${countWords(configured.max)}, and raise it or shed load.`,
    ];
  }
  const holder = subject.index === undefined ? "" : `indexes.${subject.index}.`;
  const index = subject.index === undefined ? "" : ` --index=${subject.index}`;
  const command = `tablekeeper raise ${table?.key}${index} --${subject.side} ${wanted} --minutes 60 --past-max ${table && keeperFlags(table)}`;
  const where = table?.owned ? "" : ", and on the table's own scalable target";
  return [
    `the configured maximum of ${countWords(configured?.max ?? 0)} units`,
    `If the traffic is wanted, raise ${holder}capacity.${subject.side}.max of ${table?.key}${where}, and deploy. If not, shed load. To lift it at once: ${command}`,
  ];
}

/** Raises to what demand needs at the target use or where it is heading, by 20% at least, or says what stands in the way. */
export function raiseVerdict(
  current: CapacityState,
  situation: Situation,
  demand?: Pick<Demand, "units" | "rise">,
): Verdict {
  const { subject, configured, target, capacity } = current;
  if (!configured || capacity?.units === undefined) {
    return decline(
      "mismatch",
      "No raise: the config and the live table do not both have provisioned capacity.",
      "Check that the table exists and that its capacity mode is the one in the config.",
    );
  }
  if (!target && subject.index !== undefined && capacity.updating) {
    return decline(
      "no-target",
      "No raise: the index is being built, and is not scaled until that ends.",
      "Raise its capacity by hand, with UpdateTable.",
    );
  }
  if (!target) {
    return decline(
      "no-target",
      "No raise: there is no auto scaling target whose minimum could be raised.",
      "Raise the capacity where the table is defined, or give it auto scaling.",
    );
  }
  const [ceiling, promised] = [ceilingOf(target, configured), promisedUnits(current)];
  const units = demand?.units ?? 0;
  const needed = Math.max(
    (promised * (100 + LEAST_STEP_PERCENT)) / 100,
    units / configured.targetUse,
    demand ? headingUnits(demand) : 0,
  );
  const wanted = Math.ceil(needed - 1e-6);
  const [maximum, liftIt] = maximumWords(current, situation, wanted);
  if (promised >= ceiling) return decline("maximum", `No further raise: it would pass ${maximum}.`, liftIt);
  if (target.scaleOutSuspended) {
    return decline(
      "suspended",
      "No raise: someone has suspended scaling out on the scalable target.",
      "Resume scaling out, or set the capacity yourself.",
    );
  }
  const raiseTo = Math.min(wanted, ceiling);
  const refusal = switchedOff(situation, `raised ${floorWords(subject)} to ${countWords(raiseTo)} units`);
  if (refusal) return refusal;
  if (units > ceiling) return { raiseTo, nextStep: `Demand is over ${maximum}. ${liftIt}`, needsPerson: true };
  return { raiseTo, ...HANDLED };
}

export const HANDLED: Verdict = {
  nextStep: "Nothing yet: throttling should stop within minutes, and you will be paged if it does not.",
  needsPerson: false,
};
