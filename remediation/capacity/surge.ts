import type { Subject } from "../../model/records/remediation";
import { countWords } from "../../model/words";
import type { Demand, RemediationFinding } from "../finding";
import type { Situation } from "../invocation";
import { holderWords } from "../words";
import { type CapacityState, promisedUnits, type TableView } from "./capacity-state";
import { currentDemand, headingUnits } from "./demand";
import { raiseVerdict } from "./raise";

/** Burst capacity carries a rise to this many times capacity for the minutes that auto scaling needs. */
const CREDIT_COVERS = 1.5;

/** Whether demand is over capacity, or heading well past it. Without that, and without a throttle, nothing is raised. */
export function mayOutrun(demand: Pick<Demand, "units" | "rise">, provisionedUnits: number): boolean {
  return demand.units > provisionedUnits || headingUnits(demand) > CREDIT_COVERS * provisionedUnits;
}

/** Whether demand is draining burst capacity, or is over the target and rising faster than auto scaling can follow. */
function isOutrunning(demand: Demand, current: CapacityState, targetUse: number): boolean {
  const promised = promisedUnits(current);
  if (demand.units > promised) return true;
  // The jump to a level that was expected is no sign of more to come.
  if (current.lease?.phase === "held" && current.lease.use?.isAhead) return false;
  return demand.units > promised * targetUse && mayOutrun(demand, promised);
}

/** A raise for a surge that has yet to set off the throttling alarm. Empty if none is needed. */
export function explainSurge(subject: Subject, view: TableView, situation: Situation): RemediationFinding[] {
  const current = view.capacityState(subject);
  const minutes = view.minutes(subject);
  const demand = currentDemand(subject.side, minutes, situation.nowMs);
  const { configured, capacity } = current;
  if (!demand || !configured || !isOutrunning(demand, current, configured.targetUse)) return [];
  // A hot key's retries would pass for demand. The throttling alarm is about to deal with it.
  if (minutes.some(({ startMs, keyRange }) => startMs >= demand.startMs && keyRange > 0)) return [];
  const verdict = raiseVerdict(current, situation, demand);
  if (!verdict.raiseTo && verdict.declined?.reason !== "dry-run") return [];
  const rise = demand.rise >= 1 ? `, ${countWords(demand.rise)} more than a minute before,` : "";
  const diagnosis =
    `${subject.side === "read" ? "Reads" : "Writes"} on ${holderWords(subject)} have surged to about ` +
    `${countWords(demand.units)} units a second${rise} and ${countWords(capacity?.units ?? 0)} are provisioned.`;
  return [{ cause: "capacity", subject, diagnosis, demand, early: true, ...verdict }];
}
