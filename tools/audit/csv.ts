import { stringify } from "csv-stringify/sync";
import { ownerWords } from "./describe/owner";
import type { AuditFinding, Report, SettingChange, TableReport } from "./report";

// `--csv`: a row for each table, for a spreadsheet.

/** The commonest tags get a column each, to group and sum by. */
const MOST_TAG_COLUMNS = 30;

const FORMULA = /^\s*[=+\-@＝＋－＠]/;
const MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?";
/** Such as 007, 1e5, 2024-01, mar-1, $5 and true. An account's ID would become 1.11122E+11. */
const CONVERTED = new RegExp(String.raw`^(true|false|(?=.*\d)([\d\s.,:/%+e()\p{Sc}-]|[ap]m|${MONTH})+)$`, "iu");

/** An apostrophe makes a spreadsheet keep a cell as text. */
function asText(text: string): string {
  // A spreadsheet that expects semicolons would start a new cell after one, in spite of the quotes.
  const line = text.replace(/\p{Cc}/gu, " ").replace(/;(?=[\s"]*[=+\-@])/g, ",");
  return FORMULA.test(line) || CONVERTED.test(line) ? `'${line}` : line;
}

const joined = (items: string[]): string => items.join(" | ");
const kindsOf = (findings: AuditFinding[]): string =>
  joined(findings.map(({ kind, index }) => (index === undefined ? kind : `${kind} (${index})`)));

function changeWords({ setting, from, to }: SettingChange): string {
  const [before, after] = [from, to].map((value) =>
    typeof value === "object" && value ? JSON.stringify(value) : (value ?? "none"),
  );
  return `${setting}: ${before} -> ${after}`;
}

type Column = (table: TableReport) => string | number | undefined;

const COLUMNS: Record<string, Column> = {
  table: ({ name }) => name,
  region: ({ region }) => region,
  account: ({ account }) => account,
  verdict: ({ verdict }) => verdict,
  findings: ({ findings }) => kindsOf(findings),
  worstFinding: ({ findings }) => findings[0]?.title,
  ignored: ({ ignored = [] }) => kindsOf(ignored),
  pages: ({ paging }) => paging?.byDefault.length,
  nowUsd: ({ advice }) => advice?.nowUsd,
  advisedUsd: ({ advice }) => (advice?.isReplayed ? advice.monthlyUsd : undefined),
  savedUsd: ({ advice }) => advice?.savedUsd,
  changes: ({ advice }) => joined(advice?.changes.map(changeWords) ?? []),
  advice: ({ advice }) => advice?.summary,
  owner: ({ owner }) => owner && ownerWords(owner).replace(/^the /, ""),
  arn: ({ arn }) => arn,
  tags: ({ tags = {} }) => joined(Object.entries(tags).map(([key, value]) => `${key}=${value}`)),
};

function comparisonColumns({ against }: Report): Record<string, Column> {
  if (!against) return {};
  const mended = new Map<string, string[]>();
  const keyOf = ({ name, region, account }: Pick<TableReport, "name" | "region" | "account">): string =>
    `${account} ${region} ${name}`;
  for (const one of against.mended) mended.set(keyOf(one), [...(mended.get(keyOf(one)) ?? []), one.kind]);
  return {
    new: ({ findings }) => kindsOf(findings.filter(({ isNew }) => isNew)),
    mended: (table) => joined(mended.get(keyOf(table)) ?? []),
  };
}

function tagColumns(tables: TableReport[]): Record<string, Column> {
  const counts = new Map<string, number>();
  for (const { tags = {} } of tables) for (const key of Object.keys(tags)) counts.set(key, (counts.get(key) ?? 0) + 1);
  const commonest = [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || a.localeCompare(b, "en"));
  const columns = commonest
    .slice(0, MOST_TAG_COLUMNS)
    .map(([key]): [string, Column] => [
      `tag:${key}`,
      ({ tags = {} }) => (Object.hasOwn(tags, key) ? tags[key] : undefined),
    ]);
  return Object.fromEntries(columns);
}

/** UTF-8 with a byte order mark, without which Excel takes the text for its own code page. */
export function csvOf(report: Report): string {
  const columns = { ...COLUMNS, ...comparisonColumns(report), ...tagColumns(report.tables) };
  const rows = report.tables.map((table) => Object.values(columns).map((column) => column(table)));
  return stringify([Object.keys(columns), ...rows], {
    bom: true,
    record_delimiter: "windows",
    cast: { string: asText },
  });
}
