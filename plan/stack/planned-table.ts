import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { tableAlarms } from "../../alarms";
import type { AlarmDefinition } from "../../alarms/definition";
import { suggest } from "../../config/fields";
import type { TableContext } from "../../model/context";
import { CONFIG_PARTITION, CONTROL_KEYS } from "../../model/control";
import { type RemediationSettings, SETTINGS_VARIABLE } from "../../model/lambda-settings";
import { alarmName, alarmPrefix, resourceName } from "../../model/names";
import type { PlannedResource } from "../planned-resource";
import { type PlannedAlarm, plannedAlarms } from "./planned-alarms";
import { type PlannedCapacity, plannedCapacities } from "./planned-capacity";
import { type PlannedFunction, plannedFunction } from "./planned-function";
import { planned } from "./resources";

export type Item = Record<string, AttributeValue>;

/** One table of a stack, with all that watches it. */
export interface PlannedTable {
  context: TableContext;
  configRecord: Item;
  capacities: PlannedCapacity[];
  /** The alarms that the table's config asks for. */
  definitions: AlarmDefinition[];
  /** The table's planned alarms and its Keeper's. */
  alarms: PlannedAlarm[];
  /** Every alarm of the program. */
  programAlarms: PlannedAlarm[];
  remediation: PlannedFunction;
  settings: RemediationSettings;
  canary?: PlannedFunction;
}

/** The items that a deploy writes. */
export function plannedItems(resources: readonly PlannedResource[]): { tableName: string; item: Item }[] {
  const items = planned<{ tableName: string; item: string }>(resources, "aws:dynamodb/tableItem:TableItem");
  return items.map(({ tableName, item }) => ({ tableName, item: JSON.parse(item) }));
}

/** Every table that a Keeper owns or watches, found as its functions find them: by their config records. */
export function plannedTables(resources: readonly PlannedResource[]): PlannedTable[] {
  const tables = plannedItems(resources).flatMap(({ item }) => {
    if (item[CONTROL_KEYS.partition]?.S !== CONFIG_PARTITION || !item.context?.S) return [];
    const context: TableContext = JSON.parse(item.context.S);
    return [{ context, configRecord: item, definitions: tableAlarms(context) }];
  });
  if (tables.length === 0) {
    throw new Error("The stack has no table that a Keeper owns or watches. Add one, or check --stack.");
  }
  const programAlarms = plannedAlarms(
    resources,
    tables.flatMap(({ definitions }) => definitions),
  );
  const defined = new Map(tables.flatMap(({ definitions, context }) => definitions.map(({ name }) => [name, context])));
  // A migration's alarms are not in a table's config, but are named after it.
  const ownerOf = (name: string): TableContext | undefined =>
    defined.get(name) ??
    tables.find(({ context }) => name.startsWith(`${alarmName(context.keeper, [context.key])}/`))?.context;
  const owners = new Map(programAlarms.map(({ name }) => [name, ownerOf(name)]));

  return tables.map((table) => {
    const { context } = table;
    const remediation = plannedFunction(resources, resourceName(context.keeper, ["remediation"]));
    if (!remediation) throw new Error(`The Keeper of ${context.key} has no remediation function. Check its transform.`);
    const prefix = alarmPrefix(context.keeper);
    return {
      ...table,
      capacities: plannedCapacities(resources, context),
      alarms: programAlarms.filter(({ name }) => name.startsWith(prefix) && (owners.get(name) ?? context) === context),
      programAlarms,
      remediation,
      settings: JSON.parse(remediation.environment[SETTINGS_VARIABLE] ?? "{}"),
      canary: plannedFunction(resources, resourceName(context.keeper, ["canary"])),
    };
  });
}

/** The table with this key, or this name in AWS. */
export function tableCalled(tables: readonly PlannedTable[], wanted: string): PlannedTable {
  const [table, ...others] = tables.filter(({ context }) => context.key === wanted || context.tableName === wanted);
  if (table && others.length === 0) return table;
  const names = tables.map(({ context }) => (table ? context.tableName : context.key));
  const problem = table ? "names several tables, so give the name in AWS" : "is not a table of this stack";
  throw new Error(`"${wanted}" ${problem}. ${suggest(wanted, names)}`);
}
