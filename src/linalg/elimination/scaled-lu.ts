// LU of square matrices whose rows are first brought, by powers of two, into a range where elimination neither overflows
// nor loses a multiplier to underflow. Rows that are in it already stay as they are, and so give LAPACK's pivots.
import { type FloatType, epsilonOf } from '../../core/dtype.ts';
import { eye } from '../../tensor/functions/making.ts';
import { where } from '../../tensor/functions/ternary.ts';
import type { Target } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { byColumns } from './blocks.ts';
import { type Factorisation, factorLu, orderOf } from './lu.ts';
import { substitute } from './substitution.ts';

/** The binary exponent of a row's largest element is kept within this of 0. */
const usualExponent = 20;

/**
 * Exponents for each type. Scaling down stops where an element would fall to 2^-`depth`, so columns of very different
 * sizes let rows stay as large as 2^`most`. No row is raised by more than 2^`lift`.
 */
const ranges = {
  float32: { depth: 100, most: 100, lift: 126 },
  float64: { depth: 980, most: 1000, lift: 1022 },
} as const;

interface ScaledLu extends Factorisation {
  /** Of shape `[count, rows]`: each row was multiplied by 2 to this power. */
  readonly shifts: Tensor;
  /** Of shape `[count]`. */
  readonly nonFinite: Tensor<'bool'>;
}

/** Factors matrices of shape `[count, rows, rows]`. */
export function factorScaled(matrices: Tensor, target: Target): ScaledLu {
  const { depth, most, lift } = ranges[matrices.dtype as FloatType];
  const sizes = matrices.abs();
  const [largest, smallest] = [sizes.max(2), where(sizes.gt(0), sizes, Infinity).min(2)];
  const exponent = where(largest.gt(0), largest, 1).log2().floor();
  // All rows of a matrix have one ceiling, so that scaling never makes them less alike, which would mislead the pivoting.
  const spread = exponent.sub(smallest.log2()).max(1, { keepDims: true }).ceil();
  const ceiling = spread.sub(depth).clamp(usualExponent, most);
  const shifts = exponent.clamp(-usualExponent, ceiling).sub(exponent).minimum(lift);
  const factorisation = factorLu(matrices.transpose([0, 2, 1]).mul(shifts.exp2().expandDims(1)), target);
  return { ...factorisation, shifts, nonFinite: largest.isFinite().not().any(1) };
}

/** Of shape `[count, rows]`. */
export function zeroPivots({ factors }: Factorisation): Tensor<'bool'> {
  return factors.stored.diagonal(0, 1, 2).eq(0);
}

/** The factors of a matrix that is within rounding of this one, and is not singular. */
export function withoutZeroPivots(lu: ScaledLu): ScaledLu {
  const { stored } = lu.factors;
  const largest = stored.tril().abs().max([1, 2], { keepDims: true });
  const tiny = where(largest.gt(0), largest, 1).mul(epsilonOf(stored.dtype as FloatType));
  return { ...lu, factors: byColumns(where(eye(lu.factors.rows, { dtype: 'bool' }).and(stored.eq(0)), tiny, stored)) };
}

/** The right sides and the solutions are of shape `[count, sides, rows]`. */
export function solveScaled({ factors, pivots, shifts }: ScaledLu, sides: Tensor, target: Target): Tensor {
  const order = orderOf(pivots, factors.rows).expandDims(1);
  const b = byColumns(sides.mul(shifts.exp2().expandDims(1)).takeAlongAxis(order, 2));
  const y = substitute(factors, b, { lower: true, unit: true }, target);
  return substitute(factors, y, { lower: false, unit: false }, target).stored;
}
