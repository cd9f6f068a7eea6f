// Complex arithmetic on pairs of floats. Zeros, infinities and NaN give what they give in NumPy.
import { type DType, type FloatType, isComplex, normalRangeOf, partOf, precisionOf } from '../../core/dtype.ts';
import type { Builder } from '../builder.ts';
import type { Operand, Value } from '../value.ts';

/** Two `float32` or two `float64` of one width. */
export interface ComplexParts {
  readonly re: Value;
  readonly im: Value;
}

/** The parts of a complex register. */
export function split(z: Value): ComplexParts {
  return { re: z.re(), im: z.im() };
}

/** The complex register with these parts. */
export function join({ re, im }: ComplexParts): Value {
  return re.builder.complex(re, im);
}

/** A literal, in both parts if the type is complex: the identity of a minimum, a maximum, or a sum that keeps -0. */
export function inEachPart(k: Builder, dtype: DType, value: number, lanes: number = 1): Value {
  const part = k.literal(partOf(dtype), value, lanes);
  return isComplex(dtype) ? k.complex(part, part) : part;
}

export function mapParts({ re, im }: ComplexParts, f: (part: Value) => Value): ComplexParts {
  return { re: f(re), im: f(im) };
}

/** A constant of the type and width of `like`. */
export function constant(like: Value, re: number, im: number = 0): ComplexParts {
  const part = (value: number): Value => like.builder.literal(like.dtype, value, like.lanes);
  return { re: part(re), im: part(im) };
}

export function select(condition: Value, a: ComplexParts, b: ComplexParts): ComplexParts {
  return { re: condition.select(a.re, b.re), im: condition.select(a.im, b.im) };
}

export function add(a: ComplexParts, b: ComplexParts): ComplexParts {
  return { re: a.re.add(b.re), im: a.im.add(b.im) };
}

export function sub(a: ComplexParts, b: ComplexParts): ComplexParts {
  return { re: a.re.sub(b.re), im: a.im.sub(b.im) };
}

export function neg(z: ComplexParts): ComplexParts {
  return mapParts(z, (part) => part.neg());
}

export function conj({ re, im }: ComplexParts): ComplexParts {
  return { re, im: im.neg() };
}

/** The product with a real number. */
export function scale(z: ComplexParts, factor: Operand): ComplexParts {
  return mapParts(z, (part) => part.mul(factor));
}

/** Each product and each sum rounds, so the bits are the same on every device. */
export function mul(a: ComplexParts, b: ComplexParts): ComplexParts {
  return { re: a.re.mul(b.re).sub(a.im.mul(b.im)), im: a.re.mul(b.im).add(a.im.mul(b.re)) };
}

/** `mul` in fewer instructions, for kernels that may contract, such as an FFT. */
export function fusedMul(a: ComplexParts, b: ComplexParts): ComplexParts {
  return { re: a.re.mad(b.re, a.im.mul(b.im.neg())), im: a.re.mad(b.im, a.im.mul(b.re)) };
}

export function mad(a: ComplexParts, b: ComplexParts, c: ComplexParts): ComplexParts {
  return { re: a.re.mad(b.re, a.im.mad(b.im.neg(), c.re)), im: a.re.mad(b.im, a.im.mad(b.re, c.im)) };
}

/** |re| + |im|: at most √2 times `abs`, at a fraction of its cost. */
export function oneNorm({ re, im }: ComplexParts): Value {
  return re.abs().add(im.abs());
}

export interface Rescaled {
  readonly scaled: ComplexParts;
  /** `f` of the exponent n for which the number is `scaled` times 2^n. It is even, and mostly 0. */
  ofExponent(f: (exponent: number) => number): Value;
}

/** Moves a number away from the ends of the range, where a sum of its parts would overflow or lose bits. */
export function rescale(z: ComplexParts): Rescaled {
  const dtype = z.re.dtype as FloatType;
  const [range, precision] = [normalRangeOf(dtype), precisionOf(dtype)];
  const [huge, tiny] = [oneNorm(z).gt(2 ** range), oneNorm(z).lt(2 ** (precision - range))];
  const ofExponent: Rescaled['ofExponent'] = (f) =>
    huge.select(f(2), tiny.select(z.re.builder.literal(dtype, f(-2 * precision)), f(0)));
  return {
    scaled: scale(
      z,
      ofExponent((n) => 2 ** -n),
    ),
    ofExponent,
  };
}

