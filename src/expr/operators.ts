// The operator table. A new elementwise operator is one row here, and its public name.
import {
  type AnyFloat,
  type DType,
  complexOf,
  isBool,
  isComplex,
  isFloat,
  isInexact,
  isLong,
  isNarrow,
  partOf,
  rangeOf,
} from '../core/dtype.ts';
import { type Builder, realOnly } from '../kernel/builder.ts';
import * as complex from '../kernel/emulation/complex.ts';
import type { MathsFunction } from '../kernel/ir.ts';
import type { Value } from '../kernel/value.ts';
import { logAddExp, sigmoid, silu, softplus } from './activations.ts';
import { convertSaturating, floorDivide, integerPower, isFinite, lerp, modulo, shift } from './arithmetic.ts';
import { isInf, nextAfter, signBit } from './float-bits.ts';
import { largeScaledDown, smallScaledUp, splitFloat, wholePowerOfTwo } from './magnitudes.ts';
import { chainOver, cosine, sech } from './slopes.ts';
import { threefry, threefryInKernel } from './threefry.ts';

/** The type in which an operator works, given the common type of its operands. */
export type Typing =
  /** Integers and `bool` become the default float. */
  | 'float'
  /** `bool` becomes the default integer. */
  | 'number'
  /** `bool` is refused, as NumPy refuses it. */
  | 'signed'
  /** Every type stays. */
  | 'same'
  /** Everything becomes `bool`. */
  | 'logical'
  /** Floats are refused. */
  | 'bits'
  /** Floats are refused, and `bool` becomes the default integer. */
  | 'integer';

export interface Operator {
  readonly arity: 1 | 2 | 3;
  readonly typing: Typing;
  /** The result is `bool`, whatever type it works in. */
  readonly predicate?: true;
  /** The first operand is a `bool`, and has no say in the type. */
  readonly conditional?: true;
  /** The result is one of the operands, so it needs no narrowing. */
  readonly selects?: true;
  /** It takes complex numbers. Any other operator refuses them. */
  readonly complex?: true;
  /** The result has the type of a part of the working type, or is the complex number with such parts. */
  readonly gives?: 'real' | 'complex';
  /** The operands that, if they are real, act on each part of the other. So no infinity meets an imaginary part of 0. */
  readonly scales?: readonly number[];
  /** Rough work for one real element, in additions. */
  readonly cost: number;
  /**
   * Its partial derivative by each operand, as a formula in the operands a, b, c and the result y. An operator that never
   * gives a real float has none, nor has one through which no gradient ever flows. Those that are not analytic on complex
   * numbers have further rules in `transforms/complex.ts`.
   */
  readonly derivative: readonly string[];
  /** The same for complex operands, where the formulas above hold only for real ones. */
  readonly complexDerivative?: readonly string[];
  /** For one with no public name, the formula that stands for it in a printed derivative. */
  readonly spelled?: string;
  /** Its meaning, in kernel IR. `dtype` is the result's, which may be narrower than the registers. */
  readonly lower: (k: Builder, a: Value, b: Value, c: Value, dtype: DType) => Value;
  /** The same on constants, before rounding to `dtype`. It is absent, or gives undefined, where JS has no equal. */
  readonly fold?: (dtype: DType, a: number, b: number, c: number) => number | boolean | undefined;
}

function maths(name: MathsFunction, slope: string, fold?: (a: number) => number): Operator {
  return {
    arity: 1,
    typing: 'float',
    ...(!realOnly.has(name) && { complex: true }),
    cost: 20,
    derivative: [slope],
    lower: (k, a) => k.maths(name, a),
    fold: (_, a) => fold?.(a),
  };
}

function rounding(name: 'floor' | 'ceil' | 'trunc' | 'round', fold: (a: number) => number): Operator {
  const lower = (_: Builder, a: Value): Value => (isInexact(a.dtype) ? a[name]() : a);
  return { arity: 1, typing: 'same', cost: 1, derivative: ['0'], lower, fold: (_, a) => fold(a) };
}

type Method = 'add' | 'mul' | 'minimum' | 'maximum' | 'bitAnd' | 'bitOr' | 'bitXor';

/** An instruction on numbers that is a logical one on `bool`. */
function numericOrLogical(
  typing: Typing,
  name: Method,
  logic: 'and' | 'or' | 'xor',
  derivative: readonly string[],
  fold: Operator['fold'],
): Operator {
  const lower = (_: Builder, a: Value, b: Value): Value => a[isBool(a.dtype) ? logic : name](b);
  return { arity: 2, typing, ...(typing !== 'bits' && { complex: true }), cost: 1, derivative, lower, fold };
}

