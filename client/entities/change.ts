import type { EntryOf, ListName, PartName } from "./layout";

type Amounts<Part> = { [Field in keyof Part as NonNullable<Part[Field]> extends number ? Field : never]?: number };

/** A change to some fields of a part that exists. */
export interface PartUpdate<Part = Record<string, unknown>> {
  set?: Partial<Part>;
  /** Amounts to add, or with a minus sign to take away. A field that is absent starts from 0. */
  add?: Amounts<Part>;
  remove?: readonly (keyof Part & string)[];
  /** Only if these fields have these values. Undefined expects the field to be absent. */
  expect?: Partial<Part>;
  /** Only if these fields are at least these amounts beforehand. */
  atLeast?: Amounts<Part>;
}

type PartChange<Name, Part> =
  | { op: "put"; part: Name; value: Part }
  | ({ op: "update"; part: Name } & PartUpdate<Part>)
  | { op: "delete"; part: Name };

type ListChange<Name, Entry> =
  { op: "append" | "replace"; list: Name; entry: Entry } | { op: "remove"; list: Name; entry: Partial<Entry> };

/** One step of an atomic change. */
export type EntityChange<Entity> =
  | { [Name in PartName<Entity>]: PartChange<Name, NonNullable<Entity[Name]>> }[PartName<Entity>]
  | { [Name in ListName<Entity>]: ListChange<Name, EntryOf<Entity, Name>> }[ListName<Entity>];

export type AnyChange = PartChange<string, Record<string, unknown>> | ListChange<string, object>;
