import { SIDES } from "../../../model/scalable";
import type { Side, Units } from "../../../model/spec";
import { countWords, dollars, listWords } from "../../../model/words";
import { type Place, placeKey } from "../account";
import { totalOf } from "../series";
import type { ChosenPlan } from ".";
import { type Candidate, choose } from "./choose";
import { WEEK_HOURS } from "./long-demand";
import { billOf, type PricedPlan } from "./plan";
import { reservationWarning } from "./plan-notes";
import { type AccountTerms, reservedIn } from "./terms";
import type { WeighedTable } from "./weigh";

// No table is decided alone. Replicas share a billing mode and a class, an account's tables share its quota, and a
// region's tables share reserved capacity.

export interface OpenTable extends Place {
  name: string;
  weighed: WeighedTable;
}

/** The same for each replica of one table. */
export function globalId({ account = "", name, region }: Omit<OpenTable, "weighed">, otherRegions: string[]): string {
  return `${account} ${name} ${[region, ...otherRegions].sort()}`;
}

function groupsOf<T>(all: T[], keyOf: (one: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const one of all) if (!groups.get(keyOf(one))?.push(one)) groups.set(keyOf(one), [one]);
  return groups;
}

/** What is left of one account's quota in one region, with every provisioned table at its peak. */
class QuotaRoom {
  private readonly free: Units = { read: 0, write: 0 };

  constructor(tables: OpenTable[]) {
    const all = tables.map(({ weighed }) => weighed);
    for (const side of SIDES) {
      const used = all.reduce((most, { quota }) => Math.max(most, quota.used[side]), 0);
      const ofOthers = Math.max(0, used - totalOf(all.map(({ quota }) => quota.own[side])));
      const peaks = totalOf(all.map(({ plans }) => plans[0].peakUnits[side]));
      this.free[side] = (all[0]?.quota.allowed[side] ?? 0) - ofOthers - peaks;
    }
  }

  /** By how much the quota falls short. What a table gives up is not counted, since its advice may not be applied. */
  lacking({ plans }: WeighedTable, plan: PricedPlan, side: Side): number {
    const added = plan.peakUnits[side] - plans[0].peakUnits[side];
    return added > 0 ? Math.max(0, added - this.free[side]) : 0;
  }

  take({ plans }: WeighedTable, plan: PricedPlan): void {
    for (const side of SIDES) this.free[side] -= Math.max(0, plan.peakUnits[side] - plans[0].peakUnits[side]);
  }
}

/** One region's reserved capacity, which is paid for whether or not it is used. */
class ReservedUse {
  private readonly used = { read: new Float64Array(WEEK_HOURS), write: new Float64Array(WEEK_HOURS) };

  constructor(
    tables: OpenTable[],
    private readonly reserved: Units,
  ) {
    for (const { weighed } of tables) this.add(weighed.plans[0], 1);
  }

  /** The plan, with the price of the reserved units that it would leave unused added to its bill. */
  repriced({ plans, reservableUnitUsd }: WeighedTable, plan: PricedPlan): PricedPlan {
    let usd = 0;
    for (const side of SIDES) {
      const [before, after] = [plans[0].reservableUnits[side], plan.reservableUnits[side]];
      const unused = this.used[side].map((units, hour) => {
        const spare = this.reserved[side] - units;
        return Math.max(0, spare + (before[hour] as number) - (after[hour] as number)) - Math.max(0, spare);
      });
      usd += (Math.max(0, totalOf(unused)) / WEEK_HOURS) * reservableUnitUsd[side];
    }
    const { capacityUsd, storageUsd, monitoringUsd } = plan.bill;
    return usd < 0.01 ? plan : { ...plan, bill: billOf(capacityUsd + usd, storageUsd, monitoringUsd) };
  }

  take({ plans }: WeighedTable, plan: PricedPlan): void {
    this.add(plans[0], -1);
    this.add(plan, 1);
  }

  private add({ reservableUnits }: PricedPlan, sign: number): void {
    for (const side of SIDES)
      this.used[side] = this.used[side].map((units, hour) => units + sign * (reservableUnits[side][hour] as number));
  }
}

/** One plan for each replica of a table, weighed as one. */
interface JointPlan extends Candidate {
  plans: PricedPlan[];
}

function jointPlan(plans: PricedPlan[]): JointPlan {
  const { kind, billing } = plans[0] as PricedPlan;
  const sum = (part: keyof PricedPlan["bill"]): number => totalOf(plans.map(({ bill }) => bill[part]));
  return {
    plans,
    kind,
    billing,
    holds: plans.every(({ holds }) => holds),
    fails: plans.some(({ fails }) => fails),
    bill: billOf(sum("capacityUsd"), sum("storageUsd"), sum("monitoringUsd")),
    worseFailedPercent: Math.max(...plans.map(({ worseFailedPercent }) => worseFailedPercent)),
  };
}

/** The replicas as they are, and then each plan that all of them have. */
function jointPlans(replicas: OpenTable[]): JointPlan[] {
  const alike = (replicas[0] as OpenTable).weighed.plans.map(({ kind, tableClass }) =>
    replicas.flatMap(
      ({ weighed }) => weighed.plans.find((one) => one.kind === kind && one.tableClass === tableClass) ?? [],
    ),
  );
  const asTheyAre = replicas.map(({ weighed }) => weighed.plans[0]);
  return [asTheyAre, ...alike.filter((plans) => plans.length === replicas.length)].map(jointPlan);
}

