// The matrix of cofactors, which is the gradient of the determinant, and its own derivatives. Nothing here divides by a
// pivot of 0 or subtracts terms that grow with the condition number, so a singular matrix is like any other.
import { arange, eye } from '../../tensor/functions/making.ts';
import { where } from '../../tensor/functions/ternary.ts';
import { type Target, type TensorPrimitive, call, overEntries } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { scaledUp } from '../orthogonal/scaling.ts';
import { byColumns } from './blocks.ts';
import { determinantOf } from './determinant.ts';
import { factorScaled, pivotsOf, substituteScaled } from './scaled-lu.ts';
import { substitute } from './substitution.ts';

/** The cofactors of `[count, n, n]`, differentiated once along each of the directions. */
export function cofactors(matrices: Tensor, directions: readonly Tensor[] = []): Tensor {
  const { shape, dtype, size } = matrices;
  const primitive: TensorPrimitive = {
    name: 'cofactors',
    variant: String(directions.length),
    outputs: [{ shape, dtype }],
    work: 4 * size * shape[1] ** (1 + directions.length),
    refusesEmulation: true,
    body: { kind: 'tensors', expand: ([a, ...along], target) => [differentiated(a, along, target)] },
    batch: overEntries(([a, ...along]) => [cofactors(a, along)]),
    // The derivatives of the determinant are symmetric in their directions, and a cotangent is one more of those.
    backward: ([a, ...along], _, [cotangent], wanted) => [
      wanted[0] ? cofactors(a, [...along, cotangent as Tensor]) : undefined,
      ...along.map((__, i) => (wanted[i + 1] ? cofactors(a, along.with(i, cotangent as Tensor)) : undefined)),
    ],
  };
  return call(primitive, [matrices, ...directions])[0];
}

/** A determinant is linear in each row, so its derivative is the sum over the rows of replacing one by the direction's. */
function differentiated(matrices: Tensor, directions: readonly Tensor[], target: Target): Tensor {
  if (directions.length === 0) return byElimination(matrices, target);
  const [count, n] = matrices.shape;
  const isReplaced = eye(n, { dtype: 'bool' }).expandDims(2);
  const replacing = (rows: Tensor | number, kept: Tensor): Tensor =>
    where(isReplaced, rows, kept.expandDims(1)).reshape([count * n, n, n]);
  const [first, ...others] = directions;
  const terms = differentiated(
    replacing(first.expandDims(1), matrices),
    others.map((direction) => replacing(0, direction)),
    target,
  );
  return where(isReplaced, 0, terms.reshape([count, n, n, n])).sum(1);
}

/**
 * The determinant times the inverse, both from the same factors, which is accurate however small a pivot is (Stewart,
 * 1998). Let W be the inverse of `u` with ones for its pivots of 0. If there are any, the adjugate of `u` is the column
 * of W at the first times the row of W at the last, and each of them counts as the element of W that links it to the next.
 */
function byElimination(matrices: Tensor, target: Target): Tensor {
  const { shape, dtype } = matrices;
  const lu = factorScaled(matrices, target);
  const [pivots, onDiagonal] = [pivotsOf(lu), eye(shape[1], { dtype: 'bool' })];
  const vanishes = pivots.eq(0);
  const factors = byColumns(where(onDiagonal.and(vanishes.expandDims(1)), 1, lu.factors.stored));
  const identity = onDiagonal.astype(dtype).broadcastTo(shape);
  // Both are transposed.
  const inverse = substituteScaled({ ...lu, factors }, identity, target);
  const w = substitute(factors, byColumns(identity), { lower: false, unit: false }, target).stored;

  const n = shape[1];
  const places = arange(n, { dtype: 'int32' });
  const zerosAfter = vanishes.expandDims(1).and(places.gt(places.expandDims(1)));
  const next = where(zerosAfter, places, n).min(2);
  const first = where(vanishes, places, n).min(1, { keepDims: true });
  const isLast = vanishes.and(next.eq(n));
  const links = where(places.expandDims(1).eq(next.expandDims(1)), w, 0).sum(1);
  const column = where(places.eq(first).expandDims(2), w, 0).sum(1, { keepDims: true });
  const row = where(isLast.expandDims(1), inverse, 0).sum(2, { keepDims: true });

  const { significand, exponent } = determinantOf(where(vanishes, where(isLast, 1, links), pivots), lu);
  const [scale, power] = [significand, exponent].map((numbers) => numbers.reshape([shape[0], 1, 1]));
  const unscaled = where(first.lt(n).expandDims(2), row.mul(column), inverse);
  return where(scale.eq(0), 0, scaledUp(unscaled.mul(scale), power.add(lu.shifts.expandDims(2))));
}
