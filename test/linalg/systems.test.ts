// What does not depend on the device: arguments, broadcasting, messages and laziness.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import {
  assertNear,
  assertRaises,
  assertResidual,
  identity,
  norm,
  random,
  tabulated,
  times,
} from './elimination-cases.ts';

const { cholesky, det, expm, inv, lu, matrixPower, nmf, slogdet, solve, solveTriangular } = lf.linalg;
const float64 = (data: lf.TensorLike): lf.Tensor => lf.tensor(data, { dtype: 'float64' });

const test = suite('square systems');
test.before(async () => void (await lf.useDevice('cpu')));
test.after(async () => void (await lf.useDevice('auto')));

test('integers become floats, and plain numbers take the type beside them', async () => {
  assert.is(inv(lf.eye(2, { dtype: 'int32' })).dtype, 'float64');
  assert.is(solve(lf.eye(2), float64([1, 2])).dtype, 'float64');
  await assertNear(solve([[0.1]], float64([0.3])), [0.3 / 0.1], 0);
});

test('leading axes broadcast', async () => {
  const a = [
    [
      [2, 0],
      [0, 4],
    ],
    [
      [0, 1],
      [2, 0],
    ],
  ];
  await assertNear(
    solve(a, [2, 4]),
    [
      [1, 1],
      [2, 2],
    ],
    0,
  );
  await assertNear(
    solve(a[1], [
      [
        [1, 2],
        [4, 8],
      ],
      [
        [3, 5],
        [6, 2],
      ],
    ]),
    [
      [
        [2, 4],
        [1, 2],
      ],
      [
        [3, 1],
        [3, 5],
      ],
    ],
    0,
  );
  const crossed = solve(lf.tensor(a).expandDims(1), [
    [[2], [4]],
    [[4], [8]],
    [[6], [4]],
  ]);
  await assertNear(
    crossed.squeeze(3),
    [
      [
        [1, 1],
        [2, 2],
        [3, 1],
      ],
      [
        [2, 2],
        [4, 4],
        [2, 6],
      ],
    ],
    0,
  );
});

test('a result is a tensor of its own', async () => {
  const x = solve(lf.eye(2), [1, 2]);
  await assertNear(x.addAssign(1), [2, 3], 0);
  await assertNear(inv(lf.eye(1)).mulAssign(2), [[2]], 0);
  const a = lf.tensor([[3]]);
  matrixPower(a, 1).assign(0);
  await assertNear(a, [[3]], 0);
});

test('an inverse has a small residual', () => {
  const a = random(40, 40, 1);
  const inverse = inv(float64(a)).toArray<number[][]>();
  assertResidual('inv', times(a, inverse), identity(40), norm(a) * norm(inverse), 'float64');
});

test('of equal pivots the first is taken, as in LAPACK', async () => {
  await assertNear(
    lu([
      [1, 0, 0],
      [-2, 0, 1],
      [2, 1, 0],
    ]).p,
    [
      [0, 0, 1],
      [1, 0, 0],
      [0, 1, 0],
    ],
    0,
  );
});

test('determinants have the sign of the swaps, and no limit on the way', async () => {
  // Reversing 70 rows takes 35 swaps.
  const reversed = tabulated(70, 70, (i, j) => (i + j === 69 ? (i < 35 ? 2 ** -100 : 2 ** 100) : 0));
  await assertNear(det(reversed), -1, 0);
  const { sign, logAbsDet } = slogdet([lf.eye(70).mul(-1e3).toArray(), reversed, tabulated(70, 70, () => 1)]);
  await assertNear(sign, [1, -1, 0], 0);
  await assertNear(logAbsDet, [210 * Math.LN10, 0, -Infinity], 1e-6);
  await assertNear(
    det(
      float64([
        [1e300, 1e300],
        [1e-300, 3e-300],
      ]),
    ),
    2,
    1e-15,
  );
  const points = [1, 2, 3, 5, 8];
  const vandermonde = points.flatMap((x, i) => points.slice(0, i).map((y) => x - y)).reduce((a, b) => a * b);
  await assertNear(det(float64(tabulated(5, 5, (i, j) => points[i] ** j))), vandermonde, 1e-12);
});

