import { isExpired } from "../../../client/core/expiry";
import { wireJson } from "../../../migration/export/wire-json";
import { itemBytes, readUnits } from "../../../model/aws/item-size";
import { attributeOf, type ChangeKind, changeOf, type Images, type ItemChange, isEmpty, kindOf } from "./change";
import { LineFile } from "./line-file";
import { type TableToRepair, writeUnitsOf } from "./live-table";
import { narrow, passesFilter, type Selection } from "./selection";
import { clientReason, type SkipReason, withoutWriteIds, wouldExpire } from "./unsafe-changes";

/** In how many changed items the window added, changed and removed an attribute. */
export interface AttributeCounts {
  name: string;
  added: number;
  changed: number;
  removed: number;
}

/** What reading the window's changes found. */
export interface ChangeTally {
  /** The changes to undo. */
  counts: Record<ChangeKind, number>;
  /** The most often changed first. */
  attributes: AttributeCounts[];
  /** The first few of each kind, as lines of the file of changes. */
  samples: string[];
  notSelected: number;
  skipped: Record<SkipReason, number>;
  /** Changed items that the window gave a TTL which has passed. DynamoDB may have deleted them since. */
  expiring: number;
  /** In one region, with indexes. */
  writeUnits: number;
  readUnits: number;
  /** The attribute names that most of the window's items have. */
  commonNames: string[];
}

const SAMPLES_OF_A_KIND = 3;
/** Some tables make a name for each item, such as a date or an id. */
const MOST_NAMES = 1000;
const COMMON_NAMES = 60;

class Counter {
  readonly tally: ChangeTally = {
    counts: { added: 0, changed: 0, deleted: 0 },
    attributes: [],
    samples: [],
    notSelected: 0,
    skipped: { expired: 0, pattern: 0, migration: 0 },
    expiring: 0,
    writeUnits: 0,
    readUnits: 0,
    commonNames: [],
  };
  private readonly attributes = new Map<string, AttributeCounts>();
  private readonly itemsByName = new Map<string, number>();

  constructor(
    private readonly table: TableToRepair,
    private readonly nowMs: number,
  ) {}

  seeNames({ before, after }: Images): void {
    for (const name of [...Object.keys(before ?? {}), ...Object.keys(after ?? {})]) {
      const items = this.itemsByName.get(name) ?? 0;
      if (items > 0 || this.itemsByName.size < MOST_NAMES) this.itemsByName.set(name, items + 1);
    }
  }

  count(change: ItemChange, line: string): void {
    const { tally, table } = this;
    const { before, after } = change;
    const kind = kindOf(change);
    if (++tally.counts[kind] <= SAMPLES_OF_A_KIND) tally.samples.push(line);
    tally.writeUnits += writeUnitsOf(table, change);
    if (kind === "added") tally.readUnits += readUnits(itemBytes(after ?? {}), "strong");
    for (const name of change.attributes) {
      if (name === table.ttlAttribute && isExpired(attributeOf(after, name), this.nowMs)) tally.expiring++;
      const counts = this.attributes.get(name) ?? { name, added: 0, changed: 0, removed: 0 };
      if (this.attributes.size < MOST_NAMES) this.attributes.set(name, counts);
      if (!attributeOf(before, name)) counts.added++;
      else if (attributeOf(after, name)) counts.changed++;
      else counts.removed++;
    }
  }

  finish(): ChangeTally {
    const items = ({ added, changed, removed }: AttributeCounts): number => added + changed + removed;
    const byUse = [...this.itemsByName].sort(([, a], [, b]) => b - a);
    return {
      ...this.tally,
      attributes: [...this.attributes.values()].sort((a, b) => items(b) - items(a)),
      commonNames: byUse.slice(0, COMMON_NAMES).map(([name]) => name),
    };
  }
}

export interface Planning {
  table: TableToRepair;
  selection: Selection;
  /** Where the changes to undo go, and those that are not safe. */
  files: { changes: string; skipped: string };
  /** An earlier undo wrote these changes itself, after it had judged the client's records. */
  isTakeBack: boolean;
  nowMs: number;
}

/** Decides on each item, and writes the changes to undo to a file. That file, and nothing else, is then carried out. */
export async function planChanges(items: AsyncIterable<Images>, planning: Planning): Promise<ChangeTally> {
  const { table, selection, files, isTakeBack, nowMs } = planning;
  const counter = new Counter(table, nowMs);
  const changes = new LineFile(files.changes);
  const skipped = new LineFile(files.skipped);
  try {
    for await (const images of items) {
      counter.seeNames(images);
      const whole = withoutWriteIds(changeOf(images));
      if (isEmpty(whole)) continue;
      const change = narrow(whole, selection, table);
      if (!change || (selection.filter && !(await passesFilter(change, selection.filter)))) {
        counter.tally.notSelected++;
        continue;
      }
      let reason = isTakeBack ? undefined : clientReason(whole, table);
      if (wouldExpire(change, table, nowMs)) reason = "expired";
      if (reason) {
        counter.tally.skipped[reason]++;
        skipped.write(wireJson({ reason, ...change }));
        continue;
      }
      const line = wireJson(change);
      counter.count(change, line);
      changes.write(line);
    }
  } finally {
    changes.close(true);
    skipped.close();
  }
  return counter.finish();
}
