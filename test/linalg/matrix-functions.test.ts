// expm, matrixPower and nmf, against closed forms.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { failureOf } from '../support/convergence.ts';
import { onEachBackend } from '../support/each-backend.ts';
import {
  type Matrix,
  assertNear,
  assertRaises,
  assertResidual,
  epsilons,
  identity,
  norm,
  random,
  read,
  tabulated,
  times,
} from './elimination-cases.ts';

const { expm, matrixPower, nmf } = lf.linalg;

const rotation = (angle: number): Matrix => [
  [Math.cos(angle), -Math.sin(angle)],
  [Math.sin(angle), Math.cos(angle)],
];
const generator = (angle: number): Matrix => [
  [0, -angle],
  [angle, 0],
];
const positive = (rows: number, columns: number, seed: number): Matrix =>
  random(rows, columns, seed).map((row) => row.map((value) => Math.max(value, 0)));

onEachBackend('matrix functions', ({ backend, software, slowest, lacks, test }) => {
  test(
    'expm keeps the slow part of a stiff matrix',
    async () => {
      for (const dtype of ['float32', 'float64'] as const) {
        if (dtype === 'float64' && software && backend === 'webgl') continue;
        // Where the count of squarings cannot be read, it is bounded.
        const fast = backend === 'webgpu' && dtype === 'float32' ? 1e9 : 1e17;
        const stiff = [
          [-fast, 0],
          [fast, -1],
        ];
        const expected = [
          [0, 0],
          [1 / Math.E, 1 / Math.E],
        ];
        await assertNear(expm(lf.tensor(stiff, { dtype })), expected, 16 * epsilons[dtype]);
      }
    },
    'doubles',
  );
  if (slowest || (software && lacks('scatter'))) return;

  test(
    'each matrix of a batch is squared as often as it needs',
    async () => {
      const angles = [0, 2 ** -10, 1, 30];
      const [found] = await read(expm(angles.map(generator)));
      angles.forEach((angle, i) =>
        assertResidual(`angle ${angle}`, found[i], rotation(angle), Math.max(angle, 1), 'float32'),
      );
    },
    'scatter',
  );

  test(
    'nmf finds a product of its rank',
    async () => {
      const v = times(positive(12, 2, 1), positive(2, 9, 2));
      const { w, h } = nmf([v], 2);
      const [[left], [right]] = await read(w, h);
      assert.ok([...left, ...right].flat().every((value) => value >= 0));
      const errors = times(left, right).flatMap((row, i) => row.map((value, j) => value - v[i][j]));
      assert.ok(Math.hypot(...errors) < 1e-3 * Math.hypot(...v.flat()));
    },
    'scatter',
  );

  test(
    'nmf raises if it has not converged, also under jit, and the error holds the factors',
    async () => {
      const v = lf.tensor(times(positive(12, 2, 1), positive(2, 9, 2)), { dtype: 'float32' }).expandDims(0);
      const returned = nmf(v, 2, { maxIterations: 2, check: false });
      const [w, h] = await read(returned.w, returned.h);
      const short = (given: lf.Tensor): lf.linalg.Nmf => nmf(given, 2, { maxIterations: 2 });
      for (const run of software ? [short] : [short, lf.jit(short)]) {
        const work = async (): Promise<lf.linalg.Nmf> => {
          const found = run(v);
          await found.w.toHost();
          return found;
        };
        const held = await failureOf(work, 'nmf', /in 2 iterations: the relative change of h is \d/);
        const [[left], [right]] = await read(held.w, held.h);
        assertResidual('the factors', times(left, right), times(w[0], h[0]), norm(times(w[0], h[0])), 'float32');
      }
    },
    'scatter',
  );

  if (software || backend === 'webgpu') return;

  test(
    'expm of triangular and nilpotent matrices',
    async () => {
      const float64 = (data: Matrix): lf.Tensor => lf.tensor(data, { dtype: 'float64' });
      // Scaling by the norm alone would lose eight digits of the diagonal.
      await assertNear(
        expm(
          float64([
            [1, 1e8],
            [0, -1],
          ]),
        ),
        [
          [Math.E, 1e8 * Math.sinh(1)],
          [0, 1 / Math.E],
        ],
        1e-14,
      );
      // The exponential of the matrix with 1, 2, 3 ... below its diagonal is Pascal's triangle.
      const choose = (n: number, k: number): number => (k > n ? 0 : k === 0 ? 1 : (choose(n - 1, k - 1) * n) / k);
      const pascal = tabulated(12, 12, choose);
      const found = expm(float64(tabulated(12, 12, (i, j) => (i === j + 1 ? i : 0)))).toArray<Matrix>();
      assertResidual('Pascal', found, pascal, norm(pascal), 'float64');
      await assertNear(
        expm([
          [-1e30, 1e30],
          [0, -2e30],
        ]),
        [
          [0, 0],
          [0, 0],
        ],
        0,
      );
      await assertNear(expm(lf.zeros([3, 3])), identity(3), 0);
      assert.equal(expm(lf.zeros([0, 0])).shape, [0, 0]);
    },
    'float64',
    'scatter',
  );

  test('expm of stiff and badly scaled matrices that are not triangular', async () => {
    const [cos, sin] = [Math.cos(1), Math.sin(1)];
    // The first state empties at once into the second, which trades with the third at rates 1/2 and 1/4.
    const moved = (1 - Math.exp(-0.75)) / 3;
    const cases: [Matrix, Matrix][] = [
      [
        [
          [0, 1e30, 0],
          [-1e-30, 0, 0],
          [0, 0, 0],
        ],
        [
          [cos, 1e30 * sin, 0],
          [-1e-30 * sin, cos, 0],
          [0, 0, 1],
        ],
      ],
      [
        [
          [0, 0, -1],
          [0, -1e20, 0],
          [1, 0, 0],
        ],
        [
          [cos, 0, -sin],
          [0, 0, 0],
          [sin, 0, cos],
        ],
      ],
      [
        [
          [-1e17, 1, 0],
          [1e17, -1.5, 0.25],
          [0, 0.5, -0.25],
        ],
        [
          [1 - 2 * moved, 1 - 2 * moved, moved].map((value) => value / 1e17),
          [1 - 2 * moved, 1 - 2 * moved, moved],
          [2 * moved, 2 * moved, 1 - moved],
        ],
      ],
    ];
    for (const [a, expected] of cases) await assertNear(expm(lf.tensor(a, { dtype: 'float32' })), expected, 1e-6);
  });

  test('expm raises where its type cannot give the answer', async () => {
    const refusals: [Matrix, RegExp][] = [
      [generator(1e8), /rounding of its elements decides/],
      [
        [
          [-1e9, 1e9],
          [1e9, -1e9],
        ],
        /rounding of its elements decides/,
      ],
      [
        [
          [-1e38, 0],
          [0, -1],
        ],
        /too far apart/,
      ],
      [
        [
          [-120, 1e36],
          [0, -120],
        ],
        /too far apart/,
      ],
    ];
    for (const [a, message] of refusals)
      await assertRaises(() => expm(lf.tensor(a, { dtype: 'float32' })), 'LinAlgError', message);
  });

  test(
    'expm under jit squares as often as it must, and only its derivative has a bound',
    async () => {
      const traced = lf.jit((a: lf.Tensor) => expm(a));
      assertResidual('jit', traced(lf.tensor(generator(30))).toArray<Matrix>(), rotation(30), 30, 'float32');
      const stiff = lf.diag(lf.tensor([-1e15, -1]));
      assertResidual(
        'stiff',
        traced(stiff).toArray<Matrix>(),
        [
          [0, 0],
          [0, Math.exp(-1)],
        ],
        1,
        'float32',
      );
      await assertRaises(() => traced(lf.tensor(generator(1e20))), 'LinAlgError', /rounding of its elements decides/);
      const slopes = lf.jit(lf.grad((a: lf.Tensor) => expm(a).sum()));
      await assertRaises(() => slopes(stiff), 'LinAlgError', /more than 35 squarings/);
    },
    'scatter',
  );

  test(
    'whole powers',
    async () => {
      const fibonacci = lf.tensor(
        [
          [1, 1],
          [1, 0],
        ],
        { dtype: 'int32' },
      );
      assert.equal(
        [0, 1, 45, -1].map((power) => matrixPower(fibonacci, power).dtype),
        ['int32', 'int32', 'int32', 'float64'],
      );
      await assertNear(
        matrixPower(fibonacci, 45),
        [
          [1836311903, 1134903170],
          [1134903170, 701408733],
        ],
        0,
      );
      await assertNear(
        matrixPower(fibonacci, -5),
        [
          [-3, 5],
          [5, -8],
        ],
        0,
      );
      await assertNear(matrixPower(lf.stack([fibonacci, fibonacci]), 0), [identity(2), identity(2)], 0);
      await assertNear(
        matrixPower(
          [
            [0, 1],
            [1, 0],
          ],
          2 ** 40 + 1,
        ),
        [
          [0, 1],
          [1, 0],
        ],
        0,
      );
    },
    'scatter',
  );

  test(
    'nmf takes any scale, zeros and empty matrices, and repeats',
    async () => {
      const v = times(positive(20, 3, 3), positive(3, 11, 4));
      const scales = [1e-30, 1e30];
      const { w, h } = nmf(lf.tensor(v).mul(lf.tensor([...scales, 0]).reshape([3, 1, 1])), 3, { tolerance: 1e-6 });
      const [left, right] = await read(w, h);
      scales.forEach((scale, entry) => {
        const errors = times(left[entry], right[entry]).map((row, i) => row.map((value, j) => value / scale - v[i][j]));
        assert.ok(norm(errors) < 1e-3 * norm(v), `${norm(errors)} at ${scale}`);
      });
      assert.is(norm(times(left[2], right[2])), 0);
      assert.equal(nmf(v, 2).w.data(), nmf(v, 2).w.data());
      assert.not.equal(nmf(v, 2).w.data(), nmf(v, 2, { seed: 1 }).w.data());
      assert.equal(nmf(lf.zeros([0, 4]), 2).h.shape, [2, 4]);
    },
    'scatter',
  );
});
