const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

/**
 * How many requests one read may have in flight. All its ranges share a partition, which serves about 23 full pages
 * a second, so a throttle halves the width, and it grows back by one for each width's worth of clean replies.
 */
export class Pace {
  private room: number;
  private pauses = 0;
  private stalledSinceMs?: number;

  constructor(
    private readonly widest: number,
    private readonly patienceMs: number,
    private readonly random: () => number = Math.random,
  ) {
    this.room = widest;
  }

  get width(): number {
    return Math.floor(this.room);
  }

  /** A page came. If the SDK had to retry for it, that is the first sign of a throttle. */
  answered(wasRetried: boolean, inFlight: number): void {
    this.pauses = 0;
    this.stalledSinceMs = undefined;
    if (wasRetried) this.narrow(inFlight);
    else this.room = Math.min(this.widest, this.room + 1 / this.width);
  }

  /** A request was throttled past the SDK's retries. False once that has gone on too long with no page between. */
  throttled(inFlight: number, nowMs: number): boolean {
    this.narrow(inFlight);
    this.stalledSinceMs ??= nowMs;
    return nowMs - this.stalledSinceMs < this.patienceMs;
  }

  nextPauseMs(): number {
    return (Math.min(FIRST_PAUSE_MS * 2 ** this.pauses++, LONGEST_PAUSE_MS) * (1 + this.random())) / 2;
  }

  private narrow(inFlight: number): void {
    this.room = Math.max(1, Math.min(this.room, inFlight / 2));
  }
}
