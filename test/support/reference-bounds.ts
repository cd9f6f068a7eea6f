// Arithmetic that carries an error bound, so that a comparison needs no guessed tolerance. A bound that is not finite
// says that the answer is open: a rounding, a sum's order or the sign of a zero could flip it.
import type { DType } from '../../src/core/dtype.ts';
import type { Reducer } from '../../src/expr/node.ts';
import type { OperatorName } from '../../src/expr/operators.ts';
import { onIntegers } from './reference-integers.ts';
import { type Meaning, meaningOf } from './reference-operators.ts';
import { bitsOfFloat, floatOfBits, isFloatType, isHalfType } from './reference-types.ts';
import { roundFloat, roundInteger, saturate, wrapInteger } from './reference-types.ts';

/** One element. Every right device gives a value within `error` of `value`. */
export interface Bounded {
  readonly value: number;
  readonly error: number;
  /** An integer beyond 2^53, of which `value` is the nearest number. */
  readonly long?: bigint;
  /** For an element of a matrix product, the sum of its terms' sizes: a chain of products may be regrouped. */
  readonly scale?: number;
  /** For a complex element, of which the other fields describe the real part. It is 0 if it is absent. */
  readonly imaginary?: Bounded;
}

export function exactly(given: number | bigint): Bounded {
  const value = Number(given);
  return typeof given === 'number' || Number.isSafeInteger(value)
    ? { value, error: 0 }
    : { value, error: 0, long: given };
}

/** The value, as JavaScript compares it without loss. */
export const exactOf = ({ value, long }: Bounded): number | bigint => long ?? value;
const integerOf = ({ value, long }: Bounded): bigint => long ?? BigInt(value);
export const open = (value: number): Bounded => ({ value, error: Infinity });

/** One ulp at most, as a fraction. In float64 it is doubled, since this code rounds as much as the device. */
export const ulp = (dtype: DType): number => (dtype === 'float32' ? 2 ** -23 : 2 ** -51);
/** Exact, and short enough for double arithmetic to be exact on it. */
const isShort = ({ value, error }: Bounded): boolean => error === 0 && Math.fround(value) === value;
/** Sums are blocked: no term passes through more additions than this. */
const additionsOfATerm = 256;

const unrounded = new Set(
  'neg positive re im conj abs sign floor ceil round trunc relu minimum maximum copySign nextAfter where clamp'.split(
    ' ',
  ),
);
const roundedOnce = new Set(['add', 'sub', 'mul', 'square', 'mod']);
/** The loosest that OpenCL allows any of the functions; shading languages divide to 2.5. */
const functionUlps = 16;

/** An end of an operand's range. For an exact zero the two ends are -0 and 0. */
function end(operand: Bounded | undefined, upper: number): number {
  if (!operand) return 0;
  return upper ? operand.value + operand.error : -(operand.error - operand.value);
}

/** The meaning at float operands, with its spread over the corners of their bounds and both signs of each zero. */
function spread(meaning: Meaning, to: DType, operands: readonly Bounded[]): Bounded {
  const at = (corner: number): number =>
    Number(meaning(end(operands[0], corner & 1), end(operands[1], corner & 2), end(operands[2], corner & 4)));
  const value = Number(meaning(operands[0].value, operands[1]?.value, operands[2]?.value));
  if (operands.every((operand) => operand.error === 0 && operand.value !== 0)) return exactly(value);
  if (!operands.every(({ error }) => Number.isFinite(error))) return open(value);
  let error = 0;
  for (let corner = 0; corner < 1 << operands.length; corner++) {
    const other = at(corner);
    if (other !== value && !Object.is(other, value)) error = Math.max(error, Math.abs(other - value));
  }
  return error === 0 || (isFloatType(to) && Number.isFinite(error)) ? { value, error } : open(value);
}

/** Rounding is monotonic, so a result whose whole range rounds to one float is exact again. */
function narrowed(dtype: DType, result: Bounded): Bounded {
  return spread((a) => roundFloat(dtype, a), dtype, [result]);
}

function rounded(result: Bounded, dtype: DType, ulps: number): Bounded {
  const { value, error } = result;
  if (!isFloatType(dtype) || !Number.isFinite(value)) return result;
  return { value, error: error + ulps * ulp(dtype) * (Math.abs(value) + error) };
}

