import { type DType, type FloatType, epsilonOf } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { arange, eye, zeros } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { optionsArgument } from '../tensor/operands/checks.ts';
import type { Floating, KindOf, TensorLike } from '../tensor/operands/types.ts';
import { type TensorPrimitive, call, evaluateNow, overEntries } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { batchOf, transposed, unbatched } from './arguments.ts';
import { factorLu, orderOf } from './elimination/lu.ts';
import {
  type Caller,
  type CheckOptions,
  callerOf,
  delivered,
  derivativeOf,
  guarded,
  inLanes,
  refusing,
} from './failures.ts';
import { middleExponent, scaledDown } from './orthogonal/scaling.ts';
import { nonFinite } from './status.ts';
import { solveTriangular } from './triangular.ts';

/** `a = p @ l @ u`, where `least` is the shorter side of `a`. */
export interface Lu<D extends DType = DType> {
  /** A permutation matrix of `rows` by `rows`. It is stored only if it is read. */
  p: Tensor<D>;
  /** `rows` by `least`, lower triangular, with ones on the diagonal and no element larger than 1 in size. */
  l: Tensor<D>;
  /** `least` by `columns`, upper triangular. */
  u: Tensor<D>;
}

/**
 * LU with partial pivoting, of a matrix of any shape. A singular matrix has one too, with a 0 on the diagonal of `u`. NaN
 * or an infinity raises a `LinAlgError`.
 */
export function lu<A extends TensorLike>(a: A, options?: CheckOptions): Lu<Floating<KindOf<A>>>;
export function lu(a: TensorLike, options?: CheckOptions): Lu {
  refuseSurplus('lu', arguments, 2);
  const { matrices, leading, count, rows, columns, dtype } = batchOf('lu', a);
  const caller = callerOf('lu', leading, optionsArgument('lu', options, ['check']));
  const least = Math.min(rows, columns);
  const [lower, upper, swapped] = factorsOf(matrices, caller);
  const order = least > 0 ? swapped : arange(rows, { dtype: 'int32' }).broadcastTo([count, rows]);
  if (caller.check) evaluateNow('lu', [lower, upper, order]);
  const [l, u] = delivered(caller, [lower, upper]);
  return { p: unbatched(caller, permutationOf(order, dtype)), l, u };
}

/** `l`, `u` and the order of the rows. */
function factorsOf(matrices: Tensor, caller: Caller): Tensor[] {
  const [{ dtype }, [count, rows, columns]] = [matrices, matrices.shape];
  const least = Math.min(rows, columns);
  const primitive: TensorPrimitive = {
    name: 'lu',
    variant: JSON.stringify(caller),
    outputs: [
      { shape: [count, rows, least], dtype },
      { shape: [count, least, columns], dtype },
      { shape: [count, rows], dtype: 'int32' },
    ],
    work: matrices.size * least,
    refusesEmulation: true,
    body: {
      kind: 'tensors',
      expand: ([input], target) => {
        const { factors, pivots } = factorLu(transposed(input), target);
        const packed = transposed(factors.stored);
        const l = packed
          .slice(':', ':', { stop: least })
          .tril(-1)
          .add(eye(rows, { columns: least, dtype }));
        const u = packed.slice(':', { stop: least }).triu();
        return [...guarded(caller, { nonFinite: nonFinite(input) }, [l, u]), orderOf(pivots, rows)];
      },
    },
    batch: overEntries(([a], lanes) => factorsOf(a, inLanes(caller, lanes))),
    backward: (_, outputs, cotangents) => [cotangentOfInput(derivativeOf(caller), outputs, cotangents)],
  };
  return call(primitive, [matrices]);
}

function permutationOf(order: Tensor, dtype: DType): Tensor {
  return arange(order.shape[1], { dtype: 'int32' }).expandDims(1).eq(order.expandDims(1)).astype(dtype);
}

const lostPivot = (name: string): string =>
  `${name} has a pivot of 0, to rounding, which leaves its factors undetermined`;

/**
 * The factors are made square with ones on the diagonal. Then l⁻¹ · pᵀ · da · u⁻¹ splits into the parts of dl and du.
 * Only pivots with a row below them are divided by, so the last one of a square matrix may be 0.
 */
function cotangentOfInput(
  caller: Caller,
  [l, u, order]: readonly Tensor[],
  [ofL, ofU]: readonly (Tensor | undefined)[],
): Tensor {
  const [[count, rows, least], [, , columns], { dtype }] = [l.shape, u.shape, l];
  const grown = (matrices: Tensor, height: number, width: number): Tensor =>
    matrices.pad([
      [0, 0],
      [0, height - matrices.shape[1]],
      [0, width - matrices.shape[2]],
    ]);
  const squareL = grown(l, rows, rows).tril(-1).add(eye(rows, { dtype }));
  const corner = u.slice(':', ':', { stop: least });
  const divides = arange(least, { dtype: 'int32' }).lt(rows - 1);
  const terms = l.slice(':', { stop: least }).mul(transposed(corner)).abs().sum(2);
  const lost = divides.and(
    corner
      .diagonal(0, 1, 2)
      .abs()
      .le(terms.mul(least * epsilonOf(dtype as FloatType))),
  );

  // With `u` scaled, every product has the size of the result.
  const exponent = middleExponent(u);
  let middle: Tensor = zeros([count, rows, least], { dtype });
  if (ofL) middle = middle.add(transposed(squareL).matmul(scaledDown(ofL, exponent)));
  if (ofU) middle = middle.sub(grown(ofU.triu().matmul(transposed(scaledDown(u, exponent))), rows, least));
  const divisor = where(eye(least, { dtype: 'bool' }).and(divides.not()), 1, scaledDown(corner, exponent));
  const divided = grown(
    transposed(solveTriangular(divisor, transposed(middle.tril(-1)), { check: false })),
    rows,
    columns,
  );
  const sides = ofU ? divided.add(grown(ofU.triu(), rows, columns)) : divided;
  const unpermuted = solveTriangular(squareL, sides, { lower: true, transpose: true, check: false });
  return refusing(caller, lost.any(1), lostPivot, permutationOf(order, dtype).matmul(unpermuted));
}
