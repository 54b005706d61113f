import { rangeQuery } from "../../client/collection/range-query";
import { splitRange, WHOLE_RANGE } from "../../client/collection/ranges";
import { isThrottle } from "../../client/core/errors";
import { type DynamoClient, queryPage } from "../../client/core/query-page";
import type { TableContext } from "../../model/context";
import { probeKey, probePlan } from "./probe-plan";

export interface ProbeResult {
  table: string;
  /** A table rests for a while after it throttled the probe. */
  outcome: "ok" | "failed" | "throttled" | "resting";
  key?: "named" | "absent";
  requests?: number;
  readUnits?: number;
  ms?: number;
  problem?: string;
}

const MINUTE_MS = 60_000;
const REST_AFTER_THROTTLE_MS = 10 * MINUTE_MS;

/** Makes the read-only probe of users' collections. It lives as long as the process, to keep count of what it spent. */
export class Prober {
  private readonly restUntilMs = new Map<string, number>();
  private readonly absentKeyUntilMs = new Map<string, number>();

  constructor(
    private readonly client: DynamoClient,
    private readonly nowMs: () => number,
  ) {}

  async probe(context: TableContext, signal: AbortSignal): Promise<ProbeResult> {
    const table = context.tableName;
    if (this.nowMs() < (this.restUntilMs.get(table) ?? 0)) return { table, outcome: "resting" };
    const startedMs = performance.now();
    try {
      // A connection can die while the function is frozen, so anything but a throttle gets a second try.
      const read = await this.read(context, signal).catch((error) =>
        isThrottle(error) || signal.aborted ? Promise.reject(error) : this.read(context, signal),
      );
      return { table, outcome: "ok", ...read, ms: Math.round(performance.now() - startedMs) };
    } catch (error) {
      if (!isThrottle(error)) return { table, outcome: "failed", problem: String(error) };
      this.restUntilMs.set(table, this.nowMs() + REST_AFTER_THROTTLE_MS);
      return { table, outcome: "throttled", problem: String(error) };
    }
  }

  private async read({ tableName: table, spec }: TableContext, signal: AbortSignal): Promise<Partial<ProbeResult>> {
    const { ranges, readUnitsPerMinute } = probePlan(spec);
    const isAffordable = this.nowMs() >= (this.absentKeyUntilMs.get(table) ?? 0);
    const named = isAffordable ? spec.collection?.canaryKey : undefined;
    const sortKey = spec.sortKey?.name as string;
    const target = {
      table,
      keyNames: [spec.partitionKey.name, sortKey] as const,
      partition: probeKey(spec.partitionKey.type, named),
      // None of the user's data but one sort key for each range leaves the table.
      projection: [sortKey],
    };
    const spent = { requests: 0, readUnits: 0 };
    // One range at a time, so that the probe ends at the first throttle or costly item.
    for (const range of splitRange(WHOLE_RANGE, ranges)) {
      if (spent.readUnits >= readUnitsPerMinute) break;
      const page = await queryPage(this.client, { ...rangeQuery(target, range), Limit: 1 }, signal);
      spent.requests += 1;
      spent.readUnits += page.ConsumedCapacity?.CapacityUnits ?? 0;
    }
    // One item can cost 50 units. The absent key, at half a unit a range, is read until the excess has been paid off.
    const spareUnitsPerMinute = readUnitsPerMinute - ranges / 2;
    const owedMinutes = Math.ceil((spent.readUnits - readUnitsPerMinute) / spareUnitsPerMinute);
    if (named !== undefined && owedMinutes > 0) {
      this.absentKeyUntilMs.set(table, this.nowMs() + (owedMinutes + 0.5) * MINUTE_MS);
    }
    return { key: named === undefined ? "absent" : "named", ...spent };
  }
}
