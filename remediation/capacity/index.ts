import type { Notice } from "../../model/records/paging";
import {
  isEmptyState,
  type Lease,
  type RecentRaises,
  type Subject,
  sameSubject,
  type TableState,
} from "../../model/records/remediation";
import { DAY_MS } from "../../model/time";
import { isRaise, type RemediationFinding, seenKey } from "../finding";
import type { Situation } from "../invocation";
import type { DueReadings, Observation } from "../observe";
import type { FiringAlarm } from "../observe/alarms";
import { isRemembered, isReviewDue, lastWeekOf, reviewed, withRaises } from "./budget";
import { mayChange, type TableView, viewOf } from "./capacity-state";
import { COMPARED_MINUTES, followDailySurges, isPredicting, isToCompare, isToRaise } from "./daily-surges";
import { diagnose } from "./diagnosis";
import { isUseDue, type ReviewedLease, reviewUse, useAtRaise } from "./floor-use";
import { type CapCall, giveBack, liftCaps } from "./give-back";
import { keepLease, type LeaseStep, raiseLease } from "./leases";
import { sizesWanted, tuneSegments } from "./segments";
import { withShortSurgesLimited } from "./short-surges";
import { spendingOf } from "./spending";
import { explainThrottling, lastThrottled } from "./throttling";

/** A target outlives its table or index, but refuses every change until that is back. We wait this long for it. */
const ABSENT_MS = DAY_MS;

export interface Decision {
  /** To be saved before anything is changed. */
  state: TableState;
  floors: (Subject & { min?: number; max?: number })[];
  capCalls: CapCall[];
  /** Without the early ones, which nobody is told of. */
  findings: RemediationFinding[];
}

/** A raise that has only uncovered a hot key is given back. */
function isWasted(lease: Lease, view: TableView, situation: Situation): boolean {
  const minutes = view.minutes(lease);
  if (minutes.length === 0 || lease.byHand) return false;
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
    const review: ReviewedLease = isWasted(lease, view, situation)
      ? { lease: { ...lease, endsAtMs: Math.min(lease.endsAtMs, situation.nowMs) }, why: "A hot key is the cause." }
      : reviewUse(lease, current, view.minutes(lease), situation.nowMs);
    return keepLease(review.lease, current, situation, review.why);
  });
}

/** Something that was true this recently is still part of the same incident. */
const SEEN_MS = 900_000;

/** Records each refusal once in an incident, and remembers the raises that are made only once. */
function withFindingsRecorded(
  state: TableState,
  findings: RemediationFinding[],
  { nowMs, tableName }: Situation,
): TableState {
  const seen = Object.fromEntries(Object.entries(state.seen).filter(([, atMs]) => nowMs - atMs < SEEN_MS));
  const journal = [...state.journal];
  for (const finding of findings) {
    const { subject, diagnosis, declined, raiseTo, early } = finding;
    const raised = seenKey(finding, "raised");
    if (raiseTo !== undefined || raised in seen) seen[raised] = nowMs;
    if (!declined) continue;
    const refused = seenKey(finding, early ? "early" : declined.reason);
    if (!(refused in seen)) {
      journal.push({
        atMs: nowMs,
        tableName,
        ...subject,
        action: "declined",
        text: `${diagnosis} ${declined.text}`,
        early,
      });
    }
    seen[refused] = nowMs;
  }
  return { ...state, seen, journal };
}

/** Whether a record holds only past raises and coming surges, and nothing is due for either. */
export function isAtRest({ raises, dailySurges, ...rest }: TableState, situation: Situation): boolean {
  const { nowMs } = situation;
  if (!isEmptyState(rest) || (!raises && !dailySurges)) return false;
  if (raises && (!isRemembered(raises, situation) || isReviewDue(raises, nowMs))) return false;
  if (!dailySurges) return true;
  return isPredicting(situation) && !dailySurges.some((one) => isToRaise(one, nowMs) || isToCompare(one, nowMs));
}

/** What `decide` needs to have read, beside what the alarms call for. */
export function dueReadings(state: TableState, alarms: FiringAlarm[], situation: Situation): DueReadings {
  const { nowMs } = situation;
  const { leases, caps = [] } = state;
  const surges = isPredicting(situation) ? (state.dailySurges ?? []) : [];
  const recent = lastWeekOf(state.raises, situation);
  const raises = recent && isReviewDue(recent, nowMs) ? recent : undefined;
  return {
    bounds: [...leases, ...caps, ...surges.filter((one) => isToRaise(one, nowMs)), ...(raises?.last ?? [])],
    use: leases.filter((lease) => isUseDue(lease, nowMs)),
    days: { subjects: surges.filter((one) => isToCompare(one, nowMs)), minutes: COMPARED_MINUTES },
    raises,
    sizes: sizesWanted(state.segments, alarms, situation),
  };
}

