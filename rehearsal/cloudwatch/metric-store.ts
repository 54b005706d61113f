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

export type MetricReader = (periods: Periods) => Series;
export type MetricWriter = (atMs: number, value: number, count?: number) => void;

/** `count` observations of one value. */
interface Sample {
  value: number;
  count: number;
}

/** One metric's samples, by the minute since the epoch. */
type Stream = Map<number, Sample[]>;

/** The metrics that share a name, by their dimensions. */
type Family = Map<string, { dimensions: MetricId["dimensions"]; stream: Stream }>;

type Statistic = (samples: Sample[]) => number;

const sum: Statistic = (samples) => samples.reduce((total, { value, count }) => total + value * count, 0);
const sampleCount: Statistic = (samples) => samples.reduce((total, { count }) => total + count, 0);

const STATISTICS = new Map<string, Statistic>([
  ["Sum", sum],
  ["SampleCount", sampleCount],
  ["Average", (samples) => sum(samples) / sampleCount(samples)],
  ["Minimum", (samples) => samples.reduce((least, { value }) => Math.min(least, value), Infinity)],
  ["Maximum", (samples) => samples.reduce((most, { value }) => Math.max(most, value), -Infinity)],
]);

function percentile(percent: number): Statistic {
  return (samples) => {
    let rank = (sampleCount(samples) * percent) / 100;
    let reached = 0;
    for (const { value, count } of samples.toSorted((a, b) => a.value - b.value)) {
      reached = value;
      rank -= count;
      if (rank <= 1e-9) break;
    }
    return reached;
  };
}

function statistic(name: string): Statistic {
  const known = /^p(100|\d\d?(\.\d+)?)$/.test(name) ? percentile(Number(name.slice(1))) : STATISTICS.get(name);
  if (known) return known;
  throw new Error(`the statistic "${name}" is not modelled. Use ${[...STATISTICS.keys()].join(", ")} or a percentile`);
}

/** What CloudWatch holds, to the minute. */
export class MetricStore {
  /** Minutes from this one on are still on their way, and cannot be read yet. */
  arrivedBeforeMs = Infinity;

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
      const samples = stream.get(minute) ?? [];
      const same = samples.find((sample) => sample.value === value);
      if (same) same.count += count;
      else if (samples.push({ value, count }) === 1) stream.set(minute, samples);
    };
  }

  /** Forgets what a metric holds for one minute. */
  erase(region: string, metric: MetricId, atMs: number): void {
    this.stream(region, metric).delete(Math.floor(atMs / MINUTE_MS));
  }

  /** A function that reads one statistic of one metric. Throws if the statistic is unknown. */
  reader(region: string, metric: MetricId, stat: string): MetricReader {
    const streams = [this.stream(region, metric)];
    const summarise = statistic(stat);
    return (periods) => this.read(streams, summarise, periods);
  }

  /** Like `reader`, over every metric of this name that has the dimensions in `schema` and the values in `metric`. */
  schemaReader(region: string, metric: MetricId, schema: readonly string[], stat: string): MetricReader {
    const family = this.family(region, metric);
    const summarise = statistic(stat);
    const fits = (dimensions: MetricId["dimensions"]): boolean =>
      Object.keys(dimensions).sort().join() === schema.toSorted().join() &&
      Object.entries(metric.dimensions).every(([name, value]) => dimensions[name] === value);
    return (periods) => {
      const streams = [...family.values()].filter(({ dimensions }) => fits(dimensions)).map(({ stream }) => stream);
      return this.read(streams, summarise, periods);
    };
  }

  private read(streams: Stream[], summarise: Statistic, { startMs, periodSeconds, count }: Periods): Series {
    const series: Series = [];
    const arrived = this.arrivedBeforeMs / MINUTE_MS;
    for (let first = startMs / MINUTE_MS; series.length < count; first += periodSeconds / 60) {
      const samples: Sample[] = [];
      for (let minute = first; minute < Math.min(first + periodSeconds / 60, arrived); minute++) {
        for (const stream of streams) {
          const more = stream.get(minute);
          if (more) samples.push(...more);
        }
      }
      series.push(samples.length > 0 ? summarise(samples) : undefined);
    }
    return series;
  }

  private family(region: string, { namespace, metricName }: MetricId): Family {
    const key = JSON.stringify([region, namespace, metricName]);
    const family = this.families.get(key) ?? new Map();
    this.families.set(key, family);
    return family;
  }

  private stream(region: string, metric: MetricId): Stream {
    const family = this.family(region, metric);
    const key = JSON.stringify(Object.entries(metric.dimensions).sort());
    const member = family.get(key) ?? { dimensions: metric.dimensions, stream: new Map() };
    family.set(key, member);
    return member.stream;
  }
}
