import { type Subject, sameSubject, TABLE_WRITES, type TableState } from "../../model/records/remediation";
import { errorWords } from "../../model/words";
import { type RemediationFinding, seenKey } from "../finding";
import type { Situation } from "../invocation";
import { alarmedSubjects, type Observation, throttlingSuspects } from "../observe";
import type { TrafficMinute } from "../observe/traffic";
import type { CapacityState, TableView } from "./capacity-state";
import { peakUnits, recentMinutes } from "./demand";
import { withIndexesInStep } from "./indexes";
import { decline, raiseVerdict } from "./raise";
import { explainSurge } from "./surge";
import { explainThrottling, guessThrottling } from "./throttling";

/** A finding for each cause behind a table's throttling, latency and surge alarms. */
export function diagnose(
  view: TableView,
  observation: Observation,
  situation: Situation,
  seen: TableState["seen"],
): RemediationFinding[] {
  const { alarms, targets, capacities, traffic, errors } = observation;
  const [throttled, slow] = [alarmedSubjects(alarms, "throttling"), alarmedSubjects(alarms, "latency")];
  if (!targets || !capacities || !traffic) {
    if (throttled.length + slow.length === 0) return [];
    const diagnosis = `Remediation could not look into it (${errors.map(errorWords).join("; ")}).`;
    const nextStep = "Read the cause from the dashboard. Remediation tries again every minute.";
    return [{ cause: "undiagnosed", diagnosis, nextStep, needsPerson: true }];
  }
  const tried = (cause: RemediationFinding["cause"], subject: Subject): boolean =>
    seenKey({ cause, subject }, "raised") in seen;
  const reported = throttlingSuspects(alarms, situation).flatMap((subject) =>
    explainThrottling(view.capacityState(subject), situation, view.minutes(subject)),
  );
  const surges = alarmedSubjects(alarms, "surge")
    .filter(
      (subject) => !reported.some((one) => sameSubject(one.subject ?? {}, subject) && (one.raiseTo || one.needsPerson)),
    )
    .flatMap((subject) => explainSurge(subject, view, situation));
  const all = withIndexesInStep([...surges, ...reported], view, situation);
  const explained = all.filter(({ early }) => !early);
  const isRaisedEarly = (subject: Subject): boolean =>
    all.some((one) => one.early && sameSubject(one.subject ?? {}, subject));
  const isExplained = (subject: Subject): boolean =>
    explained.some(({ subject: known = subject }) =>
      sameSubject(subject, TABLE_WRITES) ? known.side === "write" : sameSubject(known, subject),
    );
  const guessed = throttled
    .filter((subject) => !isExplained(subject))
    .map((subject) =>
      guessThrottling(
        view.capacityState(subject),
        situation,
        view.minutes(subject),
        tried("unexplained", subject) || isRaisedEarly(subject),
      ),
    );
  const latency = slow.map((subject) => {
    const isThrottled = [...explained, ...guessed].some((finding) => sameSubject(finding.subject ?? {}, subject));
    const mustNotRaise = isThrottled || isRaisedEarly(subject) || tried("latency-under-load", subject);
    return explainLatency(view.capacityState(subject), situation, view.minutes(subject), mustNotRaise);
  });
  return [...all, ...guessed, ...latency];
}

const LATENCY_STEP =
  "Look on the dashboard for larger items or pages since the last release, and in AWS Health for an event in the region.";

/** The metric covers successful calls only, so capacity is worth trying only where it is short, and only once. */
function explainLatency(
  current: CapacityState,
  situation: Situation,
  minutes: TrafficMinute[],
  tried: boolean,
): RemediationFinding {
  const { subject, capacity, configured, lease } = current;
  const slow = `${subject.side === "read" ? "Reads" : "Writes"} are slow inside DynamoDB`;
  const noRaise = decline("spare", "No raise: capacity does not shorten a successful call.", LATENCY_STEP);
  if (!configured || capacity?.units === undefined) {
    return { cause: "latency", subject, diagnosis: `${slow}.`, ...noRaise };
  }
  const use = peakUnits(recentMinutes(minutes, situation.nowMs)) / capacity.units;
  const load = `${Math.round(use * 100)}% of the table's ${subject.side} capacity is in use`;
  const wasRaised = tried || lease?.phase === "held";
  if (use < configured.targetUse && !wasRaised) {
    return { cause: "latency", subject, diagnosis: `${slow}, with capacity to spare: ${load}.`, ...noRaise };
  }
  const { raiseTo, declined } = wasRaised
    ? { raiseTo: undefined, declined: undefined }
    : raiseVerdict(current, situation);
  const diagnosis = `${slow}, and ${load}.`;
  return {
    cause: "latency-under-load",
    subject,
    diagnosis,
    raiseTo,
    declined,
    nextStep: LATENCY_STEP,
    needsPerson: true,
  };
}
