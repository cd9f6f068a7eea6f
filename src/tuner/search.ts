// Coordinate descent over one case's parameters, and the head-to-head that ends it.
import type { Device } from '../backends/device.ts';
import { messageOf } from '../core/errors.ts';
import type { ParametersOf } from '../database/row.ts';
import type { Plan } from '../scheduler/plan.ts';
import { objectionTo } from '../scheduler/templates/parameters.ts';
import { type Bench, signatureOf } from './bench.ts';
import type { Case, Parameters } from './case.ts';
import type { Clock } from './clock.ts';
import { type Move, movesOf } from './moves.ts';
import { type Rounds, overall, worstLoss } from './statistics.ts';

/** What one set of launches did on one workload. Candidates that launch the same share it. */
interface Trial {
  readonly plan: Plan;
  /** Its time over that of the row in use: infinite if it failed. */
  readonly ratio: number;
}

interface Candidate {
  readonly parameters: Parameters;
  /** One for each workload. */
  readonly trials: readonly Trial[];
}

/** A workload with the row in use, checked and timed. */
export interface Baseline {
  readonly bench: Bench;
  readonly plan: Plan;
  readonly milliseconds: number;
}

export interface Arena {
  readonly subject: Case;
  readonly device: Device;
  readonly clock: Clock;
  readonly deadline: number;
  /** Called after each candidate, with how many there were and the best one's gain. */
  onTrial(tried: number, speedup: number): void;
}

const finalRounds = { least: 3, planned: 5, most: 15 };
/** A step must gain this much, or the search would follow noise. */
const worthwhile = 0.99;

const scoreOf = ({ trials }: Candidate): number => overall(trials.map(({ ratio }) => ratio));

export class Search {
  readonly inUse: Candidate;
  readonly rejected: { parameters: Parameters; reason: string }[] = [];
  tried = 0;
  private readonly arena: Arena;
  private readonly baselines: readonly Baseline[];
  private readonly trials: Map<string, Trial>[];
  private readonly seen = new Set<string>();
  /** Those that ran right on every workload and lost badly on none, best first. */
  private readonly ranking: Candidate[];
  private best: Candidate;

  constructor(arena: Arena, parameters: Parameters, baselines: readonly Baseline[]) {
    this.arena = arena;
    this.baselines = baselines;
    this.inUse = { parameters, trials: baselines.map(({ plan }) => ({ plan, ratio: 1 })) };
    this.trials = this.inUse.trials.map((trial) => new Map([[signatureOf(trial.plan), trial]]));
    this.best = this.inUse;
    this.ranking = [];
  }

  /** Measures parameters on every workload, however they fare. Gives undefined if they fail or time runs out. */
  async measure(parameters: Parameters): Promise<Candidate | undefined> {
    const outcome = await this.attempt(parameters, false);
    return typeof outcome === 'string' ? undefined : outcome;
  }

  /** Tries the seeds, and then steps from the best until no step gains or time runs out. */
  async descend(seeds: readonly Parameters[]): Promise<void> {
    for (const seed of seeds) await this.attempt({ ...this.inUse.parameters, ...seed }, true);
    const moves = movesOf(this.arena.subject.template, this.arena.device.limits);
    const around = async (from: () => Candidate): Promise<void> => {
      for (const move of moves) if (!(await this.follow(move, 1, from()))) await this.follow(move, -1, from());
    };
    const explored = new Set<Candidate>();
    // When the best has no better neighbour, a close rival may.
    const next = (): Candidate | undefined =>
      [this.best, ...this.ranking.slice(0, 3)].find(
        (one) => !explored.has(one) && scoreOf(one) < scoreOf(this.best) * 1.05,
      );
    for (let centre = next(); centre && this.hasTime(); centre = next()) {
      const [start, holder] = [centre, this.best];
      explored.add(start);
      await around(() => (this.best === holder ? start : this.best));
    }
  }

  /** The best two that seemed to beat the row in use. */
  finalists(): Candidate[] {
    return this.ranking.filter((candidate) => scoreOf(candidate) < worthwhile).slice(0, 2);
  }

  /** Times all afresh, in rounds whose order rotates, since whatever won the search was also lucky in it. */
  async headToHead(contenders: readonly Candidate[]): Promise<Rounds[]> {
    const { clock, deadline } = this.arena;
    const times = contenders.map((): number[][] => []);
    for (let round = 0, cost = 0; round < finalRounds.most; round++) {
      const start = clock.now;
      if (round >= finalRounds.least && start + cost > deadline) break;
      for (const rounds of times) rounds.push([]);
      for (const [workload, { bench }] of this.baselines.entries()) {
        const timed = new Map<Trial, number>();
        for (let turn = 0; turn < contenders.length; turn++) {
          const i = (turn + round) % contenders.length;
          const trial = contenders[i].trials[workload];
          await clock.pause();
          timed.set(trial, timed.get(trial) ?? (await bench.time(trial.plan)));
          times[i][round].push(timed.get(trial) as number);
        }
      }
      cost = clock.now - start;
    }
    return times;
  }

