import { ALARMS_PER_SCALING_POLICY } from "../../../model/aws/auto-scaling";
import { PRICES } from "../../../model/aws/prices";
import type { MonitoringMode, Side, TableClass, Units } from "../../../model/spec";
import { hasKeeper } from "../describe/observe";
import { gigabytesOf, inCents, unitMonthUsd } from "../prices";
import type { Advice, Bill, Extra, SettingChange } from "../report";
import { meansOfEach, peakOf, totalOf } from "../series";
import { changesOf } from "./changes";
import { type Config, configOf, isGiven } from "./config";
import { unitsOverOtherSpans } from "./long-bill";
import { WEEK_HOURS } from "./long-demand";
import { monitoringFor, monitoringUsd } from "./monitoring";
import { billingOf, type CapacityOption, capacityUsd, failsMonthly } from "./options";
import { highestUnits } from "./search";
import { type SideCase, WORSE_WEEK } from "./side-case";
import type { AdviceSubject } from "./subject";
import type { AdviceTerms } from "./terms";

/** One way to run a table, priced and ready to advise. It crosses from a worker thread, so it holds only data. */
export interface PricedPlan extends Pick<CapacityOption, "kind" | "name" | "failedPercent" | "worseFailedPercent"> {
  billing: Advice["billing"];
  tableClass: TableClass;
  /** Whether it keeps to the budget in a worse week too. */
  holds: boolean;
  /** Whether it misses the budget with the recorded traffic. */
  fails: boolean;
  /** Whether a peak makes it miss the budget month after month. */
  failsMonthly: boolean;
  bill: Bill;
  /** The part of the bill that keeps its saving from being overstated. */
  cautionUsd: number;
  changes: SettingChange[];
  extras: Extra[];
  config: Config;
  monitoring: MonitoringMode;
  /** The most that it would provision, which counts against the account's quota. */
  peakUnits: Units;
  /** The units that reserved capacity can pay for, in each hour of a week. */
  reservableUnits: Record<Side, Float32Array>;
}

export function billOf(capacityUsd: number, storageUsd: number, monitoringUsd: number): Bill {
  const parts = {
    capacityUsd: inCents(capacityUsd),
    storageUsd: inCents(storageUsd),
    monitoringUsd: inCents(monitoringUsd),
  };
  return { ...parts, monthlyUsd: inCents(parts.capacityUsd + parts.storageUsd + parts.monitoringUsd) };
}

/** Shares of a modelled bill, and of the difference that other spans make, which are known only by the hour. */
const MARGIN = { ofBill: 0.04, ofOtherSpans: 0.15 };

const rounded = (percent: number): number => Number(percent.toPrecision(3));

const bySide = <T>(of: (side: Side) => T): Record<Side, T> => ({ read: of("read"), write: of("write") });

function peakUnitsOf(side: SideCase, { min, max, target, schedules }: NonNullable<SideCase["configured"]>): number {
  const tracked = Math.ceil((100 * WORSE_WEEK.times * highestUnits(side)) / target);
  return Math.max(min, Math.min(max, tracked), ...Object.values(schedules).map((one) => one.min));
}

/** Turns a table's options into plans. */
export class Planner {
  private readonly otherSpans = new Map<CapacityOption, number[][]>();

  constructor(
    private readonly subject: AdviceSubject,
    private readonly kept: CapacityOption,
    private readonly terms: AdviceTerms,
  ) {}

  plan(option: CapacityOption, tableClass: TableClass = this.subject.spec.tableClass): PricedPlan {
    const { subject, terms } = this;
    const { kind } = option;
    const [failedPercent, worseFailedPercent] = [rounded(option.failedPercent), rounded(option.worseFailedPercent)];
    const isOwnClass = tableClass === subject.spec.tableClass;
    const cautionUsd = option === this.kept && isOwnClass ? 0 : this.cautionUsd(option, tableClass);
    const tableUsd = [capacityUsd(subject, option, tableClass) + cautionUsd, this.storageUsd(tableClass)] as const;
    const config = configOf(subject, option, tableClass);
    const watching = this.watching(option, config, totalOf(tableUsd));
    const failsAgain = kind === "kept" && subject.sides.some((side) => failsMonthly(side, terms.budgetPercent));
    return {
      kind,
      name: isOwnClass ? option.name : `${option.name}, ${tableClass}`,
      billing: billingOf(option),
      tableClass,
      failedPercent,
      worseFailedPercent,
      holds: worseFailedPercent <= terms.budgetPercent && !failsAgain,
      fails: failedPercent > terms.budgetPercent || failsAgain,
      failsMonthly: failsAgain,
      bill: billOf(...tableUsd, watching.neededUsd + this.scalingAlarmsUsd(option)),
      cautionUsd,
      changes: [...changesOf(subject, option, tableClass), ...watching.changes],
      extras: [...watching.extras, ...this.recovery()],
      config,
      monitoring: watching.monitoring,
      peakUnits: bySide((side) => this.peakUnits(option, side)),
      reservableUnits: bySide((side) => this.reservableUnits(option, tableClass, side)),
    };
  }

  private storageUsd(tableClass: TableClass): number {
    const {
      TableSizeBytes,
      GlobalSecondaryIndexes = [],
      LocalSecondaryIndexes = [],
    } = this.subject.table.live?.table ?? {};
    const indexBytes = [...GlobalSecondaryIndexes, ...LocalSecondaryIndexes].map(
      ({ IndexSizeBytes }) => IndexSizeBytes,
    );
    return totalOf([TableSizeBytes, ...indexBytes].map(gigabytesOf)) * this.subject.prices.storageGbMonth[tableClass];
  }

