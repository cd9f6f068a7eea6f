// Square systems and inverses, by LU.
import { refuseSurplus } from '../core/surplus.ts';
import { eye } from '../tensor/functions/making.ts';
import { optionsArgument } from '../tensor/operands/checks.ts';
import type { Common, Floating, KindOf, TensorLike } from '../tensor/operands/types.ts';
import { type TensorPrimitive, call } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { squareBatchOf, transposed } from './arguments.ts';
import { factorScaled, pivotsOf, scaledSides, substituteScaled } from './elimination/scaled-lu.ts';
import { substituteProbed } from './elimination/singularity.ts';
import { type Caller, type CheckOptions, callerOf, delivered, derivative, guarded } from './failures.ts';
import { solveEach } from './right-sides.ts';

/**
 * The `x` with `a @ x = b`, by LU with partial pivoting. `b` is a vector, or a matrix with a right side in each column,
 * and leading axes broadcast. A matrix that is singular to working precision, NaN or an infinity raises a `LinAlgError`.
 */
export function solve<A extends TensorLike, B extends TensorLike>(
  a: A,
  b: B,
  options?: CheckOptions,
): Tensor<Floating<Common<A, B>>>;
export function solve(a: TensorLike, b: TensorLike, options?: CheckOptions): Tensor {
  refuseSurplus('solve', arguments, 3);
  return solveEach('solve', a, b, optionsArgument('solve', options, ['check']), solutions);
}

/** The inverse. It raises a `LinAlgError` as `solve` does, which is faster and more accurate. */
export function inv<A extends TensorLike>(a: A, options?: CheckOptions): Tensor<Floating<KindOf<A>>>;
export function inv(a: TensorLike, options?: CheckOptions): Tensor {
  refuseSurplus('inv', arguments, 2);
  const { matrices, leading } = squareBatchOf('inv', a, 'use pinv');
  const caller = callerOf('inv', leading, optionsArgument('inv', options, ['check']));
  return delivered(caller, [transposed(inverseTransposed(matrices, caller))])[0];
}

export function inverseTransposed(matrices: Tensor, caller: Caller): Tensor {
  const identity = eye(matrices.shape[1], { dtype: matrices.dtype }).broadcastTo(matrices.shape);
  return solutions(matrices, identity, caller);
}

/** Each right side and each solution is a row. */
function solutions(matrices: Tensor, sides: Tensor, caller: Caller): Tensor {
  const rows = matrices.shape[1];
  const primitive: TensorPrimitive = {
    name: 'solve',
    variant: JSON.stringify(caller),
    outputs: [{ shape: sides.shape, dtype: sides.dtype }],
    work: (matrices.size / 1.5 + 2 * sides.size) * rows,
    refusesEmulation: true,
    body: {
      kind: 'tensors',
      expand: ([a, b], target) => {
        const lu = factorScaled(a, target);
        const { scaled, undo } = scaledSides(lu, b);
        const probed = caller.check ? substituteProbed(lu, scaled, target) : undefined;
        const x = probed?.solutions ?? substituteScaled(lu, scaled, target);
        const pivots = [pivotsOf(lu).eq(0), 'singular'] as const;
        return guarded(caller, { nonFinite: lu.nonFinite, pivots, reliability: probed }, [x.mul(undo)]);
      },
    },
    backward: ([a], [x], [cotangent], wanted) => {
      const ofSides = solutions(transposed(a), cotangent as Tensor, derivative);
      return [wanted[0] ? transposed(ofSides).matmul(x).neg() : undefined, ofSides];
    },
  };
  return call(primitive, [matrices, sides])[0];
}
