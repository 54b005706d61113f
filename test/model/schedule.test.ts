import { expect, it } from "vitest";
import { boundsAt, nextRunMs, scheduleExpression } from "../../model/schedule";

const at = (time) => Date.parse(`${time}Z`);
const scaling = {
  min: 1,
  max: 90,
  schedules: {
    evening: { cron: "0 18 ? * 2-6 *", timezone: "Europe/Paris", min: 30 },
    night: { cron: "0 23 * * ? *", timezone: "Europe/Paris", min: 2, max: 10 },
    launch: { at: "2027-01-09T12:00:00", timezone: "UTC", min: 80 },
  },
};

it.each([
  ["just before a Friday evening in Paris", "2027-01-08T16:59:59", { min: 2, max: 10 }],
  ["at its first second", "2027-01-08T17:00:00", { min: 30, max: 90 }],
  ["an hour earlier by UTC in summer", "2027-07-09T16:00:00", { min: 30, max: 90 }],
  ["on a Sunday, which is AWS's day 1", "2027-01-10T18:00:00", { min: 2, max: 10 }],
  ["after a one-off", "2027-01-09T18:00:00", { min: 80, max: 90 }],
])("gives the bounds of the schedule that ran last %s", (_, time, bounds) => {
  expect(boundsAt(scaling, at(time))).toEqual(bounds);
});

it("gives the configured bounds until a schedule has run", () => {
  const schedules = { launch: scaling.schedules.launch, later: { cron: "0 0 1 1 ? 2030", timezone: "UTC", min: 5 } };
  expect(boundsAt({ ...scaling, schedules }, at("2027-01-01T00:00:00"))).toEqual({ min: 1, max: 90 });
});

it("reads AWS's steps as a start and an interval", () => {
  const schedule = { cron: "5/20 * * * ? *", timezone: "UTC", min: 1 };
  expect(nextRunMs(schedule, at("2027-01-01T10:06:00"))).toBe(at("2027-01-01T10:25:00"));
});

it("writes schedules as auto scaling takes them", () => {
  expect(Object.values(scaling.schedules).map(scheduleExpression)).toEqual([
    "cron(0 18 ? * 2-6 *)",
    "cron(0 23 * * ? *)",
    "at(2027-01-09T12:00:00)",
  ]);
});
