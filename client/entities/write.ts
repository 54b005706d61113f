import { type TransactWriteItem, TransactWriteItemsCommand } from "@aws-sdk/client-dynamodb";
import { backOff } from "exponential-backoff";
import type { RawItem } from "../core/decode";
import { type Clause, expressions } from "../core/expression";
import type { PatternTable } from "../patterns/pattern-table";

/** One record's share of a change: a put if it has `item`, an update if it has `update`, and otherwise a delete. */
export interface Write {
  key: RawItem;
  item?: RawItem;
  update?: Clause;
  condition?: Clause;
  /** What a failed condition means. Undefined if it only means that a count has moved since it was read. */
  refusal?: string;
}

export type WritesResult = { failed: Write; updated?: undefined } | { failed?: undefined; updated?: RawItem };

const PASSING_REASONS = ["TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"];

function reasonsOf(error: unknown): (string | undefined)[] {
  return (error as { CancellationReasons?: { Code?: string }[] }).CancellationReasons?.map(({ Code }) => Code) ?? [];
}

/** The SDK retries neither a clash with another transaction nor a throttle that comes as a cancellation. */
export function throughClashes<T>(send: () => Promise<T>): Promise<T> {
  const retry = (error: Error): boolean =>
    error.name === "TransactionConflictException" ||
    reasonsOf(error).some((reason) => PASSING_REASONS.includes(reason ?? ""));
  return backOff(send, { startingDelay: 20, maxDelay: 500, jitter: "full", numOfAttempts: 8, retry });
}

function transactItem(TableName: string, { key, item, update, condition }: Write): TransactWriteItem {
  const guard = { TableName, ...expressions({ ConditionExpression: condition }) };
  if (item) return { Put: { ...guard, Item: item } };
  if (!update) return { Delete: { ...guard, Key: key } };
  return {
    Update: { TableName, Key: key, ...expressions({ UpdateExpression: update, ConditionExpression: condition }) },
  };
}

/** A lone write goes without a transaction, at half the cost. */
async function sendOne(table: PatternTable, write: Write): Promise<WritesResult> {
  const { key, item, update, condition } = write;
  if (update) {
    const updated = await table.update(key, update, condition, "ALL_NEW");
    return updated ? { updated } : { failed: write };
  }
  return (await (item ? table.put(item, condition) : table.delete(key, condition))) ? {} : { failed: write };
}

/** Makes all of the writes or none. */
export function sendWrites(table: PatternTable, writes: readonly Write[]): Promise<WritesResult> {
  const [first] = writes;
  return throughClashes(async () => {
    if (writes.length <= 1) return first ? sendOne(table, first) : {};
    try {
      const TransactItems = writes.map((write) => transactItem(table.table, write));
      await table.client.send(new TransactWriteItemsCommand({ TransactItems }));
      return {};
    } catch (error) {
      const failed = writes[reasonsOf(error).indexOf("ConditionalCheckFailed")];
      if (failed) return { failed };
      throw error;
    }
  });
}
