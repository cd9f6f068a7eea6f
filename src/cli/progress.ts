// A progress bar on standard error, for a person at a terminal only.

const width = 24;
const millisecondsBetweenFrames = 100;

export class ProgressBar {
  private readonly shown = process.stderr.isTTY && process.env.TERM !== 'dumb';
  private drawnAt = -Infinity;

  update(fraction: number, text: string): void {
    const now = performance.now();
    if (!this.shown || now - this.drawnAt < millisecondsBetweenFrames) return;
    this.drawnAt = now;
    const done = Math.min(Math.max(fraction || 0, 0), 1);
    const bar = '#'.repeat(Math.round(done * width)).padEnd(width, '-');
    const line = `[${bar}] ${String(Math.floor(done * 100)).padStart(3)}% ${text}`;
    // A line that wrapped could not be drawn over.
    process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
  }

  clear(): void {
    if (this.drawnAt > -Infinity) process.stderr.write('\r\x1b[K');
    this.drawnAt = -Infinity;
  }
}
