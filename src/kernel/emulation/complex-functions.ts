// The maths functions of a complex number, with the branch cuts and special values of C's Annex G and the Array API
// standard. The sign of a zero picks the side of a cut. The inverse functions and tanh follow Kahan, "Branch cuts for
// complex elementary functions" (1987).
import { type FloatType, normalRangeOf, precisionOf } from '../../core/dtype.ts';
import type { MathsFunction } from '../ir.ts';
import { constant as real } from '../maths/format.ts';
import type { Operand, Value } from '../value.ts';
import {
  abs,
  type ComplexParts,
  constant,
  div,
  isNaN,
  mapParts,
  mul,
  oneNorm,
  rescale,
  scale,
  select,
  sqrt,
} from './complex.ts';
import { variableOf } from './variable.ts';

const maths = (name: MathsFunction, x: Value, ...others: Operand[]): Value => x.builder.maths(name, x, ...others);
const precisionAt = (x: Value): number => precisionOf(x.dtype as FloatType);
/** 2 to this power overflows. */
const rangeAt = (x: Value): number => normalRangeOf(x.dtype as FloatType) + 2;
const isFinite = (x: Value): Value => x.abs().lt(Infinity);
const hasPartAbove = ({ re, im }: ComplexParts, size: number): Value => re.abs().gt(size).or(im.abs().gt(size));
const hasInfinity = ({ re, im }: ComplexParts): Value => re.abs().eq(Infinity).or(im.abs().eq(Infinity));

/** A NaN gives +0, since its sign differs between devices. */
const zeroSignedAs = (x: Value): Value => real(x, 0).copySign(x.isNaN().select(0, x));

/** i times the conjugate. An odd function and its circular twin, such as sinh and sin, differ by this on both sides. */
const swapped = ({ re, im }: ComplexParts): ComplexParts => ({ re: im, im: re });

/** cos y + i sin y, to be multiplied by an exponential of x. Where that is 0 or infinite, the real part is so for any y. */
function direction({ re: x, im: y }: ComplexParts): ComplexParts {
  const lost = isFinite(y).not();
  return {
    re: lost.and(x.abs().eq(Infinity)).select(1, maths('cos', y)),
    im: maths('sin', y),
  };
}

/**
 * base^x may overflow where its product with a sine does not. So up to two whole steps come off a large x, which is
 * exact, and `grow` multiplies by what they stand for.
 */
function withoutOverflow(x: Value, base: 'e' | 2): { rest: Value; grow(part: Value): Value } {
  const limit = Math.floor((rangeAt(x) - 0.1) * (base === 2 ? 1 : Math.LN2));
  const step = Math.ceil(0.6 * limit);
  const steps = [x.gt(limit), x.gt(limit + step)];
  const factor = real(x, base === 2 ? 2 ** step : Math.exp(step));
  return {
    rest: steps.reduce((rest, taken) => taken.select(rest.sub(step), rest), x),
    grow: (part) => steps.reduce((grown, taken) => grown.mul(taken.select(factor, 1)), part),
  };
}

function exponential(z: ComplexParts, base: 'e' | 2): ComplexParts {
  const { re: x, im: y } = z;
  const { rest, grow } = withoutOverflow(x, base);
  const turn = mapParts(direction(base === 2 ? { re: x, im: y.mul(Math.LN2) } : z), grow);
  // A subnormal angle has lost bits, so a small y grows first.
  const sine =
    base === 2
      ? y
          .abs()
          .lt(2 ** -precisionAt(y))
          .select(grow(y).mul(Math.LN2), turn.im)
      : turn.im;
  const { re, im } = scale({ re: turn.re, im: sine }, maths(base === 2 ? 'exp2' : 'exp', rest));
  const vanishes = y.eq(0).or(x.eq(-Infinity).and(isFinite(y).not()));
  return { re, im: vanishes.select(zeroSignedAs(y), im) };
}

export function exp(z: ComplexParts): ComplexParts {
  return exponential(z, 'e');
}

/** The angle is a rounded product, so the error grows with the imaginary part. */
export function exp2(z: ComplexParts): ComplexParts {
  return exponential(z, 2);
}

export function expm1(z: ComplexParts): ComplexParts {
  const { re: cos, im: sin } = direction(z);
  const versine = cos.gt(0.5).select(sin.mul(sin).div(cos.add(1)), real(cos, 1).sub(cos));
  // Adding 0 makes the result for -0 that of exp(-0) - 1.
  const near = maths('expm1', z.re).mul(cos).sub(versine).add(0);
  const { re, im } = exp(z);
  return { re: z.re.abs().lt(1).select(near, re.sub(1)), im };
}