function comparison(name: 'eq' | 'ne' | 'lt' | 'le' | 'gt' | 'ge', fold: Operator['fold']): Operator {
  return {
    arity: 2,
    typing: 'number',
    complex: true,
    predicate: true,
    cost: 1,
    derivative: [],
    lower: (_, a, b) => a[name](b),
    fold,
  };
}

function logical(name: 'and' | 'or' | 'xor', fold: Operator['fold']): Operator {
  return { arity: 2, typing: 'logical', cost: 1, derivative: [], lower: (_, a, b) => a[name](b), fold };
}

const times = (dtype: DType, a: number, b: number): number =>
  isFloat(dtype) || isLong(dtype) ? a * b : Math.imul(a, b);
const roundToEven = (a: number): number => (Math.abs(a % 1) === 0.5 ? 2 * Math.round(a / 2) : Math.round(a));

function abs(_: Builder, a: Value): Value {
  if (isComplex(a.dtype)) return complex.abs(complex.split(a));
  return rangeOf(a.dtype)[0] < 0 ? a.abs() : a;
}

function sign(k: Builder, a: Value): Value {
  if (isComplex(a.dtype)) return complex.join(complex.sign(complex.split(a)));
  const otherwise = isFloat(a.dtype) ? a.isNaN().select(a, 0) : a;
  const notPositive = rangeOf(a.dtype)[0] < 0 ? a.lt(0).select(k.literal(a.dtype, -1), otherwise) : otherwise;
  return a.gt(0).select(1, notPositive);
}

