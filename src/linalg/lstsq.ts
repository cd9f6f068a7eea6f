// Linear least squares.
import type { DType } from '../core/dtype.ts';
import { ShapeError } from '../core/errors.ts';
import { broadcastShapes, formatShape, sizeOf } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { zeros } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { optionsArgument } from '../tensor/operands/checks.ts';
import { type Overloading, overloaded } from '../tensor/operands/overloads.ts';
import type { Common, Floating } from '../tensor/operands/types.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Batch, batchOf, floatOperands, transposed } from './arguments.ts';
import { cutoffArgument, decompose, roundingCutoff } from './decomposition.ts';
import { callerOf, delivered } from './failures.ts';
import { type Cutoff, invert, solveLeastSquares } from './orthogonal/least-squares.ts';
import { middleExponent, scaledDown } from './orthogonal/scaling.ts';
import { throughTruncation } from './orthogonal/truncation.ts';
import { pseudoInverse, unlessFull } from './pinv.ts';
import { after, finiteCheck } from './status.ts';

/** The options of `lstsq`. */
export interface LstsqOptions {
  /**
   * Singular values of the matrix as it stands count as 0 up to this part of the greatest. By default only what
   * rounding explains is dropped, after the columns have been brought to one size, so their units do not matter.
   */
  rcond?: number;
}

/** What `lstsq` finds. */
export interface LstsqResult<D extends DType = DType> {
  /** The solution, and the shortest one where there are many. */
  x: Tensor<D>;
  /** The sum of the squares of `b - a @ x`, for each right side. */
  residuals: Tensor<D>;
  /** The rank of each matrix. */
  rank: Tensor<'int32'>;
}

/** Lazy solutions and ranks, for right sides `[count, rows, sides]`. */
function solutionsOf(batch: Batch, sides: Tensor, cutoff: Cutoff): Tensor[] {
  const { count, rows, columns, dtype } = batch;
  const caller = callerOf('lstsq', batch.leading, {});
  const shape = [columns, sides.shape[2]];
  if (batch.matrices.size === 0) return [zeros([count, ...shape], { dtype }), zeros([count], { dtype: 'int32' })];
  return decompose(
    {
      caller,
      variant: `solve ${JSON.stringify(cutoff)}`,
      outputs: [{ shape }, { shape: [], dtype: 'int32' }],
      compute([a, b], target) {
        const inverse = invert(a, cutoff, target);
        return { results: [solveLeastSquares(inverse, b), inverse.rank], status: inverse.status };
      },
      backward([a, b], [x], [ofX]) {
        if (!ofX) return [undefined, undefined];
        const [inverse, rank] = pseudoInverse(caller, batchOf('lstsq', a), cutoff);
        const ofB = transposed(inverse).matmul(ofX);
        // The square of the inverse may be out of range.
        const exponent = middleExponent(a);
        const misfit = scaledDown(b.sub(a.matmul(x)), exponent);
        const free = scaledDown(ofX.sub(transposed(a).matmul(ofB)), exponent);
        const ofRange = misfit.matmul(transposed(inverse.matmul(scaledDown(ofB, exponent.neg()))));
        const ofKernel = transposed(inverse).matmul(scaledDown(x, exponent.neg())).matmul(transposed(free));
        const ofKept = unlessFull(rank, rows, ofRange)
          .add(unlessFull(rank, columns, ofKernel))
          .sub(ofB.matmul(transposed(x)));
        return [cutoff.truncates ? throughTruncation(ofKept, a, inverse, rank) : ofKept, ofB];
      },
    },
    batch,
    sides,
  );
}

function checkSides(a: Tensor, b: Tensor): void {
  if (b.ndim === 0) throw new ShapeError('lstsq: the right side is a vector or a matrix, not a number');
  const [rows, given] = [a.shape.at(-2), b.shape.at(b.ndim === 1 ? 0 : -2)];
  if (rows === given) return;
  const hint = a.ndim > 2 && b.shape.at(-1) === rows ? ': for a stack of vectors, pass b.expandDims(-1)' : '';
  const shapes = `${formatShape(a.shape)} and ${formatShape(b.shape)}`;
  throw new ShapeError(`lstsq: ${shapes} do not fit: ${rows} rows against ${given}${hint}`);
}

/**
 * The shortest `x` that minimises the norm of `b - a @ x`, for a matrix of any shape and rank. `b` is a vector, or a
 * matrix with a right side in each column, and leading axes broadcast.
 */
export function lstsq<A extends TensorLike, B extends TensorLike>(
  a: A,
  b: B,
  options?: LstsqOptions,
): LstsqResult<Floating<Common<A, B>>>;
/** As for tensors, by TSQR, for a matrix whose rows are sharded. Every rank gets the whole result. */
export function lstsq(a: Overloading, b: Overloading | TensorLike, options?: LstsqOptions): LstsqResult;
export function lstsq(a: unknown, b: unknown, options?: LstsqOptions): LstsqResult {
  refuseSurplus('lstsq', arguments, 3);
  return overloaded('lstsq', a, b, options) ?? leastSquaresOf(a, b, options);
}

/** `height` is that of the matrix of which `givenA` is the triangle, whose rounding the default cutoff must allow for. */
export function leastSquaresOf(givenA: unknown, givenB: unknown, options?: LstsqOptions, height?: number): LstsqResult {
  const rcond = cutoffArgument('lstsq', 'rcond', optionsArgument('lstsq', options, ['rcond']).rcond);
  const [a, b] = floatOperands('lstsq', givenA, givenB);
  const own = batchOf('lstsq', a);
  checkSides(a, b);
  const right = batchOf('lstsq', b.ndim === 1 ? b.expandDims(1) : b);
  const leading = broadcastShapes('lstsq', own.leading, right.leading);
  const [count, { rows, columns }, width] = [sizeOf(leading), own, right.columns];
  const sides = after(finiteCheck('lstsq', right, 'the right side'), right.matrices)
    .reshape([...right.leading, rows, width])
    .broadcastTo([...leading, rows, width])
    .reshape([count, rows, width]);

  // One matrix is factored once, with the right sides of the whole batch.
  const shared = own.count === 1;
  const batch = shared ? own : batchOf('lstsq', a.broadcastTo([...leading, rows, columns]));
  const joined = shared ? sides.transpose([1, 0, 2]).reshape([1, rows, count * width]) : sides;
  const cutoff = {
    rcond: rcond ?? roundingCutoff({ ...own, rows: height ?? rows }),
    balanced: rcond === undefined,
    truncates: rcond !== undefined,
  };
  const [found, ranks] = solutionsOf(batch, joined, cutoff);
  const solutions = shared ? found.reshape([columns, count, width]).transpose([1, 0, 2]) : found;

  // With full row rank every equation holds, and the squares of mere rounding errors might overflow.
  const misfit = where(ranks.eq(rows).reshape([batch.count, 1, 1]), 0, sides.sub(batch.matrices.matmul(solutions)));
  const results = [solutions, misfit.square().sum(1)].map((result) => (b.ndim === 1 ? result.squeeze(-1) : result));
  const [x, residuals, rank] = delivered(callerOf('lstsq', leading, {}), [...results, ranks.broadcastTo([count])]);
  return { x, residuals, rank: rank as Tensor<'int32'> };
}
