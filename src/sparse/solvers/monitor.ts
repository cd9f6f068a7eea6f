// The host's side of an iteration: how often it looks, whom it tells, and when it is told to stop.
import { notConverged } from '../../core/convergence.ts';
import { type FloatType, isDouble } from '../../core/dtype.ts';
import { LinfuseError, describeValue } from '../../core/errors.ts';
import { checkSignal } from '../../core/options.ts';
import { nextTurn } from '../../core/platform.ts';
import { tensor } from '../../tensor/functions/making.ts';
import { finiteArgument, flagArgument, wholeArgument } from '../../tensor/operands/checks.ts';
import { activeTrace } from '../../tensor/operands/trace.ts';
import { type Space, readNumbers } from './space.ts';

/** What `onProgress` is told. */
export interface Progress {
  /** The iterations so far. */
  iterations: number;
  /** The method's own estimate of the relative residual. */
  residual: number;
}

/** The options of every iterative method. */
export interface IterationOptions {
  /** The relative residual at which to stop: by default 1e-8 in float64 and 1e-5 in float32. */
  tolerance?: number;
  /** By default ten times the number of rows, and at least 1000; for `eigsh` ten times that. */
  maxIterations?: number;
  /** Called whenever the host looks at the residual, which is every few iterations. A promise from it is awaited. */
  onProgress?: (progress: Progress) => unknown;
  /** Makes the call reject with the signal's reason. */
  signal?: AbortSignal;
  /** With `false`, a result that has not converged is returned. By default it comes in a `ConvergenceError`. */
  check?: boolean;
}

export const iterationOptions = ['tolerance', 'maxIterations', 'onProgress', 'signal', 'check'] as const;

const firstBatch = 4;
/** Milliseconds after which timers get their turn, so that one of them can abort. */
const pauseAfter = 25;

export class Monitor {
  readonly tolerance: number;
  readonly maxIterations: number;
  iterations = 0;
  private readonly operation: string;
  private readonly space: Space;
  private readonly onProgress: IterationOptions['onProgress'];
  private readonly signal: AbortSignal | undefined;
  private readonly check: boolean;
  private pausedAt = performance.now();
  private last: Progress = { iterations: 0, residual: 1 };
  /** The fall of the residual's logarithm in an iteration, between the last two looks. */
  private rate = 0;

  constructor(operation: string, options: IterationOptions, space: Space, dtype: FloatType, patience: number = 1) {
    const { tolerance = isDouble(dtype) ? 1e-8 : 1e-5, maxIterations, onProgress, signal } = options;
    const demand = (holds: boolean, name: keyof IterationOptions, what: string): void => {
      if (!holds) throw new LinfuseError(`${operation}: ${name} is ${what}, not ${describeValue(options[name])}`);
    };
    if (activeTrace)
      throw new LinfuseError(`${operation}: it reads values, and so cannot run inside ${activeTrace.operation}`);
    demand(finiteArgument(operation, 'tolerance', tolerance) >= 0, 'tolerance', 'a number from 0 up');
    demand(onProgress === undefined || typeof onProgress === 'function', 'onProgress', 'a function');
    checkSignal(operation, signal);
    this.tolerance = tolerance;
    this.maxIterations =
      maxIterations === Infinity
        ? Infinity
        : wholeArgument(operation, 'maxIterations', maxIterations ?? patience * Math.max(10 * space.size, 1000), 0);
    this.operation = operation;
    this.space = space;
    this.onProgress = onProgress;
    this.signal = signal;
    this.check = flagArgument(operation, 'check', options.check ?? true);
  }

  get remaining(): number {
    return this.maxIterations - this.iterations;
  }

  /**
   * The iterations to launch before the next look. A look stalls the device, and iterations past the end are wasted, so
   * batches double until the residual's trend puts the end within one. No clock has a say, so that runs repeat exactly.
   */
  nextBatch(): number {
    const { iterations, rate } = this;
    const longest = Math.min(256, Math.max(8, Math.floor(2 ** 26 / this.space.size)));
    const predicted = rate > 0 ? Math.log(this.last.residual / this.tolerance) / rate : Infinity;
    const wanted = Math.ceil(Math.max(predicted || 0, 2, iterations / 32));
    return Math.min(wanted, Math.max(firstBatch, iterations), longest, this.remaining);
  }

  /** Takes note of a look, after `iterations` has been brought up to date. */
  async report(residual: number): Promise<void> {
    const { iterations, last } = this;
    if (iterations > last.iterations) {
      this.rate = Math.log(last.residual / residual) / (iterations - last.iterations);
      this.last = { iterations, residual };
      await this.onProgress?.({ iterations, residual });
    }
    await this.pause();
  }

  /** Returns the result, or throws it in a `ConvergenceError`. */
  conclude<Result extends { converged: boolean; residual: number }>(result: Result, advice: string): Result {
    if (result.converged || !this.check) return result;
    const { operation, iterations, tolerance } = this;
    const measure = ['the relative residual', result.residual] as const;
    throw notConverged(operation, { iterations, measure, tolerance, advice }, result);
  }

  /** Throws if the user has aborted. Processes that share the vectors all stop together, or the others would hang. */
  async pause(): Promise<void> {
    const { signal, space } = this;
    if ((signal || this.onProgress) && performance.now() - this.pausedAt > pauseAfter) {
      await nextTurn();
      this.pausedAt = performance.now();
    }
    if (!signal) return;
    const { aborted } = signal;
    const [anywhere] = space.local
      ? [aborted]
      : await readNumbers(space.reduce([tensor(aborted, { dtype: 'int32' })], 'max'));
    if (!anywhere) return;
    signal.throwIfAborted();
    throw new LinfuseError(`${this.operation}: another process aborted it`);
  }
}
