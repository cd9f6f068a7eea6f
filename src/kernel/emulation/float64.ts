// IEEE 754 binary64 in integer arithmetic, for devices that have none. A value is the `Words` of its bits: results have
// two `uint32`, and an operand's high word may be of either type. A NaN's sign and payload are unspecified.
import type { Builder } from '../builder.ts';
import type { Value } from '../value.ts';
import { div, sqrt } from './float64-arithmetic.ts';
import { classOf, infinity, magnitudeOf, signed, signOf, unsigned } from './float64-unpacked.ts';
import * as int64 from './int64.ts';
import type { Words } from './int64.ts';

export { add, div, mad, mul, neg, sqrt, sub } from './float64-arithmetic.ts';
export { fromFloat32, fromInt64, fromInteger, toFloat32, toInt64, toInteger } from './float64-conversions.ts';

const bitsOf = (x: Words): Words => int64.bitcast(x, 'uint32');

export function literal(k: Builder, value: number, lanes: number = 1): Words {
  return int64.literal(k, 'uint32', new BigUint64Array(Float64Array.of(value).buffer)[0], lanes);
}

export function abs(x: Words): Words {
  return { high: unsigned(magnitudeOf(x)), low: x.low };
}

export function rsqrt(x: Words): Words {
  return div(literal(x.low.builder, 1), sqrt(x));
}

export function isNaN(x: Words): Value {
  return classOf(x).gt(infinity);
}

/** Integers in the order of the two floats, but for NaN and with -0 before 0. Only two negative floats need reversing. */
function ranks(a: Words, b: Words): [Words, Words] {
  const reversal = signed(a.high).bitAnd(signed(b.high)).shiftRight(31);
  const rank = (x: Words): Words =>
    int64.bitXor(int64.bitcast(x, 'int32'), { high: reversal, low: unsigned(reversal) });
  return [rank(a), rank(b)];
}

/** A comparison that holds for equal floats, from the same one of their bits. */
function orEqual(holds: Value, a: Words, b: Words): Value {
  const greatest = classOf(a).maximum(classOf(b));
  return holds.or(greatest.eq(0)).and(greatest.le(infinity));
}

export function eq(a: Words, b: Words): Value {
  return orEqual(int64.eq(bitsOf(a), bitsOf(b)), a, b);
}

export function ne(a: Words, b: Words): Value {
  return eq(a, b).not();
}

export function le(a: Words, b: Words): Value {
  return orEqual(int64.le(...ranks(a, b)), a, b);
}

export function lt(a: Words, b: Words): Value {
  // Two zeros wrap around, so one comparison rules out both them and NaN.
  const distinct = unsigned(classOf(a).maximum(classOf(b)).sub(1)).lt(infinity);
  return int64.lt(...ranks(a, b)).and(distinct);
}

function firstUnlessNaN(first: Value, a: Words, b: Words): Words {
  return int64.select(first.or(isNaN(a)).and(classOf(b).le(infinity)), bitsOf(a), bitsOf(b));
}

export function minimum(a: Words, b: Words): Words {
  return firstUnlessNaN(int64.lt(...ranks(a, b)), a, b);
}

export function maximum(a: Words, b: Words): Words {
  return firstUnlessNaN(int64.lt(...ranks(a, b)).not(), a, b);
}

/** Ones at the bits below the binary point, for a magnitude of at least 1. */
function fractionMask(x: Words): Words {
  const k = x.low.builder;
  const count = magnitudeOf(x).shiftRight(20).sub(1023).maximum(0).minimum(52);
  return int64.shiftRight(int64.literal(k, 'uint32', 2n ** 52n - 1n), count);
}

/** Clears the fraction of `raised`, which is x plus what rounds it. A magnitude below 1 becomes 0, or 1 if `reachesOne`. */
function toWhole(x: Words, raised: Words, reachesOne?: Value): Words {
  const mask = fractionMask(x);
  const whole = int64.bitAnd(raised, { high: mask.high.bitXor(-1), low: mask.low.bitXor(-1) });
  const sign = signOf(x.high);
  const small = magnitudeOf(x).lt(0x3ff00000);
  const high = reachesOne ? reachesOne.select(sign.bitOr(0x3ff00000), sign) : sign;
  return { high: small.select(high, whole.high), low: small.select(0, whole.low) };
}

export function trunc(x: Words): Words {
  return toWhole(x, bitsOf(x));
}

function awayFromZeroIf(away: Value, x: Words): Words {
  const raised = int64.select(away, int64.add(bitsOf(x), fractionMask(x)), bitsOf(x));
  return toWhole(x, raised, away.and(classOf(x).ne(0)));
}

export function floor(x: Words): Words {
  return awayFromZeroIf(signed(x.high).lt(0), x);
}

export function ceil(x: Words): Words {
  return awayFromZeroIf(signed(x.high).ge(0), x);
}

/** Halves go to the even neighbour. */
export function round(x: Words): Words {
  const [bits, mask] = [bitsOf(x), fractionMask(x)];
  // The unit's bit is the one above the mask. From 1 to 2 that is the exponent's last bit, which is set as it should be.
  const unit = int64.add(mask, int64.literal(x.low.builder, 'uint32', 1n));
  const { high, low } = int64.bitAnd(bits, unit);
  const odd = int64.fromInteger(high.bitOr(low).minimum(1).bitAnd(mask.low), 'uint32');
  const raised = int64.add(int64.add(bits, int64.shiftRight(mask, 1)), odd);
  return toWhole(x, raised, classOf(x).gt(0x3fe00000));
}
