// The bounded arithmetic for all types. A complex function is its textbook formula in the bounded real arithmetic, so
// whatever that formula loses shows in the bound. Nothing here comes from the library's complex arithmetic.
import type { DType } from '../../src/core/dtype.ts';
import type { Reducer } from '../../src/expr/node.ts';
import type { OperatorName } from '../../src/expr/operators.ts';
import * as real from './reference-bounds.ts';
import { type Bounded, exactOf, exactly, open } from './reference-bounds.ts';
import { isComplexType, partTypeOf, roundFloat } from './reference-types.ts';

/** The error that a device's complex function may add, relative to the modulus of the result. */
const functionUlps = 8;

export const partsOf = ({ imaginary = exactly(0), ...re }: Bounded): [Bounded, Bounded] => [re, imaginary];
export const joined = ([re, im]: readonly Bounded[]): Bounded => ({ ...re, imaginary: im });

/** A list as its storage orders it: a complex element is its two parts. */
export const interleaved = (dtype: DType, elements: readonly Bounded[]): readonly Bounded[] =>
  isComplexType(dtype) ? elements.flatMap(partsOf) : elements;

/** The inverse of `interleaved`. */
export const paired = (dtype: DType, parts: Bounded[]): Bounded[] =>
  isComplexType(dtype)
    ? Array.from({ length: parts.length / 2 }, (_, i) => joined(parts.slice(2 * i, 2 * i + 2)))
    : parts;

const modulusOf = (z: Bounded): number => Math.hypot(z.value, z.imaginary?.value ?? 0);
const errorOf = (z: Bounded): number => z.error + (z.imaginary?.error ?? 0);
const hasNaN = (z: Bounded): boolean => Number.isNaN(z.value) || Number.isNaN(z.imaginary?.value);
const isZero = (z: Bounded): boolean => modulusOf(z) === 0 && errorOf(z) === 0;
const negated = (x: Bounded): Bounded => ({ ...x, value: -x.value });

function widened(z: Bounded, error: number): Bounded {
  const parts = partsOf(z).map((part) => ({ value: part.value, error: part.error + error }));
  return Number.isFinite(modulusOf(z) + error) ? joined(parts) : open(0);
}

/** The order of a sort: by the real and then the imaginary part. NaN is greatest, and the two zeros are equal. */
export function compare(first: Bounded, second: Bounded): number {
  const byValue = (x: Bounded, y: Bounded): number => {
    const [a, b] = [exactOf(x), exactOf(y)];
    return Number(a > b) - Number(a < b) || Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  };
  if (!first.imaginary && !second.imaginary) return byValue(first, second);
  const [[a, b], [c, d]] = [partsOf(first), partsOf(second)];
  return Number(hasNaN(first)) - Number(hasNaN(second)) || byValue(a, c) || byValue(b, d);
}

/** Whether roundings could change the order of two numbers. */
export function maySwap(first: Bounded, second: Bounded): boolean {
  if (!first.imaginary && !second.imaginary) return real.mayBeEqual(first, second);
  const [[a, b], [c, d]] = [partsOf(first), partsOf(second)];
  return real.mayBeEqual(a, c) || (compare(a, c) === 0 && real.mayBeEqual(b, d));
}

type Meanings = Partial<Record<OperatorName, (a: Bounded, b: Bounded, c: Bounded) => Bounded>>;

