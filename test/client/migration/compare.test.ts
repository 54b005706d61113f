import { describe, expect, it } from "vitest";
import { encodeItem } from "../../../client/core/encode";
import { compareItems, worstClass } from "../../../client/migration/compare";

const DRIFT = { time: "at", unit: "milliseconds", field: "position" };
const BASE = { at: 100_000, position: 50, title: "a" };

function compareRaw(old, current, drift) {
  const side = (item) => new Map(item ? [["k", item]] : []);
  return compareItems(side(old), side(current), (item) => !item.hidden, drift).findings;
}

const compare = (old, current, drift = DRIFT) =>
  compareRaw(old && encodeItem(old), current && encodeItem(current), drift);

describe("an entry's class", () => {
  it.each([
    ["the same", {}, "matched", undefined],
    ["stamped with a revision", { _tk_rev: 5 }, "matched", undefined],
    ["10 s later and further on", { at: 110_000, position: 60 }, "drifted", true],
    ["10 s earlier and further back", { at: 90_000, position: 40 }, "drifted", true],
    ["later and further back", { at: 101_000, position: 40 }, "drifted", false],
    ["later in time alone", { at: 101_000 }, "drifted", undefined],
    ["just over 10 s later", { at: 110_001, position: 60 }, "different", true],
    ["further on at the same time", { position: 60 }, "different", undefined],
    ["later, with another title", { at: 101_000, title: "b" }, "different", undefined],
    ["later, without its position", { at: 101_000, position: undefined }, "different", undefined],
    ["without its time", { at: undefined }, "different", undefined],
    ["with one more attribute", { rating: null }, "different", undefined],
    ["a tombstone", { hidden: true }, "missing", undefined],
  ])("is right for a copy that is %s", (_name, change, expected, agrees) => {
    const findings = compare(BASE, { ...BASE, ...change });
    expect([worstClass(findings), findings[0]?.agrees]).toEqual([expected, agrees]);
  });

  it("is missing or extra when one side lacks it, unless it is hidden on the other", () => {
    expect(worstClass(compare(BASE, undefined))).toBe("missing");
    expect(worstClass(compare(undefined, BASE))).toBe("extra");
    expect(compare(undefined, { ...BASE, hidden: true })).toEqual([]);
    expect(compare({ ...BASE, hidden: true }, undefined)).toEqual([]);
  });

  it("reads the time in the stated unit, with the stated tolerance", () => {
    const classOf = (a, b, more) => worstClass(compare({ at: a }, { at: b }, { time: "at", ...more }));
    expect(classOf(100, 110, { unit: "seconds" })).toBe("drifted");
    expect(classOf(100, 111, { unit: "seconds" })).toBe("different");
    expect(classOf(100, 111, { unit: "seconds", toleranceSeconds: 11 })).toBe("drifted");
    expect(classOf("2026-01-01T00:00:00Z", "2026-01-01T00:00:09Z", { unit: "iso" })).toBe("drifted");
    expect(classOf("2026-01-01T00:00:00Z", "2026-01-01T00:00:11Z", { unit: "iso" })).toBe("different");
  });

  it("is different for any difference when no drift is allowed", () => {
    expect(worstClass(compareRaw(encodeItem(BASE), encodeItem({ ...BASE, at: 100_001 })))).toBe("different");
  });
});

it.each([
  [{ N: "1.50" }, { N: "15e-1" }, true],
  [{ N: "12345678901234567890" }, { N: "12345678901234567891" }, false],
  [{ N: "1" }, { S: "1" }, false],
  [{ SS: ["a", "b"] }, { SS: ["b", "a"] }, true],
  [{ SS: ["a"] }, { SS: ["b", "a"] }, false],
  [{ NS: ["1.0", "2"] }, { NS: ["2", "1"] }, true],
  [{ BS: [Buffer.from("a")] }, { BS: [new Uint8Array([97])] }, true],
  [{ B: Buffer.from("a") }, { B: Buffer.from("b") }, false],
  [{ L: [{ S: "a" }, { S: "b" }] }, { L: [{ S: "b" }, { S: "a" }] }, false],
  [{ M: { a: { NULL: true }, b: { BOOL: false } } }, { M: { b: { BOOL: false }, a: { NULL: true } } }, true],
  [{ BOOL: false }, { NULL: true }, false],
  [{ M: {} }, { L: [] }, false],
])("compares %j and %j as DynamoDB does", (a, b, isSame) => {
  expect(compareRaw({ a }, { a: b }).length === 0).toBe(isSame);
  expect(compareRaw({ a: b }, { a }).length === 0).toBe(isSame);
});
