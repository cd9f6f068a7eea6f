// What the orthogonal decompositions share: each is one node that takes finite matrices, and runs at once.
import { type DType, epsilonOf } from '../core/dtype.ts';
import { ConvergenceError, LinfuseError } from '../core/errors.ts';
import type { Shape } from '../core/shape.ts';
import { where } from '../tensor/functions/ternary.ts';
import { detached } from '../expr/tape.ts';
import { broadcast, reshape } from '../expr/views.ts';
import { nodeOf } from '../tensor/operands/handle.ts';
import { finiteArgument } from '../tensor/operands/checks.ts';
import { type Target, type TensorPrimitive, call, overEntries } from '../tensor/primitive.ts';
import { Tensor } from '../tensor/tensor.ts';
import { type Batch, batchOf } from './arguments.ts';
import { type Caller, guarded, inLanes } from './failures.ts';
import { after, finiteCheck, nonFinite, statusCheck } from './status.ts';

interface Decomposition extends Pick<TensorPrimitive, 'backward'> {
  readonly caller: Caller;
  /** What tells this body from the operation's others. */
  readonly variant: string;
  /** For one matrix. The type is the matrix's unless it is given. */
  readonly outputs: readonly { readonly shape: Shape; readonly dtype?: DType }[];
  /** The matrices come first. `status`, if any, is 0 for each one whose iteration converged. */
  compute(inputs: Tensor[], target: Target): { results: Tensor[]; status?: Tensor };
}

/** Lazy results with one leading axis, for a batch that is not empty. */
export function decompose(decomposition: Decomposition, batch: Batch, ...others: Tensor[]): Tensor[] {
  const { caller, compute, backward } = decomposition;
  const { operation, leading, check } = caller;
  const { count, rows, columns, dtype } = batch;
  const expand = ([matrices, ...rest]: Tensor[], target: Target): Tensor[] => {
    if (!check) {
      const bad = nonFinite(matrices);
      const { results, status } = compute([where(bad.reshape([count, 1, 1]), 0, matrices), ...rest], target);
      return guarded(caller, { nonFinite: status ? bad.or(status.ne(0)) : bad }, results);
    }
    // The plan keeps this body, which therefore must not hold the batch's tensor.
    const finite = finiteCheck(operation, { leading, count, rows, columns, dtype, matrices });
    const { results, status } = compute([after(finite, matrices), ...rest], target);
    if (!status) return results;
    const describe = (left: number, name: (what: string) => string): string =>
      `no convergence for ${name('the matrix')}: the iteration stopped with ${left} of its values unfinished`;
    const converged = statusCheck(operation, caller, status, describe, 'converged', ConvergenceError);
    return results.map((result) => after(converged, result));
  };
  const outputs = decomposition.outputs.map((output) => ({ dtype, ...output, shape: [count, ...output.shape] }));
  const variant = `${decomposition.variant} ${leading} ${check}`;
  const work = 8 * batch.matrices.size * Math.min(rows, columns);
  const body = { kind: 'tensors', expand } as const;
  const again = overEntries(([all, ...rest], lanes) =>
    decompose({ ...decomposition, caller: inLanes(caller, lanes) }, batchOf(operation, all), ...rest),
  );
  return call({ name: operation, variant, outputs, work, body, backward, batch: again, refusesEmulation: true }, [
    batch.matrices,
    ...others,
  ]);
}

/** An optional bound below which singular values count as 0. */
export function cutoffArgument(operation: string, what: string, given: unknown): number | undefined {
  if (given === undefined) return undefined;
  const cutoff = finiteArgument(operation, what, given);
  if (cutoff < 0) throw new LinfuseError(`${operation}: ${what} is a number from 0 up, not ${cutoff}`);
  return cutoff;
}

/** The same, or a tensor with one for each matrix of a batch, as a column. */
export function cutoffsArgument(
  operation: string,
  what: string,
  given: unknown,
  batch: Batch,
): number | Tensor | undefined {
  if (!(given instanceof Tensor)) return cutoffArgument(operation, what, given);
  const cutoffs = broadcast(operation, detached(nodeOf(operation, given.astype(batch.dtype))), batch.leading);
  return new Tensor(reshape(cutoffs, [batch.count, 1]));
}

/** The sum of the terms that there are. */
export function sumOfTerms(...terms: (Tensor | undefined)[]): Tensor | undefined {
  return terms.reduce((sum, term) => (sum && term ? sum.add(term) : (sum ?? term)));
}

/**
 * The part of the greatest singular value that rounding alone may leave in place of a 0. It is NumPy's for a matrix that
 * is nearly square, but more rows do not raise it: they would bury the small values of a long table.
 */
export function roundingCutoff({ rows, columns, dtype }: Pick<Batch, 'rows' | 'columns' | 'dtype'>): number {
  return Math.min(Math.max(rows, columns), Math.min(rows, columns) + 16) * epsilonOf(dtype);
}