/** `excess` is |z|^2 - 1, formed without rounding |z|^2. Near the unit circle it holds the bits that the modulus loses. */
function logarithm(z: ComplexParts, excess: Value, name: 'log' | 'log2' | 'log10'): ComplexParts {
  const unit = { log: 1, log2: Math.LOG2E, log10: Math.LOG10E }[name];
  const { scaled, ofExponent } = rescale(z);
  const near = excess.abs().lt(0.5);
  const square = excess.add(1);
  const leading = maths(name, near.select(square, abs(scaled)));
  const lost = excess.sub(square.sub(1)).div(square);
  const re = near.select(lost.mul(unit).add(leading).mul(0.5), leading.add(ofExponent((n) => n * Math.LN2 * unit)));
  return { re, im: maths('atan2', z.im, z.re).mul(unit) };
}

function excessOf({ re, im }: ComplexParts): Value {
  const [larger, smaller] = [re.abs().maximum(im.abs()), re.abs().minimum(im.abs())];
  return larger.sub(1).mul(larger.add(1)).add(smaller.mul(smaller));
}

export function log(z: ComplexParts): ComplexParts {
  return logarithm(z, excessOf(z), 'log');
}

export function log2(z: ComplexParts): ComplexParts {
  return logarithm(z, excessOf(z), 'log2');
}

export function log10(z: ComplexParts): ComplexParts {
  return logarithm(z, excessOf(z), 'log10');
}

export function log1p({ re, im }: ComplexParts): ComplexParts {
  return logarithm({ re: re.add(1), im }, re.mul(re.add(2)).add(im.mul(im)), 'log');
}

/** f(x) cos y + i g(x) sin y, where f and g are sinh and cosh in either order. A zero factor wins over any other. */
function hyperbolic(z: ComplexParts, first: 'sinh' | 'cosh'): ComplexParts {
  const { re: x, im: y } = z;
  const { rest, grow } = withoutOverflow(x.abs(), 'e');
  const [odd, even] = [maths('sinh', rest).copySign(x), maths('cosh', rest)];
  const turn = mapParts(direction(z), grow);
  const timesOdd = (part: Value): Value => x.eq(0).and(isFinite(y).not()).select(x, odd.mul(part));
  const onAxis = y.eq(0);
  if (first === 'sinh') return { re: timesOdd(turn.re), im: onAxis.select(y, even.mul(turn.im)) };
  return { re: even.mul(turn.re), im: onAxis.select(y.mul(real(x, 1).copySign(x)), timesOdd(turn.im)) };
}

export function sinh(z: ComplexParts): ComplexParts {
  return hyperbolic(z, 'sinh');
}

export function cosh(z: ComplexParts): ComplexParts {
  return hyperbolic(z, 'cosh');
}

/** (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), with both divided by cos^2 y. */
export function tanh({ re: x, im: y }: ComplexParts): ComplexParts {
  const [s, t] = [maths('sinh', x), maths('tan', y)];
  const secantSquared = t.mul(t).add(1);
  const denominator = secantSquared.mul(s.mul(s)).add(1);
  // Here the real part rounds to 1, and the square of `s` may overflow.
  const large = x.abs().gt(0.4 * precisionAt(x));
  const infinite = x.abs().eq(Infinity);
  const quotient = secantSquared.mul(s.mul(s).add(1).sqrt()).mul(s).div(denominator);
  const re = infinite.or(large.and(isFinite(y))).select(real(x, 1).copySign(x), quotient);
  const im = t.div(large.select(secantSquared, denominator)).div(large.select(s, 1)).div(large.select(s, 1));
  return { re: x.eq(0).select(x, re), im: infinite.or(y.eq(0)).select(zeroSignedAs(y), im) };
}

export function sin(z: ComplexParts): ComplexParts {
  return swapped(sinh(swapped(z)));
}

export function cos({ re, im }: ComplexParts): ComplexParts {
  return cosh({ re: im.neg(), im: re });
}

export function tan(z: ComplexParts): ComplexParts {
  return swapped(tanh(swapped(z)));
}

/**
 * What asin, acos and acosh share: `root`, the real part of sqrt(1 - z^2), and `height`, the size of asin's imaginary
 * part. In the first quadrant both are sums of positive products of the parts of sqrt(1 + z) and sqrt(1 - z).
 */
function arcParts(z: ComplexParts): { root: Value; height: Value } {
  const sizes = mapParts(z, (part) => part.abs());
  // Beside such a number 1 does not count, so quartering it only takes log 4 off the height.
  const large = hasPartAbove(z, 2 ** precisionAt(z.re));
  const { re: x, im: y } = scale(sizes, large.select(real(z.re, 0.25), 1));
  const [p, q] = [x.add(1), real(x, 1).sub(x)].map((re) => sqrt({ re, im: y }));
  const root = large.select(sizes.im, p.re.mul(q.re).add(p.im.mul(q.im)));
  const height = maths('asinh', p.re.mul(q.im).add(p.im.mul(q.re)));
  return {
    root: z.re.eq(0).select(1, root),
    height: hasInfinity(z).select(Infinity, large.select(height.add(Math.log(4)), height)),
  };
}

