// Products of sparse matrices with tensors. Values are small integers, so that sums are exact in any order.
import * as assert from 'uvu/assert';
import type { FloatType } from '../../src/core/dtype.ts';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { type Check, expectAll, tabulate } from '../support/expected.ts';
import { seeded } from '../support/seeded.ts';

const formats = ['csr', 'coo', 'ell', 'sell', 'hyb'] as const;

interface Example {
  readonly shape: [number, number];
  readonly entries: [row: number, column: number, value: number][];
}

/** `distinct` values, and in each row as many entries as `lengthOf` says. */
function scattered(shape: [number, number], lengthOf: (row: number) => number, distinct: number = 7): Example {
  const random = seeded(shape[0]);
  const draw = (count: number): number => Math.floor(random() * count);
  const entries: Example['entries'] = [];
  for (let row = 0; row < shape[0]; row++) {
    const first = draw(shape[1]);
    for (let i = 0; i < lengthOf(row); i++)
      entries.push([row, (first + 7 * i) % shape[1], draw(distinct) - (distinct >> 1)]);
  }
  return { shape, entries };
}

function banded(side: number, offsets: readonly number[], valueOf: (row: number, offset: number) => number): Example {
  const entries = Array.from({ length: side }, (_, row) =>
    offsets
      .filter((offset) => row + offset >= 0 && row + offset < side && (offset !== 1 || row % 101 !== 0))
      .map((offset): Example['entries'][number] => [row, row + offset, valueOf(row, offset)]),
  );
  return { shape: [side, side], entries: entries.flat() };
}

function matrixOf({ shape, entries }: Example, options?: lf.sparse.MatrixOptions): lf.sparse.SparseMatrix {
  const [rows, cols, values] = [0, 1, 2].map((field) => entries.map((entry) => entry[field]));
  return lf.sparse.fromTriplets(rows, cols, values, { shape, ...options });
}

const element = (i: number): number => ((i * 5) % 11) - 5;
const operand = (shape: readonly number[], dtype: FloatType = 'float32', of = element): lf.Tensor =>
  lf.tensor(Float64Array.from(tabulate(dtype, shape, of).values), { shape, dtype });

function expectedProduct({ shape, entries }: Example, width: number = 1, of = element): Float64Array {
  const sums = new Float64Array(shape[0] * width);
  for (const [row, column, value] of entries) {
    for (let j = 0; j < width; j++) sums[row * width + j] += value * of(column * width + j);
  }
  return sums;
}

function check(example: Example, options: lf.sparse.MatrixOptions, width?: number, of = element): Check {
  const { dtype = 'float32', format } = options;
  const [shape, inner] = example.shape.map((length) => (width ? [length, width] : [length]));
  return {
    name: `${example.shape.join(' by ')} in ${format} times ${width ?? 'a vector'}`,
    actual: matrixOf(example, options).matmul(operand(inner, dtype, of)),
    expected: { dtype, shape, values: expectedProduct(example, width, of) },
  };
}

/** One at a time, so that matrices of one format share a kernel. */
async function expectEach(checks: readonly Check[]): Promise<void> {
  for (const one of checks) await expectAll([one]);
}

const uneven = scattered([77, 53], (row) => (row * row) % 9);
const grid = banded(1203, [-40, -1, 0, 1, 40], (_, offset) => (offset ? -1 : 4));
const varied = banded(1203, [-40, -1, 0, 1, 40], (row, offset) => (row % 400) + offset);

