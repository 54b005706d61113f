import type * as z from "zod";
import { asFlag, choice, flag, section, whole } from "./fields";

/** Whether alarms exist and where they go. Every level of the settings has these. */
export const switches = {
  enabled: flag().optional(),
  route: choice(["page", "ticket"]).optional(),
};

/** `false` stands for `{ enabled: false }`, and `ticket` for `{ route: ticket }`. */
export function switchShorthand(value: unknown): unknown {
  const state = asFlag(value);
  if (typeof state === "boolean") return { enabled: state };
  return typeof value === "string" ? { route: value } : value;
}

/** The settings of one kind of alarm. Nothing has a default here, since a narrower level inherits what it omits. */
export function alarmSetting(
  fields: Record<string, z.ZodType> = {},
): z.ZodOptional<z.ZodType<Record<string, unknown>>> {
  const optional = Object.entries(fields).map(([name, schema]) => [name, schema.optional()]);
  return section(
    { ...switches, minutes: whole(1, 720).optional(), ...Object.fromEntries(optional) },
    switchShorthand,
  ).optional();
}
