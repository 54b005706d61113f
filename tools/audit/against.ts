import type { TableIdentity } from "./identity";
import { isStandIn } from "./read/table-choice";
import { type AuditComparison, type AuditFinding, SEVERITIES, type TableReport } from "./report";

// `--against FILE`: what is new and what is mended since an earlier audit.

/** What a comparison needs of a table. */
export type ComparedTable = TableIdentity & { findings: AuditFinding[]; ignored?: AuditFinding[] };

const allFindingsOf = ({ findings, ignored = [] }: ComparedTable): AuditFinding[] => [...findings, ...ignored];
const placeOf = ({ name, region, account }: TableIdentity): TableIdentity => ({ name, region, account });

/** A title's figures change from week to week. The names in quotes, such as those of alarms, do not. */
const quotedIn = ({ title }: AuditFinding): string[] => title.match(/"(?:[^"\\]|\\.)*"/g) ?? [];

/** Whether `other` is about all that `finding` is. One about two alarms covers one about either. */
function covers(other: AuditFinding, finding: AuditFinding): boolean {
  const isAlike = other.kind === finding.kind && other.index === finding.index && other.side === finding.side;
  return isAlike && quotedIn(finding).every((name) => quotedIn(other).includes(name));
}

function isNew(finding: AuditFinding, earlier: AuditFinding[]): boolean {
  const rank = ({ severity }: AuditFinding): number => SEVERITIES.indexOf(severity);
  return !earlier.some((other) => covers(other, finding) && rank(other) <= rank(finding));
}

function isGone(finding: AuditFinding, now: AuditFinding[]): boolean {
  return !now.some((other) => covers(other, finding) || covers(finding, other));
}

/** A finding may be missing only because its check could not run. So nothing is mended where more is unknown. */
function isLessKnown(now: AuditFinding[], earlier: AuditFinding[]): boolean {
  const unknown = (findings: AuditFinding[]): string[] =>
    findings.flatMap(({ severity, evidence }) => (severity === "unknown" ? evidence : []));
  return unknown(now).some((evidence) => !unknown(earlier).includes(evidence));
}

/** Finds a table's earlier self. A table that could not be described may lack its account. */
function finderOf(earlier: ComparedTable[]): (table: TableIdentity) => ComparedTable | undefined {
  const byName = new Map<string, ComparedTable[]>();
  const keyOf = ({ name, region }: TableIdentity): string => `${region} ${name}`;
  for (const table of earlier) byName.set(keyOf(table), [...(byName.get(keyOf(table)) ?? []), table]);
  return (table) => {
    const namesakes = byName.get(keyOf(table)) ?? [];
    const exact = namesakes.find(({ account }) => account === table.account);
    return exact ?? namesakes.find(({ account }) => account === undefined || table.account === undefined);
  };
}

/** Marks each finding that is new, or has a higher severity than it had. An ignored one is neither new nor mended. */
export function comparedWith(
  tables: TableReport[],
  earlier: { readAtMs: number; tables: ComparedTable[] },
): { tables: TableReport[]; against: AuditComparison } {
  const against: AuditComparison = {
    readAtMs: earlier.readAtMs,
    new: [],
    mended: [],
    newTables: [],
    missingTables: [],
  };
  const earlierSelf = finderOf(earlier.tables);
  const missing = new Set(earlier.tables);

  function marked(table: TableReport): TableReport {
    const before = earlierSelf(table);
    if (before) missing.delete(before);
    else if (!isStandIn(table.name)) against.newTables.push(placeOf(table));
    const [now, then] = [allFindingsOf(table), before ? allFindingsOf(before) : []];
    const listed = ({ kind, severity, title, index, side }: AuditFinding): AuditComparison["new"][number] => ({
      ...placeOf(table),
      ...{ kind, severity, title, index, side },
    });
    if (!isLessKnown(now, then)) against.mended.push(...then.filter((one) => isGone(one, now)).map(listed));
    const findings = table.findings.map((one) => (isNew(one, then) ? { ...one, isNew: true } : one));
    against.new.push(...findings.filter((one) => one.isNew).map(listed));
    return { ...table, findings };
  }

  const compared = tables.map(marked);
  against.missingTables = [...missing].filter(({ name }) => !isStandIn(name)).map(placeOf);
  for (const list of [against.new, against.mended]) {
    list.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  }
  return { tables: compared, against };
}
