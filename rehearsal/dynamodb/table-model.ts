import { capacityCostPerHour, onDemandCost, type TableClass } from "../../model/prices";
import type { Side } from "../../model/spec";
import type { Assumptions, Load } from "./load";
import { type Flow, flowsOf } from "./load";
import type { TableMetrics } from "./table-metrics";
import { PARTITION_UNITS, ProvisionedThroughput, type Throughput } from "./throughput";

/**
 * How many tries are throttled when only `served` of `offered` requests get through. Every try is refused with
 * the same chance q, and a request fails once all its tries are, so q ** attempts is the share that fails.
 */
export function throttledTries(offered: number, served: number, attempts: number): number {
  if (served >= offered) return 0;
  const refused = (1 - served / offered) ** (1 / attempts);
  let tries = 0;
  for (let attempt = 1; attempt <= attempts; attempt++) tries += offered * refused ** attempt;
  return tries;
}

export interface Throttling {
  /** Tries that were refused: what CloudWatch counts as ThrottledRequests. */
  throttledRequests: number;
  /** Requests whose every try was refused. */
  failedRequests: number;
  firstMs?: number;
  lastMs?: number;
}

/** Keeps rounding errors from counting as throttles. */
const SLACK = 1 + 1e-9;

/** One table and its global indexes, serving load as a fluid, one second at a time. */
export class TableModel {
  throttling: Throttling = { throttledRequests: 0, failedRequests: 0 };
  readonly indexNames: string[];
  private uncountedUsd = 0;

  constructor(
    readonly throughputs: readonly Throughput[],
    private readonly tableClass: TableClass,
    private readonly metrics: TableMetrics,
    private readonly assumptions: Assumptions,
  ) {
    this.indexNames = [...new Set(throughputs.flatMap(({ index }) => index ?? []))];
  }

  /** Serves `seconds` of steady load, all within one minute. */
  serve(startMs: number, seconds: number, load: Load): void {
    if (startMs % 60_000 === 0) this.metrics.gauges(startMs, this.throughputs);
    for (const flow of flowsOf(load, this.indexNames)) this.serveFlow(flow, startMs, seconds, load);
  }

  /** Counts throttles and cost from now on. */
  resetTotals(): void {
    this.throttling = { throttledRequests: 0, failedRequests: 0 };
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

  private serveFlow(flow: Flow, startMs: number, seconds: number, load: Load): void {
    const draws = flow.draws.map(({ index, unitsEach }) => ({ from: this.throughputOf(flow.side, index), unitsEach }));
    const asked = draws[0] as (typeof draws)[number];
    const limitOf = ({ from, unitsEach }: typeof asked): number => from.availableUnits / unitsEach;
    const calls = { served: 0, throttled: 0 };

    for (let atMs = startMs; atMs < startMs + seconds * 1000; atMs += 1000) {
      const hot = (atMs / 1000) % 60 < load.hotSecondsPerMinute ? flow.hotPerSecond : 0;
      const hotServed = Math.min(hot, PARTITION_UNITS[flow.side] / asked.unitsEach);
      const offered = flow.perSecond + hotServed;
      const served = draws.reduce((least, draw) => Math.min(least, limitOf(draw)), offered);

      if (hot > hotServed * SLACK) {
        const tries = this.refuse(atMs, hot, hotServed);
        this.metrics.throttled(atMs, asked.from, "KeyRangeThroughput", tries);
        calls.throttled += tries;
      }
      if (offered > served * SLACK) {
        const tries = this.refuse(atMs, offered, served);
        // Only the tightest limit refuses anything. A write that the table refuses never reaches an index.
        const tightest = draws.filter((draw) => limitOf(draw) <= served * SLACK);
        for (const { from } of tightest.includes(asked) ? [asked] : tightest) {
          this.metrics.throttled(atMs, from, from.reason, tries);
        }
        calls.throttled += tries;
      }
      for (const { from, unitsEach } of draws) from.spend(served * unitsEach);
      calls.served += served;
    }

    for (const { from, unitsEach } of draws) {
      if (unitsEach > 0) this.metrics.consumed(startMs, from, unitsEach, calls.served);
    }
    this.metrics.calls(startMs, flow.operation, calls, load);
  }

  private refuse(atMs: number, offered: number, served: number): number {
    const tries = throttledTries(offered, served, this.assumptions.attempts);
    const { throttling } = this;
    throttling.throttledRequests += tries;
    throttling.failedRequests += offered - served;
    throttling.firstMs = Math.min(throttling.firstMs ?? atMs, atMs);
    throttling.lastMs = Math.max(throttling.lastMs ?? atMs, atMs);
    return tries;
  }
}
