import type { Operation } from "../model/metrics/dynamodb";
import { alarmName, type KeeperIdentity } from "../model/names";
import type { Side } from "../model/spec";
import type { MetricAlarmDefinition, Route } from "./definition";
import { RUNBOOKS_PAGE, runbookAnchor } from "./links";
import { metricQueries, type Signal } from "./signal";

/** Settings as the user gave them, at one level. */
export type Layer = Readonly<Record<string, unknown>>;

/** Where a set of alarms lives. */
export interface AlarmScope {
  keeper: KeeperIdentity;
  region: string;
  /** The parts of each alarm's name that come before its id: a table's key, or none for a Keeper. */
  owner: string[];
  /** The start of each alarm's id. */
  idPrefix: string[];
  /** The start of each description, such as "Table orders". */
  about: string;
  runbookUrl: string;
  /** The `alarms` settings that apply, the widest first. */
  settings: Layer[];
  /** Whether CloudWatch itself publishes a page alarm. */
  pagesDirectly: boolean;
}

/** What sets one of a row's alarms apart from the others. */
export interface Subject {
  index?: string;
  side?: Side;
  operation?: Operation;
  /** Anything else, such as a subscriber's name. It must not depend on a name that AWS assigns. */
  name?: string;
  /** Where its defaults differ from the row's. */
  defaults?: Layer;
}

export interface Condition extends Signal {
  /** Left out: the kind's title. */
  title?: string;
  /** What the signal is measured in. */
  unit: string;
  alarmsWhen: ">" | ">=" | "<";
  threshold: number;
  /** One sentence, in the present, with the threshold. */
  meaning: string;
  /** For a heartbeat: no data is the fault. */
  silenceBreaches?: boolean;
  /** For a fault that shows only now and then: how long one sighting counts, so that the alarm does not flap. */
  windowMinutes?: number;
}

/** What every alarm has, beside its own thresholds. */
export interface Tuning {
  route: Route;
  /** In how many minutes the condition must hold, within a window three minutes longer. */
  minutes: number;
}

/** What the docs and the dashboards say of a kind of alarm. */
export interface Runbook {
  /** Names the alarm's settings and its runbook. */
  kind: string;
  title: string;
  /** Which alarms exist and what they watch, in Markdown. */
  watches: string;
  defaults: Tuning;
  nextStep: string;
  /** What to do after `nextStep`, in order, in Markdown. */
  steps: string[];
}

interface Row<Context, One extends Subject, Limits> extends Runbook {
  defaults: Tuning & Limits;
  /** The key of its settings, if not `kind`. */
  setting?: string;
  /** One for each alarm. Left out: one alarm. */
  subjects?(context: Context): One[];
  /** The parts of the kind's settings that apply to one alarm, the widest first. Left out: all, then its side's. */
  layers?(setting: Layer, subject: One): (Layer | undefined)[];
  /** Undefined: there is no such alarm. */
  condition(context: Context, limits: Limits, subject: One): Condition | undefined;
}

export interface AlarmRow<Context> extends Runbook {
  define(context: Context, scope: AlarmScope): MetricAlarmDefinition[];
}

/** FILL reads data that is still on its way as 0. A window with no room for this much of it could never fire. */
const LATE_MINUTES = 3;

const COMPARISONS = {
  ">": "GreaterThanThreshold",
  ">=": "GreaterThanOrEqualToThreshold",
  "<": "LessThanThreshold",
} as const;

/** The settings at a path, if the user gave any. */
export function layerAt(layer: Layer | undefined, ...path: (string | undefined)[]): Layer | undefined {
  return path.reduce(
    (at: Layer | undefined, key) => (at && key && Object.hasOwn(at, key) ? (at[key] as Layer) : undefined),
    layer,
  );
}

/** A description has room for 1,024 characters, and a name may have 255. */
export function shortened(name: string): string {
  return name.length > 64 ? `${name.slice(0, 30)}...${name.slice(-30)}` : name;
}

function tuned<Context, One extends Subject, Limits>(
  row: Row<Context, One, Limits>,
  subject: One,
  settings: Layer[],
): Tuning & Limits & { enabled: boolean } {
  const layers = settings
    .flatMap((level) => [level, layerAt(level, "indexes", subject.index)])
    .flatMap((level) => {
      const setting = layerAt(level, row.setting ?? row.kind) ?? {};
      const own = row.layers?.(setting, subject) ?? [setting, layerAt(setting, subject.side)];
      return [{ enabled: level?.enabled, route: level?.route }, ...own];
    });
  const given = layers.flatMap((layer) => Object.entries(layer ?? {})).filter(([, value]) => value !== undefined);
  return { enabled: true, ...row.defaults, ...subject.defaults, ...Object.fromEntries(given) };
}

function timing(
  { metrics, silenceBreaches, windowMinutes = 0 }: Condition,
  minutes: number,
): Pick<MetricAlarmDefinition, "datapointsToAlarm" | "evaluationPeriods" | "treatMissingData"> {
  const periodSeconds = Math.max(...Object.values(metrics).map(({ period }) => period));
  const periods = (span: number): number => Math.ceil((span * 60) / periodSeconds);
  if (silenceBreaches) {
    const points = periods(minutes) + 1;
    return { datapointsToAlarm: points, evaluationPeriods: points, treatMissingData: "breaching" };
  }
  return {
    datapointsToAlarm: periods(minutes),
    evaluationPeriods: Math.max(periods(minutes) + periods(LATE_MINUTES), periods(windowMinutes)),
    treatMissingData: "notBreaching",
  };
}

function definition(
  { kind, title: kindTitle, nextStep }: Runbook,
  { index, side, operation, name }: Subject,
  condition: Condition,
  { route, minutes }: Tuning,
  scope: AlarmScope,
): MetricAlarmDefinition {
  const { title = kindTitle, meaning, threshold } = condition;
  const leaf = [kind, operation ?? side, name].filter(Boolean).join("-");
  const id = [...scope.idPrefix, ...(index ? ["index", index] : []), leaf];
  const about = index ? `${scope.about}, index ${shortened(index)}` : scope.about;
  return {
    type: "metric",
    id: id.join("/"),
    name: alarmName(scope.keeper, [...scope.owner, ...id]),
    region: scope.region,
    description:
      `${about}: ${meaning} ${nextStep} Runbook: "${kindTitle}" at the foot of ${scope.runbookUrl} ` +
      `and in ${RUNBOOKS_PAGE}#${runbookAnchor(kindTitle)}`,
    route,
    notifies: route === "ticket" || scope.pagesDirectly,
    kind,
    title,
    index,
    side,
    operation,
    meaning,
    nextStep,
    runbookUrl: scope.runbookUrl,
    metricQueries: metricQueries(condition, `${title} (${condition.unit})`),
    comparisonOperator: COMPARISONS[condition.alarmsWhen],
    threshold,
    ...timing(condition, minutes),
  };
}

/** One kind of alarm. Its CloudWatch alarms, their thresholds on graphs, its runbook and its cost all come from here. */
export function alarmRow<Context, One extends Subject = Subject, Limits = object>(
  row: Row<Context, One, Limits>,
): AlarmRow<Context> {
  return {
    ...row,
    define: (context, scope) =>
      (row.subjects?.(context) ?? [{} as One]).flatMap((subject) => {
        const limits = tuned(row, subject, scope.settings);
        const condition = limits.enabled ? row.condition(context, limits, subject) : undefined;
        return condition ? [definition(row, subject, condition, limits, scope)] : [];
      }),
  };
}
