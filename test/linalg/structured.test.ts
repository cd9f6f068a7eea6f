import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { assertClose, noise, numpy, plainOf, refuses } from '../fft/support.ts';
import { onEachBackend } from '../support/each-backend.ts';

const { circulant, toeplitz, hankel, vandermonde } = lf.linalg;
const { c, r, matrices } = numpy.structured;
const makers: Record<string, (column: lf.TensorLike) => lf.linalg.StructuredMatrix> = {
  circulant,
  toeplitz: (column) => toeplitz(column, r),
  symmetric: (column) => toeplitz(column),
  hankel: (column) => hankel(column, r),
  triangular: (column) => hankel(column),
  vandermonde: (column) => vandermonde(column),
  increasing: (column) => vandermonde(column, { columns: 3, increasing: true }),
};
const wide = (shape: number[], seed: number): lf.Tensor =>
  lf.tensor(
    noise(
      shape.reduce((a, b) => a * b),
      seed,
    ),
    { shape, dtype: 'float64' },
  );

onEachBackend('structured matrices', ({ test, slowest }) => {
  test('they are the matrices of SciPy and NumPy, and multiply as those do', async () => {
    for (const name of slowest ? ['vandermonde'] : Object.keys(makers)) {
      const [matrix, expected] = [makers[name](c), matrices[name]];
      const x = noise(expected[0].length, 1);
      const product = expected.map((row) => row.reduce((sum, value, j) => sum + value * x[j], 0));
      await assertClose(matrix.matmul(x), { shape: [4], re: product }, 4, name);
      if (!slowest) await assertClose(matrix.toDense(), { shape: [4, x.length], re: expected.flat() }, 4, name);
    }
  });
});

const test = suite('structured matrices');

test('products with stacks, complex operands and gradients are those of the dense matrix', async () => {
  const column = lf.tensor(c, { dtype: 'float64' });
  for (const [name, make] of Object.entries(makers)) {
    const matrix = make(column);
    const x = wide([2, matrix.shape[1], 3], 1);
    const dense = lf.tensor(matrices[name], { dtype: 'float64' });
    await assertClose(matrix.matmul(x), await plainOf(dense.matmul(x)), 4, name);
    await assertClose(matrix.matmul(lf.complex(x, x.flip())).im, await plainOf(dense.matmul(x.flip())), 4, name);
    const [found, expected] = [make, (values: lf.Tensor) => make(values).toDense()].map((build) =>
      lf.grad(([values, operand]: lf.Tensor[]) => (build(values) as lf.Tensor).matmul(operand).square().sum())([
        column,
        x,
      ]),
    );
    for (const i of [0, 1]) await assertClose(found[i], await plainOf(expected[i]), 16, `${name} ${i}`);
  }
});

test('a matrix that could never be stored multiplies', async () => {
  const n = 50021;
  const column = noise(n, 1);
  const unit = lf.oneHot([5, 0], n).T;
  const rolled = column.flatMap((value, i) => [column[(i + n - 5) % n], value]);
  await assertClose(circulant(column).matmul(unit), { shape: [n, 2], re: rolled }, 8);
  refuses(() => circulant(column).toDense(), lf.ShapeError, /^toDense: \[50021, 50021\] is past the limit/);
  const polynomials = vandermonde(lf.full([n], 0.5)).matmul(lf.ones([n]));
  assert.equal(polynomials.slice(':2').toArray(), [2, 2]);
});

test('they pass through jit, and the solvers take them', async () => {
  const apply = lf.jit((matrix: lf.linalg.StructuredMatrix, x: lf.Tensor) => matrix.matmul(x));
  const x = lf.tensor([1, 10]);
  const results = [toeplitz([1, 2], [0, 3]), toeplitz([4, 5], [0, 6]), hankel([1, 2], [0, 3])].map((m) =>
    apply(m, x).toArray(),
  );
  assert.equal(results, [
    [31, 12],
    [64, 45],
    [21, 32],
  ]);
  const { x: solution } = await lf.sparse.cg(toeplitz(Float64Array.of(2, -1, 0)), [0, 0, 4]);
  await assertClose(solution, { shape: [3], re: [1, 2, 3] }, 64);
});

test('shapes, types and bad arguments', () => {
  const matrix: lf.linalg.StructuredMatrix<'float64'> = toeplitz(Float64Array.of(1, 2, 3), [1, 5]);
  assert.equal(
    [matrix.shape, matrix.dtype, String(matrix)],
    [[3, 2], 'float64', 'toeplitz(shape=[3, 2], dtype=float64)'],
  );
  assert.equal(circulant([]).matmul([]).shape, [0]);
  assert.equal(vandermonde([1, 2], { columns: 0 }).matmul([]).toArray(), [0, 0]);
  assert.equal(
    [circulant([3]).matmul([2]).toArray(), vandermonde([0, 2], { columns: 1 }).toDense().toArray()],
    [[6], [[1], [1]]],
  );
  refuses(() => matrix.matmul([1, 2, 3]), lf.ShapeError, /^matmul: toeplitz \[3, 2\] and \[3\] do not fit/);
  refuses(() => matrix.matmul(2), lf.ShapeError, /a number has no axes/);
  refuses(() => hankel([[1]]), lf.ShapeError, /^hankel: it takes vectors/);
  refuses(() => vandermonde([1], { n: 2 } as never), lf.LinfuseError, /no option "n"/);
});

test.run();
