import type { TableContext } from "../model/context";
import { CONFIG_PARTITION, decodeConfigRecord } from "../model/control";
import type { DynamoSender } from "./aws-client";
import { readPartition } from "./control-partition";

export interface TableContexts {
  tables: TableContext[];
  /** One error for each record that could not be read. The other tables are not held up by it. */
  unreadable: Error[];
}

/** Each table's config, as the last deploy wrote it to the control table. */
export async function readTableContexts(dynamodb: DynamoSender, controlTable: string): Promise<TableContexts> {
  const found: TableContexts = { tables: [], unreadable: [] };
  for (const item of await readPartition(dynamodb, controlTable, CONFIG_PARTITION)) {
    try {
      found.tables.push(decodeConfigRecord(item) as TableContext);
    } catch (error) {
      found.unreadable.push(error as Error);
    }
  }
  return found;
}
