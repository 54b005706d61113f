import { onDemandCost, PRICES } from "../../../model/aws/prices";
import type { Undo } from "../../recovery/undo";
import type { ItemChange } from "../../recovery/undo/change";
import type { ChangeTally } from "../../recovery/undo/plan";
import { changeCount, type Origin } from "../../recovery/undo/run-files";

/** The plan as `--json` prints it. */
export interface PlanReport extends Origin, Omit<ChangeTally, "samples" | "commonNames"> {
  table: string;
  region: string;
  folder: string;
  /** In DynamoDB JSON, with binary as base64. */
  samples: ItemChange[];
  /** Of the changes to undo, those that no earlier run has finished. */
  remaining: number;
  /** Of those, the ones whose write an earlier run sent and could not confirm. */
  unconfirmed: number;
  writeRate: number;
  /** How long the remaining writes take at that rate. */
  seconds: number;
  /** In US dollars, at on-demand list prices. */
  cost: { export: number; repair: number };
}

export interface ResultReport {
  finished: boolean;
  undone: number;
  /** Of those, the deletes whose answer was lost, so that what they removed could not be checked. */
  unseenDeletes: number;
  alreadyUndone: number;
  conflicts: number;
  unconfirmed: number;
  remaining: number;
  conflictsFile: string;
}

export function resultReport({ journal, files }: Undo): ResultReport {
  const { waiting, sent, unconfirmed, removed, undone, shown, unseen, already, conflict } = journal.counts();
  const remaining = waiting + sent + unconfirmed + removed;
  return {
    finished: remaining === 0,
    undone: undone + shown + unseen,
    unseenDeletes: unseen,
    alreadyUndone: already,
    conflicts: conflict,
    unconfirmed: sent + unconfirmed,
    remaining,
    conflictsFile: files.conflicts,
  };
}

export function planReport(undo: Undo, region: string, writeRate: number): PlanReport {
  const { version: _version, table, changesBytes: _bytes, commonNames: _names, samples, ...plan } = undo.plan;
  const { tableClass, replicaRegions } = undo.table;
  const { remaining, unconfirmed } = resultReport(undo);
  const writes = onDemandCost("write", plan.writeUnits * (1 + replicaRegions.length), tableClass);
  return {
    table: table.name,
    region,
    folder: undo.files.folder,
    ...plan,
    samples: samples.map((line) => JSON.parse(line)),
    remaining,
    unconfirmed,
    writeRate,
    seconds: Math.ceil((plan.writeUnits * remaining) / Math.max(1, changeCount(undo.plan)) / writeRate),
    cost: {
      export: (PRICES.exportGb * plan.exportBytes) / 2 ** 30,
      repair: writes + onDemandCost("read", plan.readUnits, tableClass),
    },
  };
}
