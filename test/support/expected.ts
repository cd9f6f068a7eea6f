// Expected arrays: read from the fixtures, and compared with what a tensor holds.
import { readFileSync } from 'node:fs';
import * as lf from '../../src/index.ts';
import { type DType, isComplex, isLong, partOf } from '../../src/core/dtype.ts';
import { floatLimits } from './maths-arguments.ts';

export interface Expected {
  readonly dtype: DType;
  readonly shape: readonly number[];
  /** A complex element takes two. */
  readonly values: ArrayLike<number>;
}

export interface Tolerance {
  /** Units in the last place of the expected value. */
  readonly ulps?: number;
  /** The size at which ulps are counted, where the expected value is smaller: for results that cancel. */
  readonly scale?: number;
  /** Whether 0 and -0 differ. */
  readonly signedZero?: boolean;
  /** Whether 0 may stand for a subnormal, as shading languages allow. */
  readonly flushes?: boolean;
}

export function readFixture<Content>(name: string): Content {
  return JSON.parse(readFileSync(new URL(`../conformance/fixtures/${name}`, import.meta.url), 'utf8')) as Content;
}

/** From a fixture's `int32 [2,2] 1 2 3 4`. */
export function decode(text: string): Expected {
  const [dtype, shape, ...words] = text.split(' ');
  const values = words.map((word) => (partOf(dtype as DType) === 'float32' ? Math.fround(Number(word)) : Number(word)));
  return { dtype: dtype as DType, shape: JSON.parse(shape) as number[], values };
}

/** An array whose element at flat position `i` is `value(i)`. */
export function tabulate(dtype: DType, shape: readonly number[], value: (i: number) => number): Expected {
  const values = new Float64Array(shape.reduce((size, length) => size * length, 1));
  for (let i = 0; i < values.length; i++) values[i] = dtype === 'float32' ? Math.fround(value(i)) : value(i);
  return { dtype, shape, values };
}

export function vector(dtype: DType, values: readonly number[]): Expected {
  return tabulate(dtype, [values.length], (i) => values[i]);
}

export function scalar(dtype: DType, value: number): Expected {
  return tabulate(dtype, [], () => value);
}

export function tensorOf({ dtype, shape, values }: Expected): lf.Tensor {
  if (!isComplex(dtype)) return lf.tensor(Float64Array.from(values), { shape, dtype });
  const numbers = Array.from({ length: values.length / 2 }, (_, i) => ({ re: values[2 * i], im: values[2 * i + 1] }));
  return lf.tensor(numbers, { shape, dtype });
}

/** A tensor's elements as numbers, also where `data` gives bigints. */
export function numbersIn(tensor: lf.Tensor): ArrayLike<number> & Iterable<number> {
  return isLong(tensor.dtype) ? tensor.data({ dtype: 'float64' }) : tensor.data();
}

export const show = (value: number | bigint): string => (Object.is(value, -0) ? '-0' : String(value));

function agrees(dtype: DType, actual: number, expected: number, tolerance: Tolerance): boolean {
  const { ulps = 0, scale = 0, signedZero = false, flushes = false } = tolerance;
  if (Object.is(actual, expected)) return true;
  if (actual === expected) return !signedZero;
  if ((dtype !== 'float32' && dtype !== 'float64') || !Number.isFinite(expected)) return false;
  const { precision, least, leastNormal } = floatLimits[dtype];
  if (flushes && actual === 0 && Math.abs(expected) < leastNormal) return true;
  const size = Math.max(Math.abs(expected), scale);
  const ulp = size === 0 ? 0 : Math.max(least, 2 ** (Math.floor(Math.log2(size)) + 1 - precision));
  return Math.abs(actual - expected) <= ulps * ulp;
}

/** The first few elements that differ, as text. `place` names an element. */
export function differences(
  dtype: DType,
  actual: ArrayLike<number>,
  expected: ArrayLike<number>,
  tolerance: Tolerance = {},
  place = (i: number): string => `[${i}]`,
): string[] {
  const found: string[] = actual.length === expected.length ? [] : [`${actual.length} elements for ${expected.length}`];
  for (let i = 0; i < expected.length && found.length < 4; i++) {
    if (agrees(dtype, actual[i], expected[i], tolerance)) continue;
    found.push(`${place(i)} is ${show(actual[i])} for ${show(expected[i])}`);
  }
  return found;
}

export interface Check {
  readonly name: string;
  readonly actual: lf.Tensor;
  readonly expected: Expected;
  readonly tolerance?: Tolerance;
  readonly place?: (i: number) => string;
}

export function assertNone(faults: readonly string[]): void {
  if (faults.length === 0) return;
  // uvu prints the stack from its second line on, which would repeat a message of many lines.
  throw Object.assign(new Error(faults.join('\n    ')), { stack: new Error().stack });
}

/** Evaluates all the tensors together, and reports every one whose type, shape or values are wrong. */
export async function expectAll(checks: readonly Check[]): Promise<void> {
  await lf.toHost(...checks.map(({ actual }) => actual));
  const faults = checks.flatMap(({ name, actual, expected, tolerance, place }) => {
    const [got, wanted] = [actual, expected].map(({ dtype, shape }) => `${dtype} [${shape}]`);
    if (got !== wanted) return [`${name}: ${got} for ${wanted}`];
    const found = differences(partOf(expected.dtype), numbersIn(actual), expected.values, tolerance, place);
    return found.length > 0 ? [`${name}: ${found.join('; ')}`] : [];
  });
  assertNone(faults);
}

export function expect(actual: lf.Tensor, expected: Expected, tolerance?: Tolerance): Promise<void> {
  return expectAll([{ name: 'the result', actual, expected, tolerance }]);
}
