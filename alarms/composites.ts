import { alarmName, type KeeperIdentity } from "../model/names";
import type { AlarmDefinition, CompositeAlarmDefinition } from "./definition";
import { remediationSilent } from "./keeper";
import type { AlarmScope } from "./row";

const MAX_CHILDREN = 100;
const MAX_RULE_LENGTH = 10_240;

export function remediationSilentName(keeper: KeeperIdentity): string {
  return alarmName(keeper, [remediationSilent.kind]);
}

function rule(children: string[], joiner: "AND" | "OR"): string {
  return children.map((name) => `ALARM(${JSON.stringify(name)})`).join(` ${joiner} `);
}

function composite(
  scope: AlarmScope,
  leaf: string,
  fields: Pick<CompositeAlarmDefinition, "children" | "notifies"> & { joiner: "AND" | "OR"; says: string },
): CompositeAlarmDefinition {
  const { children, notifies, joiner, says } = fields;
  const id = [...scope.idPrefix, leaf];
  return {
    type: "composite",
    id: id.join("/"),
    name: alarmName(scope.keeper, [...scope.owner, ...id]),
    region: scope.region,
    description: `${scope.about}: ${says} The dashboard shows which, and has its runbook: ${scope.runbookUrl}`,
    route: "page",
    notifies,
    alarmRule: rule(children, joiner),
    children,
  };
}

function inGroupsThatFit(names: string[]): string[][] {
  const groups: string[][] = [];
  let room = 0;
  for (const name of names) {
    const length = rule([name], "OR").length + " OR ".length;
    if (length > room || groups.at(-1)?.length === MAX_CHILDREN) {
      groups.push([]);
      room = MAX_RULE_LENGTH;
    }
    groups.at(-1)?.push(name);
    room -= length;
  }
  return groups;
}

const HEALTH = "health";

export function isHealth({ type, id }: AlarmDefinition): boolean {
  return type === "composite" && id.endsWith(HEALTH);
}

/**
 * Makes one incident one page. `health` is on while any of a region's page alarms is. A replica's pages by itself.
 * At home the remediation function sends the page, and a second composite sends it when that function cannot.
 */
export function pagingComposites(
  alarms: AlarmDefinition[],
  scope: AlarmScope,
  isHome: boolean,
): CompositeAlarmDefinition[] {
  const pages = alarms.filter(({ route }) => route === "page").map(({ name }) => name);
  if (pages.length === 0) return [];
  const any = { joiner: "OR", says: "At least one of its page alarms is on." } as const;
  const groups = inGroupsThatFit(pages);
  const parts =
    groups.length > 1
      ? groups.map((children, i) => composite(scope, `${HEALTH}-${i + 1}`, { ...any, children, notifies: false }))
      : [];
  const children = parts.length > 0 ? parts.map(({ name }) => name) : pages;
  const health = composite(scope, HEALTH, { ...any, children, notifies: !isHome });
  if (!isHome) return [...parts, health];
  const fallback = composite(scope, "unattended", {
    joiner: "AND",
    children: [health.name, remediationSilentName(scope.keeper)],
    notifies: true,
    says: "One of its page alarms is on while remediation is down, so nothing is repairing it.",
  });
  return [...parts, health, fallback];
}
