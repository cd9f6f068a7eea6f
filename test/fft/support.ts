// Complex arrays as plain numbers, NumPy's answers, and errors in units of a type's precision.
import { readFileSync } from 'node:fs';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { seeded } from '../support/seeded.ts';

export interface Plain {
  readonly shape: readonly number[];
  readonly re: readonly number[];
  readonly im?: readonly number[];
}

interface Fixture {
  values: Plain;
  transforms: { name: string; options: object; result: Plain }[];
  structured: { c: number[]; r: number[]; matrices: Record<string, number[][]> };
  z: Plain;
  w: Plain;
  arithmetic: Record<string, Plain>;
  product: Plain;
}

export const numpy: Fixture = JSON.parse(readFileSync(new URL('fixtures/numpy.json', import.meta.url), 'utf8'));
export const epsilon = { float32: 2 ** -23, float64: 2 ** -52 };

/** Numbers from -1 to 1 that float32 holds exactly. */
export function noise(count: number, seed: number): number[] {
  const random = seeded(seed);
  return Array.from({ length: count }, () => Math.fround(2 * random() - 1));
}

export function complexOf<D extends lf.FloatType>({ shape, re, im = [] }: Plain, dtype: D): lf.Complex<D> {
  const parts = [re, im].map((part) => lf.tensor(part, { shape, dtype }));
  return lf.complex(parts[0], parts[1]) as lf.Complex as lf.Complex<D>;
}

export async function plainOf(value: lf.Tensor): Promise<Plain> {
  await value.toHost();
  const { shape } = value;
  const numbers = Array.from<number | bigint, number>(value.data(), Number);
  if (!lf.isDType(value.dtype, 'complex floating')) return { shape, re: numbers };
  const [re, im] = [0, 1].map((part) => numbers.filter((_, i) => i % 2 === part));
  return { shape, re, im };
}

/** The norm of the error is within `units` times the type's epsilon of the norm of what is expected. */
export async function assertClose(actual: lf.Tensor, expected: Plain, units: number, name = ''): Promise<void> {
  const found = await plainOf(actual);
  assert.equal([found.shape, Boolean(found.im)], [expected.shape, Boolean(expected.im)], name);
  const [ours, theirs] = [found, expected].map(({ re, im = [] }) => [...re, ...im]);
  const largest = theirs.reduce((most, value) => Math.max(most, Math.abs(value)), Number.MIN_VALUE);
  const norm = (values: number[]): number => Math.sqrt(values.reduce((sum, value) => sum + (value / largest) ** 2, 0));
  const error = norm(ours.map((value, i) => value - theirs[i])) / lf.finfo(actual).eps;
  assert.ok(error <= units * norm(theirs), `${name}: an error of ${error / norm(theirs)} epsilon, past ${units}`);
}

export function refuses(call: () => unknown, type: typeof lf.LinfuseError, message: RegExp): void {
  assert.throws(call, (error: Error) => error instanceof type && message.test(error.message), String(message));
}
