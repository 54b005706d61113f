import type { TableContext } from "../model/context";

/** `derive`, run once for each table. A config record decodes to the same object until a deploy changes it. */
export function perTable<T extends object>(derive: (table: TableContext) => T): (table: TableContext) => T {
  const known = new WeakMap<TableContext, T>();
  return (table) => {
    const derived = known.get(table) ?? derive(table);
    known.set(table, derived);
    return derived;
  };
}
