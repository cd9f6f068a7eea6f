// Reductions that take several passes or leave tails. The data are small whole numbers, so any order is exact.
import type { DType } from '../../src/core/dtype.ts';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { type Check, type Expected, expect, expectAll, tabulate, tensorOf } from '../support/expected.ts';
import { seeded } from '../support/seeded.ts';

type Shape = readonly number[];

/** For each element of a reduction's result, the flat positions that it reduces, in row-major order. */
function groupsOf(shape: Shape, axes: Shape): number[][] {
  const offsets = (reduced: boolean): number[] =>
    shape.reduce(
      (outer, length, axis) => {
        const steps = Array.from({ length: axes.includes(axis) === reduced ? length : 1 }, (_, i) => i);
        return outer.flatMap((offset) => steps.map((i) => offset * length + i));
      },
      [0],
    );
  const inner = offsets(true);
  return offsets(false).map((start) => inner.map((offset) => start + offset));
}

const total = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0);
const greatest = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b));
const least = (values: readonly number[]): number => values.reduce((a, b) => Math.min(a, b));

/** Each group has its greatest value at two random places, and every other group has its least at the very end. */
function plantedData(dtype: DType, shape: Shape, groups: readonly number[][]): Expected {
  const random = seeded(groups.length);
  const lowest = dtype === 'uint32' ? 0 : -51;
  const data = tabulate(dtype, shape, () => lowest + 1 + Math.floor(random() * 101));
  const values = data.values as Float64Array;
  for (const [i, group] of groups.entries()) {
    for (let peak = 0; peak < 2; peak++) values[group[Math.floor(random() * group.length)]] = 120;
    if (i % 2 === 0) values[group[group.length - 1]] = lowest;
  }
  return data;
}

function reductionChecks(dtype: DType, shape: Shape, axes: Shape, all: boolean): Check[] {
  const groups = groupsOf(shape, axes);
  const data = plantedData(dtype, shape, groups);
  const rows = groups.map((group) => group.map((position) => data.values[position]));
  const kept = shape.filter((_, axis) => !axes.includes(axis));
  const check = (name: string, actual: lf.Tensor, type: DType, answer: (row: number[]) => number): Check => {
    return { name, actual, expected: tabulate(type, kept, (i) => answer(rows[i])) };
  };
  const x = tensorOf(data);
  const checks = [
    check('sum', x.sum(axes), ({ int32: 'int64', uint32: 'uint64' } as const)[dtype] ?? dtype, total),
    check('argmax', x.argmax(axes), 'int32', (row) => row.indexOf(greatest(row))),
    check('min', x.min(axes), dtype, least),
  ];
  if (!all) return checks;
  const lowest = least(rows[0]);
  const signs = lf.where(x.gt(20), -1, 1).astype('float32');
  return [
    ...checks,
    check('max', x.max(axes), dtype, greatest),
    check('argmin', x.argmin(axes), 'int32', (row) => row.indexOf(least(row))),
    check('prod', signs.prod(axes), 'float32', (row) => (-1) ** row.filter((value) => value > 20).length),
    check('count', x.gt(0).sum(axes), 'int64', (row) => row.filter((value) => value > 0).length),
    check('any', x.eq(lowest).any(axes), 'bool', (row) => Number(row.includes(lowest))),
    check('all', x.ne(lowest).all(axes), 'bool', (row) => Number(!row.includes(lowest))),
  ];
}

// prettier-ignore
const layouts: [shape: Shape, axes: Shape][] = [
  [[100003], [0]],
  [[3, 70001], [0]], [[3, 70001], [1]], [[70001, 3], [0]], [[70001, 3], [1]],
  [[257, 1031], [0]], [[257, 1031], [1]], [[257, 1031], [0, 1]],
  [[5, 4099, 7], [1]], [[67, 9, 132], [1]], [[3, 37, 61, 5], [1, 2]], [[4, 5, 1301, 8], [2]],
  [[61, 5, 259], [0, 2]], [[3, 37, 5, 61], [1, 3]], [[37, 3, 61, 6], [0, 2]],
];

// prettier-ignore
const rowLayouts: [shape: Shape, axis: number][] = [
  [[7, 1], 1], [[1031, 3], 1], [[37, 142], 1], [[5, 4096], 1], [[3, 5000], 1], [[2, 70001], 1],
  [[142, 37], 0], [[5000, 3], 0],
];

/** Each group of `data` along the axis, replaced by what `transform` makes of it. */
function alongAxis(data: Expected, axis: number, transform: (row: number[]) => number[]): Expected {
  const values = new Float64Array(data.values.length);
  for (const group of groupsOf(data.shape, [axis])) {
    transform(group.map((position) => data.values[position])).forEach((value, i) => (values[group[i]] = value));
  }
  return { ...data, values };
}

