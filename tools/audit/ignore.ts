import type * as z from "zod";
import { field, isMap, list, section, suggest, text } from "../../config/fields";
import { ConfigError, parse, problemIf, withRules } from "../../config/problems";
import { region } from "../../config/table";
import { DAY_MS } from "../../model/time";
import { readYamlFile } from "../plan/program/yaml-file";
import { readTimes } from "../simulator/traffic/cells";
import {
  hasTags,
  isStandIn,
  TABLE_NAME_FORMS,
  type TableName,
  type TagTest,
  tableNameIn,
  tagTestIn,
} from "./read/table-choice";
import type { AuditFinding, IgnoredFinding, TableReport } from "./report";

// `--ignore FILE`: findings that a team has decided to live with. docs/guides/audit-a-fleet.md has the format.

const MAX_RULES = 5000;
const MAX_ENTRIES = 1000;
const EVERY_KIND = "all";

/** YAML reads a name such as 2024, or a tag's value such as true, as something other than text. */
const asText = (value: unknown): unknown =>
  typeof value === "number" || typeof value === "boolean" ? String(value) : value;

/** A list, one entry alone, or entries with commas between them. */
function entries<T>(what: string, read: (text: string) => T | undefined): z.ZodType<T[] | undefined> {
  const entry = field<string>(what, (value) => typeof value === "string" && read(value.trim()) !== undefined, asText);
  const split = (value: unknown): unknown => (typeof value === "string" ? value.split(",") : value);
  return field<unknown>(what, () => true, split)
    .pipe(list(entry, 1, MAX_ENTRIES))
    .transform((all) => all.map((one) => read(one.trim()) as T))
    .optional();
}

function kindIn(text: string): string | undefined {
  const kind = text.toLowerCase().replace(/[_ ]/g, "-");
  if (kind === "*") return EVERY_KIND;
  return /^[a-z]+(-[a-z]+)*$/.test(kind) ? kind : undefined;
}

/** YAML drops the leading zeros of an ID without quotes, and the console writes one with dashes. */
function accountIn(text: string): string | undefined {
  const digits = text.replaceAll("-", "");
  return /^\d{8,12}$/.test(digits) ? digits.padStart(12, "0") : undefined;
}

function nameIn(text: string): Pick<TableName, "matches"> | undefined {
  return isStandIn(text) ? { matches: ({ name }) => name === text } : tableNameIn(text);
}

/** `tag: { env: dev }` means `tag: env=dev`. */
function withTagsAsText(rule: unknown): unknown {
  if (!isMap(rule)) return rule;
  const pairs = (tag: unknown): unknown[] =>
    isMap(tag)
      ? Object.entries(tag).flatMap(([key, values]) => [values].flat().map((one) => `${key}=${one ?? ""}`))
      : [tag];
  const tidied = Object.entries(rule).map(([key, value]) =>
    /^tag$/i.test(key) && typeof value === "object" && value ? [key, [value].flat().flatMap(pairs)] : [key, value],
  );
  return Object.fromEntries(tidied);
}

/** Undefined for text that is no date, or that could be two, as 01/03/2027 and 27-03-31 could. */
function isoDateIn(value: unknown): string | undefined {
  const text = String(value).trim();
  if (!/\b\d{4}\b/.test(text)) return undefined;
  try {
    return new Date(readTimes([{ text, place: "" }])[0] as number).toISOString().slice(0, 10);
  } catch {
    return undefined;
  }
}

const lastDay = field<string>(
  "the last day to ignore it, with the year first, such as 2027-03-31",
  (value) => isoDateIn(value) === value,
  (value) => isoDateIn(value) ?? value,
);

const ruleSchema = withRules(
  section(
    {
      finding: entries("a finding's kind, such as no-recovery, or all", kindIn),
      table: entries(TABLE_NAME_FORMS, nameIn),
      tag: entries<TagTest>("a tag as key=value, or a key alone", tagTestIn),
      account: entries("an account's ID of 12 digits", accountIn),
      region: entries("an AWS region, such as eu-west-1", (name) => region.safeParse(name).data),
      index: entries("an index's name", (name) => name || undefined),
      reason: text("why the finding is accepted, as text"),
      until: lastDay.optional(),
    },
    withTagsAsText,
  ),
  ({ finding, table, tag, account, region }) => [
    ...problemIf(!finding, ["finding"], "is missing. Give a finding's kind, such as no-recovery, or all."),
    ...problemIf(
      !table && !tag && !account && !region,
      [],
      'does not say where it holds. Give table, tag, account or region. For every table, give table: "*".',
    ),
  ],
);

