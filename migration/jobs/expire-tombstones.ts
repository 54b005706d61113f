import { DeleteItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { DELETED_AT_ATTRIBUTE, REVISION_ATTRIBUTE } from "../../client/collection/layout";
import type { RawItem } from "../../client/core/decode";
import { isFailedCondition } from "../../client/core/errors";
import { DELETED_ATTRIBUTE } from "../../client/core/expiry";
import { keyOf } from "../../client/core/keys";
import type { SourceItem } from "../source";
import { count, type JobContext, type PartJob, type Task } from "./job";

/** A day more covers a write from before the cut-over that was held up far beyond its deadline. */
const GRACE_SECONDS = 86_400;

/** After the cut-over, gives each tombstone a TTL, or deletes it if the table has no TTL. */
export function expireTombstones(context: JobContext): PartJob {
  const { client, pair, nowMs } = context.worker;
  const { table, ttl } = pair.definition.to;
  const stillTombstone = {
    TableName: table,
    ConditionExpression: "attribute_exists(#deleted) AND attribute_exists(#revision)",
    ExpressionAttributeNames: { "#deleted": DELETED_ATTRIBUTE, "#revision": REVISION_ATTRIBUTE },
  };

  async function retire(item: RawItem): Promise<void> {
    const expiry = { N: String(Math.ceil(nowMs() / 1000) + GRACE_SECONDS) };
    try {
      await (ttl === undefined
        ? client.send(new DeleteItemCommand({ ...stillTombstone, Key: keyOf(item, pair.layout.keyNames) }))
        : client.send(new PutItemCommand({ ...stillTombstone, Item: { ...item, [ttl]: expiry } })));
      count(context, { swept: 1 });
    } catch (error) {
      if (!isFailedCondition(error)) throw error;
    }
  }

  function tasksFor({ item }: SourceItem): Task[] {
    // One that has a time is a `deleteIfNewer`'s, and goes on keeping older events out.
    const isDue =
      item[DELETED_ATTRIBUTE] &&
      item[REVISION_ATTRIBUTE]?.N &&
      !item[DELETED_AT_ATTRIBUTE] &&
      (ttl === undefined || !item[ttl]);
    return isDue ? [() => retire(item)] : [];
  }

  return { tasksAtOnce: 32, tasksFor };
}
