// Matrices that are singular to working precision raise, and those that are only badly scaled do not.
import * as assert from 'uvu/assert';
import type { FloatType } from '../../src/core/dtype.ts';
import * as lf from '../support/float32.ts';
import { batchOf } from '../../src/linalg/arguments.ts';
import { decompose } from '../../src/linalg/decomposition.ts';
import { failureOf } from '../support/convergence.ts';
import { onEachBackendAndPath } from '../support/each-backend.ts';
import { withLibraries } from '../support/libraries.ts';
import { seeded } from '../support/seeded.ts';
import { type Matrix, assertNear, assertRaises, flipped, random, tabulated, times } from './elimination-cases.ts';
import { floatTypesOf, librarySettingsOf } from './orthogonal-cases.ts';

const {
  cholesky,
  circulant,
  eig,
  eigh,
  eigvals,
  eigvalsh,
  inv,
  matrixPower,
  slogdet,
  solve,
  svd,
  svdvals,
  toeplitz,
  vandermonde,
} = lf.linalg;

const counting = tabulated(3, 3, (i, j) => 3 * i + j + 1);
/** Its elimination is exact in float32, so no device finds a pivot of 0. */
const nearlySingular = [
  [1, 1, 0],
  [1, 1 + 2 ** -23, 0],
  [0, 0, 1],
];
const hilbert = (n: number): Matrix => tabulated(n, n, (i, j) => 1 / (i + j + 1));
const lowRank = (n: number, seed: number): Matrix => times(random(n, n - 1, seed), random(n - 1, n, seed + 1));
const narrow = (data: lf.TensorLike): lf.Tensor => lf.tensor(data, { dtype: 'float32' });
const wide = (data: lf.TensorLike): lf.Tensor => lf.tensor(data, { dtype: 'float64' });
const raisesSingular = (work: () => lf.Tensor): Promise<void> => assertRaises(work, 'LinAlgError', /is singular/);

/** Factors from 1e-8 to 1e8. */
function scalesFor(n: number, seed: number): number[] {
  const next = seeded(seed);
  return Array.from({ length: n }, () => 10 ** (16 * next() - 8));
}

/** The generator of a Markov chain that drifts. Its null vector decays, so none of its pivots need be small. */
function drifting(n: number): Matrix {
  const rates = tabulated(n, n, (i, j) => (j === i + 1 ? 1.1 : j === i - 1 ? 3.3 + Math.sin(i) : 0));
  return rates.map((row, i) => row.with(i, -row.reduce((sum, rate) => sum + rate)));
}

