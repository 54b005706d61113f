import { NEAR_LIMIT } from "../../../alarms/capacity";
import { SIDES } from "../../../model/scalable";
import { counted, countWords, shareWords } from "../../../model/words";
import type { RegionFacts } from "../account";
import { consumedBy, type SideCapacity } from "../capacity";
import type { AuditFinding } from "../report";
import { quotaFix, raiseFix } from "./capacity-fixes";
import { minuteWords, spanWords, trafficWords } from "./words";

/** The default alarms' rule. */
const NEAR = { share: NEAR_LIMIT.percent / 100, minutes: NEAR_LIMIT.minutes, outOf: 2 * NEAR_LIMIT.minutes };
/** A table with this share of the region's provisioned units is among those that fill the account's quota. */
const LARGE_SHARE = 0.1;

/** Undefined if its use never stayed near the limit. */
function nearness(capacity: SideCapacity, limit: number): { peakUnits: number; words: string } | undefined {
  const [values, { history }] = [consumedBy(capacity), capacity.table];
  if (!values || !history) return undefined;
  const over: number[] = [];
  let [peakAt, peakUnits, hasStayed] = [0, 0, false];
  for (let minute = 0; minute < values.length; minute++) {
    const units = (values[minute] || 0) / 60;
    if (units <= NEAR.share * limit) continue;
    over.push(minute);
    hasStayed ||= minute - (over.at(-NEAR.minutes) ?? -Infinity) < NEAR.outOf;
    if (units > peakUnits) [peakAt, peakUnits] = [minute, units];
  }
  if (!hasStayed) return undefined;
  const words =
    `Use was over ${shareWords(NEAR.share)} of ${counted(limit, "unit")} a second in ${counted(over.length, "minute")} ` +
    `of ${spanWords(history)}, and peaked at ${countWords(peakUnits)} at ${minuteWords(history, peakAt)}.`;
  return { peakUnits, words };
}

const MAXIMUM_WORDS = {
  scaled: "auto scaling's maximum",
  fixed: "their fixed capacity",
  "on-demand": "the on-demand maximum",
  unknown: "their maximum",
};

/** Whether a capacity is near the lower of its own maximum and the account's quota for one table or index. */
export function nearLimitFindings(capacity: SideCapacity, { quotas }: RegionFacts): AuditFinding[] {
  const { index, side, mode, units = 0, maximum = Infinity } = capacity;
  const quota = quotas?.table[side] ?? Infinity;
  const near = nearness(capacity, Math.min(maximum, quota));
  const about = { severity: "medium", index, side } as const;
  if (near && maximum < quota) {
    const title = `${trafficWords(capacity)} came near ${MAXIMUM_WORDS[mode]}`;
    return [{ kind: "near-maximum", ...about, title, evidence: near.words, fix: raiseFix(capacity, near.peakUnits) }];
  }
  if (!near && units <= NEAR.share * quota) return [];
  return [
    {
      kind: "near-table-quota",
      ...about,
      title: `${trafficWords(capacity)} came near the account's quota for one table`,
      evidence: near?.words ?? `${countWords(units)} units are provisioned, and the quota is ${countWords(quota)}.`,
      fix: quotaFix("Table", side),
    },
  ];
}

/** A region's quota is the finding only of tables that fill it, or that it would stop short of their maximum. */
export function accountQuotaFindings(
  capacities: SideCapacity[],
  { quotas, provisionedUnits }: RegionFacts,
): AuditFinding[] {
  if (!quotas || !provisionedUnits) return [];
  return SIDES.flatMap((side): AuditFinding[] => {
    const [taken, quota] = [provisionedUnits[side], quotas.account[side]];
    const provisioned = capacities.filter((one) => one.side === side && one.units !== undefined);
    const own = provisioned.reduce((sum, { units = 0 }) => sum + units, 0);
    const growth = provisioned.reduce((sum, { units = 0, maximum = units }) => sum + maximum - units, 0);
    const isHeldBack = growth > Math.max(0, quota - taken);
    if (taken <= NEAR.share * quota || !(isHeldBack || own >= LARGE_SHARE * taken)) return [];
    const held = isHeldBack ? `, and could not scale by the ${countWords(growth)} more that its maximums allow` : "";
    return [
      {
        kind: "near-account-quota",
        severity: "medium",
        side,
        title: `The region's provisioned ${side} capacity is near the account's quota`,
        evidence: `Its tables have ${countWords(taken)} of the ${countWords(quota)} units allowed. This one has ${countWords(own)}${held}.`,
        fix: `${quotaFix("Account", side)} On-demand tables do not count against it.`,
      },
    ];
  });
}
