import { counted, dollars, listWords } from "../../model/words";
import { type AuditReading, placeKey, regionOfKey } from "./account";
import { keeperShareUsd } from "./advice/monitoring";
import { reservationsFor, reservationWords } from "./advice/reservations";
import type { AccountTerms } from "./advice/terms";
import { inCents } from "./prices";
import { type Advice, type Extra, type Report, SEVERITIES, type TableReport } from "./report";
import { totalOf } from "./series";
import { keeperCostUsd } from "./stack";

const rankOf = ({ verdict }: TableReport): number => [...SEVERITIES, "fine"].indexOf(verdict);

const pagesOf = ({ paging }: TableReport): number => paging?.byDefault.length ?? 0;
const failuresOf = ({ findings }: TableReport): number =>
  findings.reduce((sum, { failedRequests = 0 }) => sum + failedRequests, 0);
const hasPaged = (table: TableReport): boolean => table.verdict !== "fine" && pagesOf(table) > 0;

/**
 * Harm that was done comes before a risk: first the tables that would have paged, by their failed requests. The others
 * go by their worst finding, and then by failed requests, by how many findings they have, and by what they could save.
 */
export function worstFirst(a: TableReport, b: TableReport): number {
  return (
    Number(hasPaged(b)) - Number(hasPaged(a)) ||
    (hasPaged(a) ? 0 : rankOf(a) - rankOf(b)) ||
    failuresOf(b) - failuresOf(a) ||
    pagesOf(b) - pagesOf(a) ||
    b.findings.length - a.findings.length ||
    (b.advice?.savedUsd ?? 0) - (a.advice?.savedUsd ?? 0) ||
    `${a.name} ${placeKey(a)}`.localeCompare(`${b.name} ${placeKey(b)}`, "en")
  );
}

const sumOf = (tables: TableReport[], usdOf: (advice: Advice) => number | undefined): number =>
  inCents(totalOf(tables.map(({ advice }) => (advice && usdOf(advice)) ?? 0)));

const monitoringExtra = ({ extras }: Advice): Extra | undefined =>
  extras.find(({ setting }) => setting === "monitoring");

/** Each table's price has an even share of a Keeper's cost. Those that need a Keeper pay for a whole one in each place. */
function optionalMonitoringUsd(tables: TableReport[], tableCount: number): number {
  const full = tables.filter(({ advice }) => advice && monitoringExtra(advice)?.to === "full");
  const keepers = [...new Set(full.map(placeKey))].map((place) =>
    keeperCostUsd("full", full.filter((table) => placeKey(table) === place).length),
  );
  const shares = full.length && full.length * keeperShareUsd(tableCount);
  return sumOf(tables, (advice) => monitoringExtra(advice)?.monthlyUsd) - shares + totalOf(keepers);
}

function moneyWords(
  tables: TableReport[],
  { nowUsd, savedUsd }: Pick<Report, "nowUsd" | "savedUsd">,
): string | undefined {
  const priced = tables.filter(({ advice }) => advice?.nowUsd !== undefined).length;
  if (priced === 0) return undefined;
  const subject =
    priced < tables.length ? `The ${counted(priced, "table")} that could be priced` : priced === 1 ? "It" : "They";
  const cost = `${subject} cost${priced === 1 ? "s" : ""} ${dollars(nowUsd)} a month now`;
  if (!tables.some(({ advice }) => advice?.changes.length)) return `${cost}, and the advice changes nothing.`;
  return `${cost}, and the advice ${savedUsd >= 0 ? "saves" : "adds"} ${dollars(Math.abs(savedUsd))}.`;
}

function verdictOf(tables: TableReport[], money: string | undefined): string {
  if (tables.length === 0) return "No table was found. Check the region and the account.";
  const count = (verdict: TableReport["verdict"]): number => tables.filter((one) => one.verdict === verdict).length;
  const parts = [
    [count("high"), "at risk"],
    [count("unknown"), "unknown"],
    [count("medium") + count("low"), "to look at"],
    [count("fine"), "fine"],
  ].flatMap(([number, words]) => (number ? `${number} ${words}` : []));
  const pages = tables.reduce((sum, { paging }) => sum + (paging?.byDefault.length ?? 0), 0);
  return [
    `${tables.length} table${tables.length === 1 ? "" : "s"}: ${parts.join(", ")}.`,
    tables.some(({ paging }) => paging) && `You would have been paged ${pages} time${pages === 1 ? "" : "s"}.`,
    money,
  ]
    .filter(Boolean)
    .join(" ");
}

/** One note for each reason, however many regions and accounts share it. */
function builtInPriceNotes(places: AuditReading["regions"]): string[] {
  const byReason = new Map<string, Set<string>>();
  for (const [key, { builtInBecause: reason }] of Object.entries(places)) {
    if (reason) byReason.set(reason, (byReason.get(reason) ?? new Set()).add(regionOfKey(key)));
  }
  return [...byReason].map(
    ([reason, regions]) =>
      `${listWords([...regions])} ${regions.size > 1 ? "are" : "is"} priced at the built-in list prices, which are us-east-1's, since ${reason.replace(/\.$/, "")}.`,
  );
}

function basisWords({ discountPercent, reserved }: AccountTerms): string {
  const prices = discountPercent ? `list prices less ${discountPercent}%` : "list prices";
  const reservation = reserved
    ? " Reserved units are priced like any others, and no saving is claimed for those that a change leaves unused."
    : "";
  return `Costs are ${prices} for a month of capacity, storage and needed alarms, before the free tier.${reservation} What the advice would cost and fail, and pages, are simulated.`;
}

export function reportOf(account: Omit<AuditReading, "tables">, tables: TableReport[], terms: AccountTerms): Report {
  const { source, readAtMs, regions, tableCount } = account;
  const money = { nowUsd: sumOf(tables, ({ nowUsd }) => nowUsd), savedUsd: sumOf(tables, ({ savedUsd }) => savedUsd) };
  const reservations = reservationsFor(tables, regions, terms);
  const monitoringUsd = optionalMonitoringUsd(tables, tableCount);
  const unmatched = (terms.reserved ?? []).flatMap(({ region }) =>
    region && !tables.some((one) => one.region === region) ? region : [],
  );
  const notes = [
    ...(source === "sample" ? ["This account is made up."] : []),
    ...(source === "files"
      ? ["Files show only traffic. Recovery, protection, throttling and alarms were not checked."]
      : []),
    ...reservations.map(reservationWords),
    ...[...new Set(unmatched)].map((region) => `--reserved names ${region}, where no table was audited.`),
    ...(monitoringUsd > 0 ? [`Optional monitoring by tablekeeper would add ${dollars(monitoringUsd)} a month.`] : []),
    ...builtInPriceNotes(regions),
    basisWords(terms),
  ];
  return {
    source,
    readAtMs,
    verdict: verdictOf(tables, moneyWords(tables, money)),
    budgetPercent: terms.budgetPercent,
    ...money,
    reservations,
    notes,
    tables: tables.toSorted(worstFirst),
  };
}
