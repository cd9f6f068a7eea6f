// Writes an angle as a count of quarter turns and a remainder of at most an eighth of a turn.
import type { Value } from '../value.ts';
import {
  constant,
  decomposeNormal,
  type Format,
  formatOf,
  isInfinite,
  nearestInteger,
  pinned,
  powerOfTwo,
} from './format.ts';
import { constantPair, multiplyPairs, orderedSum, pairOf, roundPair } from './pair.ts';

export interface ReducedAngle {
  /** An `int32` whose last two bits count. */
  readonly quadrant: Value;
  readonly remainder: Value;
}

/** Subtracts the multiple of pi / 2 in parts that are short enough for exact products (Cody and Waite 1980). */
function reduceInSteps(format: Format, angle: Value): ReducedAngle {
  const { nearest, bits } = nearestInteger(format, angle.mul(2 / Math.PI), 1, 0);
  const steps: readonly number[] = format.constants.halfPiSteps;
  return { quadrant: bits, remainder: steps.reduce((rest, step) => pinned(format, nearest.mad(-step, rest)), angle) };
}

/** Enough for a full remainder even at the float that lies nearest to a multiple of pi / 2. */
const fractionDigits = 6;

/**
 * Multiplies by just those digits of 2 / pi that reach the quadrant and the remainder (Payne and Hanek 1983). Digits
 * are signed integers of half a float's precision, so every product and sum is exact.
 */
function reduceByDigits(format: Format, angle: Value): ReducedAngle {
  const { dtype, precision, constants } = format;
  const width = precision >> 1;
  const base = 2 ** width;

  // angle = whole * base^place, where whole is an integer of three digits. The bound keeps idle lanes in the table.
  const { significand, exponent } = decomposeNormal(format, angle, 1);
  const lastBit = exponent.sub(precision - 1).convert(dtype);
  const place = lastBit.add(0.5).mul(1 / width).floor().convert('int32').maximum(-2); // prettier-ignore
  const whole = significand.mul(powerOfTwo(format, exponent.sub(place.mul(width))));
  // Where it is in range, `float64` rounds by a sum: if emulated, that joins the loop of the products around it.
  const split = (x: Value, bySum = !format.shader): { carry: Value; digit: Value } => {
    const carry = bySum ? nearestInteger(format, x, 1 / base, 0).nearest : x.mul(1 / base).round();
    return { carry, digit: pinned(format, carry.mad(-base, x)) };
  };
  const first = split(whole, false);
  const second = split(first.carry);
  const digits = [first.digit, second.digit, second.carry];

  // Column c of the product weighs base^-c. Those ahead of column 0 are whole turns.
  const factor = (offset: number): Value => angle.builder.table(dtype, constants.twoOverPi, place.add(offset + 2));
  const column = (c: number, carry: Value): Value => digits.reduce((sum, d, i) => d.mad(factor(c + i), sum), carry);
  let carry = constant(angle, 0);
  let fraction = pairOf(carry);
  for (let c = fractionDigits; c > 0; c--) {
    const next = split(column(c, carry));
    const sum = orderedSum(format, next.digit.mul(base ** -c), fraction.high);
    fraction = { high: sum.high, low: sum.low.add(fraction.low) };
    carry = next.carry;
  }
  const remainder = roundPair(format, multiplyPairs(format, fraction, constantPair(angle, constants.halfPi)));
  return {
    quadrant: split(column(0, carry)).digit.convert('int32'),
    remainder: isInfinite(angle).select(NaN, remainder),
  };
}

function reduceInFloat64(angle: Value): ReducedAngle {
  const { quadrant, remainder } = reduceAngle(formatOf('float64', false), angle.convert('float64'));
  return { quadrant, remainder: remainder.convert('float32') };
}

/** `angle` is not negative. */
export function reduceAngle(format: Format, angle: Value): ReducedAngle {
  const k = angle.builder;
  const single = format.dtype === 'float32';
  const usual = reduceInSteps(format, angle);
  const [quadrant, remainder] = [k.variable(usual.quadrant), k.variable(usual.remainder)];
  k.if(angle.gt(1.5 * 2 ** (single ? 12 : 24)), () => {
    const large = single && !format.shader ? reduceInFloat64(angle) : reduceByDigits(format, angle);
    quadrant.set(large.quadrant);
    remainder.set(large.remainder);
  });
  return { quadrant: quadrant.get(), remainder: remainder.get() };
}
