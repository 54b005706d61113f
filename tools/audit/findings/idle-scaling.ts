import { countWords, dollars } from "../../../model/words";
import type { RegionFacts } from "../account";
import { LEAST_SAVING_USD } from "../advice/terms";
import { consumedBy, neededIfStuck, type SideCapacity } from "../capacity";
import { tableClassOf } from "../describe/features";
import { unitMonthUsd } from "../prices";
import type { AuditFinding } from "../report";
import { lowerFix, resumeFix } from "./capacity-fixes";
import { trafficWords } from "./words";

// Auto scaling that is set up, and does not do its job.

function stuckCause(capacity: SideCapacity): { why: string; fix: (units: number) => string } {
  if (capacity.suspended?.in) return { why: "Scaling in is suspended.", fix: () => resumeFix(capacity) };
  if (capacity.isScaleInDisabled) {
    return {
      why: "Its scaling policy has DisableScaleIn.",
      fix: (units) => `Turn DisableScaleIn off, and ${lowerFix(capacity, units)}`,
    };
  }
  const hasTraffic = consumedBy(capacity)
    ?.subarray(-60)
    .some((units) => units > 0);
  const why = hasTraffic
    ? "Auto scaling has not lowered it, though its settings allow that."
    : "Auto scaling does not lower a capacity that has no traffic.";
  return { why, fix: (units) => `Go on-demand, or ${lowerFix(capacity, units)}` };
}

export function idleScalingFindings(capacity: SideCapacity, { prices }: RegionFacts): AuditFinding[] {
  const { table, index, side, units = 0, suspended, mode } = capacity;
  const needed = neededIfStuck(capacity);
  const unitUsd = unitMonthUsd(prices, "provisioned", tableClassOf(table.live?.table ?? {}), side);
  const wastedUsd = (units - (needed ?? units)) * unitUsd;
  if (needed !== undefined && wastedUsd >= LEAST_SAVING_USD.other) {
    const { why, fix } = stuckCause(capacity);
    return [
      {
        kind: "stuck-capacity",
        severity: wastedUsd >= LEAST_SAVING_USD.provisioning ? "medium" : "low",
        index,
        side,
        title: `${trafficWords(capacity)} have far more capacity than they use`,
        evidence: `${countWords(units)} units are provisioned, and the last day needed ${countWords(needed)}. The rest costs ${dollars(wastedUsd)} a month. ${why}`,
        fix: fix(needed),
      },
    ];
  }
  if (mode !== "scaled" || !suspended?.out) return [];
  return [
    {
      kind: "scaling-suspended",
      severity: "medium",
      index,
      side,
      title: `${trafficWords(capacity)} cannot get more capacity`,
      evidence: `Scaling out is suspended, so it stays at ${countWords(units)} units or fewer.`,
      fix: resumeFix(capacity),
    },
  ];
}
