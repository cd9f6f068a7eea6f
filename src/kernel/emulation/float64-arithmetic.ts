// The correctly rounded operations of IEEE 754 on two words. None has a branch or a loop.
import type { Value } from '../value.ts';
import {
  alignTo,
  classOf,
  type Exceptions,
  infinity,
  limbBits,
  limbMask,
  magnitudeOf,
  normalize,
  pack,
  signed,
  signOf,
  subtractFrom,
  unpack,
  type Unpacked,
  unsigned,
} from './float64-unpacked.ts';
import * as int64 from './int64.ts';
import type { Words } from './int64.ts';

/** Half a limb. Several products of two digits add up within an `int32`. */
const digitBits = 14;
const digitMask = 2 ** digitBits - 1;
const radix = 2 ** digitBits;

const withoutSign = (x: Words): Words => ({ high: magnitudeOf(x), low: x.low });
const signsDiffer = (a: Words, b: Words): Value => signed(a.high).bitXor(signed(b.high));
const normalized = (x: Words): Unpacked => normalize(unpack(magnitudeOf(x), x.low), 3, false);
const nearestInteger = (x: Value): Value => x.round().convert('int32');

/** The two magnitudes, exchanged where `swaps` holds. */
function bySize(swaps: Value, a: Words, b: Words): [larger: Words, smaller: Words] {
  return [int64.select(swaps, withoutSign(b), withoutSign(a)), int64.select(swaps, withoutSign(a), withoutSign(b))];
}

export function neg({ high, low }: Words): Words {
  return { high: unsigned(high).bitXor(0x80000000), low };
}

export function add(a: Words, b: Words): Words {
  const swaps = int64.lt(withoutSign(a), withoutSign(b));
  const [larger, smaller] = bySize(swaps, a, b);
  const x = unpack(larger.high, larger.low);
  const y = alignTo(x.exponent, unpack(smaller.high, smaller.low));

  const direction = signsDiffer(a, b).shiftRight(31).bitOr(1);
  const lowerSum = y.lower.mad(direction, x.lower);
  const upper = y.upper.mad(direction, x.upper).add(lowerSum.shiftRight(limbBits));
  const lower = lowerSum.bitAnd(limbMask);
  const cancels = upper.bitOr(lower).eq(0);
  // The sum may be a bit longer. Counting that as a fourth guard bit leaves only shifts to the left.
  const sum = normalize({ exponent: cancels.select(0, x.exponent.add(1)), upper, lower }, 4, true);

  const [first, second] = [signed(a.high), signed(b.high)];
  const sign = signOf(cancels.select(first.bitAnd(second), swaps.select(second, first)));
  const notFinite = larger.high.ge(infinity);
  const isNaN = notFinite.and(
    larger.high
      .bitOr(signed(larger.low.minimum(1)))
      .gt(infinity)
      .or(cancels),
  );
  return pack(sign, sum, 4, { notFinite, isNaN });
}

export function sub(a: Words, b: Words): Words {
  return add(a, neg(b));
}

/** Rounds a product or a quotient, whose significand has 56 or 57 bits and whose exponent may be negative. */
function finish(sign: Value, result: Unpacked, vanishes: Value, exceptions: Exceptions): Words {
  const exponent = vanishes.select(-2 * limbBits, result.exponent);
  const target = exponent.add(result.upper.shiftRight(limbBits)).maximum(0);
  return pack(sign, alignTo(target, { ...result, exponent }), 3, exceptions);
}

/** From the lowest up. */
function digitsOf({ upper, lower }: Unpacked): Value[] {
  return [lower, upper].flatMap((limb) => [limb.bitAnd(digitMask), limb.shiftRight(digitBits)]);
}

export function mul(a: Words, b: Words): Words {
  // Only the smaller factor is normalized: if the larger one is subnormal too, the product rounds to zero.
  const [larger, smaller] = bySize(classOf(a).lt(classOf(b)), a, b);
  const x = unpack(larger.high, larger.low, 4);
  const y = normalize(unpack(smaller.high, smaller.low), 3, false);

  const [first, second] = [digitsOf(x), digitsOf(y)];
  const columns = [first[0].mul(second[0])];
  for (let column = 1; column < 7; column++) {
    const carry = columns[column - 1].shiftRight(digitBits);
    columns.push(
      first.reduce((sum, digit, i) => (column - i in second ? digit.mad(second[column - i], sum) : sum), carry),
    );
  }
  const sticky = columns
    .slice(0, 4)
    .reduce((all, column) => all.bitOr(column))
    .bitAnd(digitMask)
    .minimum(1);
  const lower = columns[5].bitAnd(digitMask).mad(radix, columns[4].bitAnd(digitMask)).bitOr(sticky);
  const product = { exponent: x.exponent.add(y.exponent).sub(1022), upper: columns[6], lower };

  const [greatest, vanishes] = [classOf(a).maximum(classOf(b)), classOf(a).minimum(classOf(b)).eq(0)];
  const notFinite = greatest.ge(infinity);
  const isNaN = vanishes.select(notFinite, greatest.gt(infinity));
  return finish(signOf(signsDiffer(a, b)), product, vanishes, { notFinite, isNaN });
}

