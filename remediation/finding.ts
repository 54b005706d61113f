import type { Subject } from "../model/records/remediation";

export type Cause =
  | "capacity"
  | "stalled"
  | "hot-key"
  | "warm-throughput"
  | "hot-key-or-warm"
  | "on-demand-maximum"
  | "account-limit"
  | "unexplained"
  | "latency-under-load"
  | "latency"
  | "pagination"
  | "undiagnosed";

/** What callers want of a capacity, in units a second, as far as the newest minute shows. */
export interface Demand {
  startMs: number;
  units: number;
  /** Since the minute before. Negative for a fall. */
  rise: number;
  /** Whether it has risen three minutes running, which a jump to a new level does not. */
  isGrowing: boolean;
}

/** One conclusion about a table, in the sentences that a page is made of. */
export interface RemediationFinding {
  cause: Cause;
  subject?: Subject;
  /** Left out for the home region. */
  replica?: string;
  diagnosis: string;
  /** What a raise was sized for. */
  demand?: Demand;
  /** Set if it answers a surge and no throttling alarm. Nobody is told of it. */
  early?: true;
  /** Set if it is ahead of a daily surge: when that should start. */
  expectedAtMs?: number;
  /** The auto scaling minimum to ask for now. */
  raiseTo?: number;
  /** Why nothing is changed. `reason` is a fixed word, so that the same refusal is recorded once. */
  declined?: { reason: string; text: string };
  nextStep: string;
  needsPerson: boolean;
}

export type RaiseFinding = RemediationFinding & { subject: Subject; raiseTo: number };

export function isRaise(finding: RemediationFinding): finding is RaiseFinding {
  return finding.subject !== undefined && finding.raiseTo !== undefined;
}

/** The key under which a table's state remembers that a finding had this outcome. */
export function seenKey({ cause, subject }: Pick<RemediationFinding, "cause" | "subject">, outcome: string): string {
  return [cause, subject?.side ?? "", subject?.index ?? "", outcome].join("/");
}
