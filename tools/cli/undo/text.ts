import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { quote } from "shlex";
import type { RawItem } from "../../../client/core/decode";
import { counted, countWords, dollars, listWords } from "../../../model/words";
import { attributeOf, CHANGE_KINDS, type ChangeKind, type ItemChange, kindOf } from "../../recovery/undo/change";
import type { TableToRepair } from "../../recovery/undo/live-table";
import { runFiles } from "../../recovery/undo/run-files";
import { SKIP_REASONS, type SkipReason } from "../../recovery/undo/unsafe-changes";
import { columns } from "../columns";
import type { UndoFlags } from "./flags";
import type { PlanReport, ResultReport } from "./report";

const SHOWN_ATTRIBUTES = 15;
const SHOWN_IN_SAMPLE = 5;
const SHOWN_CHARACTERS = 100;

const ACTIONS: Record<ChangeKind, string> = {
  added: "will be deleted",
  changed: "will get their old values back",
  deleted: "will be put back",
};

const SKIPPED: Record<SkipReason, string> = {
  expired: "whose old TTL has passed: DynamoDB would delete them",
  pattern:
    "of the client's patterns, which must agree with other records or S3 objects that may be gone. " +
    'Write them again through the client, or use "tablekeeper restore"',
  migration: "that a migration wrote to two tables. Write them again through the client",
};

