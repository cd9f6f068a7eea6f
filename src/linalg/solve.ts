// Square systems and inverses, by LU.
import { refuseSurplus } from '../core/surplus.ts';
import { eye } from '../tensor/functions/making.ts';
import { optionsArgument } from '../tensor/operands/checks.ts';
import type { Common, Floating, KindOf, TensorLike } from '../tensor/operands/types.ts';
import { type TensorPrimitive, call } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { squareBatchOf, transposed } from './arguments.ts';
import { factorScaled, solveScaled, withoutZeroPivots, zeroPivots } from './elimination/scaled-lu.ts';
import { type Caller, type CheckOptions, callerOf, delivered, derivative, guarded } from './failures.ts';
import { solveEach } from './right-sides.ts';

/**
 * The `x` with `a @ x = b`, by LU with partial pivoting. `b` is a vector, or a matrix with a right side in each column,
 * and leading axes broadcast. A singular matrix, NaN or an infinity raises a `LinAlgError`.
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

/** The inverse. A singular matrix, NaN or an infinity raises a `LinAlgError`. `solve` is faster and more accurate. */
export function inv<A extends TensorLike>(a: A, options?: CheckOptions): Tensor<Floating<KindOf<A>>>;
export function inv(a: TensorLike, options?: CheckOptions): Tensor {
  refuseSurplus('inv', arguments, 2);
  const { matrices, leading } = squareBatchOf('inv', a, 'use pinv');
  const caller = callerOf('inv', leading, optionsArgument('inv', options, ['check']));
  return delivered(caller, [transposed(inverseTransposed(matrices, caller))])[0];
}

/** With `nudged`, a singular matrix gives way to one within rounding of it. */
export function inverseTransposed(matrices: Tensor, caller: Caller, nudged: boolean = false): Tensor {
  const identity = eye(matrices.shape[1], { dtype: matrices.dtype }).broadcastTo(matrices.shape);
  return solutions(matrices, identity, caller, nudged);
}

/** Each right side and each solution is a row. */
function solutions(matrices: Tensor, sides: Tensor, caller: Caller, nudged: boolean = false): Tensor {
  const rows = matrices.shape[1];
  const primitive: TensorPrimitive = {
    name: 'solve',
    variant: JSON.stringify([caller, nudged]),
    outputs: [{ shape: sides.shape, dtype: sides.dtype }],
    work: (matrices.size / 1.5 + 2 * sides.size) * rows,
    body: {
      kind: 'tensors',
      expand: ([a, b], target) => {
        const exact = factorScaled(a, target);
        const lu = nudged ? withoutZeroPivots(exact) : exact;
        return guarded(caller, { nonFinite: lu.nonFinite, pivots: [zeroPivots(lu), 'singular'] }, [
          solveScaled(lu, b, target),
        ]);
      },
    },
    backward: ([a], [x], [cotangent], wanted) => {
      const ofSides = solutions(transposed(a), cotangent as Tensor, derivative, nudged);
      return [wanted[0] ? transposed(ofSides).matmul(x).neg() : undefined, ofSides];
    },
  };
  return call(primitive, [matrices, sides])[0];
}
