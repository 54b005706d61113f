import { CLASSES, type MatchClass } from "../../model/migration/runs";
import { REVISION_ATTRIBUTE } from "../collection/layout";
import { differingNames } from "../core/compare";
import type { RawItem } from "../core/decode";
import type { Drift } from "./format";
import type { Items } from "./splitter";

const DEFAULT_TOLERANCE_SECONDS = 10;

/** An entry on which the two tables disagree. */
export interface Finding {
  class: Exclude<MatchClass, "matched">;
  sortKey: string;
  old?: RawItem;
  new?: RawItem;
  /** If both the time and the chosen field differ: whether the later copy is also the one with the greater field. */
  agrees?: boolean;
}

export interface Comparison {
  /** The entries that either side shows. */
  entries: number;
  findings: Finding[];
}

/** An absent entry differs in every attribute. */
export function differingAttributes(a: RawItem = {}, b: RawItem = {}): string[] {
  return differingNames(a, b).filter((name) => name !== REVISION_ATTRIBUTE);
}

/** NaN where there is no time, which is within no tolerance. */
function timeMs(item: RawItem, { time, unit }: Drift): number {
  if (unit === "iso") return Date.parse(item[time]?.S ?? "");
  return Number(item[time]?.N ?? item[time]?.S) * (unit === "seconds" ? 1000 : 1);
}

function classify(old: RawItem, current: RawItem, drift?: Drift): Pick<Finding, "class" | "agrees"> | undefined {
  const names = differingAttributes(old, current);
  if (names.length === 0) return undefined;
  if (!drift) return { class: "different" };
  const { time, field, toleranceSeconds = DEFAULT_TOLERANCE_SECONDS } = drift;
  const laterMs = timeMs(current, drift) - timeMs(old, drift);
  const further = field === undefined ? 0 : Number(current[field]?.N) - Number(old[field]?.N);
  // A field that is a number on one side only has not drifted: it is lost or damaged.
  const drifts = (name: string): boolean => name === time || (name === field && !Number.isNaN(further));
  const hasDrifted = laterMs !== 0 && Math.abs(laterMs) <= 1000 * toleranceSeconds && names.every(drifts);
  return {
    class: hasDrifted ? "drifted" : "different",
    ...(laterMs && further ? { agrees: laterMs * further > 0 } : {}),
  };
}

/** Compares what a read of each side would show. */
export function compareItems(
  old: Items,
  current: Items,
  isVisible: (item: RawItem) => boolean,
  drift?: Drift,
): Comparison {
  const shown = (item: RawItem | undefined): RawItem | undefined => (item && isVisible(item) ? item : undefined);
  const comparison: Comparison = { entries: 0, findings: [] };
  for (const sortKey of new Set([...old.keys(), ...current.keys()])) {
    const [a, b] = [shown(old.get(sortKey)), shown(current.get(sortKey))];
    if (!a && !b) continue;
    comparison.entries++;
    const verdict = a && b ? classify(a, b, drift) : ({ class: a ? "missing" : "extra" } as const);
    if (verdict) comparison.findings.push({ ...verdict, sortKey, old: a, new: b });
  }
  return comparison;
}

export function worstClass(findings: readonly Finding[]): MatchClass {
  return CLASSES.findLast((name) => findings.some((finding) => finding.class === name)) ?? "matched";
}

export function isMismatch(findings: readonly Finding[]): boolean {
  return findings.some((finding) => finding.class !== "drifted");
}
