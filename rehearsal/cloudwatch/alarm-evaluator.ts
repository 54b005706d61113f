import type { PlannedAlarm, Threshold } from "../../plan/stack/planned-alarms";
import { compileRule } from "./alarm-rule";
import { type AlarmState, EXTRA_PERIODS, nextState } from "./alarm-state";
import { compileQueries } from "./metric-math";
import type { MetricStore } from "./metric-store";

export interface LiveAlarm {
  readonly planned: PlannedAlarm;
  state: AlarmState;
  sinceMs: number;
  /** A disabled or muted alarm still changes state, and EventBridge is still told. */
  actions: AlarmActions;
}

export const ALARM_ACTIONS = ["enabled", "disabled", "muted"] as const;
export type AlarmActions = (typeof ALARM_ACTIONS)[number];

export interface StateChange {
  atMs: number;
  alarm: PlannedAlarm;
  state: AlarmState;
  previous: AlarmState;
  actions: AlarmActions;
}

type NextState = (nowMs: number, current: AlarmState) => AlarmState;

const COMPARISONS = new Map<string, (value: number, threshold: number) => boolean>([
  ["GreaterThanThreshold", (value, threshold) => value > threshold],
  ["GreaterThanOrEqualToThreshold", (value, threshold) => value >= threshold],
  ["LessThanThreshold", (value, threshold) => value < threshold],
  ["LessThanOrEqualToThreshold", (value, threshold) => value <= threshold],
]);

function thresholdRule(test: Threshold, store: MetricStore, region: string): NextState {
  const breaches = COMPARISONS.get(test.comparisonOperator);
  if (!breaches) throw new Error(`${test.comparisonOperator} is not modelled`);
  const [signal, ...others] = compileQueries(test.queries, store, region);
  if (!signal || others.length > 0) throw new Error("exactly one of its queries must have returnData");
  const count = test.evaluationPeriods + EXTRA_PERIODS;
  /** The state in which the alarm is known to stay for as long as its metrics are empty. Most are, most of the time. */
  let resting: AlarmState | undefined;
  /** The last window's verdicts, and the time before which they cannot change. */
  const verdicts: (boolean | undefined)[] = Array(count).fill(undefined);
  let [lastMs, settledBeforeMs] = [0, 0];
  const periodMs = signal.periodSeconds * 1000;
  return (nowMs, current) => {
    const startMs = nowMs - count * periodMs;
    const isEmpty = signal.isEmptySince(startMs);
    if (isEmpty && current === resting) return current;
    const canSlide = signal.isPointwise && nowMs - lastMs === periodMs;
    const kept = canSlide ? Math.max(0, Math.floor((settledBeforeMs - startMs) / periodMs)) : 0;
    const points = signal.read(startMs + kept * periodMs, count - kept);
    for (let i = 0; i < count; i++) {
      const point = i < kept ? undefined : points[i - kept];
      verdicts[i] = i < kept ? verdicts[i + 1] : point === undefined ? point : breaches(point, test.threshold);
    }
    lastMs = nowMs;
    settledBeforeMs = Math.min(nowMs, store.settledBeforeMs);
    const state = nextState(verdicts, test, current);
    if (isEmpty && state === current) resting = state;
    return state;
  };
}

/** Evaluates alarms as CloudWatch does: each minute, over a window that slides. Every alarm starts OK. */
export class AlarmEvaluator {
  readonly alarms: readonly LiveAlarm[];
  /** A composite comes after its children. */
  private readonly watched = new Map<PlannedAlarm, LiveAlarm & { next: NextState }>();

  /** Watches `alarms`, and whichever of `known` their rules name. Throws if one cannot be evaluated. */
  constructor(
    alarms: readonly PlannedAlarm[],
    private readonly known: readonly PlannedAlarm[],
    private readonly store: MetricStore,
  ) {
    for (const alarm of alarms) this.watch(alarm, []);
    this.alarms = [...this.watched.values()];
  }

  evaluate(atMs: number): StateChange[] {
    const changes: StateChange[] = [];
    for (const live of this.watched.values()) {
      const previous = live.state;
      live.state = live.next(atMs, previous);
      if (live.state === previous) continue;
      live.sinceMs = atMs;
      changes.push({ atMs, alarm: live.planned, state: live.state, previous, actions: live.actions });
    }
    return changes;
  }

  private watch(planned: PlannedAlarm, parents: PlannedAlarm[]): LiveAlarm {
    try {
      const live = this.watched.get(planned) ?? {
        planned,
        state: "OK",
        sinceMs: 0,
        actions: "enabled",
        next: this.ruleOf(planned, parents),
      };
      this.watched.set(planned, live);
      return live;
    } catch (cause) {
      throw new Error(`The alarm ${planned.name} cannot be drilled: ${(cause as Error).message}`, { cause });
    }
  }

  private ruleOf(alarm: PlannedAlarm, parents: PlannedAlarm[]): NextState {
    if (alarm.unmodelled) throw new Error(`${alarm.unmodelled} are not modelled`);
    if (parents.includes(alarm)) throw new Error("its rule leads back to itself");
    if (typeof alarm.test !== "string") return thresholdRule(alarm.test, this.store, alarm.region);
    const holds = compileRule(alarm.test, (wanted) => {
      const child = this.known.find(
        ({ name, arn, region }) => arn === wanted || (name === wanted && region === alarm.region),
      );
      if (!child) throw new Error(`its rule names ${wanted}, which the program does not create in ${alarm.region}`);
      return this.watch(child, [...parents, alarm]);
    });
    return () => (holds() ? "ALARM" : "OK");
  }
}
