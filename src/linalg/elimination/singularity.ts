// Finds the matrices that are singular to working precision, at little cost for the others. A random right side or two
// join the user's, and their solutions give a rough bound on ‖|A⁻¹| |A|‖. Only a matrix with a large bound
// has its condition estimated.
import { type FloatType, epsilonOf } from '../../core/dtype.ts';
import { arange } from '../../tensor/functions/making.ts';
import { where } from '../../tensor/functions/ternary.ts';
import { concat } from '../../tensor/functions/views.ts';
import { type Target, stored } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { estimateCondition } from './condition.ts';
import { type ScaledLu, pivotsOf, substituteScaled } from './scaled-lu.ts';

/** Each of shape `[count]`. */
export interface Reliability {
  /** Whether a change in the last digit of the elements, or the rounding of the elimination, could make it singular. */
  readonly singular: Tensor;
  /** Its estimated condition number, if so. */
  readonly condition: Tensor;
  /** Whether it is not singular, but its factors have grown until their rounding spoils the solutions. */
  readonly unstable: Tensor;
}

/** The bounds of the test for matrices of a type and an order. */
export function boundsOf(
  dtype: FloatType,
  rows: number,
): Record<'probes' | 'amplified' | 'growth' | 'error' | 'condition' | 'roughCondition', number> {
  const epsilon = epsilonOf(dtype);
  // A probe misses a singular matrix if it is orthogonal to the left null vector to within the margin. A narrow type
  // has room only for a small margin, and so takes two.
  const margin = epsilon ** 0.3;
  return {
    probes: margin > 1e-4 ? 2 : 1,
    amplified: margin / Math.sqrt(rows),
    growth: epsilon ** -0.5,
    // The rounding of a long elimination can hide part of a singular matrix's condition, but not a factor of 1000.
    error: 0.25,
    condition: 0.5 / epsilon,
    roughCondition: 1e-3 / epsilon,
  };
}

const multipliers = [0x3c6ef35f, 0x2c1b3c6d];

/** One element of `scattered`. */
export function scatteredAt(index: number): number {
  const hashed = Math.imul(index + 1, multipliers[0]);
  return Math.imul(hashed ^ (hashed >> 15), multipliers[1]) * 2 ** -31;
}

/** Numbers between -1 and 1 that look random, and are the same on every device. */
function scattered(rows: number, columns: number, dtype: FloatType): Tensor {
  const hashed = arange(1, rows * columns + 1, 1, { dtype: 'int32' }).mul(multipliers[0]);
  const mixed = hashed.bitXor(hashed.shiftRight(15)).mul(multipliers[1]);
  return mixed
    .astype(dtype)
    .mul(2 ** -31)
    .reshape([rows, columns]);
}

/** As `substituteScaled`, and whether its solutions can be trusted. */
export function substituteProbed(lu: ScaledLu, sides: Tensor, target: Target): Reliability & { solutions: Tensor } {
  const [count, given, rows] = sides.shape;
  const dtype = sides.dtype as FloatType;
  const epsilon = epsilonOf(dtype);
  const bounds = boundsOf(dtype, rows);
  // The probes are small, to leave their solutions room to grow.
  const pattern = scattered(bounds.probes, rows, dtype);
  const probes = (count > 1 ? stored(pattern) : pattern).mul(lu.rowNorms.mul(epsilon).expandDims(1));
  const all = substituteScaled(lu, concat([sides, probes], 1), target);
  const amplified = all.slice(':', { start: given }).abs().max([1, 2]);
  const moderate = amplified.lt(bounds.amplified);
  const grew = pivotsOf(lu).abs().max(1).gt(lu.rowNorms.max(1).mul(bounds.growth));

  const { condition, error } = estimateCondition({
    columns: lu.columns,
    factors: lu.factors.stored,
    order: lu.order,
    solutions: all,
    suspect: moderate.not(),
  });
  const [accurate, conditioned] = [error.lt(bounds.error), condition.lt(bounds.roughCondition)];
  const singular = where(accurate, condition.lt(bounds.condition), conditioned).not();
  const unstable = singular.not().and(grew);
  return {
    solutions: all.slice(':', { stop: given }),
    singular,
    condition: where(condition.isFinite(), condition, 1 / epsilon),
    unstable,
  };
}
