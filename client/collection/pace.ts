/** The burst that a throttled read goes on with: enough that a late timer loses none of the rate. */
const THROTTLED_BURST_SECONDS = 0.1;

/** The first throttles only show that the burst is spent. From this one on, others are using the partition too. */
const THROTTLES_BEFORE_SLOWING = 3;
const SLOWING = 0.6;
const RECOVERY = 1.1;
const LONGEST_PAUSE_MS = 1000;

/** What a request was allowed to spend, and how many throttles had been met by then. */
export interface Booking {
  units: number;
  throttles: number;
}

/**
 * When one read may send its next request. All its ranges share a partition, so it keeps to that partition's read
 * units a second, as a token bucket that starts with one second's worth or with a smaller burst that is known.
 */
export class Pace {
  private rate: number;
  private units: number;
  private filledAtMs = performance.now();
  private throttles = 0;
  private stalledSinceMs?: number;
  private unitsBeforeThrottle = 0;

  constructor(
    private readonly unitsPerSecond: number,
    private readonly patienceMs: number,
    private burst: number = unitsPerSecond,
  ) {
    this.rate = unitsPerSecond;
    this.units = burst;
  }

  /** The burst that the partition turned out to allow, with a margin. Undefined if it throttled nothing. */
  get foundBurst(): number | undefined {
    if (this.throttles === 0) return undefined;
    return Math.min(this.unitsPerSecond, Math.max(this.burst, 0.8 * this.unitsBeforeThrottle));
  }

  /** How long a request of this many units has to wait. */
  waitMs(units: number): number {
    this.fill();
    return Math.max(0, (1000 * (this.charge(units) - this.units)) / this.rate);
  }

  book(units: number): Booking {
    this.units -= units;
    return { units, throttles: this.throttles };
  }

  answered(booking: Booking, usedUnits: number): void {
    this.stalledSinceMs = undefined;
    if (booking.throttles === 0) this.unitsBeforeThrottle += usedUnits;
    if (booking.throttles < this.throttles) return;
    this.fill();
    this.units = Math.min(this.burst, this.units + booking.units - usedUnits);
    this.rate = Math.min(this.unitsPerSecond, this.rate * RECOVERY);
  }

  /** False once throttles have gone on too long with no page between. Those of requests that went out together count once. */
  throttled(booking: Booking): boolean {
    this.fill();
    if (booking.throttles === this.throttles) {
      const slowest = Math.min(this.unitsPerSecond, (1000 * booking.units) / LONGEST_PAUSE_MS);
      if (++this.throttles >= THROTTLES_BEFORE_SLOWING) this.rate = Math.max(slowest, this.rate * SLOWING);
      this.burst = THROTTLED_BURST_SECONDS * this.unitsPerSecond;
      this.units = 0;
    }
    this.stalledSinceMs ??= this.filledAtMs;
    return this.filledAtMs - this.stalledSinceMs < this.patienceMs;
  }

  /** A request that is larger than the bucket goes when that is full. */
  private charge(units: number): number {
    return Math.min(units, this.burst);
  }

  private fill(): void {
    const nowMs = performance.now();
    this.units = Math.min(this.burst, this.units + (this.rate * (nowMs - this.filledAtMs)) / 1000);
    this.filledAtMs = nowMs;
  }
}
