// Hard matrices for the orthogonal decompositions, and LAPACK's measures of their results, in plain float64 loops.
import * as assert from 'uvu/assert';
import type { FloatType } from '../../src/core/dtype.ts';
import * as lf from '../support/float32.ts';
import type { BackendSuite } from '../support/each-backend.ts';
import { seeded } from '../support/seeded.ts';

export interface Matrix {
  readonly rows: number;
  readonly columns: number;
  readonly values: Float64Array;
}

export const epsilonOf = (dtype: FloatType): number => (dtype === 'float32' ? 2 ** -23 : 2 ** -52);

export function matrixOf(rows: number, columns: number, entry: (i: number, j: number) => number): Matrix {
  const values = new Float64Array(rows * columns);
  for (let i = 0; i < rows; i++) for (let j = 0; j < columns; j++) values[i * columns + j] = entry(i, j);
  return { rows, columns, values };
}

export const at = ({ columns, values }: Matrix, i: number, j: number): number => values[i * columns + j];
export const transpose = (a: Matrix): Matrix => matrixOf(a.columns, a.rows, (i, j) => at(a, j, i));
export const diagonal = (values: ArrayLike<number>, rows = values.length, columns = rows): Matrix =>
  matrixOf(rows, columns, (i, j) => (i === j ? values[i] : 0));

function times({ rows, columns: depth, values: a }: Matrix, { columns, values: b }: Matrix): Matrix {
  const values = new Float64Array(rows * columns);
  for (let i = 0; i < rows; i++) {
    for (let k = 0; k < depth; k++) {
      const factor = a[i * depth + k];
      if (factor !== 0) for (let j = 0; j < columns; j++) values[i * columns + j] += factor * b[k * columns + j];
    }
  }
  return { rows, columns, values };
}

export const product = (...factors: Matrix[]): Matrix => factors.reduce(times);

/** The greatest sum of a column. */
export function oneNorm({ columns, values }: Matrix): number {
  const sums = new Float64Array(columns);
  values.forEach((value, i) => (sums[i % columns] += Math.abs(value)));
  return Math.max(0, ...sums);
}

/** Orthonormal columns: those of the identity after three reflections. */
export function orthogonal(rows: number, columns: number, random: () => number): Matrix {
  return [0, 1, 2].reduce(
    (q) => {
      const v = matrixOf(1, rows, () => random() - 0.5);
      const [weights, squares] = [product(v, q).values, product(v, transpose(v)).values[0]];
      return matrixOf(rows, columns, (i, j) => at(q, i, j) - (2 * v.values[i] * weights[j]) / squares);
    },
    matrixOf(rows, columns, (i, j) => Number(i === j)),
  );
}

export interface Case {
  readonly name: string;
  readonly matrix: Matrix;
  /** Its eigenvalues or singular values in no order, where they are known. */
  readonly spectrum?: number[];
}

