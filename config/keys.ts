import type * as z from "zod";
import type { KeySpec } from "../model/spec";
import { choice, field, section, shorthandFor } from "./fields";

export const attributeName: z.ZodType<string> = field(
  "an attribute name of 1 to 255 bytes with no space at either end, in quotes if it looks like a number",
  (value) => typeof value === "string" && value !== "" && value === value.trim() && Buffer.byteLength(value) <= 255,
);

export const key: z.ZodType<KeySpec> = section(
  {
    name: attributeName,
    type: choice(["string", "number", "binary"], { S: "string", N: "number", B: "binary" }).default("string"),
  },
  shorthandFor("name"),
  "an attribute's name, or { name, type } for a key that is a number or binary",
);
