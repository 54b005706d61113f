import * as z from "zod";
import type { Projection } from "../model/spec";
import { capacity, maxThroughput, warmThroughput } from "./capacity";
import { choice, field, list, named, section } from "./fields";
import { attributeName, key } from "./keys";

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

export const awsNames = { pattern: /^[\w.-]{3,255}$/, says: "3 to 255 letters, digits, dots, dashes or underscores" };

export const globalIndexes = named("index", { ...awsNames, max: 20 }, globalIndex);
export const localIndexes = named("index", { ...awsNames, max: 5 }, localIndex);
