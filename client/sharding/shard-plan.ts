import { hashOf } from "../collection/sort-key";
import { SEPARATOR, segment } from "../patterns/key-format";

/** How one writer spreads a key. A key keeps a record of each plan that it was ever written with. */
export interface ShardPlan {
  shards: number;
  /** The field whose value picks the shard, as a key segment. Undefined: at random. */
  by?: string;
}

export function planSortKey({ shards, by }: ShardPlan): string {
  return by === undefined ? String(shards) : shards + SEPARATOR + by;
}

export function planOf(sortKey: string): ShardPlan {
  const [shards, by] = sortKey.split(SEPARATOR);
  return { shards: Number(shards), by };
}

export function shardOf(value: unknown, field: string, shards: number): number {
  return hashOf(segment(value, field)) % shards;
}

export function everyShard(plans: readonly ShardPlan[]): number[] {
  return Array.from({ length: Math.max(0, ...plans.map(({ shards }) => shards)) }, (_, shard) => shard);
}

/** The shards that can hold an item: one for each plan by `field`, and all those of any other plan. */
export function possibleShards(plans: readonly ShardPlan[], item: Record<string, unknown>, field?: string): number[] {
  const shards = plans.flatMap((plan) =>
    field !== undefined && plan.by === segment(field, "shardBy")
      ? [shardOf(item[field], field, plan.shards)]
      : everyShard([plan]),
  );
  return [...new Set(shards)];
}