/** The week's raises, with the throttles that are in view and the review of their cost, if one is due. */
function reviewBudget(
  state: TableState,
  { history, capacities, traffic = [] }: Observation,
  view: TableView,
  situation: Situation,
): { raises?: RecentRaises; ticket?: Notice; giveBacks: CapCall[] } {
  const { table, nowMs } = situation;
  const recent = lastWeekOf(state.raises, situation);
  if (!recent) return { giveBacks: [] };
  if (traffic.some(({ minutes }) => minutes.some(({ provisioned }) => provisioned > 0))) recent.throttledAtMs = nowMs;
  if (!isReviewDue(recent, nowMs)) return { raises: recent, giveBacks: [] };
  const spending = table && history && capacities && spendingOf(table, history, view, nowMs);
  const { raises, ticket } = reviewed(recent, spending, situation);
  return { raises, ticket, giveBacks: spending ? giveBack(spending, raises, view, situation) : [] };
}

/** A lease for each subject that has a raise. Of two raises for one subject, the higher is made. */
function raiseLeases(findings: RemediationFinding[], view: TableView, situation: Situation): Lease[] {
  const leases: Lease[] = [];
  for (const finding of findings.filter(isRaise).sort((a, b) => b.raiseTo - a.raiseTo)) {
    const { subject, raiseTo: floor, diagnosis: why, early, expectedAtMs } = finding;
    if (leases.some((lease) => sameSubject(lease, subject))) continue;
    const current = view.capacityState(subject);
    leases.push(
      raiseLease(current, situation, { floor, why, early, use: useAtRaise(current, situation.nowMs, expectedAtMs) }),
    );
  }
  return leases;
}

const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

/** What to change on one table, and why. */
export function decide(state: TableState, observed: Observation, situation: Situation): Decision {
  const lifted = liftCaps(state.caps ?? [], observed.targets, situation);
  const observation = { ...observed, targets: lifted.targets };
  const steps = keepLeases(state.leases, observation, situation);
  const kept = steps.flatMap(({ lease }) => lease ?? []);
  const view = viewOf(observation, situation, kept);
  const budget = reviewBudget(state, observation, view, situation);
  const daily = followDailySurges(state.dailySurges ?? [], observation, view, situation);
  const tuning = tuneSegments(state.segments, observation, situation);
  const findings = [
    ...withShortSurgesLimited(diagnose(view, observation, situation, state.seen), budget.raises, view, situation),
    ...(budget.raises?.isSpent ? [] : daily.findings),
    ...(tuning.finding ? [tuning.finding] : []),
  ];
  const raised = raiseLeases(findings, view, situation);
  const isRaised = (subject: Subject): boolean => raised.some((lease) => sameSubject(lease, subject));
  const giveBacks = raised.length + lifted.calls.length + lifted.caps.length === 0 ? budget.giveBacks : [];
  const next: TableState = {
    ...state,
    leases: [...kept.filter((lease) => !isRaised(lease)), ...raised],
    segments: tuning.segments,
    raises: raised.length > 0 ? withRaises(budget.raises, raised, situation.nowMs) : budget.raises,
    caps: unlessEmpty([...lifted.caps, ...giveBacks.map(({ cap }) => cap)]),
    dailySurges: unlessEmpty(daily.surges),
    outbox: budget.ticket ? [...state.outbox, budget.ticket] : state.outbox,
    journal: [...state.journal, ...steps.flatMap(({ entries }) => entries), ...daily.entries],
  };
  return {
    state: withFindingsRecorded(next, findings, situation),
    floors: [
      ...steps.flatMap(({ lease, send: min, sendMax: max }) =>
        lease && !isRaised(lease) && (min ?? max) ? { index: lease.index, side: lease.side, min, max } : [],
      ),
      ...raised.map(({ index, side, floor }) => ({ index, side, min: floor })),
    ],
    capCalls: [...lifted.calls, ...giveBacks],
    findings: findings.filter(({ early }) => !early),
  };
}
