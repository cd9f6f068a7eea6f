// The expressions that stand for each template, each with its result worked out in plain JS.
import type { DeviceLimits } from '../backends/device.ts';
import type { Shape } from '../core/shape.ts';
import type { Tensor } from '../tensor/tensor.ts';
import type { TunedTemplate } from './case.ts';
import { sparseWorkloads } from './sparse-workloads.ts';

export interface Workload {
  readonly name: string;
  readonly shapes: readonly Shape[];
  build(...inputs: Tensor[]): Tensor;
  /** One element of the result. Inputs are small integers, so most results are exact in any order of adding. */
  expected(position: number, ...inputs: ArrayLike<number>[]): number;
  /** The relative error that is allowed, where a result is not exact. */
  readonly tolerance?: number;
}

/** Wide enough for a shading language's `exp`, and far below what a misplaced element does. */
const transcendental = 1e-3;

function total(count: number, term: (i: number) => number): number {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += term(i);
  return sum;
}

const roundUp = (value: number, step: number): number => Math.ceil(value / step - 1e-9) * step;
const odd = (value: number): number => Math.ceil(value) | 1;

/** A matrix of at least `work` elements with so many columns. */
const matrix = (work: number, columns: number): [number, number] => [Math.ceil(work / columns), columns];
const nearSquare = (work: number): [number, number] => matrix(work, roundUp(Math.sqrt(work), 64));

const light = (length: number): Workload => ({
  name: `a * b + 1 of ${length}`,
  shapes: [[length], [length]],
  build: (a, b) => a.mul(b).add(1),
  expected: (i, a, b) => a[i] * b[i] + 1,
});

const heavy = (length: number): Workload => ({
  name: `exp, log and sqrt of ${length}`,
  shapes: [[length]],
  build: (x) => x.square().add(2).log().add(x.exp().add(1).sqrt()).div(x.neg().exp().add(3)),
  expected: (i, x) => (Math.log(x[i] ** 2 + 2) + Math.sqrt(Math.exp(x[i]) + 1)) / (Math.exp(-x[i]) + 3),
  tolerance: transcendental,
});

const broadcast = ([rows, columns]: Shape): Workload => ({
  name: `${rows}×${columns} plus a row`,
  shapes: [[rows, columns], [columns]],
  build: (x, row) => x.add(row),
  expected: (i, x, row) => x[i] + row[i % columns],
});

const stencil = ([rows, columns]: Shape): Workload => ({
  name: `3-point stencil down ${rows}×${columns}`,
  shapes: [[rows, columns]],
  build: (x) => x.slice(':-2, 1:').add(x.slice('2:, 1:')).sub(x.slice('1:-1, :-1')),
  expected: (i, x) => {
    const above = i + Math.floor(i / (columns - 1)) + 1;
    return x[above] + x[above + 2 * columns] - x[above + columns - 1];
  },
});

const rowSums = ([rows, columns]: Shape): Workload => ({
  name: `row sums of ${rows}×${columns}`,
  shapes: [[rows, columns]],
  build: (x) => x.sum(1),
  expected: (row, x) => total(columns, (j) => x[row * columns + j]),
});

const columnSums = ([rows, columns]: Shape): Workload => ({
  name: `column sums of ${rows}×${columns}`,
  shapes: [[rows, columns]],
  build: (x) => x.sum(0),
  expected: (column, x) => total(rows, (i) => x[i * columns + column]),
});

const timesVector = ([rows, columns]: Shape): Workload => ({
  name: `${rows}×${columns} times a vector`,
  shapes: [[rows, columns], [columns]],
  build: (x, vector) => x.mul(vector).sum(1),
  expected: (row, x, vector) => total(columns, (j) => x[row * columns + j] * vector[j]),
});

const powers = Array.from({ length: 7 }, (_, i) => Math.exp(i - 3));

const softmax = ([rows, columns]: Shape): Workload => ({
  name: `softmax of ${rows}×${columns}`,
  shapes: [[rows, columns]],
  build: (x) => x.softmax(1),
  expected: (i, x) => Math.exp(x[i]) / total(columns, (j) => powers[x[i - (i % columns) + j] + 3]),
  tolerance: transcendental,
});

const lessRowSums = ([rows, columns]: Shape): Workload => ({
  name: `${rows}×${columns} less its row sums`,
  shapes: [[rows, columns]],
  build: (x) => x.sub(x.sum(1).expandDims(1)),
  expected: (i, x) => x[i] - total(columns, (j) => x[i - (i % columns) + j]),
});

const transposed = ([rows, columns]: Shape): Workload => ({
  name: `transpose of ${rows}×${columns}`,
  shapes: [[rows, columns]],
  build: (x) => x.T,
  expected: (i, x) => x[(i % rows) * columns + Math.floor(i / rows)],
});

const product = (rows: number, depth: number, columns: number): Workload => ({
  name: `${rows}×${depth} @ ${depth}×${columns}`,
  shapes: [
    [rows, depth],
    [depth, columns],
  ],
  build: (a, b) => a.matmul(b),
  expected: (i, a, b) => total(depth, (k) => a[Math.floor(i / columns) * depth + k] * b[k * columns + (i % columns)]),
});

const gram = ([depth, side]: Shape): Workload => ({
  name: `X.T @ X of ${depth}×${side}`,
  shapes: [[depth, side]],
  build: (x) => x.T.matmul(x),
  expected: (i, x) => total(depth, (k) => x[k * side + Math.floor(i / side)] * x[k * side + (i % side)]),
});

function products(work: number, lesser: number): Workload[] {
  const side = roundUp(Math.cbrt(work), 32);
  const uneven = Math.cbrt(lesser);
  const narrow = roundUp(uneven / 8, 64);
  return [
    product(side, side, side),
    product(odd(uneven * 1.25), odd(uneven), odd(uneven * 0.8)),
    gram([roundUp(lesser / narrow ** 2, 64), narrow]),
  ];
}

const suites: Readonly<Record<TunedTemplate, (work: number, lesser: number, limits: DeviceLimits) => Workload[]>> = {
  elementwise: (work, lesser) => [
    light(work),
    heavy(odd(lesser)),
    broadcast(matrix(lesser, 333)),
    stencil(nearSquare(1.1 * lesser)),
  ],
  reduce: (work, lesser) => [rowSums([1, work]), timesVector(nearSquare(lesser)), rowSums(matrix(lesser, 101))],
  columns: (work, lesser) => [
    columnSums(nearSquare(work)),
    columnSums(matrix(lesser, 64)),
    columnSums(matrix(lesser, 1001)),
  ],
  rows: (work, lesser) => [
    softmax(matrix(work, 1024)),
    lessRowSums(matrix(lesser, 101)),
    softmax(matrix(lesser, 4096)),
  ],
  transpose: (work, lesser) => [transposed(nearSquare(work)), transposed(matrix(lesser, odd(Math.sqrt(lesser) / 3)))],
  matmul: products,
  sparse: sparseWorkloads,
};

/**
 * The commonest kind of work comes first, at about `work` elements or multiplications. Odd, skinny and heavy kinds follow,
 * smaller but never under `least`.
 */
export function workloadsOf(template: TunedTemplate, work: number, least: number, limits: DeviceLimits): Workload[] {
  return suites[template](work, Math.max(least, work / (template === 'matmul' ? 4 : 2)), limits);
}
