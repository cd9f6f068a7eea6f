// The Moore-Penrose pseudo-inverse.
import { refuseSurplus } from '../core/surplus.ts';
import { zeros } from '../tensor/functions/making.ts';
import { optionsArgument } from '../tensor/operands/checks.ts';
import type { Floating, KindOf } from '../tensor/operands/types.ts';
import type { TensorPrimitive } from '../tensor/primitive.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Batch, batchOf, transposed } from './arguments.ts';
import { cutoffArgument, decompose, deliveredNow, roundingCutoff } from './decomposition.ts';
import { type Cutoff, denseInverse, invert } from './orthogonal/least-squares.ts';

/** The options of `pinv`. */
export interface PinvOptions {
  /** Singular values up to this part of the greatest count as 0. By default it is the longer side times the type's epsilon. */
  rcond?: number;
}

/** Golub and Pereyra's derivative, which holds where the rank is constant. */
const backward: TensorPrimitive['backward'] = ([a], [inverse], [given]) => {
  const [p, cotangent] = [transposed(inverse), transposed(given as Tensor)];
  const ofRange = cotangent.sub(a.matmul(inverse.matmul(cotangent))).matmul(inverse.matmul(p));
  const ofKernel = p.matmul(inverse.matmul(cotangent.sub(cotangent.matmul(inverse).matmul(a))));
  return [ofRange.add(ofKernel).sub(p.matmul((given as Tensor).matmul(p)))];
};

/** Lazy, with one leading axis. */
export function pseudoInverse(operation: string, batch: Batch, cutoff: Cutoff): Tensor {
  const { count, rows, columns, dtype } = batch;
  if (batch.matrices.size === 0) return zeros([count, columns, rows], { dtype });
  return decompose(
    {
      operation,
      variant: `inverse ${cutoff.rcond} ${cutoff.balanced}`,
      outputs: [{ shape: [columns, rows] }],
      compute([matrices], target) {
        const inverse = invert(matrices, cutoff, target);
        return { results: [denseInverse(inverse)], status: inverse.status };
      },
      backward,
    },
    batch,
  )[0];
}

/** The Moore-Penrose pseudo-inverse, from the SVD. To multiply a right side by it, `lstsq` is more accurate. */
export function pinv<T extends TensorLike>(a: T, options?: PinvOptions): Tensor<Floating<KindOf<T>>> {
  refuseSurplus('pinv', arguments, 2);
  const given = cutoffArgument('pinv', 'rcond', optionsArgument('pinv', options, ['rcond']).rcond);
  const batch = batchOf('pinv', a);
  const inverse = pseudoInverse('pinv', batch, { rcond: given ?? roundingCutoff(batch), balanced: false });
  return deliveredNow('pinv', batch, [inverse])[0] as Tensor<Floating<KindOf<T>>>;
}
