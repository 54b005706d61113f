import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { dialRefusal, dialSteps, settledRecord, stepRecord } from "../../migration/dial";
import { isWithin, mayCopy, newReadPercent, STAGES, showDial } from "../../model/migration/stages";

const at = (stage, percent = 0) => ({ stage, percent });

function dialed(...targets) {
  let record;
  for (const [i, target] of targets.entries()) {
    for (const step of dialSteps(record, target)) record = settledRecord(stepRecord(record, step, 1000 * i), 1000 * i);
  }
  return record;
}

const dual = dialed(at("old-only"), at("dual-write"));
const passed = { epochMs: dual.epochMs, passed: true };

describe("the dial's refusals", () => {
  it("begins only at old-only, even when forced", () => {
    expect(dialRefusal(undefined, at("old-only"), undefined, false)).toBeUndefined();
    expect(dialRefusal(undefined, at("dual-write"), undefined, true)).toMatch(/has not begun/);
  });

  it("moves reads only after a passing validation, or when forced", () => {
    expect(dialRefusal(dual, at("new-read", 1), undefined, false)).toMatch(/No validation/);
    expect(dialRefusal(dual, at("new-read", 1), { ...passed, passed: false }, false)).toMatch(/last validation failed/);
    expect(dialRefusal(dual, at("new-read", 1), passed, false)).toBeUndefined();
    expect(dialRefusal(dual, at("new-read", 1), undefined, true)).toBeUndefined();
    expect(dialRefusal(dual, at("shadow-read", 100), undefined, false)).toBeUndefined();
  });

  it("does not count a validation from before a rollback to old-only", () => {
    const again = dialed(at("old-only"), at("dual-write"), at("old-only"), at("dual-write"));
    const rolledBack = dialed(at("old-only"), at("dual-write"), at("old-only"));
    expect(dialRefusal(again, at("new-read", 1), passed, false)).toMatch(/No validation/);
    expect(dialRefusal(rolledBack, at("new-read", 1), passed, false)).toMatch(/No validation/);
  });

  it("rolls back from every stage but the last, with no proof", () => {
    const reading = dialed(at("old-only"), at("new-read", 50));
    for (const target of [at("new-read", 10), at("shadow-read", 100), at("dual-write"), at("old-only")]) {
      expect(dialRefusal(reading, target, undefined, false)).toBeUndefined();
    }
    const over = dialed(at("old-only"), at("new-only"));
    expect(dialRefusal(over, at("new-read", 100), passed, true)).toMatch(/cannot be rolled back/);
  });

  it("cuts over only once every read has been tried on the new table", () => {
    expect(dialRefusal({ ...dual, ...at("new-read", 99) }, at("new-only"), passed, false)).toMatch(
      /new-read 100 first/,
    );
    expect(dialRefusal({ ...dual, ...at("new-read", 100) }, at("new-only"), passed, false)).toBeUndefined();
  });
});

describe("the dial's steps", () => {
  it("passes through a preparing step on the way into dual-write and new-only", () => {
    expect(dialSteps(dialed(at("old-only")), at("new-only")).map(showDial)).toEqual([
      "old-only, preparing dual-write",
      "dual-write",
      "new-read 100%",
      "new-read 100%, preparing new-only",
      "new-only",
    ]);
  });

  it("waits out the age that clients hold, not the one that it sets", () => {
    const shortened = stepRecord(dual, at("dual-write"), 0, 1);
    expect(shortened).toMatchObject({ maxAgeSeconds: 1, settleSeconds: 60 });
    expect(stepRecord(shortened, at("dual-write"), 0).settleSeconds).toBe(60);
    expect(stepRecord(settledRecord(shortened, 0), at("dual-write"), 0).settleSeconds).toBe(2);
  });

  it("never lets clients at odds run side by side, wherever a dial is interrupted", () => {
    const target = fc
      .tuple(fc.constantFrom(...STAGES), fc.constantFrom(0, 30, 100))
      .map(([stage, percent]) => at(stage, stage.endsWith("read") ? percent : 0));
    const writesNew = ({ stage }) => stage !== "old-only";
    fc.assert(
      fc.property(fc.array(fc.tuple(target, fc.nat(6)), { maxLength: 12 }), (dials) => {
        let record = dialed(at("old-only"));
        // Every record that some client may still follow.
        let held = [record];
        let nowMs = 0;
        for (const [goal, interruptedAt] of dials) {
          if (dialRefusal(record, goal, undefined, true)) continue;
          for (const [i, step] of dialSteps(record, goal).entries()) {
            record = stepRecord(record, step, ++nowMs);
            held.push(record);
            if (held.some((one) => newReadPercent(one) > 0)) expect(held.every(writesNew)).toBe(true);
            if (held.some(({ stage }) => stage === "new-only")) {
              expect(held.every((one) => !mayCopy(one) && newReadPercent(one) === 100)).toBe(true);
            }
            if (record.dualSinceMs !== undefined) expect(held.every(writesNew)).toBe(true);
            if (i === interruptedAt) break;
            record = settledRecord(record, ++nowMs);
            held = [record];
          }
        }
      }),
      { numRuns: 500 },
    );
  });
});

it("keeps a profile on the new side as the percentage rises, with nobody at 0 and everybody at 100", () => {
  const percent = fc.double({ min: 0, max: 100, noNaN: true });
  fc.assert(
    fc.property(fc.nat(2 ** 32 - 1), percent, percent, (hash, a, b) => {
      if (isWithin(hash, Math.min(a, b))) expect(isWithin(hash, Math.max(a, b))).toBe(true);
      expect([isWithin(hash, 0), isWithin(hash, 100)]).toEqual([false, true]);
    }),
  );
});
