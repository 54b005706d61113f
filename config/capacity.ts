import { isTimezone, timingProblem } from "../model/schedule";
import type { Scaling } from "../model/spec";
import { amount, isMap, named, plainNames, section, text, whole } from "./fields";
import { type Intact, type Problem, problemIf, withRules } from "./problems";

export const MAX_UNITS = 100_000_000;

const units = whole(1, MAX_UNITS);

export const schedule = withRules(
  section({
    cron: text('a cron expression in AWS\'s six fields, such as "0 18 ? * MON-FRI *"').optional(),
    at: text('a local time, such as "2027-11-26T06:00:00"', /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d$/).optional(),
    timezone: text("a time zone, such as Europe/Paris").default("UTC"),
    min: units,
    max: units.optional(),
  }),
  (value, intact) => {
    if (!intact("cron") || !intact("at") || !intact("timezone")) return [];
    if (!isTimezone(value.timezone)) {
      return [{ path: ["timezone"], message: "is not a known time zone. Give an IANA name, such as Europe/Paris." }];
    }
    const message = timingProblem(value);
    return message ? [{ path: [], message }] : [];
  },
);

function boundProblems({ min, max, schedules }: Scaling, intact: Intact): Problem[] {
  if (!intact("max")) return [];
  const scheduled = intact("schedules") ? Object.entries(schedules) : [];
  return [
    ...problemIf(intact("min") && min > max, ["min"], `is ${min}, which is over max (${max}). Lower min or raise max.`),
    ...scheduled.flatMap(([name, step]) => [
      ...problemIf(
        (step.max ?? 0) > max,
        ["schedules", name, "max"],
        `is ${step.max}, which is over the spending limit of ${max}. Lower it, or raise the max outside schedules.`,
      ),
      ...problemIf(
        step.min > (step.max ?? max),
        ["schedules", name, "min"],
        `is ${step.min}, which is over max (${step.max ?? max}). Lower min or raise max.`,
      ),
    ]),
  ];
}

export const scheduleNames = { ...plainNames(1, 100), max: 20 };

const scaling = withRules(
  section(
    {
      min: units,
      max: units,
      target: amount(10, 90).default(70),
      schedules: named("schedule", scheduleNames, schedule).default({}),
    },
    (value) => (value === undefined || isMap(value) ? value : { min: value, max: value }),
  ),
  boundProblems,
);

export const capacity = section({ read: scaling, write: scaling });

export const maxThroughput = section({ read: units.optional(), write: units.optional() });

/** Every table and index starts this warm, and AWS refuses less. */
export const warmThroughput = section({
  read: whole(12_000, MAX_UNITS).default(12_000),
  write: whole(4_000, MAX_UNITS).default(4_000),
});
