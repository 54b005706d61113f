import fc from "fast-check";
import { expect, test } from "vitest";
import { compareKeys, segment, sortKeyFrom } from "../../../client/patterns/key-format";

const awkward = fc.constantFrom("#", "$", "$23", "!", " ", "%", "\0", "a", "é", "e\u0301", "～", "😀");
const text = fc.oneof(
  fc.string({ unit: awkward, minLength: 1, maxLength: 4 }),
  fc.string({ unit: "binary", minLength: 1 }),
);
const number = fc.oneof(fc.integer({ min: -12, max: 12 }), fc.double({ noNaN: true, noDefaultInfinity: true }));
const value = fc.oneof(text, number);
const bytewise = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

function natural(a, b) {
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return typeof a === "number" ? Number(a > b) - Number(a < b) : bytewise(a, b);
}

test("keys sort as their values do, field by field, so two are equal only if their values are", () => {
  const key = ([first, second]) => sortKeyFrom({ first, second }, ["first", "second"]);
  fc.assert(
    fc.property(fc.tuple(value, value), fc.tuple(value, value), fc.boolean(), (a, b, sharesFirst) => {
      const other = sharesFirst ? [a[0], b[1]] : b;
      return bytewise(key(a), key(other)) === (natural(a[0], other[0]) || natural(a[1], other[1]));
    }),
    { numRuns: 3000 },
  );
});

test("keys are compared as DynamoDB compares them, by UTF-8 bytes", () => {
  expect(compareKeys("～", "😀")).toBeLessThan(0);
  fc.assert(
    fc.property(text, text, text, (start, a, b) => Math.sign(compareKeys(start + a, start + b)) === bytewise(a, b)),
    { numRuns: 1000 },
  );
});

test("segments keep their stored form", () => {
  expect(["a#b c$", "😀", 1, -1, 0, -0].map((one) => segment(one, "id"))).toEqual([
    "a$23b$20c$24",
    "😀",
    "!bff0000000000000",
    "!400fffffffffffff",
    "!8000000000000000",
    "!8000000000000000",
  ]);
});

test.each([
  ["", /^at is empty/],
  [undefined, /^at is of type undefined/],
  [Number.NaN, /^at is NaN/],
  ["\ud83d", /^at holds half a surrogate pair/],
  ["#".repeat(400), /^at makes a key of 1200 bytes, and the limit is 1024/],
])("%j is refused as a key, by name", (at, message) => {
  expect(() => sortKeyFrom({ at }, ["at"])).toThrow(message);
});
