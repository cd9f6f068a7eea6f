// Scans, sorting and counting across the ends of vectors, tiles and levels, against their definitions.
import * as assert from 'uvu/assert';
import type { DType } from '../../src/core/dtype.ts';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { type Check, type Expected, expect, expectAll, tabulate, tensorOf } from '../support/expected.ts';
import { seeded } from '../support/seeded.ts';

/** [outer, length, inner], worked on along the middle axis. */
type Lines = readonly [number, number, number];

function wholeNumbers(dtype: DType, shape: readonly number[], low: number, high: number): Expected {
  const random = seeded(shape.reduce((seed, length) => 31 * seed + length, high));
  return tabulate(dtype, shape, () => low + Math.floor((high - low) * random()));
}

/** Replaces each line by what `change` makes of it. */
function byLine({ shape, values }: Expected, dtype: DType, change: (line: number[]) => number[]): Expected {
  const [outer, length, inner] = shape;
  const lines = Array.from({ length: outer * inner }, (_, line) => {
    const first = Math.floor(line / inner) * length * inner + (line % inner);
    return change(Array.from({ length }, (__, i) => values[first + i * inner]));
  });
  const kept = lines[0].length;
  const element = (i: number): number =>
    lines[Math.floor(i / (kept * inner)) * inner + (i % inner)][Math.floor(i / inner) % kept];
  return tabulate(dtype, [outer, kept, inner], element);
}

function running(line: number[], start: number, combine: (a: number, b: number) => number): number[] {
  let total = start;
  return line.map((value) => (total = combine(total, value)));
}

const sums = (line: number[]): number[] => running(line, 0, (a, b) => a + b);
const compare = (a: number, b: number): number =>
  a < b ? -1 : a > b ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
const orderOf = (line: number[], sign = 1): number[] =>
  [...line.keys()].sort((i, j) => sign * compare(line[i], line[j]));

/** Values of every sign and size, with ties among them, and for floats zeros of both signs and NaN. */
function keys(dtype: DType, shape: Lines): Expected {
  const random = seeded(shape[1]);
  const special = [0, -0, NaN, Infinity, -Infinity, 1, 1 + 2 ** -40, -1, -1 - 2 ** -40];
  return tabulate(dtype, shape, () => {
    if (dtype === 'bool') return Number(random() < 0.5);
    const tied = random() < 0.3;
    if (dtype === 'int32' || dtype === 'uint32') {
      const bits = Math.floor(random() * (tied ? 4 : 2 ** 32));
      return dtype === 'int32' ? bits | 0 : bits;
    }
    return tied ? special[Math.floor(random() * special.length)] : (random() - 0.5) * 2 ** (200 * random() - 100);
  });
}