/** The operators on complex numbers with parts of a type. */
function meaningsIn(dtype: DType): Meanings {
  const on = (name: OperatorName, ...operands: Bounded[]): Bounded => real.operate(name, dtype, dtype, operands);
  const [zero, one, half] = [0, 1, 0.5].map(exactly);
  const inParts =
    (name: OperatorName) =>
    (...operands: Bounded[]): Bounded =>
      joined([0, 1].map((i) => on(name, ...operands.map((operand) => partsOf(operand)[i]))));
  const [add, sub, neg] = [inParts('add'), inParts('sub'), inParts('neg')];
  const scaled = (z: Bounded, name: 'mul' | 'div', by: Bounded): Bounded =>
    joined(partsOf(z).map((part) => on(name, part, by)));
  const conj = (z: Bounded): Bounded => joined([partsOf(z)[0], negated(partsOf(z)[1])]);
  const timesI = (z: Bounded): Bounded => joined([negated(partsOf(z)[1]), partsOf(z)[0]]);
  const overI = (z: Bounded): Bounded => neg(timesI(z));

  /** The two terms of each part of a product. Their values are rounded, as an unfused product rounds them. */
  const termsOf = (z: Bounded, w: Bounded): Bounded[][] => {
    const [[a, b], [c, d]] = [partsOf(z), partsOf(w)];
    const times = (x: Bounded, y: Bounded): Bounded => {
      const { value, error } = on('mul', x, y);
      const nearest = roundFloat(dtype, value);
      return Number.isFinite(value) ? { value: nearest, error: error + Math.abs(nearest - value) } : { value, error };
    };
    return [
      [times(a, c), negated(times(b, d))],
      [times(a, d), times(b, c)],
    ];
  };
  // A sum of products may take the terms one by one.
  const mul = (z: Bounded, w: Bounded): Bounded =>
    joined(termsOf(z, w).map(([x, y]) => ({ ...on('add', x, y), scale: Math.abs(x.value) + Math.abs(y.value) })));
  const mad = (z: Bounded, w: Bounded, c: Bounded): Bounded =>
    joined(termsOf(z, w).map((terms, i) => real.sum(dtype, [...terms, partsOf(c)[i]])));

  const abs = (z: Bounded): Bounded => on('hypot', ...partsOf(z));
  const angle = (z: Bounded): Bounded => on('atan2', ...partsOf(z).toReversed());
  const polar = (size: Bounded, turn: Bounded): Bounded =>
    scaled(joined([on('cos', turn), on('sin', turn)]), 'mul', size);
  const div = (z: Bounded, w: Bounded): Bounded => scaled(mul(z, scaled(conj(w), 'div', abs(w))), 'div', abs(w));
  const sqrt = (z: Bounded): Bounded => (isZero(z) ? z : polar(on('sqrt', abs(z)), on('mul', angle(z), half)));
  const exp = (z: Bounded): Bounded => polar(on('exp', partsOf(z)[0]), partsOf(z)[1]);
  const log = (z: Bounded): Bounded => joined([on('log', abs(z)), angle(z)]);
  const hyperbolic = (even: OperatorName, odd: OperatorName) => (z: Bounded) => {
    const [x, y] = partsOf(z);
    return joined([on('mul', on(even, x), on('cos', y)), on('mul', on(odd, x), on('sin', y))]);
  };
  const [sinh, cosh] = [hyperbolic('sinh', 'cosh'), hyperbolic('cosh', 'sinh')];
  const tanh = (z: Bounded): Bounded => div(sinh(z), cosh(z));
  const asinh = (z: Bounded): Bounded => log(add(z, sqrt(mad(z, z, one))));
  const atanh = (z: Bounded): Bounded => scaled(sub(log(add(one, z)), log(sub(one, z))), 'mul', half);
  const asin = (z: Bounded): Bounded => overI(asinh(timesI(z)));

  // prettier-ignore
  const functions: Meanings = {
    div, sqrt, exp, log, sinh, cosh, tanh, asinh, atanh, asin,
    sign: (z) => (isZero(z) ? z : scaled(z, 'div', abs(z))),
    reciprocal: (z) => div(one, z),
    rsqrt: (z) => div(one, sqrt(z)),
    exp2: (z) => exp(scaled(z, 'mul', exactly(Math.LN2))),
    expm1: (z) => sub(exp(z), one),
    log2: (z) => scaled(log(z), 'div', exactly(Math.LN2)),
    log10: (z) => scaled(log(z), 'div', exactly(Math.LN10)),
    log1p: (z) => log(add(z, one)),
    sin: (z) => overI(sinh(timesI(z))),
    cos: (z) => cosh(timesI(z)),
    tan: (z) => overI(tanh(timesI(z))),
    sech: (z) => div(one, cosh(z)),
    acos: (z) => sub({ value: Math.PI / 2, error: real.ulp(dtype) }, asin(z)),
    atan: (z) => overI(atanh(timesI(z))),
    acosh: (z) => log(mad(sqrt(add(z, one)), sqrt(sub(z, one)), z)),
    pow: (z, w) => exp(mul(w, log(z))),
    chainOver: (a, b, c) => (isZero(a) ? a : div(mul(a, b), c)),
    // It may be measured from either end.
    lerp: (a, b, t) => widened(mad(sub(b, a), t, a), 4 * real.ulp(dtype) * (modulusOf(a) + modulusOf(b)) * (1 + modulusOf(t))),
  };
  // Their special values are checked against NumPy's in test/kernel/emulation, and are left open here.
  const inexact = Object.entries(functions).map(([name, meaning]) => [
    name,
    (...operands: [Bounded, Bounded, Bounded]): Bounded => {
      if (!operands.every((operand) => Number.isFinite(modulusOf(operand)))) return open(0);
      const z = meaning(...operands);
      return widened(z, functionUlps * real.ulp(dtype) * (modulusOf(z) + errorOf(z)));
    },
  ]);

  const ordered = (holds: (order: number) => boolean) => (a: Bounded, b: Bounded) =>
    (maySwap(a, b) ? open : exactly)(Number(!hasNaN(a) && !hasNaN(b) && holds(compare(a, b))));
  const extreme = (sign: number) => (a: Bounded, b: Bounded) =>
    maySwap(a, b) ? open(0) : hasNaN(a) || (!hasNaN(b) && sign * compare(a, b) >= 0) ? a : b;
  const [minimum, maximum] = [extreme(-1), extreme(1)];
  const predicate =
    (name: OperatorName, join: 'and' | 'or') =>
    (...operands: Bounded[]): Bounded => {
      const truths = [0, 1].map((i) =>
        real.operate(
          name,
          dtype,
          'bool',
          operands.map((operand) => partsOf(operand)[i]),
        ),
      );
      const deciding = truths.find(({ value, error }) => error === 0 && value === Number(join === 'or'));
      return deciding ?? real.operate(join, 'bool', 'bool', truths);
    };

  // prettier-ignore
  return {
    ...Object.fromEntries(inexact), add, sub, neg, conj, mul, mad, abs, angle, minimum, maximum,
    positive: (z) => z,
    re: (z) => partsOf(z)[0],
    im: (z) => partsOf(z)[1],
    round: inParts('round'),
    square: (z) => mul(z, z),
    oneLessSquare: (z) => mul(sub(one, z), add(one, z)),
    chain: (a, b) => (isZero(a) ? zero : Number.isFinite(modulusOf(b)) || errorOf(a) === 0 ? mul(a, b) : open(0)),
    where: (truth, a, b) => (truth.error > 0 ? open(0) : truth.value ? a : b),
    clamp: (z, low, high) => minimum(maximum(z, low), high),
    isNaN: predicate('isNaN', 'or'),
    isInf: predicate('isInf', 'or'),
    isFinite: predicate('isFinite', 'and'),
    eq: predicate('eq', 'and'),
    ne: predicate('ne', 'or'),
    lt: ordered((order) => order < 0),
    le: ordered((order) => order <= 0),
    gt: ordered((order) => order > 0),
    ge: ordered((order) => order >= 0),
  };
}

