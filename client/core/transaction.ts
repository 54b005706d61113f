import type { TransactWriteItem } from "@aws-sdk/client-dynamodb";
import { ConflictError, type ConflictReason, InvalidInputError } from "./errors";
import { conflictOf, type Operation, PLANNING_ATTEMPTS, type Seen } from "./operations";
import { type CallOptions, checkOptions, listOf } from "./options";
import type { DynamoClient } from "./send";
import { memberOf, transactOnce } from "./write-once";

export const MAX_TRANSACTION_ITEMS = 100;

const operations = new WeakMap<TransactWriteItem, Operation>();

/** The operation as the SDK takes it. `transact` knows it again, and so can say why it was refused. */
export function memberFor(operation: Operation): TransactWriteItem {
  const member = memberOf(operation.write());
  operations.set(member, operation);
  return member;
}

/** Applies all of the steps or none. Gives the first that was refused, if any was. */
export async function runTransaction(
  { client, signal }: { client: DynamoClient; signal?: AbortSignal },
  steps: readonly (Operation | TransactWriteItem)[],
  known: readonly (Seen | undefined)[] = [],
): Promise<{ position: number; refusal: ConflictReason } | undefined> {
  const seen = [...known];
  let position = 0;
  for (let attempt = 0; attempt < PLANNING_ATTEMPTS; attempt++) {
    const refused = await transactOnce(
      client,
      steps.map((step, i) => ("write" in step ? step.write(seen[i]) : step)),
      signal,
    );
    if (refused.size === 0) return undefined;
    for (const [i, item] of refused) {
      const step = steps[i] as Operation | TransactWriteItem;
      const refusal = "write" in step ? step.refusal(item) : "condition";
      if (refusal) return { position: i, refusal };
      seen[i] = { item };
      position = i;
    }
  }
  return { position, refusal: "contention" };
}

/**
 * Applies up to 100 members, on any tables, all or none and at most once. A member is from a collection's
 * `transaction`, or is any `TransactWriteItem`. A refusal is a `ConflictError` whose `member` is its position.
 *
 * @example
 * await transact(client, [progress.transaction.delete("kim", "s01e04"), finished.transaction.put("kim", entry)]);
 */
export async function transact(
  client: DynamoClient,
  members: Iterable<TransactWriteItem>,
  options: CallOptions = {},
): Promise<void> {
  checkOptions(options, ["signal"]);
  const steps = listOf(members, "members").map((member) => operations.get(member) ?? member);
  if (steps.length > MAX_TRANSACTION_ITEMS) {
    throw new InvalidInputError(
      "members",
      `are ${steps.length}, and a transaction takes ${MAX_TRANSACTION_ITEMS}. Split them.`,
    );
  }
  const refused = steps.length > 0 && (await runTransaction({ client, signal: options.signal }, steps));
  if (!refused) return;
  const { position, refusal } = refused;
  const step = steps[position] as Operation | TransactWriteItem;
  if ("write" in step) throw conflictOf(step, refusal, position);
  throw new ConflictError(`The condition of members[${position}] failed.`, refusal, position);
}
