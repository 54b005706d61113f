/** The values of one period, of which the first `size` count. It is reused, since a long drill reads millions of periods. */
class Sample {
  readonly values: number[] = [];
  readonly counts: number[] = [];
  size = 0;

  add(value: number, count: number): void {
    this.values[this.size] = value;
    this.counts[this.size++] = count;
  }
}

export type Statistic = (sample: Sample) => number;

const MINUTES_PER_BLOCK = 256;
/** Two values, each followed by how often it was observed. Few minutes have more. */
const SLOTS_PER_MINUTE = 4;

/** What a metric holds, by the minute since the epoch. */
export interface MetricSource {
  /** It holds nothing after this minute. */
  readonly lastMinute: number;
  /** A statistic of all that it holds from one minute until another. Undefined if that is nothing. */
  summary(from: number, until: number, summarise: Statistic): number | undefined;
}

export class Observations implements MetricSource {
  lastMinute = -1;
  private readonly blocks = new Map<number, Float64Array>();
  private lastKey = 0;
  private lastBlock?: Float64Array;
  /** The further values of a minute, laid out as in a block. */
  private readonly overflow = new Map<number, number[]>();

  add(minute: number, value: number, count: number): void {
    if (count <= 0) return;
    if (minute > this.lastMinute) this.lastMinute = minute;
    const block = this.blockOf(minute) ?? this.addBlock(minute);
    for (let slot = slotOf(minute), end = slot + SLOTS_PER_MINUTE; slot < end; slot += 2) {
      const earlier = block[slot + 1] as number;
      if (earlier > 0 && block[slot] !== value) continue;
      block[slot] = value;
      block[slot + 1] = earlier + count;
      return;
    }
    const more = this.overflow.get(minute);
    if (!more) return void this.overflow.set(minute, [value, count]);
    let slot = 0;
    while (slot < more.length && more[slot] !== value) slot += 2;
    more[slot] = value;
    more[slot + 1] = (more[slot + 1] ?? 0) + count;
  }

  erase(minute: number): void {
    this.blockOf(minute)?.fill(0, slotOf(minute), slotOf(minute) + SLOTS_PER_MINUTE);
    this.overflow.delete(minute);
  }

  summary(from: number, until: number, summarise: Statistic): number | undefined {
    sample.size = 0;
    this.collect(from, until, sample);
    return sample.size > 0 ? summarise(sample) : undefined;
  }

  /** Adds to `sample` what is held from one minute until another. */
  collect(from: number, until: number, sample: Sample): void {
    for (let minute = from; minute < until && minute <= this.lastMinute; minute++) {
      const block = this.blockOf(minute);
      if (!block) continue;
      let slot = slotOf(minute);
      const end = slot + SLOTS_PER_MINUTE;
      for (; slot < end && block[slot + 1]; slot += 2) sample.add(block[slot] as number, block[slot + 1] as number);
      const more = slot === end && this.overflow.size > 0 ? this.overflow.get(minute) : undefined;
      for (let i = 0; more && i < more.length; i += 2) sample.add(more[i] as number, more[i + 1] as number);
    }
  }

  private blockOf(minute: number): Float64Array | undefined {
    const key = Math.floor(minute / MINUTES_PER_BLOCK);
    if (key !== this.lastKey || !this.lastBlock) {
      this.lastKey = key;
      this.lastBlock = this.blocks.get(key);
    }
    return this.lastBlock;
  }

  private addBlock(minute: number): Float64Array {
    const block = new Float64Array(MINUTES_PER_BLOCK * SLOTS_PER_MINUTE);
    this.blocks.set(Math.floor(minute / MINUTES_PER_BLOCK), block);
    return block;
  }
}

const slotOf = (minute: number): number => (minute & (MINUTES_PER_BLOCK - 1)) * SLOTS_PER_MINUTE;

const sample = new Sample();

/** Several metrics, read as one. */
export class MergedObservations implements MetricSource {
  constructor(private readonly parts: () => readonly Observations[]) {}

  get lastMinute(): number {
    return this.parts().reduce((last, { lastMinute }) => Math.max(last, lastMinute), -1);
  }

  summary(from: number, until: number, summarise: Statistic): number | undefined {
    sample.size = 0;
    for (const part of this.parts()) part.collect(from, until, sample);
    return sample.size > 0 ? summarise(sample) : undefined;
  }
}

function sum({ values, counts, size }: Sample): number {
  let total = 0;
  for (let i = 0; i < size; i++) total += (values[i] as number) * (counts[i] as number);
  return total;
}

function sampleCount({ counts, size }: Sample): number {
  let total = 0;
  for (let i = 0; i < size; i++) total += counts[i] as number;
  return total;
}

/** The highest value, or with a `sign` of -1 the lowest. */
function extreme({ values, size }: Sample, sign: 1 | -1): number {
  let most = -Infinity;
  for (let i = 0; i < size; i++) most = Math.max(most, sign * (values[i] as number));
  return sign * most;
}

/** The lowest value that at least this share of observations do not pass. A period has too few values to be worth sorting. */
function percentile(percent: number): Statistic {
  return (sample) => {
    const { values, counts, size } = sample;
    const rank = (sampleCount(sample) * percent) / 100;
    let lowest = Infinity;
    for (let i = 0; i < size; i++) {
      const value = values[i] as number;
      let reached = 0;
      for (let j = 0; j < size && value < lowest; j++)
        if ((values[j] as number) <= value) reached += counts[j] as number;
      if (value < lowest && reached >= rank * (1 - 1e-12)) lowest = value;
    }
    return lowest;
  };
}

const STATISTICS = new Map<string, Statistic>([
  ["Sum", sum],
  ["SampleCount", sampleCount],
  ["Average", (sample) => sum(sample) / sampleCount(sample)],
  ["Minimum", (sample) => extreme(sample, -1)],
  ["Maximum", (sample) => extreme(sample, 1)],
]);

export function statistic(name: string): Statistic {
  const known = STATISTICS.get(name);
  if (known) return known;
  if (/^p(100|\d\d?(\.\d+)?)$/.test(name)) return percentile(Number(name.slice(1)));
  throw new Error(`the statistic "${name}" is not modelled. Use ${[...STATISTICS.keys()].join(", ")} or a percentile`);
}