const meanings: Partial<Record<DType, Meanings>> = {
  complex64: meaningsIn('float32'),
  complex128: meaningsIn('float64'),
};

export function operate(name: OperatorName, from: DType, to: DType, operands: readonly Bounded[]): Bounded {
  if (name === 'complex') return joined(operands);
  if (!isComplexType(from)) return real.operate(name, from, to, operands);
  const meaning = meanings[from]?.[name];
  if (!meaning) throw new Error(`the reference interpreter does not know ${name} of complex numbers`);
  const result = meaning(...(operands as [Bounded, Bounded, Bounded]));
  return name === 'where' || operands.every((operand) => errorOf(operand) < Infinity) ? result : open(result.value);
}

export function convert(from: DType, to: DType, operand: Bounded): Bounded {
  if (isComplexType(to))
    return joined(partsOf(operand).map((part) => real.convert(partTypeOf(from), partTypeOf(to), part)));
  return isComplexType(from) ? operate('ne', from, to, [operand, exactly(0)]) : real.convert(from, to, operand);
}

/** The real and the imaginary parts of a list. */
const sidesOf = (values: readonly Bounded[]): Bounded[][] => [0, 1].map((i) => values.map((z) => partsOf(z)[i]));

export function runningSums(dtype: DType, terms: readonly Bounded[]): Bounded[] {
  if (!isComplexType(dtype)) return real.runningSums(dtype, terms);
  const [re, im] = sidesOf(terms).map((side) => real.runningSums(partTypeOf(dtype), side));
  return re.map((part, i) => joined([part, im[i]]));
}

