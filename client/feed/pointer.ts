import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import type { RawItem } from "../core/decode";
import type { PatternTable } from "../patterns/pattern-table";
import { COMMITTED_AT, headKey, VERSION } from "../versions/claims";

export const INPUTS = "_tk_inputs";
export const PREVIOUS_INPUTS = "_tk_previous_inputs";

/** When each reconfiguration of the last hour started: milliseconds, joined by commas. */
export const STARTS = "_tk_starts";

export interface Pointer {
  /** Undefined until the first version is committed. */
  version?: string;
  committedAtMs: number;
  inputs: string[];
  previousInputs?: string[];
  startsMs: number[];
  item: RawItem;
}

const texts = (list: AttributeValue | undefined): string[] | undefined => list?.L?.map(({ S }) => S as string);

export function textList(values: readonly string[]): AttributeValue {
  return { L: values.map((S) => ({ S })) };
}

export async function readPointer(table: PatternTable, owner: string): Promise<Pointer> {
  const item = (await table.get(headKey(table, owner), true)) ?? {};
  return {
    version: item[VERSION]?.S,
    committedAtMs: Number(item[COMMITTED_AT]?.N ?? 0),
    inputs: texts(item[INPUTS]) ?? [],
    previousInputs: texts(item[PREVIOUS_INPUTS]),
    startsMs: item[STARTS]?.S?.split(",").map(Number) ?? [],
    item,
  };
}
