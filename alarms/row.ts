import type { Operation } from "../model/metrics/aws";
import { alarmName, type KeeperIdentity } from "../model/names";
import type { AlarmSettings, Side, TableShape } from "../model/spec";
import type { MetricAlarmDefinition, Route } from "./definition";
import { type DescriptionScope, describe } from "./description";
import type { Runbook } from "./runbook";
import type { SettingsSchema, ThresholdRange } from "./settings";
import { type Line, line, metricQueries, type Signal } from "./signal";

/** Where a set of alarms lives. */
export interface AlarmScope extends DescriptionScope {
  keeper: KeeperIdentity;
  region: string;
  /** The parts of each alarm's name that come before its id: a table's key, or none for a Keeper. */
  owner: string[];
  /** The start of each alarm's id. */
  idPrefix: string[];
  /** The start of each description, such as "Table orders". */
  about: string;
  /** The `alarms` settings that apply, the widest first. */
  settings: AlarmSettings[];
  /** Whether CloudWatch itself publishes a page alarm. */
  pagesDirectly: boolean;
  /** Set with `monitoring: alarms`: there is no function, so CloudWatch alone decides. */
  isAlarmsOnly?: boolean;
}

/** What sets one of a row's alarms apart from the others. */
export interface AlarmVariant {
  index?: string;
  side?: Side;
  operation?: Operation;
  /** Anything else, such as a subscriber's name. It must not depend on a name that AWS assigns. */
  name?: string;
  /** Where its defaults differ from the row's. */
  defaults?: AlarmSettings;
}

