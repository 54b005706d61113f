import { scaleInPercent } from "../../model/aws/auto-scaling";
import type { FloorUse, Lease } from "../../model/records/remediation";
import { MINUTE_MS } from "../../model/time";
import type { TrafficMinute } from "../observe/traffic";
import type { CapacityState } from "./capacity-state";
import { recentMinutes } from "./demand";

/** A raised minimum that has gone unused for this long ends. */
export const UNUSED_MS = 10 * MINUTE_MS;

/** The use of a minimum that is being raised now. A person's lease has none, since it never ends early. */
export function useAtRaise({ lease }: CapacityState, nowMs: number, expectedAtMs?: number): FloorUse | undefined {
  if (lease?.phase === "held" && lease.byHand) return undefined;
  const usedAtMs = Math.max(nowMs, expectedAtMs ?? 0);
  return { usedAtMs, reviewAtMs: usedAtMs + UNUSED_MS, isAhead: expectedAtMs !== undefined || undefined };
}

export function isUseDue({ phase, use }: Lease, nowMs: number): boolean {
  return phase === "held" && use !== undefined && nowMs >= use.reviewAtMs;
}

export interface ReviewedLease {
  lease: Lease;
  /** Why its end has been brought forward, if it has. */
  why?: string;
}

/** Ends a lease whose minimum goes unused. A minute uses it if it has throttles, or auto scaling would keep that capacity. */
export function reviewUse(
  lease: Lease,
  { configured }: CapacityState,
  minutes: TrafficMinute[],
  nowMs: number,
): ReviewedLease {
  const { use } = lease;
  if (!use || !configured || !isUseDue(lease, nowMs)) return { lease };
  // Metrics that are late or could not be read say nothing of use.
  if (recentMinutes(minutes, nowMs).length === 0)
    return { lease: { ...lease, use: { ...use, reviewAtMs: nowMs + UNUSED_MS / 2 } } };
  const keptUnits = (lease.floor * scaleInPercent(100 * configured.targetUse)) / 100;
  const lastUsed = minutes.findLast(({ units, provisioned }) => provisioned > 0 || units / 60 >= keptUnits);
  const usedAtMs = Math.max(use.usedAtMs, Math.min(nowMs, (lastUsed?.startMs ?? 0) + MINUTE_MS));
  if (nowMs - usedAtMs >= UNUSED_MS) {
    const why = `The raised minimum has gone unused for ${Math.round((nowMs - usedAtMs) / MINUTE_MS)} minutes.`;
    return { lease: { ...lease, endsAtMs: Math.min(lease.endsAtMs, nowMs) }, why };
  }
  const reviewAtMs = Math.min(usedAtMs + UNUSED_MS, lease.endsAtMs);
  return { lease: { ...lease, use: { ...use, usedAtMs, reviewAtMs } } };
}
