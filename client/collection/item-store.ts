import {
  DeleteItemCommand,
  type DeleteItemInput,
  GetItemCommand,
  type KeysAndAttributes,
  PutItemCommand,
  type PutItemInput,
  UpdateItemCommand,
  type UpdateItemInput,
  type WriteRequest,
} from "@aws-sdk/client-dynamodb";
import { type BatchTarget, batchGet, batchWrite } from "../core/batch";
import type { RawItem } from "../core/decode";
import { isFailedCondition } from "../core/errors";
import { Placeholders } from "../core/expression";
import type { Layout } from "./layout";
import type { CallOptions, ReadOptions, Settings } from "./options";
import type { Guarded } from "./writes";

function unlessRefused(checkRefusal?: (stored: RawItem) => void): (error: { Item?: RawItem }) => undefined {
  return (error) => {
    if (!isFailedCondition(error)) throw error;
    checkRefusal?.(error.Item ?? {});
  };
}

/** Makes a collection's calls on items whose keys are known. */
export class ItemStore<T extends object> {
  constructor(
    private readonly settings: Settings,
    private readonly layout: Layout<T>,
  ) {}

  async get(Key: RawItem, { signal, ...options }: ReadOptions): Promise<T | undefined> {
    const command = new GetItemCommand({ TableName: this.settings.table, Key, ...this.reading(options) });
    const { Item } = await this.settings.client.send(command, signal && { abortSignal: signal });
    return this.visible(Item);
  }

  async getMany(keys: RawItem[], options: ReadOptions): Promise<(T | undefined)[]> {
    const items = await batchGet(this.batch(options), keys, this.reading(options));
    return items.map((item) => this.visible(item));
  }

  /** False if the input's condition did not hold. */
  async put(
    { checkRefusal, ...input }: Guarded<Omit<PutItemInput, "TableName">>,
    { signal }: CallOptions,
  ): Promise<boolean> {
    const command = new PutItemCommand({ TableName: this.settings.table, ...input });
    const output = await this.settings.client
      .send(command, signal && { abortSignal: signal })
      .catch(unlessRefused(checkRefusal));
    return output !== undefined;
  }

  /** Undefined if the input's condition did not hold. */
  async update({ checkRefusal, ...input }: Guarded<UpdateItemInput>, { signal }: CallOptions): Promise<T | undefined> {
    const command = new UpdateItemCommand(input);
    const output = await this.settings.client
      .send(command, signal && { abortSignal: signal })
      .catch(unlessRefused(checkRefusal));
    return output?.Attributes && this.layout.fromItem(output.Attributes);
  }

  /** Does nothing if the input's condition did not hold. */
  async delete(input: Omit<DeleteItemInput, "TableName">, { signal }: CallOptions): Promise<void> {
    const command = new DeleteItemCommand({ TableName: this.settings.table, ...input });
    await this.settings.client.send(command, signal && { abortSignal: signal }).catch(unlessRefused());
  }

  writeMany(requests: WriteRequest[], options: CallOptions): Promise<void> {
    return batchWrite(this.batch(options), requests);
  }

  private visible(item: RawItem | undefined): T | undefined {
    return item && this.layout.visibleEntries([item])[0];
  }

  private reading({ attributes, consistent }: ReadOptions): Omit<KeysAndAttributes, "Keys"> {
    const names = this.layout.projection(attributes);
    const placeholders = new Placeholders();
    return {
      ConsistentRead: consistent,
      ProjectionExpression: names && placeholders.projection([this.settings.partitionKey, ...names]),
      ...placeholders.attributes(),
    };
  }

  private batch({ signal }: CallOptions): BatchTarget {
    return { client: this.settings.client, table: this.settings.table, keyNames: this.layout.keyNames, signal };
  }
}
