// Rounds the bits of a float64 to a shorter float, in integer arithmetic.
import { type AnyFloat, bytesPerElement, normalRangeOf, precisionOf } from '../../core/dtype.ts';
import type { Value } from '../value.ts';
import type { Words } from './int64.ts';

/** The bits, as a `uint32`, of the nearest `float32`, `float16` or `bfloat16`. Ties go to even. */
export function narrowedBits({ high, low }: Words, dtype: Exclude<AnyFloat, 'float64'>): Value {
  const [precision, bias, width] = [precisionOf(dtype), normalRangeOf(dtype) + 1, 8 * bytesPerElement(dtype)];
  const infinity = (2 * bias + 1) << (precision - 1);
  const magnitude = high.bitcast('int32').bitAnd(0x7fffffff);
  // 30 bits, of which the last is sticky.
  const tail = low.shiftRight(23).bitOr(low.shiftLeft(9).minimum(1)).bitcast('int32');
  const significand = magnitude
    .bitAnd(0xfffff)
    .mad(1 << 9, tail)
    .bitOr(1 << 29);

  // One less than the exponent field, since the leading bit is added to it. Below 0 the result is subnormal.
  const exponent = magnitude.shiftRight(20).sub(1024 - bias);
  const field = exponent.maximum(0);
  const dropped = field
    .sub(exponent)
    .add(30 - precision)
    .minimum(31);
  const belowHalf = high.builder.literal('int32', 0x3fffffff).shiftRight(dropped.bitXor(31));
  const odd = significand.shiftRight(dropped).bitAnd(1);
  const rounded = significand.add(belowHalf).add(odd).shiftRight(dropped);

  const finite = field
    .minimum(2 * bias)
    .mad(1 << (precision - 1), rounded)
    .bitcast('uint32')
    .minimum(infinity);
  const isNaN = magnitude.bitOr(low.minimum(1).bitcast('int32')).gt(0x7ff00000);
  const sign = high.bitcast('uint32').bitAnd(0x80000000);
  return isNaN
    .select(infinity + (1 << (precision - 2)), finite)
    .bitOr(width === 32 ? sign : sign.shiftRight(32 - width));
}