/** Why no change can be advised for any of a table's replicas. */
function replicaDoubt(replicas: OpenTable[]): string | undefined {
  const { region, weighed } = replicas[0] as OpenTable;
  const unread = weighed.otherRegions.filter((other) => !replicas.some((one) => one.region === other));
  if (unread.length > 0) {
    const regions = [region, ...weighed.otherRegions].sort().join(",");
    return `A change reaches all its replicas, and none in ${listWords(unread)} was read. Audit it with --region ${regions}.`;
  }
  const doubtful = replicas.find((one) => one.weighed.noAdviceReason);
  return doubtful && `A change reaches all its replicas, and the one in ${doubtful.region} has no advice.`;
}

const savingOf = (from: Candidate, to: Candidate): string => dollars(from.bill.monthlyUsd - to.bill.monthlyUsd);

/** Decides one table after another, and keeps count of what each takes. */
class Decider {
  private readonly quotas: Map<string, QuotaRoom>;
  private readonly reservations: Map<string, ReservedUse>;

  constructor(
    tables: OpenTable[],
    private readonly terms: AccountTerms,
  ) {
    this.quotas = new Map([...groupsOf(tables, placeKey)].map(([place, here]) => [place, new QuotaRoom(here)]));
    // An organization's accounts share their reserved capacity.
    const regions = [...groupsOf(tables, ({ region }) => region)];
    this.reservations = new Map(
      regions.map(([region, here]) => [region, new ReservedUse(here, reservedIn(terms, region))]),
    );
  }

  decide(replicas: OpenTable[]): ChosenPlan[] {
    const { terms } = this;
    const listed = jointPlans(replicas);
    const atListPrices = choose(listed, terms);
    const doubt = replicaDoubt(replicas);
    if (doubt) {
      const hasChanges = atListPrices.plans.some(({ changes }) => changes.length > 0);
      return replicas.map(({ weighed }) => ({
        plan: weighed.plans[0],
        noAdviceReason: weighed.noAdviceReason ?? (hasChanges || replicas.length > 1 ? doubt : undefined),
        notes: [],
      }));
    }

    const each = <T>({ plans }: JointPlan, act: (table: OpenTable, plan: PricedPlan) => T): T[] =>
      replicas.map((table, i) => act(table, plans[i] as PricedPlan));
    const priced = listed.map((joint) =>
      jointPlan(each(joint, (table, plan) => this.reservedOf(table).repriced(table.weighed, plan))),
    );
    const shortages = (joint: JointPlan): string[] =>
      each(joint, (table, plan) => this.shortagesOf(table, plan)).flat();
    const wanted = choose(priced, terms);
    const chosen = choose(
      priced.filter((joint) => shortages(joint).length === 0),
      terms,
    );

    const notes: string[] = [];
    if (chosen !== wanted) {
      const gain = chosen.holds ? `save ${savingOf(chosen, wanted)} a month` : "keep to the budget";
      notes.push(
        `New auto scaling would ${gain}, but does not fit the account's quota. Raise it first, by at least ${listWords(shortages(wanted))}.`,
      );
    }
    const chosenAtList = listed[priced.indexOf(chosen)] as JointPlan;
    if (chosen.bill.monthlyUsd > chosenAtList.bill.monthlyUsd)
      notes.push(
        `The advised cost includes ${savingOf(chosen, chosenAtList)} for reserved capacity that would go unused.`,
      );
    else if (chosen === wanted && chosenAtList !== atListPrices)
      notes.push(
        `Another choice would save ${savingOf(chosen, atListPrices)} at list prices, but would leave reserved capacity unused.`,
      );
    if (replicas.length > 1) {
      const total = `${dollars(chosen.bill.monthlyUsd)} a month, against ${dollars((listed[0] as JointPlan).bill.monthlyUsd)} now`;
      notes.push(`This is one decision for all ${replicas.length} regions. Together they cost ${total}.`);
    }

    return each(chosen, (table, plan) => {
      this.quotaOf(table).take(table.weighed, plan);
      this.reservedOf(table).take(table.weighed, plan);
      return { plan, notes: terms.reserved ? notes : [...notes, ...reservationWarning(table.weighed, plan)] };
    });
  }

  private shortagesOf(table: OpenTable, plan: PricedPlan): string[] {
    return SIDES.flatMap((side) => {
      const units = this.quotaOf(table).lacking(table.weighed, plan, side);
      return units > 0 ? `${countWords(Math.ceil(units))} ${side} units` : [];
    });
  }

  private quotaOf(table: OpenTable): QuotaRoom {
    return this.quotas.get(placeKey(table)) as QuotaRoom;
  }

  private reservedOf({ region }: OpenTable): ReservedUse {
    return this.reservations.get(region) as ReservedUse;
  }
}

/** A decision for each table. Tables that fail go first, and then those that can save most. */
export function decideTogether<Table extends OpenTable>(tables: Table[], terms: AccountTerms): Map<Table, ChosenPlan> {
  const groups = [...groupsOf(tables, (table) => globalId(table, table.weighed.otherRegions))].map(([id, group]) => {
    const replicas = group.toSorted((a, b) => a.region.localeCompare(b.region, "en"));
    const plans = jointPlans(replicas);
    const asItIs = plans[0] as JointPlan;
    return {
      id,
      replicas,
      holds: asItIs.holds,
      savedUsd: asItIs.bill.monthlyUsd - choose(plans, terms).bill.monthlyUsd,
    };
  });
  groups.sort((a, b) => Number(a.holds) - Number(b.holds) || b.savedUsd - a.savedUsd || a.id.localeCompare(b.id, "en"));
  const decider = new Decider(tables, terms);
  return new Map(
    groups.flatMap(({ replicas }) =>
      decider.decide(replicas).map((decision, i) => [replicas[i] as Table, decision] as const),
    ),
  );
}
