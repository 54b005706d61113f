import { KEEPER_ROWS, TABLE_ROWS } from "../../../alarms";
import type { MetricAlarmDefinition, MetricQuery } from "../../../alarms/definition";
import { alarmName } from "../../../model/names";
import { boundsAt } from "../../../model/schedule";
import type { Side } from "../../../model/spec";
import type { Evaluation } from "../../plan/stack/planned-alarms";
import type { PlannedTable } from "../../plan/stack/planned-table";
import { TABLE_QUOTA_UNITS } from "../../simulator/dynamodb/throughput";
import { choiceWords, standsFor } from "../alarm-choice";
import type { Conditions, Drill } from "../drill";
import type { AlarmChoice, ExpectedFiring } from "../drill-schema";

/** The minute at which an incident begins. */
export const ONSET_MINUTE = 5;

/** Why a built-in drill does not apply to a table. */
export class Inapplicable extends Error {}

export type Scenario = Omit<Drill, "name" | "startMs">;

export interface BuiltIn {
  name: string;
  about: string;
  /** Whether it may overlap scheduled actions. An incident is sized for one pair of bounds, and so avoids them. */
  spansSchedules?: boolean;
  /** The drill, sized for a table. Throws Inapplicable. */
  on(sizer: DrillSizer): Scenario;
}

/** What one side of a table or an index can serve, in units a second. */
export interface CapacityRange {
  side: Side;
  index?: string;
  /** With no scaling: the minimum or, on demand, what it takes at once. */
  min: number;
  max: number;
  /** The share of `min` or `max` that traffic may use before anything scales. */
  target: number;
  onDemandMax?: number;
}

/** An alarm that a drill is about. */
export interface ExpectedAlarm {
  threshold: number;
  /** How many pages its firing should send. */
  pages: number;
  /** The minutes that the user's settings add to the default's wait. */
  extraMinutes: number;
  /** How long it may stay on after its cause has gone. */
  holdMinutes: number;
  fires(from: ExpectedFiring["from"], targetMinutes: number): ExpectedFiring;
}

interface AlarmSettings {
  name: string;
  threshold: number;
  /** How long its condition must hold. */
  minutes: number;
  evaluationPeriods: number;
  pages: boolean;
}

/** An alarm on silence needs one breach more, since the newest period is always missing. */
function minutesOf({ datapointsToAlarm, treatMissingData }: Evaluation, queries: MetricQuery[]): number {
  const periods = datapointsToAlarm - Number(treatMissingData === "breaching");
  return (periods * (queries[0]?.metric?.period ?? 60)) / 60;
}

/** Reads from a table's capacity and alarm settings the sizes that built-in drills give their incidents. */
export class DrillSizer {
  constructor(
    readonly table: PlannedTable,
    private readonly startMs: number,
  ) {}

  get isProvisioned(): boolean {
    return this.table.capacities.some(({ scaling }) => scaling);
  }

  /** Repairs are expected of every table, except one with no function, or that is watched and has not asked for them. */
  get expectsRepair(): boolean {
    const { monitoring, owned, spec } = this.table.context;
    return !monitoring && (owned || spec.remediation);
  }

  /** The table's first, then each index's. */
  ranges(side: Side): CapacityRange[] {
    return this.table.capacities
      .filter((capacity) => capacity.side === side)
      .map(({ index, scaling, onDemandMax, warmUnits }) => {
        const max = Math.min(onDemandMax ?? Infinity, TABLE_QUOTA_UNITS);
        if (!scaling) return { side, index, min: Math.min(warmUnits, max), max, target: 0.7, onDemandMax };
        return { side, index, ...boundsAt(scaling, this.startMs), target: (scaling.policy?.targetPercent ?? 70) / 100 };
      });
  }

  /** What limits requests to the table. For writes that is the smallest minimum and maximum, indexes included. */
  range(side: Side): CapacityRange {
    const ranges = this.ranges(side).filter(({ index }) => side === "write" || index === undefined);
    const tightest = ranges.reduce((least, range) => (range.min < least.min ? range : least));
    return { ...tightest, max: Math.min(...ranges.map(({ max }) => max)) };
  }

  /** Light traffic, well within every threshold. */
  get calm(): Pick<Conditions, "reads" | "writes" | "latencyMs"> {
    const light = ({ min, target }: CapacityRange): number =>
      Math.min((min * target) / 2, this.isProvisioned ? Infinity : 100);
    const limitsMs = this.table.definitions.flatMap((alarm) =>
      alarm.type === "metric" && /latency/i.test(alarm.kind)
        ? alarm.threshold / (alarm.kind === "latency" ? 2 : 5)
        : [],
    );
    return {
      reads: light(this.range("read")),
      writes: light(this.range("write")),
      latencyMs: Math.min(4, ...limitsMs),
    };
  }

  /** The one alarm of this description that the config asks for. Left out, `index` means the table itself. */
  expectAlarm(choice: AlarmChoice): ExpectedAlarm {
    const { table } = this;
    const alarm = this.find(choice);
    const why = table.context.monitoring
      ? `is not there with monitoring: ${table.context.monitoring}`
      : "is turned off";
    if (!alarm) throw new Inapplicable(`its alarm ${choiceWords(table, choice)} ${why}`);
    const runbook = [...TABLE_ROWS, ...KEEPER_ROWS].find(({ kind }) => kind === choice.alarm);
    const extraMinutes = Math.max(0, alarm.minutes - (runbook?.defaults.minutes ?? 0));
    return {
      threshold: alarm.threshold,
      pages: Number(alarm.pages),
      extraMinutes,
      holdMinutes: Math.max(10, alarm.evaluationPeriods + 3 - extraMinutes),
      fires: (from, targetMinutes) => ({ alarm: alarm.name, from, withinMinutes: targetMinutes + extraMinutes }),
    };
  }

  /** The alarm on a share that pages for this choice when there is no function, or it is down. */
  shareAlarm(choice: AlarmChoice): MetricAlarmDefinition | undefined {
    return this.homeAlarms.find((one) => standsFor(one, choice));
  }

  private get homeAlarms(): MetricAlarmDefinition[] {
    const { definitions, context } = this.table;
    return definitions.filter((one) => one.type === "metric").filter(({ region }) => region === context.region);
  }

  private find(choice: AlarmChoice): AlarmSettings | undefined {
    const { alarm: kind, index, side, operation } = choice;
    const { alarms, context, settings } = this.table;
    if (!KEEPER_ROWS.some((row) => row.kind === kind)) {
      const isChosen = (one: MetricAlarmDefinition): boolean =>
        one.kind === kind && one.index === index && (one.operation ? one.operation === operation : one.side === side);
      const one = this.homeAlarms.find(isChosen) ?? this.shareAlarm(choice);
      return one && { ...one, minutes: minutesOf(one, one.metricQueries), pages: one.route === "page" };
    }
    const ofKeeper = alarms.find(({ name }) => name === alarmName(context.keeper, [kind]));
    if (!ofKeeper || typeof ofKeeper.test === "string") return undefined;
    const { name, test, alarmActions } = ofKeeper;
    const pages = alarmActions.some((topic) => settings.topics.page.includes(topic));
    return {
      name,
      threshold: test.threshold,
      evaluationPeriods: test.evaluationPeriods,
      minutes: minutesOf(test, test.queries),
      pages,
    };
  }
}