export function asin(z: ComplexParts): ComplexParts {
  const { root, height } = arcParts(z);
  return { re: maths('atan2', z.re, root), im: height.copySign(z.im) };
}

export function acos(z: ComplexParts): ComplexParts {
  const { root, height } = arcParts(z);
  return { re: maths('atan2', root, z.re), im: height.copySign(z.im).neg() };
}

export function asinh(z: ComplexParts): ComplexParts {
  return swapped(asin(swapped(z)));
}

export function acosh(z: ComplexParts): ComplexParts {
  const { root, height } = arcParts(z);
  return { re: height, im: maths('atan2', root, z.re).copySign(z.im) };
}

/** log((1 + z) / (1 - z)) / 2, in the first quadrant. */
export function atanh(z: ComplexParts): ComplexParts {
  const { re: x, im: y } = mapParts(z, (part) => part.abs());
  const [gap, ySquared] = [real(x, 1).sub(x), y.mul(y)];
  // At the pole the square of y may underflow. The real part is log(2 / y) / 2 there.
  const atPole = gap.eq(0).and(y.lt(2 ** (-2 * precisionAt(x))));
  const ratio = atPole.select(Math.SQRT2, x.mul(4)).div(atPole.select(y.sqrt(), gap.mul(gap).add(ySquared)));
  const near = {
    re: maths('log1p', ratio).mul(atPole.select(real(x, 1), 0.25)),
    im: maths('atan2', y.add(y), gap.mul(x.add(1)).sub(ySquared)).mul(0.5),
  };

  // Where squares would overflow, the result is 1 / z + iπ/2.
  const large = hasPartAbove(z, 2 ** (rangeAt(x) / 2 - 2));
  const shrink = 2 ** (-rangeAt(x) / 2 - 2);
  const small = scale({ re: x, im: y }, shrink);
  const inverse = small.re.div(small.re.mul(small.re).add(small.im.mul(small.im))).mul(shrink);
  const far = {
    re: hasInfinity(z).select(0, inverse),
    im: isNaN(z)
      .and(y.ne(Infinity))
      .select(real(x, NaN), Math.PI / 2),
  };
  const { re, im } = select(large, far, near);
  return { re: x.eq(0).select(x, re).copySign(z.re), im: im.copySign(z.im) };
}

export function atan(z: ComplexParts): ComplexParts {
  return swapped(atanh(swapped(z)));
}

/** Whole exponents below this are taken by multiplying, as in NumPy. */
const wholeLimit = 100;

/** z^n by repeated squaring, for an `int32` from 1 up to `wholeLimit`. It never multiplies by 1, which would spoil an infinity. */
function wholePower(z: ComplexParts, n: Value): ComplexParts {
  const k = n.builder;
  const [product, square] = [variableOf(z), variableOf(z)];
  k.for(1, Math.ceil(Math.log2(wholeLimit)), 1, (bit) => {
    const rest = n.shiftRight(bit);
    k.if(rest.ne(0).any(), () => {
      const [before, factor] = [product.get(), square.get()];
      const squared = mul(factor, factor);
      const isFirst = rest.shiftLeft(bit).eq(n);
      product.set(select(rest.bitAnd(1).eq(0), before, select(isFirst, squared, mul(before, squared))));
      square.set(squared);
    });
  });
  return product.get();
}

/**
 * The principal value. A small whole power is exact where the products are. Any other is exp(w log z), whose error grows
 * with |w log z|. z^0 is 1, and 0^w is 0 if the real part of w is positive, or else NaN.
 */
export function pow(base: ComplexParts, w: ComplexParts): ComplexParts {
  const k = base.re.builder;
  const z = mapParts(base, (part) => part.splat(Math.max(part.lanes, w.re.lanes)));
  const isWhole = w.im.eq(0).and(w.re.trunc().eq(w.re)).and(w.re.abs().lt(wholeLimit));
  const product = wholePower(z, isWhole.select(w.re.abs(), 0).convert('int32'));
  const inverts = isWhole.and(w.re.lt(0));
  const power = variableOf(product);
  k.if(inverts.any(), () => power.set(select(inverts, div(constant(z.re, 1), product), product)));

  // A product that has left the range gives way to the logarithm, unless the base itself is not finite.
  const [finite, finiteProduct] = [z, product].map(({ re, im }) => isFinite(re).and(isFinite(im)));
  const underflows = inverts.and(oneNorm(product).lt(2 ** (2 - rangeAt(z.re))));
  const general = isWhole.not().or(finite.and(finiteProduct.not())).or(underflows);
  k.if(general.any(), () => power.set(select(general, exp(mul(log(z), w)), power.get())));

  const ofZero = w.re.gt(0).select(real(z.re, 0), NaN);
  return select(oneNorm(w).eq(0), constant(z.re, 1), select(oneNorm(z).eq(0), { re: ofZero, im: ofZero }, power.get()));
}
