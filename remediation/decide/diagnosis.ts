import { type Subject, sameSubject, TABLE_WRITES, type TableState } from "../../model/remediation-records";
import { alarmedSubjects, type Observation, throttlingSuspects } from "../observe";
import { errorWords } from "../words";
import { type Finding, seenKey } from "./finding";
import { withIndexesInStep } from "./indexes";
import { explainLatency } from "./latency";
import type { Situation } from "./standing";
import { explainThrottling, guessThrottling } from "./throttling";
import type { View } from "./view";

/** A finding for each cause behind a table's throttling and latency alarms. */
export function diagnose(
  view: View,
  observation: Observation,
  situation: Situation,
  seen: TableState["seen"],
): Finding[] {
  const { alarms, targets, capacities, traffic, errors } = observation;
  const [throttled, slow] = [alarmedSubjects(alarms, "throttling"), alarmedSubjects(alarms, "latency")];
  if (throttled.length + slow.length === 0) return [];
  if (!targets || !capacities || !traffic) {
    const diagnosis = `Remediation could not look into it (${errors.map(errorWords).join("; ")}).`;
    const nextStep = "Read the cause from the dashboard. Remediation tries again every minute.";
    return [{ cause: "undiagnosed", diagnosis, nextStep, needsPerson: true }];
  }
  const tried = (cause: Finding["cause"], subject: Subject): boolean => seenKey({ cause, subject }, "raised") in seen;
  const reported = throttlingSuspects(alarms, situation).flatMap((subject) =>
    explainThrottling(view.standing(subject), situation, view.minutes(subject)),
  );
  const explained = withIndexesInStep(reported, view, situation);
  const isExplained = (subject: Subject): boolean =>
    explained.some(({ subject: known = subject }) =>
      sameSubject(subject, TABLE_WRITES) ? known.side === "write" : sameSubject(known, subject),
    );
  const guessed = throttled
    .filter((subject) => !isExplained(subject))
    .map((subject) =>
      guessThrottling(view.standing(subject), situation, view.minutes(subject), tried("unexplained", subject)),
    );
  const latency = slow.map((subject) => {
    const isThrottled = [...explained, ...guessed].some((finding) => sameSubject(finding.subject ?? {}, subject));
    const mustNotRaise = isThrottled || tried("latency-under-load", subject);
    return explainLatency(view.standing(subject), situation, view.minutes(subject), mustNotRaise);
  });
  return [...explained, ...guessed, ...latency];
}
