import type * as pulumi from "@pulumi/pulumi";
import type * as z from "zod";
import type { MigrationAlarmArgs } from "../../alarms/migration";
import { migrationAlarmSettings } from "../../config/alarm-settings";
import { field, inputText, section, shorthandFor, text, whole } from "../../config/fields";
import { paceFields } from "../../config/migration";
import { type Problem, problemIf, withRules } from "../../config/problems";
import { KeptTable } from "../table/kept-table";
import type { Transform } from "../transform";

export interface MigrationArgs {
  /** The table with one item for each profile, from `keeper.table` or `keeper.watch`. */
  from: KeptTable;
  /** If that table has a sort key: its value on a profile's item, such as `"history"`. */
  fromSortKey?: string | number;
  /** The table that is to hold the collection. */
  to: KeptTable;
  /** The file whose default export has `id`, `split` and `join`. It is bundled into the workers with its imports. */
  module: string;
  /** Where exports of the old table are read from. Default: a new bucket, which is emptied and removed with this. */
  exports?: { bucket: pulumi.Input<string>; prefix?: string; kmsKeyArn?: pulumi.Input<string> };
  /** How many Lambda runs work at once. Default: one for each 500 units a second of the greater rate. */
  workers?: number;
  /** On the new table, over all workers. Default: 1,000. */
  writeUnitsPerSecond?: number;
  /** On both tables together, over all workers. Default: 1,000. */
  readUnitsPerSecond?: number;
  alarms?: MigrationAlarmArgs;
  transform?: Transform;
}

/** Each worker books the shared rate on one item, which takes 1,000 writes a second. */
const MAX_WORKERS = 500;

const table = field<KeptTable>("a table from keeper.table or keeper.watch", (value) => value instanceof KeptTable);

const fields = section({
  from: table,
  fromSortKey: field<string | number>("a string or a number", (value) => /string|number/.test(typeof value)).optional(),
  to: table,
  module: text("the path of the module that exports id, split and join"),
  exports: section(
    {
      bucket: inputText("a bucket's name", /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/),
      prefix: text("a key prefix without *, ? or $", /^[^*?$]+$/).optional(),
      kmsKeyArn: inputText("a KMS key's ARN", /^arn:/).optional(),
    },
    shorthandFor("bucket"),
  ).optional(),
  workers: whole(1, MAX_WORKERS).optional(),
  ...paceFields,
  alarms: migrationAlarmSettings.prefault({}),
});

export type MigrationSpec = z.output<typeof fields>;

/** A worker reaches about twice this. More of them would only wait for the rate, and be billed for waiting. */
const UNITS_PER_WORKER = 500;

export function workerCount({ workers, writeUnitsPerSecond, readUnitsPerSecond }: MigrationSpec): number {
  const needed = Math.ceil(Math.max(writeUnitsPerSecond, readUnitsPerSecond) / UNITS_PER_WORKER);
  return workers ?? Math.min(needed, MAX_WORKERS);
}

function tableProblems({ from, to, fromSortKey }: MigrationSpec): Problem[] {
  const [old, current] = [from.setting.spec, to.setting.spec];
  const replicated = "has replicas, and a condition holds in one region only. Migrate first, then add them.";
  const sortKeyType = old.sortKey?.type;
  return [
    ...problemIf(from === to, ["to"], "is the same table as from. Give a second one."),
    ...problemIf(
      current.sortKey?.type !== "string",
      ["to"],
      "has no string sort key, which a collection needs. Add one.",
    ),
    ...problemIf(
      old.partitionKey.type !== current.partitionKey.type,
      ["to"],
      `has a ${current.partitionKey.type} partition key, and from a ${old.partitionKey.type} one. Give both the same type.`,
    ),
    ...problemIf(old.replicas.length > 0, ["from"], replicated),
    ...problemIf(current.replicas.length > 0, ["to"], replicated),
    ...problemIf(
      typeof fromSortKey !== (sortKeyType ?? "undefined"),
      ["fromSortKey"],
      sortKeyType
        ? `is not a ${sortKeyType}. Give the value that ${old.sortKey?.name} has on a profile's item.`
        : "is given, and from has no sort key. Leave it out.",
    ),
  ];
}

export const migrationSchema = withRules(fields, (spec, intact) =>
  intact("from") && intact("to") && intact("fromSortKey") ? tableProblems(spec) : [],
);
