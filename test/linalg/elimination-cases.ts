// Test matrices and LAPACK's scaled residuals, in plain JavaScript.
import * as assert from 'uvu/assert';
import type { FloatType } from '../../src/core/dtype.ts';
import * as lf from '../support/float32.ts';
import { seeded } from '../support/seeded.ts';

export type Matrix = number[][];

export const epsilons = { float32: 2 ** -24, float64: 2 ** -53 };

export function tabulated(rows: number, columns: number, value: (i: number, j: number) => number): Matrix {
  return Array.from({ length: rows }, (_, i) => Array.from({ length: columns }, (__, j) => value(i, j)));
}

export const identity = (side: number): Matrix => tabulated(side, side, (i, j) => Number(i === j));
export const flipped = (a: Matrix): Matrix => tabulated(a[0].length, a.length, (i, j) => a[j][i]);

export function random(rows: number, columns: number, seed: number): Matrix {
  const next = seeded(seed);
  return tabulated(rows, columns, () => 2 * next() - 1);
}

/** Rows and columns fall in size, each by `orders` powers of ten in all. */
export function graded(a: Matrix, orders: number): Matrix {
  return a.map((row, i) => row.map((value, j) => value * 10 ** (-orders * (i / a.length + j / row.length))));
}

export function times(a: Matrix, b: Matrix): Matrix {
  return a.map((row) => {
    const sums = b[0].map(() => 0);
    for (let k = 0; k < row.length; k++) for (let j = 0; j < sums.length; j++) sums[j] += row[k] * b[k][j];
    return sums;
  });
}

/** `g @ g.T + I`. If `g` has few columns, most eigenvalues are 1. */
export function definite(g: Matrix): Matrix {
  return times(g, flipped(g)).map((row, i) => row.with(i, row[i] + 1));
}

/** The largest sum of a column's sizes. */
export function norm(a: Matrix): number {
  return Math.max(...flipped(a).map((column) => column.reduce((sum, value) => sum + Math.abs(value), 0)));
}

/** Fails unless `actual` is within 30 units of `side` · eps · `scale` of `expected`. */
export function assertResidual(what: string, actual: Matrix, expected: Matrix, scale: number, dtype: FloatType): void {
  const side = Math.max(expected.length, expected[0].length);
  const distance = norm(actual.map((row, i) => row.map((value, j) => value - expected[i][j])));
  const ratio = distance === 0 ? 0 : distance / (side * epsilons[dtype] * scale);
  assert.ok(ratio < 30, `${what}, ${expected.length} by ${expected[0].length} in ${dtype}: a residual of ${ratio}`);
}

/** Stacks of matrices, as the device has them. */
export async function read(...tensors: lf.Tensor[]): Promise<Matrix[][]> {
  await lf.toHost(tensors);
  return tensors.map((tensor) => tensor.toArray<Matrix[]>());
}

/** Each element within a fraction of the expected one, or equal to it. */
export async function assertNear(actual: lf.Tensor, expected: lf.Nested<number>, fraction: number): Promise<void> {
  const wanted = lf.tensor(expected, { dtype: 'float64' });
  assert.equal(actual.shape, wanted.shape);
  const found = (await actual.toHost()).data();
  ([expected] as unknown[]).flat(8).forEach((given, i) => {
    const value = given as number;
    const near = Number.isFinite(value) && Math.abs(found[i] - value) <= fraction * Math.abs(value);
    assert.ok(near || Object.is(found[i], value), `element ${i} is ${found[i]}, not ${value}`);
  });
}

/** The error may come from the call, or on a device that is read asynchronously from `toHost`. */
export async function assertRaises(work: () => lf.Tensor, name: string, message: RegExp): Promise<void> {
  let thrown: Error | undefined;
  try {
    await work().toHost();
  } catch (error) {
    thrown = error as Error;
  }
  assert.is(thrown?.name, name, thrown?.stack);
  assert.match(thrown?.message ?? '', message);
}
