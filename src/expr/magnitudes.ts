// Scaling by powers of two, which keeps sums of squares and long products in range.
import { type DType, type FloatType, normalRangeOf } from '../core/dtype.ts';
import { decompose, formatOf, isZero, powerOfTwo } from '../kernel/maths/format.ts';
import type { Value } from '../kernel/value.ts';
import { isFinite } from './arithmetic.ts';

/** The scales of Blue's algorithm for the Euclidean norm. */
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
  const range = normalRangeOf(dtype as FloatType);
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

/** A signed significand between the roots of 1/2 and 2, and an exponent. What is 0 or not finite is its own significand. */
export function splitFloat(x: Value): { significand: Value; exponent: Value } {
  const isOrdinary = isFinite(x).and(isZero(x).not());
  const { significand, exponent } = decompose(formatOf(x.dtype as FloatType, false), x.abs(), Math.SQRT1_2);
  return {
    significand: isOrdinary.select(significand.copySign(x), x),
    exponent: isOrdinary.select(exponent.convert(x.dtype), 0),
  };
}

/** Built from its bits, so it is exact on every device. */
export function wholePowerOfTwo(exponent: Value): Value {
  return powerOfTwo(formatOf(exponent.dtype as FloatType, false), exponent.convert('int32'));
}
