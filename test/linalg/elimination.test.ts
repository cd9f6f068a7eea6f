// LU, Cholesky and the solves on every back end, by their residuals.
import * as assert from 'uvu/assert';
import type { FloatType } from '../../src/core/dtype.ts';
import * as lf from '../support/float32.ts';
import { onEachBackendAndPath } from '../support/each-backend.ts';
import { withLibraries } from '../support/libraries.ts';
import {
  type Matrix,
  assertNear,
  assertRaises,
  assertResidual,
  definite,
  flipped,
  graded,
  identity,
  norm,
  random,
  read,
  tabulated,
  times,
} from './elimination-cases.ts';

const { cholesky, det, inv, lu, slogdet, solve, solveTriangular } = lf.linalg;

async function checkLu(rows: number, columns: number, dtype: FloatType): Promise<void> {
  const plain = random(rows, columns, rows);
  const rank = Math.ceil(Math.min(rows, columns) / 2);
  const deficient = times(random(rows, rank, 1), random(rank, columns, 2));
  const gap = plain.map((row) => row.with(columns >> 1, 0));
  const a = lf.tensor([plain, graded(plain, 3), deficient, gap], { dtype });
  const { p, l, u } = lu(a);
  const [given, ps, ls, us] = await read(a, p, l, u);
  given.forEach((matrix, entry) => {
    const places = ps[entry].map((row) => row.indexOf(1));
    assert.ok(
      new Set(places).size === rows &&
        ps[entry].every((row, i) => row.every((value, j) => value === Number(j === places[i]))),
    );
    // A shader's division may be a few ulp off.
    assert.ok(
      ls[entry].every((row, i) =>
        row.every((value, j) => (j < i ? Math.abs(value) <= 1 + 2 ** -21 : value === Number(i === j))),
      ),
    );
    assert.ok(us[entry].every((row, i) => row.every((value, j) => j >= i || value === 0)));
    const product = times(ls[entry], us[entry]);
    assertResidual(
      `lu ${entry}`,
      places.map((place) => product[place]),
      matrix,
      norm(matrix),
      dtype,
    );
  });
}

async function checkSolve(side: number, sides: number, dtype: FloatType, count: number = 2): Promise<void> {
  const matrices = [random(side, side, side), graded(random(side, side, 3), 2)].slice(0, count);
  const [a, b] = [matrices, matrices.map((_, seed) => random(side, sides, seed))].map((data) =>
    lf.tensor(data, { dtype }),
  );
  const [given, right, x] = await read(a, b, solve(a, b));
  given.forEach((matrix, i) =>
    assertResidual(`solve ${i}`, times(matrix, x[i]), right[i], norm(matrix) * norm(x[i]), dtype),
  );
}

async function checkCholesky(side: number, dtype: FloatType, count: number = 3): Promise<void> {
  const plain = definite(random(side, side, side));
  const matrices = [plain, graded(plain, 3), definite(random(side, 1, 4))].slice(0, count);
  const lowerOnly = matrices.map((matrix) => tabulated(side, side, (i, j) => (j > i ? NaN : matrix[i][j])));
  const [factors] = await read(cholesky(lf.tensor(lowerOnly, { dtype })));
  factors.forEach((l, entry) => {
    assert.ok(l.every((row, i) => row[i] > 0 && row.every((value, j) => j <= i || value === 0)));
    assertResidual(`cholesky ${entry}`, times(l, flipped(l)), matrices[entry], norm(matrices[entry]), dtype);
  });
}

async function checkTriangles(side: number, sides: number, dtype: FloatType): Promise<void> {
  const full = random(side, side, 5).map((row, i) =>
    row.map((value, j) => Math.fround(i === j ? 2 + value : value / Math.sqrt(side))),
  );
  const b = random(side, sides, 6).map((row) => row.map(Math.fround));
  for (let form = 0; form < 8; form++) {
    const [lower, unitDiagonal, transpose] = [1, 2, 4].map((bit) => (form & bit) !== 0);
    const filled = (unread: (i: number, j: number) => number): Matrix =>
      tabulated(side, side, (i, j) => ((i === j ? unitDiagonal : j > i === lower) ? unread(i, j) : full[i][j]));
    const meant = filled((i, j) => Number(i === j));
    const [[x]] = await read(
      solveTriangular(lf.tensor([filled(() => NaN)], { dtype }), b, { lower, unitDiagonal, transpose }),
    );
    assertResidual(`triangle ${form}`, times(transpose ? flipped(meant) : meant, x), b, norm(meant) * norm(x), dtype);
  }
}

