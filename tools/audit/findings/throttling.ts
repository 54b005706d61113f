import { TICKET_SHARE } from "../../../alarms/page-on";
import { scalingResourceId } from "../../../model/scalable";
import { counted, countWords, shareWords } from "../../../model/words";
import { WARM_SHARES } from "../../../remediation/capacity/throttling";
import { BURN_RATES } from "../../../remediation/paging/what-fires";
import { NEW_TABLE_WARM_UNITS } from "../../plan/stack/planned-capacity";
import type { History, RegionFacts } from "../account";
import { demandOf, type SideDemand } from "../advice/demand";
import { consumedBy, type SideCapacity } from "../capacity";
import { ownerOf } from "../describe/owner";
import type { AuditFinding, Severity } from "../report";
import { quotaFix, raiseFix, resumeFix } from "./capacity-fixes";
import {
  REACHED,
  type Reason,
  servedBefore,
  type ThrottledMinute,
  type ThrottledShare,
  throttledMinutes,
  throttledShare,
} from "./throttle-counts";
import { awsCommand, fixWords, minuteWords, settingWords, spanWords, trafficWords } from "./words";

/** Fewer throttles are strays. The SDK's retries make four of one unlucky request. */
const LEAST_EVENTS = 50;
/** The share of an hour's requests at which the default alarms page. */
const PAGING_SHARE = BURN_RATES[0].share;
const STRAY_SHARE = TICKET_SHARE / 10;

/** One capacity's throttles of one reason. */
interface Throttling {
  capacity: SideCapacity;
  history: History;
  region: RegionFacts;
  minutes: ThrottledMinute[];
  /** The units a second that callers wanted, in every minute. */
  demand: Float32Array;
  /** The most that was consumed in those minutes, a second. */
  usedUnits: number;
}

interface Cause {
  kind: string;
  /** Follows "were throttled". */
  why: string;
  evidence: string;
  fix: string;
  /** Whether the setting behind it has been changed since. */
  isMended?: boolean;
}

const eventsOf = (minutes: ThrottledMinute[]): number => minutes.reduce((sum, { events }) => sum + events, 0);

function isMostly(minutes: ThrottledMinute[], holds: (one: ThrottledMinute) => boolean): boolean {
  return 2 * eventsOf(minutes.filter(holds)) >= eventsOf(minutes);
}

/** The most units a second that callers wanted in those minutes, as the advice and the graphs count them. */
function wantedUnits({ demand, minutes }: Throttling): number {
  return minutes.reduce((most, { minute }) => Math.max(most, demand[minute] ?? 0), 0);
}

function mended(kind: string, why: string, evidence: string): Cause {
  return { kind, why, evidence, fix: "Nothing, unless it comes back.", isMended: true };
}

/** Auto scaling that works raises capacity within a few minutes of a shortage. */
const STALLED_MINUTES = 20;

/** A minute by which throttling had gone on for long, with no change of capacity. */
function stalledAt(minutes: ThrottledMinute[]): ThrottledMinute | undefined {
  return minutes.find(({ minute, provisionedUnits }, i) => {
    const earlier = minutes[i - STALLED_MINUTES];
    return (
      provisionedUnits && earlier?.minute === minute - STALLED_MINUTES && earlier.provisionedUnits === provisionedUnits
    );
  });
}

function shortage(throttling: Throttling): Cause {
  const { capacity, minutes } = throttling;
  const { index, side, mode, minimum = 0, maximum = Infinity, targetPercent } = capacity;
  const [kind, why] = ["throttled-capacity", "for lack of provisioned capacity"];
  if (mode === "on-demand") return mended(kind, why, "The table has been switched to on-demand since.");
  const wanted = wantedUnits(throttling);
  const demand = `Demand reached about ${countWords(wanted)} units a second`;
  if (minimum >= wanted && minutes.every(({ provisionedUnits = minimum }) => provisionedUnits < minimum)) {
    return mended(kind, why, `${demand}, and capacity has since been raised to at least ${countWords(minimum)}.`);
  }
  if (mode === "fixed") {
    return {
      kind: "throttled-without-scaling",
      why: "by fixed capacity",
      evidence: `${demand}. It has ${countWords(maximum)}, and no auto scaling${capacity.hasBounds && targetPercent === undefined ? " policy" : ""}.`,
      fix: raiseFix(capacity, wanted),
    };
  }
  if (capacity.suspended?.out) {
    return {
      kind: "scaling-suspended",
      why: "while auto scaling is suspended",
      evidence: `${demand}. It has ${countWords(capacity.units ?? 0)}, and scaling out is suspended.`,
      fix: resumeFix(capacity),
    };
  }
  if (isMostly(minutes, ({ provisionedUnits, usedUnits }) => (provisionedUnits ?? usedUnits / REACHED) >= maximum)) {
    return {
      kind: "throttled-at-maximum",
      why: "at auto scaling's maximum",
      evidence: `${demand}, and the maximum is ${countWords(maximum)}.`,
      fix: raiseFix(capacity, wanted),
    };
  }
  const stalled = mode === "scaled" ? stalledAt(minutes) : undefined;
  if (stalled) {
    const command = awsCommand("application-autoscaling describe-scaling-activities", capacity.table.region, {
      "service-namespace": "dynamodb",
      "resource-id": scalingResourceId(capacity.table.name, index),
    });
    return {
      kind,
      why,
      evidence: `${demand}, and capacity stayed at ${countWords(stalled.provisionedUnits ?? 0)} for over ${STALLED_MINUTES} minutes, though the maximum is now ${countWords(maximum)}.`,
      fix: `If the maximum was lower then, look for a schedule that lowers it. If not, see why auto scaling failed: ${command}`,
    };
  }
  const setting = (name: string): string => settingWords(index, "capacity", side, name);
  const scaling = `, faster than auto scaling followed at a target of ${targetPercent}%`;
  const lowMaximum = wanted > maximum ? ` The maximum is too low as well. ${raiseFix(capacity, wanted)}` : "";
  return {
    kind,
    why,
    evidence: `${demand}${mode === "scaled" ? scaling : ""}.`,
    fix: `Raise ${setting("min")}, lower ${setting("target")}, add ${setting("schedules")} for a peak that recurs, or go on-demand.${lowMaximum}`,
  };
}

