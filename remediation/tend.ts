import type { HistoryEntry } from "../model/remediation-records";
import { makeChanges } from "./act/changes";
import { deliver } from "./act/delivery";
import { decide } from "./decide";
import { withoutBlips } from "./decide/blip";
import { announce, pagesAreOut } from "./decide/incident";
import type { Situation } from "./decide/standing";
import { observe } from "./observe";
import type { FiringAlarm } from "./observe/alarms";
import { withDetails } from "./observe/details";
import type { Run } from "./run";
import { Overtaken, type StateStore } from "./state-store";

export interface Tended {
  history: HistoryEntry[];
  errors: Error[];
  /** Left out if another run overtook this one. */
  pagesAreOut?: boolean;
}

/**
 * Observes, decides and acts for one table. Each change and each message is saved before it is made or sent, so
 * wherever a run dies, the next finds what is owed.
 */
export async function tend(run: Run, store: StateStore, situation: Situation, alarms: FiringAlarm[]): Promise<Tended> {
  const { table, tableName } = situation;
  const tended: Tended = { history: [], errors: [] };
  const before = store.state;
  try {
    const observation = await observe(run, situation, before, alarms);
    tended.errors.push(...observation.errors);

    const decision = decide(before, observation, situation);
    if (decision.floors.length > 0 || decision.state.segments?.pending) await store.saveAndHold(decision.state);
    const { state, errors, refusals } = await makeChanges(run, tableName, decision);
    tended.errors.push(...errors);

    const news = {
      situation,
      alarms: before.incident ? alarms : withoutBlips(observation, situation.nowMs),
      refusals,
      leases: state.leases,
      entries: state.journal.slice(before.journal.length),
    };
    let announced = announce(state, { ...news, findings: decision.findings });
    if (table && announced.outbox.at(-1) !== before.outbox.at(-1)) {
      // Details cost calls, so they are read only once there is a message to carry them.
      const findings = await Promise.all(decision.findings.map((finding) => withDetails(run, table, finding)));
      announced = announce(state, { ...news, findings });
    }
    if (announced.outbox.length + announced.journal.length > 0) await store.saveAndHold(announced);
    const delivery = await deliver(run, tableName, announced);
    tended.history.push(...delivery.recorded);
    tended.errors.push(...delivery.errors);
    await store.saveAndLetGo(delivery.state);
    return { ...tended, pagesAreOut: pagesAreOut(delivery.state, news.alarms) };
  } catch (error) {
    if (error instanceof Overtaken) return tended;
    // A run that could not save may owe a page that no record shows.
    const mayOwePage = alarms.some(({ pages }) => pages) || !pagesAreOut(store.state, alarms);
    return { ...tended, errors: [...tended.errors, error as Error], pagesAreOut: !mayOwePage };
  }
}