export const sum = (dtype: DType, terms: readonly Bounded[]): Bounded => runningSums(dtype, terms).at(-1) ?? exactly(0);

/** A complex product errs by at most √5 half ulps of its modulus (Brent, Percival and Zimmermann, 2007), in any order. */
export function runningProducts(dtype: DType, factors: readonly Bounded[]): Bounded[] {
  if (!isComplexType(dtype)) return real.runningProducts(dtype, factors);
  const rounding = 2 * real.ulp(partTypeOf(dtype));
  let [re, im, error, bits] = [1, 0, 0, 0];
  return factors.map((factor) => {
    const [[{ value: c }, { value: d }], size, most] = [
      partsOf(factor),
      Math.hypot(re, im),
      modulusOf(factor) + errorOf(factor),
    ];
    error = error * most + size * errorOf(factor) + rounding * (size + error) * most;
    [re, im] = [re * c - im * d, re * d + im * c];
    if (modulusOf(factor) > 0) bits += Math.abs(Math.log2(modulusOf(factor)));
    return bits < 100 ? widened(joined([exactly(re), exactly(im)]), error) : open(0);
  });
}

export function reduce(reducer: Reducer, dtype: DType, values: readonly Bounded[]): Bounded {
  if (!isComplexType(dtype)) return real.reduce(reducer, dtype, values);
  if (reducer === 'sum') return joined(sidesOf(values).map((side) => real.reduce(reducer, partTypeOf(dtype), side)));
  if (reducer === 'prod') return runningProducts(dtype, values).at(-1) ?? exactly(1);
  const sign = reducer.endsWith('max') ? 1 : -1;
  const firstNaN = values.findIndex(hasNaN);
  const best = firstNaN >= 0 ? firstNaN : values.reduce((at, z, i) => (sign * compare(z, values[at]) > 0 ? i : at), 0);
  const isOpen = values.some(
    (z, i) =>
      errorOf(z) === Infinity ||
      (i !== best && (maySwap(z, values[best]) || (hasNaN(z) && compare(z, values[best]) !== 0))),
  );
  return isOpen ? open(best) : reducer.startsWith('arg') ? exactly(best) : values[best];
}

export function dot(dtype: DType, row: readonly Bounded[], column: readonly Bounded[]): Bounded {
  if (!isComplexType(dtype)) return real.dot(dtype, row, column);
  const [[a, b], [c, d], part] = [sidesOf(row), sidesOf(column), partTypeOf(dtype)];
  return joined([real.dot(part, [...a, ...b.map(negated)], [...c, ...d]), real.dot(part, [...a, ...b], [...d, ...c])]);
}