/** Symmetric ones if asked. */
export function hardCases(rows: number, columns: number, dtype: FloatType, symmetric = false): Case[] {
  const random = seeded(rows * 131 + columns);
  const least = Math.min(rows, columns);
  const [epsilon, extreme] = [epsilonOf(dtype), dtype === 'float32' ? 1e30 : 1e300];
  const left = orthogonal(rows, least, random);
  const right = symmetric ? left : orthogonal(columns, least, random);
  const filled = (name: string, entry: (i: number, j: number) => number): Case => {
    const matrix = matrixOf(rows, columns, entry);
    return {
      name,
      matrix: symmetric ? matrixOf(rows, rows, (i, j) => at(matrix, Math.max(i, j), Math.min(i, j))) : matrix,
    };
  };
  const prescribed = (name: string, value: (i: number) => number): Case => {
    const spectrum = Array.from({ length: least }, (_, i) => value(i) * (symmetric && i % 3 === 1 ? -1 : 1));
    const matrix = product(left, diagonal(spectrum), transpose(right));
    return { ...filled(name, (i, j) => at(matrix, i, j)), spectrum };
  };
  const entry = (): number => 2 * random() - 1;
  return [
    filled('random', entry),
    filled('zero', () => 0),
    filled('ones', () => 1),
    filled('diagonal', (i, j) => (i === j ? entry() : 0)),
    filled('sparse', () => (random() < 0.15 ? Math.sign(entry()) : 0)),
    filled('graded down', (i, j) => entry() * extreme ** (-(i + j) / (rows + columns))),
    filled('graded up', (i, j) => entry() * extreme ** ((i + j) / (rows + columns) - 1)),
    filled('Wilkinson', (i, j) => (i === j ? Math.abs(i - (least >> 1)) : Number(Math.abs(i - j) === 1))),
    filled('huge', () => entry() * extreme),
    filled('tiny', () => entry() / extreme),
    prescribed('geometric', (i) => epsilon ** (i / least)),
    prescribed('rank-deficient', (i) => (2 * i < least ? 1 + i : 0)),
    prescribed('repeated', (i) => 1 + (i % 2)),
    prescribed('clustered', (i) => 1 + 4 * i * epsilon),
  ];
}

export function stacked(cases: readonly Case[], dtype: FloatType): lf.Tensor {
  const { rows, columns, values } = cases[0].matrix;
  const all = new Float64Array(cases.length * values.length);
  cases.forEach(({ matrix }, i) => all.set(matrix.values, i * values.length));
  return lf.tensor(all, { shape: [cases.length, rows, columns], dtype });
}

/** The entries of tensors with one leading axis, each as matrices. A vector becomes a row. */
export async function unstacked(...tensors: lf.Tensor[]): Promise<Matrix[][]> {
  await lf.toHost(...tensors);
  const data = tensors.map((tensor) => Float64Array.from(tensor.data()));
  return Array.from({ length: tensors[0].shape[0] }, (_, entry) =>
    tensors.map(({ shape }, i) => {
      const [rows, columns] = [1, 1, ...shape.slice(1)].slice(-2);
      return { rows, columns, values: data[i].subarray(entry * rows * columns, (entry + 1) * rows * columns) };
    }),
  );
}

/** LAPACK's test: the difference is under 30 in units of `side · epsilon · norm`. */
export function assertClose(
  what: string,
  actual: Matrix,
  expected: Matrix,
  dtype: FloatType,
  side: number,
  norm = oneNorm(expected),
): void {
  assert.equal([actual.rows, actual.columns], [expected.rows, expected.columns], `${what}: the shape`);
  const error = oneNorm({ ...actual, values: actual.values.map((value, i) => value - expected.values[i]) });
  const ratio = error === 0 ? 0 : error / norm / (side * epsilonOf(dtype));
  assert.ok(ratio < 30, `${what}: ${ratio} units`);
}

export function assertOrthonormal(what: string, columns: Matrix, dtype: FloatType): void {
  const identity = diagonal(Array<number>(columns.columns).fill(1));
  assertClose(`${what}: orthogonality`, product(transpose(columns), columns), identity, dtype, columns.rows);
}

/** The types to try. A software GPU compiles slowly, so it has one. */
export function floatTypesOf({ software, lacks }: BackendSuite): FloatType[] {
  if (lacks('doubles')) return ['float32'];
  return software ? ['float64'] : ['float32', 'float64'];
}

/** The settings of `libraries` that differ on a back end. */
export const librarySettingsOf = ({ backend }: BackendSuite): boolean[] =>
  backend === 'cpu' || backend === 'cuda' ? [false, true] : [false];

/** Awaits the values too, since on webgpu that is where an error comes from. */
export async function assertRaises(make: () => lf.Tensor, kind: new () => Error, message: RegExp): Promise<void> {
  const error = await (async () => make().toHost())().then(
    () => undefined,
    (thrown: Error) => thrown,
  );
  assert.instance(error, kind);
  assert.match(error!.message, message);
}