export function mayBeEqual(a: Bounded, b: Bounded): boolean {
  return a.error + b.error > 0 && Math.abs(a.value - b.value) <= a.error + b.error;
}

/** Whether an operator can do something between the corners of the bounds that they do not show. */
function escapesCorners(name: OperatorName, a: Bounded, b: Bounded): boolean {
  if (name === 'nextAfter') return a.error + b.error > 0;
  if (name === 'eq' || name === 'ne') return mayBeEqual(a, b);
  // A base of exactly 1 gives 1 even to the power NaN.
  if (name === 'pow' && Number.isNaN(b.value)) return mayBeEqual(a, exactly(1));
  if (name === 'pow') return a.value <= a.error && b.error > 0;
  if (name === 'sin' || name === 'cos' || name === 'tan') return a.error > 0.1;
  if (name !== 'mod' || a.error + b.error === 0) return false;
  return spread(meaningOf('floorDiv', 'float64'), 'float64', [a, b]).error !== 0;
}

/** An integer that follows from the operands, and is open if any of them is. */
function whole(value: bigint, operands: readonly Bounded[]): Bounded {
  return operands.every(({ error }) => error === 0) ? exactly(value) : open(Number(value));
}

export function convert(from: DType, to: DType, operand: Bounded): Bounded {
  const { value, error } = operand;
  if (!isFloatType(from)) {
    const integer = integerOf(operand);
    return isFloatType(to) ? { value: roundInteger(to, integer), error } : whole(wrapInteger(to, integer), [operand]);
  }
  if (isFloatType(to)) return narrowed(to, operand);
  if (to === 'bool') return (mayBeEqual(operand, exactly(0)) ? open : exactly)(Number(value !== 0));
  const [low, high] = [0, 1].map((upper) => saturate(to, end(operand, upper)));
  return low === high && Number.isFinite(error) ? exactly(low) : open(Number(saturate(to, value)));
}

/** The same bits, between a float and an integer. Those of a zero and of NaN are open. */
export function reinterpret(from: DType, to: DType, operand: Bounded): Bounded {
  const { value, error } = operand;
  if (isFloatType(to)) return { value: floatOfBits(to, integerOf(operand)), error };
  if (Number.isNaN(value)) return open(0);
  const bits = wrapInteger(to, bitsOfFloat(from, roundFloat(from, value)));
  return { ...exactly(bits), error: error === 0 && value !== 0 ? 0 : Infinity };
}

/** An operator that works in type `from` and gives type `to`. That of a half float works in `float32`, and then rounds. */
export function operate(name: OperatorName, from: DType, to: DType, operands: readonly Bounded[]): Bounded {
  if (!isFloatType(from)) return whole(onIntegers(name, to, operands.map(integerOf)), operands);
  if (isHalfType(to) && name !== 'nextAfter') return narrowed(to, operate(name, 'float32', 'float32', operands));
  const [a, b, c] = operands;
  const step = (part: OperatorName, ...values: Bounded[]): Bounded => operate(part, from, to, values);
  if (name === 'mad') return step('add', step('mul', a, b), c);
  if (name === 'lerp' && Number.isFinite(b.value - a.value)) {
    // It may be measured from either end.
    const span = step('sub', b, a);
    const [first, second] = [step('mad', span, c, a), step('mad', span, step('sub', c, exactly(1)), b)];
    return { value: first.value, error: Math.max(first.error, second.error + Math.abs(first.value - second.value)) };
  }
  const result = spread(meaningOf(name, from), to, operands);
  if (escapesCorners(name, a, b)) return open(result.value);
  if (!isFloatType(to) || unrounded.has(name)) return result;
  if (roundedOnce.has(name)) return isShort(result) && operands.every(isShort) ? result : rounded(result, to, 1);
  // Here the reference is itself inexact in float64: erfc magnifies the rounding of its argument.
  const magnified = name === 'gelu' && to === 'float64' && a.value < 0 ? a.value ** 2 : 0;
  return rounded(result, to, functionUlps + magnified);
}

