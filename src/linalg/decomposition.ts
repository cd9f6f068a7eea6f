// What the orthogonal decompositions share: each is one node that takes finite matrices, and runs at once.
import { type DType, epsilonOf } from '../core/dtype.ts';
import { LinfuseError } from '../core/errors.ts';
import type { Shape } from '../core/shape.ts';
import { where } from '../tensor/functions/ternary.ts';
import { finiteArgument } from '../tensor/operands/checks.ts';
import { type Target, type TensorPrimitive, call } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';
import type { Batch } from './arguments.ts';
import { delivered } from './failures.ts';
import { after, finiteCheck, statusCheck } from './status.ts';

interface Decomposition extends Pick<TensorPrimitive, 'backward'> {
  /** The function that the user called. */
  readonly operation: string;
  /** What tells this body from the operation's others. */
  readonly variant: string;
  /** For one matrix. The type is the matrix's unless it is given. */
  readonly outputs: readonly { readonly shape: Shape; readonly dtype?: DType }[];
  /** The matrices come first. `status`, if any, is 0 for each one whose iteration converged. */
  compute(inputs: Tensor[], target: Target): { results: Tensor[]; status?: Tensor };
}

/** Lazy results with one leading axis, for a batch that is not empty. */
export function decompose(decomposition: Decomposition, batch: Batch, ...others: Tensor[]): Tensor[] {
  const { operation, compute, backward } = decomposition;
  const { leading, count, rows, columns, dtype } = batch;
  // The plan keeps the body, which therefore must not hold the batch's tensor.
  const described = { leading, count, rows, columns, dtype };
  const expand = ([matrices, ...rest]: Tensor[], target: Target): Tensor[] => {
    const finite = finiteCheck(operation, { ...described, matrices });
    const { results, status } = compute([after(finite, matrices), ...rest], target);
    if (!status) return results;
    const describe = (_: number, name: (what: string) => string): string =>
      `the iteration did not converge for ${name('the matrix')}`;
    const converged = statusCheck(operation, described, status, describe, 'converged');
    return results.map((result) => after(converged, result));
  };
  const outputs = decomposition.outputs.map((output) => ({ dtype, ...output, shape: [count, ...output.shape] }));
  const variant = `${decomposition.variant} ${leading}`;
  const work = 8 * batch.matrices.size * Math.min(rows, columns);
  const body = { kind: 'tensors', expand } as const;
  return call({ name: operation, variant, outputs, work, body, backward }, [batch.matrices, ...others]);
}

/** Gives results the user's leading axes, and runs them, so that an error comes at the user's line. */
export function deliveredNow(
  operation: string,
  { leading }: Pick<Batch, 'leading'>,
  results: readonly Tensor[],
): Tensor[] {
  return delivered({ operation, leading, check: true }, results);
}

/** An optional bound below which singular values count as 0. */
export function cutoffArgument(operation: string, what: string, given: unknown): number | undefined {
  if (given === undefined) return undefined;
  const cutoff = finiteArgument(operation, what, given);
  if (cutoff < 0) throw new LinfuseError(`${operation}: ${what} is a number from 0 up, not ${cutoff}`);
  return cutoff;
}

/** The quotient, or 0 where the divisor is 0: a derivative's term for a direction that is not determined. */
export function quotientOrZero(dividend: Tensor, divisor: Tensor): Tensor {
  const vanishes = divisor.eq(0);
  return where(vanishes, 0, dividend.div(where(vanishes, 1, divisor)));
}

/** The sum of the terms that there are. */
export function sumOfTerms(...terms: (Tensor | undefined)[]): Tensor | undefined {
  return terms.reduce((sum, term) => (sum && term ? sum.add(term) : (sum ?? term)));
}

/** The part of the greatest singular value that rounding alone may leave in place of a 0, as NumPy counts it. */
export function roundingCutoff({ rows, columns, dtype }: Batch): number {
  return Math.max(rows, columns) * epsilonOf(dtype);
}
