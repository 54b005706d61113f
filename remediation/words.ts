import type { Pause, Subject } from "../model/remediation-records";

/** "2027-01-05 14:05 UTC" */
export function timeWords(atMs: number): string {
  return `${new Date(atMs).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

export function countWords(count: number): string {
  return Math.round(count).toLocaleString("en-US");
}

export function holderWords({ index }: Partial<Subject>): string {
  return index === undefined ? "the table" : `index ${index}`;
}

/** "the write floor of index by-provider" */
export function floorWords(subject: Subject): string {
  return `the ${subject.side} floor of ${holderWords(subject)}`;
}

export function pauseWords({ sinceMs, untilMs, reason }: Pause): string {
  const since = sinceMs === undefined ? "" : ` since ${timeWords(sinceMs)}`;
  const until = untilMs === undefined ? "" : ` until ${timeWords(untilMs)}`;
  return `paused${since}${until}${reason ? ` (${JSON.stringify(reason)})` : ""}`;
}

export function errorWords({ name, message }: Error): string {
  return (name === "Error" ? message : `${name}: ${message}`).slice(0, 400);
}
