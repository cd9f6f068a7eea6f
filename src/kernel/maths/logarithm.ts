// Each function here writes its argument as 2^n m, with m between sqrt(1/2) and sqrt(2). With s = (m - 1) / (m + 1),
// log m = 2s + 2s^3 / 3 + 2s^5 / 5 + ...
import type { Value } from '../value.ts';
import {
  constant,
  decompose,
  type Decomposed,
  decomposeNormal,
  type Format,
  isZero,
  pinned,
  topWord,
  unless,
} from './format.ts';
import { addPairs, constantPair, halves, multiplyPairs, orderedSum, type Pair, pairOf, roundPair } from './pair.ts';
import { polynomial } from './polynomial.ts';

/** log m as f + s * tail. Since 2s = f - sf, the exact f = m - 1 leads, and the division's error is scaled down. */
function seriesOf(format: Format, significand: Value): { f: Value; s: Value; tail: Value } {
  const f = pinned(format, significand.sub(1));
  const s = f.div(significand.add(1));
  const square = s.mul(s);
  return { f, s, tail: square.mul(polynomial(square, format.constants.log)).sub(f) };
}

/** The logarithm of a positive finite number, plus a small `correction` if there is one. */
function logOfParts(format: Format, { significand, exponent }: Decomposed, correction?: Value): Value {
  const { f, s, tail } = seriesOf(format, significand);
  const n = exponent.convert(format.dtype);
  // ln 2 happens to lie within a thirtieth of an ulp of a float32.
  if (format.dtype === 'float32' && !correction) return n.mad(Math.LN2, s.mad(tail, f));
  const [high, low] = format.constants.ln2;
  const small = s.mad(tail, correction ? n.mad(low, correction) : n.mul(low));
  return n.mad(high, pinned(format, f.add(pinned(format, small))));
}

export function logOfNormal(format: Format, x: Value): Value {
  return logOfParts(format, decomposeNormal(format, x, Math.SQRT1_2));
}

/** The logarithm of a positive finite `x`, to about ten more bits than a float holds. */
export function logAsPair(format: Format, x: Value): Pair {
  const { significand, exponent } = decompose(format, x, Math.SQRT1_2);
  const f = pinned(format, significand.sub(1));
  const denominator = orderedSum(format, constant(x, 2), f);
  const inverse = constant(x, 1).div(denominator.high);

  // Half of the quotient's bits, and then the rest from the remainder, whose first two steps are exact.
  const head = halves(format, f.mul(inverse)).high;
  const divisor = halves(format, denominator.high);
  const remainder = [divisor.high, divisor.low, denominator.low].reduce(
    (rest, part) => pinned(format, rest.sub(head.mul(part))),
    f,
  );
  const s = orderedSum(format, head, remainder.mul(inverse));

  const square = multiplyPairs(format, s, s);
  const z = s.high.mul(s.high);
  const series = addPairs(
    format,
    constantPair(x, format.constants.twoThirds),
    pairOf(z.mul(polynomial(z, format.constants.logTail))),
  );
  const tail = multiplyPairs(format, multiplyPairs(format, square, s), series);
  const logOfSignificand = addPairs(format, { high: s.high.mul(2), low: s.low.mul(2) }, tail);

  const n = exponent.convert(format.dtype);
  const [ln2High, ln2Low] = format.constants.ln2;
  const sum = addPairs(format, { high: n.mul(ln2High), low: n.mul(ln2Low) }, logOfSignificand);
  return orderedSum(format, sum.high, sum.low);
}

/** `logarithm` where `x` is positive and finite, and elsewhere what every logarithm gives. */
function withinDomain(x: Value, logarithm: Value): Value {
  const infinity = x.dtype === 'float32' ? 0x7f800000 : 0x7ff00000;
  const positive = topWord(x).lt(infinity).select(logarithm, x);
  return isZero(x).select(-Infinity, topWord(x).lt(0).select(NaN, positive));
}

function logarithmOf(format: Format, x: Value, ofParts: (parts: Decomposed) => Value): Value {
  // A shader compiler turns a short branch into both of its paths, so one general path is cheaper.
  if (format.shader) return withinDomain(x, ofParts(decompose(format, x, Math.SQRT1_2)));
  // One comparison finds all but the positive normal numbers: the sum wraps for infinity and NaN.
  const unit = 1 << format.exponentShift;
  const word = topWord(x);
  const unusual = word.add(unit).lt(2 * unit);
  return unless(unusual, ofParts(decomposeNormal(format, x, Math.SQRT1_2)), () =>
    withinDomain(x, ofParts(decompose(format, x, Math.SQRT1_2))),
  );
}

export function log(format: Format, x: Value): Value {
  return logarithmOf(format, x, (parts) => logOfParts(format, parts));
}

export function log2(format: Format, x: Value): Value {
  return logarithmOf(format, x, ({ significand, exponent }) => {
    const { f, s, tail } = seriesOf(format, significand);
    return s.mad(tail, f).mad(Math.LOG2E, exponent.convert(format.dtype));
  });
}

/** Nearly always the nearest float, so that a power of ten gives an integer. */
export function log10(format: Format, x: Value): Value {
  const product = multiplyPairs(format, logAsPair(format, x), constantPair(x, format.constants.log10OfE));
  return withinDomain(x, roundPair(format, product));
}

/** log(1 + x) for a finite `x` above -1. */
export function finiteLog1p(format: Format, x: Value): Value {
  const sum = pinned(format, x.add(1));
  const lost = x.sub(pinned(format, sum.sub(1)));
  return logOfParts(format, decomposeNormal(format, sum, Math.SQRT1_2), lost.div(sum));
}

export function log1p(format: Format, x: Value): Value {
  const tiny = x.abs().lt(2 ** -format.precision);
  return tiny.select(x, withinDomain(x.add(1), finiteLog1p(format, x)));
}