export type IgnoreRule = z.output<typeof ruleSchema> & {
  /** Such as "ignore.yaml: rule 3". */
  place: string;
};

/** Throws with every problem of the file, and the rule that each is in. An empty file has no rules. */
export function readIgnoreFile(file: string): IgnoreRule[] {
  const content = readYamlFile(file) ?? [];
  const [[key = "", inner] = [], ...others] = isMap(content) ? Object.entries(content) : [];
  const written = [/^ignore$/i.test(key) && others.length === 0 ? (inner ?? []) : content].flat();
  if (written.length > MAX_RULES) {
    throw new Error(`${file}: has ${written.length} rules, and the limit is ${MAX_RULES}. Use patterns or tags.`);
  }
  const problems: string[] = [];
  const rules = written.flatMap((rule, i) => {
    const place = `${file}: rule ${i + 1}`;
    try {
      return { ...parse(ruleSchema, rule), place };
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      for (const { path, message } of error.problems)
        problems.push(`${[place, path[0]].filter(Boolean).join(", ")}: ${message}`);
      return [];
    }
  });
  if (problems.length > 0) throw new Error(problems.slice(0, 20).join("\n"));
  return rules;
}

/** A table whose tags or account are not known is not covered by a rule that asks for them. */
function coversTable({ table: names, tag, account, region }: IgnoreRule, table: TableReport): boolean {
  if (region && !region.includes(table.region)) return false;
  if (account && !account.includes(table.account ?? "")) return false;
  if (tag && !hasTags(table.tags ?? {}, tag)) return false;
  return names?.some((name) => name.matches(table)) ?? true;
}

function coversFinding({ finding: kinds = [], index }: IgnoreRule, finding: AuditFinding): boolean {
  const isKind = kinds.includes(finding.kind) || kinds.includes(EVERY_KIND);
  return isKind && (index?.includes(finding.index ?? "") ?? true);
}

/** A rule holds until its last day has ended in UTC. */
const hasEnded = ({ until }: IgnoreRule, nowMs: number): boolean =>
  until !== undefined && nowMs >= Date.parse(until) + DAY_MS;

function warningFor(rule: IgnoreRule, tables: TableReport[], nowMs: number): string | undefined {
  if (hasEnded(rule, nowMs)) return `${rule.place} ended on ${rule.until}. Remove it, or give a later date.`;
  const covered = tables.filter((table) => coversTable(rule, table));
  if (covered.length === 0) return undefined;
  const findings = covered.flatMap((table) => table.findings);
  if (findings.some((finding) => coversFinding(rule, finding))) return undefined;
  const kinds = [...new Set(findings.map(({ kind }) => kind))];
  const hint = kinds.length > 0 ? ` If not, check its finding. ${suggest(rule.finding?.[0] ?? "", kinds)}` : "";
  return `${rule.place} silences nothing. If the finding is fixed, remove the rule.${hint}`;
}

/** Moves each silenced finding to its table's `ignored`, where it counts towards no verdict and no exit code. */
export function withoutIgnored(
  tables: TableReport[],
  rules: IgnoreRule[],
  nowMs: number,
): { tables: TableReport[]; warnings: string[] } {
  const inForce = rules.filter((rule) => !hasEnded(rule, nowMs));
  function silenced(table: TableReport): TableReport {
    const own = table.findings.length > 0 ? inForce.filter((rule) => coversTable(rule, table)) : [];
    const [findings, ignored]: [AuditFinding[], IgnoredFinding[]] = [[], []];
    for (const finding of table.findings) {
      const rule = own.find((one) => coversFinding(one, finding));
      if (rule) ignored.push({ ...finding, reason: rule.reason, until: rule.until });
      else findings.push(finding);
    }
    return ignored.length > 0 ? { ...table, verdict: findings[0]?.severity ?? "fine", findings, ignored } : table;
  }
  const warnings = rules.flatMap((rule) => warningFor(rule, tables, nowMs) ?? []);
  // A file is often shared by audits of different tables, so these get one line between them.
  const [idle, ...others] = inForce.filter((rule) => !tables.some((table) => coversTable(rule, table)));
  const more = others.length > 0 ? `, and nor do ${others.length} more` : "";
  if (idle)
    warnings.push(
      `${idle.place} covers no table of this audit${more}. If it should, check its spelling and letter case.`,
    );
  return { tables: tables.map(silenced), warnings };
}
