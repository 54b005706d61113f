import { MINUTE_MS } from "../../../model/time";
import { counted, timeWords } from "../../../model/words";
import type { History } from "../account";
import type { AuditFinding, Paging, ReplayedPage } from "../report";

/** Bad minutes that are at most this far apart belong to one incident. */
const LONGEST_PAUSE_MINUTES = 30;

type Incident = NonNullable<ReplayedPage["incident"]>;

/** Oldest first. */
function incidentsOf({ startMs }: History, badMinutes: number[]): Incident[] {
  const incidents: Incident[] = [];
  for (const minute of Int32Array.from(badMinutes).sort()) {
    const [atMs, last] = [startMs + minute * MINUTE_MS, incidents.at(-1)];
    if (last && atMs - last.endMs <= LONGEST_PAUSE_MINUTES * MINUTE_MS) last.endMs = atMs + MINUTE_MS;
    else incidents.push({ startMs: atMs, endMs: atMs + MINUTE_MS });
  }
  return incidents;
}

/** A page comes some minutes after its cause, since metrics are late. */
function incidentOf({ atMs }: ReplayedPage, incidents: Incident[]): Incident | undefined {
  return incidents.findLast(
    ({ startMs, endMs }) => startMs < atMs && atMs <= endMs + LONGEST_PAUSE_MINUTES * MINUTE_MS,
  );
}

export function withIncidents(pages: ReplayedPage[], history: History, badMinutes: number[]): ReplayedPage[] {
  const incidents = incidentsOf(history, badMinutes);
  return pages.map((page) => ({ ...page, incident: incidentOf(page, incidents) }));
}

/**
 * Pages with no throttle or error behind them, which have findings of their own. An operation that is slow by design
 * gives none, since its fitted threshold does not page.
 */
export function slowCallFindings(
  { byDefault, fitted }: Paging,
  history: History,
  refusedMinutes: number[],
): AuditFinding[] {
  const refusals = incidentsOf(history, refusedMinutes);
  const quieter = fitted && fitted.pages.length < byDefault.length ? fitted.pages : byDefault;
  const pages = quieter.filter((page) => !incidentOf(page, refusals));
  const last = pages.at(-1);
  if (!last) return [];
  return [
    {
      kind: "slow-calls",
      severity: "medium",
      title: "Calls were slow enough to page",
      evidence: `It would have paged ${counted(pages.length, "time")} with no request failing, last at ${timeWords(last.atMs)}: ${last.subject}.`,
      fix: "Compare the latency with the traffic of that time on the report page. Larger items, queries or batches take longer. If nothing changed on your side, look up that time in the AWS Health Dashboard.",
    },
  ];
}
