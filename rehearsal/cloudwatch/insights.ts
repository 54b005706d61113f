import type { MetricReader, MetricStore } from "./metric-store";

const STATISTICS: Record<string, string> = {
  SUM: "Sum",
  AVG: "Average",
  MIN: "Minimum",
  MAX: "Maximum",
  COUNT: "SampleCount",
};
const QUERY =
  /^SELECT (SUM|AVG|MIN|MAX|COUNT)\((\w+)\) FROM SCHEMA\("([^"]+)"((?:, \w+)*)\)(?: WHERE (\w+) = '((?:[^'\\]|\\.)*)')?$/;

export function isInsightsQuery(expression: string): boolean {
  return /^\s*SELECT\s/i.test(expression);
}

/** Reads a Metrics Insights query of one shape: one function over one schema, with at most one test of equality. */
export function insightsReader(sql: string, store: MetricStore, region: string): MetricReader {
  const [, summary = "", metricName = "", namespace, schema = "", dimension, value = ""] = QUERY.exec(sql) ?? [];
  if (!namespace) throw new Error(`only SELECT F(metric) FROM SCHEMA("namespace", …) WHERE name = 'value' is modelled`);
  const dimensions = dimension ? { [dimension]: value.replace(/\\(.)/g, "$1") } : {};
  const metric = { namespace, metricName, dimensions };
  return store.schemaReader(region, metric, schema.split(", ").slice(1), STATISTICS[summary] ?? summary);
}