/** It rounds twice. */
export function mad(a: Words, b: Words, c: Words): Words {
  return add(mul(a, b), c);
}

/** The limbs of high * 2^28 + low, for a `low` of either sign. */
function carried(high: Value, low: Value): Pick<Unpacked, 'upper' | 'lower'> {
  return { upper: high.add(low.shiftRight(limbBits)), lower: low.bitAnd(limbMask) };
}

/**
 * Long division in four signed digits. Each is the nearest to an estimate in `float32`, which needs only 16 good bits.
 * The remainder is exact: it stays below the divisor, so whatever wraps on the way cancels.
 */
export function div(a: Words, b: Words): Words {
  const [x, y] = [normalized(a), normalized(b)];
  const [y0, y1] = digitsOf(y);
  const minusReciprocal = a.low.builder.literal('float32', -radix).div(y.upper.convert('float32'));
  let { upper, lower } = x;
  const minusDigits = Array.from({ length: 4 }, () => {
    const digit = nearestInteger(upper.convert('float32').mul(minusReciprocal));
    const middle = digit.mad(y1, lower);
    upper = digit.mad(y.upper, upper.mad(radix, middle.shiftRight(digitBits)));
    lower = digit.mad(y0, middle.bitAnd(digitMask).shiftLeft(digitBits));
    return digit;
  });
  const remainder = carried(upper, lower);
  const [high, low] = [0, 2].map((i) => minusDigits[i].mad(-radix, subtractFrom(0, minusDigits[i + 1])));
  const floor = carried(high, low.add(remainder.upper.shiftRight(31)));
  const sticky = signed(unsigned(remainder.upper.bitOr(remainder.lower)).minimum(1));
  const quotient = {
    exponent: x.exponent.sub(y.exponent).add(1021),
    upper: floor.upper,
    lower: floor.lower.bitOr(sticky),
  };

  const [top, bottom] = [classOf(a), classOf(b)];
  const [vanishes, explodes] = [top.eq(0).or(bottom.eq(infinity)), top.eq(infinity).or(bottom.eq(0))];
  const isNaN = vanishes.and(explodes).or(top.maximum(bottom).gt(infinity));
  return finish(signOf(signsDiffer(a, b)), quotient, vanishes, { notFinite: explodes.or(isNaN), isNaN });
}

/** The integer part of the root of (upper * 2^28 + lower) * 2^56, in four digits that are found as those of `div` are. */
function integerRoot(upper: Value, lower: Value): Pick<Unpacked, 'upper' | 'lower'> {
  const estimate = upper.convert('float32').sqrt();
  const slope = upper.builder.literal('float32', 0.5).div(estimate);
  const digitFor = (remainder: Value): Value => nearestInteger(remainder.convert('float32').mul(slope));

  const first = nearestInteger(estimate);
  const head = first.mad(radix, digitFor(upper.sub(first.mul(first)).shiftLeft(digitBits)));
  const minusTwiceHead = head.mul(-2);
  const afterHead = upper.mad(2 ** limbBits, lower).sub(head.mul(head));
  const third = digitFor(afterHead);
  // The remainder is now afterThird * 2^14 - third^2.
  const afterThird = third.mad(minusTwiceHead, afterHead.shiftLeft(digitBits));
  const square = third.mul(third);
  const fourth = digitFor(afterThird.sub(square.shiftRight(digitBits)));

  // Of the last remainder only the sign counts, so its lower digits are only carried.
  const middle = third.mul(-2).mad(fourth, subtractFrom(0, fourth.mul(fourth)).shiftRight(digitBits));
  const last = fourth.mad(minusTwiceHead, afterThird.mad(radix, middle.shiftRight(digitBits))).sub(square);
  return carried(head, third.mad(radix, fourth).add(last.shiftRight(31)));
}

export function sqrt(a: Words): Words {
  const x = normalized(a);
  const halves = x.exponent.bitAnd(1).bitXor(1);
  const { upper, lower } = integerRoot(
    x.upper.shiftRight(halves),
    x.upper.bitAnd(halves).mad(2 ** (limbBits - 1), x.lower.shiftRight(halves)),
  );
  // No root lies midway between two floats, so the sticky bit may always be set.
  const root = { exponent: x.exponent.shiftRight(1).add(511), upper, lower: lower.bitOr(1) };
  // Read as unsigned, the negative numbers lie beyond the NaNs.
  const high = unsigned(a.high);
  const rank = high.bitOr(a.low.minimum(1));
  const result = pack(signOf(high), root, 3, { notFinite: rank.ge(infinity), isNaN: rank.gt(infinity) });
  return int64.select(classOf(a).eq(0), { high, low: a.low }, result);
}
