import { createInterface } from "node:readline/promises";
import { SingleBar } from "cli-progress";
import type { Progress } from "./run-restore";

/** Asks on standard error. False if nobody is there to answer. */
export async function ask(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** Shows the steps on standard error. DynamoDB does not say how far a restore has got, so the clock runs beside them. */
export async function withSteps(work: (progress: Progress) => Promise<void>): Promise<void> {
  const bar = new SingleBar({
    format: "[{bar}] {value}/{total} steps, {duration_formatted}: {what}",
    barsize: 24,
    noTTYOutput: true,
    notTTYSchedule: 30_000,
    linewrap: true,
  });
  try {
    await work((what, done, total) => {
      if (!bar.isActive) bar.start(total, done, { what });
      bar.setTotal(total);
      bar.update(done, { what });
    });
  } finally {
    bar.stop();
  }
}
