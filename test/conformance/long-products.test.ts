// Matrix products that are deep, or that leave a tail in every tile. Small whole numbers make any order exact.
import * as assert from 'uvu/assert';
import type { DType } from '../../src/core/dtype.ts';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { type Expected, expect, tabulate, tensorOf } from '../support/expected.ts';
import { withLibraries } from '../support/libraries.ts';
import { seeded } from '../support/seeded.ts';

function wholeNumbers(dtype: DType, shape: readonly number[], seed: number): Expected {
  const random = seeded(seed);
  return tabulate(dtype, shape, () => Math.floor(random() * 15) - (dtype === 'uint32' ? 0 : 7));
}

/** Of matrices, or of batches of one length. */
function product(a: Expected, b: Expected): Expected {
  const [rows, depth, columns] = [...a.shape.slice(-2), b.shape[b.shape.length - 1]];
  return tabulate(a.dtype, a.shape.with(-1, columns), (i) => {
    const row = Math.floor(i / columns);
    const top = Math.floor(row / rows) * depth * columns + (i % columns);
    let sum = 0;
    for (let k = 0; k < depth; k++) sum += a.values[row * depth + k] * b.values[top + k * columns];
    return sum;
  });
}

function transposed({ dtype, shape: [rows, columns], values }: Expected): Expected {
  return tabulate(dtype, [columns, rows], (i) => values[(i % rows) * columns + Math.floor(i / rows)]);
}

// prettier-ignore
const sizes = [
  [143, 124, 184], [128, 64, 256], [3, 70001, 5], [1, 70001, 1], [1031, 257, 1], [1, 257, 1031], [20011, 3, 2],
  [257, 1, 131], [4097, 33, 17], [17, 4097, 33], [33, 17, 4097],
];

onEachBackend('long products', ({ test: testWithLibraries, software, backend }) => {
  const test: typeof testWithLibraries = (name, body, ...needs) =>
    testWithLibraries(name, () => withLibraries(false, body), ...needs);
  const check = (dtype: DType, [rows, depth, columns]: readonly number[], batch: number[] = []): Promise<void> => {
    const a = wholeNumbers(dtype, [...batch, rows, depth], 1);
    const b = wholeNumbers(dtype, [...batch, depth, columns], 2);
    return expect(tensorOf(a).matmul(tensorOf(b)), product(a, b));
  };
  for (const size of sizes) test(`float32 ${size.join('x')}`, () => check('float32', size));
  for (const dtype of ['int32', 'uint32', 'float64'] as const) {
    test(`${dtype} 143x124x184`, () => check(dtype, [143, 124, 184]), dtype);
  }
  test('float64 3x70001x5', () => check('float64', [3, 70001, 5]), 'float64');
  test('a batch of 5 of 37x67x41', () => check('float32', [37, 67, 41], [5]));
  test('a batch of 4099 of 3x3x3', () => check('float32', [3, 3, 3], [4099]));

  const [a, b] = [wholeNumbers('float32', [143, 124], 3), wholeNumbers('float32', [124, 184], 4)];

  test('of transposed operands', async () => {
    await expect(tensorOf(transposed(a)).T.matmul(tensorOf(b)), product(a, b));
    await expect(tensorOf(a).matmul(tensorOf(transposed(b)).T), product(a, b));
  });

  test('the Gram matrix of 70001 rows', () => {
    const data = wholeNumbers('float32', [70001, 3], 5);
    const X = tensorOf(data);
    return expect(X.T.matmul(X), product(transposed(data), data));
  });

  test('a Gram matrix that is tiled and has a long inner axis', () => {
    const data = wholeNumbers('float32', [9001, 20], 7);
    const X = tensorOf(data);
    return expect(X.T.matmul(X), product(transposed(data), data));
  });

  test('of sliced, strided and reversed operands', () => {
    const left = tabulate('float32', [71, 60], (i) => a.values[(1 + 2 * Math.floor(i / 60)) * 124 + 3 + (i % 60)]);
    const right = tabulate('float32', [60, 92], (i) => b.values[(70 - Math.floor(i / 92)) * 184 + 2 * (i % 92)]);
    return expect(tensorOf(a).slice('1::2, 3:63').matmul(tensorOf(b).slice('70:10:-1, ::2')), product(left, right));
  });

  // A GPU in software would take minutes over it, and meets 4097 along each axis alone above.
  if (!software) {
    test("4097x4097x4097, by Freivalds' check", async () => {
      const n = 4097;
      const random = seeded(8);
      const draw = (length: number): Float32Array => new Float32Array(length).map(() => Math.floor(random() * 7) - 3);
      const times = (matrix: ArrayLike<number>, vector: ArrayLike<number>): number[] =>
        Array.from({ length: n }, (_, row) => {
          let sum = 0;
          for (let k = 0; k < n; k++) sum += matrix[row * n + k] * vector[k];
          return sum;
        });
      const [left, right, weights] = [
        draw(n * n),
        draw(n * n),
        Float64Array.from({ length: n }, () => 1 + Math.floor(random() * 999)),
      ];
      const result = lf.tensor(left, { shape: [n, n] }).matmul(lf.tensor(right, { shape: [n, n] }));
      assert.is(lf.explain(result).kernels[0].backend, backend);
      assert.equal(times((await result.toHost()).data(), weights), times(left, times(right, weights)));
    });
  }

  test('with work before and after it', () => {
    const bias = wholeNumbers('float32', [184], 6);
    const { shape, values } = product(
      tabulate('float32', a.shape, (i) => a.values[i] + 1),
      b,
    );
    const expected = tabulate('float32', shape, (i) => Math.max(values[i] + bias.values[i % 184], 0));
    return expect(lf.relu(tensorOf(a).add(1).matmul(tensorOf(b)).add(tensorOf(bias))), expected);
  });

  test('an infinity stays in its own row, whatever a tile reads past the edge', () => {
    const positive = tabulate('float32', [123, 37], () => 1);
    const spiked = tabulate('float32', [35, 123], (i) => (i === 123 || i === 35 * 123 - 1 ? Infinity : 2));
    return expect(tensorOf(spiked).matmul(tensorOf(positive)), product(spiked, positive));
  });
});
