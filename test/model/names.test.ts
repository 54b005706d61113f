import fc from "fast-check";
import { expect, it } from "vitest";
import { alarmName, alarmPrefix, controlTableName, resourceName, tableDashboardName } from "../../model/names";

const short = fc.stringMatching(/^[ab._-]{1,3}$/);
const part = fc.oneof(
  short,
  short.map((middle) => `${"x".repeat(126)}${middle}${"x".repeat(126)}`),
);
const identity = fc.record({ project: part, stack: part, name: part });
const named = fc.tuple(identity, fc.array(part, { minLength: 1, maxLength: 3 }));

it("gives legal and distinct names, however long or dotted their parts", () => {
  fc.assert(
    fc.property(fc.uniqueArray(named, { selector: JSON.stringify, minLength: 20, maxLength: 20 }), (all) => {
      const resources = all.map(([keeper, parts]) => resourceName(keeper, parts));
      const alarms = all.map(([keeper, parts]) => alarmName(keeper, parts));
      for (const name of resources) expect(name).toMatch(/^[\w-]{3,64}$/);
      for (const name of alarms) expect(name).toMatch(/^[\w./:-]{1,255}$/);
      expect([new Set(resources).size, new Set(alarms).size]).toEqual([20, 20]);
    }),
  );
});

it("tells apart parts that join to the same text", () => {
  const [one, other] = [
    { project: "shop", stack: "dev", name: "eu-main" },
    { project: "shop", stack: "dev-eu", name: "main" },
  ];
  expect(controlTableName(one)).not.toBe(controlTableName(other));
  expect(tableDashboardName(one, "a.b")).not.toBe(tableDashboardName(one, "a_b"));
});

it("never puts an alarm under another Keeper's prefix", () => {
  fc.assert(
    fc.property(named, identity, ([keeper, parts], other) => {
      const isSame = JSON.stringify(keeper) === JSON.stringify(other);
      expect(alarmName(keeper, parts).startsWith(alarmPrefix(keeper))).toBe(true);
      expect(alarmName(keeper, parts).startsWith(alarmPrefix(other))).toBe(isSame);
    }),
  );
});
