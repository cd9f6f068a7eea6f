// The Moore-Penrose pseudo-inverse.
import { refuseSurplus } from '../core/surplus.ts';
import { zeros } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { optionsArgument } from '../tensor/operands/checks.ts';
import type { Floating, KindOf } from '../tensor/operands/types.ts';
import type { TensorPrimitive } from '../tensor/primitive.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Batch, batchOf, transposed } from './arguments.ts';
import { cutoffsArgument, decompose, roundingCutoff } from './decomposition.ts';
import { type Caller, callerOf, delivered } from './failures.ts';
import { type Cutoff, denseInverse, invert } from './orthogonal/least-squares.ts';
import { middleExponent, scaledDown } from './orthogonal/scaling.ts';
import { throughTruncation } from './orthogonal/truncation.ts';

/** The options of `pinv`. */
export interface PinvOptions {
  /**
   * Singular values up to this part of the greatest count as 0. By default it is the type's epsilon times the longer
   * side, or times 16 more than the shorter side if that is less. A tensor gives one for each matrix.
   */
  rcond?: number | Tensor;
}

/**
 * Golub and Pereyra's derivative has a term for the turning of the range and one for the null space. Each is exactly 0
 * at full rank, where computing it would only magnify rounding.
 */
export function unlessFull(rank: Tensor, side: number, term: Tensor): Tensor {
  return where(rank.eq(side).expandDims([1, 2]), 0, term);
}

function backwardOf({ truncates }: Cutoff): TensorPrimitive['backward'] {
  return ([a], [inverse, rank], [given]) => {
    const [, rows, columns] = a.shape;
    const [p, cotangent] = [transposed(inverse), transposed(given as Tensor)];
    const outside = unlessFull(rank, rows, cotangent.sub(a.matmul(inverse.matmul(cotangent))));
    const free = unlessFull(rank, columns, cotangent.sub(cotangent.matmul(inverse).matmul(a)));
    // The square of the inverse may be out of range.
    const exponent = middleExponent(a);
    const ofRange = scaledDown(outside, exponent).matmul(scaledDown(inverse, exponent.neg()).matmul(p));
    const ofKept = ofRange.add(p.matmul(inverse.matmul(free))).sub(p.matmul((given as Tensor).matmul(p)));
    return [truncates ? throughTruncation(ofKept, a, inverse, rank) : ofKept];
  };
}

/** The lazy inverses and ranks, with one leading axis. */
export function pseudoInverse(caller: Caller, batch: Batch, { rcond, ...rest }: Cutoff): Tensor[] {
  const { count, rows, columns, dtype } = batch;
  if (batch.matrices.size === 0) return [zeros([count, columns, rows], { dtype }), zeros([count], { dtype: 'int32' })];
  // The plan keeps the body, so a tensor must reach it as an input.
  const cutoff = { ...rest, rcond: typeof rcond === 'number' ? rcond : 0 };
  return decompose(
    {
      caller,
      variant: `inverse ${JSON.stringify(cutoff)}`,
      outputs: [{ shape: [columns, rows] }, { shape: [], dtype: 'int32' }],
      compute([matrices, each], target) {
        const inverse = invert(matrices, { ...cutoff, rcond: each ?? cutoff.rcond }, target);
        return { results: [denseInverse(inverse), inverse.rank], status: inverse.status };
      },
      backward: backwardOf(cutoff),
    },
    batch,
    ...(typeof rcond === 'number' ? [] : [rcond]),
  );
}

/** The Moore-Penrose pseudo-inverse, from the SVD. To multiply a right side by it, `lstsq` is more accurate. */
export function pinv<T extends TensorLike>(a: T, options?: PinvOptions): Tensor<Floating<KindOf<T>>> {
  refuseSurplus('pinv', arguments, 2);
  const batch = batchOf('pinv', a);
  const given = cutoffsArgument('pinv', 'rcond', optionsArgument('pinv', options, ['rcond']).rcond, batch);
  const caller = callerOf('pinv', batch.leading, {});
  const cutoff = { rcond: given ?? roundingCutoff(batch), balanced: false, truncates: given !== undefined };
  const [inverse] = pseudoInverse(caller, batch, cutoff);
  return delivered(caller, [inverse])[0] as Tensor<Floating<KindOf<T>>>;
}
