import { capacityCostPerHour, onDemandCost, type TableClass } from "../../model/prices";
import type { Side } from "../../model/spec";
import { MINUTE_MS } from "../cloudwatch/metric-store";
import { type Assumptions, type Flow, flowsOf, type Load } from "./load";
import { RetryQuota } from "./retry-quota";
import type { TableMetrics } from "./table-metrics";
import { PARTITION_UNITS, ProvisionedThroughput, type Throughput } from "./throughput";

/** What became of one operation's requests in one minute. Each entry of a batch is a request. */
export interface OperationMinute {
  startMs: number;
  side: Side;
  operation: string;
  requests: number;
  /** Those whose first try was throttled. */
  throttled: number;
  /** Those that got HTTP 500. */
  errors: number;
  /** Those that were answered, and the sum of their latencies. */
  answered: number;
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
  limitEvents: number[];
}

/** Keeps rounding errors from counting as throttles. */
const SLACK = 1 + 1e-9;

/** One table and its global indexes, serving load as a fluid, to the second. Without `metrics` it only keeps totals. */
export class TableModel {
  throttling: Throttling = { throttledRequests: 0, failedRequests: 0 };
  /** Oldest first. */
  minutes: OperationMinute[] = [];
  readonly indexNames: string[];
  private readonly flows: FlowState[] = [];
  private uncountedUsd = 0;

  constructor(
    readonly throughputs: readonly Throughput[],
    private readonly tableClass: TableClass,
    private readonly metrics: TableMetrics | undefined,
    private readonly assumptions: Assumptions,
  ) {
    this.indexNames = [...new Set(throughputs.flatMap(({ index }) => index ?? []))];
  }

  /** Serves `seconds` of steady load, all within one minute. */
  serve(startMs: number, seconds: number, load: Load): void {
    const second = (startMs % MINUTE_MS) / 1000;
    const hotSeconds = load.hotReads + load.hotWrites > 0 ? Math.max(0, load.hotSecondsPerMinute - second) : 0;
    if (hotSeconds > 0 && hotSeconds < seconds) {
      this.serve(startMs, hotSeconds, load);
      this.serve(startMs + hotSeconds * 1000, seconds - hotSeconds, load);
      return;
    }
    if (second === 0) this.metrics?.gauges(startMs, this.throughputs);
    flowsOf(load, this.indexNames, Math.sign(hotSeconds)).forEach((flow, i) => {
      this.flows[i] ??= {
        sources: flow.draws.map(({ index }) => this.throughputOf(flow.side, index)),
        retries: new RetryQuota(this.assumptions),
      };
      if (flow.perSecond + flow.hotPerSecond === 0) {
        for (const source of this.flows[i].sources) source.spend(0, seconds);
        return;
      }
      const result = this.serveFlow(flow, this.flows[i], startMs, seconds, load.throttlePercent / 100);
      this.report(flow, this.flows[i].sources, result, startMs, load);
    });
  }

  /** Counts requests, throttles and cost from now on. */
  resetTotals(): void {
    this.throttling = { throttledRequests: 0, failedRequests: 0 };
    this.minutes = [];
    this.uncountedUsd += this.costUsd;
  }

  /** The list price of the table's and its indexes' capacity. */
  get costUsd(): number {
    const { tableClass } = this;
    const costs = this.throughputs.map((one) =>
      one instanceof ProvisionedThroughput
        ? capacityCostPerHour(one.side, one.unitSeconds / 3600, tableClass)
        : onDemandCost(one.side, one.consumedUnits, tableClass),
    );
    return costs.reduce((a, b) => a + b, -this.uncountedUsd);
  }

  throughputOf(side: Side, index: string | undefined): Throughput {
    return this.throughputs.find((one) => one.side === side && one.index === index) as Throughput;
  }

