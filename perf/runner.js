// One contestant in one contest: what it has answered so far, and whether it is still in.
import { Missing } from './contestants/missing.js';

export const turns = 5;
/** A call that outlasts a whole measurement gets fewer turns, and one that outlasts this many seconds gets one. */
const slowTurns = 3;
const verySlowSeconds = 3;
/** In batches. A contestant whose one call outlasts a turn gets two. */
const mostWarmUps = 12;

export class Runner {
  /** Seconds a call, for each turn. */
  samples = [];
  calls = 1;
  turns = turns;
  status = 'timed';

  constructor(name, remote) {
    this.name = name;
    this.remote = remote;
  }

  get running() {
    return this.status === 'timed';
  }

  drop(status, reason) {
    Object.assign(this, { status, reason });
  }

  /** Takes on the members of the reply. */
  async ask(command, details) {
    if (!this.running) return;
    try {
      Object.assign(this, await this.remote.ask({ command, contestant: this.name, ...details }));
    } catch (error) {
      this.drop(error instanceof Missing ? 'missing' : 'failed', error.message);
    }
  }

  async takeTurn() {
    await this.ask('time', { calls: this.calls });
    this.samples.push(this.seconds);
  }

  /** Finds how many calls fill a turn, and warms the contestant up until two full batches in a row are hardly faster. */
  async calibrate(turnSeconds) {
    let [best, steady] = [Infinity, 0];
    for (let filled = 0; filled < mostWarmUps && steady < 2;) {
      await this.ask('time', { calls: this.calls });
      const { running, seconds } = this;
      if (!running) return;
      if (seconds > turnSeconds * turns) {
        this.turns = seconds > verySlowSeconds && seconds > turnSeconds * turns * slowTurns ? 1 : slowTurns;
        if (this.turns === 1) this.samples.push(seconds);
        return;
      }
      if (seconds * this.calls >= turnSeconds / 2) {
        filled += seconds > turnSeconds ? mostWarmUps / 2 : 1;
        steady = seconds < 0.95 * best ? 0 : steady + 1;
        best = Math.min(best, seconds);
      }
      this.calls = Math.max(1, Math.min(this.calls * 20, Math.round(turnSeconds / seconds)));
    }
  }
}