onEachBackendAndPath('elimination', ({ backend, software, slowest, lacks, test }) => {
  const own = (name: string, body: () => Promise<void>, dtype: FloatType = 'float32'): void =>
    test(name, () => withLibraries(false, body), dtype === 'float64' ? 'doubles' : dtype, 'scatter');

  if (slowest || (software && lacks('scatter'))) {
    own('solve and cholesky past one strip', async () => {
      await checkSolve(33, 1, 'float32', 1);
      await checkCholesky(33, 'float32', 1);
    });
    return;
  }

  // One item takes up to 8 rows. Strips have 16 or 32 columns, and panels 32 on the CPU and 128 elsewhere.
  const edges = [1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33];
  const sides = {
    float32: software ? [2, 33, 129] : [...edges, ...(backend === 'cpu' ? [65] : [127, 128, 129, 257])],
    float64: lacks('doubles') ? [2] : [1, 2, 9, 33, backend === 'cpu' ? 130 : 390],
  };
  for (const dtype of ['float32', 'float64'] as const) {
    own(
      `lu, solve and cholesky around each block size in ${dtype}`,
      async () => {
        for (const side of sides[dtype]) {
          await checkLu(side, side, dtype);
          await checkSolve(side, 9, dtype);
          await checkCholesky(side, dtype);
        }
      },
      dtype,
    );
  }

  if (!software) {
    own('lu of tall and wide matrices', async () => {
      for (const [rows, columns] of [
        [5, 1],
        [1, 5],
        [3, 140],
        [1100, 20],
        [140, 200],
        [200, 140],
      ])
        await checkLu(rows, columns, 'float32');
    });

    own('every form of triangle', async () => {
      await checkTriangles(5, 1, 'float32');
      await checkTriangles(backend === 'cpu' ? 70 : 260, 11, 'float32');
      await checkTriangles(backend === 'cpu' ? 70 : 390, 3, 'float32');
    });

    test(
      'the libraries, where installed, meet the same bounds',
      () =>
        withLibraries(true, async () => {
          const side = backend === 'cpu' ? 40 : 520;
          await checkLu(side, side + 3, 'float32');
          await checkLu(side + 3, side, 'float32');
          for (const dtype of ['float32', 'float64'] as const) {
            await checkSolve(side, 3, dtype);
            await checkCholesky(side, dtype);
          }
          await checkTriangles(side, 2, 'float32');
        }),
      'doubles',
      'scatter',
    );

    for (const libraries of [false, true]) {
      test(
        `a late failure names its pivot, ${libraries ? 'with' : 'without'} libraries`,
        () =>
          withLibraries(libraries, async () => {
            const side = backend === 'cpu' ? 70 : 300;
            const at = side - 4;
            const singular = [identity(side), random(side, side, 7).map((row) => row.with(at, 0))];
            await assertRaises(
              () => inv(singular),
              'LinAlgError',
              new RegExp(`entry \\[1\\] is singular: pivot ${at} `),
            );
            await assertNear(det(singular), [1, 0], 0);
            const indefinite = definite(random(side, 2, 8));
            indefinite[at][at] = -1;
            await assertRaises(
              () => cholesky(indefinite),
              'LinAlgError',
              new RegExp(`not positive definite: pivot ${at} `),
            );
          }),
        'scatter',
      );
    }

    own('a batch of 100,000 takes no more launches than one of 1000', async () => {
      const launchesFor = async (count: number): Promise<number> => {
        const a = lf.random.uniform([count, 4, 4], { seed: 1 }).add(lf.eye(4).flip(0).mul(5));
        const x = lf.random.uniform([count, 4, 1], { seed: 2, low: 1, high: 2 });
        const b = a.matmul(x);
        lf.evaluate(a, b);
        const before = lf.stats().launches;
        const found = await solve(a, b).toHost();
        const launches = lf.stats().launches - before;
        assert.ok((await found.sub(x).abs().max().toHost()).item() < 1e-5);
        return launches;
      };
      const launches = await launchesFor(100_000);
      assert.ok(launches <= (await launchesFor(1000)) && launches <= 19, `${launches} launches`);
    });
  }

  own('empty matrices', async () => {
    const none = lf.zeros([0, 0]);
    assert.equal(
      [inv(none), cholesky(none), solve(none, lf.zeros([0])), solveTriangular(none, lf.zeros([0, 3]))].map(
        ({ shape }) => shape,
      ),
      [[0, 0], [0, 0], [0], [0, 3]],
    );
    assert.equal(
      [solve(lf.eye(2), lf.zeros([2, 0])), det(lf.zeros([0, 3, 3]))].map(({ shape }) => shape),
      [[2, 0], [0]],
    );
    await assertNear(det(none), 1, 0);
    await assertNear(slogdet(none).logAbsDet, 0, 0);
    const { p, l, u } = lu(lf.zeros([2, 0]));
    assert.equal(
      [l.shape, u.shape],
      [
        [2, 0],
        [0, 0],
      ],
    );
    await assertNear(p, identity(2), 0);
  });

  own('a singular matrix raises, or gives NaN, and has a determinant of 0', async () => {
    const pair = [
      [
        [1, 2],
        [2, 4],
      ],
      [
        [0, 2],
        [4, 0],
      ],
    ];
    await assertRaises(
      () => inv(pair),
      'LinAlgError',
      /^inv: the matrix at batch entry \[0\] is singular: pivot 1 is 0/,
    );
    await assertNear(
      inv(pair, { check: false }),
      [
        [
          [NaN, NaN],
          [NaN, NaN],
        ],
        [
          [0, 0.25],
          [0.5, 0],
        ],
      ],
      0,
    );
    await assertNear(det(pair), [0, -8], 0);
    await assertNear(
      det([
        [-1, 1, -1],
        [1, 2, 3],
        [3, -10, 1],
      ]),
      -8,
      1e-6,
    );
  });

  own('elements near the ends of the range do not overflow on the way', async () => {
    // Each is [[1, 1], [1, 2]] with its rows or its columns scaled.
    const a = [
      [
        [1e30, 1e30],
        [1e30, 2e30],
      ],
      [
        [1e-30, 1e-30],
        [1e-30, 2e-30],
      ],
      [
        [1e30, 1e30],
        [1e-30, 2e-30],
      ],
      [
        [1e30, 1e-30],
        [1e30, 2e-30],
      ],
    ];
    const inverses = [
      [
        [2e-30, -1e-30],
        [-1e-30, 1e-30],
      ],
      [
        [2e30, -1e30],
        [-1e30, 1e30],
      ],
      [
        [2e-30, -1e30],
        [-1e-30, 1e30],
      ],
      [
        [2e-30, -1e-30],
        [-1e30, 1e30],
      ],
    ];
    await assertNear(inv(a), inverses, 1e-6);
    await assertNear(solve(lf.diag(lf.tensor([1e30, 1e-30])), [1, 1]), [1e-30, 1e30], 1e-6);
    await assertNear(det(a), [Infinity, 0, 1, 1], 1e-6);
    await assertNear(slogdet(a.slice(0, 2)).logAbsDet, [60 * Math.LN10, -60 * Math.LN10], 1e-6);
    await assertNear(
      solve(
        [
          [3e38, 3e38],
          [-3e38, 3e38],
        ],
        [3e38, 0],
      ),
      [0.5, 0.5],
      1e-6,
    );
    await assertNear(
      cholesky([
        [1e30, 0.6],
        [0.6, 1e-30],
      ]),
      [
        [1e15, 0],
        [0.6e-15, 0.8e-15],
      ],
      1e-6,
    );
  });
});
