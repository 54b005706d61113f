import { inflateRawSync } from "node:zlib";
import { dollars, percentWords } from "../../model/words";
import { adviceOf, type ChosenPlan } from "./advice";
import { SWITCH_NOTE } from "./advice/plan-notes";
import type { AccountTerms } from "./advice/terms";
import { decideTogether, globalId } from "./advice/together";
import type { WeighedTable } from "./advice/weigh";
import { ownerWords } from "./describe/owner";
import type { StackEntry } from "./describe/stack-file";
import { withAdvisedFix } from "./findings/capacity-fixes";
import {
  type Advice,
  type AuditFinding,
  type Owner,
  type PackedReview,
  type Review,
  SEVERITIES,
  type TableReport,
} from "./report";
import { packReview } from "./review";
import { type Entries, type Pastes, pastesOf, stackFilesOf } from "./stack-files";

/** All that can be said of a table on its own. */
export interface ExaminedTable {
  report: Omit<TableReport, "verdict" | "advice" | "stackFiles">;
  /** Left out if the table could not be read, or is tablekeeper's own. */
  weighed?: WeighedTable;
  entries: Entries;
}

export interface JudgedTable {
  report: TableReport;
  pastes: Pastes;
}

function overBudgetFindings({ plans }: WeighedTable, { plan }: ChosenPlan, budgetPercent: number): AuditFinding[] {
  const { failedPercent, worseFailedPercent } = plan;
  if (worseFailedPercent <= budgetPercent) return [];
  const holding = plans.find(({ holds }) => holds);
  return [
    {
      kind: "over-budget",
      severity: failedPercent > budgetPercent ? "high" : "medium",
      title: holding ? "A worse week would pass the budget" : "No choice of capacity keeps to the budget",
      evidence: `As advised it fails ${percentWords(failedPercent)} of requests, and ${percentWords(worseFailedPercent)} in a worse week.`,
      fix: holding
        ? `If that is too many, take the choice "${holding.name}", at ${dollars(holding.bill.monthlyUsd)} a month.`
        : "Raise what limits it: a throughput quota in Service Quotas, the capacity of its schedules, or the on-demand maximum of its replicas. Or spread the load over more tables.",
    },
  ];
}

/** A stack that takes over a table must not share it with what manages it now. */
function withOwnerNote(entry: StackEntry | undefined, owner: Owner | undefined): StackEntry | undefined {
  if (!entry || !owner || owner.tool === "tablekeeper" || entry.group === "watch") return entry;
  const note = `The table is managed by ${ownerWords(owner)}. Take it out of there first, without deleting it`;
  return { ...entry, notes: [note, ...entry.notes] };
}

/** The graphs were drawn with the fitted capacity, before it was known whether the table would get it. */
function withoutFittedLine({ base64 }: PackedReview): PackedReview {
  const review: Review = JSON.parse(inflateRawSync(Buffer.from(base64, "base64")).toString());
  const graphs = review.graphs.map((graph) => ({
    ...graph,
    lines: graph.lines.filter(({ label }) => label !== "Advised"),
  }));
  return packReview({ ...review, graphs });
}

function judgedTable(
  { report, weighed, entries }: ExaminedTable,
  decision: ChosenPlan | undefined,
  terms: AccountTerms,
): JudgedTable {
  let { findings, packedReview } = report;
  let [advice, pastes]: [Advice | undefined, Pastes] = [undefined, {}];
  if (weighed && decision) {
    const given = adviceOf(weighed, decision);
    const isSwitch = given.changes.some(({ setting, from }) => setting === "billing" && from === "on-demand");
    const notes = [...weighed.entry.notes, ...(isSwitch ? [SWITCH_NOTE] : [])];
    const advised = given.config && { group: weighed.entry.group, config: given.config, notes };
    advice = given;
    const place = { region: report.region, account: report.account, id: globalId(report, weighed.otherRegions) };
    const owning = { adopt: withOwnerNote(entries.adopt, report.owner), advised: withOwnerNote(advised, report.owner) };
    pastes = pastesOf(place, { ...entries, ...owning }, given.monitoring, terms.monitoring);
    findings = [
      ...findings.map((one) => withAdvisedFix(one, report, given)),
      ...(given.isReplayed ? overBudgetFindings(weighed, decision, terms.budgetPercent) : []),
    ];
    const isFittedUnused = decision.plan.kind !== "fitted" && weighed.plans.some(({ kind }) => kind === "fitted");
    if (packedReview && isFittedUnused) packedReview = withoutFittedLine(packedReview);
  }
  findings = findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const verdict = findings[0]?.severity ?? "fine";
  return { report: { ...report, verdict, findings, advice, packedReview, stackFiles: stackFilesOf(pastes) }, pastes };
}

/** Gives each table its advice, which depends on the others, and with it its verdict and its stack files. */
export function conclude(tables: ExaminedTable[], terms: AccountTerms): JudgedTable[] {
  const open = tables.flatMap((table) => {
    const { name, region, account } = table.report;
    return table.weighed ? { name, region, account, weighed: table.weighed, table } : [];
  });
  const decisions = new Map([...decideTogether(open, terms)].map(([{ table }, decision]) => [table, decision]));
  return tables.map((table) => judgedTable(table, decisions.get(table), terms));
}
