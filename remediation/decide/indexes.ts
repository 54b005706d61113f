import { type Subject, sameSubject, TABLE_WRITES } from "../../model/remediation-records";
import type { Situation } from "../invocation";
import { countWords } from "../words";
import type { TableView } from "./capacity-state";
import { promisedUnits } from "./capacity-state";
import type { Finding } from "./finding";
import { raiseVerdict } from "./raise";
import { lastThrottled } from "./throttling";

/** The units that an index took for each of the table's, while the table was throttled. */
function shareOfWrites(view: TableView, index: Subject): number {
  const throttled = lastThrottled(view.minutes(TABLE_WRITES));
  const beside = view.minutes(index).filter((minute) => throttled.some(({ startMs }) => startMs === minute.startMs));
  const [tableUnits = 0, indexUnits = 0] = [throttled, beside].map((list) => list.reduce((sum, m) => sum + m.units, 0));
  return tableUnits > 0 ? indexUnits / tableUnits : 0;
}

/**
 * Writes that the table refuses never reach its indexes, so raising only the table would move the throttling to them
 * and cost another round. An index that could not take its share of the table's demand is raised with the table.
 */
export function withIndexesInStep(findings: Finding[], view: TableView, situation: Situation): Finding[] {
  const about = (subject: Subject): Finding[] =>
    findings.filter((finding) => sameSubject(finding.subject ?? {}, subject));
  const { raiseTo = 0, demandUnits = 0 } = about(TABLE_WRITES).find(({ cause }) => cause === "capacity") ?? {};
  const ahead = Object.keys(situation.table?.spec.indexes ?? {}).flatMap((index): Finding[] => {
    const subject: Subject = { index, side: "write" };
    const current = view.capacityState(subject);
    const demand = Math.min(demandUnits, raiseTo) * shareOfWrites(view, subject);
    const isSettled = about(subject).some((own) => own.cause !== "capacity" || (own.demandUnits ?? 0) >= demand);
    if (isSettled || demand <= promisedUnits(current)) return [];
    const diagnosis =
      `Index ${index} would throttle those writes next: its share is about ${countWords(demand)} units a second, ` +
      `and ${countWords(current.capacity?.units ?? 0)} are provisioned.`;
    return [{ cause: "capacity", subject, diagnosis, ...raiseVerdict(current, situation, demand) }];
  });
  return [
    ...findings.filter((old) => !ahead.some(({ subject = {} }) => sameSubject(old.subject ?? {}, subject))),
    ...ahead,
  ];
}