onEachBackend('sparse products', ({ backend, software, slowest, test }) => {
  for (const format of formats) {
    test(`${format} times a vector is the dense product`, async () => {
      const examples = [uneven, scattered([70, 200], (row) => (row > 40 ? 0 : 3))];
      if (!slowest)
        examples.push(
          grid,
          scattered([1, 1], () => 1),
          scattered([1, 9], () => 4),
        );
      if (!software)
        examples.push(
          varied,
          scattered([1500, 1000], (row) => row % 13, 1001),
        );
      await expectEach(examples.map((example) => check(example, { format })));
    });

    if (slowest && format !== 'sell') continue;
    test(`${format} times a dense matrix is the dense product`, async () => {
      const widths = software ? [format === 'ell' ? 3 : 8] : [1, 2, 3, 8, 21];
      const examples = software ? [uneven] : [uneven, grid];
      await expectEach(examples.flatMap((example) => widths.map((width) => check(example, { format }, width))));
    });

    test(`${format} keeps Infinity and NaN to the rows that meet them`, async () => {
      const spoilt = (i: number): number => [Infinity, NaN][i] ?? element(i);
      await expectEach(
        (slowest ? [uneven] : [uneven, grid]).map((example) => check(example, { format }, undefined, spoilt)),
      );
    });
  }

  test(
    'float64 keeps its digits, whether the values fit a table, float32 or neither',
    async () => {
      const exact = (i: number): number => element(i) + 2 ** -30;
      const fine = banded(1203, [-40, 0, 40], (row, offset) => row + offset + 2 ** -30);
      const few = banded(1403, [-40, 0, 40], (_, offset) => offset + 2 ** -30);
      const options = { dtype: 'float64' } as const;
      await expectEach([
        check(varied, options, undefined, exact),
        ...(slowest ? [] : [check(fine, options), check(few, options)]),
      ]);
    },
    'float64',
  );

  test('a few very long rows among empty ones are cut into pieces, in every format', async () => {
    const arrow = scattered([3000, 70001], (row) => ({ 5: 70001, 6: 1025, 2999: 300 })[row] ?? (row % 3 ? 0 : row % 7));
    const some = software ? [undefined] : [undefined, ...formats];
    await expectEach(some.map((format) => check(arrow, { format })));
    if (!software)
      await expectEach([
        check(arrow, {}, 2),
        check(
          scattered([3, 5000], () => 5000),
          {},
        ),
      ]);
  });

  test('a residual with its norm is one kernel, with the parameters of the sparse template', async () => {
    const residual = expectedProduct(grid).map((product, i) => element(i) - product);
    const squares = residual.reduce((sum, value) => sum + value * value, 0);
    for (const format of software ? [undefined] : [undefined, ...formats]) {
      const x = operand([1203]);
      const norm = x.sub(matrixOf(grid, { format }).matmul(x)).norm();
      assert.equal(
        lf.explain(norm).kernels.map((kernel) => [kernel.template, kernel.backend]),
        [['sparse', backend]],
      );
      await expectAll([
        {
          name: `${format}`,
          actual: norm,
          expected: tabulate('float32', [], () => Math.sqrt(squares)),
          tolerance: { ulps: 4 },
        },
      ]);
    }
  });

  if (slowest) return;

  test('views of a product, and a batch, give the right elements', async () => {
    const product = expectedProduct(grid);
    const y = (): lf.Tensor => matrixOf(grid).matmul(operand([1203]));
    const [first, second] = [0, 106].map((start) => expectedProduct(uneven, 2, (i) => element(start + i)));
    await expectEach([
      { name: 'shifted', actual: y().slice('3:'), expected: tabulate('float32', [1200], (i) => product[i + 3]) },
      { name: 'flipped', actual: y().flip(), expected: tabulate('float32', [1203], (i) => product[1202 - i]) },
      { name: 'padded', actual: y().pad([[8, 24]]), expected: tabulate('float32', [1235], (i) => product[i - 8] ?? 0) },
      {
        name: 'batch',
        actual: matrixOf(uneven).matmul(operand([2, 53, 2])),
        expected: { dtype: 'float32', shape: [2, 77, 2], values: [...first, ...second] },
      },
    ]);
  });

  test('a matrix that is first used under jit or in a scope serves afterwards, and is uploaded once', async () => {
    const expected = { dtype: 'float32', shape: [77], values: expectedProduct(uneven) } as const;
    const [traced, scoped] = [matrixOf(uneven), matrixOf(uneven)];
    const times = lf.jit((x: lf.Tensor) => traced.matmul(x));
    const x = operand([53]);
    const early = [times(x), lf.scope(() => scoped.matmul(x))];
    await expectEach(early.map((actual) => ({ name: 'first', actual, expected })));
    const before = lf.stats().bytesUploaded;
    const late = [times(x), traced.matmul(x), scoped.matmul(x)];
    await expectEach(late.map((actual) => ({ name: 'later', actual, expected })));
    assert.is(lf.stats().bytesUploaded, before);
    const pending = traced.matmul(x);
    traced.dispose();
    await expectEach([pending, times(x), traced.matmul(x)].map((actual) => ({ name: 'disposed', actual, expected })));
  });

  test('the gradient is the product with the transpose', async () => {
    const A = matrixOf(uneven);
    const transposed: Example = { shape: [53, 77], entries: uneven.entries.map(([i, j, value]) => [j, i, value]) };
    const actual = lf.grad((x: lf.Tensor) => A.matmul(x).dot(operand([77])))(operand([53]));
    await expectAll([
      { name: 'gradient', actual, expected: { dtype: 'float32', shape: [53], values: expectedProduct(transposed) } },
    ]);
  });

  test('the format follows the rows and the device', () => {
    const chosen = [
      grid,
      scattered([90000, 500], (row) => Number(row % 100 === 0)),
      scattered([3000, 500], (row) => 1 + (row >> 7)),
      scattered([3000, 500], (row) => (row % 50 === 0 ? 60 : 4)),
      scattered([3000, 500], (row) => (row % 10 === 0 ? 60 : 1)),
    ].map((example) => matrixOf(example).format);
    assert.equal(
      chosen,
      backend === 'cpu' ? ['ell', 'coo', 'csr', 'csr', 'csr'] : ['ell', 'coo', 'sell', 'hyb', 'csr'],
    );
  });
});
