import { Document, Scalar, visit } from "yaml";
import { ConfigError, parse } from "../../../config/problems";
import { tableSchema, watchSchema } from "../../../config/table";
import type { TableShape } from "../../../model/spec";
import { hasVectorIndex, isLegacyGlobalTable } from "./features";
import type { TableDescriptions } from "./observe";
import { tableConfig } from "./table-config";

type Mode = "adopt" | "watch";

/** Pulumi's YAML reader takes words such as "on", and more forms such as 0o17 than any standard, for other types. */
function toYaml(value: object): string {
  const document = new Document(value, { version: "1.1", aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "string" && !/^[a-z]/i.test(node.value)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0, directives: false });
}

/** Throws unless the config is read back as it is meant, so that nothing is printed that a plan would refuse. */
function check(config: { tableName?: unknown; ttl?: unknown }, mode: Mode): void {
  const cannot = `A config cannot express the table "${config.tableName}".`;
  try {
    const { ttl } = parse<TableShape>(mode === "watch" ? watchSchema : tableSchema, config);
    if (ttl !== config.ttl) throw new Error(`${cannot} Its TTL attribute, "${config.ttl}", would be read as a switch.`);
  } catch (cause) {
    throw cause instanceof ConfigError ? new Error(`${cannot} ${cause.message}`, { cause }) : cause;
  }
}

/** One table of a stack file, and the comments that go above it. */
export interface StackEntry {
  group: "tables" | "watch";
  config: Record<string, unknown>;
  notes: string[];
}

/** The kind of table, if it is one that no stack can own. */
function unownableKind(
  { table }: TableDescriptions,
  config: { capacity?: unknown; replicas?: unknown },
): string | undefined {
  if (hasVectorIndex(table)) return "A table with a vector index";
  if (isLegacyGlobalTable(table)) return "A global table of version 2017.11.29";
  return config.capacity && config.replicas ? "A provisioned table with replicas" : undefined;
}

/** The config that adopts or watches a table, with notes on what it leaves out. */
export function stackEntry(live: TableDescriptions, asked: Mode): StackEntry {
  const described = tableConfig(live, asked);
  const unownable = unownableKind(live, described.config);
  const mode = unownable ? "watch" : asked;
  const { config, notes } = mode === asked ? described : tableConfig(live, mode);
  if (mode !== asked) notes.unshift(`${unownable} cannot be adopted, so this watches it`);
  check(config, mode);
  return { group: mode === "watch" ? "watch" : "tables", config: { ...config }, notes };
}

/** A stack file with these tables. `settings` go before them, by their full keys. */
export function stackText(entries: StackEntry[], settings: Record<string, string> = {}): string {
  const keyOf = ({ config }: StackEntry): string => String(config.tableName ?? "table").replace(/^__proto__$/, "proto");
  const groups = (["tables", "watch"] as const).flatMap((group) => {
    const own = entries.filter((entry) => entry.group === group).map((entry) => [keyOf(entry), entry.config]);
    return own.length > 0 ? [[`tablekeeper:${group}`, Object.fromEntries(own)]] : [];
  });
  const comments = [
    ...(entries.some(({ config }) => config.adopt)
      ? ["Deploy this as it is, which changes nothing on the table. Then remove adopt"]
      : []),
    ...entries.flatMap((entry) => entry.notes.map((note) => (entries.length > 1 ? `${keyOf(entry)}: ${note}` : note))),
  ];
  // YAML ends a comment at any of Unicode's line breaks.
  const lines = comments.map((line) => `# ${line.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, " ").replace(/\.$/, "")}.\n`);
  return lines.join("") + toYaml({ config: { ...settings, ...Object.fromEntries(groups) } });
}

/** The part of a stack file that adopts or watches a table, and notes on what it leaves out. */
export function stackFile(live: TableDescriptions, asked: Mode): { text: string; notes: string[] } {
  const entry = stackEntry(live, asked);
  return { text: stackText([entry]), notes: entry.notes };
}
