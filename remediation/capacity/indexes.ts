import { type Subject, sameSubject, TABLE_WRITES } from "../../model/records/remediation";
import { countWords } from "../../model/words";
import type { RemediationFinding } from "../finding";
import type { Situation } from "../invocation";
import type { TableView } from "./capacity-state";
import { promisedUnits } from "./capacity-state";
import { MINUTES_AHEAD } from "./demand";
import { raiseVerdict } from "./raise";

/** The units that an index took for each of the table's, in one minute. */
function shareOfWrites(view: TableView, index: Subject, atMs: number): number {
  const [tableUnits = 0, indexUnits = 0] = [TABLE_WRITES, index].map(
    (subject) => view.minutes(subject).find(({ startMs }) => startMs === atMs)?.units,
  );
  return tableUnits > 0 ? indexUnits / tableUnits : 0;
}

/**
 * Writes that the table refuses never reach its indexes, so raising only the table would move the throttling to them
 * and cost another round. An index that could not take its share of the table's demand is raised with the table.
 */
export function withIndexesInStep(
  findings: RemediationFinding[],
  view: TableView,
  situation: Situation,
): RemediationFinding[] {
  const about = (subject: Subject): RemediationFinding[] =>
    findings.filter((finding) => sameSubject(finding.subject ?? {}, subject));
  const { raiseTo, demand: ofTable, early } = about(TABLE_WRITES).find((finding) => finding.raiseTo) ?? {};
  if (!raiseTo || !ofTable) return findings;
  const ahead = Object.keys(situation.table?.spec.indexes ?? {}).flatMap((index): RemediationFinding[] => {
    const subject: Subject = { index, side: "write" };
    const current = view.capacityState(subject);
    const share = shareOfWrites(view, subject, ofTable.startMs);
    // No more can reach the index than the table will take.
    const units = Math.min(ofTable.units, raiseTo);
    const demand = {
      ...ofTable,
      units: units * share,
      rise: Math.min(ofTable.rise, (raiseTo - units) / MINUTES_AHEAD) * share,
    };
    const isSettled = about(subject).some(
      (own) => own.cause !== "capacity" || (own.demand?.units ?? 0) >= demand.units,
    );
    if (isSettled || demand.units <= promisedUnits(current)) return [];
    const verdict = raiseVerdict(current, situation, demand);
    const diagnosis =
      `Index ${index} would throttle those writes next: its share is about ${countWords(demand.units)} units a second, ` +
      `and ${countWords(current.capacity?.units ?? 0)} are provisioned.`;
    return early && !verdict.raiseTo ? [] : [{ cause: "capacity", subject, diagnosis, demand, early, ...verdict }];
  });
  return [
    ...findings.filter((old) => !ahead.some(({ subject = {} }) => sameSubject(old.subject ?? {}, subject))),
    ...ahead,
  ];
}
