import { type Subject, sameSubject, TABLE_WRITES } from "../../model/remediation-records";
import { countWords } from "../words";
import type { Finding } from "./finding";
import { raiseVerdict } from "./raise";
import { promisedUnits, type Situation } from "./standing";
import { lastThrottled } from "./throttling";
import type { View } from "./view";

/** The units that an index took for each of the table's, while the table was throttled. */
function shareOfWrites(view: View, index: Subject): number {
  const throttled = lastThrottled(view.minutes(TABLE_WRITES));
  const beside = view.minutes(index).filter((minute) => throttled.some(({ startMs }) => startMs === minute.startMs));
  const [tableUnits = 0, indexUnits = 0] = [throttled, beside].map((list) => list.reduce((sum, m) => sum + m.units, 0));
  return tableUnits > 0 ? indexUnits / tableUnits : 0;
}

/**
 * Writes that the table refuses never reach its indexes, so raising only the table would move the throttling to them
 * and cost another round. An index that could not take its share of the table's demand is raised with the table.
 */
export function withIndexesInStep(findings: Finding[], view: View, situation: Situation): Finding[] {
  const about = (subject: Subject): Finding[] =>
    findings.filter((finding) => sameSubject(finding.subject ?? {}, subject));
  const { raiseTo = 0, demandUnits = 0 } = about(TABLE_WRITES).find(({ cause }) => cause === "capacity") ?? {};
  const ahead = Object.keys(situation.table?.spec.indexes ?? {}).flatMap((index): Finding[] => {
    const subject: Subject = { index, side: "write" };
    const standing = view.standing(subject);
    const demand = Math.min(demandUnits, raiseTo) * shareOfWrites(view, subject);
    const isSettled = about(subject).some((own) => own.cause !== "capacity" || (own.demandUnits ?? 0) >= demand);
    if (isSettled || demand <= promisedUnits(standing)) return [];
    const diagnosis =
      `Index ${index} would throttle those writes next: its share is about ${countWords(demand)} units a second, ` +
      `and ${countWords(standing.capacity?.units ?? 0)} are provisioned.`;
    return [{ cause: "capacity", subject, diagnosis, ...raiseVerdict(standing, situation, demand) }];
  });
  return [
    ...findings.filter((old) => !ahead.some(({ subject = {} }) => sameSubject(old.subject ?? {}, subject))),
    ...ahead,
  ];
}