/** Users' text, cut short, with nothing in it that a terminal would obey. */
function plain(text: string): string {
  const short = text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
  return short.replace(/\p{C}/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** A value of DynamoDB JSON, in which binary is base64. */
function valueText(value: AttributeValue | undefined): string {
  if (!value) return "(none)";
  if (value.M) return `{${itemText(value.M)}}`;
  if (value.L) return `[${value.L.map(valueText).join(", ")}]`;
  if (value.B !== undefined) return `binary(${value.B})`;
  const members = value.SS?.map((member) => JSON.stringify(member)) ?? value.NS ?? value.BS;
  if (members) return `set(${members.join(", ")})`;
  return value.N ?? JSON.stringify(value.S ?? value.BOOL ?? null);
}

function itemText(item: RawItem, leftOut: RawItem = {}): string {
  const shown = Object.entries(item).filter(([name]) => !Object.hasOwn(leftOut, name));
  return shown.map(([name, value]) => `${name}: ${valueText(value)}`).join(", ");
}

function sampleLines(sample: ItemChange): string[] {
  const { key, before, after, attributes } = sample;
  const title = `  ${kindOf(sample)}  ${plain(itemText(key))}`;
  if (!before || !after) return [title, `      ${plain(itemText(before ?? after ?? {}, key)) || "(only its key)"}`];
  const lines = attributes.slice(0, SHOWN_IN_SAMPLE).map((name) => {
    const [old, bad] = [before, after].map((item) => plain(valueText(attributeOf(item, name))));
    return `      ${plain(name)}: ${bad} goes back to ${old}`;
  });
  if (attributes.length > lines.length) lines.push(`      and ${attributes.length - lines.length} more`);
  return [title, ...lines];
}

function attributeLines({ attributes }: PlanReport): string[] {
  if (attributes.length === 0) return [];
  const rows = attributes
    .slice(0, SHOWN_ATTRIBUTES)
    .map(({ name, added, changed, removed }) => [plain(name), ...[added, changed, removed].map(countWords)]);
  const more = attributes.length > rows.length ? ["  and others, which --json lists"] : [];
  return ["In the changed items:", ...columns([["attribute", "added", "changed", "removed"], ...rows]), ...more];
}

function leftOutLines({ notSelected, skipped, folder }: PlanReport): string[] {
  const reasons = SKIP_REASONS.filter((reason) => skipped[reason] > 0);
  const lines = reasons.map((reason) => `  ${counted(skipped[reason], "item")} ${SKIPPED[reason]}.`);
  if (lines.length > 0)
    lines.unshift(`These cannot be undone safely, and stay as they are (${runFiles(folder).skipped}):`);
  if (notSelected > 0) lines.push(`Your flags leave out ${counted(notSelected, "other item")}.`);
  return lines;
}

function durationWords(seconds: number): string {
  if (seconds < 120) return counted(seconds, "second");
  return seconds < 7200 ? counted(Math.round(seconds / 60), "minute") : counted(seconds / 3600, "hour");
}

const price = (usd: number): string => (usd < 0.01 ? "under $0.01" : `about ${dollars(usd)}`);

function costLines({ writeUnits, cost, exportBytes, seconds, writeRate }: PlanReport): string[] {
  const exported = exportBytes > 0 ? ` The export has cost ${price(cost.export)}.` : "";
  return [
    `Cost: ${counted(writeUnits, "write capacity unit")}, ${price(cost.repair)} at on-demand prices.${exported}`,
    `Time: at least ${durationWords(seconds)}, at ${counted(writeRate, "unit")} a second (--write-rate).`,
  ];
}

export function replicaWarning({ name, replicaRegions }: TableToRepair, region: string): string {
  const others = listWords(replicaRegions) || "another region";
  return (
    `${name} is a global table. A write in ${others} reaches ${region} late, so the undo could overwrite it unseen. ` +
    `Make sure that these items are written only in ${region} until the undo ends, and add --only-writer-region.`
  );
}

function warnings(plan: PlanReport, table: TableToRepair, flags: UndoFlags): string[] {
  const found = [];
  if (table.hasLateReplicas && !flags.onlyWriterRegion) found.push(replicaWarning(table, plan.region));
  if (plan.expiring > 0) {
    found.push(
      `The window gave ${counted(plan.expiring, "item")} a TTL that has passed. Those that DynamoDB has deleted since ` +
        "will be conflicts. To get them back, undo again with a later --until and --only deleted.",
    );
  }
  for (const location of plan.uncheckedExports) {
    found.push(`DynamoDB did not say whether ${location} was made with a filter. If it was, do not go ahead.`);
  }
  if (plan.unconfirmed > 0 && !flags.skipUnconfirmed) {
    found.push(
      `An earlier run sent ${counted(plan.unconfirmed, "write")} that it could not confirm. Each is sent again only ` +
        "if its item is still, in every attribute, as the window left it. If an application may have put an item " +
        "back into that state on purpose, add --skip-unconfirmed.",
    );
  }
  return found.map((warning) => `warning: ${warning}`);
}

export function planText(plan: PlanReport, table: TableToRepair, flags: UndoFlags): string {
  const { window, counts, remaining } = plan;
  const what = window ? `from ${window.from} until ${window.until}` : `by the undo in ${plan.takesBack}`;
  const title = [`Undo the writes to ${plan.table} in ${plan.region} ${what}.`];
  title.push(...plan.exports.map((location) => `Export: ${location}`));
  const kinds = CHANGE_KINDS.filter((kind) => counts[kind] > 0);
  const total = kinds.reduce((sum, kind) => sum + counts[kind], 0);
  const width = countWords(total).length;
  const rule = [
    "Later writes are kept. Where one is in the way, the item stays as it is and is listed as a conflict.",
    `Every change is in ${runFiles(plan.folder).changes}`,
  ];
  if (window) rule.unshift("Good writes within the window are undone too, unless your flags leave them out.");
  if (remaining < total) rule.push(`Earlier runs have finished ${countWords(total - remaining)} of these.`);
  if (remaining === 0) rule.push(`To do this undo a second time, first move ${plan.folder} away.`);
  const work = [
    kinds.map((kind) => `  ${countWords(counts[kind]).padStart(width)} ${kind}, which ${ACTIONS[kind]}`),
    attributeLines(plan),
    [
      "Samples:",
      ...CHANGE_KINDS.flatMap((kind) => plan.samples.filter((one) => kindOf(one) === kind)).flatMap(sampleLines),
    ],
    costLines(plan),
    rule,
  ];
  const sections = [title, ...(total > 0 ? work : [["There is nothing to undo."]])];
  sections.push(leftOutLines(plan), warnings(plan, table, flags));
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

export function resultText(plan: PlanReport, result: ResultReport): string {
  const { undone, alreadyUndone, conflicts, unconfirmed, remaining } = result;
  const lines = [`Undid ${counted(undone, "item")} of ${plan.table}.`];
  if (alreadyUndone > 0) lines.push(`${counted(alreadyUndone, "item")} had the old values already.`);
  if (conflicts > 0) lines.push(`${counted(conflicts, "conflict")}, with all three versions: ${result.conflictsFile}`);
  if (result.unseenDeletes > 0) {
    lines.push(
      `${counted(result.unseenDeletes, "delete")} got no answer, so a new attribute that was added in that same instant ` +
        `would be lost. The keys are on the "unseen" lines of ${runFiles(plan.folder).journal}`,
    );
  }
  if (remaining > 0) {
    const ofThem = unconfirmed > 0 ? `, of which ${countWords(unconfirmed)} got no answer to a write` : "";
    lines.push(`Not finished: ${counted(remaining, "item")}${ofThem}. Run the same command again, in this folder.`);
  }
  if (undone > 0) {
    const command = ["tablekeeper", "undo", plan.table, "--region", plan.region, "--take-back", plan.folder];
    lines.push(`To take this back: ${command.map(quote).join(" ")}`);
  }
  const places = listWords([plan.folder, ...(plan.exports.length > 0 ? ["the export"] : [])]);
  lines.push(`Real items are in ${places}. Delete them when you are sure of the result.`);
  return lines.join("\n");
}
