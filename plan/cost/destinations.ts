import type { ExpectedSubscribers } from "../../model/destinations";
import { HOURS_PER_MONTH, PRICES } from "../../model/prices";
import { outputsOf, type PlannedResource } from "../planned-resource";
import { scheduledCost } from "./functions";
import { monitoringCost } from "./monitoring";

/** Lambda starts with five long polls of a queue, which last 20 seconds each while it is empty. */
const POLLS_PER_MONTH = (5 * HOURS_PER_MONTH * 3600) / 20;

/** What the notifiers and the subscription check cost in a month without messages. */
export function destinationsCost(notifiers: PlannedResource[], check: PlannedResource[]): number {
  const topics = outputsOf<{ input: string }>(check, "EventTarget").flatMap(({ input }) =>
    Object.keys((JSON.parse(input) as ExpectedSubscribers).topics),
  ).length;
  const run = { seconds: 0.5 + 0.1 * topics, logBytes: 500, readUnits: 0, writeUnits: 0, cloudWatchCalls: topics };
  const polling = (outputsOf(notifiers, "Function").length * POLLS_PER_MONTH * PRICES.fifoMillionRequests) / 1e6;
  return monitoringCost([...notifiers, ...check], 0).total + scheduledCost(check, run) + polling;
}
