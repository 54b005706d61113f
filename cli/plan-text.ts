import type { MonthlyCost } from "../plan/cost";
import { outputsOf, type PlannedResource } from "../plan/planned-resource";
import type { Plan } from "../plan/program";
import { columns, dollars, figure } from "./columns";

const METRIC_ALARM = "aws:cloudwatch/metricAlarm:MetricAlarm";
const COMPOSITE_ALARM = "aws:cloudwatch/compositeAlarm:CompositeAlarm";
const SIGNS: Record<string, string> = {
  GreaterThanThreshold: ">",
  GreaterThanOrEqualToThreshold: ">=",
  LessThanThreshold: "<",
};

const isAlarm = ({ type }: PlannedResource): boolean => type === METRIC_ALARM || type === COMPOSITE_ALARM;

const isInCloud = ({ type, outputs }: PlannedResource): boolean => "id" in outputs && !type.startsWith("pulumi:");

/** "aws:dynamodb/table:Table" as "dynamodb.Table". */
function shortType(type: string): string {
  return type.replace(/^aws:(\w+)\/\w+:/, "$1.");
}

function alarmRow({ type, inputs, outputs }: PlannedResource): string[] {
  const [topic] = (inputs.alarmActions ?? []) as string[];
  const route = topic && (/(page|ticket)-\w+$/.exec(topic)?.[1] ?? topic);
  if (type === COMPOSITE_ALARM) return [String(outputs.name), route ?? "none", "composite"];

  const queries = (inputs.metricQueries ?? []) as { returnData?: boolean; label?: string }[];
  const signal = queries.find(({ returnData }) => returnData)?.label ?? inputs.metricName;
  const sign = SIGNS[String(inputs.comparisonOperator)] ?? inputs.comparisonOperator;
  const periods = `${inputs.datapointsToAlarm ?? inputs.evaluationPeriods} of ${inputs.evaluationPeriods} periods`;
  return [
    String(outputs.name),
    route ?? (inputs.metricQueries ? "page*" : "none"),
    `${signal} ${sign} ${inputs.threshold}, ${periods}`,
  ];
}

function block(title: string, rows: string[][]): string {
  return [`${title} (${rows.length})`, ...columns(rows, 3)].join("\n");
}

/** A stack's resources and alarms, for a person to read. */
export function resourcesText(planned: PlannedResource[]): string {
  const resources = planned.filter(isInCloud);
  const others = resources.filter((resource) => !isAlarm(resource)).sort((a, b) => (a.name < b.name ? -1 : 1));
  return [
    block(
      "Resources besides alarms",
      others.map(({ name, type }) => [name, shortType(type)]),
    ),
    `${block("Alarms", resources.filter(isAlarm).map(alarmRow))}\n  * Paged once for each incident, with its table's other alarms.`,
  ].join("\n\n");
}

const counted = (count: number, noun: string): string => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

/** What the stack holds and costs, in two lines. */
export function summaryText({ project, stack, resources }: Plan, { tables, total }: MonthlyCost): string {
  const watched = tables.filter(({ billing }) => billing === "watched").length;
  const holds = [
    `${counted(tables.length, "table")}${watched > 0 ? ` (${watched} watched)` : ""}`,
    counted(resources.filter(isAlarm).length, "alarm"),
    counted(outputsOf(resources, "Dashboard").length, "dashboard"),
    `${counted(resources.filter(isInCloud).length, "resource")} in all`,
  ];
  const most = total.max === null ? "and on-demand requests have no limit" : `and at most ${dollars(total.max)}`;
  return `${project}/${stack}: ${holds.join(", ")}.\nAt least ${dollars(total.min)} a month, ${most}.`;
}

/** Nothing if there are no items. */
export function listText(title: string, items: string[]): string {
  return items.length > 0 ? [title, ...items.map((item) => `  - ${item}`)].join("\n") : "";
}
