import type { Value } from '../value.ts';
import { float32Only } from './coefficients.ts';
import { exponentLimit, expOfPair } from './exponential.ts';
import { atMost, constant, type Decomposed, type Format, pinned, scale } from './format.ts';
import { halves } from './pair.ts';
import { polynomial } from './polynomial.ts';

/** Past this, 1 - erf(x) loses too many bits to serve as erfc. */
const tailStart = 0.875;

/** 1/√2 - 3/4. */
const halfRootRest = -0.042893218813452476;

/** erf(x) - x, for |x| up to `tailStart`. */
function erfExcess(format: Format, x: Value): Value {
  return pinned(format, x.mul(polynomial(x.mul(x), format.constants.erf)));
}

/**
 * 2z erfc(z) for z = `size` √`rate`, from `tailStart` on, as exp(P(t) - z^2). P stays small, so its roundings hardly
 * count. `rate` is a power of two.
 */
function scaledTail(format: Format, size: Value, rate: number): Decomposed {
  const z = rate === 1 ? size : size.mul(Math.sqrt(rate));
  const correction = polynomial(constant(z, 2).sub(z).div(z.add(2)), format.constants.erfc);
  // The exponential would magnify a rounding of the square, so the bulk of it is kept exact.
  const { high, low } = halves(format, size);
  return expOfPair(format, {
    high: high.mul(high).mul(-rate),
    low: pinned(format, low.mul(size.add(high)).mad(-rate, correction)),
  });
}

/** erfc |x| from `tailStart` on. */
function erfcTail(format: Format, x: Value): Value {
  const size = atMost(x.abs(), Math.sqrt(exponentLimit(format) * Math.LN2));
  const { significand, exponent } = scaledTail(format, size, 1);
  return scale(format, pinned(format, significand.div(size)), exponent.sub(1));
}

/** y / sqrt(1 + y^2), which levels off as erf does, so one odd polynomial y serves the whole range. */
function erfFloat32(format: Format, x: Value): Value {
  const square = x.mul(x);
  // A shader works on a multiple of y, or it would flush the product for the least normal arguments.
  const [magnified, unit] = format.shader ? [pinned(format, x.mul(16)), 16] : [x, 1];
  const y = magnified.mad(polynomial(square, float32Only.erfSigmoid), magnified);
  const value = y.div(y.mad(y, unit ** 2).sqrt());
  if (!format.shader) return square.gt(16).select(constant(x, 1).copySign(x), value);
  // Rounded correctly, the quotient never passes 1. In a shader it might. Setting the sign last spares the result a shield.
  const level = square.gt(16).or(value.abs().gt(1));
  return x.isNaN().select(x, level.select(1, value)).copySign(x);
}

export function erf(format: Format, x: Value): Value {
  if (format.dtype === 'float32') return erfFloat32(format, x);
  const outer = constant(x, 1).sub(erfcTail(format, x)).copySign(x);
  return x
    .abs()
    .lt(tailStart)
    .select(x.add(erfExcess(format, x)), outer);
}

export function erfc(format: Format, x: Value): Value {
  const inner = pinned(format, constant(x, 1).sub(x)).sub(erfExcess(format, x));
  const tail = erfcTail(format, x);
  return x
    .abs()
    .lt(tailStart)
    .select(inner, x.lt(0).select(constant(x, 2).sub(tail), tail));
}

export function gelu(format: Format, x: Value): Value {
  const size = atMost(x.abs(), Math.sqrt(2 * exponentLimit(format) * Math.LN2));
  const { significand, exponent } = scaledTail(format, size, 0.5);
  const tail = scale(format, pinned(format, significand.mul(Math.SQRT2)), exponent.sub(2));
  const z = pinned(format, x.mul(Math.SQRT1_2));
  // 1 + z would cancel and expose the rounding of z, so its bulk, 1 + x/2 + x/4, is summed apart.
  const leading = pinned(format, pinned(format, x.mul(0.5).add(1)).add(pinned(format, x.mul(0.25))));
  const inner = pinned(format, leading.add(pinned(format, x.mad(halfRootRest, erfExcess(format, z))))).mul(x.mul(0.5));
  return z
    .abs()
    .lt(tailStart)
    .select(inner, x.lt(0).select(tail.neg(), x.sub(tail)));
}
