import type { Threshold } from "../../plan/stack/planned-alarms";
import { type AlarmState, EXTRA_PERIODS, nextState } from "./alarm-state";
import { type CompiledQuery, compileQueries } from "./metric-math";
import type { MetricStore } from "./metric-store";

type Comparison = (value: number, threshold: number) => boolean;

const COMPARISONS = new Map<string, Comparison>([
  ["GreaterThanThreshold", (value, threshold) => value > threshold],
  ["GreaterThanOrEqualToThreshold", (value, threshold) => value >= threshold],
  ["LessThanThreshold", (value, threshold) => value < threshold],
  ["LessThanOrEqualToThreshold", (value, threshold) => value <= threshold],
]);

/** A metric alarm's test, over a window that slides. It reads only the periods whose verdict may have changed. */
export class ThresholdRule {
  private readonly signal: CompiledQuery;
  private readonly breaches: Comparison;
  /** The last window's, oldest first: true breaches, and undefined has no data. */
  private readonly verdicts: (boolean | undefined)[];
  private lastMs = 0;
  /** The verdicts of periods that end by this time cannot change. */
  private settledBeforeMs = 0;
  /** The state in which the alarm is known to stay for as long as its metrics are empty. Most are, most of the time. */
  private resting: AlarmState | undefined;

  constructor(
    private readonly test: Threshold,
    private readonly store: MetricStore,
    region: string,
  ) {
    const breaches = COMPARISONS.get(test.comparisonOperator);
    if (!breaches) throw new Error(`${test.comparisonOperator} is not modelled`);
    const [signal, ...others] = compileQueries(test.queries, store, region);
    if (!signal || others.length > 0) throw new Error("exactly one of its queries must have returnData");
    this.signal = signal;
    this.breaches = breaches;
    this.verdicts = Array.from({ length: test.evaluationPeriods + EXTRA_PERIODS }, () => undefined);
  }

  next(nowMs: number, current: AlarmState): AlarmState {
    const { signal, verdicts, test } = this;
    const periodMs = signal.periodSeconds * 1000;
    const startMs = nowMs - verdicts.length * periodMs;
    const isEmpty = signal.isEmptySince(startMs);
    if (isEmpty && current === this.resting) return current;

    const canSlide = signal.lookBack <= EXTRA_PERIODS && nowMs - this.lastMs === periodMs;
    const kept = canSlide ? Math.max(0, Math.floor((this.settledBeforeMs - startMs) / periodMs)) : 0;
    for (let i = 0; i < kept; i++) verdicts[i] = verdicts[i + 1];
    this.judge(startMs, kept, verdicts.length);
    // The oldest periods now have less to look back on than they had, but count only if later ones lack data.
    if (kept > 0 && signal.lookBack > 0 && verdicts.includes(undefined, EXTRA_PERIODS))
      this.judge(startMs, 0, signal.lookBack);
    this.lastMs = nowMs;
    this.settledBeforeMs = Math.min(nowMs, this.store.settledBeforeMs);

    const state = nextState(verdicts, test, current);
    if (isEmpty && state === current) this.resting = state;
    return state;
  }

  /** Reads the window's periods from one position until another. */
  private judge(startMs: number, from: number, until: number): void {
    const { signal, verdicts } = this;
    const periods = { startMs, periodSeconds: signal.periodSeconds, count: verdicts.length };
    for (let i = from; i < until; i++) {
      const point = signal.at(i, periods);
      verdicts[i] = point === undefined ? point : this.breaches(point, this.test.threshold);
    }
  }
}
