import { HOURS_PER_MONTH, PRICES } from "../../../model/aws/prices";
import { RESERVED_FOR_A_YEAR } from "../../../model/aws/reserved-capacity";
import { SIDES } from "../../../model/scalable";
import { countWords, dollars } from "../../../model/words";
import { type AuditReading, placeKey, UNREAD_REGION } from "../account";
import { discounted, inCents } from "../prices";
import type { Reservation, TableReport } from "../report";
import { totalOf } from "../series";
import { type AccountTerms, reservedIn } from "./terms";

/** What is worth reserving in each region, beyond what is reserved already. */
export function reservationsFor(
  tables: TableReport[],
  regions: AuditReading["regions"],
  terms: AccountTerms,
): Reservation[] {
  const { blockUnits, upfrontUsd, hourlyUsd } = RESERVED_FOR_A_YEAR;
  return [...new Set(tables.map(({ region }) => region))].sort().flatMap((region) => {
    const here = tables.filter((table) => table.region === region && table.advice);
    const facts = here[0] && (regions[placeKey(here[0])] ?? regions[region]);
    const prices = discounted((facts ?? UNREAD_REGION).prices, terms.discountPercent);
    return SIDES.flatMap((side) => {
      const steady = totalOf(here.map(({ advice }) => advice?.steadyUnits[side] ?? 0));
      const blocks = Math.floor((steady - reservedIn(terms, region)[side]) / blockUnits);
      if (blocks < 1) return [];
      // A region's reserved prices are taken to differ from us-east-1's as its hourly price does.
      const unitHourUsd = prices.provisionedUnitHour.standard[side];
      const times = (blocks * unitHourUsd) / PRICES.provisionedUnitHour.standard[side];
      const monthlyUsd = times * (upfrontUsd[side] / 12 + hourlyUsd[side] * HOURS_PER_MONTH);
      const units = blocks * blockUnits;
      const savedUsd = inCents(units * unitHourUsd * HOURS_PER_MONTH - monthlyUsd);
      return { region, side, units, upfrontUsd: inCents(times * upfrontUsd[side]), savedUsd };
    });
  });
}

export function reservationWords({ region, side, units, upfrontUsd, savedUsd }: Reservation): string {
  return (
    `Once the advice is applied, ${countWords(units)} ${side} units in ${region} are worth reserving, if the traffic will stay for a year. ` +
    `That costs about ${dollars(upfrontUsd)} upfront, and saves a further ${dollars(savedUsd)} a month.`
  );
}
