import type { AccountTable, ReadTable, RegionFacts } from "./account";
import type { AdviceTerms } from "./advice/terms";
import { weigh } from "./advice/weigh";
import type { ExaminedTable } from "./conclude";
import { isOutOfUse } from "./describe/features";
import { ownerOf } from "./describe/owner";
import { withoutPastActions } from "./describe/scaling-config";
import { findingsOf, isTablekeepersOwn } from "./findings";
import { identityOf } from "./identity";
import { pagingOf } from "./paging";
import { discounted } from "./prices";
import type { AuditFinding } from "./report";
import { reviewOf } from "./review";
import { entriesOf } from "./stack-files";

/** One table to judge. It crosses to a worker thread, so it holds only data. */
export interface TableTask {
  table: AccountTable;
  region: RegionFacts;
  readAtMs: number;
  terms: AdviceTerms;
}

/** A page draws about this many points for each of a table's lines, summed over its tables. */
const POINTS_IN_ALL = 100_000;
const LEAST_POINTS = 300;

function failureOf(part: string, { message }: Error): AuditFinding {
  return {
    kind: "not-judged",
    severity: "unknown",
    title: `Its ${part} could not be worked out`,
    evidence: message,
    fix: "Its other findings stand. If the cause is not in the table, save the account with --save and report this.",
  };
}

async function examineRead(table: ReadTable, { region, terms, readAtMs }: TableTask): Promise<ExaminedTable> {
  const { live, history } = table;
  const findings = findingsOf(table, region, readAtMs);
  async function orFinding<T>(part: string, work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      findings.push(failureOf(part, error as Error));
      return undefined;
    }
  }
  const advised = isTablekeepersOwn(table) ? undefined : await orFinding("advice", () => weigh(table, region, terms));
  const { weighed, capacities = [] } = advised ?? {};
  const mayPage = weighed && history && live && !isOutOfUse(live.table);
  const paged = mayPage ? await orFinding("pages", () => pagingOf(table)) : undefined;
  findings.push(...(paged?.findings ?? []));
  weighed?.notes.push(...(paged?.notes ?? []));
  const { fitted, byDefault = [] } = paged?.paging ?? {};
  // Fitted thresholds go into the config where they spare the team pages.
  const alarms = fitted && fitted.pages.length < byDefault.length ? fitted.alarms : undefined;
  if (weighed && alarms) for (const { config } of weighed.plans) config.alarms = alarms;

  const timeline = (paged?.timeline ?? []).map((entry) => ({ ...entry, origin: "alarms" as const }));
  const mostPoints = Math.max(LEAST_POINTS, Math.floor(POINTS_IN_ALL / terms.tableCount / 2));
  const review = history && reviewOf({ table, capacities, timeline, mostPoints });
  const report = { ...identityOf(table), owner: ownerOf(table), findings, paging: paged?.paging, review };
  return { report, weighed, entries: weighed ? entriesOf(table, alarms) : {} };
}

/** All that an audit can say of one table without the others. A part that cannot be worked out becomes a finding. */
export async function examineTable(task: TableTask): Promise<ExaminedTable> {
  const { table, terms, readAtMs } = task;
  const region = { ...task.region, prices: discounted(task.region.prices, terms.discountPercent) };
  if ("error" in table)
    return { report: { ...identityOf(table), findings: findingsOf(table, region, readAtMs) }, entries: {} };
  const live = table.live && withoutPastActions(table.live, readAtMs);
  return examineRead({ ...table, live }, { ...task, region });
}