function softmax(row: number[]): number[] {
  const powers = row.map(Math.exp);
  const sum = total(powers);
  return powers.map((power) => power / sum);
}

function standardise(row: number[]): number[] {
  const mean = total(row) / row.length;
  const std = Math.sqrt(total(row.map((value) => (value - mean) ** 2)) / row.length);
  return row.map((value) => (value - mean) / (std + 1));
}

onEachBackend('long reductions', ({ test, software, slowest }) => {
  for (const [i, [shape, axes]] of layouts.entries()) {
    if (slowest && i % 2 === 1) continue;
    // The first layout has every reducer and type everywhere; the others do where compiling is quick.
    const all = i === 0 || !software;
    const name = `[${shape}] along ${axes}`;
    test(`float32 ${name}`, () => expectAll(reductionChecks('float32', shape, axes, all)));
    for (const dtype of all ? (['int32', 'uint32', 'float64'] as const) : []) {
      test(`${dtype} ${name}`, () => expectAll(reductionChecks(dtype, shape, axes, false)), dtype);
    }
  }

  test('the first NaN of a long row wins, wherever it lies', async () => {
    for (const places of [[0], [100002], [65537, 99999], [4097, 4098]]) {
      const x = tensorOf(tabulate('float32', [100003], (i) => (places.includes(i) ? NaN : i % 97)));
      await expectAll([
        { name: 'sum', actual: x.sum(), expected: tabulate('float32', [], () => NaN) },
        { name: 'argmax', actual: x.argmax(), expected: tabulate('int32', [], () => places[0]) },
        { name: 'min', actual: x.min(), expected: tabulate('float32', [], () => NaN) },
      ]);
    }
  });

  test('a long sum of integers has 64 bits, and wraps in a narrower type', async () => {
    const x = tensorOf(tabulate('int32', [100003], () => 16777217));
    await expect(
      x.sum(),
      tabulate('int64', [], () => 100003 * 16777217),
    );
    await expect(
      x.sum({ dtype: 'int32' }),
      tabulate('int32', [], () => Math.imul(100003, 16777217)),
    );
  });

  for (const [shape, axis] of rowLayouts) {
    const random = seeded(shape[0]);
    // e^100 is past float32, so a softmax that does not subtract the maximum fails.
    const data = tabulate('float32', shape, () => 96 + Math.floor(random() * 9));

    // Six digits for the sum, and 16 ulp for exp and the division.
    test(`softmax of [${shape}] along ${axis}`, () =>
      expect(tensorOf(data).softmax(axis), alongAxis(data, axis, softmax), { ulps: 32 }));

    test(`standardising [${shape}] along ${axis}`, () => {
      const x = tensorOf(data).sub(100);
      const scaled = x.sub(x.mean(axis, { keepDims: true })).div(x.std(axis, { keepDims: true }).add(1));
      return expect(scaled, alongAxis(data, axis, standardise), { ulps: 32, scale: 0.25 });
    });
  }

  // prettier-ignore
  for (const [points, centres, features] of [[1031, 10, 64], [20011, 3, 2], [5, 1301, 7]]) {
    test(`the nearest of ${centres} centres to ${points} points in ${features} dimensions`, () => {
      const random = seeded(points);
      const [x, c] = [points, centres].map((n) => tabulate('float32', [n, features], () => Math.floor(random() * 9)));
      const distances = tensorOf(x).expandDims(1).sub(tensorOf(c)).square().sum(2);
      const nearest = tabulate('int32', [points], (point) => {
        const squares = Array.from({ length: centres }, (_, centre) => {
          let sum = 0;
          for (let f = 0; f < features; f++) sum += (x.values[point * features + f] - c.values[centre * features + f]) ** 2;
          return sum;
        });
        return squares.indexOf(least(squares));
      });
      return expect(distances.argmin(1), nearest);
    });
  }

  for (const shape of [[132, 20], [5004]]) {
    test(`a sum of [${shape}] beside one that holds a reduction, and so takes fewer lanes`, () => {
      const random = seeded(shape[0]);
      const x = tabulate('float32', shape, () => Math.floor(random() * 19) - 9);
      const given = tensorOf(x);
      const both = given.sum().add(given.expandDims(-1).mul([1, -1, 0, 0]).max(-1).sum());
      const wanted = tabulate('float32', [], () => total(Array.from(x.values, (value) => value + Math.abs(value))));
      return expect(both, wanted);
    });
  }
});
