import { messageOf, Round } from './protocol';

/** However often it is asked, an agent starts no more rounds than this allows. */
const LEAST_GAP_MS = 1000;

export type AgedRound = Round & { readonly ageMs: number };

/** Runs one round at a time: at an interval, and sooner for a caller who wants a fresh one. */
export class Schedule {
  private last?: { readonly round: Round; readonly start: number };
  private lastStart = -Infinity;
  private running = false;
  private stopped = false;
  private timer?: NodeJS.Timeout;
  /** Each waiting caller, with the earliest start that it accepts. */
  private readonly waiting = new Map<() => void, number>();

  constructor(
    private readonly run: () => Promise<Round>,
    private readonly intervalMs: number,
  ) {
    this.plan();
  }

  public get latest(): AgedRound | undefined {
    return this.last && { ...this.last.round, ageMs: Math.floor(performance.now() - this.last.start) };
  }

  /** A round that began at most `maxAgeMs` before this call; after `waitMs`, the latest there is. */
  public async fresh(maxAgeMs: number, waitMs: number): Promise<AgedRound | undefined> {
    const since = performance.now() - maxAgeMs;
    if (this.last && this.last.start >= since) return this.latest;
    await new Promise<void>((resolve) => {
      const release = (): void => {
        clearTimeout(timer);
        this.waiting.delete(release);
        resolve();
      };
      const timer = setTimeout(release, waitMs);
      this.waiting.set(release, since);
      this.plan();
    });
    return this.latest;
  }

  public stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
    for (const release of this.waiting.keys()) release();
  }

  private plan(): void {
    if (this.running || this.stopped) return;
    // Agents that started together, or that the Job woke together, drift apart.
    const gap = this.waiting.size > 0 ? LEAST_GAP_MS : this.intervalMs * (0.8 + 0.2 * Math.random());
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.next(), Math.max(0, this.lastStart + gap - performance.now()));
  }

  private async next(): Promise<void> {
    const start = (this.lastStart = performance.now());
    this.running = true;
    try {
      this.last = { round: await this.run(), start };
      for (const [release, since] of this.waiting) if (start >= since) release();
    } catch (error) {
      console.error(`a round broke off: ${messageOf(error)}`);
    }
    this.running = false;
    this.plan();
  }
}
