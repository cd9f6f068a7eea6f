// Conversions of `float16` and `bfloat16`, whose bits are the low half of a `uint32` with a zero upper half.
// No float here is subnormal where it counts, and each sum is exact or is read as bits, so shaders give the same results.
import type { HalfType } from '../../core/dtype.ts';
import type { Value } from '../value.ts';
import type { Words } from './int64.ts';
import { narrowedBits } from './narrowing.ts';

const bitsOf = (x: Value): Value => x.bitcast('int32');
const floatOf = (bits: Value): Value => bits.bitcast('float32');
const magnitudeOf = (x: Value): Value => bitsOf(x).bitAnd(0x7fffffff);
const isNaN = (x: Value): Value => magnitudeOf(x).gt(0x7f800000);

/** The bits of 2^exponent in `float32`. */
const power = (exponent: number): number => (exponent + 127) << 23;

/** The `float32` of the same value. */
export function decode(bits: Value, dtype: HalfType): Value {
  if (dtype === 'bfloat16') return floatOf(bits.shiftLeft(16));
  // Three ones above the exponent hide the sign, and give 2^112 times a normal value, an infinity or a NaN.
  const normal = bits.shiftLeft(13).bitOr(0x70000000);
  // This takes the leading 1 off a subnormal, and makes anything else no smaller.
  const subnormal = floatOf(normal).mad(2, -(2 ** 98));
  const factor = bitsOf(bits)
    .gt(0x7fff)
    .select(bits.builder.literal('float32', -(2 ** -112)), 2 ** -112);
  return floatOf(normal.minimum(subnormal.bitcast('uint32'))).mul(factor);
}

/**
 * Adds to |x| a power of two, `shift`, whose last place is that of the `float16` nearest to x. The sum rounds to even.
 * Magnitudes stop at 2^16, which stands for infinity. Both results are bits.
 */
function shiftedToFloat16(x: Value): { shift: Value; sum: Value } {
  const magnitude = magnitudeOf(x).minimum(power(16));
  const shift = magnitude
    .bitAnd(0x7f800000)
    .maximum(power(-14))
    .add(13 << 23);
  return { shift, sum: bitsOf(floatOf(magnitude).add(floatOf(shift))) };
}

/** Its upper half is the nearest `bfloat16`. */
function carriedToBfloat16(x: Value): Value {
  const bits = x.bitcast('uint32');
  return isNaN(x).select(0x7fc00000, bits.add(bits.shiftRight(16).bitAnd(1)).add(0x7fff));
}

/** The bits of the half that is nearest to a `float32`, with ties to even. */
export function encode(x: Value, dtype: HalfType): Value {
  if (dtype === 'bfloat16') return carriedToBfloat16(x).shiftRight(16);
  const { shift, sum } = shiftedToFloat16(x);
  const magnitude = sum.sub(shift).add(shift.sub(power(-1)).shiftRight(13));
  return isNaN(x).select(0x7e00, magnitude).bitOr(bitsOf(x).shiftRight(16).bitAnd(0x8000)).bitcast('uint32');
}

/** `decode` of `encode`, in fewer instructions. */
export function round(x: Value, dtype: HalfType): Value {
  if (dtype === 'bfloat16') return floatOf(carriedToBfloat16(x).bitAnd(0xffff0000));
  const { shift, sum } = shiftedToFloat16(x);
  // The integer minimum changes nothing, and keeps a compiler from cancelling the sum against the difference.
  const rounded = bitsOf(floatOf(sum.minimum(power(30))).sub(floatOf(shift)));
  const magnitude = rounded.lt(power(16)).select(rounded, magnitudeOf(x).maximum(0x7f800000));
  return floatOf(magnitude.bitOr(bitsOf(x).bitAnd(-0x80000000)));
}

/** The bits of the half that is nearest to the `float64` with these words. Going by way of `float32` would round twice. */
export function encodeFloat64(x: Words, dtype: HalfType): Value {
  return narrowedBits(x, dtype);
}
