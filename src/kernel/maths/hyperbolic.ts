import type { Value } from '../value.ts';
import { expOfPair, nearestPower, reducedExpm1, withoutLn2 } from './exponential.ts';
import { atMost, constant, flipSign, type Format, isInfinite, pinned, scale, topWord } from './format.ts';
import { finiteLog1p } from './logarithm.ts';
import { pairOf } from './pair.ts';
import { oddPolynomial } from './polynomial.ts';

/** exp(|x|) / 2, which overflows only where sinh and cosh do, and exp(-|x|) / 2 as far as it counts beside that. */
function halfExponentials(format: Format, x: Value): { growing: Value; decaying: Value } {
  const { significand, exponent } = expOfPair(format, pairOf(atMost(x.abs(), format.bias * 0.75)));
  const growing = scale(format, significand, exponent.sub(1));
  return { growing, decaying: constant(x, 0.25).div(atMost(growing, 2 ** format.precision)) };
}

export function sinh(format: Format, x: Value): Value {
  const { growing, decaying } = halfExponentials(format, x);
  return x.abs().lt(1).select(oddPolynomial(x, format.constants.sinh), growing.sub(decaying)).copySign(x);
}

export function cosh(format: Format, x: Value): Value {
  const { growing, decaying } = halfExponentials(format, x);
  return growing.add(decaying);
}

/** q / (q + 2), where q = exp(2|x|) - 1. */
export function tanh(format: Format, x: Value): Value {
  const size = atMost(x.abs(), format.precision / 2);
  const twice = size.add(size);
  const { n, power } = nearestPower(format, twice, Math.LOG2E);
  const q = power.mad(reducedExpm1(format, withoutLn2(format, twice, n)), pinned(format, power.sub(1)));
  if (!format.shader) return flipSign(q.div(q.add(2)), topWord(x));
  // An inexact division must not pass 1 or stop short of it, so it gives only the distance from 1 there.
  const large = q.gt(2);
  const quotient = large.select(-2, q).div(pinned(format, q).add(2));
  return flipSign(large.select(quotient.add(1), quotient), topWord(x));
}

/** log(1 + usual), or log(2 size) once `size` is so large that this is the inverse sinh and cosh alike. */
function inverseHyperbolic(format: Format, size: Value, usual: Value): Value {
  const large = size.gt(2 ** format.precision);
  const logarithm = finiteLog1p(format, large.select(size, usual));
  return isInfinite(size)
    .or(size.isNaN())
    .select(size, large.select(logarithm.add(Math.LN2), logarithm));
}

export function asinh(format: Format, x: Value): Value {
  const square = x.mul(x);
  return inverseHyperbolic(format, x.abs(), x.abs().add(square.div(square.add(1).sqrt().add(1)))).copySign(x);
}

export function acosh(format: Format, x: Value): Value {
  const excess = pinned(format, x.sub(1));
  const root = excess.mad(excess, excess.add(excess)).sqrt();
  return x.lt(1).select(NaN, inverseHyperbolic(format, x, excess.add(root)));
}

/** log(1 + 2a / (1 - a)) / 2 for a = |x|, with the exact 2a drawn out of the quotient. */
export function atanh(format: Format, x: Value): Value {
  const size = x.abs();
  const ratio = size.add(x.mul(x).div(constant(x, 1).sub(size)));
  const beyond = size.eq(1).select(constant(x, Infinity), NaN);
  return size
    .lt(1)
    .select(finiteLog1p(format, ratio.mul(2)).mul(0.5), beyond)
    .copySign(x);
}
