import { setTimeout as sleep } from "node:timers/promises";
import { type Comparison, compareItems, differingAttributes, type Finding } from "./compare";
import type { Intent } from "./journal";
import { revisionOf } from "./old-table";
import type { Profile } from "./profile";
import type { Items } from "./splitter";
import type { TablePair } from "./table-pair";

const POLL_MS = 250;

/** Both sides of a profile, read live. */
export interface LiveComparison extends Comparison {
  hasOldItem: boolean;
  revision: number;
  /** The new side, with its tombstones. */
  stored: Items;
}

export interface RecheckOptions {
  /** Limits the look to one entry. */
  sortKey?: string;
  /** Whether to wait for writes that are under way. If not, the entries that they touch count as matched. */
  waits: boolean;
}

export function compareNow({ layout, definition, nowMs }: TablePair, old: Items, stored: Items): Comparison {
  const atMs = nowMs();
  return compareItems(old, stored, (item) => layout.isVisible(item, atMs), definition.drift);
}

export function onlyEntry(items: Items, sortKey: string | undefined): Items {
  return sortKey === undefined ? items : new Map([...items].filter(([key]) => key === sortKey));
}

/** The new side is read first, so the old item is at least as recent as everything in it. A repair relies on that. */
async function look(pair: TablePair, profile: Profile, sortKey?: string): Promise<LiveComparison> {
  const partition = pair.partitionOf(profile);
  const stored = await pair.new.read(partition, true, sortKey);
  const { item } = await pair.old.read(profile);
  const old = onlyEntry(await pair.splitter.splitWhole(partition, item), sortKey);
  return { ...compareNow(pair, old, stored), hasOldItem: item !== undefined, revision: revisionOf(item), stored };
}

async function writesUnderWay(pair: TablePair, profile: Profile, suspects: Map<string, Finding>): Promise<Intent[]> {
  const intents: Intent[] = [];
  for await (const intent of pair.journal.ofProfile(profile)) {
    if (intent.deadlineMs > pair.nowMs() && intent.sortKeys.some((key) => suspects.has(key))) intents.push(intent);
  }
  return intents;
}

/**
 * The findings that no live write explains. A write that showed in only one table at the first look was in the
 * journal by then. So once it has left the journal, whatever a second look finds unchanged is a real fault.
 */
export async function recheck(
  pair: TablePair,
  profile: Profile,
  { sortKey, waits }: RecheckOptions,
): Promise<LiveComparison> {
  const first = await look(pair, profile, sortKey);
  if (first.findings.length === 0) return first;
  const suspects = new Map(first.findings.map((finding) => [finding.sortKey, finding]));
  let pending = await writesUnderWay(pair, profile, suspects);
  while (waits && pending.length > 0) {
    await sleep(POLL_MS);
    const awaited = new Set(pending.map(({ sk }) => sk));
    pending = (await writesUnderWay(pair, profile, suspects)).filter(({ sk }) => awaited.has(sk));
  }
  for (const key of pending.flatMap(({ sortKeys }) => sortKeys)) suspects.delete(key);
  const second = await look(pair, profile, sortKey);
  const findings = second.findings.filter(({ sortKey: key, old }) => {
    const before = suspects.get(key);
    const isUntouched = revisionOf(first.stored.get(key)) === revisionOf(second.stored.get(key));
    return before && isUntouched && differingAttributes(before.old, old).length === 0;
  });
  return { ...second, findings };
}