/** A quotient as a fraction with a real denominator, by Smith's method (1962), which squares nothing. */
function overReal(dividend: ComplexParts, divisor: ComplexParts): [numerator: ComplexParts, denominator: Value] {
  // Multiplying both by -i puts the divisor's larger part first.
  const turns = divisor.re.abs().lt(divisor.im.abs());
  const [a, b] = [dividend, divisor].map((z) => select(turns, { re: z.im, im: z.re.neg() }, z));
  const ratio = b.im.div(b.re);
  return [{ re: a.re.add(a.im.mul(ratio)), im: a.im.sub(a.re.mul(ratio)) }, b.re.add(b.im.mul(ratio))];
}

/** `div` in fewer instructions, for operands that are far from the ends of the range and a divisor that is not 0. */
export function divInRange(dividend: ComplexParts, divisor: ComplexParts): ComplexParts {
  const [numerator, denominator] = overReal(dividend, divisor);
  return mapParts(numerator, (part) => part.div(denominator));
}

/** Division by zero divides each part by +0. */
export function div(dividend: ComplexParts, divisor: ComplexParts): ComplexParts {
  const [top, bottom] = [rescale(dividend), rescale(divisor)];
  const [numerator, denominator] = overReal(top.scaled, bottom.scaled);
  const byZero = oneNorm(divisor).eq(0);
  const factor = top.ofExponent((n) => 2 ** n).mul(bottom.ofExponent((n) => 2 ** -n));
  return mapParts(select(byZero, dividend, numerator), (part) => part.div(byZero.select(0, denominator)).mul(factor));
}

export function abs({ re, im }: ComplexParts): Value {
  return re.builder.maths('hypot', re, im);
}

/** The argument, from -π to π. */
export function angle({ re, im }: ComplexParts): Value {
  return re.builder.maths('atan2', im, re);
}

/** The principal root. Its larger part comes from a sum that cannot cancel, and the smaller part from the larger. */
export function sqrt(z: ComplexParts): ComplexParts {
  const { scaled, ofExponent } = rescale(z);
  const root = scaled.re
    .abs()
    .add(abs(scaled))
    .mul(0.5)
    .sqrt()
    .mul(ofExponent((n) => 2 ** (n / 2)));
  const height = z.im.abs();
  const infinite = height.eq(Infinity);
  const larger = infinite.select(height, root);
  const smaller = infinite.or(root.eq(0)).select(height, height.div(root.add(root)));
  const left = z.re.lt(0);
  return { re: left.select(smaller, larger), im: left.select(larger, smaller).copySign(z.im) };
}

/** z / |z|, and 0 for 0. One infinite part gives the direction of its axis. */
export function sign(z: ComplexParts): ComplexParts {
  const { scaled } = rescale(z);
  const length = abs(scaled);
  const onAxis = (part: Value, other: Value): Value =>
    other
      .abs()
      .lt(Infinity)
      .select(constant(part, 1).re.copySign(part), part.abs().lt(Infinity).select(constant(part, 0).re, NaN));
  const direction = select(
    length.eq(Infinity),
    { re: onAxis(z.re, z.im), im: onAxis(z.im, z.re) },
    mapParts(scaled, (part) => part.div(length)),
  );
  return select(length.eq(0), constant(length, 0), direction);
}

export function isNaN({ re, im }: ComplexParts): Value {
  return re.isNaN().or(im.isNaN());
}

export function eq(a: ComplexParts, b: ComplexParts): Value {
  return a.re.eq(b.re).and(a.im.eq(b.im));
}

export function ne(a: ComplexParts, b: ComplexParts): Value {
  return a.re.ne(b.re).or(a.im.ne(b.im));
}

/** By the real parts, and then by the imaginary parts. A NaN in any of the four makes it false. */
function precedes(a: ComplexParts, b: ComplexParts, order: 'lt' | 'le'): Value {
  const ordered = a.im.isNaN().or(b.im.isNaN()).not();
  return a.re
    .lt(b.re)
    .and(ordered)
    .or(a.re.eq(b.re).and(a.im[order](b.im)));
}

export function lt(a: ComplexParts, b: ComplexParts): Value {
  return precedes(a, b, 'lt');
}

export function le(a: ComplexParts, b: ComplexParts): Value {
  return precedes(a, b, 'le');
}

/** An operand with a NaN wins, and so does the first of two that are equal. */
export function minimum(a: ComplexParts, b: ComplexParts): ComplexParts {
  return select(isNaN(a).or(le(a, b)), a, b);
}

export function maximum(a: ComplexParts, b: ComplexParts): ComplexParts {
  return select(isNaN(a).or(le(b, a)), a, b);
}
