import { SIDES } from "../../../model/scalable";
import { nextRunMs } from "../../../model/schedule";
import type { TableClass, Units } from "../../../model/spec";
import { MINUTE_MS } from "../../../model/time";
import { countWords } from "../../../model/words";
import { DEFAULT_QUOTAS } from "../../plan/quotas";
import { NEW_TABLE_WARM_UNITS } from "../../plan/stack/planned-capacity";
import type { ReadTable, RegionFacts } from "../account";
import { isOutOfUse, otherRegionsOf } from "../describe/features";
import { isWhollyRead } from "../describe/observe";
import { trafficWords } from "../findings/words";
import type { ReplayedCapacity } from "../report";
import { totalOf } from "../series";
import { choose, leastSavingUsd } from "./choose";
import { isGiven } from "./config";
import { fittedOption } from "./fit";
import { noAdviceReason } from "./no-advice";
import { type CapacityOption, capacityUsd, consoleOption, keptOption, onDemandOption } from "./options";
import { Planner, type PricedPlan, reservableUnitUsd } from "./plan";
import { leastUnitsFor } from "./search";
import { type AdviceSubject, subjectOf } from "./subject";
import { missingSideNotes, tableNotes } from "./table-notes";
import type { AdviceTerms } from "./terms";

/** The ways to run one table, and all else that its advice is made of. It holds only data. */
export interface WeighedTable {
  /** Those that may be advised, in order of preference. The first is the table as it is. */
  plans: [PricedPlan, ...PricedPlan[]];
  /** Those that are shown only for comparison. */
  others: PricedPlan[];
  noAdviceReason?: string;
  /** False for traffic from files, and where no traffic was read of a table that is billed for it. */
  isCostKnown: boolean;
  /** Whether any metric of its traffic was read. */
  hasTraffic: boolean;
  /** False if a part of its settings could not be read, since a deploy might then remove that part. */
  hasConfig: boolean;
  /** The section of a stack file that it belongs in, and the comments above it. */
  entry: Omit<AdviceSubject["entry"], "config">;
  otherRegions: string[];
  /** The account's quota in its region, the most of it that is known to be in use, and the table's own part of that. */
  quota: Record<"allowed" | "used" | "own", Units>;
  reservableUnitUsd: Units;
  notes: string[];
}

const OTHER_CLASS: Record<TableClass, TableClass> = { standard: "infrequent-access", "infrequent-access": "standard" };

/** A schedule's minimum is demand that somebody expects. On demand would lose it, unless the table has shown that it copes. */
function scheduleToKeep({ sides, startMs, minutes }: AdviceSubject): string | undefined {
  const endMs = startMs + minutes * MINUTE_MS;
  for (const side of sides) {
    const warmUnits = side.capacity.warmUnits ?? NEW_TABLE_WARM_UNITS[side.side];
    for (const [name, schedule] of Object.entries(side.configured?.schedules ?? {})) {
      if (nextRunMs(schedule, endMs) === undefined) continue;
      const hasRun = (nextRunMs(schedule, startMs) ?? Infinity) < endMs;
      if (hasRun && schedule.min <= warmUnits) continue;
      const asked = `${countWords(schedule.min)} units for ${trafficWords(side).replace(/^./, (first) => first.toLowerCase())}`;
      return `It stays provisioned, since its schedule ${JSON.stringify(name)} asks for ${asked}.`;
    }
  }
  return undefined;
}

function quotaOf({ table, sides }: AdviceSubject, { quotas, provisionedUnits }: RegionFacts): WeighedTable["quota"] {
  const quota = { allowed: { read: 0, write: 0 }, used: { read: 0, write: 0 }, own: { read: 0, write: 0 } };
  for (const side of SIDES) {
    quota.allowed[side] = quotas?.account[side] ?? DEFAULT_QUOTAS.accountProvisionedUnits;
    const recorded = ((table.quotaPercent?.[side] ?? 0) * quota.allowed[side]) / 100;
    quota.used[side] = Math.max(provisionedUnits?.[side] ?? 0, recorded);
    quota.own[side] = totalOf(sides.map((one) => (one.side === side ? (one.capacity.units ?? 0) : 0)));
  }
  return quota;
}

