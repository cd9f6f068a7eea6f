import { nextTurn } from '../core/platform.ts';

/** The time of one call of `tune`: what is left of it, what steps cost, and the pauses in which it can be aborted. */
export class Clock {
  private readonly start = performance.now();
  private readonly signal: AbortSignal | undefined;
  private pausedAt = this.start;
  private recentCompiles: number[] = [];

  constructor(signal?: AbortSignal) {
    this.signal = signal;
  }

  /** Milliseconds since the start. */
  get now(): number {
    return performance.now() - this.start;
  }

  /** What compiling and checking a plan has lately taken. */
  get compileCost(): number {
    return this.recentCompiles.reduce((sum, each) => sum + each, 0) / Math.max(1, this.recentCompiles.length);
  }

  noteCompile(milliseconds: number): void {
    this.recentCompiles = [...this.recentCompiles.slice(-4), milliseconds];
  }

  /** Lets the event loop turn, if it has waited a while. */
  async pause(): Promise<void> {
    if (performance.now() - this.pausedAt > 25) {
      await nextTurn();
      this.pausedAt = performance.now();
    }
    this.signal?.throwIfAborted();
  }
}