onEachBackend('long scans', ({ test, software, slowest, backend }) => {
  const rows: Lines[] = [
    [1, 4096, 1],
    [1, 4097, 1],
    [1, 70_001, 1],
    [3, 8196, 1],
    [301, 36, 1],
  ];
  const others: Lines[] = [
    [3, 4099, 1],
    [1001, 3, 1],
    [2, 1100, 3],
    [1, 4200, 7],
    [2, 67, 70],
  ];
  // llvmpipe takes long over each new shader, and PoCL over each new kernel.
  const slowShaders = software && backend === 'webgl';
  for (const shape of slowShaders ? [rows[1], others[3]] : slowest ? rows : [...rows, ...others]) {
    test(`cumsum of ${shape}`, () => {
      const x = wholeNumbers('float32', shape, -9, 10);
      return expect(tensorOf(x).cumsum(1), byLine(x, 'float32', sums));
    });
  }

  if (slowest) return;

  if (!slowShaders)
    test('an exclusive cumsum of integers wraps', () => {
      const x = wholeNumbers('int32', [2, 9001, 1], 0, 2 ** 30);
      const expected = byLine(x, 'int32', (line) => [0, ...running(line, 0, (a, b) => (a + b) | 0).slice(0, -1)]);
      return expect(tensorOf(x).cumsum(1, { exclusive: true, dtype: 'int32' }), expected);
    });

  test('cumprod is right where a stretch alone would overflow', () => {
    const factor = (i: number): number => (i === 0 ? 2 ** -120 : i === 9000 ? 0 : (i - 1) % 480 < 240 ? -2 : 0.5);
    const x = tabulate('float32', [1, 9999, 1], (i) => (i > 9000 ? 1e30 : factor(i)));
    const expected = byLine(x, 'float32', (line) => running(line, 1, (a, b) => a * b));
    return expect(tensorOf(x).cumprod(1), expected);
  });

  if (!slowShaders)
    test('a long float32 cumsum keeps its digits', () => {
      const length = software ? 200_000 : backend === 'cpu' ? 2e7 : 1e8;
      const step = length / 100;
      const expected = tabulate('float32', [100], (i) => (i + 1) * step * Math.fround(0.1));
      const totals = lf.full([length], 0.1).cumsum();
      return expect(totals.slice({ start: step - 1, step }), expected, { ulps: 8 });
    });

  if (!slowShaders)
    test('the gradient of a long cumprod', () => {
      // With no zero, the derivative of a product by a factor is their quotient.
      const x = tabulate('float32', [1, 4500, 1], (i) => (i % 7 === 3 ? -1 : 1));
      const expected = byLine(x, 'float32', (line) => {
        const fromEnd = sums(running(line, 1, (a, b) => a * b).reverse()).reverse();
        return line.map((factor, i) => fromEnd[i] / factor);
      });
      return expect(lf.grad((given: lf.Tensor) => given.cumprod(1).sum())(tensorOf(x)), expected);
    });

  test(
    'nonzero finds entries that are dense, sparse, and at the ends of words',
    () => {
      const random = seeded(7);
      const patterns: [number, (i: number) => boolean][] = [
        [40_000, () => true],
        [50_017, (i) => i === 50_016 || random() < (i % 9000 < 3000 ? 0.9 : 0.002)],
        [32_799, (i) => i % 16_384 === 0 || i % 16_384 === 16_383],
      ];
      return expectAll(
        patterns.slice(software ? 1 : 0, software ? 2 : 3).map(([length, isTrue]) => {
          const mask = tabulate('bool', [length], (i) => Number(isTrue(i)));
          const places = [...Array(length).keys()].filter((i) => mask.values[i] === 1);
          const expected = tabulate('int32', [places.length], (i) => places[i]);
          return { name: `of ${length}`, actual: tensorOf(mask).nonzero()[0], expected };
        }),
      );
    },
    'waiting',
  );

  test(
    'nonzero, compress and an assignment find the true entries of a long mask',
    async () => {
      const x = wholeNumbers('float32', [3, 4100], 0, 3);
      const places = [...Array(x.values.length).keys()].filter((i) => x.values[i] === 2);
      const listed = (dtype: DType, value: (place: number) => number): Expected =>
        tabulate(dtype, [places.length], (i) => value(places[i]));
      const mask = tensorOf(x).eq(2);
      const [row, column] = mask.nonzero();
      const numbered = lf.zeros(x.shape, { dtype: 'int32' });
      numbered.at(mask).assign(lf.arange(1, places.length + 1));
      let rank = 0;
      await expectAll([
        { name: 'rows', actual: row, expected: listed('int32', (place) => Math.floor(place / 4100)) },
        { name: 'columns', actual: column, expected: listed('int32', (place) => place % 4100) },
        { name: 'compress', actual: lf.arange(12_300).compress(mask.flatten()), expected: listed('int64', (i) => i) },
        { name: 'none', actual: mask.and(false).nonzero()[1], expected: tabulate('int32', [0], () => 0) },
        { name: 'at', actual: numbered, expected: tabulate('int32', x.shape, (i) => (x.values[i] === 2 ? ++rank : 0)) },
      ]);
    },
    'waiting',
    'scatter',
  );
});