function hotKeyFix({ table, index, side }: SideCapacity): string {
  const cure = `More capacity does not help. Slow the key's caller, or ${side === "read" ? "cache the item" : "shard the key"}.`;
  const insights = index === undefined ? table.live?.insights?.ContributorInsightsStatus : undefined;
  if (insights === "ENABLED") return `${cure} The table's Contributor Insights name the key.`;
  const command = awsCommand("dynamodb update-contributor-insights", table.region, {
    "table-name": table.name,
    ...(index !== undefined && { "index-name": index }),
    "contributor-insights-action": "ENABLE",
    "contributor-insights-mode": "THROTTLED_KEYS",
  });
  const learn = "To learn which key, set contributorInsights: throttled-keys";
  return `${cure} ${fixWords(ownerOf(table), learn, table.live && command)}`;
}

/** Warm throughput grows with use, so today's may be far above what it was. Twice the peak before is the other sign. */
function hasDoubled({ capacity, minutes, usedUnits }: Throttling): boolean {
  const before = consumedBy(capacity)?.subarray(0, Math.max(0, (minutes[0]?.minute ?? 0) - 30));
  const peakUnits = (before?.reduce((most, units) => Math.max(most, units || 0), 0) ?? 0) / 60;
  return peakUnits > 0 && usedUnits >= REACHED * Math.max(NEW_TABLE_WARM_UNITS[capacity.side], 2 * peakUnits);
}

/** DynamoDB reports a hot key and outgrown warm throughput as one reason. Only the units consumed tell them apart. */
function keyRange(throttling: Throttling): Cause {
  const { capacity, usedUnits } = throttling;
  const { index, side, mode, warmUnits = Infinity } = capacity;
  const served = `It served up to ${countWords(usedUnits)} units a second`;
  const warm = warmUnits < Infinity ? `, and is now warm for ${countWords(warmUnits)}` : "";
  const warmFix = `before the next peak, ramp up more slowly, or raise ${settingWords(index, "warmThroughput", side)}, which is billed once and cannot be undone.`;
  if (mode === "on-demand" && (usedUnits >= REACHED * warmUnits || hasDoubled(throttling))) {
    return {
      kind: "throttled-warm-throughput",
      why: "on outgrowing warm throughput",
      evidence: `${served}${warm}.`,
      fix: `DynamoDB adds partitions by itself, usually within 30 minutes. To be ready ${warmFix}`,
    };
  }
  if (usedUnits >= WARM_SHARES.possible * warmUnits) {
    return {
      kind: "hot-key-or-warm-throughput",
      why: "by a hot key or by warm throughput",
      evidence: `${served}${warm}, so the metrics cannot tell which.`,
      fix: `If the load is even: ${warmFix} If one key is hot: ${hotKeyFix(capacity)}`,
    };
  }
  return {
    kind: "hot-key",
    why: "by a hot key",
    evidence: `One partition was at its limit of ${side === "read" ? "3,000 read" : "1,000 write"} units a second.`,
    fix: hotKeyFix(capacity),
  };
}

function onDemandMax(throttling: Throttling): Cause {
  const { capacity } = throttling;
  const [kind, why] = ["throttled-on-demand-maximum", "by the on-demand maximum"];
  const wanted = wantedUnits(throttling);
  const demand = `Demand reached about ${countWords(wanted)} units a second`;
  if (!capacity.table.live) return { kind, why, evidence: `${demand}.`, fix: "Raise maxThroughput, or shed load." };
  if (capacity.mode !== "on-demand" || capacity.maximum === undefined) {
    return mended(kind, why, "That maximum has been lifted since.");
  }
  const evidence = `${demand}, and the maximum is ${countWords(capacity.maximum)}.`;
  // A maximum allows bursts, so one that is twice the demand is not the one that throttled it.
  if (capacity.maximum >= 2 * wanted) return mended(kind, why, `${evidence} It has been raised since.`);
  return { kind, why, evidence, fix: raiseFix(capacity, wanted) };
}

