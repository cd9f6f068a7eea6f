import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { withLibraries } from '../support/libraries.ts';
import { seeded } from '../support/seeded.ts';
import { sharedData } from '../support/shared-data.ts';

type Real = 'float32' | 'float64';
type Matrix = number[][];
type Value = readonly [re: number, im: number];

const { eig, eigvals } = lf.linalg;
const examples = sharedData('viennacl/eigen');
const epsilons = { float32: 2 ** -23, float64: 2 ** -52 };
const random = seeded(5);
const signed = (): number => 2 * random() - 1;

const matrix = (n: number, entry: (i: number, j: number) => number): Matrix =>
  Array.from({ length: n }, (_, i) => Array.from({ length: n }, (__, j) => entry(i, j)));

/** A similar matrix, by a random reflector. */
function mixed(a: Matrix): Matrix {
  const v = a.map(signed);
  const weight = 2 / v.reduce((sum, x) => sum + x * x, 0);
  const half = (m: Matrix): Matrix => {
    const image = m.map((row) => row.reduce((sum, x, j) => sum + x * v[j], 0));
    return matrix(a.length, (j, i) => m[i][j] - weight * image[i] * v[j]);
  };
  return half(half(a));
}

const kinds: Record<string, (n: number) => Matrix> = {
  random: (n) => matrix(n, signed),
  zero: (n) => matrix(n, () => 0),
  'rank 1': (n) => matrix(n, (i, j) => (i + 1) * ((j % 3) - 1.5)),
  graded: (n) => matrix(n, (i, j) => signed() * 10 ** ((-6 * (i + j)) / n)),
  'badly scaled': (n) => matrix(n, (i, j) => signed() * 10 ** ((10 * (i - j)) / n)),
  'repeated eigenvalues': (n) => mixed(matrix(n, (i, j) => (i === j ? i % 2 : 0))),
  'repeated pairs': (n) => mixed(matrix(n, (i, j) => ((i ^ j) === 1 ? j - i : 0))),
  'Jordan block': (n) => matrix(n, (i, j) => (i === j ? 2 : Number(j === i + 1))),
  nilpotent: (n) => matrix(n, (i, j) => Number(i === j + 1)),
  'hidden Jordan block': (n) => mixed(matrix(n, (i, j) => (i === j ? 2 : Number(j === i + 1)))),
  'defective pairs': (n) => matrix(n, (i, j) => ((i ^ j) === 1 ? j - i : Number(j === i + 2))),
  'cyclic shift': (n) => matrix(n, (i, j) => Number(i === (j + 1) % n)),
  sparse: (n) => matrix(n, () => (random() < 1.5 / n ? signed() : 0)),
  'weakly coupled swaps': (n) => matrix(n, (i, j) => ((i ^ j) === 1 ? 1 : i === (j + 1) % n ? 1e-9 : 0)),
};

async function valuesOf(values: lf.Complex): Promise<Value[]> {
  await values.toHost();
  const im = values.im.data();
  return Array.from(values.re.data(), (re, i) => [re, im[i]]);
}

function assertValues(actual: readonly Value[], expected: readonly Value[], tolerance: number, relative = false): void {
  assert.is(actual.length, expected.length);
  expected.forEach(([re, im], i) => {
    const error = Math.hypot(actual[i][0] - re, actual[i][1] - im);
    assert.ok(error <= tolerance * (relative ? Math.hypot(re, im) : 1), `value ${i} is ${actual[i]}, not ${re},${im}`);
  });
}

