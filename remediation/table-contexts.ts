import type { TableContext } from "../model/context";
import { CONFIG_PARTITION } from "../model/control";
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
      const table: TableContext = JSON.parse(item.context?.S ?? "");
      if (!table.tableName || !table.spec) throw new Error("It has no tableName or no spec.");
      found.tables.push(table);
    } catch (cause) {
      const message = `The config record "${item.sk?.S}" in ${controlTable} is damaged. Run pulumi up --refresh to restore it.`;
      found.unreadable.push(new Error(message, { cause }));
    }
  }
  return found;
}
