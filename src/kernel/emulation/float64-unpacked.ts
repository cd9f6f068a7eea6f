// The working form of an emulated float64. Its significand is two limbs of 28 bits in `int32`, which leaves room for
// carries and signs, so no step compares words to find a carry and no shift is by a whole word.
import type { Value } from '../value.ts';
import type { Words } from './int64.ts';

export const limbBits = 28;
export const limbMask = 2 ** limbBits - 1;
/** The high word of infinity. */
export const infinity = 0x7ff00000;

/**
 * The significand is upper * 2^28 + lower: 53 bits, and then three or four guard bits, of which the last is sticky.
 * `exponent` is one less than the exponent field, to which packing adds the leading bit. So it is 0 for a subnormal.
 */
export interface Unpacked {
  readonly exponent: Value;
  readonly upper: Value;
  readonly lower: Value;
}

type Guard = 3 | 4;

export const signed = (word: Value): Value => word.bitcast('int32');
export const unsigned = (word: Value): Value => word.bitcast('uint32');
export const subtractFrom = (minuend: number, x: Value): Value => x.builder.instruction('sub', minuend, x);

/** The high word without the sign, as an `int32`. */
export function magnitudeOf({ high }: Words): Value {
  return signed(high).bitAnd(0x7fffffff);
}

/** The sign in its place, as a `uint32`. */
export function signOf(high: Value): Value {
  return unsigned(high).bitAnd(0x80000000);
}

/** One `int32` that tells the classes apart: 0 for a zero, `infinity` for an infinity, and more for a NaN. */
export function classOf(x: Words): Value {
  return magnitudeOf(x).bitOr(signed(x.low.minimum(1)));
}

/** The index of the highest set bit of a positive integer. With no two ones side by side, its float cannot round up a binade. */
export function highestBit(word: Value): Value {
  const sparse = word.bitAnd(word.shiftRight(1).bitXor(-1));
  return signed(sparse.convert('float32')).shiftRight(23).sub(127);
}

export function unpack(magnitude: Value, low: Value, guard: Guard = 3): Unpacked {
  const exponent = magnitude.shiftRight(20).maximum(1).sub(1);
  const withExponent = magnitude.mad(1 << (4 + guard), signed(low.shiftRight(limbBits - guard)));
  return {
    exponent,
    upper: exponent.mad(-(1 << (24 + guard)), withExponent),
    lower: signed(low).shiftLeft(guard).bitAnd(limbMask),
  };
}

/** Shifts the leading bit up to its place. If `gradual`, the exponent stops at 0 and the number stays subnormal. */
export function normalize({ exponent, upper, lower }: Unpacked, guard: Guard, gradual: boolean): Unpacked {
  const far = gradual ? upper.eq(0).and(exponent.ge(limbBits)) : upper.eq(0);
  const [top, bottom] = [far.select(lower, upper), far.select(0, lower)];
  const left = far.select(exponent.sub(limbBits), exponent);
  const zeros = subtractFrom(24 + guard, highestBit(top.bitOr(1)));
  const count = gradual ? zeros.minimum(left) : zeros;
  return {
    exponent: left.sub(count),
    upper: top.shiftLeft(count).bitOr(bottom.shiftRight(subtractFrom(limbBits, count))),
    lower: bottom.shiftLeft(count).bitAnd(limbMask),
  };
}

/** The same number with an exponent that is no smaller. The bits that are shifted out set the sticky bit. */
export function alignTo(exponent: Value, x: Unpacked): Unpacked {
  const distance = exponent.sub(x.exponent);
  const far = distance.ge(limbBits);
  const [top, bottom] = [far.select(0, x.upper), far.select(x.upper, x.lower)];
  const count = far.select(distance.sub(limbBits), distance).minimum(limbBits);
  const spilled = (limb: Value): Value => limb.shiftLeft(subtractFrom(limbBits, count)).bitAnd(limbMask);
  const sticky = spilled(bottom).bitOr(far.select(x.lower, 0)).minimum(1);
  return { exponent, upper: top.shiftRight(count), lower: bottom.shiftRight(count).bitOr(spilled(top)).bitOr(sticky) };
}

/** What overrides a computed result. `notFinite` holds wherever `isNaN` does. */
export interface Exceptions {
  readonly notFinite: Value;
  readonly isNaN: Value;
}

/** Rounds to nearest even. A carry out of the significand raises the exponent, at most to infinity. */
export function pack(
  sign: Value,
  { exponent, upper, lower }: Unpacked,
  guard: Guard,
  { notFinite, isNaN }: Exceptions,
): Words {
  const odd = lower.shiftRight(guard).bitAnd(1);
  const rounded = lower
    .add(odd)
    .add(2 ** (guard - 1) - 1)
    .shiftRight(guard);
  const carried = upper.add(rounded.shiftRight(limbBits - guard));
  const high = unsigned(exponent.mad(1 << 20, carried.shiftRight(4 + guard)));
  const low = unsigned(upper.mad(1 << (limbBits - guard), rounded));
  const overflows = notFinite.or(high.ge(infinity));
  return {
    high: isNaN.select(infinity + 0x80000, overflows.select(infinity, high)).bitOr(sign),
    low: overflows.select(0, low),
  };
}
