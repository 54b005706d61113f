import { SIDE_WORD } from "../../../model/metrics/catalogue";
import { roundUnits, scalableDimension, scalingResourceId } from "../../../model/scalable";
import type { Side } from "../../../model/spec";
import { countWords, listWords } from "../../../model/words";
import { valueWords } from "../advice/changes";
import { describedAs, type SideCapacity } from "../capacity";
import { ownerOf } from "../describe/owner";
import type { Advice, AuditFinding, TableReport } from "../report";
import { awsCommand, fixWords, settingWords } from "./words";

/** Half as much again as a peak, and at least as the present maximum, in two digits. */
function roomFor(peakUnits: number, { maximum = 0 }: SideCapacity): number {
  return roundUnits(Math.max(2, 1.5 * Math.max(peakUnits, maximum)));
}

function updateCommand({ table, index }: SideCapacity, change: Record<string, Record<string, number>>): string {
  const [flag, value] =
    index !== undefined
      ? ["global-secondary-index-updates", [{ Update: { IndexName: index, ...change } }]]
      : change.OnDemandThroughput
        ? ["on-demand-throughput", change.OnDemandThroughput]
        : ["provisioned-throughput", change.ProvisionedThroughput];
  return awsCommand("dynamodb update-table", table.region, { "table-name": table.name, [flag]: JSON.stringify(value) });
}

/** UpdateTable takes read and write capacity together. */
function unitsCommand(capacity: SideCapacity, units: number): string {
  const { table, index, side } = capacity;
  const now = table.live && describedAs(table.live, index)?.ProvisionedThroughput;
  const ProvisionedThroughput = {
    ReadCapacityUnits: now?.ReadCapacityUnits ?? 1,
    WriteCapacityUnits: now?.WriteCapacityUnits ?? 1,
    [`${SIDE_WORD[side]}CapacityUnits`]: units,
  };
  return updateCommand(capacity, { ProvisionedThroughput });
}

function targetCommand(
  { table, index, side }: Pick<SideCapacity, "index" | "side"> & { table: Pick<TableReport, "name" | "region"> },
  flags: Record<string, number | string>,
): string {
  return awsCommand("application-autoscaling register-scalable-target", table.region, {
    "service-namespace": "dynamodb",
    "resource-id": scalingResourceId(table.name, index),
    "scalable-dimension": scalableDimension(side, index),
    ...flags,
  });
}

/** How to lift its maximum well above a peak. */
export function raiseFix(capacity: SideCapacity, peakUnits: number): string {
  const { table, index, side, mode, hasBounds } = capacity;
  const [units, owner] = [roomFor(peakUnits, capacity), ownerOf(table)];
  if (mode === "on-demand") {
    const command = updateCommand(capacity, { OnDemandThroughput: { [`Max${SIDE_WORD[side]}RequestUnits`]: units } });
    const setting = settingWords(index, "maxThroughput", side);
    return fixWords(owner, `If the traffic is wanted, raise ${setting} to ${countWords(units)}`, command);
  }
  if (mode === "scaled") {
    const command = targetCommand(capacity, { "max-capacity": units });
    return fixWords(owner, `Raise ${settingWords(index, "capacity", side, "max")} to ${countWords(units)}`, command);
  }
  const scale = `Add auto scaling, with ${settingWords(index, "capacity", side)}: { min: ${capacity.units ?? 1}, max: ${units} }`;
  if (mode === "unknown") return "Raise its capacity, or auto scaling's maximum if it has one.";
  const command = hasBounds
    ? targetCommand(capacity, { "min-capacity": units, "max-capacity": units })
    : unitsCommand(capacity, units);
  return owner ? fixWords(owner, scale) : `${scale}. To raise it as it is, run: ${command}`;
}

/** Whoever owns a table leaves these two to auto scaling, so the commands cause no drift. */
export function lowerFix(capacity: SideCapacity, units: number): string {
  return `to lower it once, run: ${unitsCommand(capacity, units)}`;
}

export function resumeFix(capacity: SideCapacity): string {
  const state = "DynamicScalingInSuspended=false,DynamicScalingOutSuspended=false";
  const command = targetCommand(capacity, { "suspended-state": state });
  const owner = ownerOf(capacity.table);
  // A stack file has no such setting.
  if (owner && owner.tool !== "tablekeeper") return fixWords(owner, "Resume its auto scaling");
  return `To resume its auto scaling, run: ${command}`;
}

export function quotaFix(scope: "Table" | "Account", side: Side): string {
  return `Ask for a higher "${scope}-level ${side} throughput limit" in Service Quotas. Ask early, since AWS may take days.`;
}

/** The findings that a change of capacity mends. */
const OF_CAPACITY =
  /^(throttled-(without-scaling|at-maximum|capacity|on-demand-maximum|unexplained)|near-maximum|index-starves-table)$/;

/** Where the advice changes the capacity that a finding is about, the finding's fix is that change: there is one answer. */
export function withAdvisedFix(
  finding: AuditFinding,
  table: Pick<TableReport, "name" | "region" | "owner">,
  advice: Advice,
): AuditFinding {
  const { kind, index, side } = finding;
  if (!side || (!OF_CAPACITY.test(kind) && kind !== "stuck-capacity" && kind !== "scaling-suspended")) return finding;
  if (advice.billing === "on-demand" && advice.changes.some(({ setting }) => setting === "billing"))
    return { ...finding, fix: fixWords(table.owner, "Go on-demand, as the advice says") };
  const [scaling, cap] = [`${settingWords(index, "capacity", side)}.`, settingWords(index, "maxThroughput", side)];
  const changes = advice.changes.filter(({ setting }) => setting.startsWith(scaling) || setting === cap);
  if (changes.length === 0 || !OF_CAPACITY.test(kind)) return finding;
  if (advice.changes.some(({ setting }) => setting === "billing"))
    return { ...finding, fix: fixWords(table.owner, "Go provisioned, as the advice says") };

  const named = changes.map(({ setting, from, to }) => ({ name: setting.replace(scaling, ""), from, to }));
  const values = listWords(named.map(({ name, to }) => (typeof to === "object" ? name : `${name} ${valueWords(to)}`)));
  const isAdded = named.some(({ name, from }) => name === "target" && from === null);
  const words =
    changes[0]?.setting === cap
      ? `Set ${values}`
      : `${isAdded ? "Add" : "Change its"} auto scaling, with ${values} under ${scaling.slice(0, -1)}`;
  const isOneCall = named.every(({ name }) => name === "min" || name === "max");
  const flags = Object.fromEntries(named.map(({ name, to }) => [`${name}-capacity`, Number(to)]));
  return {
    ...finding,
    fix: fixWords(table.owner, words, isOneCall ? targetCommand({ table, index, side }, flags) : undefined),
  };
}