/** Solves the matrices as one batch, and checks LAPACK's residual and every convention. */
async function assertEigenpairs(named: readonly (readonly [string, Matrix])[], dtype: Real): Promise<void> {
  const n = named[0][1].length;
  const batch = lf.tensor(
    named.map(([, a]) => a),
    { dtype },
  );
  const result = eig(batch);
  await lf.toHost(batch, result.values, result.vectors);
  const [values, vectors] = [
    result.values.toArray<lf.ComplexNumber[][]>(),
    result.vectors.toArray<lf.ComplexNumber[][][]>(),
  ];
  const bound = 30 * n * epsilons[dtype];
  batch.toArray<Matrix[]>().forEach((a, item) => {
    const label = `${named[item][0]}, order ${n}, ${dtype}`;
    const norm = Math.max(...a.map((_, j) => a.reduce((sum, row) => sum + Math.abs(row[j]), 0)));
    const trace = values[item].reduce((sum, { re }, i) => sum + re - a[i][i], 0);
    assert.ok(Math.abs(trace) <= bound * norm, `${label}: the values miss the trace by ${trace}`);
    values[item].forEach(({ re, im }, j) => {
      const v = vectors[item].map((row) => row[j]);
      const residual = a.reduce((sum, row, i) => {
        const [x, y] = (['re', 'im'] as const).map((part) =>
          row.reduce((dot, entry, k) => dot + entry * v[k][part], 0),
        );
        return sum + Math.hypot(x - re * v[i].re + im * v[i].im, y - re * v[i].im - im * v[i].re);
      }, 0);
      assert.ok(residual <= bound * norm, `${label}: vector ${j} has a residual of ${(30 * residual) / bound / norm}`);
      const sizes = v.map((part) => Math.hypot(part.re, part.im));
      assert.ok(Math.abs(Math.hypot(...sizes) - 1) <= bound, `${label}: vector ${j} has no unit length`);
      assert.ok(
        v.some((part) => part.im === 0 && part.re >= 0.999999 * Math.max(...sizes)),
        `${label}: phase of ${j}`,
      );
      assert.ok(j === 0 || values[item][j - 1].re <= re, `${label}: order at ${j}`);
      if (im > 0) assert.equal(values[item][j + 1], { re, im: -im }, `${label}: pair at ${j}`);
    });
  });
}

const allKinds = (n: number) => Object.entries(kinds).map(([name, make]) => [name, make(n)] as const);

