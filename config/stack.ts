import type * as z from "zod";
import { defaultTableName, type KeeperIdentity } from "../model/names";
import type { TableSpec, WatchSpec } from "../model/spec";
import { isMap, named, plainNames, section } from "./fields";
import { keeperFields } from "./keeper";
import { type Intact, type Path, type Problem, problemIf, withRules } from "./problems";
import { tableSchema, watchSchema } from "./table";
import { MAX_TAGS } from "./tags";

/** Each table's fallback page names one shared alarm, and AWS lets 150 composites name the same one. */
export const MAX_TABLES = 100;

export const keyNames = { ...plainNames(1, 255), max: MAX_TABLES };

/** The key in a table's default name. DynamoDB cannot rename, so a renamed table keeps the name of its old key. */
export function namingKey(key: string, spec: TableSpec | WatchSpec): string {
  return ("renamedFrom" in spec && spec.renamedFrom) || key;
}

/** The keys and table names that a Keeper has given out. */
export class TableRegistry {
  private readonly keys = new Set<string>();
  private readonly formerKeys = new Set<string>();
  private readonly keyOfName = new Map<string, string>();

  constructor(
    private readonly stack: Omit<KeeperIdentity, "name">,
    private readonly keeperTags: object,
  ) {}

  /** Adds a table, and tells what is wrong with it beside the others. */
  register(key: string, spec: TableSpec | WatchSpec, path: Path): Problem[] {
    const name = spec.tableName ?? defaultTableName(this.stack, namingKey(key, spec));
    const twin = typeof name === "string" ? this.keyOfName.get(name) : undefined;
    const tagCount = Object.keys({ ...this.keeperTags, ...("tags" in spec && spec.tags) }).length;
    const formerKey = namingKey(key, spec);
    const problems = [
      ...problemIf(this.keys.has(key), path, "is the key of another table. Give each table its own."),
      ...problemIf(
        this.formerKeys.has(key) || (formerKey !== key && (this.keys.has(formerKey) || this.formerKeys.has(formerKey))),
        path,
        "shares a key with another table through renamedFrom. Until that is removed, the old key stays taken.",
      ),
      ...problemIf(
        this.keys.size === MAX_TABLES,
        path,
        `is past the limit of ${MAX_TABLES} tables for one Keeper. Give the rest to another Keeper or stack.`,
      ),
      ...problemIf(twin && twin !== key, path, `names the same table as "${twin}" (${name}). Keep one.`),
      ...problemIf(
        typeof name === "string" && name.length > 255,
        path,
        "makes a name of over 255 characters as {project}-{stack}-{key}. Shorten the key, or give a tableName.",
      ),
      ...problemIf(tagCount > MAX_TAGS, [...path, "tags"], `make ${tagCount} with the Keeper's. Keep to ${MAX_TAGS}.`),
    ];
    this.keys.add(key);
    if (formerKey !== key) this.formerKeys.add(formerKey);
    if (typeof name === "string") this.keyOfName.set(name, key);
    return problems;
  }
}

const stackConfig = section({
  ...keeperFields,
  tables: named("table", keyNames, tableSchema).default({}),
  watch: named("table", keyNames, watchSchema).default({}),
});

export type StackSpec = z.output<typeof stackConfig>;

/** Everything under `tablekeeper:` in a stack's config. */
export function stackSchema(stack: Omit<KeeperIdentity, "name">): z.ZodType<StackSpec> {
  return withRules(stackConfig, (spec: StackSpec, intact: Intact) => {
    const registry = new TableRegistry(stack, intact("tags") ? spec.tags : {});
    const groups = (["tables", "watch"] as const).map((group) => ({
      group,
      entries: isMap(spec[group]) ? Object.entries(spec[group]) : [],
    }));
    return [
      ...problemIf(
        intact("tables") && intact("watch") && groups.every(({ entries }) => entries.length === 0),
        ["tables"],
        'is missing. Add a table under "tablekeeper:tables", such as "orders: { partitionKey: id }".',
      ),
      ...groups.flatMap(({ group, entries }) =>
        entries
          .filter(([key]) => intact(group, key, "tableName") && intact(group, key, "tags"))
          .flatMap(([key, table]) => registry.register(key, table, [group, key])),
      ),
    ];
  });
}
