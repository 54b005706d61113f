import type { CostRange, MonthlyCost, TableCost } from "../plan/cost";
import { columns, dollars } from "./columns";

function range({ min, max }: CostRange): string[] {
  return [dollars(min), max === null ? "no limit" : dollars(max)];
}

function tableRow({ key, billing, capacity, monitoring, total }: TableCost): string[] {
  return [key, billing, ...range(capacity), dollars(monitoring.total), ...range(total)];
}

/** The monthly cost as `plan` prints it. */
export function costText(cost: MonthlyCost): string {
  const fixed = Object.entries({
    "Auto scaling's own alarms": cost.scalingAlarms,
    "Monitoring, with the overview": cost.monitoring,
    Canary: cost.canary,
    Remediation: cost.remediation,
    "Sweepers and migrations, idle": cost.patterns,
  }).filter(([, amount]) => amount > 0);
  const heading = ["Table", "Billing", "Capacity at min", "at max", "Monitoring", "Sum at min", "at max"];
  return [
    "Monthly cost (us-east-1 list prices, before any free tier)",
    ...columns([heading, ...cost.tables.map(tableRow)], 2),
    "",
    ...columns([
      ["Stack", "At min", "At max"],
      ["Capacity", ...range(cost.capacity)],
      ...fixed.map(([name, amount]) => [name, ...range({ min: amount, max: amount })]),
      ["Total", ...range(cost.total)],
    ]),
    `  Billed by use, and not counted: ${cost.notCounted.join(", ")}.`,
  ].join("\n");
}
