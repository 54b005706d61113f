import type { TableContext } from "../../model/context";
import { type Lease, type Pause, type Subject, sameSubject } from "../../model/remediation-records";
import { scalableTargets } from "../../model/scalable";
import { type Bounds, boundsAt } from "../../model/schedule";
import type { LiveCapacity, LiveTarget } from "../observe/capacity";

/** What holds for a whole table during one run. */
export interface Situation {
  tableName: string;
  /** Left out once the table is no longer in the config. */
  table?: TableContext;
  nowMs: number;
  leaseMinutes: number;
  dryRun: boolean;
  pause?: Pause;
}

/** What config and schedule say now. */
export interface Configured extends Bounds {
  /** The share of capacity that auto scaling aims to use, from 0 to 1. */
  targetUse: number;
  /** Every minimum that a deploy or a scheduled action might set. */
  mins: number[];
}

/** Where one side of a table or an index stands. Any part may be missing. */
export interface Standing {
  subject: Subject;
  configured?: Configured;
  target?: LiveTarget;
  capacity?: LiveCapacity;
  lease?: Lease;
}

export function configuredFor({ table, nowMs }: Situation, subject: Subject): Configured | undefined {
  const scaling = table && scalableTargets(table.spec).find((target) => sameSubject(target, subject));
  if (!scaling) return undefined;
  const mins = [scaling, ...Object.values(scaling.schedules)].map(({ min }) => min);
  return { ...boundsAt(scaling, nowMs), targetUse: scaling.target / 100, mins };
}

export function mayChange({ table, dryRun, pause }: Situation): boolean {
  return table?.spec.remediation === true && !dryRun && !pause;
}

/** The most that a floor may be. */
export function ceilingOf(target: LiveTarget, configured?: Configured): number {
  return Math.min(target.max, configured?.max ?? target.max);
}

/** The capacity that the subject has, or has been promised. */
export function promisedUnits({ capacity, target, lease }: Standing): number {
  return Math.max(capacity?.units ?? 0, target?.min ?? 0, lease?.phase === "held" ? lease.floor : 0);
}
