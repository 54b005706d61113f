import { GAUGE_MINUTES } from "../../model/aws/auto-scaling";
import { capacityCostPerHour, onDemandCost } from "../../model/aws/prices";
import type { TableContext } from "../../model/context";
import { type Subject, sameSubject } from "../../model/records/remediation";
import { type ScalableTarget, scalableTargets } from "../../model/scalable";
import { boundsAt } from "../../model/schedule";
import { HOUR_MS, MINUTE_MS } from "../../model/time";
import type { CapacityHistory, CapacityUse } from "../observe/capacity-history";
import type { TableView } from "./capacity-state";
import { demandSeries, unitsPerEvent } from "./demand";
import { UNUSED_MS } from "./floor-use";
import { estimateScaling } from "./scaling-estimate";

interface StillRaised extends Subject {
  /** What auto scaling alone would have now. */
  aloneUnits: number;
}

/** What a table's capacity has cost at list prices, for the last week or as much of it as has metrics. */
export interface Spending {
  hours: number;
  billUsd: number;
  /** What all the demand would have cost on demand. */
  onDemandUsd: number;
  /** The start of each hour in which the table was short of capacity. */
  throttledHoursMs: Set<number>;
  /** What auto scaling alone would not have spent since the first raise whose cost is not yet settled. */
  unsettledUsd: number;
  /** Each capacity that has not come back down since then. */
  stillRaised: StillRaised[];
}

/** Capacity within this factor of the estimate is auto scaling's own. */
export const SAME_CAPACITY = 1.1;
/** A schedule's minimum is looked up this often. */
const SCHEDULE_MINUTES = 15;

function weekOf({ spec }: TableContext, week: CapacityUse[], nowMs: number): Spending {
  const spending: Spending = {
    hours: 0,
    billUsd: 0,
    onDemandUsd: 0,
    throttledHoursMs: new Set(),
    unsettledUsd: 0,
    stillRaised: [],
  };
  let [writesUsd, refusedWriteShare] = [0, 0];
  for (const { side, minutes: hours, provisionedUnits } of week) {
    let hoursBilled = 0;
    for (const [atMs, units] of provisionedUnits) {
      const part = Math.min(1, (nowMs - atMs) / HOUR_MS);
      hoursBilled += part;
      spending.billUsd += part * capacityCostPerHour(side, units, spec.tableClass);
    }
    spending.hours = Math.max(spending.hours, hoursBilled);
    for (const { startMs, provisioned } of hours) if (provisioned > 0) spending.throttledHoursMs.add(startMs);
    const served = hours.reduce((sum, { units }) => sum + units, 0);
    // Throttling that is heavy enough to matter here is hardly retried, so each event is one request.
    const refused = unitsPerEvent(side, hours) * hours.reduce((sum, { provisioned }) => sum + provisioned, 0);
    if (side === "read") spending.onDemandUsd += onDemandCost(side, served + refused, spec.tableClass);
    else if (served > 0) {
      writesUsd += onDemandCost(side, served, spec.tableClass);
      refusedWriteShare += refused / served;
    }
  }
  // A write that the table or one index refuses is missing from the others too.
  spending.onDemandUsd += writesUsd * (1 + refusedWriteShare);
  return spending;
}

/** The capacity that auto scaling alone would have had at the end of each minute, from where the table really stood. */
function replay(
  target: ScalableTarget,
  demands: Float32Array,
  startMs: number,
  provisionedUnits: CapacityUse["provisionedUnits"],
): Float32Array {
  const startUnits = provisionedUnits[0]?.[1] ?? 0;
  const [min, unitsByMinute] = [new Float32Array(demands.length), new Float32Array(demands.length)];
  for (let at = 0; at < demands.length; at += SCHEDULE_MINUTES)
    min.fill(boundsAt(target, startMs + at * MINUTE_MS).min, at, at + SCHEDULE_MINUTES);
  estimateScaling(demands, { ...target, min }, { startMs, startUnits, unitsByMinute, endsMidMinute: true });
  return unitsByMinute;
}

/** Auto scaling may keep a raise's capacity long after its lease. So what a raise costs is found by a replay without it. */
export function spendingOf(table: TableContext, history: CapacityHistory, view: TableView, nowMs: number): Spending {
  const { week, raised, raisedAtMs, startMs } = history;
  const spending = weekOf(table, week, nowMs);
  const newestMs = Math.max(startMs, ...raised.map(({ minutes }) => minutes.at(-1)?.startMs ?? 0));
  const series = demandSeries(raised, startMs, (newestMs - startMs) / MINUTE_MS + 1);
  for (const [i, { index, side, provisionedUnits, lastRaiseMs }] of raised.entries()) {
    const target = scalableTargets(table.spec).find((one) => sameSubject(one, { index, side }));
    const [demands, first] = [series[i]?.units, provisionedUnits[0]];
    if (!target || !demands || !first) continue;
    const alone = replay(target, demands, startMs, provisionedUnits);
    // What the table had before is no raise's doing, even if the replay has less: its owner may have stopped scale-in.
    let ownUnits = provisionedUnits.findLast(([atMs]) => atMs < raisedAtMs)?.[1] ?? first[1];
    let [addedUnits, isBackDown] = [0, false];
    for (const [atMs, units] of provisionedUnits.filter(([atMs]) => atMs >= raisedAtMs)) {
      ownUnits = Math.min(ownUnits, units);
      const withoutRaises = Math.max(ownUnits, alone[(atMs - startMs) / MINUTE_MS] ?? alone.at(-1) ?? 0);
      addedUnits += units - withoutRaises;
      // If it rises again without a raise, that is auto scaling's own doing.
      isBackDown = atMs >= lastRaiseMs + UNUSED_MS && units <= SAME_CAPACITY * withoutRaises;
      if (isBackDown) break;
    }
    const unitHours = (addedUnits * GAUGE_MINUTES) / 60;
    spending.unsettledUsd += capacityCostPerHour(side, unitHours, table.spec.tableClass);
    const aloneUnits = Math.ceil(Math.max(ownUnits, alone.at(-1) ?? 0));
    const { capacity, lease } = view.capacityState({ index, side });
    if (lease?.phase === "held" || (!isBackDown && (capacity?.units ?? 0) > SAME_CAPACITY * aloneUnits))
      spending.stillRaised.push({ index, side, aloneUnits });
  }
  return spending;
}
