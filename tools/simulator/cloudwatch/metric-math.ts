import jsep from "jsep";
import type { MetricQuery } from "../../../alarms/definition";
import { MINUTE_MS } from "../../../model/time";
import {
  FUNCTIONS,
  gaplessDiff,
  membersOf,
  OPERATORS,
  pointsOf,
  remembered,
  repeatLast,
  scalar,
  series,
  type Value,
} from "./math-functions";
import type { MetricReader, MetricStore, Points, Series } from "./metric-store";
import type { MetricSource } from "./observations";

export type Syntax = jsep.CoreExpression;

jsep.addBinaryOp("OR", 1);
jsep.addBinaryOp("AND", 2);
jsep.addBinaryOp("^", 11, true);
jsep.addUnaryOp("NOT");

/** Parses metric math or a composite alarm's rule. */
export function parseSyntax(text: string): Syntax {
  return jsep(text) as Syntax;
}

/** A query of an alarm, a graph or a GetMetricData call. A graph's metric may be in another region. */
export type Query = MetricQuery & { region?: string; period?: number };

export interface CompiledQuery {
  query: Query;
  periodSeconds: number;
  /** `count` periods from `startMs`, a whole minute. */
  read(startMs: number, count: number): Series;
  /** One point of such a range. */
  at: Points;
  /** Whether all that it reads is empty from this time on, so that every such range gives the same series. */
  isEmptySince(atMs: number): boolean;
  /** How many earlier periods a point depends on. It is the same in every range that has those. Infinity: any period. */
  lookBack: number;
  /** Whether a point depends on the time of its period. */
  usesClock: boolean;
}

interface Scope {
  queries: readonly Query[];
  store: MetricStore;
  region: string;
  /** The period of each metric that the query has reached so far. */
  periods: Set<number>;
  /** Each source of data that it has reached. */
  sources: Set<MetricSource>;
  /** The `lookBack` of each function reached so far whose points depend on other periods. */
  lookBacks: number[];
  /** By id. An expression that is named several times is compiled and evaluated once. */
  named: Map<string, Value>;
  /** The ids that are being compiled, outermost first. */
  path: string[];
}

const DEFAULT_PERIOD_SECONDS = 60;
/** What EPOCH reads, which is never empty. */
const CLOCK: MetricSource = { lastMinute: Infinity, summary: () => undefined };

function find(id: string, { queries }: Scope): Query {
  const query = queries.find((one) => one.id === id);
  if (!query) throw new Error(`no query has the id "${id}"`);
  return query;
}

function queryTerm({ id, metric, expression = "", region, period }: Query, scope: Scope): Value {
  if (scope.path.includes(id)) throw new Error(`"${id}" refers to itself`);
  if (!metric && !isInsightsQuery(expression)) {
    const value =
      scope.named.get(id) ?? remembered(term(parseSyntax(expression), { ...scope, path: [...scope.path, id] }));
    scope.named.set(id, value);
    return value;
  }
  const seconds = metric?.period ?? period ?? DEFAULT_PERIOD_SECONDS;
  if (!(seconds > 0 && seconds % 60 === 0)) throw new Error("only periods of whole minutes are modelled");
  scope.periods.add(seconds);
  const reader = metric
    ? scope.store.reader(region ?? scope.region, metric, metric.stat)
    : insightsReader(expression, scope.store, region ?? scope.region);
  scope.sources.add(reader.source);
  return series(reader.at);
}

const arrayOf = (values: Value[]): Value => ({ type: "array", members: values.flatMap(membersOf) });

function isFilledWithNumber(node: Syntax): boolean {
  return node.type === "CallExpression" && node.callee.name === "FILL" && node.arguments[1]?.type === "Literal";
}

function callTerm(name: string, args: Syntax[], scope: Scope): Value {
  const [first, second] = args;
  if (name === "PERIOD") {
    const metric = first?.type === "Identifier" ? find(first.name, scope).metric : undefined;
    if (!metric) throw new Error("PERIOD takes the id of a metric, not an expression");
    return scalar(metric.period);
  }
  if (name === "EPOCH" && first) {
    // The argument lends only its period.
    term(first, scope);
    scope.sources.add(CLOCK);
    return series((i, { startMs, periodSeconds }) => startMs / 1000 + i * periodSeconds);
  }
  if (name === "METRICS") {
    const part = first?.type === "Literal" ? String(first.value) : "";
    const metrics = scope.queries.filter(({ id, metric }) => metric && id.includes(part));
    return arrayOf(metrics.map((query) => queryTerm(query, scope)));
  }
  if (name === "FILL" && first && second?.type === "Identifier" && second.name === "REPEAT") {
    scope.lookBacks.push(Infinity);
    return repeatLast(term(first, scope));
  }
  if (name === "DIFF" && args.length === 1 && first && isFilledWithNumber(first)) {
    scope.lookBacks.push(1);
    return gaplessDiff(term(first, scope));
  }
  const known = FUNCTIONS.get(name);
  if (!known) throw new Error(`the function ${name} is not modelled`);
  if (!known.arity.includes(args.length)) throw new Error(`${name} takes ${known.arity.join(" or ")} arguments`);
  const values = terms(args, scope);
  if (known.spans === "always" || known.spans === values[0]?.type) scope.lookBacks.push(Infinity);
  return known.apply(...values);
}

