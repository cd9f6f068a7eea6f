// What each elementwise operator means for plain numbers. Nothing here comes from the library's operator table.
import type { DType } from '../../src/core/dtype.ts';
import type { OperatorName } from '../../src/expr/operators.ts';

/** The result before it is rounded or wrapped to its type. */
export type Meaning = (a: number, b: number, c: number) => number | boolean;

export const isFloatType = (dtype: DType): boolean => dtype === 'float32' || dtype === 'float64';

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

const negative = (x: number): boolean => x < 0 || Object.is(x, -0);
const copySign = (x: number, sign: number): number => (negative(sign) ? -Math.abs(x) : Math.abs(x));

function round(x: number): number {
  const below = Math.floor(x);
  return copySign(x - below > 0.5 || (x - below === 0.5 && below % 2 !== 0) ? below + 1 : below, x);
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

function integerPower(base: number, exponent: number): number {
  if (exponent < 0) return Math.abs(base) === 1 ? base ** exponent : 0;
  if (exponent === 0) return 1;
  return Math.imul(integerPower(Math.imul(base, base), Math.floor(exponent / 2)), exponent % 2 === 1 ? base : 1);
}

/** Threefry-2x32-20 of Salmon and others (2011), with 0 as the counter's second word; the first word of the result. */
export function randomBits(counter: number, key0: number, key1: number): number {
  const keys = [key0, key1, key0 ^ key1 ^ 0x1bd11bda];
  const words = Uint32Array.of(counter + key0, key1);
  for (let block = 1; block <= 5; block++) {
    for (const bits of block % 2 === 1 ? [13, 15, 26, 6] : [17, 29, 16, 24]) {
      words[0] += words[1];
      words[1] = ((words[1] << bits) | (words[1] >>> -bits)) ^ words[0];
    }
    words[0] += keys[block % 3];
    words[1] += keys[(block + 1) % 3] + block;
  }
  return words[0];
}

const { abs, sqrt, cbrt, exp, expm1, log, log2, log10, log1p, sin, cos, tan, asin, acos, atan, atan2, hypot } = Math;
const { sinh, cosh, tanh, asinh, acosh, atanh, floor, ceil, trunc, imul, min, max } = Math;

// prettier-ignore
const meanings: Record<Exclude<OperatorName, 'smallScaledUp' | 'largeScaledDown' | 'nextAfter'>, Meaning> = {
  abs, sqrt, cbrt, exp, expm1, log, log2, log10, log1p, sin, cos, tan, asin, acos, atan, atan2, sinh, cosh, tanh,
  asinh, acosh, atanh, floor, ceil, trunc, round, erf, erfc, mod, floorDiv, copySign, randomBits,
  neg: (a) => -a,
  positive: (a) => a,
  silu: (a) => (a === -Infinity ? -0 : a < -40 ? a * exp(a / 2) * exp(a / 2) : a / (1 + exp(-a))),
  isInf: (a) => abs(a) === Infinity,
  signBit: negative,
  bitwiseInvert: (a) => -1 - a,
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
  not: (a) => a === 0,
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
  and: (a, b) => a !== 0 && b !== 0,
  or: (a, b) => a !== 0 || b !== 0,
  xor: (a, b) => (a !== 0) !== (b !== 0),
  bitAnd: (a, b) => a & b,
  bitOr: (a, b) => a | b,
  bitXor: (a, b) => a ^ b,
  shiftLeft: (a, b) => (b >= 0 && b < 32 ? a << b : 0),
  shiftRight: (a, b) => floor(a / 2 ** (b >= 0 && b < 32 ? b : 32)),
  mad: (a, b, c) => a * b + c,
  where: (a, b, c) => (a === 0 ? c : b),
  clamp: (a, b, c) => min(max(a, b), c),
  lerp: (a, b, c) => (Number.isFinite(b - a) ? a + (b - a) * c : weighed(a, 1 - c) + weighed(b, c)),
};

/** Where integers differ: products would pass 2^53, and division by zero gives zero. */
const integerMeanings: Partial<Record<OperatorName, Meaning>> = {
  square: (a) => imul(a, a),
  mul: imul,
  mad: (a, b, c) => imul(a, b) + c,
  floorDiv: (a, b) => (b === 0 ? 0 : floorDiv(a, b)),
  mod: (a, b) => (b === 0 ? 0 : mod(a, b)),
  pow: integerPower,
};

/** The terms of a safe sum of squares, whose scales depend on the type. */
function scaledMagnitude(name: 'smallScaledUp' | 'largeScaledDown', dtype: DType): Meaning {
  const [edge, unit] = dtype === 'float32' ? [2 ** 32, 2 ** 88] : [2 ** 256, 2 ** 715];
  return name === 'smallScaledUp' ? (a) => min(abs(a), 1 / edge) * unit : (a) => max(abs(a), edge) / unit;
}

/** The gap on the side of 0 is the one below the magnitude, which is half as wide at a power of two. */
function nextAfter(dtype: DType): Meaning {
  const [precision, leastExponent, greatestExponent] = dtype === 'float32' ? [24, -126, 127] : [53, -1022, 1023];
  return (a, b) => {
    if (a === b || Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) ? a : b;
    if (!Number.isFinite(a)) return copySign((2 - 2 ** (1 - precision)) * 2 ** greatestExponent, a);
    const [size, outwards] = [abs(a), a === 0 || a < b === a > 0];
    const nearest = Math.round(log2(size));
    const exponent = nearest - Number(outwards ? 2 ** nearest > size : 2 ** nearest >= size);
    const gap = 2 ** max(exponent, leastExponent) * 2 ** (1 - precision);
    return copySign(outwards ? size + gap : size - gap, a === 0 ? b : a);
  };
}

/** For operands of type `dtype`. */
export function meaningOf(name: OperatorName, dtype: DType): Meaning {
  if (name === 'smallScaledUp' || name === 'largeScaledDown') return scaledMagnitude(name, dtype);
  if (name === 'nextAfter') return nextAfter(dtype);
  if (name === 'bitwiseInvert' && dtype === 'bool') return meanings.not;
  return (!isFloatType(dtype) && integerMeanings[name]) || meanings[name];
}

/** A result as its type holds it. A float is left unrounded. */
export function wrap(dtype: DType, result: number | boolean): number {
  const value = Number(result);
  if (isFloatType(dtype)) return value;
  return dtype === 'bool' ? Number(value !== 0) : dtype === 'int32' ? value | 0 : value >>> 0;
}

export function conversion(from: DType, to: DType): Meaning {
  if (!isFloatType(from) || isFloatType(to) || to === 'bool') return (a) => a;
  const low = to === 'int32' ? -(2 ** 31) : 0;
  return (a) => min(max(a, low), low + 2 ** 32 - 1);
}