  private serveFlow(
    flow: Flow,
    { sources, retries }: FlowState,
    startMs: number,
    seconds: number,
    strayShare: number,
  ): Served {
    const unitsEach = (i: number): number => flow.draws[i]?.unitsEach ?? 0;
    const limitOf = (source: Throughput, i: number): number =>
      unitsEach(i) > 0 ? source.availableUnits / unitsEach(i) : Infinity;
    const offered = flow.perSecond + flow.hotPerSecond;
    const pastPartition = flow.perSecond + Math.min(flow.hotPerSecond, PARTITION_UNITS[flow.side] / unitsEach(0));
    const result: Served = {
      requests: offered * seconds,
      served: 0,
      throttledOnce: 0,
      refusedTries: 0,
      keyRangeEvents: 0,
      limitEvents: [],
    };

    for (let done = 0, run = 1; done < seconds; done += run) {
      const served = sources.reduce((least, source, i) => Math.min(least, limitOf(source, i)), pastPartition);
      if (offered > served * SLACK) {
        run = 1;
        // Requests for other keys are not retried on account of the hot one.
        const spared = pastPartition <= served * SLACK ? flow.perSecond : 0;
        const [contending, failed] = [offered - spared, offered - served];
        const tries = contending + retries.retry(contending, served - spared);
        const refused = tries - (served - spared);
        const ofKeyRange = (refused * (offered - pastPartition)) / failed;
        // Only the tightest limit refuses anything. A write that the table refuses never reaches an index.
        for (const [i, source] of sources.entries()) {
          if (spared > 0 || limitOf(source, i) > served * SLACK) continue;
          result.limitEvents[i] = (result.limitEvents[i] ?? 0) + refused - ofKeyRange;
          if (i === 0) break;
        }
        result.keyRangeEvents += ofKeyRange;
        result.refusedTries += refused;
        result.throttledOnce += (contending * refused) / tries;
        this.countThrottles(startMs + done * 1000, 1, refused, failed);
      } else {
        run = sources.reduce(
          (least, source, i) => Math.min(least, source.secondsAt(served * unitsEach(i))),
          seconds - done,
        );
        retries.succeed(served * run);
      }
      for (const [i, source] of sources.entries()) source.spend(served * unitsEach(i), run);
      result.served += served * run;
    }

    const strays = result.served * strayShare;
    if (strays > 0) this.countThrottles(startMs, seconds, strays, 0);
    result.throttledOnce += strays;
    result.refusedTries += strays;
    result.keyRangeEvents += strays;
    return result;
  }

  private countThrottles(atMs: number, seconds: number, tries: number, failed: number): void {
    const { throttling } = this;
    throttling.throttledRequests += tries;
    throttling.failedRequests += failed;
    throttling.firstMs = Math.min(throttling.firstMs ?? atMs, atMs);
    throttling.lastMs = Math.max(throttling.lastMs ?? atMs, atMs + (seconds - 1) * 1000);
  }

  /** Publishes a flow's metrics, and adds it to the model's own count. */
  private report(flow: Flow, sources: Throughput[], result: Served, atMs: number, load: Load): void {
    const { metrics } = this;
    if (!metrics) return;
    const { requests, served, refusedTries } = result;
    const callsPerRequest = flow.operations.reduce((sum, { share, perCall }) => sum + share / perCall, 0);
    for (const [i, source] of sources.entries()) {
      const unitsEach = flow.draws[i]?.unitsEach ?? 0;
      if (unitsEach > 0) metrics.consumed(atMs, source, unitsEach / callsPerRequest, served * callsPerRequest);
      if (result.limitEvents[i]) metrics.throttled(atMs, source, source.reason, result.limitEvents[i]);
      if (i === 0 && result.keyRangeEvents > 0)
        metrics.throttled(atMs, source, "KeyRangeThroughput", result.keyRangeEvents);
    }
    const tries = served + refusedTries;
    for (const { name, share, perCall } of flow.operations) {
      // A batch counts as throttled only when every entry is.
      const calls = (share * tries) / perCall;
      const throttled = calls * (refusedTries / tries) ** perCall;
      metrics.calls(atMs, name, { served: calls - throttled, throttled }, load);
      const minute = this.minuteOf(atMs, flow.side, name);
      const errors = (share * served * load.errorPercent) / 100;
      minute.requests += share * requests;
      minute.throttled += share * result.throttledOnce;
      minute.errors += errors;
      minute.answered += share * served - errors;
      minute.latencySumMs += (share * served - errors) * load.latencyMs;
    }
  }

  private minuteOf(atMs: number, side: Side, operation: string): OperationMinute {
    const startMs = atMs - (atMs % MINUTE_MS);
    for (let i = this.minutes.length - 1; this.minutes[i]?.startMs === startMs; i--) {
      const minute = this.minutes[i];
      if (minute?.side === side && minute.operation === operation) return minute;
    }
    const minute = { startMs, side, operation, requests: 0, throttled: 0, errors: 0, answered: 0, latencySumMs: 0 };
    this.minutes.push(minute);
    return minute;
  }
}
