// The pseudo-inverse in factors, and least squares with it.
import { type FloatType, epsilonOf } from '../../core/dtype.ts';
import { eye } from '../../tensor/functions/making.ts';
import { where } from '../../tensor/functions/ternary.ts';
import type { Target } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { byColumns } from '../elimination/blocks.ts';
import { substitute } from '../elimination/substitution.ts';
import { formQ, swapped } from './reflectors.ts';
import { exponentOver, scaledDown, scaledUp } from './scaling.ts';
import { singularTriplets } from './spectral.ts';
import { forBatch, triangularise } from './triangularise.ts';

/** What counts as rank. */
export interface Cutoff {
  /** Singular values up to this part of the greatest count as 0. A tensor is a column, with a row for each matrix. */
  readonly rcond: number | Tensor;
  /** Whether they are those of the matrix with its columns brought to one size. */
  readonly balanced: boolean;
  /** Whether those that it drops may be more than rounding. */
  readonly truncates: boolean;
}

/** The pseudo-inverse is `solutionsᵀ @ projections`, with each row then divided by its `2 ** exponent`. */
interface Inverse {
  /** The matrices with their columns so divided. */
  readonly scaled: Tensor;
  /** `[count, 1, columns]`, or one for all columns. */
  readonly exponents: Tensor;
  /** `[count, least, rows]`: the left singular vectors over their values, or 0 beyond the rank. */
  readonly projections: Tensor;
  /** `[count, least, columns]` */
  readonly solutions: Tensor;
  readonly rank: Tensor;
  readonly status: Tensor;
}

/**
 * The right singular vectors give the solution that is shortest in scaled unknowns. These rows act on the matrix as
 * they do, and give the one that is shortest in the user's. Where rounding leaves that undetermined, the vectors stay.
 */
function shortestSolutions(vectors: Tensor, kept: Tensor, exponents: Tensor, given: Target): Tensor {
  const [, least] = vectors.shape;
  const dtype = vectors.dtype as FloatType;
  const weights = exponents.sub(exponents.max(2, { keepDims: true })).exp2();
  // Householder QR keeps the information in small rows only if they come last.
  const order = exponents.neg().argsort(2);
  const weighted = where(kept, vectors.mul(weights), 0).takeAlongAxis(order.broadcastTo(vectors.shape), 2);
  const target = forBatch(given, weighted);
  const found = triangularise(weighted, target);
  const identity = eye(least, { dtype });
  const triangle = byColumns(where(kept, found.triangle, identity));
  const q = byColumns(swapped(formQ(found, least, target)));
  const sorted = swapped(substitute(triangle, q, { lower: false, unit: false }, target).stored);
  const shortest = where(kept, sorted.takeAlongAxis(order.argsort(2).broadcastTo(vectors.shape), 2).mul(weights), 0);
  const errors = where(kept.and(swapped(kept)), shortest.matmul(swapped(vectors)).sub(identity), 0);
  const sound = errors
    .abs()
    .le(Math.sqrt(epsilonOf(dtype)))
    .all([1, 2], { keepDims: true });
  const determined = kept.sum(1, { keepDims: true }).eq(vectors.shape[2]);
  return where(sound.and(determined.not()), shortest, vectors);
}

export function invert(matrices: Tensor, { rcond, balanced }: Cutoff, target: Target): Inverse {
  const exponents = exponentOver(matrices, balanced ? [1] : [1, 2]);
  const scaled = scaledDown(matrices, exponents);
  const { values, vectors, status } = singularTriplets(scaled, 'thin', target);
  const kept = values.gt(values.slice(':', { stop: 1 }).mul(rcond)).expandDims(2);
  const projections = where(kept, vectors[0].div(values.expandDims(2)), 0);
  const found = { scaled, exponents, projections, rank: kept.sum([1, 2], { dtype: 'int32' }), status };
  if (!balanced) return { ...found, solutions: vectors[1] };
  // The exponent of a column of zeros would blow up the rounding errors in its unknown.
  const used = matrices.ne(0).any(1, { keepDims: true });
  return { ...found, solutions: where(used, shortestSolutions(vectors[1], kept, exponents, target), 0) };
}

/** `[count, columns, rows]` */
export function denseInverse({ solutions, projections, exponents }: Inverse): Tensor {
  return scaledDown(swapped(solutions).matmul(projections), swapped(exponents));
}

/**
 * `b - a @ x` for entries of `a` under 2, with about half as many digits again as the type has. The leading bits of `a`
 * and `x` are so few that their product is exact (Ozaki, Ogita, Oishi and Rump, 2012).
 */
function accurateResidual(a: Tensor, x: Tensor, b: Tensor): Tensor {
  const digits = -Math.log2(epsilonOf(a.dtype as FloatType));
  const bits = Math.floor((digits - Math.log2(a.shape[2])) / 2) - 1;
  const leading = (values: Tensor): Tensor =>
    values
      .mul(2 ** bits)
      .round()
      .mul(2 ** -bits);
  const exponents = exponentOver(x, [1]);
  const [aHigh, xHigh] = [leading(a), leading(scaledDown(x, exponents)).mul(exponents.exp2())];
  const small = aHigh.matmul(x.sub(xHigh)).add(a.sub(aHigh).matmul(x));
  return b.sub(aHigh.matmul(xHigh)).sub(small);
}

/** For right sides `[count, rows, sides]`, with one step of refinement. */
export function solveLeastSquares({ scaled, exponents, projections, solutions }: Inverse, sides: Tensor): Tensor {
  const solve = (b: Tensor): Tensor => swapped(solutions).matmul(projections.matmul(b));
  const ofSides = exponentOver(sides, [1]);
  const b = scaledDown(sides, ofSides);
  const x = solve(b);
  return scaledUp(x.add(solve(accurateResidual(scaled, x, b))), ofSides.sub(swapped(exponents)));
}