// prettier-ignore
const table = {
  neg: { arity: 1, typing: 'signed', complex: true, cost: 1, derivative: ['-1'], lower: (_, a) => a.neg(), fold: (_, a) => (Number.isNaN(a) ? undefined : -a) },
  positive: { arity: 1, typing: 'signed', complex: true, cost: 0, derivative: ['1'], lower: (_, a) => a, fold: (_, a) => a },
  abs: { arity: 1, typing: 'same', complex: true, gives: 'real', cost: 1, derivative: ['sign(a)'], lower: abs, fold: (_, a) => Math.abs(a) },
  sign: { arity: 1, typing: 'number', complex: true, cost: 4, derivative: ['0'], lower: sign, fold: (_, a) => Math.sign(a) + 0 },
  re: { arity: 1, typing: 'same', complex: true, gives: 'real', cost: 0, derivative: ['1'], lower: (_, a) => (isComplex(a.dtype) ? a.re() : a), fold: (_, a) => a },
  im: { arity: 1, typing: 'same', complex: true, gives: 'real', cost: 0, derivative: ['0'], lower: (k, a) => (isComplex(a.dtype) ? a.im() : k.literal(a.dtype, 0, a.lanes)), fold: () => 0 },
  conj: { arity: 1, typing: 'same', complex: true, cost: 1, derivative: ['1'], lower: (_, a) => (isComplex(a.dtype) ? complex.join(complex.conj(complex.split(a))) : a), fold: (_, a) => a },
  angle: { arity: 1, typing: 'float', complex: true, gives: 'real', cost: 30, derivative: ['0'], lower: (k, a) => (isComplex(a.dtype) ? complex.angle(complex.split(a)) : k.maths('atan2', 0, a)), fold: (_, a) => Math.atan2(0, a) },
  square: { arity: 1, typing: 'number', complex: true, cost: 1, derivative: ['2 * a'], lower: (_, a) => a.mul(a), fold: (dtype, a) => times(dtype, a, a) },
  sqrt: { arity: 1, typing: 'float', complex: true, cost: 5, derivative: ['1 / (2 * y)'], lower: (_, a) => a.sqrt(), fold: (_, a) => Math.sqrt(a) },
  rsqrt: { arity: 1, typing: 'float', complex: true, cost: 9, derivative: ['-(y / 2) / a'], lower: (k, a) => k.instruction('div', 1, a.sqrt()), fold: (_, a) => 1 / Math.sqrt(a) },
  reciprocal: { arity: 1, typing: 'float', complex: true, cost: 4, derivative: ['-y / a'], lower: (k, a) => k.instruction('div', 1, a), fold: (_, a) => 1 / a },
  cbrt: maths('cbrt', '1 / (3 * y^2)', Math.cbrt),
  exp: maths('exp', 'y', Math.exp),
  exp2: maths('exp2', 'log(2) * y', (a) => 2 ** a),
  expm1: maths('expm1', 'exp(a)', Math.expm1),
  log: maths('log', '1 / a', Math.log),
  log2: maths('log2', 'log(2)^-1 / a', Math.log2),
  log10: maths('log10', 'log(10)^-1 / a', Math.log10),
  log1p: maths('log1p', '1 / (1 + a)', Math.log1p),
  sin: maths('sin', 'cos(a)', Math.sin),
  cos: maths('cos', '-sin(a)', Math.cos),
  tan: maths('tan', '1 + y^2', Math.tan),
  asin: maths('asin', '1 / sqrt(oneLessSquare(a))', Math.asin),
  acos: maths('acos', '-1 / sqrt(oneLessSquare(a))', Math.acos),
  atan: { ...maths('atan', '1 / hypot(a, 1) / hypot(a, 1)', Math.atan), complexDerivative: ['1 / (1 + a^2)'] },
  sinh: maths('sinh', 'cosh(a)', Math.sinh),
  cosh: maths('cosh', 'sinh(a)', Math.cosh),
  tanh: maths('tanh', 'sech(a)^2', Math.tanh),
  asinh: { ...maths('asinh', '1 / hypot(a, 1)', Math.asinh), complexDerivative: ['1 / sqrt(1 + a^2)'] },
  acosh: maths('acosh', '1 / (sqrt(a - 1) * sqrt(a + 1))', Math.acosh),
  atanh: maths('atanh', '1 / oneLessSquare(a)', Math.atanh),
  erf: maths('erf', '2 / sqrt(pi) * exp(-a^2)'),
  erfc: maths('erfc', '-2 / sqrt(pi) * exp(-a^2)'),
  floor: rounding('floor', Math.floor),
  ceil: rounding('ceil', Math.ceil),
  round: { ...rounding('round', roundToEven), complex: true },
  trunc: rounding('trunc', Math.trunc),
  sigmoid: { arity: 1, typing: 'float', cost: 28, derivative: ['(sech(a / 2) / 2)^2'], lower: sigmoid },
  relu: { arity: 1, typing: 'number', cost: 1, derivative: ['a > 0 ? 1 : 0'], lower: (_, a) => a.maximum(0), fold: (_, a) => Math.max(a, 0) },
  softplus: { arity: 1, typing: 'float', cost: 44, derivative: ['sigmoid(a)'], lower: softplus },
  silu: { arity: 1, typing: 'float', cost: 32, derivative: ['sigmoid(a) + chain((sech(a / 2) / 2)^2, a)'], lower: silu },
  gelu: maths('gelu', 'erfc(-a / sqrt(2)) / 2 + chain(exp(-a^2 / 2), a) / sqrt(2 * pi)'),
  isNaN: { arity: 1, typing: 'float', complex: true, predicate: true, cost: 1, derivative: [], lower: (_, a) => a.isNaN(), fold: (_, a) => Number.isNaN(a) },
  isFinite: { arity: 1, typing: 'float', complex: true, predicate: true, cost: 2, derivative: [], lower: (_, a) => isFinite(a), fold: (_, a) => Number.isFinite(a) },
  isInf: { arity: 1, typing: 'float', complex: true, predicate: true, cost: 2, derivative: [], lower: (_, a) => isInf(a), fold: (_, a) => Math.abs(a) === Infinity },
  signBit: { arity: 1, typing: 'float', predicate: true, cost: 1, derivative: [], lower: (_, a) => signBit(a), fold: (_, a) => a < 0 || Object.is(a, -0) },
  bitwiseInvert: { arity: 1, typing: 'bits', cost: 2, derivative: [], lower: (_, a) => (isBool(a.dtype) ? a.not() : a.neg().sub(1)), fold: (dtype, a) => (isBool(dtype) ? !a : -a - 1) },
  not: { arity: 1, typing: 'logical', cost: 1, derivative: [], lower: (_, a) => a.not(), fold: (_, a) => !a },

  add: numericOrLogical('same', 'add', 'or', ['1', '1'], (_, a, b) => a + b),
  sub: { arity: 2, typing: 'signed', complex: true, cost: 1, derivative: ['1', '-1'], lower: (_, a, b) => a.sub(b), fold: (_, a, b) => a - b },
  mul: { ...numericOrLogical('same', 'mul', 'and', ['b', 'a'], times), scales: [0, 1] },
  div: { arity: 2, typing: 'float', complex: true, scales: [1], cost: 4, derivative: ['1 / b', '-y / b'], lower: (_, a, b) => a.div(b), fold: (_, a, b) => a / b },
  floorDiv: { arity: 2, typing: 'number', cost: 30, derivative: ['0', '0'], lower: floorDivide },
  mod: { arity: 2, typing: 'number', cost: 30, derivative: ['1', '-floorDiv(a, b)'], lower: modulo },
  pow: { arity: 2, typing: 'number', complex: true, cost: 60, derivative: ['chain(b, a^(b - 1))', 'chain(y, log(a))'], lower: (k, a, b) => (isInexact(a.dtype) ? k.maths('pow', a, b) : integerPower(k, a, b)) },
  complex: { arity: 2, typing: 'float', gives: 'complex', cost: 0, derivative: [], lower: (k, a, b) => k.complex(a, b) },
  atan2: { arity: 2, typing: 'float', cost: 30, derivative: ['cosine(b, a) / hypot(a, b)', '-cosine(a, b) / hypot(a, b)'], lower: (k, a, b) => k.maths('atan2', a, b), fold: (_, a, b) => Math.atan2(a, b) },
  hypot: { arity: 2, typing: 'float', cost: 20, derivative: ['cosine(a, b)', 'cosine(b, a)'], lower: (k, a, b) => k.maths('hypot', a, b), fold: (_, a, b) => Math.hypot(a, b) },
  minimum: numericOrLogical('same', 'minimum', 'and', ['a > b ? 0 : a == b ? 0.5 : 1', 'b > a ? 0 : a == b ? 0.5 : 1'], (_, a, b) => Math.min(a, b)),
  maximum: numericOrLogical('same', 'maximum', 'or', ['a < b ? 0 : a == b ? 0.5 : 1', 'b < a ? 0 : a == b ? 0.5 : 1'], (_, a, b) => Math.max(a, b)),
  copySign: { arity: 2, typing: 'float', cost: 3, derivative: ['sign(a) * copySign(1, b)', '0'], lower: (_, a, b) => a.copySign(b) },
  nextAfter: { arity: 2, typing: 'float', cost: 12, derivative: ['1', '0'], lower: (k, a, b, _, dtype) => nextAfter(k, a, b, dtype) },
  logAddExp: { arity: 2, typing: 'float', cost: 46, derivative: ['sigmoid(isInf(a) && a == b ? 0 : a - b)', 'sigmoid(isInf(a) && a == b ? 0 : b - a)'], lower: logAddExp },
  eq: comparison('eq', (_, a, b) => a === b),
  ne: comparison('ne', (_, a, b) => a !== b),
  lt: comparison('lt', (_, a, b) => a < b),
  le: comparison('le', (_, a, b) => a <= b),
  gt: comparison('gt', (_, a, b) => a > b),
  ge: comparison('ge', (_, a, b) => a >= b),
  and: logical('and', (_, a, b) => a & b),
  or: logical('or', (_, a, b) => a | b),
  xor: logical('xor', (_, a, b) => a ^ b),
  bitAnd: numericOrLogical('bits', 'bitAnd', 'and', [], (_, a, b) => a & b),
  bitOr: numericOrLogical('bits', 'bitOr', 'or', [], (_, a, b) => a | b),
  bitXor: numericOrLogical('bits', 'bitXor', 'xor', [], (_, a, b) => a ^ b),
  shiftLeft: { arity: 2, typing: 'integer', cost: 3, derivative: [], lower: (_, a, b) => shift('shiftLeft', a, b) },
  shiftRight: { arity: 2, typing: 'integer', cost: 3, derivative: [], lower: (_, a, b) => shift('shiftRight', a, b) },

  mad: { arity: 3, typing: 'number', complex: true, cost: 2, derivative: ['b', 'a', '1'], lower: (_, a, b, c) => a.mad(b, c), fold: (dtype, a, b, c) => times(dtype, a, b) + c },
  where: { arity: 3, typing: 'same', complex: true, conditional: true, selects: true, cost: 1, derivative: ['0', 'a ? 1 : 0', 'a ? 0 : 1'], lower: (_, a, b, c) => a.select(b, c), fold: (_, a, b, c) => (a ? b : c) },
  clamp: { arity: 3, typing: 'number', complex: true, cost: 2, derivative: ['a < b || a > c ? 0 : 1', 'a < b && b <= c ? 1 : 0', 'a > c || b > c ? 1 : 0'], lower: (_, a, b, c) => a.maximum(b).minimum(c), fold: (_, a, b, c) => Math.min(Math.max(a, b), c) },
  lerp: { arity: 3, typing: 'float', complex: true, cost: 14, derivative: ['1 - c', 'c', 'b - a'], lower: (_, a, b, c) => lerp(a, b, c) },

  // The rest have no public names.
  /** a * b, but 0 wherever a is: a link of the chain rule, where no gradient must not become NaN. */
  chain: { arity: 2, typing: 'float', complex: true, scales: [0, 1], cost: 3, derivative: ['b', 'a'], spelled: 'a * b', lower: (_, a, b) => a.eq(0).select(a, a.mul(b)), fold: (_, a, b) => (a === 0 ? a : a * b) },
  /** The same link, for a partial derivative b / c that may be out of range by itself. */
  chainOver: { arity: 3, typing: 'float', complex: true, cost: 10, derivative: ['b / c', 'chainOver(a, 1, c)', '-chainOver(y, 1, c)'], lower: (_, a, b, c) => chainOver(a, b, c) },
  /** Parts of derivatives, whose own derivatives would cancel if they were written out. Formulas know `sech`. */
  sech: { arity: 1, typing: 'float', complex: true, cost: 24, derivative: ['-y * tanh(a)'], lower: sech, fold: (_, a) => 1 / Math.cosh(a) },
  oneLessSquare: { arity: 1, typing: 'float', complex: true, cost: 3, derivative: ['-2 * a'], spelled: '(1 - a) * (1 + a)', lower: (_, a) => a.neg().add(1).mul(a.add(1)) },
  cosine: { arity: 2, typing: 'float', cost: 30, derivative: ['cosine(b, a) * (cosine(b, a) / hypot(a, b))', '-y * (cosine(b, a) / hypot(a, b))'], spelled: 'a / hypot(a, b)', lower: cosine },
  /** The parts of a float, which keep a long product in range. */
  significand: { arity: 1, typing: 'float', cost: 10, derivative: ['exp2(-exponent(a))'], lower: (_, a) => splitFloat(a).significand },
  exponent: { arity: 1, typing: 'float', cost: 10, derivative: ['0'], lower: (_, a) => splitFloat(a).exponent },
  /** Of a whole number, where the power is normal. */
  powerOfTwo: { arity: 1, typing: 'float', cost: 3, derivative: ['0'], lower: (_, a) => wholePowerOfTwo(a) },
  /** The terms of a safe sum of squares, which has a derivative of its own. */
  smallScaledUp: { arity: 1, typing: 'float', cost: 2, derivative: [], lower: (_, a) => smallScaledUp(a) },
  largeScaledDown: { arity: 1, typing: 'float', cost: 2, derivative: [], lower: (_, a) => largeScaledDown(a) },
  /** (counter, key0, key1), all `uint32`. */
  randomBits: { arity: 3, typing: 'integer', cost: 110, derivative: [], lower: threefryInKernel, fold: (_, a, b, c) => threefry(a, 0, b, c)[0] },
} satisfies Record<string, Operator>;

export type OperatorName = keyof typeof table;

export const operators: Readonly<Record<OperatorName, Operator>> = table;

/** An operator in kernel IR, with its result wrapped or rounded to `dtype`. */
export function lowerOperator(k: Builder, name: OperatorName, [a, b, c]: readonly Value[], dtype: DType): Value {
  const { lower, selects } = operators[name];
  const value = lower(k, a, b, c, dtype);
  return isNarrow(dtype) && !selects ? convertSaturating(k, value, dtype) : value;
}

/** The type of an operator's result, given the type in which it works. */
export function resultTypeOf({ predicate, gives }: Pick<Operator, 'predicate' | 'gives'>, working: DType): DType {
  if (!gives) return predicate ? 'bool' : working;
  return gives === 'real' ? partOf(working) : complexOf(working as AnyFloat);
}

/** Rough work for one element, in additions. A complex result takes about four real ones. */
export function costIn(name: OperatorName, result: DType): number {
  return operators[name].cost * (isComplex(result) ? 4 : 1);
}
