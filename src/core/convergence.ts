// The wording that every iteration's failure shares.
import { ConvergenceError } from './errors.ts';

/** How far an iteration got. */
interface Shortfall {
  readonly iterations: number;
  /** The name of what the tolerance bounds, and the value that it reached. */
  readonly measure: readonly [name: string, value: number];
  readonly tolerance: number;
  readonly advice: string;
}

export function notConverged<Result>(
  operation: string,
  { iterations, measure: [name, value], tolerance, advice }: Shortfall,
  result: Result,
): ConvergenceError<Result> {
  const steps = `${iterations} iteration${iterations === 1 ? '' : 's'}`;
  return new ConvergenceError(
    `${operation}: no convergence in ${steps}: ${name} is ${value.toExponential(1)}, and the tolerance ` +
      `${tolerance.toExponential(1)}: ${advice}; { check: false } returns the result as it is`,
    result,
  );
}