  /** Whether one more workload can be tried, with time left for the head-to-head. */
  private hasTime(): boolean {
    const { clock, deadline } = this.arena;
    const round = this.baselines.reduce((sum, { bench, milliseconds }) => sum + bench.costOf(milliseconds), 0);
    return clock.now + clock.compileCost + round * (2 + 3 * finalRounds.planned) < deadline;
  }

  /** Steps on while that gains, and across steps that change no launch. Gives whether it gained. */
  private async follow(move: Move, direction: 1 | -1, from: Candidate): Promise<boolean> {
    const before = this.best;
    let { parameters } = from;
    for (let idle = 0; idle < 3;) {
      parameters = move(parameters, direction);
      const outcome = await this.attempt(parameters, true);
      if (outcome === 'same launches') idle++;
      else if (outcome !== this.best) break;
    }
    return this.best !== before;
  }

  private isValid(parameters: Parameters): boolean {
    const { subject, device } = this.arena;
    return (
      Object.values(parameters).every((value) => Number.isInteger(value) && value >= 0) &&
      !objectionTo(subject.template, parameters as ParametersOf<Case['template']>, subject.dtype, device.limits)
    );
  }

  /** In a `race`, a candidate is dropped as soon as it is unlikely to win, which saves compiling its other kernels. */
  private async attempt(parameters: Parameters, race: boolean): Promise<Candidate | 'same launches' | 'dropped'> {
    const key = JSON.stringify(Object.entries(parameters).sort());
    if (this.seen.has(key) || !this.isValid(parameters)) return 'dropped';
    this.seen.add(key);
    const trials: Trial[] = [];
    const known = this.trialCount();
    for (const workload of this.baselines.keys()) {
      await this.arena.clock.pause();
      const trial = this.hasTime() ? await this.trial(parameters, workload) : undefined;
      if (!trial || trial.ratio === Infinity) break;
      const hopeless = workload === 0 ? trial.ratio > this.best.trials[0].ratio * 1.06 : trial.ratio > worstLoss;
      if (race && hopeless) break;
      trials.push(trial);
    }
    const fresh = this.trialCount() > known;
    const candidate = trials.length === this.baselines.length ? { parameters, trials } : undefined;
    const twin = [this.inUse, ...this.ranking].find((other) => other.trials.every((trial, i) => trial === trials[i]));
    if (candidate && !twin && trials.every(({ ratio }) => ratio <= worstLoss)) {
      this.ranking.push(candidate);
      this.ranking.sort((a, b) => scoreOf(a) - scoreOf(b));
      if (scoreOf(candidate) < scoreOf(this.best) * worthwhile) this.best = candidate;
    }
    if (fresh) this.arena.onTrial(++this.tried, 1 / scoreOf(this.best));
    return race && twin ? 'same launches' : (candidate ?? 'dropped');
  }

  private trialCount(): number {
    return this.trials.reduce((count, known) => count + known.size, 0);
  }

  private async trial(parameters: Parameters, workload: number): Promise<Trial | undefined> {
    const { clock, subject } = this.arena;
    const { bench } = this.baselines[workload];
    const start = clock.now;
    try {
      const plan = bench.plan({ ...subject, parameters });
      const signature = signatureOf(plan);
      const known = this.trials[workload].get(signature);
      if (known) return known;
      this.trials[workload].set(signature, { plan, ratio: Infinity });
      await bench.check(plan);
      clock.noteCompile(clock.now - start);
      const trial = { plan, ratio: await this.ratioOf(plan, workload) };
      this.trials[workload].set(signature, trial);
      return trial;
    } catch (thrown) {
      this.rejected.push({ parameters, reason: messageOf(thrown) });
      return undefined;
    }
  }

  /** Takes turns with the best so far, so that both meet the same clocks and load. Noise only adds, so least times count. */
  private async ratioOf(plan: Plan, workload: number): Promise<number> {
    const { bench } = this.baselines[workload];
    const rival = this.best.trials[workload];
    let [own, other] = [Infinity, Infinity];
    // After each turn, a candidate that is this many times slower is given up.
    for (const hopeless of [2.5, 1.25, 1.05, 0]) {
      own = Math.min(own, await bench.time(plan));
      other = Math.min(other, await bench.time(rival.plan));
      if (own > other * hopeless || !this.hasTime()) break;
    }
    return (own / other) * rival.ratio;
  }
}
