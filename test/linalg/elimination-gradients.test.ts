// Derivatives of the solves and factorisations, against central differences.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { definite, random } from './elimination-cases.ts';

const { cholesky, det, expm, inv, lu, matrixPower, slogdet, solve, solveTriangular } = lf.linalg;
const float64 = (data: lf.TensorLike): lf.Tensor => lf.tensor(data, { dtype: 'float64' });
type Unary = (x: lf.Tensor) => lf.Tensor;

/** A number that depends on each element of the result differently. */
const weighed =
  (f: Unary): Unary =>
  (x) => {
    const y = f(x).flatten();
    return y.mul(lf.arange(1, y.size + 1, { dtype: 'float64' }).sin()).sum();
  };

function assertGradient(name: string, f: Unary, x: lf.Tensor): void {
  const [loss, step] = [weighed(f), 1e-6];
  const at = (i: number, by: number): number =>
    loss(
      lf.tensor(
        x.data().map((value, j) => value + (i === j ? by : 0)),
        { shape: x.shape },
      ),
    ).item() as number;
  const found = lf.grad(loss)(x);
  assert.equal(found.shape, x.shape);
  found.data().forEach((slope, i) => {
    const expected = (at(i, step) - at(i, -step)) / (2 * step);
    assert.ok(Math.abs(slope - expected) <= 1e-6 * (1 + Math.abs(expected)), `${name} ${i}: ${slope} for ${expected}`);
  });
}

const test = suite('derivatives of eliminations');
test.before(async () => void (await lf.useDevice('cpu')));
test.after(async () => void (await lf.useDevice('auto')));

const pair = (): lf.Tensor => float64([random(3, 3, 1), random(3, 3, 2)]).add(lf.eye(3).flip(0).mul(2));

test('solves, by the matrix and by the right side', () => {
  const [a, b] = [pair(), float64(random(3, 2, 3))];
  assertGradient('solve by a', (x) => solve(x, b), a);
  assertGradient('solve by b', (x) => solve(a, x), b);
  assertGradient('one matrix', (x) => solve(x, a), a.slice(0));
  assertGradient('inv', (x) => inv(x, { check: false }), a);
  for (const options of [{}, { lower: true, transpose: true }, { lower: true, unitDiagonal: true }]) {
    assertGradient('triangle by a', (x) => solveTriangular(x, b, options), a.add(lf.eye(3).mul(2)));
    assertGradient('triangle by b', (x) => solveTriangular(a, x, options), b);
  }
});

test('factors', () => {
  assertGradient('cholesky', (x) => cholesky(x), float64(definite(random(3, 3, 4))));
  const both: Unary = (x) => {
    const { l, u } = lu(x);
    return lf.concat([l.flatten(), u.flatten()]);
  };
  for (const [rows, columns] of [
    [3, 3],
    [4, 2],
    [2, 4],
  ])
    assertGradient('lu', both, float64(random(rows, columns, 5)));
});

test('determinants, also of singular matrices', () => {
  assertGradient('det', (x) => det(x), pair());
  assertGradient('slogdet', (x) => slogdet(x).logAbsDet.mul(slogdet(x).sign), pair());
  for (const singular of [
    [
      [1, 2],
      [2, 4],
    ],
    [
      [0, 1],
      [0, 0],
    ],
    [
      [0, 0],
      [0, 0],
    ],
  ])
    assertGradient('singular', (x) => det(x), float64(singular));
});

test('powers and the exponential', () => {
  assertGradient('matrixPower', (x) => matrixPower(x, -3), pair());
  assertGradient('expm', (x) => expm(x.mul(4)).div(1e3), pair());
  assertGradient('expm at 0', (x) => expm(x), lf.zeros([2, 2], { dtype: 'float64' }));
});

test('second derivatives', () => {
  const a = float64(definite(random(3, 3, 6)));
  for (const f of [(x) => solve(x, x.row(0).square()), (x) => cholesky(x), (x) => det(x)] satisfies Unary[]) {
    assertGradient('second', lf.grad(weighed(f)), a);
  }
});

test.run();
