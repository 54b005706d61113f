import { Cron } from "croner";

/** A change of auto scaling's bounds, at set times. It holds until the next one. */
export interface Schedule {
  /** AWS's six fields: minute, hour, day of month, month, day of week (1 is Sunday), year. */
  cron?: string;
  /** One local time, as yyyy-mm-ddThh:mm:ss. */
  at?: string;
  timezone: string;
  min: number;
  /** Left out: the configured maximum. */
  max?: number;
}

export interface Bounds {
  min: number;
  max: number;
}

export function isTimezone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    return true;
  } catch {
    return false;
  }
}

function timer({ cron, at, timezone }: Schedule): Cron {
  // AWS reads "5/15" as "from 5, every 15", which croner spells as a range.
  const ends = [59, 23, 31, 12, 7, 2199];
  const fields = cron?.split(/\s+/).map((part, i) => part.replace(/(^|,)(\w+)\//g, `$1$2-${ends[i]}/`));
  const pattern = fields ? `0 ${fields.join(" ").replaceAll("?", "*")}` : String(at);
  return new Cron(pattern, { timezone, alternativeWeekdays: true, domAndDow: true });
}

/** Why AWS would refuse the schedule's timing, if it would. */
export function timingProblem(schedule: Schedule): string | undefined {
  if ((schedule.cron === undefined) === (schedule.at === undefined)) return "needs one of cron and at. Give just one.";
  const fields = schedule.cron?.split(/\s+/);
  if (fields && (fields.length !== 6 || (fields[2] === "?") === (fields[4] === "?"))) {
    return (
      "has a cron expression that AWS refuses. Give six fields (minute, hour, day of month, month, day of week, " +
      'year), with ? for exactly one of the two days, such as "0 18 ? * MON-FRI *".'
    );
  }
  try {
    timer(schedule);
    return undefined;
  } catch (error) {
    return `has a time that cannot be read (${(error as Error).message}). Correct it.`;
  }
}

/** The schedule as Application Auto Scaling takes it. */
export function scheduleExpression({ cron, at }: Schedule): string {
  return cron ? `cron(${cron.split(/\s+/).join(" ")})` : `at(${at})`;
}

function lastRunMs(schedule: Schedule, nowMs: number): number | undefined {
  const job = timer(schedule);
  const run = schedule.at ? job.getOnce() : job.previousRuns(1, new Date(nowMs + 1000))[0];
  return run && run.getTime() <= nowMs ? run.getTime() : undefined;
}

/** The schedule's first run after a moment. */
export function nextRunMs(schedule: Schedule, afterMs: number): number | undefined {
  return timer(schedule).nextRun(new Date(afterMs))?.getTime();
}

/** The bounds that config and schedules ask for at a moment: those of the schedule that ran last. */
export function boundsAt(scaling: Bounds & { schedules: Record<string, Schedule> }, nowMs: number): Bounds {
  let latest = { atMs: Number.NEGATIVE_INFINITY, min: scaling.min, max: scaling.max };
  for (const schedule of Object.values(scaling.schedules)) {
    const atMs = lastRunMs(schedule, nowMs);
    if (atMs !== undefined && atMs > latest.atMs)
      latest = { atMs, min: schedule.min, max: schedule.max ?? scaling.max };
  }
  return { min: latest.min, max: latest.max };
}
