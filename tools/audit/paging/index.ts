import { within } from "../../../config/problems";
import type { PlannedTable } from "../../plan/stack/planned-table";
import type { TimelineEntry } from "../../simulator/recording";
import type { ReadTable } from "../account";
import type { TableDescriptions } from "../describe/observe";
import { tableConfig } from "../describe/table-config";
import type { AuditFinding, Paging, ReplayedPage } from "../report";
import { plannedTableOf } from "../stack";
import { badMinutesOf, homeAlarms } from "./bad-minutes";
import { fittedAlarms } from "./fitted-thresholds";
import { slowCallFindings, withIncidents } from "./incidents";
import { replayHistory } from "./replay";

export const MOST_ENTRIES = 500;
/** The last is the first to be cut from a timeline that is too long. */
const ENTRY_TYPES: TimelineEntry["type"][] = ["page", "update", "recovery", "ticket", "alarm"];

/** The table as a Keeper would watch it, with these `alarms` settings. */
export function watchedTable({ name, region }: ReadTable, live: TableDescriptions, alarms?: object): PlannedTable {
  return within(`${name} cannot be watched, so its pages cannot be replayed`, () => {
    const config = { ...tableConfig(live, "watch").config, alarms };
    return plannedTableOf({ key: name, region, config, mode: "watch", monitoring: "full" });
  });
}

export function pagesIn(timeline: TimelineEntry[]): ReplayedPage[] {
  return timeline.flatMap((entry) =>
    entry.type === "page" ? { atMs: entry.atMs, subject: entry.text, body: entry.body } : [],
  );
}

function bounded(timeline: TimelineEntry[]): TimelineEntry[] {
  const ranked = ENTRY_TYPES.flatMap((wanted) => timeline.filter(({ type }) => type === wanted).reverse());
  const kept = new Set(ranked.slice(0, MOST_ENTRIES));
  return timeline.filter((entry) => kept.has(entry));
}

function notesOn({ context: { spec, region } }: PlannedTable, leftOut: number): string[] {
  const notes = {
    [`Only the pages of ${region} are counted, and not those of the table's replicas.`]: spec.replicas.length > 0,
    "Pages for changes that did not reach Kinesis are not counted, since those metrics were not read.": spec.kinesis,
    [`The timeline leaves out ${leftOut} older entries: changes of alarms first, and pages last.`]: leftOut > 0,
  };
  return Object.entries(notes).flatMap(([note, applies]) => (applies ? note : []));
}

/**
 * The pages that a Keeper would have sent, had it watched the table through its history, and what led to them.
 * Throws for a table that lacks its description or its metrics, or that no config can express.
 */
export async function pagingOf(
  table: ReadTable,
): Promise<{ paging: Paging; timeline: TimelineEntry[]; notes: string[]; findings: AuditFinding[] }> {
  const { name, live, history } = table;
  if (!live || !history) {
    throw new Error(`The pages of ${name} cannot be replayed without its ${live ? "metrics" : "description"}.`);
  }
  const planned = watchedTable(table, live);
  const { refused, slow } = badMinutesOf(planned, history);
  const replayed = await replayHistory(planned, { live, history }, [...refused, ...slow]);
  const paging: Paging = { byDefault: withIncidents(pagesIn(replayed.timeline), history, [...refused, ...slow]) };

  const alarms = fittedAlarms(history, homeAlarms(planned));
  if (alarms) {
    const fitted = watchedTable(table, live, alarms);
    const fittedSlow = badMinutesOf(fitted, history).slow;
    // Only latency thresholds are fitted, so they change no page unless a minute is slow under one of the two.
    const mayDiffer = slow.length + fittedSlow.length > 0;
    const { timeline } = mayDiffer
      ? await replayHistory(fitted, { live, history }, [...refused, ...fittedSlow])
      : replayed;
    paging.fitted = { alarms, pages: withIncidents(pagesIn(timeline), history, [...refused, ...fittedSlow]) };
  }
  const timeline = bounded(replayed.timeline);
  const notes = notesOn(planned, replayed.timeline.length - timeline.length);
  return { paging, timeline, notes, findings: slowCallFindings(paging, history, refused) };
}
