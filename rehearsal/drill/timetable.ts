import { TAIL_FACTOR } from "../dynamodb/load";
import type { Conditions } from "./drill";
import type { Step } from "./drill-schema";

const IDLE: Conditions = {
  reads: 0,
  writes: 0,
  readUnits: 1,
  writeUnits: 1,
  readOperation: "GetItem",
  writeOperation: "PutItem",
  readsPerCall: 1,
  writesPerCall: 1,
  hotReads: 0,
  hotWrites: 0,
  hotSecondsPerMinute: 60,
  indexes: {},
  latencyMs: 4,
  p99Ms: undefined,
  errorPercent: 0,
  throttlePercent: 0,
  collectionReads: 0,
  collectionMb: 0.1,
  canary: "healthy",
  remediation: "healthy",
  dynamodb: "healthy",
  subscribers: "healthy",
  backups: "healthy",
  alarmActions: "enabled",
};

/** A ramp is followed in stretches of at most this length, each at its mean. */
const RAMP_STEP_SECONDS = 30;

/** A number on its way from its old value to that of the last step that named it. */
interface Ramp {
  /** Left out for a setting of the table itself. */
  index?: string;
  key: string;
  from: number;
  to: number;
  start: number;
  seconds: number;
}

const toSeconds = (minutes: number): number => Math.ceil(minutes * 60 - 1e-6);

/** The second of the drill at which a step takes effect. */
export const startSecond = ({ minute, second = 0 }: Pick<Step, "minute" | "second">): number =>
  toSeconds(minute) + second;

function settingsOf({
  minute,
  second,
  table,
  rampMinutes,
  forMinutes,
  everyMinutes,
  until,
  isRecorded,
  ...settings
}: Step): Partial<Conditions> {
  return settings;
}

/** Whether a spell is on at a second, and the next second at which that changes. */
function spellAt(spell: Step, now: number): { isOn: boolean; until: number } {
  const { forMinutes = 0, everyMinutes, until = Infinity } = spell;
  const first = startSecond(spell);
  if (now < first) return { isOn: false, until: first };
  const period = everyMinutes ? toSeconds(everyMinutes) : Infinity;
  const newest = Math.min(now, until * 60 - 1);
  const start = newest - ((newest - first) % period);
  const end = start + toSeconds(forMinutes);
  return now < end
    ? { isOn: true, until: end }
    : { isOn: false, until: start + period < until * 60 ? start + period : Infinity };
}

function change(conditions: Conditions, { indexes, ...own }: Partial<Conditions>): Conditions {
  for (const [name, values] of Object.entries(indexes ?? {})) {
    conditions.indexes = { ...conditions.indexes, [name]: { ...conditions.indexes[name], ...values } };
  }
  return Object.assign(conditions, own);
}

/** Follows a drill's steps. Each setting ramps by itself, so a step does not disturb another's ramp. */
export class Timetable {
  /** The second at which the conditions next differ from those that `at` last gave. */
  nextChangeSecond = -Infinity;
  private readonly steps: Step[];
  private readonly spells: Step[];
  /** The conditions without spells, and with them. */
  private readonly lasting = { ...IDLE };
  private current = IDLE;
  private ramps: Ramp[] = [];
  private taken = 0;

  constructor(steps: readonly Step[]) {
    this.steps = steps.filter(({ forMinutes }) => !forMinutes).sort((a, b) => startSecond(a) - startSecond(b));
    this.spells = steps.filter(({ forMinutes }) => forMinutes);
  }

  /** The conditions at a second, which never goes back. They hold until the next call. Before the start they are those of second 0, without spells. */
  at(second: number): Conditions {
    const now = Math.max(0, second);
    if (second < this.nextChangeSecond) return this.current;
    let step = this.steps[this.taken];
    for (; step && startSecond(step) <= now; step = this.steps[++this.taken]) this.take(step);
    this.moveRamps(now);
    this.nextChangeSecond = step ? startSecond(step) : Infinity;
    for (const { start, seconds } of this.ramps) {
      this.changeBy(
        second < 0 ? 0 : Math.min(Math.ceil(start + seconds), now - (now % RAMP_STEP_SECONDS) + RAMP_STEP_SECONDS),
      );
    }
    const spells = this.spells.filter((spell) => {
      const { isOn, until } = spellAt(spell, second);
      this.changeBy(until);
      return isOn;
    });
    if (this.ramps.length > 0) this.moveRamps((now + this.nextChangeSecond) / 2);
    this.current = spells.length > 0 ? { ...this.lasting } : this.lasting;
    for (const spell of spells) change(this.current, settingsOf(spell));
    return this.current;
  }

  private changeBy(second: number): void {
    this.nextChangeSecond = Math.min(this.nextChangeSecond, second);
  }

  private moveRamps(now: number): void {
    for (const { index, key, from, to, start, seconds } of this.ramps) {
      const value = now >= start + seconds ? to : from + ((to - from) * (now - start)) / seconds;
      if (index === undefined) Reflect.set(this.lasting, key, value);
      else change(this.lasting, { indexes: { [index]: { [key]: value } } });
    }
    const isRunning = ({ start, seconds }: Ramp): boolean => now < start + seconds;
    if (!this.ramps.every(isRunning)) this.ramps = this.ramps.filter(isRunning);
  }

  private take(step: Step): void {
    const [start, seconds] = [startSecond(step), (step.rampMinutes ?? 0) * 60];
    this.moveRamps(start);
    const { lasting } = this;
    const settings = settingsOf(step);
    const ramp = (values: object, old: object, index?: string): void => {
      for (const [key, to] of Object.entries(values)) {
        this.ramps = this.ramps.filter((one) => one.key !== key || one.index !== index);
        if (seconds === 0 || typeof to !== "number") continue;
        // Only p99Ms can be unset.
        this.ramps.push({
          index,
          key,
          from: Reflect.get(old, key) ?? TAIL_FACTOR * lasting.latencyMs,
          to,
          start,
          seconds,
        });
      }
    };
    ramp(settings, lasting);
    for (const [index, values] of Object.entries(settings.indexes ?? {})) {
      ramp(values, { reads: 0, writeUnits: lasting.writeUnits, ...lasting.indexes[index] }, index);
    }
    change(lasting, settings);
  }
}

/** A step as one line, such as "reads 1400/s, canary silent, over 5 minutes". */
export function stepWords(step: Step): string {
  const { indexes = {}, ...settings } = settingsOf(step);
  const { table, rampMinutes, forMinutes, everyMinutes, until } = step;
  const shown = (key: string, value: unknown): string =>
    typeof value === "number"
      ? `${Number(value < 1 ? value.toPrecision(2) : value.toFixed(2))}${/(read|write)s$/i.test(key) ? "/s" : ""}`
      : String(value);
  const pairs = (values: object, prefix = ""): string[] =>
    Object.entries(values).map(([key, value]) => `${prefix}${key} ${shown(key, value)}`);
  return [
    ...pairs(settings),
    ...Object.entries(indexes).flatMap(([name, values]) => pairs(values, `${name} `)),
    table && `on ${table}`,
    rampMinutes && `over ${rampMinutes} minutes`,
    forMinutes &&
      `for ${forMinutes} minute${forMinutes === 1 ? "" : "s"}${everyMinutes ? ` in every ${everyMinutes}` : ""}`,
    until && `until minute ${until}`,
  ]
    .filter(Boolean)
    .join(", ");
}