onEachBackend('long sorts', ({ test, software, slowest, lacks }) => {
  if (lacks('scatter')) {
    return test(
      'a sort runs on the CPU, and the plan says why',
      async () => {
        const sorted = lf.tensor([3, 1, 2]).sort();
        assert.match(String(lf.explain(sorted)), /no scattered writes/);
        assert.equal((await sorted.toHost()).toArray(), [1, 2, 3]);
      },
      'scatter',
    );
  }

  const shapes: Lines[] = [
    [300, 3, 1],
    [37, 23, 1],
    [2, 96, 3],
    [5, 97, 1],
    [9, software ? 129 : 1025, 1],
    [2, 2816, 1],
    [3, 2817, 1],
    [1, 11_264, 1],
    [2, software ? 14_100 : 140_001, 1],
  ];
  const cases = shapes.map((shape): [DType, Lines] => ['float32', shape]);
  for (const dtype of software ? [] : (['float64', 'int32', 'uint32', 'bool'] as const)) {
    cases.push([dtype, [11, 50, 1]], [dtype, [2, 300, 1]], [dtype, [1, 9000, 1]]);
  }
  for (const [dtype, shape] of cases) {
    test(
      `sort and argsort of ${dtype} ${shape}`,
      () => {
        const x = keys(dtype, shape);
        const expected = byLine(x, 'int32', (line) => orderOf(line));
        const checks: Check[] = [{ name: 'argsort', actual: tensorOf(x).argsort(1), expected }];
        if (slowest) return expectAll(checks);
        const sorted = byLine(x, dtype, (line) => line.sort(compare));
        const tolerance = { signedZero: true };
        return expectAll([...checks, { name: 'sort', actual: tensorOf(x).sort(1), expected: sorted, tolerance }]);
      },
      dtype,
    );
  }

  if (slowest) return;

  for (const [count, length] of [
    [5, 60],
    [100, software ? 5640 : 131_080],
    [1000, 12_000],
    [2000, 3000],
  ]) {
    test(`the ${count} largest of ${length}`, () => {
      const x = keys('float32', [2, length, 1]);
      const expected = byLine(x, 'int32', (line) => orderOf(line, -1).slice(0, count));
      return expect(tensorOf(x).topK(count, { axis: 1 }).indices, expected);
    });
  }
});

onEachBackend('long sums by index', ({ test, software, slowest, lacks }) => {
  if (lacks('scatter')) return;

  for (const [dtype, shape, bins] of [
    ['float32', [1, 9000, 1], 1],
    ['float32', [2, 5000, 3], 7],
    ['float32', [1, 300, 131], 40],
    ['float32', [2, software ? 99 : 2 ** 17 + 5, 3], 37],
    ['int32', [1, software ? 99 : 2 ** 18 + 3, 1], 1001],
    ['float32', [1, 3000, 1], 5000],
    ['int32', [2, 9000, 3], 7],
    ['int32', [1, 3000, 2], 5000],
  ] as const) {
    if (slowest && bins !== 7) continue;
    test(`scatterAdd of ${dtype} ${shape} into ${bins}, dropping what is out of range`, () => {
      const values = wholeNumbers(dtype, shape, -9, 10);
      const indices = wholeNumbers('int32', [shape[1]], -bins - 1, bins + 1);
      const expected = byLine(values, dtype, (line) => {
        const totals = Array<number>(bins).fill(0);
        line.forEach((value, i) => {
          const index = indices.values[i];
          if (index >= -bins && index < bins) totals[(index + bins) % bins] += value;
        });
        return totals;
      });
      const base = lf.zeros(expected.shape, { dtype });
      return expect(base.scatterAdd(tensorOf(indices), tensorOf(values), { axis: 1, mode: 'drop' }), expected);
    });
  }

  if (slowest) return;

  test('a heavily repeated index keeps its digits', () => {
    const length = software ? 30_000 : 3e6;
    const counted = lf
      .arange(length)
      .mod(2)
      .bincount({ length: 2, weights: lf.tensor(0.1) });
    const expected = tabulate('float32', [2], () => (length / 2) * Math.fround(0.1));
    return expect(counted, expected, { ulps: 8 });
  });

  test('sums have the same bits from run to run', async () => {
    const length = software ? 9000 : 1e6;
    const random = seeded(1);
    const values = tensorOf(tabulate('float32', [length], () => random() - 0.5));
    const indices = tensorOf(wholeNumbers('int32', [length], 0, 50));
    const run = async (): Promise<Uint32Array[]> => {
      const results = [lf.zeros([50]).scatterAdd(indices, values), values.cumsum()];
      await lf.toHost(results);
      return results.map((result) => new Uint32Array(result.data().buffer));
    };
    const [first, second] = [await run(), await run()];
    assert.ok(first.every((words, i) => words.every((word, j) => word === second[i][j])));
  });
});
