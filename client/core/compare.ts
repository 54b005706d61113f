import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import type { RawItem } from "./decode";
import { canonicalNumber, compareNumbers } from "./numbers";

function sameMembers<T>(a: T[], b: T[] | undefined, text: (member: T) => string): boolean {
  const members = new Set(b?.map(text));
  return a.length === members.size && a.every((member) => members.has(text(member)));
}

/** Equal as DynamoDB sees it: it respells numbers, and keeps no order in a map or a set. */
export function sameValue(a: AttributeValue | undefined, b: AttributeValue | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.S !== undefined) return a.S === b.S;
  if (a.N !== undefined) return a.N === b.N || (b.N !== undefined && canonicalNumber(a.N) === canonicalNumber(b.N));
  if (a.M) return b.M !== undefined && differingNames(a.M, b.M).length === 0;
  if (a.L) return a.L.length === b.L?.length && a.L.every((member, i) => sameValue(member, b.L?.[i]));
  if (a.B) return b.B !== undefined && Buffer.compare(a.B, b.B) === 0;
  if (a.SS) return sameMembers(a.SS, b.SS, String);
  if (a.NS) return sameMembers(a.NS, b.NS, canonicalNumber);
  if (a.BS) return sameMembers(a.BS, b.BS, (bytes) => Buffer.from(bytes).toString("base64"));
  return a.BOOL === b.BOOL && a.NULL === b.NULL;
}

export function differingNames(a: RawItem, b: RawItem): string[] {
  const changed = Object.keys(a).filter((name) => !Object.hasOwn(b, name) || !sameValue(a[name], b[name]));
  return changed.concat(Object.keys(b).filter((name) => !Object.hasOwn(a, name)));
}

export function sameItem(a: RawItem | undefined, b: RawItem | undefined): boolean {
  return a && b ? differingNames(a, b).length === 0 : a === b;
}

/** DynamoDB's order of two numbers, strings or binary values. NaN, which fails every test, for any other pair. */
export function compareValues(a: AttributeValue | undefined, b: AttributeValue | undefined): number {
  if (a?.N !== undefined && b?.N !== undefined) return compareNumbers(a.N, b.N);
  if (a?.S !== undefined && b?.S !== undefined) return Buffer.compare(Buffer.from(a.S), Buffer.from(b.S));
  return a?.B && b?.B ? Buffer.compare(a.B, b.B) : Number.NaN;
}