function operatorTerm(symbol: string, operands: Value[]): Value {
  const operator = OPERATORS.get(symbol);
  if (!operator) throw new Error(`${symbol} is not an operator of metric math`);
  return operator(...operands);
}

function terms(nodes: unknown[], scope: Scope): Value[] {
  return nodes.map((node) => term(node as Syntax, scope));
}

function term(node: Syntax, scope: Scope): Value {
  if (node.type === "Literal" && typeof node.value === "number") return scalar(node.value);
  if (node.type === "Identifier") return queryTerm(find(node.name, scope), scope);
  if (node.type === "ArrayExpression") return arrayOf(terms(node.elements, scope));
  if (node.type === "BinaryExpression") return operatorTerm(node.operator, terms([node.left, node.right], scope));
  if (node.type === "UnaryExpression" && node.operator === "-") {
    return operatorTerm("-", [scalar(0), ...terms([node.argument], scope)]);
  }
  if (node.type === "CallExpression") return callTerm(String(node.callee.name), node.arguments as Syntax[], scope);
  throw new Error("it is not metric math");
}

function compile(query: Query, scope: Scope): CompiledQuery {
  const value = queryTerm(query, scope);
  if (scope.periods.size > 1) throw new Error(`it mixes periods of ${[...scope.periods].join(" and ")} seconds`);
  if (value.type !== "series") throw new Error("it is not one time series");
  const [periodSeconds = DEFAULT_PERIOD_SECONDS] = scope.periods;
  const sources = [...scope.sources];
  return {
    query,
    periodSeconds,
    read: (startMs, count) => pointsOf(value.at, { startMs, periodSeconds, count }),
    at: value.at,
    isEmptySince: (atMs) => {
      const minute = atMs / MINUTE_MS;
      for (let i = 0; i < sources.length; i++) if ((sources[i] as MetricSource).lastMinute >= minute) return false;
      return true;
    },
    usesClock: scope.sources.has(CLOCK),
    lookBack: scope.lookBacks.reduce((sum, periods) => sum + periods, 0),
  };
}

/** Prepares each query that has `returnData`. One that cannot be evaluated is an error, never an empty series. */
export function compileQueries(queries: readonly Query[], store: MetricStore, region: string): CompiledQuery[] {
  return queries
    .filter(({ returnData }) => returnData)
    .map((query) => {
      try {
        return compile(query, {
          queries,
          store,
          region,
          periods: new Set(),
          sources: new Set(),
          lookBacks: [],
          named: new Map(),
          path: [],
        });
      } catch (cause) {
        const source = query.expression ?? query.metric?.metricName;
        throw new Error(`Cannot evaluate ${query.id} (${source}): ${(cause as Error).message}.`, { cause });
      }
    });
}

const STATISTICS: Record<string, string> = {
  SUM: "Sum",
  AVG: "Average",
  MIN: "Minimum",
  MAX: "Maximum",
  COUNT: "SampleCount",
};
const QUERY =
  /^SELECT (SUM|AVG|MIN|MAX|COUNT)\((\w+)\) FROM SCHEMA\("([^"]+)"((?:, \w+)*)\)(?: WHERE (\w+) = '((?:[^'\\]|\\.)*)')?$/;

function isInsightsQuery(expression: string): boolean {
  return /^\s*SELECT\s/i.test(expression);
}

/** Reads a Metrics Insights query of one shape: one function over one schema, with at most one test of equality. */
function insightsReader(sql: string, store: MetricStore, region: string): MetricReader {
  const [, summary = "", metricName = "", namespace, schema = "", dimension, value = ""] = QUERY.exec(sql) ?? [];
  if (!namespace) throw new Error(`only SELECT F(metric) FROM SCHEMA("namespace", …) WHERE name = 'value' is modelled`);
  const dimensions = dimension ? { [dimension]: value.replace(/\\(.)/g, "$1") } : {};
  const metric = { namespace, metricName, dimensions };
  return store.schemaReader(region, metric, schema.split(", ").slice(1), STATISTICS[summary] ?? summary);
}
