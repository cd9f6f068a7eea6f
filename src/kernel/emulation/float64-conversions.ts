// Conversions from and to an emulated float64.
import type { Value } from '../value.ts';
import { highestBit, magnitudeOf, signed, signOf, subtractFrom, unsigned } from './float64-unpacked.ts';
import * as int64 from './int64.ts';
import type { Words, WordType } from './int64.ts';
import { narrowedBits } from './narrowing.ts';

export function fromFloat32(x: Value): Words {
  const magnitude = signed(x).bitAnd(0x7fffffff);
  // A subnormal's bits count units of 2^-149. Converting that count normalizes it, where arithmetic might flush it.
  const subnormal = magnitude.lt(1 << 23);
  const bits = subnormal.select(signed(magnitude.convert('float32')), magnitude);
  const rebias = magnitude.lt(0x7f800000).select(x.builder.literal('int32', 1023 - 127), 2047 - 255);
  const high = subnormal.select(1023 - 127 - 149, rebias).mad(1 << 20, bits.shiftRight(3));
  return { high: unsigned(magnitude.eq(0).select(0, high)).bitOr(signOf(x)), low: unsigned(bits).shiftLeft(29) };
}

/** The nearest, with ties to even. */
export function toFloat32(x: Words): Value {
  return narrowedBits(x, 'float32').bitcast('float32');
}

/** The high word of 2^exponent times a significand whose leading bit is bit 20, with the sign of an integer's top word. */
function highWord(top: Value, isZero: Value, exponent: Value, significand: Value): Value {
  const magnitude = isZero.select(0, unsigned(exponent.add(1022)).mad(1 << 20, significand));
  return top.dtype === 'int32' ? magnitude.bitOr(signOf(top)) : magnitude;
}

/** From an `int32` or a `uint32`. */
export function fromInteger(x: Value): Words {
  const magnitude = unsigned(x.abs());
  const exponent = highestBit(magnitude.bitOr(1));
  const aligned = magnitude.shiftLeft(unsigned(exponent.bitXor(31)));
  return { high: highWord(x, x.eq(0), exponent, aligned.shiftRight(11)), low: aligned.shiftLeft(21) };
}

/** The nearest to an `int64` or a `uint64`, with ties to even. */
export function fromInt64(x: Words): Words {
  const magnitude = int64.bitcast(int64.abs(x), 'uint32');
  const short = magnitude.high.eq(0);
  const top = short.select(magnitude.low, magnitude.high);
  const bit = highestBit(top.bitOr(1));
  const exponent = short.select(bit, bit.add(32));
  const aligned = int64.shiftLeft(magnitude, exponent.bitXor(63));
  const kept = int64.shiftRight(aligned, 11);
  const carry = aligned.low.bitAnd(0x7ff).add(kept.low.bitAnd(1)).add(0x3ff).shiftRight(11);
  const rounded = int64.add(kept, int64.fromInteger(carry, 'uint32'));
  return { high: highWord(x.high, top.eq(0), exponent, rounded.high), low: rounded.low };
}

/** The significand with its leading bit at the top of 64, and how far it must move right to be the integer part. */
function leftAligned(x: Words): { significand: Words; count: Value } {
  const { high, low } = int64.shiftLeft(int64.bitcast(x, 'uint32'), 11);
  const count = subtractFrom(1023 + 63, magnitudeOf(x).shiftRight(20));
  return { significand: { high: high.bitOr(0x80000000), low }, count };
}

/** Truncates to an `int32` or a `uint32`. The result is undefined if it does not fit. */
export function toInteger(x: Words, type: WordType): Value {
  const { significand, count } = leftAligned(x);
  const magnitude = count.gt(63).select(0, significand.high.shiftRight(unsigned(count.bitAnd(31))));
  if (type === 'uint32') return magnitude;
  const negative = signed(x.high).shiftRight(31);
  return signed(magnitude).bitXor(negative).sub(negative);
}

/** Truncates to an `int64` or a `uint64`. The result is undefined if it does not fit. */
export function toInt64(x: Words, type: WordType): Words {
  const { significand, count } = leftAligned(x);
  const zero = int64.literal(x.low.builder, 'uint32', 0n);
  const magnitude = int64.bitcast(
    int64.select(count.gt(63), zero, int64.shiftRight(significand, count.bitAnd(63))),
    type,
  );
  return type === 'uint32' ? magnitude : int64.select(signed(x.high).lt(0), int64.neg(magnitude), magnitude);
}
