import { roundUnits } from "../../../model/scalable";
import type { Scaling, TableClass } from "../../../model/spec";
import { countWords } from "../../../model/words";
import { neededIfStuck } from "../capacity";
import { settingWords } from "../findings/words";
import type { SettingChange, SettingValue } from "../report";
import { peakOf } from "../series";
import { isGiven } from "./config";
import { billingOf, type CapacityOption } from "./options";
import type { SideCase } from "./side-case";
import type { AdviceSubject } from "./subject";

/** Settings of AWS's that a stack file does not have. They are named as if it did. */
export const NOT_IN_STACK_FILES = /\.(suspended|disableScaleIn|units)$/;

function change(setting: string, from: SettingValue = null, to: SettingValue = null): SettingChange[] {
  return JSON.stringify(from) === JSON.stringify(to) ? [] : [{ setting, from, to }];
}

/** A switch to provisioned may come at any hour, so it starts with what the busiest recent minute needs. */
function startingUnits({ units }: SideCase, { max, target }: Scaling): number {
  return Math.min(max, roundUnits((100 * peakOf(units)) / target));
}

function scalingChanges(sideCase: SideCase, to: Scaling | undefined): SettingChange[] {
  const { index, side, capacity, configured: from } = sideCase;
  const at = (...path: string[]): string => settingWords(index, "capacity", side, ...path);
  const schedules = Object.keys({ ...from?.schedules, ...to?.schedules });
  const changes = [
    ...change(at("min"), from?.min, to?.min),
    ...change(at("max"), from?.max, to?.max),
    ...change(at("target"), capacity.targetPercent, to?.target),
    ...schedules.flatMap((name) => change(at("schedules", name), from?.schedules[name], to?.schedules[name])),
  ];
  if (!to) return changes;
  const { suspended, isScaleInDisabled = false, units } = capacity;
  const needed = from ? neededIfStuck(capacity) : startingUnits(sideCase, to);
  return [
    ...changes,
    ...change(at("suspended"), Boolean(suspended?.out || suspended?.in), false),
    ...change(at("disableScaleIn"), isScaleInDisabled, false),
    ...(needed === undefined ? [] : change(at("units"), units, Math.max(needed, to.min))),
  ];
}

/** All that differs between the table as it is and an option. Files do not say how a table is billed. */
export function changesOf(
  { table, spec, sides }: AdviceSubject,
  option: CapacityOption,
  tableClass: TableClass,
): SettingChange[] {
  const billing = table.live && (spec.capacity ? "provisioned" : "on-demand");
  const ofSides = sides.flatMap((side, i) => {
    const scaling = option.scalings?.[i];
    if (!isGiven(side) || (scaling && scaling === side.inForce)) return [];
    const cap = side.inForce ? undefined : side.capacity.maximum;
    return [
      ...change(settingWords(side.index, "maxThroughput", side.side), cap, option.caps[i]),
      ...scalingChanges(side, scaling?.scaling),
    ];
  });
  return [
    ...change("billing", billing, billingOf(option)),
    ...change("tableClass", spec.tableClass, tableClass),
    ...ofSides,
  ];
}

export function valueWords(value: SettingValue): string {
  if (typeof value === "number") return countWords(value);
  return value === null ? "none" : typeof value === "object" ? JSON.stringify(value) : String(value);
}
