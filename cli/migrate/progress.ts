import { SingleBar } from "cli-progress";

const POLL_MS = 100;

/** Shows `value()` against `total` on standard error while `work` runs. The total may be an estimate. */
export async function withProgress<T>(
  label: string,
  unit: string,
  total: number,
  value: () => number,
  work: () => Promise<T>,
): Promise<T> {
  const bar = new SingleBar({
    format: `${label} [{bar}] {value}/{total} ${unit}, {duration_formatted}`,
    barsize: 24,
    noTTYOutput: true,
    notTTYSchedule: 10_000,
    linewrap: true,
    emptyOnZero: true,
  });
  const draw = (isDone: boolean): void => {
    bar.setTotal(isDone ? value() : Math.max(total, value()));
    bar.update(value());
  };
  bar.start(total, 0);
  const timer = setInterval(draw, POLL_MS, false);
  try {
    const outcome = await work();
    draw(true);
    return outcome;
  } finally {
    clearInterval(timer);
    bar.stop();
  }
}
