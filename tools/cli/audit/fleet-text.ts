import { counted, timeWords } from "../../../model/words";
import type { TableIdentity } from "../../audit/identity";
import type { AuditComparison, Report } from "../../audit/report";

// The terminal's lines for `--against` and `--ignore`.

/** Of each list. The JSON and the report page have all. */
const MOST_LISTED = 20;

const tableWords = ({ name, region, account }: TableIdentity): string =>
  `${name} (${account ? `${account}, ` : ""}${region})`;

function listed(lines: string[]): string[] {
  const rest = lines.length > MOST_LISTED ? [`and ${lines.length - MOST_LISTED} more`] : [];
  return [...lines.slice(0, MOST_LISTED), ...rest].map((line) => `  ${line}`);
}

function comparisonLines({ readAtMs, new: added, mended, newTables, missingTables }: AuditComparison): string[] {
  const line = (label: string, one: AuditComparison["new"][number]): string =>
    `${label.padEnd(8)}${one.severity.padEnd(9)}${tableWords(one)}: ${one.title}`;
  return [
    `Since the audit of ${timeWords(readAtMs)}: ${counted(added.length, "new finding")}, and ${mended.length} fixed.`,
    ...listed(added.map((one) => line("NEW", one))),
    ...listed(mended.map((one) => line("FIXED", one))),
    ...listed(newTables.map((table) => `Only in this audit: ${tableWords(table)}`)),
    ...listed(missingTables.map((table) => `Only in the earlier audit: ${tableWords(table)}`)),
  ];
}

function ignoredLines({ tables }: Report): string[] {
  const lines = tables.flatMap(({ ignored = [], ...table }) =>
    ignored.map(
      ({ kind, reason, until }) => `${tableWords(table)}: ${kind}${until ? `, until ${until}` : ""}. ${reason}`,
    ),
  );
  return lines.length > 0 ? [`Ignored: ${counted(lines.length, "finding")}.`, ...listed(lines)] : [];
}

/** A block of lines for each of the two flags that has something to say. */
export function fleetBlocks(report: Report): string[][] {
  return [report.against ? comparisonLines(report.against) : [], ignoredLines(report)].filter(
    ({ length }) => length > 0,
  );
}
