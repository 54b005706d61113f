import { InvalidInputError, quote } from "../core/errors";
import { checkOptions, objectOption, textOption } from "../core/options";
import { MAX_TRANSACTION_ITEMS } from "../core/transaction";
import { AFTER_SEPARATOR, SEPARATOR, segment, sortKeyFrom } from "../patterns/key-format";
import type { PatternTable, Range } from "../patterns/pattern-table";

/** The properties of an entity that are arrays. */
export type ListName<Entity> = {
  [Name in keyof Entity & string]: NonNullable<Entity[Name]> extends readonly unknown[] ? Name : never;
}[keyof Entity & string];

export type PartName<Entity> = Exclude<keyof Entity & string, ListName<Entity>>;

export type EntryOf<Entity, List extends keyof Entity> =
  NonNullable<Entity[List]> extends readonly (infer Entry)[] ? Entry : never;

/** How one list of an entity is ordered and counted. */
export interface ListDeclaration<Entry = Record<string, unknown>, Part = string> {
  /** The field that orders the entries. Numbers sort as numbers. */
  sortBy: keyof Entry & string;
  /** The field that tells apart entries with the same `sortBy`. Default: `sortBy` alone is unique. */
  id?: keyof Entry & string;
  /** Where the number of entries is kept, in step with every append and removal. Default: nowhere. */
  count?: { part: Part; field: string };
}

export interface List {
  name: string;
  identity: string[];
  count?: { part: string; field: string };
  range: Required<Pick<Range, "from" | "to">>;
}

/** Every entry sorts before this, and every part after it. */
export const AFTER_LISTS = "part";

function unknownName(kind: string, name: unknown, known: Iterable<string>): InvalidInputError {
  return new InvalidInputError(
    kind,
    `is ${quote(name)}, which was not declared. Use one of: ${[...known].join(", ")}.`,
  );
}

/** The declared parts and lists of an entity, and their sort keys. */
export class EntityLayout {
  readonly parts: readonly string[];
  readonly lists: readonly List[];

  constructor(table: PatternTable, parts: readonly string[], lists: object = {}) {
    if (!Array.isArray(parts) || parts.length > MAX_TRANSACTION_ITEMS) {
      throw new InvalidInputError("parts", `is not a list of up to ${MAX_TRANSACTION_ITEMS} names. Give one.`);
    }
    this.parts = [...new Set(parts.map((part) => textOption("parts", part)))];
    const counts = new Set<string>();
    this.lists = Object.entries(lists).map(([name, declared]) => {
      const path = `lists.${name}`;
      const { sortBy, id = sortBy, count } = objectOption<ListDeclaration>(path, declared);
      checkOptions(declared, ["sortBy", "id", "count"]);
      if (parts.includes(name)) throw new InvalidInputError(path, "has the name of a part. Rename one.");
      if (count) {
        const place =
          this.partKey(count.part) + SEPARATOR + table.checkChangeable(textOption(`${path}.count.field`, count.field));
        if (counts.has(place))
          throw new InvalidInputError(`${path}.count`, "is another list's too. Use another field.");
        counts.add(place);
      }
      const identity = [...new Set([textOption(`${path}.sortBy`, sortBy), textOption(`${path}.id`, id)])];
      const prefix = `list${SEPARATOR}${segment(name, path)}`;
      return { name, identity, count, range: { from: prefix + SEPARATOR, to: prefix + AFTER_SEPARATOR } };
    });
  }

  partKey(part: string): string {
    if (!this.parts.includes(part)) throw unknownName("part", part, this.parts);
    return `part${SEPARATOR}${segment(part, "part")}`;
  }

  list(name: string): List {
    const list = this.lists.find((other) => other.name === name);
    if (list) return list;
    throw unknownName(
      "list",
      name,
      this.lists.map((other) => other.name),
    );
  }

  entryKey({ identity, range }: List, entry: object): string {
    return sortKeyFrom(objectOption("entry", entry), identity, range.from);
  }

  /** The fields of a part that hold counts. */
  countFields(part: string): string[] {
    return this.lists.flatMap(({ count }) => (count?.part === part ? [count.field] : []));
  }
}
