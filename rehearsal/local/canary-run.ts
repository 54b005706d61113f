import type { CanaryReport } from "../../lambdas/canary/canary";
import type { PlannedFunction } from "../../plan/stack/planned-function";
import { scheduledEvent } from "../aws/events";
import { embeddedMetrics, withBuiltFunction } from "./built-function";

/** Runs the built canary once, and says what it found. Throws if that is a failure. */
export function runCanary(planned: PlannedFunction, region: string, endpoint: string): Promise<string[]> {
  return withBuiltFunction<CanaryReport, string[]>({ bundle: "canary", planned, region, endpoint }, async (invoke) => {
    const { result, log } = await invoke({ event: scheduledEvent(Date.now(), region) });
    const { profiles, probes } = result;
    const problems = [...result.problems, ...[...profiles, ...probes].flatMap(({ problem }) => problem ?? [])];
    if (!result.success || problems.length > 0) throw new Error(`The canary failed: ${problems.join(" ")}`);
    const emitted = new Set(embeddedMetrics(log).map(({ metricName, value }) => `${metricName} ${Math.round(value)}`));
    return [
      ...profiles.map(
        ({ name, entries, seeded }) =>
          `${seeded ? "seeded and read" : "read"} its ${name} profile: ${entries} entries, each there once`,
      ),
      ...probes.map(({ table, outcome }) => `probed ${table}, read-only: ${outcome}`),
      `emitted ${[...emitted].join(", ")}`,
    ];
  });
}
