import { randomInt } from "node:crypto";
import { GetItemCommand } from "@aws-sdk/client-dynamodb";
import type { MigrationTables } from "../../model/migration/tables";
import type { KeyType } from "../../model/spec";
import { REVISION_ATTRIBUTE } from "../collection/layout";
import { sameValue } from "../core/compare";
import type { RawItem } from "../core/decode";
import { checkItemSize, encodeItem } from "../core/encode";
import { MigrationError } from "../core/errors";
import { clause, unchanged } from "../core/expression";
import { keyIdentity, keyOf } from "../core/keys";
import type { DynamoClient } from "../core/send";
import { send } from "../core/send";
import { Store } from "../core/store";
import { writeOnce } from "../core/write-once";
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
  private readonly store: Store;

  constructor(
    private readonly client: DynamoClient,
    private readonly from: MigrationTables["from"],
    private readonly keyType: KeyType,
  ) {
    this.store = new Store({ client, table: from.table, partitionKey: from.partitionKey });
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

  /** Whether an item that is no profile has a profile's sort key but for letter case, spaces or type. */
  isNearMiss(item: RawItem): boolean {
    const { name = "", value } = this.from.sortKey ?? {};
    const loosely = (text: unknown): string => String(text).trim().toLowerCase();
    return loosely(item[name]?.S ?? item[name]?.N) === loosely(value);
  }

  async read(profile: Profile, consistent = true, abortSignal?: AbortSignal): Promise<OldRead> {
    const command = new GetItemCommand({
      TableName: this.from.table,
      Key: this.key(profile),
      ConsistentRead: consistent,
      ReturnConsumedCapacity: "TOTAL",
    });
    const { Item, ConsumedCapacity } = await send(this.client, command, abortSignal);
    return { item: Item, readUnits: ConsumedCapacity?.CapacityUnits ?? 0 };
  }

  /** Two writers may make the same item under the same revision. `isUnique` tells them apart, by digits that a double drops. */
  stamp(profile: Profile, attributes: RawItem, revision: number, isUnique: boolean): RawItem {
    const fraction = isUnique ? `.000000${randomInt(10 ** 12)}1` : "";
    const item = { ...attributes, ...this.key(profile), [REVISION_ATTRIBUTE]: { N: revision + fraction } };
    return checkItemSize(item, `The old item of ${profile}`);
  }

  /**
   * Writes the attributes in which `item` differs from `previous`, so that what others write to the rest stands. It
   * gives false if the revision has moved. Code from before the migration does not raise the revision, so
   * while `amongOtherWriters` the attributes are compared too.
   */
  async replace(
    previous: RawItem | undefined,
    item: RawItem,
    amongOtherWriters: boolean,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { partitionKey } = this.from;
    const Key = keyOf(item, [partitionKey, ...Object.keys(this.fixedKey)]);
    const changed = differingAttributes(previous, item).filter((name) => !Object.hasOwn(Key, name));
    const others = amongOtherWriters ? [...changed, ...Object.keys(previous ?? {})] : [];
    const guarded = [...new Set([partitionKey, REVISION_ATTRIBUTE, ...others])].slice(0, MAX_ATTRIBUTES);
    const written = [REVISION_ATTRIBUTE, ...changed];
    const update = {
      SET: written.flatMap((name) => (item[name] ? clause`${name} = ${item[name]}` : [])),
      REMOVE: changed.filter((name) => !item[name]).map((name) => clause`${name}`),
    };
    const isShownBy = (stored?: RawItem): boolean => written.every((name) => sameValue(stored?.[name], item[name]));
    const result = await writeOnce({
      store: this.store.during({ signal }),
      key: Key,
      ...(changed.length > MAX_ATTRIBUTES ? { item } : { update }),
      conditions: guarded.map((name) => unchanged(name, previous?.[name])),
      isShownBy,
      isSelfGuarding: true,
    });
    return result.isApplied || isShownBy(result.item);
  }
}
