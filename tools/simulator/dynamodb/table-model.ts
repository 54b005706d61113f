import { capacityCostPerHour, onDemandCost } from "../../../model/aws/prices";
import type { Side, TableClass } from "../../../model/spec";
import { HOUR_SECONDS, MINUTE_MS } from "../../../model/time";
import { type Flow, flowsOf } from "./flow";
import type { Assumptions, Load } from "./load";
import { RetryQuota } from "./retry-quota";
import type { TableMetrics } from "./table-metrics";
import { PARTITION_UNITS, ProvisionedThroughput, type Throughput } from "./throughput";

/** What became of one operation's requests in one minute. Each entry of a batch is a request. */
export interface OperationMinute {
  startMs: number;
  side: Side;
  operation: string;
  /** The index that is read. Left out for the table itself. */
  index?: string;
  /** The calls that were not throttled, and those of them that got HTTP 500. A batch is one call. */
  calls: number;
  failedCalls: number;
  requests: number;
  /** Those whose first try was throttled, and all the tries that were. */
  throttled: number;
  refusedTries: number;
  /** Those that got HTTP 500. */
  errors: number;
  /** Those that were answered. */
  answered: number;
  /** Over the calls that succeeded. */
  latencySumMs: number;
}

export interface Throttling {
  /** Tries that were refused: what CloudWatch counts as throttle events. */
  throttledRequests: number;
  /** Requests whose every try was refused. */
  failedRequests: number;
  firstMs?: number;
  lastMs?: number;
}

/** What a flow keeps from one moment to the next. */
interface FlowState {
  flow: Flow;
  /** The capacity behind each of its draws. */
  sources: Throughput[];
  retries: RetryQuota;
}

/** What became of a flow's requests during one call of `serve`. */
interface Served {
  requests: number;
  served: number;
  throttledOnce: number;
  refusedTries: number;
  /** Throttle events for a key range, and for the limit of each of the flow's sources. */
  keyRangeEvents: number;
  limitEvents: Float64Array;
}

/** Keeps rounding errors from counting as throttles. */
const SLACK = 1 + 1e-9;

const noThrottling = (): Throttling => ({
  throttledRequests: 0,
  failedRequests: 0,
  firstMs: undefined,
  lastMs: undefined,
});

const minuteStartMs = (atMs: number): number => Math.floor(atMs / MINUTE_MS) * MINUTE_MS;

/** The requests a second that a source can serve in this second. */
function limitOf(source: Throughput, unitsEach: number): number {
  return unitsEach > 0 ? source.availableUnits / unitsEach : Infinity;
}

/** One table and its global indexes, serving load as a fluid, to the second. Without `metrics` it only keeps totals. */
export class TableModel {
  throttling = noThrottling();
  /** Oldest first. */
  minutes: OperationMinute[] = [];
  readonly indexNames: string[];
  private readonly flows: FlowState[];
  /** Of the flow that was served last. */
  private readonly result: Served;
  private uncountedUsd = 0;

  constructor(
    readonly throughputs: readonly Throughput[],
    private readonly tableClass: TableClass,
    private readonly metrics: TableMetrics | undefined,
    assumptions: Assumptions,
  ) {
    this.indexNames = [...new Set(throughputs.flatMap(({ index }) => index ?? []))];
    this.flows = flowsOf(this.indexNames).map((flow) => ({
      flow,
      sources: flow.draws.map(({ index }) => this.throughputOf(flow.side, index)),
      retries: new RetryQuota(assumptions),
    }));
    const limitEvents = new Float64Array(1 + this.indexNames.length);
    this.result = { requests: 0, served: 0, throttledOnce: 0, refusedTries: 0, keyRangeEvents: 0, limitEvents };
  }

  /** Serves `seconds` of steady load, all within one minute. */
  serve(startMs: number, seconds: number, load: Load): void {
    const second = (startMs - minuteStartMs(startMs)) / 1000;
    const hotSeconds = load.hotReads + load.hotWrites > 0 ? Math.max(0, load.hotSecondsPerMinute - second) : 0;
    if (hotSeconds > 0 && hotSeconds < seconds) {
      this.serve(startMs, hotSeconds, load);
      this.serve(startMs + hotSeconds * 1000, seconds - hotSeconds, load);
      return;
    }
    if (second === 0) this.metrics?.gauges(startMs, this.throughputs);
    for (const state of this.flows) {
      const { flow, sources } = state;
      flow.follow(load, Math.sign(hotSeconds));
      if (flow.perSecond + flow.hotPerSecond === 0) {
        for (const source of sources) source.spend(0, seconds);
        continue;
      }
      this.serveFlow(state, startMs, seconds, load.throttlePercent / 100);
      if (this.metrics) this.report(this.metrics, state, startMs, load);
    }
    if (second + seconds >= 60) this.metrics?.endMinute(startMs, this.throughputs);
  }

  /** Counts requests, throttles and cost from now on. */
  resetTotals(): void {
    this.throttling = noThrottling();
    this.minutes = [];
    this.uncountedUsd += this.costUsd;
  }

  /** The list price of the table's and its indexes' capacity. */
  get costUsd(): number {
    const { tableClass } = this;
    const costs = this.throughputs.map((one) =>
      one instanceof ProvisionedThroughput
        ? capacityCostPerHour(one.side, one.unitSeconds / HOUR_SECONDS, tableClass)
        : onDemandCost(one.side, one.consumedUnits, tableClass),
    );
    return costs.reduce((a, b) => a + b, -this.uncountedUsd);
  }

  throughputOf(side: Side, index: string | undefined): Throughput {
    return this.throughputs.find((one) => one.side === side && one.index === index) as Throughput;
  }

