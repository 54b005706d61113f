import { expect, test } from "vitest";
import { CursorError, readCursor, writeCursor } from "../../../client/core/cursor";

const cursor = writeCursor(["key", false], "position 😀");

test("a cursor gives back its position, is safe in a URL, and does not hold its key", () => {
  expect(readCursor(["key", false], cursor)).toBe("position 😀");
  expect(cursor).toMatch(/^[\w-]+$/);
  expect(Buffer.from(cursor, "base64url").includes("key")).toBe(false);
  expect([undefined, null, ""].map((none) => readCursor(["key"], none))).toEqual([undefined, undefined, undefined]);
});

test("a cursor with any one character changed, dropped or added is refused", () => {
  for (let i = 0; i < cursor.length; i++) {
    for (const middle of ["", "A", "_", `${cursor[i]}A`, `${cursor[i]}=`].filter((other) => other !== cursor[i])) {
      expect(() => readCursor(["key", false], cursor.slice(0, i) + middle + cursor.slice(i + 1))).toThrow(CursorError);
    }
  }
});

test("a cursor from another key or direction is refused, as is anything but text of a sane length", () => {
  expect(() => readCursor(["other", false], cursor)).toThrow(CursorError);
  expect(() => readCursor(["key", true], cursor)).toThrow(CursorError);
  for (const junk of [7, {}, "A".repeat(1e7)]) expect(() => readCursor(["key"], junk)).toThrow(CursorError);
});

test("the longest sort key fits in a cursor", () => {
  const position = `${"f".repeat(32)}:5000:${"x".repeat(1024)}`;
  expect(readCursor([], writeCursor([], position))).toBe(position);
});
