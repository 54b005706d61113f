import type { AccountTable, ReadTable, RegionFacts } from "../account";
import { capacitiesOf, type SideCapacity } from "../capacity";
import { isInService, isOutOfUse } from "../describe/features";
import { hasKeeper } from "../describe/observe";
import { type AuditFinding, SEVERITIES } from "../report";
import { alarmFindings } from "./alarms";
import { idleScalingFindings } from "./idle-scaling";
import { accountQuotaFindings, nearLimitFindings } from "./limits";
import { protectionFindings } from "./protection";
import { statusFindings } from "./status";
import { systemErrorFindings } from "./system-errors";
import { throttlingFindings } from "./throttling";
import { unknownFindings, unreadTableFinding } from "./unread";
import { unusedFindings } from "./unused";
/** A Keeper's control or canary table, or a migration's. None holds a user's items, and none has settings to change. */
export function isTablekeepersOwn({ name, live }: ReadTable): boolean {
  return /-(control|canary|work)-[0-9a-f]{8}$/.test(name) && live !== undefined && hasKeeper(live);
}

/** What is at risk on a table, worst first. One fault gives one finding, and a healthy table none. */
export function findingsOf(table: AccountTable, region: RegionFacts, nowMs: number): AuditFinding[] {
  if ("error" in table) return [unreadTableFinding(table)];
  const { live, history } = table;
  const ofStatus = live ? statusFindings(live.table) : [];
  if (live && isOutOfUse(live.table)) return ofStatus;
  const capacities = capacitiesOf(table);
  const findings = history ? [...throttlingFindings(capacities, history, region), ...systemErrorFindings(history)] : [];

  if (live && !isTablekeepersOwn(table)) {
    // To have passed a limit is not also to be near it. A hot key is a fault of its own.
    const hasPassed = ({ index, side }: SideCapacity): boolean =>
      findings.some((one) => one.index === index && one.side === side && one.kind !== "hot-key");
    const unthrottled = capacities.filter((one) => !hasPassed(one));
    const unused = unusedFindings(table, capacities, region, nowMs);
    const isUnused = unused.some(({ kind }) => kind === "unused-table");
    findings.push(
      ...protectionFindings(table, live, nowMs),
      ...unthrottled.flatMap((one) => nearLimitFindings(one, region)),
      ...unthrottled.flatMap((one) => idleScalingFindings(one, region)),
      ...accountQuotaFindings(capacities, region),
      ...alarmFindings(table, capacities, nowMs).filter(({ kind }) => !isUnused || kind !== "no-alarm"),
      ...unused,
    );
  }
  // A table that is not in service refuses calls about it, whatever the permissions.
  if (!live || isInService(live.table)) findings.push(...unknownFindings(table, capacities, region));
  findings.push(...ofStatus);
  return findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}
