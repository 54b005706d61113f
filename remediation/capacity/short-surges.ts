import { capacityCostPerHour } from "../../model/aws/prices";
import type { TableContext } from "../../model/context";
import { type RecentRaises, type Subject, sameSubject } from "../../model/records/remediation";
import { scalableTargets } from "../../model/scalable";
import { DAY_MS, MINUTE_MS } from "../../model/time";
import { isRaise, type RaiseFinding, type RemediationFinding } from "../finding";
import type { Situation } from "../invocation";
import { auditCommand, isUnthrottled, LASTING_MINUTES } from "./budget";
import { promisedUnits, type TableView } from "./capacity-state";
import { minuteDemands, recentMinutes } from "./demand";

/*
 * A burst cannot be told from a lasting surge until it ends, and capacity stays for 20 minutes or more however soon
 * that is. So these limits apply until a surge has lasted, or has grown for three minutes running.
 */

/** A surge whose newest minute is under this share of the one before has ended within that minute. */
const ENDING_SHARE = 0.9;
/** What raises for short surges may add at one time, as a multiple of the table's hourly bill. */
const TIMES_THE_BILL = 6;
/** A raise that is cut to less than this is not worth an update. */
const LEAST_STEP = 1.05;
/** A raise up to this many times the last one is for the same kind of surge. */
const SAME_SURGE = 1.25;

/** Whether demand has been throttled, or over the target of the capacity before any raise, in each of the newest minutes. */
function hasLasted(subject: Subject, view: TableView, nowMs: number): boolean {
  const { capacity, configured, lease } = view.capacityState(subject);
  const minutes = view.minutes(subject);
  const demands = minuteDemands(subject.side, minutes);
  if ((demands.at(-1) ?? 0) < ENDING_SHARE * (demands.at(-2) ?? 0)) return false;
  const units = lease?.phase === "held" ? lease.startUnits : (capacity?.units ?? Infinity);
  const high = minutes.filter(
    (one, i) => one.provisioned > 0 || (demands[i] ?? 0) > units * (configured?.targetUse ?? 1),
  );
  const newestMs = recentMinutes(minutes, nowMs).at(-1)?.startMs ?? Infinity;
  return high.filter(({ startMs }) => startMs > newestMs - LASTING_MINUTES * MINUTE_MS).length === LASTING_MINUTES;
}

/** The share of these raises that fits the limit, beside those of the last few minutes. */
function affordableShare(wanted: RaiseFinding[], view: TableView, { spec }: TableContext, nowMs: number): number {
  let [billUsd, addedUsd, wantedUsd] = [0, 0, 0];
  for (const target of scalableTargets(spec)) {
    const current = view.capacityState(target);
    const { lease } = current;
    const promised = promisedUnits(current);
    const isNew = lease?.phase === "held" && nowMs - lease.raisedAtMs < LASTING_MINUTES * MINUTE_MS;
    const before = isNew && !lease.byHand && !lease.use?.isAhead ? lease.startUnits : promised;
    const raiseTo = wanted.find(({ subject }) => sameSubject(subject, target))?.raiseTo ?? promised;
    const unitUsd = capacityCostPerHour(target.side, 1, spec.tableClass);
    billUsd += unitUsd * before;
    addedUsd += unitUsd * (promised - before);
    wantedUsd += unitUsd * (raiseTo - promised);
  }
  return (TIMES_THE_BILL * billUsd - addedUsd) / wantedUsd;
}

function cut(finding: RaiseFinding, share: number, view: TableView): RemediationFinding {
  const promised = promisedUnits(view.capacityState(finding.subject));
  const raiseTo = Math.ceil(promised + share * (finding.raiseTo - promised));
  const diagnosis = `${finding.diagnosis} More is bought if this lasts ${LASTING_MINUTES} minutes, since a short burst would not repay it.`;
  return { ...finding, diagnosis, raiseTo: raiseTo >= LEAST_STEP * promised ? raiseTo : undefined };
}

function overBudget(finding: RemediationFinding, table: TableContext): RemediationFinding {
  return {
    ...finding,
    raiseTo: undefined,
    diagnosis: `${finding.diagnosis} No raise unless this lasts ${LASTING_MINUTES} minutes: this week's raises have used up their budget.`,
    nextStep: `If such bursts are usual, switch the table to on-demand. To see what that costs: ${auditCommand(table)}`,
    needsPerson: true,
  };
}

/** Whether a table that never throttles has had its early raise of the day, or one as high this week. */
function isNoSurprise(finding: RaiseFinding, raises: RecentRaises, view: TableView, nowMs: number): boolean {
  const { subject, raiseTo, early } = finding;
  if (!early || !isUnthrottled(raises, nowMs) || view.capacityState(subject).lease?.phase === "held") return false;
  const { floor = 0 } = raises.last.find((one) => sameSubject(one, subject)) ?? {};
  return raises.last.some(({ atMs }) => nowMs - atMs < DAY_MS) || raiseTo <= SAME_SURGE * floor;
}

/** Cuts or takes out the raises for surges that have not lasted, and early ones that a table has shown it does not need. */
export function withShortSurgesLimited(
  findings: RemediationFinding[],
  raises: RecentRaises | undefined,
  view: TableView,
  { table, nowMs }: Situation,
): RemediationFinding[] {
  const wanted = findings.filter(isRaise);
  if (!table || wanted.length === 0) return findings;
  const lasting = wanted.filter(({ subject, demand }) => demand?.isGrowing || hasLasted(subject, view, nowMs));
  // A write needs the table and all its indexes, so those are served together.
  const haveWritesLasted = lasting.some(({ subject }) => subject.side === "write");
  const short = wanted.filter((one) => !lasting.includes(one) && !(haveWritesLasted && one.subject.side === "write"));
  const share = affordableShare(short, view, table, nowMs);
  return findings.map((finding) => {
    if (!isRaise(finding)) return finding;
    if (short.includes(finding) && raises?.isSpent) return overBudget(finding, table);
    const allowed = short.includes(finding) && share < 1 ? cut(finding, share, view) : finding;
    const isRefused = raises && isRaise(allowed) && isNoSurprise(allowed, raises, view, nowMs);
    return isRefused ? { ...allowed, raiseTo: undefined } : allowed;
  });
}