  /**
   * By how much less it would have saved over the last week, or over the whole history, than in the recent weeks. That
   * gets a margin, and so does a bill that rests on a model of auto scaling.
   */
  private cautionUsd(option: CapacityOption, tableClass: TableClass): number {
    const { subject, kept } = this;
    const extraUsd = (of: CapacityOption, inClass: TableClass, span: number): number => {
      const units = this.otherSpans.get(of) ?? unitsOverOtherSpans(subject, of);
      this.otherSpans.set(of, units);
      return capacityUsd(subject, { ...of, billedUnits: units.map((spans) => spans[span] ?? 0) }, inClass);
    };
    const isScaled = subject.sides.some(({ capacity }) => capacity.mode === "scaled");
    const isModelled = option.kind === "fitted" || (isScaled && option.kind === "on-demand");
    const lost = [0, 1].map((span) => {
      const [own, ofKept] = [extraUsd(option, tableClass, span), extraUsd(kept, subject.spec.tableClass, span)];
      return own - ofKept + MARGIN.ofOtherSpans * (Math.abs(own) + Math.abs(ofKept));
    });
    return Math.max(0, ...lost) + (isModelled ? MARGIN.ofBill * capacityUsd(subject, option, tableClass) : 0);
  }

  private scalingAlarmsUsd({ scalings = [] }: CapacityOption): number {
    const withPolicy = this.subject.sides.filter((side, i) =>
      scalings[i] === side.inForce ? side.capacity.targetPercent !== undefined : scalings[i] && isGiven(side),
    );
    return withPolicy.length * ALARMS_PER_SCALING_POLICY * PRICES.alarmMetricMonth;
  }

  /** A table that leaves on-demand needs alarms. Any other monitoring is an extra. */
  private watching(
    option: CapacityOption,
    config: Config,
    tableUsd: number,
  ): Pick<PricedPlan, "monitoring" | "changes" | "extras"> & { neededUsd: number } {
    const { table, spec, entry, minutes } = this.subject;
    const usdOf = (monitoring: MonitoringMode): number =>
      monitoringUsd({ region: table.region, mode: entry.group, config, monitoring }, this.terms.tableCount);
    const needed = option.scalings && !spec.capacity ? "alarms" : "off";
    const isWatched = table.live !== undefined && hasKeeper(table.live) && table.alarms?.length !== 0;
    const suited = this.terms.monitoring ?? monitoringFor(tableUsd, usdOf);
    // A table keeps the alarms that it has. Without its traffic, nothing shows that it is too small to watch.
    const least = (isWatched || minutes === 0) && !this.terms.monitoring ? "alarms" : needed;
    const monitoring = suited === "off" ? least : suited;
    const extra = { setting: "monitoring", from: needed, to: monitoring };
    return {
      monitoring,
      neededUsd: usdOf(needed),
      changes: needed === "off" || isWatched ? [] : [{ setting: "monitoring", from: "off", to: needed }],
      extras:
        monitoring === needed || isWatched
          ? []
          : [{ ...extra, monthlyUsd: inCents(usdOf(monitoring) - usdOf(needed)) }],
    };
  }

  /** AWS bills it on the table and its local indexes. */
  private recovery(): Extra[] {
    const { table, prices } = this.subject;
    if (!table.live?.recovery || table.live.recovery.PointInTimeRecoveryStatus === "ENABLED") return [];
    const { TableSizeBytes, LocalSecondaryIndexes = [] } = table.live.table;
    const gigabytes = totalOf(
      [TableSizeBytes, ...LocalSecondaryIndexes.map((one) => one.IndexSizeBytes)].map(gigabytesOf),
    );
    return [
      {
        setting: "pointInTimeRecovery",
        from: false,
        to: true,
        monthlyUsd: inCents(gigabytes * prices.recoveryGbMonth),
      },
    ];
  }

  private peakUnits({ scalings }: CapacityOption, wanted: Side): number {
    const peaks = this.subject.sides.map((side, i) => {
      const scaling = scalings?.[i];
      if (!scaling || side.side !== wanted) return 0;
      return Math.max(peakUnitsOf(side, scaling.scaling), scaling === side.inForce ? peakOf(side.billed) : 0);
    });
    return totalOf(peaks);
  }

  /** Reserved capacity covers neither on-demand, nor the infrequent-access class, nor replicated writes. */
  private reservableUnits({ provisioned }: CapacityOption, tableClass: TableClass, wanted: Side): Float32Array {
    const { sides, spec } = this.subject;
    const week = new Float32Array(WEEK_HOURS);
    if (tableClass !== "standard" || (wanted === "write" && spec.replicas.length > 0)) return week;
    for (const [i, side] of sides.entries()) {
      const units = provisioned?.[i];
      if (!units || side.side !== wanted || !isGiven(side)) continue;
      const hours = meansOfEach(units, 60);
      for (let hour = 0; hour < WEEK_HOURS; hour++)
        week[hour] = (week[hour] as number) + (hours.at(hour - WEEK_HOURS) ?? units[0] ?? 0);
    }
    return week;
  }
}

/** What a month of one reserved kind of unit would cost without the reservation. */
export const reservableUnitUsd = ({ prices }: AdviceSubject): Units =>
  bySide((side) => unitMonthUsd(prices, "provisioned", "standard", side));
