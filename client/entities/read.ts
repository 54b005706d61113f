import { TransactGetItemsCommand } from "@aws-sdk/client-dynamodb";
import type { RawItem } from "../core/decode";
import { InvalidInputError, quote } from "../core/errors";
import { listOf } from "../core/options";
import { AFTER_LISTS } from "./layout";
import type { Entity } from "./plan";
import { throughClashes } from "./write";

/**
 * How several parts are read. "snapshot" never shows half of an atomic change, at four times the read units of
 * "eventual". "strong" sees every finished write, at twice.
 */
export type Consistency = "snapshot" | "strong" | "eventual";

function checked(consistency: Consistency): Consistency {
  if (["snapshot", "strong", "eventual"].includes(consistency)) return consistency;
  throw new InvalidInputError("consistency", `is ${quote(consistency)}. Use snapshot, strong or eventual.`);
}

async function readRecords(
  { table }: Entity,
  keys: RawItem[],
  consistency: Consistency,
): Promise<(RawItem | undefined)[]> {
  if (checked(consistency) !== "snapshot" || keys.length <= 1) return table.getMany(keys, consistency !== "eventual");
  const TransactItems = keys.map((Key) => ({ Get: { TableName: table.table, Key } }));
  const { Responses = [] } = await throughClashes(() =>
    table.client.send(new TransactGetItemsCommand({ TransactItems })),
  );
  return Responses.map((response) => response?.Item);
}

function byName({ table }: Entity, names: readonly string[], records: (RawItem | undefined)[]): Record<string, object> {
  return Object.fromEntries(
    names.flatMap((name, i) => {
      const record = records[i];
      return table.isLive(record) ? [[name, table.decodeFields<object>(record)] as const] : [];
    }),
  );
}

export async function readParts(
  entity: Entity,
  parts: readonly string[],
  consistency: Consistency,
): Promise<Record<string, object>> {
  const names = [...new Set(listOf(parts, "parts"))];
  const keys = names.map((part) => entity.table.key(entity.partition, entity.layout.partKey(part)));
  return byName(entity, names, await readRecords(entity, keys, consistency));
}

export async function readWhole(entity: Entity, consistency: Consistency): Promise<Record<string, object> | undefined> {
  const { table, layout, partition } = entity;
  const isSnapshot = checked(consistency) === "snapshot" && layout.parts.length > 1;
  const range = { consistent: consistency !== "eventual", ...(isSnapshot && { to: AFTER_LISTS }) };
  const [records, snapshot] = await Promise.all([
    isSnapshot && layout.lists.length === 0 ? [] : table.all(partition, range),
    isSnapshot ? readParts(entity, layout.parts, consistency) : undefined,
  ]);
  const bySortKey = new Map(records.map((record) => [table.sortKeyOf(record), record]));
  const whole =
    snapshot ??
    byName(
      entity,
      layout.parts,
      layout.parts.map((part) => bySortKey.get(layout.partKey(part))),
    );
  let isEmpty = Object.keys(whole).length === 0;
  for (const { name, range, count } of layout.lists) {
    const entries = records.filter((record) => table.sortKeyOf(record).startsWith(range.from) && table.isLive(record));
    whole[name] = entries.map((entry) => table.decodeFields(entry));
    isEmpty &&= entries.length === 0;
    // No transaction covers a Query, so an append may fall between the two reads. The entries in hand decide.
    if (count && whole[count.part]) whole[count.part] = { ...whole[count.part], [count.field]: entries.length };
  }
  return isEmpty ? undefined : whole;
}
