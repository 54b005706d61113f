import { HOURS_PER_MONTH, onDemandCost, PRICES } from "../../model/prices";
import type { PlannedResource } from "../planned-resource";
import { inputsOf } from "./planned-stack";

/** What one quiet run of a scheduled function is taken to use. These are estimates, not measurements on AWS. */
export interface Run {
  seconds: number;
  logBytes: number;
  readUnits: number;
  writeUnits: number;
  cloudWatchCalls: number;
}

/** It takes and frees its lock, and reads the alarms and about 1 KB of config for each table. */
export function remediationRun(tables: number): Run {
  return { seconds: 0.3, logBytes: 1000, readUnits: 2 + tables / 4, writeUnits: 2, cloudWatchCalls: 1 };
}

/** It reads 1.2 MB of its own, and at most four ranges of each collection. */
export function canaryRun(collections: number): Run {
  const [logBytes, readUnits] = [1500 + 300 * collections, 152 + 2 * collections];
  return { seconds: 0.5, logBytes, readUnits, writeUnits: 0, cloudWatchCalls: 0 };
}

export const IDLE_RUN: Run = { seconds: 1, logBytes: 1000, readUnits: 1, writeUnits: 1, cloudWatchCalls: 0 };

const HOURS_IN = { minute: 1 / 60, hour: 1, day: 24 };

function runsPerMonth(scheduleExpression = ""): number {
  const [, count, unit] = /^rate\((\d+) (minute|hour|day)/.exec(scheduleExpression) ?? [];
  return unit ? HOURS_PER_MONTH / (Number(count) * HOURS_IN[unit as keyof typeof HOURS_IN]) : 0;
}

/** What the scheduled functions among these resources cost in a month without incidents. */
export function scheduledCost(resources: PlannedResource[], run: Run): number {
  const outputs = new Map(resources.map((one) => [`${one.type} ${one.outputs.name}`, one.inputs]));
  const functions = new Map(resources.map((one) => [one.outputs.arn, one.inputs]));
  return inputsOf<{ rule: string; arn: string }>(resources, "EventTarget").reduce((total, { rule, arn }) => {
    const schedule = outputs.get(`aws:cloudwatch/eventRule:EventRule ${rule}`)?.scheduleExpression;
    const gigabytes = Number(functions.get(arn)?.memorySize ?? 128) / 1024;
    const perRun =
      PRICES.lambdaMillionCalls / 1e6 +
      PRICES.lambdaArmGbSecond * gigabytes * run.seconds +
      (PRICES.logsGb * run.logBytes) / 2 ** 30 +
      (PRICES.cloudWatchThousandCalls * run.cloudWatchCalls) / 1000 +
      onDemandCost("read", run.readUnits) +
      onDemandCost("write", run.writeUnits);
    return total + runsPerMonth(schedule as string | undefined) * perRun;
  }, 0);
}
