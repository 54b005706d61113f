import { layerAt } from "../../../alarms/row";
import type { Expectations, Step } from "../drill";
import { type BuiltIn, Inapplicable, ONSET, type Script, type Stage, type Watch } from "./stage";

const FAULT_MINUTES = 20;

/** A fault that comes and goes. Its alarm must do the same. */
function fault(stage: Stage, watch: Watch, [well, ill]: Partial<Step>[], expect: Expectations = {}): Script {
  const end = ONSET + FAULT_MINUTES + watch.extraMinutes;
  return {
    minutes: end + 20,
    steps: [
      { minute: 0, ...stage.calm, ...well },
      { minute: ONSET, ...ill },
      { minute: end, ...well },
    ],
    expect: { fires: [{ ...watch.fires(ONSET, 5), clearsBy: end + 10 }], pages: watch.pages, raises: 0, ...expect },
  };
}

/** At least this many small reads a minute, with capacity to spare. */
function busyReads(stage: Stage, perMinute: number): { reads: number; readUnits: number } {
  const { min, max, target } = stage.room("read");
  const reads = Math.max(stage.calm.reads, perMinute / 60);
  const units = reads / 2;
  const provisioned = Math.min(max, Math.max(min, Math.ceil(units / target)));
  if (units < provisioned * target) return { reads, readUnits: 0.5 };
  throw new Inapplicable(
    `it has no capacity to spare at the ${Math.ceil(perMinute)} reads a minute that the alarm needs`,
  );
}

export const latencyWithoutLoad: BuiltIn = {
  name: "latency-without-load",
  about: "calls slow down while there is capacity to spare",
  on(stage) {
    const latency = stage.watch({ alarm: "latency", operation: "GetItem" });
    const setting = layerAt(stage.table.context.spec.alarms, "latency");
    const minCalls = Number(layerAt(setting, "operations", "GetItem")?.minCalls ?? setting?.minCalls ?? 100);
    const well = { ...busyReads(stage, 1.1 * minCalls), writes: 0, latencyMs: stage.calm.latencyMs };
    return fault(stage, latency, [well, { latencyMs: 2 * latency.threshold }], { says: ["does not shorten"] });
  },
};

export const systemErrors: BuiltIn = {
  name: "system-errors",
  about: "DynamoDB answers half of all reads with HTTP 500",
  on(stage) {
    const errors = stage.watch({ alarm: "systemErrors", side: "read" });
    const well = { ...busyReads(stage, 3 * errors.threshold), writes: 0, errorPercent: 0 };
    return fault(stage, errors, [well, { errorPercent: 50 }]);
  },
};

export const lateMetrics: BuiltIn = {
  name: "late-metrics",
  about: "the table is throttled while every metric arrives three minutes late",
  on(stage) {
    const throttling = stage.watch({ alarm: "throttling", side: "read" });
    return {
      minutes: 25 + throttling.extraMinutes,
      assume: { metricDelayMinutes: 3 },
      steps: [
        { minute: 0, ...stage.calm },
        { minute: ONSET, reads: 10 * stage.room("read").max },
      ],
      expect: { fires: [throttling.fires("first-throttle", 5)], pages: throttling.pages },
    };
  },
};

function canaryFault(stage: Stage, alarm: string, canary: "silent" | "failing"): Script {
  if (!stage.table.context.spec.collection) throw new Inapplicable("it has no collection, and so no canary");
  return fault(stage, stage.watch({ alarm }), [{ canary: "healthy" }, { canary }]);
}

export const deadCanary: BuiltIn = {
  name: "dead-canary",
  about: "the canary stops running",
  on: (stage) => canaryFault(stage, "canarySilent", "silent"),
};

export const failingCanary: BuiltIn = {
  name: "failing-canary",
  about: "the canary's reads go wrong",
  on: (stage) => canaryFault(stage, "canaryFailing", "failing"),
};

export const deadRemediation: BuiltIn = {
  name: "dead-remediation",
  about: "remediation stops running, and then the table is throttled",
  on(stage) {
    const silence = stage.watch({ alarm: "remediationSilent" });
    const throttling = stage.watch({ alarm: "throttling", side: "read" });
    const surge = ONSET + 10 + silence.extraMinutes;
    const fallback = { ...throttling.fires("first-throttle", 3), alarm: "unattended" };
    return {
      minutes: surge + 15 + throttling.extraMinutes,
      steps: [
        { minute: 0, ...stage.calm },
        { minute: ONSET, remediation: "silent" },
        { minute: surge, reads: 10 * stage.room("read").max },
      ],
      expect: {
        fires: [silence.fires(ONSET, 5), throttling.pages ? fallback : throttling.fires("first-throttle", 3)],
        pages: silence.pages + throttling.pages,
      },
    };
  },
};

export const failingRemediation: BuiltIn = {
  name: "failing-remediation",
  about: "every run of remediation throws",
  on(stage) {
    const failing = stage.watch({ alarm: "remediationFailing" });
    const silence = stage.watch({ alarm: "remediationSilent" });
    const deadLetters = stage.watch({ alarm: "deadLetters" });
    const watches = [failing, silence, deadLetters];
    return {
      minutes: ONSET + 15 + Math.max(...watches.map(({ extraMinutes }) => extraMinutes)),
      steps: [
        { minute: 0, ...stage.calm },
        { minute: ONSET, remediation: "failing" },
      ],
      expect: {
        // The first event is dead only after Lambda's three minutes of retries.
        fires: [failing.fires(ONSET, 5), silence.fires(ONSET, 5), deadLetters.fires(ONSET + 3, 5)],
        pages: watches.reduce((sum, { pages }) => sum + pages, 0),
      },
    };
  },
};
