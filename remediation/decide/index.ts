import { type Lease, type Subject, sameSubject, type TableState } from "../../model/remediation-records";
import type { Situation } from "../invocation";
import type { Observation } from "../observe";
import { mayChange, type TableView, viewOf } from "./capacity-state";
import { diagnose } from "./diagnosis";
import { type Finding, seenKey } from "./finding";
import { keepLease, type LeaseStep, raiseLease } from "./leases";
import { tuneSegments } from "./segments";
import { explainThrottling, lastThrottled } from "./throttling";

/** A target outlives its table or index, but refuses every change until that is back. We wait this long for it. */
const ABSENT_MS = 86_400_000;

export interface Decision {
  /** To be saved before anything is changed. */
  state: TableState;
  floors: (Subject & { min: number })[];
  findings: Finding[];
}

/** A raise that has only uncovered a hot key is given back. */
function isWasted(lease: Lease, view: TableView, situation: Situation): boolean {
  const minutes = view.minutes(lease);
  if (minutes.length === 0) return false;
  const causes = explainThrottling(view.capacityState(lease), situation, minutes).map(({ cause }) => cause);
  const newestMs = lastThrottled(minutes).at(-1)?.startMs ?? 0;
  return mayChange(situation) && causes.join() === "hot-key" && newestMs >= lease.raisedAtMs;
}

function keepLeases(leases: Lease[], observation: Observation, situation: Situation): LeaseStep[] {
  const view = viewOf(observation, situation, leases);
  return leases.map((lease) => {
    if (!observation.targets) return { lease, entries: [] };
    const current = view.capacityState(lease);
    if (current.target && observation.capacities && !current.capacity) {
      if (situation.nowMs < lease.endsAtMs + ABSENT_MS) return { lease, entries: [] };
      return keepLease(lease, { subject: current.subject }, situation);
    }
    const endsAtMs = isWasted(lease, view, situation) ? Math.min(lease.endsAtMs, situation.nowMs) : lease.endsAtMs;
    return keepLease({ ...lease, endsAtMs }, current, situation);
  });
}

/** Something that was true this recently is still part of the same incident. */
const SEEN_MS = 900_000;

/** Records each refusal once in an incident, and remembers the raises that are made only once. */
function withFindingsRecorded(state: TableState, findings: Finding[], { nowMs, tableName }: Situation): TableState {
  const seen = Object.fromEntries(Object.entries(state.seen).filter(([, atMs]) => nowMs - atMs < SEEN_MS));
  const journal = [...state.journal];
  for (const finding of findings) {
    const { subject, diagnosis, declined, raiseTo } = finding;
    const raised = seenKey(finding, "raised");
    if (raiseTo !== undefined || raised in seen) seen[raised] = nowMs;
    if (!declined) continue;
    const refused = seenKey(finding, declined.reason);
    if (!(refused in seen)) {
      journal.push({ atMs: nowMs, tableName, ...subject, action: "declined", text: `${diagnosis} ${declined.text}` });
    }
    seen[refused] = nowMs;
  }
  return { ...state, seen, journal };
}

/** What to change on one table, and why. */
export function decide(state: TableState, observation: Observation, situation: Situation): Decision {
  const steps = keepLeases(state.leases, observation, situation);
  const kept = steps.flatMap(({ lease }) => lease ?? []);
  const view = viewOf(observation, situation, kept);
  const findings = diagnose(view, observation, situation, state.seen);
  const raised = findings.flatMap(({ subject, raiseTo, diagnosis }) =>
    subject && raiseTo ? raiseLease(view.capacityState(subject), situation, raiseTo, diagnosis) : [],
  );
  const unraised = steps.filter(({ lease }) => !raised.some((other) => lease && sameSubject(lease, other)));
  const { segments, finding } = tuneSegments(state.segments, observation, situation);
  const all = finding ? [...findings, finding] : findings;
  const leases = [...unraised.flatMap(({ lease }) => lease ?? []), ...raised];
  const journal = [...state.journal, ...steps.flatMap(({ entries }) => entries)];
  return {
    state: withFindingsRecorded({ ...state, leases, segments, journal }, all, situation),
    floors: [...unraised, ...raised.map((lease) => ({ lease, send: lease.floor }))].flatMap(({ lease, send }) =>
      lease && send !== undefined ? { index: lease.index, side: lease.side, min: send } : [],
    ),
    findings: all,
  };
}
