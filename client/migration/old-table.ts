import { type AttributeValue, GetItemCommand, PutItemCommand, UpdateItemCommand } from "@aws-sdk/client-dynamodb";
import type { MigrationTables } from "../../model/migration/tables";
import type { KeyType } from "../../model/spec";
import { REVISION_ATTRIBUTE } from "../collection/layout";
import type { RawItem } from "../core/decode";
import { checkItemSize, encodeItem } from "../core/encode";
import { MigrationError } from "../core/errors";
import { Placeholders } from "../core/expression";
import { keyIdentity, keyOf } from "../core/keys";
import type { DynamoClient } from "../core/query-page";
import { differingAttributes } from "./compare";
import { keyValueOf, type Profile, profileOf } from "./profile";

/** An expression may have 4 KB, and testing one attribute takes up to 32 bytes. */
const MAX_ATTRIBUTES = 120;

/** 0 for an item that the migrating client has never written. */
export function revisionOf(item: RawItem | undefined): number {
  return Number(item?.[REVISION_ATTRIBUTE]?.N ?? 0);
}

export interface OldRead {
  item: RawItem | undefined;
  readUnits: number;
}

/** The table with one item for each profile. */
export class OldTable {
  private readonly fixedKey: RawItem;

  constructor(
    private readonly client: DynamoClient,
    private readonly from: MigrationTables["from"],
    private readonly keyType: KeyType,
  ) {
    this.fixedKey = from.sortKey ? encodeItem({ [from.sortKey.name]: from.sortKey.value }) : {};
  }

  key(profile: Profile): RawItem {
    return { ...encodeItem({ [this.from.partitionKey]: keyValueOf(profile, this.keyType) }), ...this.fixedKey };
  }

  /** Undefined for an item that shares the table, but is no profile. */
  profileOf(item: RawItem): Profile | undefined {
    const { table, partitionKey } = this.from;
    const fixedNames = Object.keys(this.fixedKey);
    const absent = [partitionKey, ...fixedNames].find((name) => !item[name]);
    const partition = item[partitionKey];
    if (absent !== undefined || !partition) {
      throw new MigrationError(
        `An item of ${table} has no attribute ${absent}. Give the table's own keys in \`from\`.`,
      );
    }
    const isProfile = keyIdentity(item, fixedNames) === keyIdentity(this.fixedKey, fixedNames);
    return isProfile ? profileOf(partition) : undefined;
  }

  async read(profile: Profile, consistent = true, abortSignal?: AbortSignal): Promise<OldRead> {
    const command = new GetItemCommand({
      TableName: this.from.table,
      Key: this.key(profile),
      ConsistentRead: consistent,
      ReturnConsumedCapacity: "TOTAL",
    });
    const { Item, ConsumedCapacity } = await this.client.send(command, { abortSignal });
    return { item: Item, readUnits: ConsumedCapacity?.CapacityUnits ?? 0 };
  }

  stamp(profile: Profile, attributes: RawItem, revision: number): RawItem {
    const item = { ...attributes, ...this.key(profile), [REVISION_ATTRIBUTE]: { N: String(revision) } };
    return checkItemSize(item, `The old item of ${profile}`);
  }

  /**
   * Writes the attributes in which `item` differs from `previous`, so that what others write to the rest stands. It
   * fails its condition if the revision has moved. Code from before the migration does not raise the revision, so
   * while `amongOtherWriters` the attributes are compared too.
   */
  async replace(
    previous: RawItem | undefined,
    item: RawItem,
    amongOtherWriters: boolean,
    abortSignal: AbortSignal,
  ): Promise<void> {
    const { table: TableName, partitionKey } = this.from;
    const Key = keyOf(item, [partitionKey, ...Object.keys(this.fixedKey)]);
    const changed = differingAttributes(previous, item).filter((name) => !Object.hasOwn(Key, name));
    const others = amongOtherWriters ? [...changed, ...Object.keys(previous ?? {})] : [];
    const guarded = [...new Set([partitionKey, REVISION_ATTRIBUTE, ...others])].slice(0, MAX_ATTRIBUTES);
    const placeholders = new Placeholders();
    const equals = (name: string, value: AttributeValue): string =>
      `${placeholders.name(name)} = ${placeholders.value(value)}`;
    const ConditionExpression = guarded
      .map((name) =>
        previous?.[name] ? equals(name, previous[name]) : `attribute_not_exists(${placeholders.name(name)})`,
      )
      .join(" AND ");
    if (changed.length > MAX_ATTRIBUTES) {
      const whole = { TableName, Item: item, ConditionExpression, ...placeholders.attributes() };
      await this.client.send(new PutItemCommand(whole), { abortSignal });
      return;
    }
    const set = [REVISION_ATTRIBUTE, ...changed].flatMap((name) => (item[name] ? equals(name, item[name]) : []));
    const removed = changed.filter((name) => !item[name]).map((name) => placeholders.name(name));
    const UpdateExpression = `SET ${set.join(", ")}${removed.length > 0 ? ` REMOVE ${removed.join(", ")}` : ""}`;
    const update = { TableName, Key, UpdateExpression, ConditionExpression, ...placeholders.attributes() };
    await this.client.send(new UpdateItemCommand(update), { abortSignal });
  }
}
