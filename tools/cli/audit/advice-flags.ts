import { type Command, InvalidArgumentError } from "commander";
import { region } from "../../../config/table";
import type { MonitoringMode } from "../../../model/spec";
import { type AccountTerms, LEAST_SAVING_USD } from "../../audit/advice/terms";
import { readAs } from "../deployed-keepers";

export interface AdviceOptions extends Pick<AccountTerms, "reserved"> {
  budget: number;
  monitoring?: MonitoringMode;
  minSaving?: number;
  discount?: number;
}

/** NaN unless it is a plain number. A comma may stand for the decimal point. */
function percentIn(text: string): number {
  const number = text.trim().replace(/\s*%$/, "").replace(",", ".");
  return /^\d*\.?\d+(e-\d+)?$/.test(number) ? Number(number) : Number.NaN;
}

function budget(text: string): number {
  const value = percentIn(text);
  if (value > 0 && value <= 10) return value;
  throw new InvalidArgumentError("Give a percentage over 0 and up to 10, such as 0.1.");
}

function discount(text: string): number {
  const value = percentIn(text);
  if (value > 0 && value < 1 && !text.includes("%"))
    throw new InvalidArgumentError(`That could mean ${value}% or ${Math.round(100 * value)}%. Give it with a % sign.`);
  if (value < 100) return value;
  throw new InvalidArgumentError("Give a percentage from 0 and under 100, such as 12.");
}

function minSaving(text: string): number {
  const [, amount] = /^\$?((?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d\d?)?)$/.exec(text.trim()) ?? [];
  if (amount) return Number(amount.replaceAll(",", ""));
  throw new InvalidArgumentError("Give US dollars a month, such as 100 or 12.50.");
}

function addReserved(text: string, earlier: AccountTerms["reserved"] = []): AccountTerms["reserved"] {
  const [, place, list = ""] = /^(?:([^:=]+):)?(.*)$/s.exec(text.trim().toLowerCase()) ?? [];
  const where = place === undefined ? undefined : readAs(region)(place.trim());
  const added = list.split(",").map((part) => {
    const [, side, units] = /^\s*(read|write)s?\s*=\s*(\d{1,9})\s*$/.exec(part) ?? [];
    if (side) return { region: where, [side]: Number(units) };
    throw new InvalidArgumentError("Give whole capacity units, such as read=1000,write=500 or eu-west-1:write=500.");
  });
  return [...earlier, ...added];
}

export function withAdviceOptions(command: Command): Command {
  const { provisioning, other } = LEAST_SAVING_USD;
  return command
    .option("--budget <percent>", "the share of requests that may fail for lack of capacity, up to 10", budget, 0.1)
    .option(
      "--min-saving <dollars>",
      `what a change must save in a month. Default: ${provisioning} for new auto scaling, and otherwise ${other}`,
      minSaving,
    )
    .option("--discount <percent>", "your discount off DynamoDB's list prices", discount)
    .option(
      "--reserved <units>",
      "your reserved capacity, such as read=1000,write=500 or eu-west-1:write=500. Repeat it for more regions. Without a region, it holds for each",
      addReserved,
    );
}

export function termsOf({ budget, monitoring, minSaving, discount, reserved }: AdviceOptions): AccountTerms {
  return { budgetPercent: budget, monitoring, minSavingUsd: minSaving, discountPercent: discount, reserved };
}
