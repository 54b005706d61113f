import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import type { ClientConfig } from "../../model/client-config";
import { isPatternKey } from "../../model/patterns";
import type { KeyType } from "../../model/spec";
import { decodeItem, type RawItem } from "../core/decode";
import { checkItemSize, checkPlain, encodeItem, encodeValue } from "../core/encode";
import { InvalidInputError } from "../core/errors";
import { expirySeconds, isExpired } from "../core/expiry";
import { encodePartitionKey, type KeyValue } from "../core/keys";
import { type EntryId, MAX_ID_BYTES, METADATA_SORT_KEY, sortKeyOf } from "./sort-key";

/** True on a tombstone: an item that only records a delete, so that an older write cannot undo it. */
export const DELETED_ATTRIBUTE = "_tk_deleted";
/** On a tombstone that `deleteIfNewer` left: the timestamp of the delete. */
export const DELETED_AT_ATTRIBUTE = "_tk_deletedAt";
/** A migration's version stamp. */
export const REVISION_ATTRIBUTE = "_tk_rev";

export const RESERVED_ATTRIBUTES = [DELETED_ATTRIBUTE, DELETED_AT_ATTRIBUTE, REVISION_ATTRIBUTE];

export interface LayoutOptions {
  partitionKey: string;
  partitionKeyType?: KeyType;
  sortKey: string;
  id: string;
  ttl?: string;
  indexes?: ClientConfig["indexes"];
  nowMs: () => number;
}

/** How a collection's entries become items and come back. It does no I/O. */
export class Layout<T extends object> {
  readonly keyNames: readonly [partition: string, sort: string];
  private readonly indexKeyNames: readonly string[];

  constructor(readonly options: LayoutOptions) {
    this.keyNames = [options.partitionKey, options.sortKey];
    const names = Object.values(options.indexes ?? {}).flatMap((index) => [index.partitionKey, index.sortKey].flat());
    this.indexKeyNames = [...new Set(names)].filter((name) => !this.keyNames.includes(name));
  }

  /** What to ask DynamoDB for: the user's attributes, and those that tell items apart and that `isVisible` needs. */
  projection(attributes: readonly string[] | undefined): string[] | undefined {
    if (attributes === undefined) return undefined;
    if (!Array.isArray(attributes)) throw new InvalidInputError("attributes", "is not a list. Give an array of names.");
    const { sortKey, id, ttl } = this.options;
    return [...attributes, id, sortKey, DELETED_ATTRIBUTE, ...(ttl === undefined ? [] : [ttl])];
  }

  partition(partition: KeyValue): AttributeValue {
    const { partitionKey, partitionKeyType } = this.options;
    if (typeof partition === "string" && isPatternKey(partition)) {
      throw new InvalidInputError(partitionKey, "starts as the keys of tablekeeper's other patterns do. Use another.");
    }
    return encodePartitionKey(partition, partitionKey, partitionKeyType);
  }

  key(partition: KeyValue, id: EntryId): RawItem {
    const name = this.options.id;
    if (typeof id !== "string" && typeof id !== "bigint" && !Number.isSafeInteger(id)) {
      throw new InvalidInputError(name, `is the entry's id, and is ${String(id)}. Give a string or a safe integer.`);
    }
    const bytes = Buffer.byteLength(String(id));
    if (bytes > MAX_ID_BYTES) {
      throw new InvalidInputError(name, `has ${bytes} bytes, and an id may have ${MAX_ID_BYTES}. Shorten it.`);
    }
    return this.keyAt(partition, encodeValue(sortKeyOf(id), name));
  }

  metadataKey(partition: KeyValue): RawItem {
    return this.keyAt(partition, { S: METADATA_SORT_KEY });
  }

  /** The entry's own key attributes, which it has if it was read earlier, give way to those of `partition` and its id. */
  toItem(partition: KeyValue, entry: T): RawItem {
    const attributes = this.encode(entry, "The entry");
    for (const name of this.indexKeyNames) {
      const value = Object.hasOwn(attributes, name) ? attributes[name] : undefined;
      if (!value || value.S || value.N || value.B?.length) continue;
      const problem = "is a key of an index, so it must be a number, or a string or bytes that are not empty.";
      throw new InvalidInputError(name, `${problem} Leave it out where it has no value.`);
    }
    const id = (entry as Record<string, unknown>)[this.options.id] as EntryId;
    return checkItemSize({ ...attributes, ...this.key(partition, id) }, `The entry ${String(id)}`);
  }

  /** Encodes a user's attributes, with the TTL as epoch seconds. */
  encode(attributes: object, label: string): RawItem {
    checkPlain(attributes, label);
    const { ttl, nowMs } = this.options;
    const reserved = RESERVED_ATTRIBUTES.find((name) => name in attributes);
    if (reserved) throw new InvalidInputError(reserved, "is a name that tablekeeper keeps for itself. Use another.");
    if (ttl === undefined || !Object.hasOwn(attributes, ttl)) return encodeItem(attributes);
    const seconds = expirySeconds((attributes as Record<string, unknown>)[ttl], ttl, nowMs());
    return encodeItem({ ...attributes, [ttl]: seconds });
  }

  fromItem(item: RawItem): T {
    if (item[REVISION_ATTRIBUTE] === undefined) return decodeItem(item);
    const { [REVISION_ATTRIBUTE]: _revision, ...attributes } = item;
    return decodeItem(attributes);
  }

  /** False for a tombstone, and for an item that has expired but that DynamoDB has not yet deleted. */
  isVisible(item: RawItem, nowMs: number): boolean {
    const { ttl } = this.options;
    return item[DELETED_ATTRIBUTE] === undefined && (ttl === undefined || !isExpired(item[ttl], nowMs));
  }

  /** What every read returns for these items. */
  visibleEntries(items: readonly RawItem[]): T[] {
    const nowMs = this.options.nowMs();
    const entries: T[] = [];
    for (const item of items) if (this.isVisible(item, nowMs)) entries.push(this.fromItem(item));
    return entries;
  }

  private keyAt(partition: KeyValue, sortKey: AttributeValue): RawItem {
    return { [this.options.partitionKey]: this.partition(partition), [this.options.sortKey]: sortKey };
  }
}
