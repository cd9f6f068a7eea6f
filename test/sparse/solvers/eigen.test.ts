import * as assert from 'uvu/assert';
import * as lf from '../../support/float32.ts';
import { failureOf } from '../../support/convergence.ts';
import { assertRejects, atMost, distance, onCpu, poisson, times } from '../systems.ts';

const { sparse } = lf;
const dtype = 'float64';
const side = 12;
const A = poisson(side);
const line = Array.from({ length: side }, (_, i) => 2 - 2 * Math.cos(((i + 1) * Math.PI) / (side + 1)));
/** Most come twice. */
const spectrum = Float64Array.from(line.flatMap((a) => line.map((b) => a + b))).sort();

async function assertPairs(
  matrix: typeof A,
  options: lf.sparse.EigshOptions,
  expected: Float64Array,
  tolerance = 1e-8,
): Promise<void> {
  const { values, vectors, converged } = await sparse.eigsh(matrix, options);
  assert.ok(converged);
  assert.equal([values.shape, vectors.shape], [[expected.length], [matrix.shape[0], expected.length]]);
  const scale = Math.max(...expected.map(Math.abs)) || 1;
  const columns = vectors.T.toArray<number[][]>();
  columns.forEach((vector, j) => {
    atMost(Math.abs(values.get(j) - expected[j]), tolerance * scale, `the error of value ${j}`);
    const rest = times(matrix, vector).map((value, i) => value - expected[j] * vector[i]);
    atMost(Math.hypot(...rest), 3 * tolerance * scale, `the residual of pair ${j}`);
    columns.forEach((other, i) => {
      const product = other.reduce((sum, value, at) => sum + value * vector[at], 0);
      atMost(Math.abs(product - Number(i === j)), tolerance, 'a loss of orthogonality');
    });
  });
}

onCpu('eigsh', (test) => {
  test('it finds each end of the spectrum, with repeated values repeated', async () => {
    await assertPairs(A, {}, spectrum.slice(-6));
    await assertPairs(A, { k: 5, which: 'smallest' }, spectrum.slice(0, 5));
    await assertPairs(A.astype('float32'), { k: 3 }, spectrum.slice(-3), 1e-5);
    await assertPairs(A, { k: 3, basisSize: 7 }, spectrum.slice(-3));
  });

  test('the largest magnitudes come from both ends', async () => {
    const diagonal = Float64Array.from({ length: 100 }, (_, i) => i - 49.75);
    await assertPairs(
      sparse.diags(diagonal),
      { k: 3, which: 'largestMagnitude' },
      Float64Array.of(-49.75, -48.75, 49.25),
    );
  });

  test('it takes spaces that close early, all of a small matrix, and extreme scales', async () => {
    await assertPairs(sparse.eye(50, { dtype }), { k: 4 }, new Float64Array(4).fill(1));
    await assertPairs(sparse.eye(50, { dtype }).mul(0), { k: 2 }, new Float64Array(2));
    await assertPairs(
      sparse.diags(Float64Array.from({ length: 60 }, (_, i) => i % 3)),
      { k: 5 },
      new Float64Array(5).fill(2),
    );
    await assertPairs(poisson(2), { k: 4 }, Float64Array.of(2, 4, 4, 6));
    await assertPairs(poisson(1), {}, Float64Array.of(4));
    for (const scale of [1e-200, 1e200])
      await assertPairs(A.mul(scale), { k: 1 }, Float64Array.of(spectrum[143] * scale));
  });

  test('it finds the zero eigenvalue of a graph, and a value that x0 is orthogonal to', async () => {
    const ring = sparse.diags([-1, -1, 2, -1, -1], [-39, -1, 0, 1, 39], { shape: [40, 40], dtype });
    const second = 2 - 2 * Math.cos(Math.PI / 20);
    await assertPairs(ring, { k: 3, which: 'smallest' }, Float64Array.of(0, second, second));
    await assertPairs(ring, { k: 1, x0: new Float64Array(40).fill(1) }, Float64Array.of(4));
  });

  test('it takes dense matrices and functions', async () => {
    for (const operator of [A.toDense(), (x: lf.Tensor) => A.matmul(x)]) {
      atMost(distance((await sparse.eigsh(operator, { k: 2, size: 144 })).values.data(), spectrum.slice(-2)), 1e-12);
    }
  });

  test('running out of iterations is an error, which holds the pairs so far', async () => {
    const held = await failureOf(() => sparse.eigsh(A, { maxIterations: 10 }), 'sparse.eigsh', /in 10 iterations/);
    for (const { converged, iterations, values } of [held, await sparse.eigsh(A, { maxIterations: 10, check: false })])
      assert.equal([converged, iterations, values.shape], [false, 10, [6]]);
  });

  test('a slight asymmetry, which the estimates miss, shows in the true residual', async () => {
    const skewed = poisson(side, dtype, 1e-4);
    const { values, vectors, residual } = await failureOf(
      () => sparse.eigsh(skewed, { k: 1 }),
      'sparse.eigsh',
      /not symmetric/,
    );
    const vector = vectors.data() as Float64Array;
    const expected = distance(
      times(skewed, vector),
      vector.map((part) => part * values.get(0)),
    );
    atMost(Math.abs(residual / expected - 1), 1e-6);
  });

  test('it refuses what it cannot take', async () => {
    await assertRejects(() => sparse.eigsh(poisson(12, dtype, 1)), lf.LinAlgError, /not symmetric/);
    await assertRejects(() => sparse.eigsh(A.mul(Infinity)), lf.LinAlgError, /NaN or an infinity/);
    await assertRejects(() => sparse.eigsh(A, { k: 145 }), lf.ShapeError, /only 144 eigenvalues/);
    await assertRejects(() => sparse.eigsh(A, { which: 'LM' as never }), lf.LinfuseError, /largestMagnitude/);
    await assertRejects(() => sparse.eigsh((x) => x), lf.ShapeError, /give \{ size \}/);
    await assertRejects(() => sparse.eigsh(A, { x0: lf.zeros([144]) }), lf.LinAlgError, /not all zeros/);
    await assertRejects(() => sparse.eigsh(A, { signal: AbortSignal.abort(new RangeError('no')) }), RangeError, /no/);
  });
});

onCpu('powerIteration', (test) => {
  test('it finds the value with its sign, in a matrix that is not symmetric', async () => {
    const matrix = sparse.fromDense(
      [
        [-5, 1, 0],
        [0, 2, 1],
        [0, 0, 1],
      ],
      { dtype },
    );
    for (const scale of [1, 1e-200, 1e200]) {
      const { value, vector, converged, residual } = await sparse.powerIteration(matrix.mul(scale));
      assert.ok(converged);
      atMost(residual, 1e-8);
      atMost(Math.abs(value / scale + 5), 1e-7);
      atMost(distance(vector.abs().data(), Float64Array.of(1, 0, 0)), 1e-7);
    }
  });

  test('two values of one magnitude do not converge, and a zero matrix does', async () => {
    const opposed = sparse.diags(Float64Array.of(1, -1));
    const held = await failureOf(() => sparse.powerIteration(opposed), 'sparse.powerIteration', /share the largest/);
    assert.equal([held.converged, held.iterations], [false, 1000]);
    const { converged, iterations } = await sparse.powerIteration(opposed, { maxIterations: 50, check: false });
    assert.equal([converged, iterations], [false, 50]);
    const zero = await sparse.powerIteration([
      [0, 0],
      [0, 0],
    ]);
    assert.equal([zero.converged, zero.value], [true, 0]);
  });
});