/** The greatest power of two, up to 1, that divides a short number. */
function grainOf(value: number): number {
  let grain = 1;
  while (Number.isFinite(value) && value % grain !== 0) grain /= 2;
  return grain;
}

/** The sum of each prefix, in any order. It is exact if no partial sum can need more than 24 bits. */
export function runningSums(dtype: DType, terms: readonly Bounded[], additions = Infinity): Bounded[] {
  let total = exactly(0);
  if (!isFloatType(dtype)) return terms.map((term) => (total = operate('add', dtype, dtype, [total, term])));
  let [value, lost, error, size, grain] = [0, 0, 0, 0, 1];
  return terms.map((term, i) => {
    const next = value + term.value;
    lost += Math.abs(value) > Math.abs(term.value) ? value - next + term.value : term.value - next + value;
    value = next;
    error += term.error;
    size += term.scale ?? Math.abs(term.value);
    grain = grain > 0 && isShort(term) ? Math.min(grain, grainOf(term.value)) : 0;
    if (!Number.isFinite(value)) return Number.isFinite(error) ? exactly(value) : open(value);
    if (size <= grain * 2 ** 24 && error === 0) return exactly(value);
    return { value: value + lost, error: error + Math.min(i + 1, additions) * ulp(dtype) * (size + error) };
  });
}

export function sum(dtype: DType, terms: readonly Bounded[], additions = Infinity): Bounded {
  return runningSums(dtype, terms, additions).at(-1) ?? exactly(0);
}

/** The product of each prefix, in any order, so no selection of the factors may overflow or underflow. */
export function runningProducts(dtype: DType, factors: readonly Bounded[]): Bounded[] {
  let [total, bits] = [exactly(1), 0];
  return factors.map((factor, i) => {
    total = i === 0 ? factor : operate('mul', dtype, dtype, [total, factor]);
    const size = Math.abs(Math.log2(Math.abs(factor.value)));
    if (Number.isFinite(size)) bits += size;
    return !isFloatType(dtype) || bits < 100 ? total : open(total.value);
  });
}

/** The first NaN, or else the first of the greatest or least, if no other could pass it. */
function positionOfExtreme(values: readonly Bounded[], greatest: boolean): Bounded {
  if (!values.every(({ error }) => Number.isFinite(error))) return open(0);
  const firstNaN = values.findIndex(({ value }) => Number.isNaN(value));
  if (firstNaN >= 0) return exactly(firstNaN);
  const passes = (a: Bounded, b: Bounded): boolean => (greatest ? exactOf(a) > exactOf(b) : exactOf(a) < exactOf(b));
  const best = values.reduce((found, value, i) => (passes(value, values[found]) ? i : found), 0);
  return values.some((other, i) => i !== best && mayBeEqual(other, values[best])) ? open(best) : exactly(best);
}

export function reduce(reducer: Reducer, dtype: DType, values: readonly Bounded[]): Bounded {
  if (reducer === 'sum') return sum(dtype, values, additionsOfATerm);
  if (reducer === 'prod') return runningProducts(dtype, values).at(-1) ?? exactly(1);
  if (reducer === 'argmax' || reducer === 'argmin') return positionOfExtreme(values, reducer === 'argmax');
  const name = ({ min: 'minimum', max: 'maximum', any: 'or', all: 'and' } as const)[reducer];
  return values.reduce((found, value) => operate(name, dtype, dtype, [found, value]));
}

export function dot(dtype: DType, row: readonly Bounded[], column: readonly Bounded[]): Bounded {
  const sizeOf = ({ value, scale }: Bounded): number => scale ?? Math.abs(value);
  const terms = row.map((a, i): Bounded => {
    const b = column[i];
    const product = operate('mul', dtype, dtype, [a, b]);
    if (!isFloatType(dtype) || (a.scale === undefined && b.scale === undefined)) return product;
    const { value, error } = product;
    if (!Number.isFinite(value)) return open(value);
    const scale = sizeOf(a) * sizeOf(b);
    return { value, error: error + a.error * (b.scale ?? 0) + b.error * (a.scale ?? 0), scale };
  });
  return { ...sum(dtype, terms), scale: terms.reduce((total, term) => total + sizeOf(term), 0) };
}
