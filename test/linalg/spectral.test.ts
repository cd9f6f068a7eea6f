import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackendAndPath } from '../support/each-backend.ts';
import { expect, expectAll, scalar, tabulate, vector } from '../support/expected.ts';
import { withLibraries } from '../support/libraries.ts';
import { seeded } from '../support/seeded.ts';
import { sharedData } from '../support/shared-data.ts';
import { assertClose, assertRaises, librarySettingsOf, matrixOf, unstacked } from './orthogonal-cases.ts';

const { cond, eigh, eigvalsh, lstsq, norm, pinv, qr, rank, svd, svdvals } = lf.linalg;
const viennacl = sharedData('viennacl');
const near = { ulps: 16 };
/** Its singular values are 3√5 and √5. */
const example = [
  [3, 0],
  [4, 5],
];

onEachBackendAndPath('singular values and eigenvalues', (backendSuite) => {
  const { test, backend, software, slowest } = backendSuite;

  test(
    'a small singular value is not lost by squaring',
    async () => {
      // The matrix is symmetric, so the values' sum is its trace and their product its determinant.
      const corner = Math.fround(1.0001);
      const greater = (1 + corner + Math.hypot(corner - 1, 2)) / 2;
      const expected = vector('float32', [greater, (corner - 1) / greater]);
      await expect(
        svdvals([
          [1, 1],
          [1, corner],
        ]),
        expected,
        { ulps: 4, scale: 1 },
      );
    },
    'scatter',
  );

  test(
    'a matrix that holds an infinity is refused',
    async () => {
      await assertRaises(
        () =>
          svdvals([
            [1, 1],
            [Infinity, 1],
          ]),
        lf.LinAlgError,
        /^svdvals: the matrix is not finite/,
      );
    },
    'scatter',
  );
  if (slowest) return;

  test(
    'they run under jit, where an error comes from the call',
    async () => {
      const spread = lf.jit((a: lf.Tensor) => svdvals(a).mul(2));
      await expect(spread(lf.tensor(example)), vector('float32', [6 * Math.sqrt(5), 2 * Math.sqrt(5)]), near);
      await assertRaises(
        () =>
          spread(
            lf.tensor([
              [NaN, 0],
              [0, 1],
            ]),
          ),
        lf.LinAlgError,
        /not finite/,
      );
      await expect(
        spread(
          lf.tensor([
            [0, 1],
            [2, 0],
          ]),
        ),
        vector('float32', [4, 2]),
        near,
      );
    },
    'scatter',
  );
  if (software) return;

  test(
    'each function names itself and the batch entry that is not finite',
    async () => {
      const bad = lf.tensor([
        [
          example,
          [
            [1, 0],
            [NaN, 1],
          ],
        ],
      ]);
      const calls = {
        qr: () => qr(bad).r,
        svd: () => svd(bad).u,
        eigh: () => eigh(bad).vectors,
        eigvalsh: () => eigvalsh(bad),
        pinv: () => pinv(bad),
        rank: () => rank(bad),
        cond: () => cond(bad),
        norm: () => norm(bad, [2, 3], { ord: 2 }),
      };
      for (const [name, run] of Object.entries(calls)) {
        await assertRaises(
          run,
          lf.LinAlgError,
          new RegExp(`^${name}: the matrix at batch entry \\[0, 1\\] is not finite`),
        );
      }
      await assertRaises(() => cond(bad, { ord: 1 }), lf.LinAlgError, /^cond: .* is not finite/);
      await assertRaises(() => eigh([[1, 2, 3]]).values, lf.ShapeError, /^eigh: \[1, 3\] is not square/);
      await assertRaises(() => svd([1, 2]).s, lf.ShapeError, /^svd: it takes a matrix/);
      await assertRaises(
        () => qr(example, { mode: 'r' } as never).r,
        lf.LinfuseError,
        /^qr: there is no option "mode"/,
      );
      await assertRaises(() => cond(example, { ord: 3 }), lf.LinfuseError, /^cond: ord 3 is no norm/);
      await assertRaises(() => cond(lf.zeros([0, 0])), lf.ShapeError, /^cond: .* is empty/);
      await assertRaises(() => rank(example, { tolerance: 1, rcond: 1 }), lf.LinfuseError, /not both/);
      await assertRaises(() => lf.norm(example, { ord: 2 }), lf.LinfuseError, /use linalg\.norm/);
    },
    'scatter',
  );

  test(
    'eigh reads one triangle',
    async () => {
      await expect(
        eigvalsh([
          [2, NaN],
          [1, 2],
        ]),
        vector('float32', [1, 3]),
        near,
      );
      await expect(
        eigvalsh(
          [
            [2, 3],
            [NaN, 2],
          ],
          { lower: false },
        ),
        vector('float32', [-1, 5]),
        near,
      );
    },
    'scatter',
  );

  test('empty matrices have empty factors, and full ones are identities', async () => {
    const shapesOf = (result: object): unknown => Object.values(result).map((tensor: lf.Tensor) => tensor.shape);
    assert.equal(shapesOf(qr(lf.zeros([3, 0]))), [
      [3, 0],
      [0, 0],
    ]);
    assert.equal(shapesOf(qr(lf.zeros([0, 3, 2]))), [
      [0, 3, 2],
      [0, 2, 2],
    ]);
    assert.equal(shapesOf(svd(lf.zeros([0, 3]))), [[0, 0], [0], [0, 3]]);
    assert.equal(shapesOf(eigh(lf.zeros([2, 0, 0]))), [
      [2, 0],
      [2, 0, 0],
    ]);
    await expect(
      svd(lf.zeros([0, 2]), { full: true }).vt,
      tabulate('float32', [2, 2], (i) => Number(i % 3 === 0)),
    );
    await expect(rank(lf.zeros([0, 3])), scalar('int32', 0));
    await expect(norm(lf.zeros([0, 3]), { ord: 2 }), scalar('float32', 0));
  });

  test(
    "qr has LAPACK's signs, with a library or without",
    async () => {
      await expect(qr(example).r.flatten(), vector('float32', [-5, -4, 0, 3]), near);
      const random = seeded(3);
      const a = lf.tensor(matrixOf(33, 33, () => random() - 0.5).values, { shape: [1, 33, 33], dtype: 'float32' });
      const factors: lf.Tensor[] = [];
      for (const libraries of librarySettingsOf(backendSuite))
        await withLibraries(libraries, () => factors.push(qr(a).r));
      const [[first, last]] = await unstacked(factors[0], factors.at(-1)!);
      assertClose('r', first, last, 'float32', 33);
    },
    'scatter',
  );

  test(
    'rank, cond and norm',
    async () => {
      const singular = [
        [1, 2],
        [2, 4],
      ];
      const scaled = (factor: number): lf.Tensor => lf.tensor(example).mul(factor);
      const numbers: [string, lf.Tensor, number][] = [
        ['cond', cond(example), 3],
        ['cond past the largest float', cond(scaled(6e37)), 3],
        ['cond -2', cond(example, { ord: -2 }), 1 / 3],
        ['cond 1', cond(example, { ord: 1 }), 21 / 5],
        ['cond fro', cond(example, { ord: 'fro' }), 10 / 3],
        ['cond nuc', cond(example, { ord: 'nuc' }), 16 / 3],
        ['cond of zeros', cond(lf.zeros([2, 2])), Infinity],
        ['cond 1 of a singular matrix', cond(singular, { ord: 1 }), Infinity],
        ['norm 2', norm(example, { ord: 2 }), 3 * Math.sqrt(5)],
        ['norm -2', norm(example, { ord: -2 }), Math.sqrt(5)],
        ['norm nuc', norm(scaled(1e30), { ord: 'nuc' }), 4e30 * Math.sqrt(5)],
        ['norm 1', norm(example, { ord: 1 }), 7],
        ['norm of a huge matrix', norm(scaled(1e30)), 1e30 * Math.sqrt(50)],
        ['norm of a tiny vector', norm([3e-30, 4e-30], { ord: 2 }), 5e-30],
      ];
      const axes = norm(lf.stack([scaled(1), scaled(2)], 1), [2, 0], { ord: -2, keepDims: true });
      await expectAll([
        ...numbers.map(([name, actual, value]) => ({
          name,
          actual,
          expected: scalar('float32', value),
          tolerance: near,
        })),
        {
          name: 'axes',
          actual: axes,
          expected: tabulate('float32', [1, 2, 1], (i) => (i + 1) * Math.sqrt(5)),
          tolerance: near,
        },
        {
          name: 'rank',
          actual: rank([
            example,
            singular,
            [
              [0, 0],
              [0, 0],
            ],
          ]),
          expected: vector('int32', [2, 1, 0]),
        },
        { name: 'rank past the largest float', actual: rank(scaled(6e37)), expected: scalar('int32', 2) },
        { name: 'tolerance', actual: rank(example, { tolerance: 3 }), expected: scalar('int32', 1) },
        { name: 'rcond', actual: rank(example, { rcond: 0.3 }), expected: scalar('int32', 2) },
        { name: 'a vector', actual: rank([0, 2]), expected: scalar('int32', 1) },
      ]);
    },
    'scatter',
  );

  test(
    'many tiny matrices take a few launches, and stay on the device',
    async () => {
      const a = lf.random.normal([20_000, 4, 4], { seed: 1 });
      lf.evaluate(a);
      const before = lf.stats().launches;
      const [{ q, r }, { u, s, vt }] = [qr(a), svd(a)];
      eigh(a);
      assert.ok(lf.stats().launches - before < 60);
      const errors = [q.matmul(r), u.mul(s.expandDims(1)).matmul(vt)].map((whole) => whole.sub(a).abs().max());
      await expect(lf.stack(errors), vector('float32', [0, 0]), { ulps: 30 * 4, scale: 2 });
    },
    'scatter',
  );

  if (viennacl) {
    test(
      "ViennaCL's examples",
      async () => {
        for (const file of ['eigen/symm1', 'eigen/symm2', 'svd/qr', 'svd/wiki']) {
          const numbers = readFileSync(join(viennacl, `${file}.example`), 'utf8')
            .trim()
            .split(/\s+/)
            .map(Number);
          const [n, symmetric] = [numbers[0], file.startsWith('eigen')];
          const a = lf.tensor(numbers.slice(symmetric ? 1 : 2, -n), { shape: [n, n] });
          const expected = vector('float32', numbers.slice(-n));
          await expect(symmetric ? eigh(a).values.flip() : svd(a).s, expected, { ulps: 4 * n, scale: numbers.at(-n) });
        }
      },
      'scatter',
    );
  }

  if (backend !== 'cpu') return;
  test('gradients agree with differences', () => {
    const random = (shape: readonly number[], seed: number): lf.Tensor =>
      lf.random.normal(shape, { seed, dtype: 'float64' });
    // Squares of vectors do not depend on their signs.
    const parts: Record<string, (a: lf.Tensor) => lf.Tensor[]> = {
      qr: (a) => Object.values(qr(a)),
      svd: (a) => Object.values(svd(a)).map((part: lf.Tensor) => part.square()),
      eigh: (a) => Object.values(eigh(a.slice(':3, :3'))).map((part: lf.Tensor) => part.square()),
      values: (a) => [eigvalsh(a.slice(':3, :3')), cond(a), norm(a)],
      pinv: (a) => [pinv(a)],
      lstsq: (a) => [lstsq(a, a.col(0).square()).x],
    };
    for (const shape of [
      [4, 3],
      [3, 4],
    ]) {
      const [a, direction] = [random(shape, 1), random(shape, 2)];
      for (const [name, partsOf] of Object.entries(parts)) {
        if (shape[0] === 3 && (name === 'eigh' || name === 'values')) continue;
        const loss = (x: lf.Tensor): lf.Tensor =>
          partsOf(x)
            .map((part) => part.sin().sum())
            .reduce((sum, term) => sum.add(term));
        const [ahead, behind] = [1e-6, -1e-6].map((step) => loss(a.add(direction.mul(step))).item() as number);
        const slope = lf.grad(loss)(a).mul(direction).sum().item() as number;
        assert.ok(Math.abs(slope - (ahead - behind) / 2e-6) < 1e-6, `${name} of ${shape}: ${slope}`);
      }
    }
    assert.equal(
      lf
        .grad((x: lf.Tensor) => norm(x))(lf.zeros([2]))
        .toArray(),
      [0, 0],
    );
  });
});
