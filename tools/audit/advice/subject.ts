import { parse } from "../../../config/problems";
import { tableSchema, watchSchema } from "../../../config/table";
import { capacityHolders } from "../../../model/scalable";
import type { Scaling, TableShape } from "../../../model/spec";
import { MINUTE_MS } from "../../../model/time";
import { DEFAULT_QUOTAS } from "../../plan/quotas";
import type { ReadTable, RegionFacts, TablePrices } from "../account";
import { billedByMinute, capacitiesOf, firstMinuteOf, isHeldAtToday, type SideCapacity } from "../capacity";
import { type StackEntry, stackEntry } from "../describe/stack-file";
import { timesOf } from "../series";
import { demandOf } from "./demand";
import { type LongDemand, longDemandOf } from "./long-demand";
import { boundsOf } from "./schedules";
import { type SideCase, WORSE_WEEK } from "./side-case";

/** A table to advise on. */
export interface AdviceSubject {
  table: ReadTable;
  prices: TablePrices;
  /** Its config once it is adopted. */
  entry: StackEntry;
  spec: TableShape;
  /** Of its recorded minutes, from the first. */
  startMs: number;
  minutes: number;
  /** The table's reads and writes, then each index's. */
  sides: SideCase[];
}

function entryOf({ live }: ReadTable): StackEntry {
  if (!live) return { group: "tables", config: { partitionKey: "pk" }, notes: [] };
  const entry = stackEntry(live, "adopt");
  const { adopt, ...config } = entry.config;
  return { ...entry, config };
}

/** The settings that give what the capacity really does. */
function scalingInForce(capacity: SideCapacity, configured: Scaling): Scaling {
  const { mode, units = configured.min, suspended, scheduledMinimums = [] } = capacity;
  const cannotRise = suspended?.out || (mode !== "scaled" && scheduledMinimums.length === 0);
  if (cannotRise) return { ...configured, min: units, max: units, schedules: {} };
  return isHeldAtToday(capacity) ? { ...configured, min: units, schedules: {} } : configured;
}

/** Throws if no config can express the table. */
export function subjectOf(table: ReadTable, { prices, quotas }: RegionFacts): AdviceSubject {
  const entry = entryOf(table);
  const spec = parse<TableShape>(entry.group === "watch" ? watchSchema : tableSchema, entry.config);
  const { history = { startMs: 0, minutes: 0, metrics: [] } } = table;
  const first = firstMinuteOf(history);
  const [startMs, minutes] = [history.startMs + first * MINUTE_MS, history.minutes - first];
  const demands = demandOf(history, Object.keys(spec.indexes)).map((demand) => ({
    ...demand,
    units: demand.units.subarray(first),
    served: demand.served.subarray(first),
  }));
  const longs = longDemandOf(
    minutes > 0 ? table : { ...table, hourly: undefined, dailyUse: [] },
    { startMs, minutes },
    demands,
  );
  const [capacities, holders] = [capacitiesOf(table), capacityHolders(spec)];

  const sides = demands.map((demand, i): SideCase => {
    const { index, side } = demand;
    const capacity = capacities.find((one) => one.index === index && one.side === side) as SideCapacity;
    const configured = holders.find((one) => one.index === index)?.capacity?.[side];
    const scaling = configured && scalingInForce(capacity, configured);
    return {
      ...demand,
      capacity,
      startMs,
      worse: timesOf(demand.units, WORSE_WEEK.times),
      long: longs[i] as LongDemand,
      billed: billedByMinute(capacity),
      quotaUnits: quotas?.table[side] ?? DEFAULT_QUOTAS.tableUnits,
      configured,
      inForce: scaling && { scaling, bounds: boundsOf(scaling, startMs, Math.max(1, minutes)) },
    };
  });
  return { table, prices, entry, spec, startMs, minutes, sides };
}
