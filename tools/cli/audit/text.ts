import { counted, dollars, percentWords, timeWords } from "../../../model/words";
import { placeKey } from "../../audit/account";
import { actionWords } from "../../audit/advice";
import { valueWords } from "../../audit/advice/changes";
import { ownerWords } from "../../audit/describe/owner";
import type { Advice, AuditFinding, ReplayedPage, Report, SettingChange, TableReport } from "../../audit/report";
import { columns } from "../columns";
import { fleetBlocks } from "./fleet-text";

/** With more tables than this, the terminal leaves their choices and stack files to the report page. */
const MOST_IN_FULL = 3;
const MOST_PAGES = 5;

function findingLines({ severity, title, evidence, fix }: AuditFinding): string[] {
  return [`  ${severity.toUpperCase().padEnd(8)}${title}`, `          ${evidence}`, `          Fix: ${fix}`];
}

function pageLines(pages: ReplayedPage[], under: string, most: number): string[] {
  const listed = pages.slice(0, most).map(({ atMs, subject }) => `    ${timeWords(atMs)}  ${subject}`);
  const rest = pages.length > most && most > 0 ? [`    and ${pages.length - most} more`] : [];
  return [`  You would have been paged ${counted(pages.length, "time")} ${under}.`, ...listed, ...rest];
}

const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

function changeLines({ changes, extras }: Advice, isInFull: boolean): string[] {
  const row = ({ setting, from, to }: SettingChange): string[] => [setting, valueWords(from), "->", valueWords(to)];
  const optional = extras.map((extra) => [...row(extra), `optional, ${dollars(extra.monthlyUsd)} a month`]);
  const rows = [...changes.map((change) => [...row(change), ""]), ...(isInFull ? optional : [])];
  // Only a schedule is long, and it must not push the other rows apart.
  const isLong = (cells: string[]): boolean => cells.join("").includes("{");
  const long = rows.filter(isLong).map((cells) => `  ${cells.join("  ").trimEnd()}`);
  return indented([
    ...columns(
      rows.filter((cells) => !isLong(cells)),
      5,
    ),
    ...long,
  ]);
}

function choiceLines({ choices }: Advice): string[] {
  const rows = choices.map((one) => [
    `${one.isAdvised ? "*" : " "} ${one.name}`,
    dollars(one.monthlyUsd),
    percentWords(one.failedPercent),
    percentWords(one.worseFailedPercent),
  ]);
  return rows.length > 0 ? columns([["", "a month", "failed", "in a worse week"], ...rows]) : [];
}

function tableLines(table: TableReport, isInFull: boolean, hasAccounts: boolean): string[] {
  const { name, region, owner, findings, advice, paging, stackFiles } = table;
  const managed = owner ? `, managed by ${ownerWords(owner)}` : "";
  const lines = [`${name} (${hasAccounts ? placeKey(table) : region})${managed}`, ...findings.flatMap(findingLines)];
  const isPaged = paging && paging.byDefault.length + (paging.fitted?.pages.length ?? 0) > 0;
  if (paging && (isPaged || isInFull)) {
    const { byDefault, fitted } = paging;
    const isSame = fitted?.pages.map(({ atMs }) => atMs).join() === byDefault.map(({ atMs }) => atMs).join();
    lines.push(...pageLines(byDefault, "by the default alarms", MOST_PAGES));
    if (fitted)
      lines.push(...pageLines(fitted.pages, "with thresholds fitted to its latency", isSame ? 0 : MOST_PAGES));
  }
  if (!advice) return lines;
  lines.push(`  ${advice.summary}`, ...changeLines(advice, isInFull));
  if (!isInFull) return [...lines, ...indented(advice.notes)];
  const stackFile = stackFiles?.advised?.trimEnd().split("\n") ?? [];
  for (const block of [choiceLines(advice), indented(advice.notes), indented(indented(stackFile))]) {
    if (block.length > 0) lines.push("", ...block);
  }
  return lines;
}

function listLines(tables: TableReport[], hasAccounts: boolean): string[] {
  const usd = (amount?: number): string => (amount === undefined ? "-" : dollars(amount));
  const rows = tables.map((table) => {
    const { name, region, verdict, findings, paging, advice } = table;
    const advised = advice?.isReplayed ? advice : undefined;
    return [
      name,
      hasAccounts ? placeKey(table) : region,
      verdict,
      advised ? actionWords(advised) : "No advice",
      String(findings.length),
      String(paging?.byDefault.length ?? "-"),
      ...[advice?.nowUsd, advised?.monthlyUsd, advised?.savedUsd].map(usd),
    ];
  });
  const place = hasAccounts ? "account/region" : "region";
  return columns([["table", place, "verdict", "advice", "findings", "pages", "now", "advised", "saved"], ...rows], 4);
}

/** Whether its row in the list leaves something unsaid. */
function needsDetail({ findings, paging, advice }: TableReport): boolean {
  const counts = [findings, paging?.byDefault, advice?.changes, advice?.notes].map((list) => list?.length ?? 0);
  return counts.some((count) => count > 0) || advice?.noAdviceReason !== undefined;
}

export function reportText(report: Report, page: string): string {
  const { verdict, notes, tables } = report;
  const isInFull = tables.length <= MOST_IN_FULL;
  const hasAccounts = new Set(tables.flatMap(({ account }) => account ?? [])).size > 1;
  const detailed = tables.filter((table) => isInFull || needsDetail(table));
  const blocks = [
    [verdict],
    ...fleetBlocks(report),
    ...(tables.length > 1 ? [listLines(tables, hasAccounts)] : []),
    ...detailed.map((table) => tableLines(table, isInFull, hasAccounts)),
    notes,
    [`The report, with graphs and config to paste: ${page}`],
  ];
  // An alarm's or a tag's name must not reach the terminal as a control sequence.
  return blocks.map((lines) => lines.map((line) => line.replace(/\p{Cc}/gu, " ")).join("\n")).join("\n\n");
}
