import { counted, countWords, listWords, shareWords } from "../../../model/words";
import type { History } from "../account";
import type { AuditFinding } from "../report";
import { type ThrottledMinute, throttledShare } from "./throttle-counts";
import { severityOf } from "./throttling";
import { minuteWords } from "./words";

/** Calls that DynamoDB answered with HTTP 500. They are weighed as throttles are, against the calls that succeeded. */
export function systemErrorFindings(history: History): AuditFinding[] {
  const failing = history.metrics.filter(({ name, values }) => name === "SystemErrors" && values.some((n) => n > 0));
  if (failing.length === 0) return [];
  const succeeding = history.metrics.filter(
    ({ name, stat, operation }) =>
      name === "SuccessfulRequestLatency" &&
      stat === "SampleCount" &&
      failing.some((one) => one.operation === operation),
  );
  const minutes: ThrottledMinute[] = [];
  const servedBefore = new Float64Array(history.minutes + 1);
  for (let minute = 0; minute < history.minutes; minute++) {
    const sumOf = (metrics: History["metrics"]): number =>
      metrics.reduce((sum, { values }) => sum + (values[minute] || 0), 0);
    servedBefore[minute + 1] = (servedBefore[minute] ?? 0) + sumOf(succeeding);
    const events = sumOf(failing);
    if (events > 0) minutes.push({ minute, events, usedUnits: 0 });
  }
  const counts = throttledShare(minutes, servedBefore);
  const severity = severityOf(counts);
  if (!severity) return [];
  const { events, worstHour } = counts;
  const operations = listWords(failing.flatMap(({ operation }) => operation ?? []));
  const worst = worstHour
    ? ` They were ${shareWords(worstHour.share)} of those calls in the hour from ${minuteWords(history, worstHour.minute)}.`
    : "";
  return [
    {
      kind: "system-errors",
      severity,
      failedRequests: Math.round(events),
      title: "DynamoDB failed calls with HTTP 500",
      evidence: `${countWords(events)} calls of ${operations} failed, in ${counted(minutes.length, "minute")}.${worst}`,
      fix: "The fault was in DynamoDB, and more capacity does not help. Look up that time in the AWS Health Dashboard, and check that callers retry with backoff. To survive a long outage, add a replica in another region.",
    },
  ];
}