test('a wrong shape or option is named', async () => {
  const wide = lf.zeros([2, 3]);
  for (const square of [
    inv,
    det,
    cholesky,
    expm,
    (a: lf.Tensor) => matrixPower(a, 2),
    (a: lf.Tensor) => solve(a, [1, 2]),
  ]) {
    await assertRaises(() => square(wide), 'ShapeError', /\[2, 3\] is not square/);
    await assertRaises(() => square(lf.zeros([3])), 'ShapeError', /takes a matrix/);
  }
  await assertRaises(() => solve(lf.eye(2), [1, 2, 3]), 'ShapeError', /^solve: \[2, 2\] and \[3\] do not fit/);
  await assertRaises(() => solve(lf.eye(2), 1), 'ShapeError', /not a number/);
  await assertRaises(() => solve(lf.zeros([5, 2, 2]), lf.zeros([5, 2])), 'ShapeError', /expandDims/);
  await assertRaises(() => solve(lf.zeros([5, 2, 2]), lf.zeros([4, 2, 1])), 'ShapeError', /do not broadcast/);
  await assertRaises(() => inv(lf.eye(2), { chek: false } as never), 'LinfuseError', /no option "chek"/);
  await assertRaises(() => solveTriangular(lf.eye(2), [1, 2], { lower: 1 } as never), 'LinfuseError', /true or false/);
  await assertRaises(() => matrixPower(lf.eye(2), 0.5), 'ShapeError', /whole number/);
  await assertRaises(() => nmf(lf.eye(2), 0).w, 'ShapeError', /rank/);
  await assertRaises(() => nmf(lf.eye(2), 1, { tolerance: -1 }).w, 'LinfuseError', /tolerance/);
});

test('bad values raise at the call, with their batch entry', () => {
  for (const bad of [NaN, Infinity, -Infinity]) {
    const stack = lf.eye(2).broadcastTo([2, 3, 2, 2]).clone();
    stack.at(1, 2, 1, 1).assign(bad);
    const withSide = [solve, solveTriangular].map((one) => (a: lf.Tensor) => one(a, [1, 1]));
    for (const one of [inv, det, slogdet, cholesky, lu, expm, (a: lf.Tensor) => nmf(a, 1), ...withSide]) {
      assert.throws(() => one(stack), /the matrix at batch entry \[1, 2\] is not finite/);
    }
    assert.throws(() => solve(lf.eye(2), stack), /^solve: the right side at batch entry \[1, 2\] is not finite/);
  }
  assert.throws(
    () =>
      solveTriangular(
        [
          [1, 1],
          [1, 0],
        ],
        [1, 1],
      ),
    /singular: pivot 1, on its diagonal/,
  );
  assert.throws(
    () =>
      cholesky([
        [1, 2],
        [2, 4],
      ]),
    /^cholesky: the matrix is not positive definite: pivot 1 /,
  );
  assert.throws(() => matrixPower([[0]], -1), /^matrixPower: the matrix is singular/);
  assert.throws(() => nmf([[1, -1]], 1), /negative element/);
});

test('without the check nothing runs, and a failure is NaN', async () => {
  const pair = lf.tensor([[[4]], [[0]], [[Infinity]]]);
  const before = lf.stats().launches;
  const results = [
    solve(pair, [2], { check: false }),
    solveTriangular(pair, [2], { check: false }),
    cholesky(pair, { check: false }).div(4),
  ];
  assert.is(lf.stats().launches, before);
  for (const result of results) await assertNear(result.flatten(), [0.5, NaN, NaN], 0);
});

test('under jit the error comes from the call that has the bad matrix', async () => {
  const step = lf.jit((a: lf.Tensor, b: lf.Tensor) => solve(a, b).add(1));
  const b = lf.tensor([2, 4]);
  await assertNear(step(lf.eye(2).mul(2), b), [2, 3], 0);
  await assertRaises(() => step(lf.ones([2, 2]), b), 'LinAlgError', /singular: pivot 1/);
  await assertNear(step(lf.eye(2), b), [3, 5], 0);
});

test('a new matrix of a known size compiles nothing', () => {
  solve(random(50, 50, 1), random(50, 2, 2));
  const before = lf.stats().compiles;
  solve(random(50, 50, 3), random(50, 2, 4));
  assert.is(lf.stats().compiles, before);
});

test.run();
