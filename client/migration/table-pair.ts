import type { KeyType } from "../../model/spec";
import { Layout } from "../collection/layout";
import type { KeyValue } from "../core/keys";
import type { DynamoClient } from "../core/send";
import { controlStore, Store } from "../core/store";
import { checkDefinition, type MigrationDefinition } from "./format";
import { Journal } from "./journal";
import { NewTable } from "./new-table";
import { OldTable } from "./old-table";
import { keyValueOf, type Profile } from "./profile";
import { Splitter } from "./splitter";

/** Both tables of a migration and what stands between them. The client and the workers share it. */
export class TablePair<T extends object = object> {
  readonly layout: Layout<T>;
  readonly splitter: Splitter<T>;
  readonly old: OldTable;
  readonly new: NewTable<T>;
  readonly journal: Journal;
  private readonly keyType: KeyType;

  constructor(
    client: DynamoClient,
    readonly definition: MigrationDefinition,
    readonly nowMs: () => number,
  ) {
    checkDefinition(definition);
    const { from, to, id, workTable = to.controlTable } = definition;
    const partitionKeyType = (to.partitionKeyType ?? "string") as KeyType;
    const { partitionKey, sortKey = "", ttl, indexes } = to;
    this.keyType = partitionKeyType;
    this.layout = new Layout({ partitionKey, partitionKeyType, sortKey, id, ttl, indexes, nowMs });
    this.splitter = new Splitter(definition, this.layout);
    this.old = new OldTable(client, from, partitionKeyType);
    this.new = new NewTable(new Store({ client, table: to.table, partitionKey, sortKey }), this.layout);
    this.journal = new Journal(controlStore(client, workTable), to.table);
  }

  partitionOf(profile: Profile): KeyValue {
    return keyValueOf(profile, this.keyType);
  }
}
