import { runInNewContext } from "node:vm";
import { NumberValue as DocumentNumber } from "@aws-sdk/lib-dynamodb";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeItem, decodeValue } from "../../../client/core/decode";
import { encodeItem } from "../../../client/core/encode";
import { canonicalNumber, NumberValue } from "../../../client/core/numbers";

test.each([
  ["5", 5],
  ["-0.1", -0.1],
  ["0.30000000000000004", 0.30000000000000004],
  ["0.000000000000000000012", 1.2e-20],
  ["9007199254740991", 9007199254740991],
  ["9007199254740993", 9007199254740993n],
  [`123${"0".repeat(38)}`, 123n * 10n ** 38n],
  ["-1.23E+40", -123n * 10n ** 38n],
  ["1.2345678901234567890123", new NumberValue("1.2345678901234567890123")],
  ["12345678901234567890.123", new NumberValue("12345678901234567890.123")],
  ["9007199254740991.4", new NumberValue("9007199254740991.4")],
])("the stored number %s is read without rounding", (N, value) => {
  expect(decodeValue({ N })).toStrictEqual(value);
});

test("every number that DynamoDB can hold is written back as it was stored", () => {
  const stored = fc
    .tuple(
      fc.oneof(fc.bigInt(1n - 10n ** 38n, 10n ** 38n - 1n), fc.maxSafeInteger()),
      fc.integer({ min: -130, max: 88 }),
    )
    .map(([digits, exponent]) => `${digits}e${exponent}`);
  fc.assert(
    fc.property(stored, (N) => {
      expect(canonicalNumber(encodeItem(decodeItem({ n: { N } })).n.N)).toBe(canonicalNumber(N));
    }),
    { numRuns: 1000 },
  );
});

test("values are stored in their documented forms", () => {
  const item = {
    huge: 1.23e40,
    big: 5n,
    exact: DocumentNumber.from("1.2345678901234567890123"),
    empty: "",
    dropped: undefined,
    inner: { dropped: undefined, none: null },
    map: new Map([["a", [true]]]),
    buffer: Buffer.from("abc").subarray(1),
    words: new Uint16Array([258]),
    numbers: new Set([5, 5n, 6]),
    foreign: runInNewContext("({ set: new Set(['a']) })"),
  };
  expect(encodeItem(item)).toStrictEqual({
    huge: { N: "1.23e+40" },
    big: { N: "5" },
    exact: { N: "1.2345678901234567890123" },
    empty: { S: "" },
    inner: { M: { none: { NULL: true } } },
    map: { M: { a: { L: [{ BOOL: true }] } } },
    buffer: { B: new Uint8Array([98, 99]) },
    words: { B: new Uint8Array([2, 1]) },
    numbers: { NS: ["5", "6"] },
    foreign: { M: { set: { SS: ["a"] } } },
  });
});

test("an attribute named __proto__ is data", () => {
  const item = decodeItem(encodeItem(JSON.parse('{"__proto__":{"admin":true}}')));
  expect([item.admin, JSON.stringify(item)]).toEqual([undefined, '{"__proto__":{"admin":true}}']);
});

const loop = {};
loop.next = loop;

test.each([
  [{ list: [1, undefined, 3] }, "list[1] is undefined"],
  [{ list: new Array(2) }, "list[0] is undefined"],
  [{ name: "", a: { tags: new Set() } }, "a.tags is an empty set"],
  [{ tags: new Set(["a", 1]) }, "tags is a set that is not all"],
  [{ tags: new Set([{}]) }, "tags is a set that is not all"],
  [{ seen: new Date(0) }, "seen is a Date, for which DynamoDB has no type. Store its getTime()"],
  [{ link: new URL("https://example.com") }, "link is a URL"],
  [{ run() {} }, "run is a function"],
  [{ n: Number.NaN }, "n is not a finite number"],
  [{ n: 1e126 }, "n is outside DynamoDB's range"],
  [{ n: 1e-131 }, "n is outside DynamoDB's range"],
  [{ n: 10n ** 38n + 1n }, "n has over 38 significant digits"],
  [{ map: new Map([[1, 2]]) }, "map.[1] is not a name"],
  [{ title: "😀".slice(0, 1) }, "title holds half a surrogate pair"],
  [{ loop }, "is nested over 32 deep, or contains itself"],
])("what would be lost is refused by name: case %#", (item, message) => {
  expect(() => encodeItem(item)).toThrow(message);
});
