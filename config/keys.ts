import * as z from "zod";
import type { Projection } from "../model/spec";
import { capacity, maxThroughput, warmThroughput } from "./capacity";
import { choice, field, list, named, plainNames, section, shorthandFor } from "./fields";

/** AWS's default quotas for one table. */
export const MAX_GLOBAL_INDEXES = 20;
export const MAX_PROJECTED_ATTRIBUTES = 100;

export const attributeName: z.ZodType<string> = field(
  "an attribute name of 1 to 255 bytes with no space at either end, in quotes if it looks like a number",
  (value) => typeof value === "string" && value !== "" && value === value.trim() && Buffer.byteLength(value) <= 255,
);

export const key = section(
  {
    name: attributeName,
    type: choice(["string", "number", "binary"], { S: "string", N: "number", B: "binary" }).default("string"),
  },
  shorthandFor("name"),
  "an attribute's name, or { name, type } for a key that is a number or binary",
);

const projectionWord = choice(["all", "keys"], { KEYS_ONLY: "keys" });

const projection: z.ZodType<Projection> = field(
  "all, keys, or a list of 1 to 20 different attribute names, such as [position]",
  (value) =>
    value === "all" ||
    value === "keys" ||
    (z.array(attributeName).min(1).max(20).safeParse(value).success &&
      new Set(value as string[]).size === (value as string[]).length),
  (value) => (Array.isArray(value) ? value.toSorted() : (projectionWord.safeParse(value).data ?? value)),
);

const globalIndex = section({
  partitionKey: list(key, 1, 4),
  sortKey: list(key, 0, 4).default([]),
  projection: projection.default("all"),
  capacity: capacity.optional(),
  maxThroughput: maxThroughput.optional(),
  warmThroughput: warmThroughput.optional(),
});

const localIndex = section({ sortKey: key, projection: projection.default("all") });

export const awsNames = plainNames(3, 255);

export const globalIndexes = named("index", { ...awsNames, max: MAX_GLOBAL_INDEXES }, globalIndex);
export const localIndexes = named("index", { ...awsNames, max: 5 }, localIndex);
