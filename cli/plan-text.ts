import type { PlannedResource } from "../plan/planned-resource";
import { columns } from "./columns";

const METRIC_ALARM = "aws:cloudwatch/metricAlarm:MetricAlarm";
const COMPOSITE_ALARM = "aws:cloudwatch/compositeAlarm:CompositeAlarm";
const SIGNS: Record<string, string> = {
  GreaterThanThreshold: ">",
  GreaterThanOrEqualToThreshold: ">=",
  LessThanThreshold: "<",
};

const isAlarm = ({ type }: PlannedResource): boolean => type === METRIC_ALARM || type === COMPOSITE_ALARM;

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
export function planText(planned: PlannedResource[]): string {
  const resources = planned.filter(({ outputs }) => "id" in outputs);
  const others = resources.filter((resource) => !isAlarm(resource)).sort((a, b) => (a.name < b.name ? -1 : 1));
  return [
    block(
      "Resources besides alarms",
      others.map(({ name, type }) => [name, shortType(type)]),
    ),
    `${block("Alarms", resources.filter(isAlarm).map(alarmRow))}\n  * Paged once for each incident, with its table's other alarms.`,
  ].join("\n\n");
}
