import { MINUTE_MS } from "../../model/time";
import { counted, countWords } from "../../model/words";
import type { RemediationFinding } from "../finding";
import type { Situation } from "../invocation";
import { THROTTLE_REASONS, type ThrottleReason, type TrafficMinute } from "../observe/traffic";
import { floorWords, holderWords } from "../words";
import { type CapacityState, promisedUnits } from "./capacity-state";
import { currentDemand, demandUnits, peakUnits, recentMinutes } from "./demand";
import { decline, HANDLED, raiseVerdict } from "./raise";

/** A reason counts once it is behind this share of the throttles. */
export const LEAST_REASON_SHARE = 0.1;
const STALLED_MS = 600_000;

function events(minutes: TrafficMinute[], reasons: readonly ThrottleReason[] = THROTTLE_REASONS): number {
  let sum = 0;
  for (const minute of minutes) for (const reason of reasons) sum += minute[reason];
  return sum;
}

/** The three minutes that end with the newest one in which a reason was reported. */
export function lastThrottled(minutes: TrafficMinute[]): TrafficMinute[] {
  const throttled = minutes.filter((minute) => events([minute]) > 0);
  return throttled.filter(({ startMs }) => startMs >= (throttled.at(-1)?.startMs ?? 0) - 120_000);
}

function throttledWords({ subject }: CapacityState): string {
  const effect = subject.side === "write" && subject.index ? ", and with them writes to the table," : "";
  return `${subject.side === "read" ? "Reads" : "Writes"} on ${holderWords(subject)}${effect} are throttled`;
}

/** From when throttles show that today's capacity is too little, and not that of before. */
function settledAtMs(current: CapacityState): number {
  const { capacity, lease } = current;
  if (!capacity || capacity.updating || (capacity.units ?? 0) < promisedUnits(current)) return Infinity;
  // The time that DynamoDB gives may be that of the request, and a change takes a while.
  return Math.max(capacity.increasedAtMs + MINUTE_MS, lease?.inEffectAtMs ?? 0);
}

function shortage(
  current: CapacityState,
  situation: Situation,
  minutes: TrafficMinute[],
  besideHotKey: boolean,
): RemediationFinding {
  const { subject, capacity, lease } = current;
  const diagnosis =
    `${throttledWords(current)} for lack of provisioned capacity: demand reached about ` +
    `${countWords(demandUnits(subject.side, lastThrottled(minutes)))} units a second, and ${countWords(capacity?.units ?? 0)} are provisioned.`;
  const newest = currentDemand(subject.side, minutes, situation.nowMs);
  const isStillThrottled = minutes.some(
    ({ startMs, provisioned }) => provisioned > 0 && startMs >= (newest?.startMs ?? Infinity),
  );
  // A hot key's retries pass for demand, so beside one, capacity rises only by the least step.
  const demand = besideHotKey ? undefined : newest;
  const isShort =
    (demand?.units ?? 0) > promisedUnits(current) ||
    (isStillThrottled && (newest?.startMs ?? 0) >= settledAtMs(current));
  if (isShort) {
    return { cause: "capacity", subject, diagnosis, demand, ...raiseVerdict(current, situation, demand) };
  }
  if (lease?.phase === "held" && !lease.inEffectAtMs && situation.nowMs - lease.raisedAtMs >= STALLED_MS) {
    return {
      cause: "stalled",
      subject,
      diagnosis: `${diagnosis} Capacity has not followed ${floorWords(subject)} in 10 minutes.`,
      ...decline(
        "stalled",
        "No further raise: the last has not taken effect.",
        "Check the table's status and the account's DynamoDB throughput quotas, in Service Quotas.",
      ),
    };
  }
  if (!newest) {
    const age = counted(Math.floor((situation.nowMs - (minutes.at(-1)?.startMs ?? 0)) / MINUTE_MS) - 1, "minute");
    const text = `No raise: CloudWatch's newest metrics are ${age} old, so today's demand is not known.`;
    const nextStep = "Ask the callers whether they are still throttled. If they are, raise the minimum yourself.";
    return { cause: "capacity", subject, diagnosis, ...decline("old-metrics", text, nextStep) };
  }
  const covered = lease?.phase === "held" ? "" : " Auto scaling has already covered that, or demand has fallen since.";
  return { cause: "capacity", subject, diagnosis: diagnosis + covered, ...HANDLED };
}

function replicaShortage(current: CapacityState, throttled: TrafficMinute[], replica: string): RemediationFinding {
  const { subject } = current;
  const demand = countWords(demandUnits(subject.side, throttled));
  return {
    cause: "capacity",
    subject,
    diagnosis: `${throttledWords(current)} for lack of provisioned capacity: demand reached about ${demand} units a second.`,
    ...decline(
      "replica",
      "No raise: remediation changes capacity only in the table's home region.",
      `Auto scaling follows within minutes, up to its maximum. If it does not, raise its minimum in ${replica}, or shed load.`,
    ),
  };
}

/** An on-demand table that consumes this share of its warm throughput is at that limit. Under the second, it is not. */
export const WARM_SHARES = { reached: 0.9, possible: 0.45 };

