import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { decodeItem } from "../../../client/core/decode";
import { wireJson } from "../../../migration/export/wire-json";
import { type ChangeKind, type ItemChange, kindOf } from "./change";
import type { TableToRepair } from "./live-table";

/** What the user's function is given, with values as the client reads them. */
export interface PlainChange {
  kind: ChangeKind;
  key: Record<string, unknown>;
  before?: Record<string, unknown>;
  after?: Record<string, unknown>;
  attributes: string[];
}

/** Which of the window's changes to undo. A change must pass each part that is given, by any of that part's values. */
export interface Selection {
  kinds?: ChangeKind[];
  attributes?: string[];
  keyPrefixes?: string[];
  sortKeyPrefixes?: string[];
  filter?: { file: string; source: string; selects: (change: PlainChange) => unknown };
}

const BASE64 = /^[\w+/-]+={0,2}$/;

function checkPrefixes(flag: string, prefixes: string[] | undefined, table: TableToRepair, keyName?: string): void {
  if (!prefixes) return;
  if (keyName === undefined) throw new Error(`${table.name} has no sort key. Leave ${flag} out.`);
  const type = table.keyTypes.get(keyName);
  if (type === "N") throw new Error(`${keyName} is a number, which has no prefix. Use --filter in place of ${flag}.`);
  if (type === "B" && !prefixes.every((prefix) => BASE64.test(prefix) && prefix.length > 1)) {
    throw new Error(`${keyName} is binary. Give ${flag} its first bytes in base64.`);
  }
}

export function checkSelection(
  { kinds, attributes, keyPrefixes, sortKeyPrefixes }: Selection,
  table: TableToRepair,
): void {
  checkPrefixes("--key-prefix", keyPrefixes, table, table.keyNames[0]);
  checkPrefixes("--sort-key-prefix", sortKeyPrefixes, table, table.keyNames[1]);
  if (attributes && kinds?.some((kind) => kind !== "changed")) {
    throw new Error("--attribute applies to changed items only. Undo added or deleted items in a run of their own.");
  }
  for (const name of attributes ?? []) {
    if (table.keyNames.includes(name)) throw new Error(`${name} is a key, which never changes. Use --key-prefix.`);
    if (name.startsWith("_tk_")) throw new Error(`${name} is the client's own, and cannot be put back alone.`);
  }
}

function startsWith({ S, B = new Uint8Array() }: AttributeValue, prefix: string): boolean {
  if (S !== undefined) return S.startsWith(prefix);
  const bytes = Buffer.from(prefix, "base64");
  return bytes.equals(B.subarray(0, bytes.length));
}

/** The part of a change that the flags select, if any. */
export function narrow(change: ItemChange, selection: Selection, { keyNames }: TableToRepair): ItemChange | undefined {
  const { kinds, attributes, keyPrefixes, sortKeyPrefixes } = selection;
  if (kinds && !kinds.includes(kindOf(change))) return undefined;
  for (const [i, prefixes] of [keyPrefixes, sortKeyPrefixes].entries()) {
    if (prefixes && !prefixes.some((one) => startsWith(change.key[keyNames[i] as string] as AttributeValue, one))) {
      return undefined;
    }
  }
  if (!attributes) return change;
  const selected = change.attributes.filter((name) => attributes.includes(name));
  return selected.length > 0 ? { ...change, attributes: selected } : undefined;
}

/** Asks the user's function. Only true or false will do: a forgotten `return` must not pass for an answer. */
export async function passesFilter(change: ItemChange, filter: NonNullable<Selection["filter"]>): Promise<boolean> {
  const { key, before, after, attributes } = change;
  const failure = (problem: string): string => `${filter.file} ${problem} for the item ${wireJson(key)}`;
  let answer: unknown;
  try {
    answer = await filter.selects({
      kind: kindOf(change),
      key: decodeItem(key),
      before: before && decodeItem(before),
      after: after && decodeItem(after),
      attributes: [...attributes],
    });
  } catch (cause) {
    const advice = "An added item has no `before`, and a deleted one no `after`.";
    throw new Error(`${failure(`threw "${cause}"`)}. ${advice}`, { cause });
  }
  if (typeof answer === "boolean") return answer;
  throw new Error(`${failure(`returned ${answer === null ? "null" : typeof answer}`)}. Return true or false.`);
}
