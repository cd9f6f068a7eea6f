import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { expect, expectAll, scalar, tabulate, vector } from '../support/expected.ts';
import { withLibraries } from '../support/libraries.ts';
import { seeded } from '../support/seeded.ts';
import { sharedData } from '../support/shared-data.ts';
import {
  assertClose,
  assertRaises,
  diagonal,
  floatTypesOf,
  librarySettingsOf,
  matrixOf,
  orthogonal,
  product,
  stacked,
  transpose,
  unstacked,
} from './orthogonal-cases.ts';

const { lstsq, pinv, rank: rankOf } = lf.linalg;
const nist = sharedData('nist/lls');

/** The digits that a Householder QR in NumPy 2.4 gets right in each problem's worst coefficient. */
const numpyDigits = { Longley: 10.9, NoInt1: 14.7, Norris: 12.1, Pontius: 12.2, Wampler1: 9.2, Wampler2: 13.7 };

function readRegression(path: string): { design: number[][]; y: number[]; certified: number[] } {
  const text = readFileSync(path, 'utf8');
  const found = [...text.matchAll(/^ +B(\d) +(\S+)/gm)].map(([, k, value]) => [Number(k), Number(value)]);
  const rows = text
    .split('\n')
    .slice(60)
    .filter((line) => line.trim())
    .map((line) => line.trim().split(/\s+/).map(Number));
  return {
    design: rows.map(([, ...x]) => found.map(([k]) => (x.length === 1 ? x[0] ** k : [1, ...x][k]))),
    y: rows.map(([y]) => y),
    certified: found.map(([, value]) => value),
  };
}