onEachBackendAndPath('singular matrices', (backendSuite) => {
  const { backend, software, slowest, test } = backendSuite;

  test(
    'a matrix that is singular to rounding raises, and a badly scaled one does not',
    async () => {
      await assertRaises(
        () => inv(narrow(nearlySingular)),
        'LinAlgError',
        /^inv: the matrix is singular to working precision: its condition number is about 1e\d/,
      );
      await raisesSingular(() => inv(narrow(counting)));
      const scaled = inv(
        narrow([
          [1, 0, 0],
          [0, 1e-20, 1],
          [0, 2e-20, 3],
        ]),
      );
      await assertNear(
        scaled,
        [
          [1, 0, 0],
          [0, 3e20, -1e20],
          [0, -2, 1],
        ],
        1e-5,
      );
    },
    'scatter',
  );

  test(
    'so it is for a matrix that a workgroup shares',
    async () => {
      const [a, b] = [narrow([lowRank(33, 1)]), lf.ones([1, 33, 1], { dtype: 'float32' })];
      await withLibraries(false, async () => {
        await raisesSingular(() => solve(a, b));
        const units = scalesFor(33, 2);
        const regular = random(33, 33, 3).map((row, i) => row.with(i, 8));
        const scaled = regular.map((row) => row.map((value, j) => value * units[j]));
        const x = solve(
          narrow([scaled]),
          narrow([
            times(
              regular,
              tabulated(33, 1, () => 1),
            ),
          ]),
        );
        await assertNear(
          x.flatten(),
          units.map((unit) => 1 / unit),
          1e-5,
        );
      });
    },
    'scatter',
  );
  if (slowest || software) return;

  test(
    'the condition of a large matrix is estimated in several launches',
    async () => {
      // The condition number is 4 / gap, and the solution is the first unit vector.
      const withGap = (gap: number): lf.Tensor =>
        wide(tabulated(520, 520, (i, j) => (i === 1 && j === 1 ? 1 + gap : Number(i === j || i + j === 1))));
      const b = wide(tabulated(520, 1, (i) => Number(i < 2)));
      await assertRaises(() => solve(withGap(2 ** -52), b), 'LinAlgError', /its condition number is about 1e16/);
      await assertNear(
        solve(withGap(2 ** -48), b),
        tabulated(520, 1, (i) => Number(i === 0)),
        1e-12,
      );
    },
    'float64',
  );

  test(
    'singular matrices of many kinds and sizes raise, however they are scaled',
    async () => {
      const check = async (n: number, dtype: FloatType): Promise<void> => {
        const [rows, columns] = [scalesFor(n, 1), scalesFor(n, 2)];
        const features = random(n + 9, n, n).map((row) => row.with(n - 1, 0.3 * row[0]));
        const kinds = [lowRank(n, n), drifting(n), flipped(drifting(n)), times(flipped(features), features)];
        for (const a of kinds) {
          for (const matrix of [a, a.map((row, i) => row.map((value, j) => value * rows[i] * columns[j]))])
            await raisesSingular(() => solve(lf.tensor(matrix, { dtype }), lf.ones([n], { dtype })));
        }
      };
      for (const dtype of floatTypesOf(backendSuite)) {
        for (const n of [2, 5, 20]) await check(n, dtype);
        for (const libraries of librarySettingsOf(backendSuite))
          await withLibraries(libraries, () => check(backend === 'cpu' ? 70 : 140, dtype));
      }
    },
    'scatter',
  );

  test(
    'well-posed systems solve in any units',
    async () => {
      const [n, count] = [12, 200];
      const systems = Array.from({ length: count }, (_, seed) => {
        const [rows, columns] = [scalesFor(n, 2 * seed), scalesFor(n, 2 * seed + 1)];
        const regular = random(n, n, seed).map((row, i) =>
          row.map((value, j) => (i === j ? 3 : j < i || seed % 2 ? value / 3 : 0)),
        );
        return {
          a: regular.map((row, i) => row.map((value, j) => value * rows[i] * columns[j])),
          b: regular.map((row, i) => [rows[i] * row.reduce((sum, value) => sum + value)]),
          x: columns.map((unit) => [1 / unit]),
        };
      });
      const found = solve(narrow(systems.map(({ a }) => a)), narrow(systems.map(({ b }) => b)));
      await assertNear(
        found,
        systems.map(({ x }) => x),
        1e-3,
      );
    },
    'scatter',
  );

  test(
    "Hilbert's matrix inverts up to the limit of float64, and so does a graded one",
    async () => {
      await assertNear(
        inv(
          wide([
            [1, 0],
            [0, 1e-20],
          ]),
        ),
        [
          [1, 0],
          [0, 1e20],
        ],
        1e-15,
      );
      // The corners of the inverse are n², and (2n - 1) times the square of C(2n - 2, n - 1).
      await assertNear(
        inv(wide(hilbert(10)))
          .diagonal()
          .take([0, 9]),
        [100, 19 * 48620 ** 2],
        1e-3,
      );
      await raisesSingular(() => inv(wide(hilbert(14))));
      await raisesSingular(() => inv(wide(counting)));
      const chain = inv(
        wide([
          [1, 1e20, 0],
          [0, 1, 1e20],
          [0, 0, 1],
        ]),
      );
      await assertNear(
        chain,
        [
          [1, -1e20, 1e40],
          [0, 1, -1e20],
          [0, 0, 1],
        ],
        1e-15,
      );
    },
    'float64',
    'scatter',
  );

  test(
    'the test reaches batches, jit, negative powers, formulas and structured matrices',
    async () => {
      const singular = narrow(nearlySingular);
      const pair = lf.stack([narrow(hilbert(3)), singular]);
      await assertRaises(() => inv(pair), 'LinAlgError', /at batch entry \[1\] is singular to working precision/);
      await raisesSingular(() => lf.jit((a: lf.Tensor) => inv(a))(singular));
      await raisesSingular(() => matrixPower(singular, -2));
      await raisesSingular(() => lf.formula('inv(a)')({ a: singular }) as lf.Tensor);
      const structured = [
        toeplitz(narrow([0, 1, 2].map(Math.cos))),
        circulant(narrow([0.1, 0.7, -0.8])),
        vandermonde(narrow([1, 1.0001, 1.0002])),
      ];
      for (const matrix of structured) await raisesSingular(() => solve(matrix.toDense(), narrow([1, 2, 4])));
      assert.ok((await inv(singular, { check: false }).toHost()).data().every(Number.isFinite));
    },
    'scatter',
  );

  test(
    'slogdet and cholesky do not take rounding for a pivot',
    async () => {
      const { sign, logAbsDet } = slogdet(narrow([counting, lowRank(3, 1), hilbert(3)]));
      await assertNear(sign, [0, 0, 1], 0);
      await assertNear(logAbsDet, [-Infinity, -Infinity, -Math.log(2160)], 1e-5);
      const flat = narrow([
        [1, 1],
        [1, 1 + 2 ** -23],
      ]);
      await assertRaises(() => cholesky(flat), 'LinAlgError', /pivot 1 is not positive, to working precision/);
      await assertNear(
        cholesky(flat, { check: false }),
        [
          [1, 0],
          [1, 2 ** -11.5],
        ],
        1e-6,
      );
    },
    'scatter',
  );

  test(
    "Wilkinson's matrix, whose factors double at each step, raises",
    async () => {
      const a = narrow(tabulated(30, 30, (i, j) => (i === j || j === 29 ? 1 : j < i ? -1 : 0)));
      await assertRaises(() => solve(a, narrow(random(30, 1, 1))), 'LinAlgError', /elimination is unstable/);
    },
    'scatter',
  );

  test(
    'a right side does not leave the range when the rows are scaled',
    async () => {
      await assertNear(
        solve(
          narrow([
            [2 ** 100, 1],
            [2 ** 100, 2],
          ]),
          narrow([1e-20, 2e-20]),
        ),
        [0, 1e-20],
        1e-6,
      );
      await assertNear(
        solve(
          narrow([
            [1, 1],
            [-1, 1],
          ]),
          narrow([3e38, 3e38]),
        ),
        [0, 3e38],
        1e-6,
      );
    },
    'scatter',
  );

  test(
    'without the check a decomposition stays lazy, and gives NaN',
    async () => {
      const pair = narrow([[[4]], [[Infinity]]]);
      const [before, check] = [lf.stats().launches, false];
      const found = [
        eigh(pair, { check }).values,
        eigvalsh(pair, { check }),
        svd(pair, { check }).s,
        svdvals(pair, { check }),
        eig(pair, { check }).values.re,
        eigvals(pair, { check }).re,
      ];
      assert.is(lf.stats().launches, before);
      for (const values of found) await assertNear(values, [[4], [NaN]], 0);
    },
    'serial',
  );

  // No matrix is known on which the QR iterations fail, so this one reports its own input as the status.
  test('a decomposition whose iteration fails raises a ConvergenceError, or gives NaN', async () => {
    const batch = batchOf('eigh', narrow([[[0]], [[3]]]));
    const run = (check: boolean): lf.Tensor =>
      decompose(
        {
          caller: { operation: 'eigh', leading: [2], check },
          variant: 'failing',
          outputs: [{ shape: [] }],
          compute: ([a]) => ({ results: [a.flatten()], status: a.flatten().astype('int32') }),
        },
        batch,
      )[0];
    await failureOf(() => run(true).toHost(), 'eigh', /at batch entry \[1\].* 3 of its values/);
    await assertNear(run(false), [0, NaN], 0);
  });
});
