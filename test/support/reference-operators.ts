// What each elementwise operator means for real floats. Nothing here comes from the library's operator table.
import type { DType } from '../../src/core/dtype.ts';
import type { OperatorName } from '../../src/expr/operators.ts';
import { bitsOfFloat, copySign, floatOfBits, isNegative, roundFloat, roundToEven } from './reference-types.ts';

/** The result before it is rounded to its type. */
export type Meaning = (a: number, b: number, c: number) => number | boolean;

/** The series of positive terms, 7.1.6 in Abramowitz and Stegun. */
function erf(x: number): number {
  if (!(Math.abs(x) < 2)) return Math.sign(x) * (1 - erfc(Math.abs(x)));
  let series = 1;
  for (let n = 60; n > 0; n--) series = 1 + (series * 2 * x * x) / (2 * n + 1);
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * x * series;
}

/** Laplace's continued fraction, 7.1.14 there. The square is split, since exp would magnify its rounding. */
function erfc(x: number): number {
  if (!(x >= 0.5)) return Number.isNaN(x) ? x : 1 - erf(x);
  if (x > 28) return 0;
  let fraction = x;
  for (let n = Math.ceil(20 + 250 / (x * x)); n > 0; n--) fraction = x + n / 2 / fraction;
  const head = Math.fround(x);
  return (Math.exp(-head * head) * Math.exp((head - x) * (head + x))) / (Math.sqrt(Math.PI) * fraction);
}

function mod(a: number, b: number): number {
  const rest = a % b;
  return rest === 0 ? copySign(0, b) : rest < 0 === b < 0 ? rest : rest + b;
}

function floorDiv(a: number, b: number): number {
  if (b === 0) return a / b;
  const rest = a % b;
  const quotient = Math.round((a - rest) / b) - Number(rest !== 0 && rest < 0 !== b < 0);
  return quotient === 0 ? copySign(0, a / b) : quotient;
}

/** An infinity that has no weight counts for nothing. */
const weighed = (x: number, weight: number): number => (weight === 0 && !Number.isNaN(x) ? 0 : x * weight);

const exponentOf = (x: number): number => (x === 0 || !Number.isFinite(x) ? 0 : Math.round(Math.log2(Math.abs(x))));

const { abs, sqrt, cbrt, exp, expm1, log, log2, log10, log1p, sin, cos, tan, asin, acos, atan, atan2, hypot } = Math;
const { sinh, cosh, tanh, asinh, acosh, atanh, floor, ceil, trunc, min, max } = Math;

// prettier-ignore
const meanings: Partial<Record<OperatorName, Meaning>> = {
  abs, sqrt, cbrt, exp, expm1, log, log2, log10, log1p, sin, cos, tan, asin, acos, atan, atan2, sinh, cosh, tanh,
  asinh, acosh, atanh, floor, ceil, trunc, erf, erfc, mod, floorDiv, copySign,
  round: roundToEven,
  neg: (a) => -a,
  positive: (a) => a,
  re: (a) => a,
  im: () => 0,
  conj: (a) => a,
  angle: (a) => atan2(0, a),
  silu: (a) => (a === -Infinity ? -0 : a < -40 ? a * exp(a / 2) * exp(a / 2) : a / (1 + exp(-a))),
  isInf: (a) => abs(a) === Infinity,
  signBit: isNegative,
  logAddExp: (a, b) => (a === b ? a + Math.LN2 : max(a, b) + log1p(exp(-abs(a - b)))),
  sign: (a) => (a === 0 ? 0 : Math.sign(a)),
  square: (a) => a * a,
  rsqrt: (a) => 1 / sqrt(a),
  reciprocal: (a) => 1 / a,
  exp2: (a) => 2 ** a,
  sigmoid: (a) => (a < 0 ? exp(a) / (1 + exp(a)) : 1 / (1 + exp(-a))),
  relu: (a) => max(a, 0),
  softplus: (a) => (a > 40 ? a : log1p(exp(a))),
  gelu: (a) => (a === -Infinity ? -0 : (a / 2) * erfc(-a * Math.SQRT1_2)),
  isNaN: (a) => Number.isNaN(a),
  isFinite: (a) => Number.isFinite(a),
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  chain: (a, b) => (a === 0 ? a : a * b),
  chainOver: (a, b, c) => (a === 0 ? a : (a * b) / c),
  sech: (a) => 1 / cosh(a),
  oneLessSquare: (a) => (1 - a) * (1 + a),
  cosine: (a, b) => (a === 0 ? a : a / hypot(a, b)),
  significand: (a) => a / 2 ** exponentOf(a),
  exponent: exponentOf,
  powerOfTwo: (a) => 2 ** trunc(a),
  div: (a, b) => a / b,
  pow: (a, b) => (a === 1 || (a === -1 && abs(b) === Infinity) ? 1 : a ** b),
  hypot: (a, b) => hypot(a, b),
  minimum: (a, b) => min(a, b),
  maximum: (a, b) => max(a, b),
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
  mad: (a, b, c) => a * b + c,
  where: (a, b, c) => (a === 0 ? c : b),
  clamp: (a, b, c) => min(max(a, b), c),
  lerp: (a, b, c) => (Number.isFinite(b - a) ? a + (b - a) * c : weighed(a, 1 - c) + weighed(b, c)),
};

/** The terms of a safe sum of squares, whose scales depend on the type. */
function scaledMagnitude(name: 'smallScaledUp' | 'largeScaledDown', dtype: DType): Meaning {
  const [edge, unit] = dtype === 'float32' ? [2 ** 32, 2 ** 88] : [2 ** 256, 2 ** 715];
  return name === 'smallScaledUp' ? (a) => min(abs(a), 1 / edge) * unit : (a) => max(abs(a), edge) / unit;
}

/** Neighbouring floats of one sign have consecutive bits. */
function nextAfter(dtype: DType): Meaning {
  return (a, b) => {
    if (a === b || Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) ? a : b;
    const step = a === 0 || a < b === a > 0 ? 1n : -1n;
    return copySign(floatOfBits(dtype, bitsOfFloat(dtype, roundFloat(dtype, abs(a))) + step), a === 0 ? b : a);
  };
}

/** For operands of type `dtype`. */
export function meaningOf(name: OperatorName, dtype: DType): Meaning {
  if (name === 'smallScaledUp' || name === 'largeScaledDown') return scaledMagnitude(name, dtype);
  const meaning = name === 'nextAfter' ? nextAfter(dtype) : meanings[name];
  if (!meaning) throw new Error(`the reference interpreter does not know ${name} of floats`);
  return meaning;
}
