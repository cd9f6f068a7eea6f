import { type FloatType, epsilonOf } from '../../../core/dtype.ts';
import { ShapeError } from '../../../core/errors.ts';
import { checkChoice } from '../../../core/options.ts';
import { refuseSurplus } from '../../../core/surplus.ts';
import { tensor } from '../../../tensor/functions/making.ts';
import { evaluate } from '../../../tensor/functions/running.ts';
import { optionsArgument, wholeArgument } from '../../../tensor/operands/checks.ts';
import type { Tensor } from '../../../tensor/tensor.ts';
import type { Operator } from '../operands.ts';
import { type Estimate, Lanczos } from './lanczos.ts';
import { type EigenOptions, EigenProblem, eigenOptions } from './problem.ts';

/** How much each end of the spectrum wants a value. */
const merits = {
  largest: (value: number): number => value,
  smallest: (value: number): number => -value,
  largestMagnitude: Math.abs,
};

/** The options of `eigsh`. */
export interface EigshOptions extends EigenOptions {
  /** How many eigenvalues: by default 6, or all of a smaller matrix. */
  k?: number;
  /** Which end of the spectrum. `largest` by default. */
  which?: keyof typeof merits;
  /** The vectors that it holds, at least `k + 3`. More take fewer iterations. By default `2k + 20`, and at least 31. */
  basisSize?: number;
}

/** What `eigsh` gives. */
export interface EigshResult {
  /** The `k` eigenvalues, ascending. */
  values: Tensor<FloatType>;
  /** Their orthonormal eigenvectors, as the columns of a matrix. */
  vectors: Tensor<FloatType>;
  /** Whether the true ‖A v − λ v‖ is within `tolerance` times |λ| for each, or within the rounding of a product with `A`. */
  converged: boolean;
  /** The products with `A`. */
  iterations: number;
  /** The greatest true ‖A v − λ v‖ / |λ|. A value below the rounding of a product counts as that large. */
  residual: number;
}

/**
 * Some eigenvalues at one end of the spectrum of a symmetric `A`, with their vectors, by restarted Lanczos. `A` is
 * anything that `cg` takes. A repeated eigenvalue comes as often as it is repeated. If it does not converge, it
 * rejects with a `ConvergenceError`.
 */
export async function eigsh(A: Operator, options?: EigshOptions): Promise<EigshResult> {
  refuseSurplus('sparse.eigsh', arguments, 2);
  const operation = 'sparse.eigsh';
  const given = optionsArgument(operation, options, [...eigenOptions, 'k', 'which', 'basisSize']);
  const problem = new EigenProblem(operation, A, given, 10);
  const { space, dtype, monitor } = problem;
  const k = wholeArgument(operation, 'k', given.k ?? Math.min(6, space.size), 1);
  if (k > space.size)
    throw new ShapeError(`${operation}: k is ${k}, and the matrix has only ${space.size} eigenvalues`);
  const ends = Object.keys(merits) as (keyof typeof merits)[];
  const meritOf = merits[checkChoice(operation, 'which', given.which ?? 'largest', ends)];
  const basisSize = wholeArgument(operation, 'basisSize', given.basisSize ?? Math.max(2 * k + 20, 31), k + 3);
  const capacity = Math.min(basisSize, space.size);

  const lanczos = new Lanczos(problem, capacity, await problem.start());
  const allowance = ({ value }: Estimate): number =>
    Math.max(monitor.tolerance * Math.abs(value), epsilonOf(dtype) * lanczos.norm);
  /** The wanted pairs when they last converged. */
  let found: Estimate[] | undefined;
  let wanted: Estimate[];
  let finished = false;
  for (;;) {
    await lanczos.growTo(Math.min(capacity, Math.max(k, lanczos.length + monitor.remaining)));
    const estimates = lanczos.estimates().sort((a, b) => meritOf(b.value) - meritOf(a.value));
    wanted = estimates.slice(0, k);
    await monitor.report(Math.max(...wanted.map(({ error, value }) => error && error / Math.abs(value))));

    // A Krylov space holds one vector of each eigenspace. So once the pairs converge, the search starts again beside
    // them from a random vector, and it ends when the best that such a search finds is no better than they are.
    const settled = wanted.every((pair) => pair.error <= allowance(pair));
    const gains = (pair: Estimate, i: number): boolean =>
      !found ||
      meritOf(pair.value) - meritOf(found[i].value) > 4 * allowance(pair) + 8 * epsilonOf(dtype) * lanczos.norm;
    const improved = wanted.some(gains);
    const next = estimates[k];
    const isBehind = (): boolean =>
      next.error <= Math.max(allowance(next), (meritOf(wanted[k - 1].value) - meritOf(next.value)) / 100);
    finished = lanczos.length === space.size || (settled && !improved && next !== undefined && isBehind());
    if (finished || monitor.remaining <= 0) break;
    if (settled && improved) lanczos.restart((found = wanted), 'random');
    else lanczos.restart(estimates.slice(0, k + Math.max(1, Math.floor(0.4 * (capacity - k)))), 'residual');
  }

  wanted.sort((a, b) => a.value - b.value);
  const values = tensor(
    Float64Array.from(wanted, ({ value }) => value * problem.scale),
    { dtype },
  );
  const rows = lanczos.finish(wanted);
  const vectors = rows.T.clone() as Tensor<FloatType>;
  evaluate(vectors);

  // The estimates assume exact symmetry, and miss the rounding that restarts accumulate.
  const { iterations, tolerance } = monitor;
  const errors = await problem.residualNorms(
    rows,
    wanted.map(({ value }) => value),
  );
  rows.dispose();
  const rounding = (16 + Math.sqrt(iterations)) * epsilonOf(dtype) * lanczos.norm;
  const sizes = wanted.map(({ value }) => Math.abs(value));
  const converged = finished && errors.every((error, i) => error <= tolerance * sizes[i] + rounding);
  const residual = Math.max(...errors.map((error, i) => error && error / Math.max(sizes[i], rounding)));
  const advice = finished
    ? 'the matrix is not symmetric to this tolerance'
    : 'the search is unfinished: raise maxIterations or basisSize';
  return monitor.conclude({ values, vectors, converged, iterations, residual }, advice);
}