onEachBackend('least squares', (backendSuite) => {
  const { test, backend, software, slowest } = backendSuite;
  const dtypes = floatTypesOf(backendSuite);
  const widest = dtypes.at(-1)!;
  const matrix = (rows: lf.TensorLike): lf.Tensor => lf.tensor(rows, { dtype: widest });
  const near = { ulps: 64, scale: 1 };
  if (slowest) return;

  test(
    'pinv of a matrix of rank 1 is that matrix over 25',
    async () => {
      const expected = tabulate('float32', [2, 2], (i) => [1, 2, 2, 4][i] / 25);
      await expect(
        pinv([
          [1, 2],
          [2, 4],
        ]),
        expected,
        { ulps: 16 },
      );
    },
    'scatter',
  );

  test(
    'the cutoff does not grow with the rows: a line through 100,000 float32 points has rank 2',
    async () => {
      const t = lf.linspace(0, 1000, 100_000, { dtype: 'float32' });
      const design = lf.stack([t.mul(0).add(1), t], 1);
      await expect(rankOf(design), scalar('int32', 2));
      await expect(pinv(design).matmul(t.mul(0.5).add(300)), vector('float32', [300, 0.5]), { ulps: 64 });
    },
    'serial',
  );
  if (software && backend === 'webgl') return;

  const shapes = software
    ? [[9, 4]]
    : [
        [9, 4],
        [4, 9],
        [1, 1],
        [70, 34],
      ];
  for (const [rows, columns] of shapes) {
    const [types, settings] =
      rows === 70 ? [[widest], librarySettingsOf(backendSuite)] : [rows === 9 ? dtypes : [widest], [false]];
    test(
      `the shortest solution and the inverse of ${rows}×${columns} matrices of every rank`,
      async () => {
        const random = seeded(rows);
        const least = Math.min(rows, columns);
        const ranks = [least, least - 1, least >> 1, 0].slice(0, rows === 70 ? 2 : 4);
        const problems = ranks.map((rank) => {
          const [u, v] = [orthogonal(rows, rows, random), orthogonal(columns, columns, random)];
          const values = Array.from({ length: least }, (_, i) => (i < rank ? 1 + i / least : 0));
          const inverse = product(
            v,
            diagonal(
              values.map((value) => value && 1 / value),
              columns,
              rows,
            ),
            transpose(u),
          );
          const b = matrixOf(rows, 2, () => random() - 0.5);
          return {
            name: `rank ${rank}`,
            matrix: product(u, diagonal(values, rows, columns), transpose(v)),
            inverse,
            b,
          };
        });
        for (const dtype of types) {
          for (const libraries of settings) {
            await withLibraries(libraries, async () => {
              const a = stacked(problems, dtype);
              const found = lstsq(
                a,
                stacked(
                  problems.map(({ name, b }) => ({ name, matrix: b })),
                  dtype,
                ),
              );
              (await unstacked(found.x, found.residuals, found.rank, pinv(a))).forEach(([x, residuals, rank, p], i) => {
                const { name, inverse, b } = problems[i];
                const [expected, side] = [product(inverse, b), Math.max(rows, columns)];
                const fit = product(problems[i].matrix, expected);
                const misfit = { ...b, values: b.values.map((value, at) => (value - fit.values[at]) ** 2) };
                assert.is(rank.values[0], ranks[i]);
                assertClose(`${name}: x`, x, expected, dtype, side);
                assertClose(`${name}: pinv`, p, inverse, dtype, side);
                assertClose(
                  `${name}: residuals`,
                  residuals,
                  product(
                    matrixOf(1, rows, () => 1),
                    misfit,
                  ),
                  dtype,
                  side,
                  1,
                );
              });
            });
          }
        }
      },
      'serial',
    );
  }
  if (software) return;

  test(
    'the units of the columns change nothing but those of the solution',
    async () => {
      const units = [1e-30, 1, 1e30];
      const a = [
        [1, 2, 0],
        [1, -1, 3],
        [2, 0, 1],
        [0, 1, 1],
      ].map((row) => row.map((value, j) => value * units[j]));
      const { x, rank } = lstsq(a, [5, 8, 5, 5]);
      await expectAll([
        { name: 'x', actual: x, expected: vector('float32', [1e30, 2, 3e-30]), tolerance: { ulps: 16 } },
        { name: 'rank', actual: rank, expected: scalar('int32', 3) },
      ]);
    },
    'scatter',
  );

  test(
    'dependent columns share their part in proportion, whatever lies beside them',
    async () => {
      // The second and third columns are u and 3 u, and b is the first over its unit, plus 10 u.
      const system = (unit: number): lf.Tensor => matrix([1, 2, 4, 7].map((w, i) => [w * unit, i % 2, 3 * (i % 2), 0]));
      const b = [1, 12, 4, 17];
      for (const unit of [1, 1e5, 1e12]) {
        await expect(lstsq(system(unit), b).x.mul([unit, 1, 1, 1]), vector(widest, [1, 1, 3, 0]), near);
      }
      // Beside so small a column, rounding decides which solution is the shortest. It must still be a solution.
      const { x, rank } = lstsq(system(1e-25), b);
      await expect(system(1e-25).matmul(x), vector(widest, b), { ulps: 64, scale: 16 });
      await expect(rank, scalar('int32', 2));
    },
    'scatter',
  );

  test(
    'rcond cuts the singular values of the matrix as it stands',
    async () => {
      const a = matrix([
        [1, 0],
        [0, 1e-3],
      ]);
      await expect(lstsq(a, [1, 1], { rcond: 1e-2 }).x, vector(widest, [1, 0]), near);
      await expect(pinv(a, { rcond: 1e-2 }).flatten(), vector(widest, [1, 0, 0, 0]), near);
      await expect(pinv(a, { rcond: 0 }).flatten(), vector(widest, [1, 0, 0, 1000]), near);
    },
    'scatter',
  );

  test(
    'a long float32 regression keeps a weak direction, and drops a repeated column',
    async () => {
      const t = lf.linspace(10, 11, 200_000);
      const { x, rank } = lstsq(lf.stack([lf.ones(t.shape), t, t], 1), t.mul(4).add(3));
      await expect(rank, scalar('int32', 2));
      await expect(x, vector('float32', [3, 2, 2]), { ulps: 2 ** 10 });
    },
    'scatter',
  );

  test(
    'a long matrix keeps a direction of 3e-5, and drops a dependent column',
    async () => {
      const t = lf.linspace(0, 1, 300_001, { dtype: 'float32' });
      const [one, third] = [t.mul(0).add(1), lf.arange(t.size).mod(3).eq(0).astype('float32')];
      const [weak, dependent] = [
        [one, t.add(100)],
        [one, third, one.sub(third)],
      ].map((columns) => lf.stack(columns, 1));
      for (const libraries of librarySettingsOf(backendSuite)) {
        await withLibraries(libraries, async () => {
          const ranks = [weak, dependent].flatMap((a) => [rankOf(a), rankOf(a.T), lstsq(a, t).rank]);
          await expect(lf.stack(ranks), vector('int32', [2, 2, 2, 2, 2, 2]));
          // The columns' Gram matrix has the eigenvalues 0 and 1 ± 1 / √3, times the rows.
          const values = [1, -1].map((sign) => Math.sqrt(t.size * (1 + sign / Math.sqrt(3))));
          await expect(lf.linalg.svdvals(dependent), vector('float32', [...values, 0]), { ulps: 64, scale: 512 });
        });
      }
    },
    'scatter',
  );

  test(
    'leading axes broadcast, and empty problems have empty or zero answers',
    async () => {
      const one = lstsq(matrix([[1], [1]]), [
        [
          [1, 2],
          [3, 6],
        ],
        [
          [0, 1],
          [0, 3],
        ],
        [
          [5, 5],
          [5, 5],
        ],
      ]);
      const many = lstsq(
        matrix([
          [[1], [1]],
          [[2], [0]],
        ]),
        [1, 3],
      );
      const none = lstsq(lf.zeros([2, 0]), [3, 4]);
      const table = (shape: number[], values: number[]) => tabulate(widest, shape, (i) => values[i]);
      await expectAll([
        { name: 'x', actual: one.x, expected: table([3, 1, 2], [2, 4, 0, 2, 5, 5]), tolerance: near },
        { name: 'residuals', actual: one.residuals, expected: table([3, 2], [2, 8, 0, 2, 0, 0]), tolerance: near },
        { name: 'rank', actual: one.rank, expected: vector('int32', [1, 1, 1]) },
        { name: 'many', actual: many.x, expected: table([2, 1], [2, 0.5]), tolerance: near },
        { name: 'no columns', actual: none.residuals, expected: scalar('float32', 25) },
        { name: 'no rows', actual: lstsq(lf.zeros([0, 2]), lf.zeros([0])).x, expected: vector('float32', [0, 0]) },
      ]);
      assert.equal(lstsq([[1], [1]], lf.zeros([2, 0])).x.shape, [1, 0]);
      assert.equal(pinv(lf.zeros([4, 0, 3])).shape, [4, 3, 0]);
    },
    'scatter',
  );

  test(
    'bad operands are named',
    async () => {
      await assertRaises(() => lstsq([[1], [NaN]], [1, 2]).x, lf.LinAlgError, /^lstsq: the matrix is not finite/);
      await assertRaises(
        () => lstsq([[1], [2]], [1, Infinity]).x,
        lf.LinAlgError,
        /^lstsq: the right side is not finite/,
      );
      await assertRaises(() => lstsq([[1], [2]], [1, 2, 3]).x, lf.ShapeError, /2 rows against 3/);
      await assertRaises(() => lstsq([[1]], 1).x, lf.ShapeError, /not a number/);
      await assertRaises(() => pinv([[1]], { rcond: -1 }), lf.LinfuseError, /^pinv: rcond is a number from 0 up/);
    },
    'scatter',
  );

  if (!nist || backend === 'webgl' || backend === 'webgpu') return;
  test("NIST's certified coefficients are met within a digit of a Householder QR", async () => {
    for (const [name, digits] of Object.entries(numpyDigits)) {
      const { design, y, certified } = readRegression(join(nist, `${name}.dat`));
      const { x, rank } = lstsq(matrix(design), y);
      await lf.toHost(x, rank);
      assert.is(rank.item(), certified.length);
      const error = Math.max(...certified.map((value, i) => Math.abs((x.get(i) as number) / value - 1)));
      assert.ok(error <= 10 ** (1 - digits), `${name}: ${error}`);
    }
  });
});
