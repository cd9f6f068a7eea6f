// The forms that sorts, selections and scans take on the CPU, each at the values and lengths that choose it.
import * as assert from 'uvu/assert';
import type { DType } from '../../src/core/dtype.ts';
import * as lf from '../support/float32.ts';
import { seeded } from '../support/seeded.ts';
import { suiteOnCpu } from './on-cpu.ts';

const test = suiteOnCpu('forms of sorts and scans on the CPU');
const random = seeded(11);
const below = (end: number): number => Math.floor(random() * end);
const special = [0, -0, NaN, Infinity, -Infinity, 1, -1];
const mixed = (): number => (random() < 0.2 ? special[below(special.length)] : Math.fround(random() - 0.5));

function rowsOf(rows: number, length: number, value: (row: number, i: number) => number): number[][] {
  return Array.from({ length: rows }, (_, row) => Array.from({ length }, (__, i) => value(row, i)));
}

function tensorOf(rows: number[][], dtype: DType): lf.Tensor {
  return lf.tensor(Float64Array.from(rows.flat()), { shape: [rows.length, rows[0].length] }).astype(dtype);
}

function orderOf(row: number[], descending: boolean): number[] {
  const compare = (a: number, b: number): number =>
    a < b ? -1 : a > b ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return [...row.keys()].sort((i, j) => (descending ? compare(row[j], row[i]) : compare(row[i], row[j])));
}

function holds(actual: lf.Tensor, rows: number[][], name: string): void {
  const [data, expected] = [actual.data(), rows.flat()];
  assert.is(data.length, expected.length, name);
  const fault = expected.findIndex((value, i) => !Object.is(value, data[i]));
  assert.is(fault, -1, `${name}: [${fault}] is ${data[fault]} for ${expected[fault]}`);
}

function sorts(rows: number[][], dtype: DType, { tracked } = { tracked: true }): void {
  const x = tensorOf(rows, dtype);
  for (const descending of [false, true]) {
    const orders = rows.map((row) => orderOf(row, descending));
    const name = `${dtype} ${x.shape} ${descending}`;
    holds(
      x.sort({ descending }),
      orders.map((order, row) => order.map((i) => rows[row][i])),
      `sort of ${name}`,
    );
    if (tracked) holds(x.argsort({ descending }), orders, `argsort of ${name}`);
  }
}

test('a network sorts rows of any length, with NaN last and zeros in their order', () => {
  for (const length of [2, 8, 9, 31, 64, 65, 513, 4100]) {
    const rows = rowsOf(5, length, mixed);
    for (const dtype of ['float32', 'float64'] as const) sorts(rows, dtype, { tracked: false });
  }
  sorts(
    rowsOf(6, 77, () => (random() < 0.2 ? 2 ** 32 - 1 : below(2 ** 32))),
    'uint32',
    { tracked: false },
  );
});

test('integers sort whether one digit varies, two or all', () => {
  const spans = [1, 256, 257, 2048, 2049, 2 ** 31];
  for (const span of spans) {
    const row = (length: number): number[][] =>
      rowsOf(1, length, (_, i) => (i < 2 ? i * (span - 1) : below(span)) - 100);
    for (const length of [300, 4200]) sorts(row(length), 'int32');
  }
  sorts(
    rowsOf(2, 66_000, (row) => 2 ** 32 - 1 - below(row === 0 ? 2048 : 5000)),
    'uint32',
    { tracked: false },
  );
});

test('float64 sorts where its first bits tie, by few or by many', () => {
  const close = (): number => 1000 + below(2 ** 30) * 2 ** -40;
  // Ties of a few dozen, which also lie across the end of a chunk.
  sorts(
    rowsOf(1, 66_000, (_, i) => (i === 5 ? -Infinity : 1 + below(3001) + below(1000) * 2 ** -45)),
    'float64',
  );
  sorts(
    rowsOf(3, 900, (row, i) => (row === 1 && i % 100 === 0 ? mixed() : close())),
    'float64',
  );
  sorts(
    rowsOf(1, 5000, (_, i) => (i === 9 ? NaN : -close())),
    'float64',
  );
});

test('topK takes the first of a stable sort', () => {
  for (const [dtype, value] of [
    ['float32', mixed],
    ['float64', mixed],
    ['int32', () => below(9) - 4],
    ['bool', () => below(2)],
  ] as const) {
    for (const [count, length, k] of [
      [7, 33, 3],
      [1, 2, 1],
      [5, 256, 128],
      [2, 5003, 15],
      [2, 5003, 0],
    ]) {
      const rows = rowsOf(count, length, value);
      for (const largest of [true, false]) {
        const expected = rows.map((row) => orderOf(row, largest).slice(0, k));
        holds(tensorOf(rows, dtype).topK(k, { largest }).indices, expected, `${k} of ${length} ${dtype} ${largest}`);
      }
    }
  }
});

test('scans take bands of neighbouring lines', () => {
  for (const [length, inner] of [
    [131, 1027],
    [3, 16],
  ]) {
    const rows = rowsOf(length, inner, () => [-1, 1, 2, 0.5][below(4)]);
    const running = (start: number, combine: (a: number, b: number) => number): number[][] => {
      let totals = Array<number>(inner).fill(start);
      return [totals, ...rows.map((row) => (totals = totals.map((total, i) => combine(total, row[i]))))];
    };
    const x = tensorOf(rows, 'float32');
    const sums = running(0, (a, b) => a + b);
    holds(x.cumsum(0), sums.slice(1), 'cumsum');
    holds(x.cumsum(0, { exclusive: true }), sums.slice(0, -1), 'exclusive cumsum');
    holds(x.cumprod(0), running(1, (a, b) => a * b).slice(1), 'cumprod');
  }
});

test.run();
