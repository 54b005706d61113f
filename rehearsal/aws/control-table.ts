import type {
  AttributeValue,
  DeleteItemCommandInput,
  PutItemCommandInput,
  QueryCommandInput,
  QueryOutput,
} from "@aws-sdk/client-dynamodb";
import { CONTROL_KEYS } from "../../model/control";
import { awsError, NotModelled } from "./service";

type Item = Record<string, AttributeValue>;
type Conditional = Pick<PutItemCommandInput, "ConditionExpression" | "ExpressionAttributeValues">;

function holds(clause: string, item: Item | undefined, values: Item = {}): boolean {
  const [, absent] = /^attribute_not_exists\((\w+)\)$/.exec(clause) ?? [];
  if (absent) return item?.[absent] === undefined;
  const [, attribute, placeholder] = /^(\w+) = (:\w+)$/.exec(clause) ?? [];
  if (!attribute || !placeholder || !values[placeholder]) throw new NotModelled(`the condition "${clause}"`);
  return JSON.stringify(item?.[attribute]) === JSON.stringify(values[placeholder]);
}

/** The control table in memory, with the few calls and conditions that remediation uses. Wrap it in `clientOf`. */
export class ControlTable {
  private readonly partitions = new Map<string | undefined, Map<string, Item>>();

  PutItem({ Item: item = {}, ...conditional }: Omit<PutItemCommandInput, "TableName">): object {
    this.guarded(item, conditional).set(String(item[CONTROL_KEYS.sort]?.S), item);
    return {};
  }

  DeleteItem({ Key: key = {}, ...conditional }: Omit<DeleteItemCommandInput, "TableName">): object {
    this.guarded(key, conditional).delete(String(key[CONTROL_KEYS.sort]?.S));
    return {};
  }

  Query(input: Omit<QueryCommandInput, "TableName">): QueryOutput {
    if (input.KeyConditionExpression !== `${CONTROL_KEYS.partition} = :pk` || input.FilterExpression) {
      throw new NotModelled(`the query "${input.KeyConditionExpression}"`);
    }
    const entries = [...(this.partitions.get(input.ExpressionAttributeValues?.[":pk"]?.S) ?? [])];
    const items = entries.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, item]) => item);
    return { Items: (input.ScanIndexForward === false ? items.reverse() : items).slice(0, input.Limit) };
  }

  /** The partition of a key, once the write's condition has held. */
  private guarded(key: Item, { ConditionExpression, ExpressionAttributeValues }: Conditional): Map<string, Item> {
    const name = key[CONTROL_KEYS.partition]?.S;
    const partition = this.partitions.get(name) ?? new Map<string, Item>();
    this.partitions.set(name, partition);
    const current = partition.get(String(key[CONTROL_KEYS.sort]?.S));
    const clauses = ConditionExpression?.split(" OR ");
    if (clauses && !clauses.some((clause) => holds(clause, current, ExpressionAttributeValues))) {
      throw awsError("ConditionalCheckFailedException", "The conditional request failed");
    }
    return partition;
  }
}
