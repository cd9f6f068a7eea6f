import { type FloatType, epsilonOf } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { eye } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { flagArgument, optionsArgument } from '../tensor/operands/checks.ts';
import { realNodes } from '../tensor/operands/operand.ts';
import type { Floating, KindOf, TensorLike } from '../tensor/operands/types.ts';
import { type TensorPrimitive, call, overEntries } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { transposed } from './arguments.ts';
import { factorCholesky } from './elimination/cholesky.ts';
import { type Caller, type CheckOptions, guarded, inLanes } from './failures.ts';
import { type SquareFunction, applySquare } from './square-functions.ts';
import { nonFinite } from './status.ts';
import { solveTriangular } from './triangular.ts';

/** The options of `cholesky`. */
export interface CholeskyOptions extends CheckOptions {
  /** Gives the upper triangular `u` with `a = u.T @ u`, from the upper triangle of `a`. */
  upper?: boolean;
}

/**
 * The lower triangular `l` with `a = l @ l.T`. Only the lower triangle of `a` is read. A matrix that is not positive
 * definite, NaN or an infinity raises a `LinAlgError`.
 */
export function cholesky<A extends TensorLike>(a: A, options?: CholeskyOptions): Tensor<Floating<KindOf<A>>>;
export function cholesky(a: TensorLike, options?: CholeskyOptions): Tensor {
  refuseSurplus('cholesky', arguments, 2);
  const [matrices] = realNodes('cholesky', [a]);
  const { upper = false, check } = optionsArgument('cholesky', options, ['check', 'upper']);
  const factor = flagArgument('cholesky', 'upper', upper) ? upperFactor : lowerFactor;
  return applySquare('cholesky', factor, matrices, { check })[0];
}

const lowerFactor: SquareFunction = {
  variant: 'lower',
  ranks: [2],
  cost: 1 / 3,
  compute: ({ matrices }, caller) => [lowerFactors(matrices, caller)],
};

const upperFactor: SquareFunction = {
  ...lowerFactor,
  variant: 'upper',
  compute: ({ matrices }, caller) => [transposed(lowerFactors(transposed(matrices), caller))],
};

function lowerFactors(matrices: Tensor, caller: Caller): Tensor {
  const [dtype, rows] = [matrices.dtype as FloatType, matrices.shape[1]];
  const primitive: TensorPrimitive = {
    name: 'cholesky',
    variant: JSON.stringify(caller),
    outputs: [{ shape: matrices.shape, dtype }],
    work: (matrices.size * rows) / 3,
    refusesEmulation: true,
    body: {
      kind: 'tensors',
      expand: ([input], target) => {
        const { columns, failed } = factorCholesky(input, target);
        // Rounding alone decides the sign of a pivot that is so small beside the element that it came from.
        const lost = columns.diagonal(0, 1, 2).le(
          input
            .diagonal(0, 1, 2)
            .sqrt()
            .mul(Math.sqrt(2 * epsilonOf(dtype))),
        );
        const failures = {
          nonFinite: nonFinite(input.tril()),
          pivots: [caller.check ? failed.or(lost) : failed, 'indefinite'],
        } as const;
        return guarded(caller, failures, [transposed(columns).tril()]);
      },
    },
    batch: overEntries(([a], lanes) => [lowerFactors(a, inLanes(caller, lanes))]),
    backward: (_, [l], [cotangent]) => [cotangentOfInput(l, cotangent as Tensor)],
  };
  return call(primitive, [matrices])[0];
}

/** The lower triangle, with half the diagonal. */
function lowerHalf(matrices: Tensor): Tensor {
  return where(eye(matrices.shape[1], { dtype: 'bool' }), matrices.mul(0.5), matrices.tril(-1));
}

/** From dl = l · lowerHalf(l⁻¹ · da · l⁻ᵀ). An element below the diagonal stands for its mirror image too. */
function cotangentOfInput(l: Tensor, cotangent: Tensor): Tensor {
  const divide = (b: Tensor): Tensor => solveTriangular(l, b, { lower: true, transpose: true, check: false });
  const full = divide(transposed(divide(lowerHalf(transposed(l).matmul(cotangent.tril())))));
  return lowerHalf(full.add(transposed(full)));
}