/** DynamoDB reports a hot key and outgrown warm throughput as one reason. Only the units consumed tell them apart. */
function keyRangeLimit(current: CapacityState, situation: Situation, throttled: TrafficMinute[]): RemediationFinding {
  const hotKey = limit("keyRange", current, situation);
  const { subject, capacity } = current;
  const [used, warm = Infinity] = [peakUnits(throttled), capacity?.warmUnits];
  if (capacity?.units !== undefined || used < WARM_SHARES.possible * warm) return hotKey;
  const figures = `it serves ${countWords(used)} units a second, and is warm for ${countWords(warm)}`;
  const setting = `${subject.index === undefined ? "" : `indexes.${subject.index}.`}warmThroughput.${subject.side}`;
  const wait = `DynamoDB adds partitions by itself, usually within 30 minutes. To be ready sooner and next time, raise ${setting} of ${situation.table?.key} and deploy, which is billed once and cannot be undone.`;
  if (used >= WARM_SHARES.reached * warm) {
    const diagnosis = `${throttledWords(current)} because it has outgrown its warm throughput: ${figures}.`;
    return {
      cause: "warm-throughput",
      subject,
      diagnosis,
      ...decline(
        "warm",
        "No raise: an on-demand table has no provisioned capacity.",
        `Slow the rise if you can. ${wait}`,
      ),
    };
  }
  const diagnosis = `${throttledWords(current)} by a hot key or by its warm throughput, which the metrics cannot tell apart: ${figures}.`;
  return {
    ...hotKey,
    cause: "hot-key-or-warm",
    diagnosis,
    nextStep: `If one key is hot: ${hotKey.nextStep} If the load is even: ${wait}`,
  };
}

function limit(
  reason: Exclude<ThrottleReason, "provisioned">,
  current: CapacityState,
  { table }: Situation,
): RemediationFinding {
  const { subject, capacity } = current;
  if (reason === "keyRange") {
    const most = subject.side === "read" ? "3,000 read" : "1,000 write";
    return {
      cause: "hot-key",
      subject,
      diagnosis: `${throttledWords(current)} by a hot key range: one partition is at its limit.`,
      ...decline(
        "hot-key",
        `No raise for a hot key: a partition serves at most ${most} units a second, whatever the table has.`,
        `Find the caller behind the key, then slow it, ${subject.side === "read" ? "cache the item" : "shard the key"} or spread its work.`,
      ),
    };
  }
  if (reason === "onDemandMax") {
    const size = capacity?.onDemandMax ? ` of ${countWords(capacity.onDemandMax)} units a second` : "";
    const setting = `${subject.index === undefined ? "" : `indexes.${subject.index}.`}maxThroughput.${subject.side}`;
    return {
      cause: "on-demand-maximum",
      subject,
      diagnosis: `${throttledWords(current)} by the on-demand maximum${size}.`,
      ...decline(
        "limit",
        "No raise: the on-demand maximum is your spending limit.",
        `If the traffic is wanted, raise ${setting} of ${table?.key} and deploy. If not, shed load.`,
      ),
    };
  }
  return {
    cause: "account-limit",
    subject,
    diagnosis: `${throttledWords(current)} by the account limit on one table's ${subject.side} throughput.`,
    ...decline(
      "limit",
      "No raise: only AWS can lift an account limit.",
      `Ask for a higher "Table-level ${subject.side} throughput limit" in Service Quotas, and shed load meanwhile.`,
    ),
  };
}

function reasonsIn(throttled: TrafficMinute[]): ThrottleReason[] {
  const all = events(throttled);
  return THROTTLE_REASONS.filter((reason) => all > 0 && events(throttled, [reason]) >= all * LEAST_REASON_SHARE);
}

/** A finding for each reason that DynamoDB gives. Empty if it gives none. */
export function explainThrottling(
  current: CapacityState,
  situation: Situation,
  minutes: TrafficMinute[],
  replica?: string,
): RemediationFinding[] {
  const throttled = lastThrottled(minutes);
  const reasons = reasonsIn(throttled);
  return reasons.map((reason) => {
    if (reason === "keyRange") return keyRangeLimit(current, situation, throttled);
    if (reason !== "provisioned") return limit(reason, current, situation);
    if (replica) return replicaShortage(current, throttled, replica);
    return shortage(current, situation, minutes, reasons.includes("keyRange"));
  });
}

/**
 * The alarm is on, but no reason has been reported. Capacity to spare points to a hot key, so nothing is bought.
 * Otherwise the least step is taken, once: it is cheap, and a shortage is the likeliest cause.
 */
export function guessThrottling(
  current: CapacityState,
  situation: Situation,
  minutes: TrafficMinute[],
  tried: boolean,
): RemediationFinding {
  const { subject, capacity, configured, lease } = current;
  const nextStep = "Read the cause from the dashboard's throttle graphs. Remediation acts on it once it is reported.";
  const diagnosis = `${throttledWords(current)}, and DynamoDB has not yet reported why.`;
  const finding: RemediationFinding = { cause: "unexplained", subject, diagnosis, nextStep, needsPerson: true };
  if (capacity && capacity.units === undefined) {
    return {
      ...finding,
      ...decline("on-demand", "No raise: an on-demand table has no provisioned capacity.", nextStep),
    };
  }
  const use = peakUnits(recentMinutes(minutes, situation.nowMs)) / (capacity?.units ?? 1);
  if (use > 0 && use < (configured?.targetUse ?? 0)) {
    const text = `No raise: only ${Math.round(use * 100)}% of capacity is in use, which points to a hot key.`;
    return { ...finding, ...decline("spare", text, nextStep) };
  }
  if (tried || lease?.phase === "held") return finding;
  const verdict = raiseVerdict(current, situation);
  return verdict.declined ? { ...finding, ...verdict } : { ...finding, raiseTo: verdict.raiseTo };
}
