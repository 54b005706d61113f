export const MINUTE_MS = 60_000;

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

export interface MetricReader {
  (periods: Periods): Series;
  /** Whether the metric holds nothing from this time on. */
  isEmptySince(atMs: number): boolean;
}

export type MetricWriter = (atMs: number, value: number, count?: number) => void;

/** What one metric holds for one minute. */
interface Observations {
  sum: number;
  count: number;
  /** Each value, followed by how often it was observed. */
  values: number[];
}

interface Stream {
  dimensions: MetricId["dimensions"];
  /** By the minute since the epoch. */
  minutes: Map<number, Observations>;
  lastMinute: number;
}

/** The metrics that share a name, by their dimensions. */
type Family = Map<string, Stream>;

type Statistic = (observations: Observations) => number;

function percentile(percent: number): Statistic {
  return ({ count, values }) => {
    let rank = (count * percent) / 100;
    let reached = -Infinity;
    // A minute holds few distinct values, so each round finds the next one without sorting.
    for (;;) {
      let next = Infinity;
      for (let i = 0; i < values.length; i += 2)
        if ((values[i] as number) > reached) next = Math.min(next, values[i] as number);
      if (next === Infinity) break;
      reached = next;
      for (let i = 0; i < values.length; i += 2) if (values[i] === reached) rank -= values[i + 1] as number;
      if (rank <= 1e-9) break;
    }
    return reached;
  };
}

const STATISTICS = new Map<string, Statistic>([
  ["Sum", ({ sum }) => sum],
  ["SampleCount", ({ count }) => count],
  ["Average", ({ sum, count }) => sum / count],
  ["Minimum", percentile(0)],
  [
    "Maximum",
    ({ values }) => values.reduce((most, value, i) => (i % 2 === 0 ? Math.max(most, value) : most), -Infinity),
  ],
]);

function statistic(name: string): Statistic {
  const known = STATISTICS.get(name);
  if (known) return known;
  if (/^p(100|\d\d?(\.\d+)?)$/.test(name)) return percentile(Number(name.slice(1)));
  throw new Error(`the statistic "${name}" is not modelled. Use ${[...STATISTICS.keys()].join(", ")} or a percentile`);
}

function observe(into: Observations, value: number, count: number): void {
  const { values } = into;
  into.sum += value * count;
  into.count += count;
  let i = 0;
  while (i < values.length && values[i] !== value) i += 2;
  values[i] = value;
  values[i + 1] = (values[i + 1] ?? 0) + count;
}

/** All that some streams hold from one minute until another. */
function observationsIn(streams: readonly Stream[], from: number, until: number): Observations | undefined {
  let first: Observations | undefined;
  let all: Observations | undefined;
  for (const { minutes, lastMinute } of streams) {
    for (let minute = from; minute < until && minute <= lastMinute; minute++) {
      const more = minutes.get(minute);
      if (!more) continue;
      if (!first) {
        first = more;
        continue;
      }
      all ??= { ...first, values: [...first.values] };
      for (let i = 0; i < more.values.length; i += 2)
        observe(all, more.values[i] as number, more.values[i + 1] as number);
    }
  }
  return all ?? first;
}

/** What CloudWatch holds, to the minute. */
export class MetricStore {
  /** Minutes from this one on are still on their way, and cannot be read yet. */
  arrivedBeforeMs = Infinity;
  /** How many minutes later than that a namespace's metrics arrive. */
  extraDelayMinutes: Record<string, number> = {};

  private readonly families = new Map<string, Family>();

  add(region: string, metric: MetricId, atMs: number, value: number, count = 1): void {
    this.writer(region, metric)(atMs, value, count);
  }

  /** `add` for one metric, which it looks up only once. */
  writer(region: string, metric: MetricId): MetricWriter {
    const stream = this.stream(region, metric);
    return (atMs, value, count = 1) => {
      if (count <= 0) return;
      const minute = Math.floor(atMs / MINUTE_MS);
      const held = stream.minutes.get(minute);
      if (held) observe(held, value, count);
      else stream.minutes.set(minute, { sum: value * count, count, values: [value, count] });
      stream.lastMinute = Math.max(stream.lastMinute, minute);
    };
  }

  /** Forgets what a metric holds for one minute. */
  erase(region: string, metric: MetricId, atMs: number): void {
    this.stream(region, metric).minutes.delete(Math.floor(atMs / MINUTE_MS));
  }

  /** A function that reads one statistic of one metric. Throws if the statistic is unknown. */
  reader(region: string, metric: MetricId, stat: string): MetricReader {
    const streams = [this.stream(region, metric)];
    return this.readerOf(() => streams, metric.namespace, statistic(stat));
  }

  /** Like `reader`, over every metric of this name that has the dimensions in `schema` and the values in `metric`. */
  schemaReader(region: string, metric: MetricId, schema: readonly string[], stat: string): MetricReader {
    const family = this.family(region, metric);
    const fits = (dimensions: MetricId["dimensions"]): boolean =>
      Object.keys(dimensions).sort().join() === schema.toSorted().join() &&
      Object.entries(metric.dimensions).every(([name, value]) => dimensions[name] === value);
    const streams = (): Stream[] => [...family.values()].filter(({ dimensions }) => fits(dimensions));
    return this.readerOf(streams, metric.namespace, statistic(stat));
  }

  private readerOf(streamsNow: () => Stream[], namespace: string, summarise: Statistic): MetricReader {
    const read = ({ startMs, periodSeconds, count }: Periods): Series => {
      const streams = streamsNow();
      const arrived = this.arrivedBeforeMs / MINUTE_MS - (this.extraDelayMinutes[namespace] ?? 0);
      const width = periodSeconds / 60;
      const series: Series = [];
      for (let first = startMs / MINUTE_MS; series.length < count; first += width) {
        const observations = observationsIn(streams, first, Math.min(first + width, arrived));
        series.push(observations && summarise(observations));
      }
      return series;
    };
    read.isEmptySince = (atMs: number): boolean =>
      streamsNow().every(({ lastMinute }) => lastMinute < atMs / MINUTE_MS);
    return read;
  }

  private family(region: string, { namespace, metricName }: MetricId): Family {
    const key = `${region}\n${namespace}\n${metricName}`;
    const family = this.families.get(key) ?? new Map();
    this.families.set(key, family);
    return family;
  }

  private stream(region: string, metric: MetricId): Stream {
    const family = this.family(region, metric);
    const { dimensions } = metric;
    const key = Object.keys(dimensions)
      .sort()
      .reduce((text, name) => `${text}${name}\n${dimensions[name]}\n`, "");
    const stream = family.get(key) ?? { dimensions, minutes: new Map(), lastMinute: -Infinity };
    family.set(key, stream);
    return stream;
  }
}
