import type { HistoryEntry } from "../model/remediation-records";
import { makeChanges } from "./act/changes";
import { deliver } from "./act/delivery";
import { decide } from "./decide";
import { announce, pagesDelivered, withoutBlips } from "./decide/incident";
import { sizesWanted } from "./decide/segments";
import type { Invocation, Situation } from "./invocation";
import { observe } from "./observe";
import type { FiringAlarm } from "./observe/alarms";
import { readDetails } from "./observe/details";
import { StateConflict, type StateStore } from "./state-store";

export interface TableResult {
  history: HistoryEntry[];
  errors: Error[];
  /** Left out if another invocation changed the record first. */
  pagesDelivered?: boolean;
}

/**
 * Observes, decides and acts for one table. Each change and each message is saved before it is made or sent, so
 * wherever an invocation dies, the next finds what is owed.
 */
export async function reconcileTable(
  invocation: Invocation,
  store: StateStore,
  situation: Situation,
  alarms: FiringAlarm[],
): Promise<TableResult> {
  const { table, tableName } = situation;
  const result: TableResult = { history: [], errors: [] };
  const before = store.state;
  try {
    const observation = await observe(
      invocation,
      situation,
      before,
      alarms,
      sizesWanted(before.segments, alarms, situation),
    );
    result.errors.push(...observation.errors);

    const decision = decide(before, observation, situation);
    if (decision.floors.length > 0 || decision.state.segments?.pending) await store.saveAndLock(decision.state);
    const { state, errors, refusals } = await makeChanges(invocation, tableName, decision);
    result.errors.push(...errors);

    const facts = {
      situation,
      alarms: before.incident ? alarms : withoutBlips(observation, situation.nowMs),
      refusals,
      leases: state.leases,
      entries: state.journal.slice(before.journal.length),
    };
    let announced = announce(state, { ...facts, findings: decision.findings });
    if (table && announced.outbox.at(-1) !== before.outbox.at(-1)) {
      // Details cost calls, so they are read only once there is a message to carry them.
      const findings = await Promise.all(
        decision.findings.map(async (finding) => {
          const details = await readDetails(invocation, table, finding.cause, finding.subject);
          return { ...finding, diagnosis: [finding.diagnosis, ...details].join(" ") };
        }),
      );
      announced = announce(state, { ...facts, findings });
    }
    if (announced.outbox.length + announced.journal.length > 0) await store.saveAndLock(announced);
    const delivery = await deliver(invocation, tableName, announced);
    result.history.push(...delivery.recorded);
    result.errors.push(...delivery.errors);
    await store.saveAndUnlock(delivery.state);
    return { ...result, pagesDelivered: pagesDelivered(delivery.state, facts.alarms) };
  } catch (error) {
    if (error instanceof StateConflict) return result;
    // An invocation that could not save may owe a page that no record shows.
    const mayOwePage = alarms.some(({ pages }) => pages) || !pagesDelivered(store.state, alarms);
    return { ...result, errors: [...result.errors, error as Error], pagesDelivered: !mayOwePage };
  }
}
