// Each function here writes its argument as n ln 2 + r, with |r| <= ln 2 / 2, and scales exp(r) by 2^n.
import type { Value } from '../value.ts';
import {
  atLeast,
  atMost,
  constant,
  type Decomposed,
  type Format,
  fromTopWord,
  nearestInteger,
  pinned,
} from './format.ts';
import { orderedSum, type Pair } from './pair.ts';
import { polynomial } from './polynomial.ts';

/** The integer n that is nearest to `x` times `factor`, and 2^(n + offset) if that is normal. */
export function nearestPower(format: Format, x: Value, factor: number, offset: number = 0): { n: Value; power: Value } {
  const { nearest, bits } = nearestInteger(format, x, factor, format.bias + offset);
  return { n: nearest, power: fromTopWord(format, bits.shiftLeft(format.exponentShift)) };
}

/** x - n ln 2, where the first step is exact. */
export function withoutLn2(format: Format, x: Value, n: Value): Value {
  const [high, low] = format.constants.ln2;
  return n.mad(-low, pinned(format, n.mad(-high, x)));
}

/** 2^limit overflows, and 2^-limit rounds to zero. */
export function exponentLimit(format: Format): number {
  return format.bias + format.precision + 1;
}

/** The least and the greatest `float32` x for which base^x is a normal `float32`. */
function normalRange(log2OfBase: number): [number, number] {
  return log2OfBase === 1 ? [-126, 128 - 2 ** -17] : [-87.33654022216797, 88.72283172607422];
}

/** r, for an argument and the n that was chosen for it. */
type Remainder = (x: Value, n: Value) => Value;

/** A shader may flush subnormals, so adding n to the exponent serves every result. */
function shaderExponential(format: Format, x: Value, log2OfBase: number, remainder: Remainder): Value {
  const { n, power } = nearestPower(format, x, log2OfBase);
  const r = remainder(x, n);
  const significand = r.mad(polynomial(r, format.constants.exp), 1);
  const scaled = significand.bitcast('int32').add(power.bitcast('int32').sub(0x3f800000)).bitcast('float32');
  const [least, greatest] = normalRange(log2OfBase);
  return x.lt(least).select(0, x.gt(greatest).select(Infinity, scaled));
}

/** base^x. 2^n comes as two factors, which span subnormal and infinite results with no branch. */
function exponential(format: Format, x: Value, log2OfBase: number, remainder: Remainder): Value {
  if (format.shader) return shaderExponential(format, x, log2OfBase, remainder);
  // At the lower limit both factors are 0, so a masked -Infinity does not take the time of an underflow.
  const limit = (2 * format.bias) / log2OfBase;
  const bounded = x.maximum(-limit).minimum(limit);
  const { nearest, bits } = nearestInteger(format, bounded, log2OfBase, 2 * format.bias);
  const half = bits.shiftRight(1);
  const [first, second] = [half, bits.sub(half)].map((part) =>
    fromTopWord(format, part.shiftLeft(format.exponentShift)),
  );
  const r = remainder(bounded, nearest);
  return r.mul(first).mad(polynomial(r, format.constants.exp), first).mul(second);
}

export function exp(format: Format, x: Value): Value {
  return exponential(format, x, Math.LOG2E, (bounded, n) => withoutLn2(format, bounded, n));
}

export function exp2(format: Format, x: Value): Value {
  return exponential(format, x, 1, (bounded, n) => pinned(format, bounded.sub(n)).mul(Math.LN2));
}

/** exp(r) - 1 for a reduced argument. */
export function reducedExpm1(format: Format, r: Value): Value {
  return pinned(format, r.mul(r).mad(polynomial(r, format.constants.expm1), r));
}

export function expm1(format: Format, x: Value): Value {
  const bounded = atLeast(atMost(x, (format.bias + 1.25) * Math.LN2), -format.precision);
  // Half of the result is formed first, because 2^n itself may overflow where the result does not.
  const { n, power } = nearestPower(format, bounded, Math.LOG2E, -1);
  const half = power.mad(reducedExpm1(format, withoutLn2(format, bounded, n)), pinned(format, power.sub(0.5)));
  const tiny = x.abs().lt(2 ** -format.precision);
  return tiny.select(x, pinned(format, half).mul(2));
}

/**
 * The exponential of a pair whose low part is small, and whose sum is within 1.5 times `exponentLimit`, in units of
 * ln 2. Before its last rounding the significand is within half an ulp, so a result that a float can hold is exact.
 */
export function expOfPair(format: Format, { high, low }: Pair): Decomposed {
  const [ln2High, ln2Low] = format.constants.ln2;
  const n = high.add(low).mul(Math.LOG2E).round();
  const [exact, rest] = [pinned(format, n.mad(-ln2High, high)), pinned(format, n.mad(-ln2Low, low))];
  const r = exact.add(rest);
  // exp(r) = (1 + exact) + (rest + r^2 P(r)). The rounding of r reaches only the last term.
  const leading = orderedSum(format, constant(r, 1), exact);
  const trailing = r.mul(r).mad(polynomial(r, format.constants.expm1), rest.add(leading.low));
  return { significand: leading.high.add(pinned(format, trailing)), exponent: n.convert('int32') };
}
