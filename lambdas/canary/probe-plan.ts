import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import type { KeyType, TableShape } from "../../model/spec";

export interface ProbePlan {
  /** Each is one Query for at most one item. */
  ranges: number;
  /** What the probe may cost this table, on average. */
  readUnitsPerMinute: number;
}

const MAX_RANGES = 4;
const MAX_READ_UNITS_PER_MINUTE = 4;

/** Far below the 20% at which auto scaling can be set to act, and so below every alarm on capacity. */
const SHARE_OF_CAPACITY = 0.05;

const ABSENT = "tablekeeper-canary-absent-key";

/** Sizes the probe to the least read capacity that the table can ever have. */
export function probePlan({ collection, capacity, maxThroughput }: TableShape): ProbePlan {
  const read = capacity?.read;
  const minimums = read ? [read.min, ...Object.values(read.schedules).map(({ min }) => min)] : [];
  const unitsPerSecond = Math.min(...minimums, maxThroughput?.read ?? Number.POSITIVE_INFINITY);
  // A range costs half a unit as a rule, so the probe takes at most a quarter of one second's capacity, or one range.
  const affordable = Math.max(1, Math.floor(unitsPerSecond / 2));
  return {
    ranges: Math.min(collection?.segments ?? 1, MAX_RANGES, affordable),
    readUnitsPerMinute: Math.min(MAX_READ_UNITS_PER_MINUTE, unitsPerSecond * 60 * SHARE_OF_CAPACITY),
  };
}

/** The key that the user named, which for a binary key is base64, or one that no application is likely to use. */
export function probeKey(type: KeyType, named?: string): AttributeValue {
  if (type === "number") return { N: named ?? "-7.3105857863e-101" };
  if (type === "binary") return { B: named === undefined ? Buffer.from(ABSENT) : Buffer.from(named, "base64") };
  return { S: named ?? ABSENT };
}