function accountLimit({ capacity: { side }, region, usedUnits }: Throttling): Cause {
  const quota = region.quotas ? `, and the quota is ${countWords(region.quotas.table[side])}` : "";
  return {
    kind: "throttled-quota",
    why: "by the account's quota for one table",
    evidence: `It served up to ${countWords(usedUnits)} units a second${quota}.`,
    fix: quotaFix("Table", side),
  };
}

function unexplained(throttling: Throttling): Cause {
  const { capacity, minutes } = throttling;
  const cause = { kind: "throttled-unexplained", why: "for a reason that DynamoDB did not report" };
  const limitAt = ({ provisionedUnits }: ThrottledMinute): number =>
    provisionedUnits ?? capacity.units ?? capacity.maximum ?? Infinity;
  if (isMostly(minutes, (one) => one.usedUnits >= REACHED * limitAt(one))) {
    const { evidence, fix, isMended } = (capacity.mode === "on-demand" ? onDemandMax : shortage)(throttling);
    return {
      ...cause,
      evidence: `Use was at the limit in those minutes, which points to a shortage. ${evidence}`,
      fix,
      isMended,
    };
  }
  const hadRoom = capacity.units === undefined ? "" : ", with capacity to spare";
  return {
    ...cause,
    evidence: `It served up to ${countWords(throttling.usedUnits)} units a second${hadRoom}, so a hot key or a burst of seconds is likeliest.`,
    fix: `Log the ThrottlingReasons of the errors that callers get. If one key is hot: ${hotKeyFix(capacity)}`,
  };
}

const CAUSES: Record<Reason, (throttling: Throttling) => Cause> = {
  provisioned: shortage,
  keyRange,
  onDemandMax,
  accountLimit,
  unexplained,
};

/** Undefined for strays. */
export function severityOf({ events, share, worstHour }: ThrottledShare): Severity | undefined {
  const hourShare = worstHour?.share ?? 0;
  if (events < LEAST_EVENTS || Math.max(share, hourShare) < STRAY_SHARE) return undefined;
  if (share >= TICKET_SHARE || hourShare >= PAGING_SHARE) return "high";
  return share >= STRAY_SHARE || hourShare >= TICKET_SHARE ? "medium" : "low";
}

function extentWords({ history, minutes }: Throttling, { events, share, worstHour }: ThrottledShare): string {
  const [first, last] = [minutes[0], minutes.at(-1)].map((one) => minuteWords(history, one?.minute ?? 0));
  const when = first === last ? `at ${first}` : `between ${first} and ${last}`;
  const worst = worstHour
    ? `, and ${shareWords(worstHour.share)} in the hour from ${minuteWords(history, worstHour.minute)}`
    : "";
  return (
    `${countWords(events)} throttles in ${counted(minutes.length, "minute")} ${when}: ` +
    `${shareWords(share)} of tries in ${spanWords(history)}${worst}.`
  );
}

/** A finding for each cause of each capacity's throttles. `capacities` begins with the table's own. */
export function throttlingFindings(capacities: SideCapacity[], history: History, region: RegionFacts): AuditFinding[] {
  const indexes = capacities.flatMap(({ index, side }) => (index !== undefined && side === "read" ? index : []));
  let demands: SideDemand[] | undefined;
  return capacities.flatMap((capacity, i) => {
    const { index, side } = capacity;
    const byReason = throttledMinutes(capacity, history);
    if (byReason.size === 0) return [];
    demands ??= demandOf(history, indexes);
    const demand = (demands[i] as SideDemand).units;
    // A write that an index refuses is a write to its table that fails.
    const isPassedOn = index !== undefined && side === "write";
    const served = servedBefore(isPassedOn ? { ...capacity, index: undefined } : capacity, history);
    const allEvents = eventsOf([...byReason.values()].flat());

    return [...byReason].flatMap(([reason, minutes]): AuditFinding[] => {
      const counts = throttledShare(minutes, served);
      const severity = severityOf(counts);
      // A reason's metric may miss the edge of a period of throttling that it otherwise explains.
      if (!severity || (reason === "unexplained" && counts.events < allEvents / 10)) return [];
      const usedUnits = minutes.reduce((most, one) => Math.max(most, one.usedUnits), 0);
      const throttling = { capacity, history, region, minutes, demand, usedUnits };
      const { kind, why, evidence, fix, isMended } = CAUSES[reason](throttling);
      const starves = isPassedOn && !isMended && reason !== "keyRange";
      const title = starves
        ? `Index ${index} starves the table: writes to both were throttled ${why}`
        : `${trafficWords(capacity)}${isPassedOn ? ", and so to the table," : ""} were throttled ${why}`;
      return [
        {
          kind: starves ? "index-starves-table" : kind,
          severity: isMended ? "low" : severity,
          failedRequests: Math.round(counts.events),
          index,
          side,
          title,
          evidence: `${extentWords(throttling, counts)} ${evidence}`,
          fix,
        },
      ];
    });
  });
}