  private serveFlow(state: FlowState, startMs: number, seconds: number, strayShare: number): void {
    const { flow, sources, retries } = state;
    const { result } = this;
    const offered = flow.perSecond + flow.hotPerSecond;
    const pastPartition =
      flow.perSecond +
      (flow.hotPerSecond && Math.min(flow.hotPerSecond, PARTITION_UNITS[flow.side] / flow.unitsEach(0)));
    result.requests = offered * seconds;
    result.served = result.throttledOnce = result.refusedTries = result.keyRangeEvents = 0;
    for (let i = 0; i < sources.length; i++) result.limitEvents[i] = 0;

    for (let done = 0, run = 1; done < seconds; done += run) {
      let served = pastPartition;
      for (let i = 0; i < sources.length; i++)
        served = Math.min(served, limitOf(sources[i] as Throughput, flow.unitsEach(i)));
      if (offered > served * SLACK) {
        run = 1;
        this.throttle(state, startMs + done * 1000, pastPartition, served);
      } else {
        run = seconds - done;
        for (let i = 0; i < sources.length; i++)
          run = Math.min(run, (sources[i] as Throughput).secondsAt(served * flow.unitsEach(i)));
        retries.succeed(served * run);
      }
      for (let i = 0; i < sources.length; i++) sources[i]?.spend(served * flow.unitsEach(i), run);
      result.served += served * run;
    }

    const strays = result.served * strayShare;
    if (strays > 0) this.countThrottles(startMs, seconds, strays, 0);
    result.throttledOnce += strays;
    result.refusedTries += strays;
    result.keyRangeEvents += strays;
  }

  /** One second in which only `served` of a flow's requests get through, and `pastPartition` get past the hot item's. */
  private throttle({ flow, sources, retries }: FlowState, atMs: number, pastPartition: number, served: number): void {
    const { result } = this;
    const offered = flow.perSecond + flow.hotPerSecond;
    // Requests for other keys are not retried on account of the hot one.
    const spared = pastPartition <= served * SLACK ? flow.perSecond : 0;
    const contending = offered - spared;
    const failed = offered - served;
    const tries = contending + retries.retry(contending, served - spared);
    const refused = tries - (served - spared);
    const ofKeyRange = (refused * (offered - pastPartition)) / failed;
    // Only the tightest limit refuses anything. A write that the table refuses never reaches an index.
    for (let i = 0; i < sources.length; i++) {
      if (spared > 0 || limitOf(sources[i] as Throughput, flow.unitsEach(i)) > served * SLACK) continue;
      result.limitEvents[i] = (result.limitEvents[i] ?? 0) + refused - ofKeyRange;
      if (i === 0) break;
    }
    result.keyRangeEvents += ofKeyRange;
    result.refusedTries += refused;
    result.throttledOnce += (contending * refused) / tries;
    this.countThrottles(atMs, 1, refused, failed);
  }

  private countThrottles(atMs: number, seconds: number, tries: number, failed: number): void {
    const { throttling } = this;
    throttling.throttledRequests += tries;
    throttling.failedRequests += failed;
    throttling.firstMs = Math.min(throttling.firstMs ?? atMs, atMs);
    throttling.lastMs = Math.max(throttling.lastMs ?? atMs, atMs + (seconds - 1) * 1000);
  }

  /** Publishes a flow's metrics, and adds it to the model's own count. */
  private report(metrics: TableMetrics, { flow, sources }: FlowState, atMs: number, load: Load): void {
    const { result } = this;
    const { requests, served, refusedTries } = result;
    for (let i = 0; i < sources.length; i++) {
      const source = sources[i] as Throughput;
      const unitsEach = flow.unitsEach(i);
      const limitEvents = result.limitEvents[i];
      if (unitsEach > 0) metrics.consumed(source, unitsEach * served);
      if (limitEvents) metrics.throttled(atMs, source, source.reason, limitEvents);
      if (i === 0 && result.keyRangeEvents > 0)
        metrics.throttled(atMs, source, "KeyRangeThroughput", result.keyRangeEvents);
    }
    const tries = served + refusedTries;
    for (const { name, share, perCall } of flow.operations) {
      // A batch counts as throttled only when every entry is.
      const calls = (share * tries) / perCall;
      const throttled = refusedTries === 0 ? 0 : calls * (refusedTries / tries) ** perCall;
      metrics.calls(atMs, name, { served: calls - throttled, throttled }, load);
      const minute = this.minuteOf(atMs, flow, name);
      const errors = share * served * (load.errorPercent / 100);
      minute.calls += calls - throttled;
      minute.failedCalls += (calls - throttled) * (load.errorPercent / 100);
      minute.requests += share * requests;
      minute.throttled += share * result.throttledOnce;
      minute.refusedTries += share * refusedTries;
      minute.errors += errors;
      minute.answered += share * served - errors;
      minute.latencySumMs += (calls - throttled) * (1 - load.errorPercent / 100) * load.latencyMs;
    }
  }

  private minuteOf(atMs: number, { side, draws: [{ index }] }: Flow, operation: string): OperationMinute {
    const startMs = minuteStartMs(atMs);
    for (let i = this.minutes.length - 1; i >= 0 && this.minutes[i]?.startMs === startMs; i--) {
      const minute = this.minutes[i];
      if (minute?.side === side && minute.operation === operation && minute.index === index) return minute;
    }
    const minute = {
      startMs,
      side,
      operation,
      index,
      calls: 0,
      failedCalls: 0,
      requests: 0,
      throttled: 0,
      refusedTries: 0,
      errors: 0,
      answered: 0,
      latencySumMs: 0,
    };
    this.minutes.push(minute);
    return minute;
  }
}