/** Whether any auto scaling could be chosen over these plans. If not, there is no need to search. */
function isWorthFitting(
  subject: AdviceSubject,
  kept: CapacityOption,
  plans: PricedPlan[],
  terms: AdviceTerms,
): boolean {
  const best = choose(plans, terms);
  if (!best.holds) return true;
  const cheapest = { ...kept, scalings: [], billedUnits: subject.sides.map(leastUnitsFor) };
  const leastUsd = Math.min(
    ...plans.map(({ tableClass, bill }) => capacityUsd(subject, cheapest, tableClass) + bill.storageUsd),
  );
  return best.bill.monthlyUsd - leastUsd >= leastSavingUsd({ kind: "fitted" }, best, plans[0] as PricedPlan, terms);
}

/** Throws if no config can express the table. `capacities` are for its graphs. */
export function weigh(
  table: ReadTable,
  region: RegionFacts,
  terms: AdviceTerms,
): { weighed: WeighedTable; capacities: ReplayedCapacity[] } {
  const subject = subjectOf(table, region);
  const { spec, sides, entry } = subject;
  const { live } = table;
  const kept = keptOption(subject);
  const planner = new Planner(subject, kept, terms);
  const inBothClasses = (option: CapacityOption): PricedPlan[] => [
    planner.plan(option),
    planner.plan(option, OTHER_CLASS[spec.tableClass]),
  ];
  const reason = noAdviceReason(subject, kept, terms.budgetPercent);
  const plans = (reason ? [planner.plan(kept)] : inBothClasses(kept)) as WeighedTable["plans"];
  const [others, notes]: [PricedPlan[], string[]] = [[], tableNotes(subject)];
  const otherRegions = live ? otherRegionsOf(live.table, table.region) : [];
  let fitted: CapacityOption | undefined;

  if (!reason) {
    const onDemand = onDemandOption(subject);
    const keptSchedule = scheduleToKeep(subject);
    // The replicas of a table share its on-demand maximums, so they are not raised for one replica's sake.
    const raisesCaps = otherRegions.length === 0 && onDemand.caps.join() !== kept.caps.join();
    if (keptSchedule) notes.push(keptSchedule);
    else if (spec.capacity || raisesCaps) plans.push(...inBothClasses(onDemand));

    const staysOnDemand = !spec.capacity && terms.monitoring === "off";
    if (staysOnDemand) notes.push("It stays on-demand, since provisioned capacity needs alarms and monitoring is off.");
    if (!staysOnDemand && otherRegions.length === 0 && isWorthFitting(subject, kept, plans, terms)) {
      const isWanted = (option: CapacityOption): boolean =>
        choose([...plans, ...inBothClasses(option)], terms).kind === "fitted";
      fitted = fittedOption(subject, terms.budgetPercent, isWanted);
      if (fitted?.provisioned) plans.push(...inBothClasses(fitted));
      else if (fitted) others.push(planner.plan(fitted));
    }
    if (otherRegions.length === 0) others.push(planner.plan(consoleOption(subject)));
  }

  const overHistory = (part: Float32Array): Float32Array => {
    const all = new Float32Array(table.history?.minutes ?? 0).fill(Number.NaN);
    all.set(part, all.length - part.length);
    return all;
  };
  const capacities = sides.flatMap((one, i): ReplayedCapacity[] => {
    const advised = fitted?.provisioned?.[i];
    const { index, side, units } = one;
    return isGiven(one) ? [{ index, side, demand: overHistory(units), advised: advised && overHistory(advised) }] : [];
  });
  const weighed: WeighedTable = {
    plans,
    others,
    noAdviceReason: reason,
    isCostKnown: live !== undefined && !isOutOfUse(live.table) && (spec.capacity !== undefined || subject.minutes > 0),
    hasTraffic: subject.minutes > 0,
    hasConfig: !live || isWhollyRead(live),
    entry: { group: entry.group, notes: [...entry.notes, ...missingSideNotes(subject)] },
    otherRegions,
    quota: quotaOf(subject, region),
    reservableUnitUsd: reservableUnitUsd(subject),
    notes,
  };
  return { weighed, capacities };
}