export interface Condition
  extends Signal,
    Partial<Tuning>,
    Partial<Pick<MetricAlarmDefinition, "badRequests" | "delivery">> {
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

/** The settings of one alarm: the defaults, with the user's over them. `changed` names those that differ. */
export type Tuned<Limits> = Tuning & Limits & { enabled: boolean; changed: string[] };

/** What every alarm has, beside its own thresholds. */
export interface Tuning {
  route: Route;
  /** In how many minutes the condition must hold, within a window three minutes longer. */
  minutes: number;
}

/** The headings under which a dashboard draws rows' graphs. */
export type GraphSection =
  | "Latency and errors"
  | "What CloudWatch pages for"
  | "Collection"
  | "Split entities"
  | "Large values"
  | "Sharded keys"
  | "Feeds"
  | "Sweeper"
  | "In the background"
  | "Replication"
  | "Remediation"
  | "Canary"
  | "Destinations"
  | "Account"
  | "Agreement";

/** What a table, or one of its indexes, must have for a kind of alarm to exist. */
export interface Needs {
  says: string;
  has(table: TableShape, index?: string): unknown;
}

export function anyOf(...names: (keyof TableShape)[]): Needs {
  return { says: names.join(" or "), has: (table) => names.some((name) => table[name]) };
}

/** What the config, the docs and the dashboards know of a kind of alarm. */
export interface AlarmKind extends Runbook {
  /** Set if its alarms only wake the remediation function, so that they take no route. */
  wakesOnly?: true;
  /** Names its alarms and its runbook. */
  kind: string;
  /** The key of its settings. Left out of a row: `kind`. */
  setting: string;
  /** Which alarms exist and what they watch, in Markdown. */
  watches: string;
  /** The narrowest part of a table that has its own: each index, each region, or, if left out, the table. */
  per: "index" | "region" | "table";
  needs?: Needs;
  /** Its thresholds' ranges, and the narrower levels at which they can be set. */
  settings: SettingsSchema;
  defaults: Tuning;
  /** Who is told while the user sets nothing, if that is not simply `defaults.route`. */
  whenUnset?: string;
  /** Set if its alarms are off until their own settings ask for them: in `alarms` mode only, or in every mode. */
  onRequest?: "in alarms mode" | "in every mode";
  /** Set if `monitoring: alarms` never has it. */
  needsFunction?: true;
  /** Set if it takes no settings, and follows those of this other kind. */
  standsFor?: string;
}

interface Row<Context, One extends AlarmVariant, Limits> extends Omit<AlarmKind, "setting" | "per"> {
  defaults: Tuning & Limits;
  /**
   * Its graph, on which its thresholds are drawn. Left out: its alarms' signals under its own title, among the
   * dashboard's other graphs. False: dashboards/ draws it beside other metrics.
   */
  graph?:
    | false
    | { section: GraphSection; title?: string | ((context: Context) => string); lines?(context: Context): Line[] };
  /** One for each alarm. Left out: one alarm. */
  subjects?(context: Context, settings: AlarmSettings[]): One[];
  /** The parts of the kind's settings that apply to one alarm, the widest first. Left out: all, then its own. */
  layers?(setting: AlarmSettings, subject: One): (AlarmSettings | undefined)[];
  /** Undefined: there is no such alarm. */
  condition(context: Context, limits: Tuned<Limits>, subject: One): Condition | undefined;
}

export interface RowGraph {
  section?: GraphSection;
  title: string;
  unit: string;
  lines: Line[];
}

export interface AlarmRow<
  Context,
  Setting extends string = string,
  Own extends SettingsSchema = SettingsSchema,
  Per extends AlarmKind["per"] = AlarmKind["per"],
  Limits = object,
> extends AlarmKind {
  setting: Setting;
  settings: Own;
  per: Per;
  define(context: Context, scope: AlarmScope): MetricAlarmDefinition[];
  /** `subject` is left out for a row without subjects. */
  tuned(scope: Pick<AlarmScope, "settings">, subject?: AlarmVariant): Tuned<Limits>;
  /** A row has its graph even while its alarms are switched off. */
  draw(context: Context): RowGraph | undefined;
}

/** FILL reads data that is still on its way as 0. A window with no room for this much of it could never fire. */
export const LATE_MINUTES = 3;

const COMPARISONS = {
  ">": "GreaterThanThreshold",
  ">=": "GreaterThanOrEqualToThreshold",
  "<": "LessThanThreshold",
} as const;

/** The settings at a path, if the user gave any. */
export function layerAt(layer: AlarmSettings | undefined, ...path: (string | undefined)[]): AlarmSettings | undefined {
  return path.reduce(
    (at: AlarmSettings | undefined, key) =>
      at && key && Object.hasOwn(at, key) ? (at[key] as AlarmSettings) : undefined,
    layer,
  );
}

/** A description has room for 1,024 characters, and a name may have 255. */
export function shortened(name: string): string {
  return name.length > 64 ? `${name.slice(0, 30)}...${name.slice(-30)}` : name;
}

function ownLayers(
  settings: SettingsSchema,
  given: AlarmSettings,
  { side, name }: AlarmVariant,
): (AlarmSettings | undefined)[] {
  const maps = Object.keys(settings).filter((key) => settings[key]?.type === "byName");
  return [given, layerAt(given, side), ...maps.map((key) => layerAt(given, key, name))];
}

/** The names of the settings in a layer that differ from their defaults. */
function changedIn(layer: AlarmSettings, defaults: object): string[] {
  return Object.entries(defaults).flatMap(([name, value]) => ((layer[name] ?? value) === value ? [] : name));
}

/** Whether a layer switches on an alarm that is off by default. Typing a default does not. */
export function asksFor(layer: AlarmSettings | undefined, defaults: object): boolean {
  return layer !== undefined && changedIn(layer, { ...defaults, enabled: false }).length > 0;
}

function tuned<Context, One extends AlarmVariant, Limits>(
  row: Row<Context, One, Limits> & { setting: string },
  subject: One,
  settings: AlarmSettings[],
  isOnRequest = false,
): Tuned<Limits> {
  const defaults = { ...row.defaults, ...subject.defaults };
  const levels = row.standsFor ? [] : settings.flatMap((level) => [level, layerAt(level, "indexes", subject.index)]);
  const layers: (AlarmSettings | undefined)[] = [];
  let isAskedFor = false;
  for (const level of levels) {
    const setting = layerAt(level, row.setting) ?? {};
    const own = row.layers?.(setting, subject) ?? ownLayers(row.settings, setting, subject);
    isAskedFor ||= own.some((layer) => asksFor(layer, defaults));
    layers.push({ enabled: level?.enabled, route: level?.route }, ...own);
  }
  const typed = layers.flatMap((layer) => Object.entries(layer ?? {})).filter(([, value]) => value !== undefined);
  const given = Object.fromEntries(typed);
  const enabled = given.enabled !== false && (isAskedFor || !isOnRequest);
  return { ...defaults, ...given, enabled, changed: changedIn(given, defaults) };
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
  row: AlarmKind,
  { index, side, operation, name }: AlarmVariant,
  condition: Condition,
  tuning: Tuning,
  scope: AlarmScope,
): MetricAlarmDefinition {
  const { kind, nextStep } = row;
  const { title = row.title, route = tuning.route, minutes = tuning.minutes, meaning, threshold } = condition;
  const isDirect = route === "ticket" || scope.pagesDirectly;
  const { badRequests, delivery = { by: isDirect ? "cloudwatch" : "function" } } = condition;
  const leaf = [kind, operation ?? side, name].filter(Boolean).join("-");
  const id = [...scope.idPrefix, ...(index ? ["index", index] : []), leaf];
  const about = index ? `${scope.about}, index ${shortened(index)}` : scope.about;
  return {
    type: "metric",
    id: id.join("/"),
    name: alarmName(scope.keeper, [...scope.owner, ...id]),
    region: scope.region,
    description: describe(`${about}: ${meaning}`, row, scope, delivery),
    route,
    delivery,
    badRequests,
    kind,
    title,
    index,
    side,
    operation,
    meaning,
    nextStep,
    metricQueries: metricQueries(condition, `${title} (${condition.unit})`),
    comparisonOperator: COMPARISONS[condition.alarmsWhen],
    threshold,
    ...timing(condition, minutes),
  };
}

/** The thresholds among a row's defaults, each of which needs a range. */
type Ranges<Limits> = {
  [Name in keyof Limits as Limits[Name] extends number ? Exclude<Name, "minutes"> : never]: ThresholdRange;
};

/** One kind of alarm. Its CloudWatch alarms, settings, types, graph, runbook and cost all come from here. */
export function alarmRow<
  Context,
  Kind extends string,
  Own extends SettingsSchema & Ranges<Limits>,
  One extends AlarmVariant = AlarmVariant,
  Limits = object,
  Setting extends string = Kind,
  Per extends AlarmKind["per"] = "table",
>(
  given: Row<Context, One, Limits> & { kind: Kind; setting?: Setting; settings: Own; per?: Per },
): AlarmRow<Context, NoInfer<Setting>, Own, NoInfer<Per>, NoInfer<Limits>> {
  const row = { setting: given.kind as string as Setting, per: "table" as Per, ...given };
  const conditions = (context: Context, settings: AlarmSettings[], isAlarmsOnly = false): [One, Condition, Tuning][] =>
    (row.subjects?.(context, settings) ?? [{} as One]).flatMap((subject) => {
      if (isAlarmsOnly && row.needsFunction) return [];
      const isOnRequest = row.onRequest === "in every mode" || (isAlarmsOnly && row.onRequest !== undefined);
      const limits = tuned(row, subject, settings, isOnRequest);
      const condition = limits.enabled ? row.condition(context, limits, subject) : undefined;
      return condition ? [[subject, condition, limits]] : [];
    });
  return {
    ...row,
    define: (context, scope) =>
      conditions(context, scope.settings, scope.isAlarmsOnly).map((one) => definition(row, ...one, scope)),
    tuned: (scope, subject = {}) => tuned(row, subject as One, scope.settings),
    draw(context) {
      const all = row.graph === false ? [] : conditions(context, []);
      if (!all[0]) return undefined;
      const { section, title: named = row.title, lines } = row.graph || {};
      const title = typeof named === "string" ? named : named(context);
      const signals = all.map(([, condition]) => line(condition.title ?? title, condition));
      return { section, title, unit: all[0][1].unit, lines: lines?.(context) ?? signals };
    },
  };
}
