import { TAIL_FACTOR } from "../dynamodb/load";
import type { Conditions, Step } from "./drill";

const IDLE: Conditions = {
  reads: 0,
  writes: 0,
  readUnits: 1,
  writeUnits: 1,
  readOperation: "GetItem",
  writeOperation: "PutItem",
  hotReads: 0,
  hotWrites: 0,
  hotSecondsPerMinute: 60,
  indexes: {},
  latencyMs: 4,
  errorPercent: 0,
  collectionReads: 0,
  collectionMb: 0.1,
  canary: "healthy",
  remediation: "healthy",
};

/** How one setting moves from its old value to that of the last step that named it. */
interface Ramp {
  from: unknown;
  to: unknown;
  minute: number;
  rampMinutes: number;
}

function valueAt({ from, to, minute, rampMinutes }: Ramp, now: number): unknown {
  if (typeof from !== "number" || typeof to !== "number" || now >= minute + rampMinutes) return to;
  return from + ((to - from) * Math.max(0, now - minute)) / rampMinutes;
}

/** Follows a drill's steps. Each setting keeps its own ramp, so a step does not disturb another's ramp. */
export class Timetable {
  private readonly own = new Map<string, Ramp>();
  private readonly indexes = new Map<string, Map<string, Ramp>>();
  private taken = 0;

  /** `steps` are in order of time. */
  constructor(private readonly steps: readonly Step[]) {}

  /** The conditions at a minute, which never goes back. Before the start they are those of minute 0. */
  at(minute: number): Conditions {
    const now = Math.max(0, minute);
    for (let step = this.steps[this.taken]; step && step.minute <= now; step = this.steps[++this.taken])
      this.take(step);
    const read = (ramps: Map<string, Ramp>): object =>
      Object.fromEntries([...ramps].map(([key, ramp]) => [key, valueAt(ramp, now)]));
    const indexes = Object.fromEntries([...this.indexes].map(([name, ramps]) => [name, read(ramps)]));
    return { ...IDLE, ...read(this.own), indexes };
  }

  private take({ minute, rampMinutes = 0, indexes = {}, ...settings }: Step): void {
    const start = (ramps: Map<string, Ramp>, values: object, defaults: Record<string, unknown>): void => {
      for (const [key, to] of Object.entries(values)) {
        const before = ramps.get(key);
        ramps.set(key, { from: before ? valueAt(before, minute) : defaults[key], to, minute, rampMinutes });
      }
    };
    const current = (key: "writeUnits" | "latencyMs"): number => {
      const ramp = this.own.get(key);
      return ramp ? Number(valueAt(ramp, minute)) : IDLE[key];
    };
    for (const [name, values] of Object.entries(indexes)) {
      const ramps = this.indexes.get(name) ?? new Map<string, Ramp>();
      this.indexes.set(name, ramps);
      start(ramps, values, { reads: 0, writeUnits: current("writeUnits") });
    }
    start(this.own, settings, { ...IDLE, p99Ms: TAIL_FACTOR * current("latencyMs") });
  }
}

/** A step as one line, such as "reads 1400/s, canary silent, over 5 minutes". */
export function stepWords({ minute: _, rampMinutes, indexes = {}, ...settings }: Step): string {
  const shown = (key: string, value: unknown): string =>
    typeof value === "number" ? `${Number(value.toFixed(2))}${/(read|write)s$/i.test(key) ? "/s" : ""}` : String(value);
  const pairs = (values: object, prefix = ""): string[] =>
    Object.entries(values).map(([key, value]) => `${prefix}${key} ${shown(key, value)}`);
  const ofIndexes = Object.entries(indexes).flatMap(([name, values]) => pairs(values, `${name} `));
  return [...pairs(settings), ...ofIndexes, ...(rampMinutes ? [`over ${rampMinutes} minutes`] : [])].join(", ");
}
