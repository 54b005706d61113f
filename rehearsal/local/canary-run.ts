import type { CanaryReport } from "../../lambdas/canary/canary";
import type { PlannedFunction } from "../../plan/stack/planned-function";
import { scheduledEvent } from "../aws/events";
import { embeddedMetrics, withBuiltFunction } from "./built-function";

export type CanaryRun = CanaryReport & { metrics: ReturnType<typeof embeddedMetrics> };

/** Runs the built canary once. Throws if it finds a failure. */
export function runCanary(planned: PlannedFunction, region: string, endpoint: string): Promise<CanaryRun> {
  return withBuiltFunction<CanaryReport, CanaryRun>({ bundle: "canary", planned, region, endpoint }, async (invoke) => {
    const { result, log } = await invoke({ event: scheduledEvent(Date.now(), region) });
    const { profiles, probes } = result;
    const problems = [...result.problems, ...[...profiles, ...probes].flatMap(({ problem }) => problem ?? [])];
    if (!result.success || problems.length > 0) throw new Error(`The canary failed: ${problems.join(" ")}`);
    return { ...result, metrics: embeddedMetrics(log) };
  });
}
