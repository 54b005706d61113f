import type { TableContext } from "../../model/context";
import { scalableDimension, scalableTargets, scalingResourceId } from "../../model/scalable";
import type { Bounds } from "../../model/schedule";
import type { Side } from "../../model/spec";
import type { PlannedResource } from "../planned-resource";

/** A table's context, and every resource under its component. */
export interface PlannedTable {
  context: TableContext;
  resources: PlannedResource[];
}

export interface PlannedStack {
  tables: PlannedTable[];
  /** The resources under each of the package's other components, by its class name. The user's own are in none. */
  others: Map<string, PlannedResource[]>;
}

const COMPONENT = /^tablekeeper:index:(?!Monitoring$)(\w+)$/;

export function inputsOf<Inputs>(resources: PlannedResource[], className: string): Inputs[] {
  return resources
    .filter(({ type }) => type.startsWith("aws:") && type.endsWith(`:${className}`))
    .map(({ inputs }) => inputs as Inputs);
}

function contextIn(resources: PlannedResource[]): TableContext | undefined {
  const items = inputsOf<{ item: string }>(resources, "TableItem").map(({ item }) => JSON.parse(item));
  const json = items.find((item) => item.context)?.context.S;
  return json && JSON.parse(json);
}

/** Sorts a program's resources by the table, or else the nearest component, that they are under. */
export function plannedStack(resources: PlannedResource[]): PlannedStack {
  const byUrn = new Map(resources.map((resource) => [resource.urn, resource]));
  const groups = new Map<PlannedResource, PlannedResource[]>();
  for (const resource of resources) {
    let owner: PlannedResource | undefined;
    for (let at = byUrn.get(resource.options.parent ?? ""); at; at = byUrn.get(at.options.parent ?? "")) {
      if (COMPONENT.test(at.type) && (!owner || at.type.endsWith("Table"))) owner = at;
    }
    if (owner && !groups.get(owner)?.push(resource)) groups.set(owner, [resource]);
  }
  const stack: PlannedStack = { tables: [], others: new Map() };
  for (const [{ type }, owned] of groups) {
    const className = type.replace(COMPONENT, "$1");
    const context = className.endsWith("Table") ? contextIn(owned) : undefined;
    if (context) stack.tables.push({ context, resources: owned });
    else stack.others.set(className, [...(stack.others.get(className) ?? []), ...owned]);
  }
  stack.tables.sort((a, b) => (a.context.key < b.context.key ? -1 : 1));
  return stack;
}

interface Scaled {
  resourceId: string;
  scalableDimension: string;
  minCapacity?: number;
  maxCapacity?: number;
  scalableTargetAction?: Pick<Scaled, "minCapacity" | "maxCapacity">;
}

/**
 * The least and the most that each side of a provisioned table and its indexes can have, over all schedules.
 * Where the stack has no scalable target, as for a watched table, the config's word is taken.
 */
export function provisionedBounds({ context, resources }: PlannedTable): (Bounds & { index?: string; side: Side })[] {
  const settings = ["Target", "ScheduledAction"].flatMap((className) => inputsOf<Scaled>(resources, className));
  return scalableTargets(context.spec).map(({ index, side, min, max }) => {
    const own = settings
      .filter(({ resourceId }) => resourceId === scalingResourceId(context.tableName, index))
      .filter((one) => one.scalableDimension === scalableDimension(side, index))
      .flatMap((one) => Object.values(one.scalableTargetAction ?? { min: one.minCapacity, max: one.maxCapacity }))
      .map(Number)
      .filter(Number.isFinite);
    return own.length > 0 ? { index, side, min: Math.min(...own), max: Math.max(...own) } : { index, side, min, max };
  });
}
