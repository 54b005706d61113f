import type { KeySpec, KeyType, Projection, TableShape } from "./spec";

export const TYPE_CODES = { string: "S", number: "N", binary: "B" } as const satisfies Record<KeyType, string>;

/** "new-and-old-images" as AWS spells it: NEW_AND_OLD_IMAGES. */
export function constantCase(word: string): string {
  return word.toUpperCase().replaceAll("-", "_");
}

export function tableClassCode({ tableClass }: TableShape): string {
  return tableClass === "standard" ? "STANDARD" : "STANDARD_INFREQUENT_ACCESS";
}

/** Replication runs on the stream, so replicas turn it on. */
export function streamViewCode({ stream, replicas }: TableShape): string | undefined {
  const view = stream?.view ?? (replicas.length > 0 ? "new-and-old-images" : undefined);
  return view && constantCase(view);
}

export function projectionCode(projection: Projection): { projectionType: string; nonKeyAttributes?: string[] } {
  if (Array.isArray(projection)) return { projectionType: "INCLUDE", nonKeyAttributes: projection };
  return { projectionType: projection === "all" ? "ALL" : "KEYS_ONLY" };
}

export function projectionOf(type: string | undefined, attributes: string[] = []): Projection {
  if (type === "INCLUDE") return attributes;
  return type === "ALL" ? "all" : "keys";
}

export function keyOf(name: string, code: string | undefined): KeySpec {
  return { name, type: (["number", "binary"] as const).find((type) => TYPE_CODES[type] === code) ?? "string" };
}
