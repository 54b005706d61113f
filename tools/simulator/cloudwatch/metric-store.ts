import { MINUTE_MS } from "../../../model/time";
import { MergedObservations, type MetricSource, Observations, type Statistic, statistic } from "./observations";

/** A metric is its name and its exact dimensions. CloudWatch rolls nothing up. */
export interface MetricId {
  namespace: string;
  metricName: string;
  dimensions: Record<string, string>;
}

/** One value for each period, oldest first. A period without data is undefined. */
export type Series = (number | undefined)[];

/** `count` periods from `startMs`, which is on a whole minute. */
export interface Periods {
  startMs: number;
  periodSeconds: number;
  count: number;
}

/** The value of one period of a range, by its position. */
export type Points = (i: number, periods: Periods) => number | undefined;

export interface MetricReader {
  at: Points;
  source: MetricSource;
}

export type MetricWriter = (atMs: number, value: number, count?: number) => void;

interface StoredMetric extends Omit<MetricId, "metricName"> {
  region: string;
  dimensionCount: number;
  observations: Observations;
}

/** `| 0` lets the engine keep minutes as small integers, which it need not allocate. */
const minuteOf = (atMs: number): number => Math.floor(atMs / MINUTE_MS) | 0;

/** Whether a stored metric is in this region and namespace, and has at least these dimensions. */
function isWithin(stored: StoredMetric, region: string, { namespace, dimensions }: MetricId): boolean {
  if (stored.region !== region || stored.namespace !== namespace) return false;
  for (const name in dimensions) if (stored.dimensions[name] !== dimensions[name]) return false;
  return true;
}

/** What CloudWatch holds, to the minute. */
export class MetricStore {
  /** Minutes from this one on are still on their way, and cannot be read yet. */
  arrivedBeforeMs = Infinity;
  /** How many minutes later than that a namespace's metrics arrive. */
  readonly extraDelayMinutes = new Map<string, number>();

  /** By their name, and then by their dimensions' values. */
  private readonly metrics = new Map<string, Map<string, StoredMetric[]>>();
  private size = 0;

  /** Minutes before this one have arrived in every namespace, and will not change. */
  get settledBeforeMs(): number {
    const delays = this.extraDelayMinutes;
    return this.arrivedBeforeMs - (delays.size > 0 ? Math.max(0, ...delays.values()) * MINUTE_MS : 0);
  }

  /** Minutes from this one on have arrived in no namespace. */
  get unarrivedFromMs(): number {
    const delays = this.extraDelayMinutes;
    return this.arrivedBeforeMs - (delays.size > 0 ? Math.min(0, ...delays.values()) * MINUTE_MS : 0);
  }

  add(region: string, metric: MetricId, atMs: number, value: number, count = 1): void {
    this.find(region, metric).add(minuteOf(atMs), value, count);
  }

  /** `add` for one metric, which it looks up only once. */
  writer(region: string, metric: MetricId): MetricWriter {
    const observations = this.find(region, metric);
    return (atMs, value, count = 1) => observations.add(minuteOf(atMs), value, count);
  }

  /** Forgets what a metric holds for one minute. */
  erase(region: string, metric: MetricId, atMs: number): void {
    this.find(region, metric).erase(minuteOf(atMs));
  }

  /** A function that reads one statistic of one metric. Throws if the statistic is unknown. */
  reader(region: string, metric: MetricId, stat: string): MetricReader {
    return this.readerOf(this.find(region, metric), metric.namespace, statistic(stat));
  }

  /** Like `reader`, over every metric of this name that has the dimensions in `schema` and the values in `metric`. */
  schemaReader(region: string, metric: MetricId, schema: readonly string[], stat: string): MetricReader {
    const fits = (stored: StoredMetric): boolean =>
      Object.keys(stored.dimensions).sort().join() === schema.toSorted().join() && isWithin(stored, region, metric);
    let [sources, known]: [Observations[], number] = [[], -1];
    const sourcesNow = (): Observations[] => {
      if (known === this.size) return sources;
      known = this.size;
      sources = [...(this.metrics.get(metric.metricName)?.values() ?? [])]
        .flat()
        .filter(fits)
        .map(({ observations }) => observations);
      return sources;
    };
    return this.readerOf(new MergedObservations(sourcesNow), metric.namespace, statistic(stat));
  }

  private readerOf(source: MetricSource, namespace: string, summarise: Statistic): MetricReader {
    const at: Points = (i, { startMs, periodSeconds }) => {
      const first = minuteOf(startMs + i * periodSeconds * 1000);
      if (first > source.lastMinute) return undefined;
      const delay = this.extraDelayMinutes.size > 0 ? (this.extraDelayMinutes.get(namespace) ?? 0) : 0;
      const until = Math.ceil(Math.min(first + periodSeconds / 60, this.arrivedBeforeMs / MINUTE_MS - delay)) | 0;
      return first < until ? source.summary(first, until, summarise) : undefined;
    };
    return { at, source };
  }

  private find(region: string, metric: MetricId): Observations {
    const { namespace, metricName, dimensions } = metric;
    const values = Object.values(dimensions);
    const key = values.length === 1 ? String(values[0]) : values.sort().join();
    const alike = this.metrics.get(metricName)?.get(key) ?? [];
    for (const one of alike) {
      if (one.dimensionCount === values.length && isWithin(one, region, metric)) return one.observations;
    }
    const observations = new Observations();
    this.size++;
    const named = this.metrics.get(metricName) ?? new Map();
    this.metrics.set(
      metricName,
      named.set(key, [...alike, { region, namespace, dimensions, dimensionCount: values.length, observations }]),
    );
    return observations;
  }
}
