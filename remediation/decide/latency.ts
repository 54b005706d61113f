import type { Minute } from "../observe/traffic";
import { peakUnits, recentMinutes } from "./demand";
import type { Finding } from "./finding";
import { decline, raiseVerdict } from "./raise";
import type { Situation, Standing } from "./standing";

const NEXT_STEP =
  "Look on the dashboard for larger items or pages since the last release, and in AWS Health for an event in the region.";

/** The metric covers successful calls only, so capacity is worth trying only where it is short, and only once. */
export function explainLatency(standing: Standing, situation: Situation, minutes: Minute[], tried: boolean): Finding {
  const { subject, capacity, configured, lease } = standing;
  const slow = `${subject.side === "read" ? "Reads" : "Writes"} are slow inside DynamoDB`;
  const noRaise = decline("spare", "No raise: capacity does not shorten a successful call.", NEXT_STEP);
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
    : raiseVerdict(standing, situation);
  const diagnosis = `${slow}, and ${load}.`;
  return { cause: "latency-under-load", subject, diagnosis, raiseTo, declined, nextStep: NEXT_STEP, needsPerson: true };
}
