import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { estimateScaling } from "../../../remediation/capacity/scaling-estimate";
import { demandOf } from "../../../tools/audit/advice/demand";
import { replayOf } from "../../../tools/audit/advice/replay";
import { boundsOf, dailyWindows, windowMinimums, windowSchedules } from "../../../tools/audit/advice/schedules";

const DAY = 1440;
const START_MS = Date.UTC(2026, 0, 5, 7, 3);

const series = (at, minutes) => new Float32Array(minutes).map((_, minute) => at(minute));
const sum = (name, at, index, minutes) => ({ name, stat: "Sum", index, values: series(at, minutes) });
const ofDay = (minute) => (START_MS / 60_000 + minute) % DAY;

describe("demand", () => {
  const demandWith = (...metrics) =>
    demandOf({ startMs: START_MS, minutes: 3, metrics }, ["by-date"]).map(({ units }) => Math.round(units[1]));
  const steady = (name, value, index?) => sum(name, () => value, index, 3);
  const writes = [steady("ConsumedWriteCapacityUnits", 600), steady("ConsumedWriteCapacityUnits", 1200, "by-date")];

  test("is more than was served in a throttled minute", () => {
    const [reads] = demandWith(steady("ConsumedReadCapacityUnits", 600), steady("ReadThrottleEvents", 3600));
    expect(reads).toBe(70);
  });

  test("of a table and all its indexes rises when one index refuses writes", () => {
    const [, table, , index] = demandWith(...writes, steady("WriteThrottleEvents", 6000, "by-date"));
    expect(table).toBeGreaterThan(50);
    expect(index).toBeCloseTo(2 * table, -0.5);
  });

  test("leaves out what a hot key was refused, which no capacity would serve", () => {
    const hot = [steady("WriteThrottleEvents", 6000), steady("WriteKeyRangeThroughputThrottleEvents", 6000)];
    expect(demandWith(...writes, ...hot)).toEqual([0, 10, 0, 20]);
  });
});

test("the estimate follows a drill's model, on generated traffic", () => {
  const levels = fc.array(fc.integer({ min: 20, max: 2000 }), { minLength: 48, maxLength: 48 });
  const settings = fc.record({ min: fc.integer({ min: 1, max: 800 }), target: fc.constantFrom(40, 70, 80) });
  fc.assert(
    fc.property(levels, settings, (each, { min, target }) => {
      const units = series((minute) => each[Math.floor(minute / 30)], DAY);
      const scaling = { min, max: 10_000, target, schedules: {} };
      const sides = [
        { side: "read", units },
        { side: "write", units: series(() => 0, DAY) },
      ];
      const model = replayOf({ startMs: START_MS, sides, burstSeconds: 300 }, [scaling, scaling]);
      const { meanUnits, refusedUnits } = estimateScaling(units, scaling, { startMs: START_MS });
      const total = (values) => values.reduce((a, b) => a + b);
      expect(Math.abs(meanUnits / (total(model.units[0]) / DAY) - 1)).toBeLessThan(0.1);
      expect(Math.abs((100 * refusedUnits) / total(units) - model.failedPercent)).toBeLessThan(
        0.2 + 0.25 * model.failedPercent,
      );
    }),
    { numRuns: 20 },
  );
});

test("the estimate waits for the cooldown between two decreases", () => {
  const falling = series((minute) => Math.max(10, 1000 / 2 ** minute), 30);
  const unitsByMinute = new Float32Array(30);
  estimateScaling(falling, { min: 1, max: 10_000, target: 70 }, { unitsByMinute });
  const decreases = [...unitsByMinute.keys()].filter((minute) => unitsByMinute[minute] < unitsByMinute[minute - 1]);
  expect(decreases.slice(1).map((minute, i) => minute - decreases[i])).toEqual([2, 2, 2]);
});

test("the search sees the same minimums as the schedules that it prints give", () => {
  const job = fc.record({ at: fc.nat(DAY - 1), minutes: fc.integer({ min: 5, max: 300 }) });
  fc.assert(
    fc.property(fc.array(job, { minLength: 1, maxLength: 3 }), (jobs) => {
      const isOn = (minute) => jobs.some(({ at, minutes }) => (ofDay(minute) - at + DAY) % DAY < minutes);
      const units = series((minute) => (isOn(minute) ? 900 : 10), 3 * DAY);
      const windows = dailyWindows(units, START_MS);
      const scaling = { min: 20, max: 4000, target: 70, schedules: windowSchedules(windows, 20) };
      expect(windows.length).toBeGreaterThan(0);
      expect(boundsOf(scaling, START_MS, 3 * DAY).min.join()).toBe(
        windowMinimums(windows, 20, START_MS, 3 * DAY).join(),
      );
    }),
    { numRuns: 10 },
  );
});
