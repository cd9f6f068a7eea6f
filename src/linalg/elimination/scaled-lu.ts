// LU of square matrices whose rows are first brought, by powers of two, into a range where elimination neither overflows
// nor loses a multiplier to underflow. Rows that are in it already stay as they are, and so give LAPACK's pivots.
import type { FloatType } from '../../core/dtype.ts';
import { ones } from '../../tensor/functions/making.ts';
import { where } from '../../tensor/functions/ternary.ts';
import type { Target } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { reachOf } from '../orthogonal/scaling.ts';
import { byColumns } from './blocks.ts';
import { type Factorisation, factorLu, orderOf } from './lu.ts';
import { substitute } from './substitution.ts';

/** The binary exponent of a row's largest element is kept within this of 0. */
export const usualExponent = 20;

/**
 * Exponents for each type. Scaling down stops where an element would fall to 2^-`depth`, so columns of very different
 * sizes let rows stay as large as 2^`most`. No row is raised by more than 2^`lift`.
 */
export const ranges = {
  float32: { depth: 100, most: 100, lift: 126 },
  float64: { depth: 980, most: 1000, lift: 1022 },
} as const;

export interface ScaledLu extends Factorisation {
  /** The scaled matrices, of shape `[count, columns, rows]`. */
  readonly columns: Tensor;
  /** Of shape `[count, rows]`: the row that the pivoting brought to each place. */
  readonly order: Tensor;
  /** Of shape `[count, rows]`: the sum of the magnitudes in each scaled row. It is infinite if the unscaled one overflows. */
  readonly rowNorms: Tensor;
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
  const [rows, scales] = [matrices.shape[1], shifts.exp2()];
  const columns = matrices.transpose([0, 2, 1]).mul(scales.expandDims(1));
  const factorisation = factorLu(columns, target);
  const rowNorms = sizes.sum(2).mul(scales);
  const nonFinite = largest.isFinite().not().any(1);
  return { ...factorisation, columns, order: orderOf(factorisation.pivots, rows), rowNorms, shifts, nonFinite };
}

/** The diagonal of `u`, of shape `[count, rows]`. */
export function pivotsOf({ factors }: Factorisation): Tensor {
  return factors.stored.diagonal(0, 1, 2);
}

/** A right side below 1 / `lift` is multiplied by `lift`, and one above `greatest` is divided by `drop`. */
export function rangeOfSides(dtype: FloatType): Record<'lift' | 'drop' | 'greatest', number> {
  const reach = reachOf({ dtype });
  const [lift, drop] = [0.6, 0.2].map((share) => 2 ** Math.round(share * reach));
  return { lift, drop, greatest: 2 ** reach / drop };
}

/**
 * The right sides `[count, sides, rows]` of the scaled matrices. One that would come near an end of the type's range is
 * also multiplied by a power of two of its own, by which its solution must be divided.
 */
export function scaledSides({ shifts }: ScaledLu, sides: Tensor): { scaled: Tensor; undo: Tensor } {
  const [{ lift, drop, greatest }, scales] = [rangeOfSides(sides.dtype as FloatType), shifts.exp2().expandDims(1)];
  const largest = sides.mul(scales).abs().max(2, { keepDims: true });
  const [small, large] = [largest.lt(1 / lift), largest.gt(greatest)];
  const choose = (ifSmall: number, ifLarge: number): Tensor =>
    where(small, ifSmall, where(large, ifLarge, ones([], { dtype: sides.dtype })));
  return { scaled: sides.mul(choose(lift, 1 / drop)).mul(scales), undo: choose(1 / lift, drop) };
}

/** Solves with the scaled matrices. The right sides and the solutions are of shape `[count, sides, rows]`. */
export function substituteScaled({ factors, order }: ScaledLu, sides: Tensor, target: Target): Tensor {
  const b = byColumns(sides.takeAlongAxis(order.expandDims(1), 2));
  const y = substitute(factors, b, { lower: true, unit: true }, target);
  return substitute(factors, y, { lower: false, unit: false }, target).stored;
}
