// Division, powers, shifts and interpolation, with the right answers where machines differ, trap or overflow.
import {
  type DType,
  type FloatType,
  bytesPerElement,
  computeTypeOf,
  greatestOf,
  integerOf,
  isComplex,
  isFloat,
  isHalf,
  isInteger,
  kindOf,
  precisionOf,
  rangeOf,
} from '../core/dtype.ts';
import type { Builder } from '../kernel/builder.ts';
import * as half from '../kernel/emulation/half.ts';
import type { Value } from '../kernel/value.ts';

const bitsOf = ({ dtype }: Value): number => 8 * bytesPerElement(dtype);
const unsignedOf = ({ dtype }: Value): DType => integerOf('unsigned', bytesPerElement(dtype)) as DType;

interface Division {
  readonly quotient: Value;
  readonly remainder: Value;
}

/** Rounded towards minus infinity. Dividing by 0 gives 0 for both. */
function divideIntegers(a: Value, b: Value): Division {
  const signed = kindOf(a.dtype) === 'signed';
  const magnitude = (value: Value): Value => (signed ? value.abs().bitcast(unsignedOf(a)) : value);
  const byZero = b.eq(0);
  const unsigned = magnitude(a).quotient(magnitude(b).maximum(1)).bitcast(a.dtype);
  if (!signed) return { quotient: byZero.select(0, unsigned), remainder: byZero.select(0, a.sub(unsigned.mul(b))) };
  const opposite = a.bitXor(b).lt(0);
  const truncated = opposite.select(unsigned.neg(), unsigned);
  const quotient = opposite.and(truncated.mul(b).ne(a)).select(truncated.sub(1), truncated);
  return { quotient: byZero.select(0, quotient), remainder: byZero.select(0, a.sub(quotient.mul(b))) };
}

/** Python's divmod: the remainder is exact and takes the divisor's sign, and the quotient agrees with it. */
function divideFloats(k: Builder, a: Value, b: Value): Division {
  const rest = k.maths('fmod', a, b);
  const opposite = rest.ne(0).and(rest.lt(0).xor(b.lt(0)));
  const nearlyWhole = a.sub(rest).div(b);
  const lowered = opposite.select(nearlyWhole.sub(1), nearlyWhole);
  const floor = lowered.floor();
  const whole = lowered.sub(floor).gt(0.5).select(floor.add(1), floor);
  const zero = k.literal(a.dtype, 0);
  const plain = a.div(b);
  return {
    quotient: b.eq(0).select(plain, lowered.eq(0).select(zero.copySign(plain), whole)),
    remainder: rest.eq(0).select(zero.copySign(b), opposite.select(rest.add(b), rest)),
  };
}

export function floorDivide(k: Builder, a: Value, b: Value): Value {
  return (isFloat(a.dtype) ? divideFloats(k, a, b) : divideIntegers(a, b)).quotient;
}

export function modulo(k: Builder, a: Value, b: Value): Value {
  return (isFloat(a.dtype) ? divideFloats(k, a, b) : divideIntegers(a, b)).remainder;
}

/** By repeated squaring. A negative exponent gives the true power truncated, which is 0 unless the base is ±1. */
export function integerPower(k: Builder, base: Value, exponent: Value): Value {
  let power = k.literal(base.dtype, 1);
  let square = base;
  const steps = bitsOf(base) / 2 - 1;
  for (let bit = 0; bit < steps; bit++) {
    power = exponent
      .bitAnd(1 << bit)
      .ne(0)
      .select(power.mul(square), power);
    square = square.mul(square);
  }
  // In the type's modulus, `square` of an even base is now 0, and that of an odd base is 1 + d with d² = 0.
  const rest = exponent.bitcast(unsignedOf(base)).shiftRight(steps).bitcast(base.dtype);
  const evenFactor = rest.eq(0).convert(base.dtype);
  power = power.mul(base.bitAnd(1).eq(0).select(evenFactor, square.sub(1).mad(rest, 1)));
  return kindOf(base.dtype) === 'signed' ? exponent.lt(0).and(base.abs().ne(1)).select(0, power) : power;
}

export function isFinite(a: Value): Value {
  if (isComplex(a.dtype)) return isFinite(a.re()).and(isFinite(a.im()));
  return a.abs().le(greatestOf(a.dtype as FloatType));
}

/**
 * Measured from the nearer end, so that 0 and 1 give the ends exactly. Where the span is not finite, the ends are weighed
 * one by one, and an infinite end that has no weight adds nothing.
 */
export function lerp(a: Value, b: Value, t: Value): Value {
  const span = b.sub(a);
  const fromStart = t.lt(0.5);
  const measured = span.mad(fromStart.select(t, t.sub(1)), fromStart.select(a, b));
  const share = (end: Value, weight: Value): Value =>
    weight.eq(0).and(end.isNaN().not()).select(weight, end.mul(weight));
  return isFinite(span).select(measured, share(a, t.neg().add(1)).add(share(b, t)));
}

/** A count that is negative, or as large as the width, shifts every bit out. */
export function shift(direction: 'shiftLeft' | 'shiftRight', a: Value, count: Value): Value {
  const unsigned = count.bitcast(unsignedOf(a));
  const shifted = a[direction](unsigned.minimum(bitsOf(a) - 1).bitcast(a.dtype));
  return direction === 'shiftRight' && kindOf(a.dtype) === 'signed'
    ? shifted
    : unsigned.lt(bitsOf(a)).select(shifted, 0);
}

/** `astype`: a float saturates at an integer type's ends, and NaN becomes 0. */
export function convertSaturating(k: Builder, a: Value, dtype: DType): Value {
  if (!isFloat(a.dtype) || !isInteger(dtype)) return a.convert(dtype);
  const [low, high] = rangeOf(dtype);
  const holdsBothEnds = 8 * bytesPerElement(dtype) <= precisionOf(a.dtype);
  if (holdsBothEnds) return a.isNaN().select(0, a).maximum(low).minimum(high).convert(computeTypeOf(dtype));
  const tooHigh = a.ge(high + 1);
  const fitting = a.gt(low).and(tooHigh.not()).select(a, 0).convert(dtype);
  return tooHigh.select(high, a.le(low).select(k.literal(dtype, low), fitting));
}

/** The bits of a value of type `from` as one of type `to`. One is a float, and the other an integer of its size. */
export function reinterpret(k: Builder, a: Value, from: DType, to: DType): Value {
  if (isHalf(from)) return convertSaturating(k, half.encode(a, from), to);
  return isHalf(to) ? half.decode(a.convert('uint32').bitAnd(0xffff), to) : a.bitcast(to);
}
