// The scales at which sums of squares are kept in range: Blue's algorithm, which LAPACK's nrm2 uses too.
import { type DType, type FloatType, leastNormalOf } from '../core/dtype.ts';
import type { Value } from '../kernel/value.ts';

/** All are powers of two, so scaling by them is exact. */
interface SquareScales {
  /** Magnitudes above it are large, and those below its reciprocal are small. */
  readonly edge: number;
  /** Large magnitudes are divided by it and small ones multiplied. Their squares are then normal, and 2^31 of them fit. */
  readonly unit: number;
  /** A plain sum of squares below this has only small terms, and may have lost digits to underflow. */
  readonly leastSum: number;
  /** In a plain sum of squares above this, only the large terms count. */
  readonly greatestSum: number;
}

export function squareScalesOf(dtype: DType): SquareScales {
  const range = -Math.log2(leastNormalOf(dtype as FloatType));
  const edge = 2 ** Math.round(range / 4);
  return { edge, unit: 2 ** Math.round(0.7 * range), leastSum: edge ** -2, greatestSum: 2 ** (range - 6) };
}

/** The magnitude, scaled up. One that is not small is cut to the edge, so nothing overflows. */
export function smallScaledUp(x: Value): Value {
  const { edge, unit } = squareScalesOf(x.dtype);
  return x
    .abs()
    .minimum(1 / edge)
    .mul(unit);
}

/** The magnitude, scaled down. One that is not large is raised to the edge: subnormal squares would slow a CPU. */
export function largeScaledDown(x: Value): Value {
  const { edge, unit } = squareScalesOf(x.dtype);
  return x
    .abs()
    .maximum(edge)
    .mul(1 / unit);
}
