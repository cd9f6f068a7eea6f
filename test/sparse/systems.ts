// Linear systems for the solvers' tests, and their residuals computed in plain JavaScript.
import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import type { FloatType } from '../../src/core/dtype.ts';
import * as lf from '../support/float32.ts';
import { seeded } from '../support/seeded.ts';
import { sharedData } from '../support/shared-data.ts';

export type Matrix = lf.sparse.SparseMatrix;
type Values = Float32Array | Float64Array;

/** The 5-point matrix of −Δu + wind · ∂u/∂x on a square grid, by upwind differences. Without wind it is symmetric. */
export function poisson(side: number, dtype: FloatType = 'float64', wind: number = 0): Matrix {
  const line = (drift: number): Matrix =>
    lf.sparse.diags([-1 - drift, 2 + drift, -1], [-1, 0, 1], { shape: [side, side], dtype });
  const identity = lf.sparse.eye(side, { dtype });
  return lf.sparse.kron(line(0), identity).add(lf.sparse.kron(identity, line(wind)));
}

export function randomVector(length: number, dtype: FloatType = 'float64', seed: number = 1): Values {
  const next = seeded(seed);
  return (dtype === 'float64' ? Float64Array : Float32Array).from({ length }, () => 2 * next() - 1);
}

export function times(A: Matrix, x: ArrayLike<number>): Float64Array {
  const { rows, cols, values } = A.toTriplets();
  const product = new Float64Array(A.shape[0]);
  values.forEach((value, at) => (product[rows[at]] += value * x[cols[at]]));
  return product;
}

const normOf = (values: Values): number => (values as Float64Array).reduce((sum, value) => Math.hypot(sum, value), 0);

export function distance(actual: ArrayLike<number>, expected: Values): number {
  return normOf(Float64Array.from(expected, (value, i) => value - actual[i])) / normOf(expected);
}

export async function valuesOf(x: lf.Tensor): Promise<Values> {
  return (await x.toHost()).data() as Values;
}

export function atMost(actual: number, most: number, what: string = 'a value'): void {
  assert.ok(actual <= most, `${what} is ${actual}, over ${most}`);
}

/** Checks that a result says that it converged, and that it did. The solver's own residual has the rounding of its type. */
export async function assertSolves(
  A: Matrix,
  b: Values,
  result: lf.sparse.SolveResult,
  tolerance: number,
): Promise<void> {
  assert.equal([result.converged, result.reason], [true, 'converged'], `it ended at ${result.residual}`);
  const residual = distance(times(A, await valuesOf(result.x)), b);
  const rounding = result.x.dtype === 'float64' ? 1e-11 : 1e-6;
  atMost(result.residual, tolerance, 'the reported residual');
  atMost(Math.abs(result.residual - residual), rounding, 'the error of the reported residual');
}

export async function assertRejects(
  work: () => unknown,
  type: new (...args: never[]) => Error,
  message: RegExp,
): Promise<void> {
  const error = await (async () => void (await work()))().catch((thrown: unknown) => thrown);
  assert.instance(error, type, `${message}: ${error}`);
  assert.match((error as Error).message, message);
}

const folder = sharedData('mtx');

/** Loads one of the published matrices, as `spd/ani4`. Undefined where they are absent. */
export const published = folder && ((name: string): Matrix => lf.loadMatrixMarket(join(folder, `${name}.mtx`)));

/** A suite for what does not depend on the device. */
export function onCpu(title: string, define: (test: (name: string, body: () => unknown) => void) => void): void {
  const tests = suite(title);
  tests.before(async () => void (await lf.useDevice('cpu')));
  tests.after(async () => void (await lf.useDevice('auto')));
  define((name, body) => tests(name, async () => void (await body())));
  tests.run();
}