// The iteration runs on the CPU for every device, so the others show only that its results arrive.
onEachBackend('eig', ({ backend, test }) => {
  const everywhere = (name: string, body: () => Promise<void>): void => test(name, body, 'serial');

  everywhere('every kind of matrix, in a batch', () => assertEigenpairs(allKinds(5), 'float32'));

  everywhere('NaN or an infinity is an error that names the matrix', async () => {
    const a = lf.tensor([matrix(5, signed), matrix(5, (i, j) => (i === 4 && j === 0 ? Infinity : 1))]);
    const error = await (async () => eigvals(a).toHost())().catch((thrown: unknown) => thrown);
    assert.instance(error, lf.LinAlgError);
    assert.match((error as Error).message, 'eigvals: the matrix at batch entry [1] is not finite');
  });

  if (backend !== 'cpu') return;

  test('every kind of matrix, at orders around each change of method', async () => {
    for (const n of [1, 2, 3, 4, 8, 15, 16, 17, 33, 47, 48]) await assertEigenpairs(allKinds(n), 'float64');
    await assertEigenpairs(allKinds(48), 'float32');
    await withLibraries(false, () => assertEigenpairs(allKinds(49), 'float64'));
  });

  test('LAPACK and the kernels agree in order and in sign', async () => {
    const a = lf.tensor(matrix(50, signed), { dtype: 'float64' });
    const found: lf.linalg.EigResult[] = [];
    for (const libraries of [true, false]) await withLibraries(libraries, () => found.push(eig(a)));
    const [one, other] = found;
    assertValues(await valuesOf(one.values), await valuesOf(other.values), 1e-11);
    assertValues(await valuesOf(one.vectors), await valuesOf(other.vectors), 1e-10);
    assertValues(await valuesOf(eigvals(a)), await valuesOf(other.values), 1e-11);
  });

  test('known spectra', async () => {
    const of = (a: Matrix): Promise<Value[]> => valuesOf(eigvals(lf.tensor(a, { dtype: 'float64' })));
    assertValues(
      await of([
        [0, -1],
        [1, 0],
      ]),
      [
        [0, 1],
        [0, -1],
      ],
      0,
    );
    const half = Math.sqrt(3) / 2;
    assertValues(
      await of(kinds['cyclic shift'](3)),
      [
        [-0.5, half],
        [-0.5, -half],
        [1, 0],
      ],
      1e-15,
    );
    // The companion matrix of (x + 3)(x² - 2x + 5)(x - 2).
    const companion = matrix(4, (i, j) => (i === 0 ? [1, 3, -17, 30][j] : Number(i === j + 1)));
    assertValues(
      await of(companion),
      [
        [-3, 0],
        [1, 2],
        [1, -2],
        [2, 0],
      ],
      1e-14,
    );
    const clement = matrix(12, (i, j) => (j === i + 1 ? j : j === i - 1 ? 12 - i : 0));
    assertValues(
      await of(clement),
      clement.map((_, i) => [2 * i - 11, 0]),
      1e-12,
    );
  });

  test('balancing keeps what a permutation or a scaling would hide', async () => {
    const order = [3, 0, 4, 1, 2];
    const triangular = matrix(5, (i, j) => (order[i] === order[j] ? 7 : order[i] < order[j] ? signed() : 0));
    assertValues(
      await valuesOf(eigvals(triangular)),
      order.map(() => [7, 0]),
      0,
    );
    // A second difference, whose eigenvalues are 2 - 2 cos(kπ / 7), under a diagonal similarity.
    const scaled = matrix(6, (i, j) => (i === j ? 2 : Math.abs(i - j) === 1 ? -(1e30 ** (j - i)) : 0));
    const expected = scaled.map((_, k): Value => [2 - 2 * Math.cos(((k + 1) * Math.PI) / 7), 0]);
    assertValues(await valuesOf(eigvals(lf.tensor(scaled, { dtype: 'float64' }))), expected, 1e-13);
    assertValues(
      await valuesOf(
        eigvals(
          lf.tensor(
            [
              [1, 1e300],
              [1e-300, 1],
            ],
            { dtype: 'float64' },
          ),
        ),
      ),
      [
        [0, 0],
        [2, 0],
      ],
      1e-15,
    );
  });

  test('a defective matrix repeats its one vector', async () => {
    const { vectors } = eig([
      [3, 0],
      [1, 3],
    ]);
    assertValues(
      await valuesOf(vectors),
      [
        [0, 0],
        [0, 0],
        [1, 0],
        [1, 0],
      ],
      1e-15,
    );
  });

  test('entries near the ends of the range', async () => {
    const scales = { float32: [1e37, 1e30, 1e-30, 1e-37], float64: [3e307, 1e200, 1e-200, 2 ** -1040] };
    for (const dtype of ['float32', 'float64'] as const)
      for (const scale of scales[dtype]) {
        // 1 ± 2i and 3, by the similarity that adds the last row to the first.
        const a = [
          [1, -2, 2],
          [2, 1, -2],
          [0, 0, 3],
        ].map((row) => row.map((entry) => entry * scale));
        const { values, vectors } = eig(lf.tensor(a, { dtype }));
        const tolerance = 30 * epsilons[dtype];
        assertValues(
          await valuesOf(values),
          [
            [scale, 2 * scale],
            [scale, -2 * scale],
            [3 * scale, 0],
          ],
          tolerance,
          true,
        );
        assertValues(
          await valuesOf(vectors.col(2)),
          [
            [Math.SQRT1_2, 0],
            [0, 0],
            [Math.SQRT1_2, 0],
          ],
          tolerance,
        );
      }
    for (const scale of [1e305, 1e-290])
      await assertEigenpairs([[`random times ${scale}`, matrix(9, () => scale * signed())]], 'float64');
  });

  test('entries of any size side by side still converge', () => {
    const [shape, dtype] = [[2000, 4, 4], 'float64'] as const;
    const sizes = lf.random.uniform(shape, { low: -500, high: 500, seed: 1, dtype }).exp();
    const a = lf.random.normal(shape, { seed: 2, dtype }).mul(sizes);
    const trace = a.mul(lf.eye(4)).sum([1, 2]);
    assert.ok(
      eigvals(a)
        .sum(1)
        .sub(trace)
        .abs()
        .div(a.abs().max([1, 2]))
        .max()
        .item() <
        120 * epsilons.float64,
    );
  });

  test('shapes, types and empty input', () => {
    const { values, vectors } = eig(lf.zeros([2, 3, 4, 4], { dtype: 'int32' }));
    assert.equal([values.shape, vectors.shape, values.dtype], [[2, 3, 4], [2, 3, 4, 4], 'complex128']);
    assert.equal(eig(lf.zeros([0, 0])).vectors.shape, [0, 0]);
    assert.equal(eigvals(lf.zeros([0, 3, 3])).shape, [0, 3]);
    assert.throws(() => eig(lf.zeros([2, 3])), /eig: \[2, 3\] is not square/);
    assert.throws(
      () => eigvals([1, 2]),
      (error: Error) => error instanceof lf.ShapeError,
    );
    assert.throws(() => eig([[NaN]]), /eig: the matrix is not finite/);
  });

  test('a long batch takes a few launches, and runs under jit', async () => {
    const a = lf.random.normal([20_000, 4, 4], { seed: 1, dtype: 'float64' });
    lf.evaluate(a);
    const before = lf.stats().launches;
    const values = lf.jit((given: lf.Tensor) => eigvals(given))(a);
    lf.evaluate(values);
    assert.ok(lf.stats().launches - before < 16);
    const squares = a.mul(a.transpose([0, 2, 1])).sum([1, 2]);
    assert.ok(values.square().sum(1).sub(squares).abs().max().item() < 1e-12);
  });

  test('gradients of values and of vectors agree with central differences', () => {
    const dtype = 'float64';
    const [a, direction, ...weights] = [1, 2, 3, 4].map((seed) => lf.random.normal([2, 4, 4], { seed, dtype }));
    const weighted = ({ re, im }: lf.Complex): lf.Tensor => re.mul(weights[0]).add(im.mul(weights[1])).sum();
    assert.ok(eigvals(a).im.max().item() > 0.1);
    for (const loss of [
      (x: lf.Tensor) => weighted(eigvals(x).expandDims(1)),
      (x: lf.Tensor) => weighted(eig(x).vectors),
    ]) {
      const [ahead, behind] = [1e-5, -1e-5].map((step) => loss(a.add(direction.mul(step))).item());
      const [found, expected] = [lf.grad(loss)(a).mul(direction).sum().item(), (ahead - behind) / 2e-5];
      assert.ok(Math.abs(found - expected) < 1e-6 * Math.abs(expected), `${found} against ${expected}`);
    }
  });

  if (examples)
    test("ViennaCL's examples", async () => {
      for (const name of ['nsm1', 'symm1', 'symm2']) {
        const [n, ...numbers] = readFileSync(join(examples, `${name}.example`), 'utf8')
          .trim()
          .split(/\s+/)
          .map(Number);
        const a = matrix(n, (i, j) => numbers[i * n + j]);
        const expected = a.map((_, i): Value => [numbers[n * n + i], numbers[n * n + n + i] ?? 0]);
        expected.sort((x, y) => x[0] - y[0] || y[1] - x[1]);
        for (const dtype of ['float32', 'float64'] as const) {
          assertValues(await valuesOf(eigvals(lf.tensor(a, { dtype }))), expected, 2e-6, true);
          await assertEigenpairs([[name, a]], dtype);
        }
      }
    });
});
