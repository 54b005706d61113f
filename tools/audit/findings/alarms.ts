import { listWords } from "../../../model/words";
import type { ReadTable } from "../account";
import type { SideCapacity } from "../capacity";
import type { AuditFinding } from "../report";
import { type AlarmFault, audienceOf } from "./alarm-routes";
import { deadAlarm } from "./dead-alarms";

/** How a title ends, for one alarm and for several. */
const KINDS = {
  "alarm-never-fires": ["can never fire", "can never fire"],
  "alarm-tells-nobody": ["tells nobody", "tell nobody"],
  "alarm-partly-blind": ["is blind to one of its metrics", "are each blind to a metric"],
};

interface Faulty extends AlarmFault {
  kind: keyof typeof KINDS;
  names: string[];
}

const NAMES_SHOWN = 3;

function findingOf({ kind, names, evidence, fix }: Faulty): AuditFinding {
  const quoted = names.toSorted().map((name) => JSON.stringify(name));
  const shown =
    quoted.length > NAMES_SHOWN + 1 ? [...quoted.slice(0, NAMES_SHOWN), `${quoted.length - NAMES_SHOWN} more`] : quoted;
  const [one, several] = KINDS[kind];
  const title = names.length === 1 ? `Alarm ${quoted[0]} ${one}` : `Alarms ${listWords(shown)} ${several}`;
  return { kind, severity: kind === "alarm-partly-blind" ? "low" : "medium", title, evidence, fix };
}

/**
 * One finding for each fault, however many alarms share it. If no alarm is left that works, the first of them says so.
 * Only a table without a faulty alarm gets `no-alarm`.
 */
export function alarmFindings(table: ReadTable, capacities: SideCapacity[], nowMs: number): AuditFinding[] {
  const { live, alarms } = table;
  if (!live || !alarms) return [];
  const faults = new Map<string, Faulty>();
  let mayBeHeard = false;
  for (const existing of alarms) {
    const [dead, audience] = [
      deadAlarm(existing.alarm, { table, live, capacities, nowMs }),
      audienceOf(existing, table),
    ];
    const add = (kind: Faulty["kind"], { evidence, fix }: AlarmFault): void => {
      const shared = faults.get(kind + evidence) ?? { kind, evidence, fix, names: [] };
      shared.names.push(existing.alarm.AlarmName ?? "");
      faults.set(kind + evidence, shared);
    };
    if (dead && !dead.isPartial) add("alarm-never-fires", dead);
    else if (typeof audience === "object") add("alarm-tells-nobody", audience);
    else {
      if (dead) add("alarm-partly-blind", dead);
      mayBeHeard ||= audience !== "machine";
    }
  }
  const findings = [...faults.values()].map(findingOf);
  if (mayBeHeard) return findings;
  const first = findings.find(({ severity }) => severity === "medium");
  if (first) {
    const alone: AuditFinding = {
      ...first,
      severity: "high",
      evidence: `${first.evidence} No alarm on the table works.`,
    };
    return findings.map((finding) => (finding === first ? alone : finding));
  }
  const none: AuditFinding = {
    kind: "no-alarm",
    severity: "medium",
    title: "No alarm watches the table",
    evidence: `No CloudWatch alarm in ${table.region} names it and tells anyone. Monitors outside CloudWatch are not seen.`,
    fix: "List it under tablekeeper:watch, which changes nothing on the table, and give notify a destination.",
  };
  return [none, ...findings];
}
