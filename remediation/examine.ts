import { LRUCache } from "lru-cache";
import type { MetricAlarmDefinition } from "../alarms/definition";
import { HARM_REVIEW_MINUTES, USAGE_REVIEW_MINUTES } from "../alarms/review";
import type { TableContext } from "../model/context";
import { digest } from "../model/names";
import { memoryOf, type PagingMemory, type TableState } from "../model/remediation-records";
import { assess, confirmedAlarms, type Evidence, missedThrottling, type Symptom } from "./decide/symptoms";
import { usageSymptoms } from "./decide/usage";
import type { Invocation } from "./invocation";
import type { FiringAlarm } from "./observe/alarms";
import { readHarm, readUsage, regionSideOf, reviewHarm } from "./observe/harm";

/** Metrics are billed. While no page is near, harm is read on every third tick, which still meets the fast line's time. */
const CALM_READ_MS = 170_000;

/** What is wrong with a table, as far as one invocation can tell. */
export interface Examination {
  symptoms: Symptom[];
  /** The home region's alarms that remedies should answer. */
  alarms: FiringAlarm[];
  /** What the next invocation needs in order to carry on. */
  reading: PagingMemory["reading"];
  /** Whether harm was left unread, since it was read lately or could not be. */
  isPartial: boolean;
  /** The regions whose harm could not be read. A page may be owed there. */
  blindIn: string[];
  errors: Error[];
}

export const NOTHING_WRONG: Examination = {
  symptoms: [],
  alarms: [],
  reading: undefined,
  isPartial: false,
  blindIn: [],
  errors: [],
};

export function regionsOf({ region, spec }: TableContext): string[] {
  return [region, ...spec.replicas.map((replica) => replica.region)];
}

const regionOf = (regionSide: string): string => regionSide.replace(/\/.*/, "");

const minuteOffsets = new LRUCache<string, number>({
  max: 1000,
  memoMethod: (name) => Number.parseInt(digest([name]), 16),
});

/** Only a tick reviews. Each table has its own minute, which spreads the calls. */
function isReviewDue(invocation: Invocation, { tableName }: TableContext, everyMinutes: number): boolean {
  const minute = Math.floor(invocation.now() / 60_000) + minuteOffsets.memo(tableName);
  return invocation.alarmName === undefined && minute % everyMinutes === 0;
}

/** A change shows within a day and the hours before it. The week can only excuse one, so it is read only then. */
async function reviewUsage(invocation: Invocation, table: TableContext): Promise<Symptom[]> {
  const symptomsIn = async (span: "day" | "week"): Promise<Symptom[]> =>
    usageSymptoms(table, await readUsage(invocation, table, span), invocation.now());
  return (await symptomsIn("day")).length > 0 ? symptomsIn("week") : [];
}

/**
 * Reads the metrics that the table's alarms, its recent trouble or its schedule call for, and judges them. A replica's
 * region that is not `reachable` is skipped, so that it cannot use up the time of the others.
 */
export async function examine(
  invocation: Invocation,
  table: TableContext | undefined,
  state: TableState,
  firing: FiringAlarm[],
  reachable: string[],
): Promise<Examination> {
  const [nowMs, memory] = [invocation.now(), memoryOf(state)];
  const open = Object.keys(state.incident?.causes ?? {});
  const evidence: Evidence = { home: table?.region, nowMs, firing, readings: [], memory, open };
  const [errors, blindIn]: [Error[], string[]] = [[], []];
  const orNone = <T>(reading: Promise<T[]>, onFailure?: () => void): Promise<T[]> =>
    reading.catch((error: Error) => {
      errors.push(error);
      onFailure?.();
      return [];
    });
  if (!table) return { ...NOTHING_WRONG, symptoms: assess(evidence).symptoms };

  const reviewedRegions = isReviewDue(invocation, table, HARM_REVIEW_MINUTES) ? reachable : [];
  const [usage, ...reviewed] = await Promise.all([
    isReviewDue(invocation, table, USAGE_REVIEW_MINUTES) ? orNone(reviewUsage(invocation, table)) : [],
    ...reviewedRegions.map((region) => orNone(reviewHarm(invocation, table, region))),
  ]);
  if (firing.length + usage.length + reviewed.flat().length + errors.length === 0 && !memory.reading)
    return { ...NOTHING_WRONG };
  const waking = firing.filter(({ harm, confirm }) => harm || confirm);
  const { sides: troubled = [], alarms: known = [], nextMs = 0 } = memory.reading ?? {};
  const sides = [
    ...new Set([...(waking as MetricAlarmDefinition[]).map(regionSideOf), ...reviewed.flat(), ...troubled]),
  ].filter((side) => regionsOf(table).includes(regionOf(side)));
  const isDue = nowMs >= nextMs || waking.some(({ name }) => !known.includes(name)) || reviewed.flat().length > 0;
  const readings = (isDue ? sides : [])
    .filter((side) => reachable.includes(regionOf(side)))
    .map((side) =>
      orNone(
        readHarm(invocation, table, side, firing).then((reading) => [reading]),
        () => blindIn.push(regionOf(side)),
      ),
    );
  evidence.readings = (await Promise.all(readings)).flat();

  const assessment = assess(evidence);
  const isPartial = evidence.readings.length < sides.length || reachable.length < regionsOf(table).length;
  const next = {
    sides: isPartial ? sides : assessment.troubled,
    alarms: waking.map(({ name }) => name),
    nextMs: blindIn.length > 0 || assessment.isUrgent ? 0 : nowMs + CALM_READ_MS,
  };
  const reading = next.sides.length + next.alarms.length > 0 ? next : undefined;
  const alarms = [...confirmedAlarms(evidence), ...missedThrottling(assessment.symptoms, evidence)];
  return {
    symptoms: [...assessment.symptoms, ...usage],
    alarms: alarms.filter(({ region }) => region === table.region),
    reading: isDue ? reading : memory.reading,
    isPartial,
    blindIn,
    errors,
  };
}
