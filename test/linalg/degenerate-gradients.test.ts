// Derivatives at singular matrices, repeated values and extreme scales: the right value, or an error.
import * as assert from 'uvu/assert';
import { onEachBackend } from '../support/each-backend.ts';
import * as lf from '../support/float32.ts';
import { suiteOnCpu } from '../tensor/on-cpu.ts';
import { checkDerivatives, drawn } from '../transforms/derivatives/differences.ts';
import { type Matrix, assertNear, assertRaises, identity, random, tabulated } from './elimination-cases.ts';

const { det, eig, eigh, eigvals, eigvalsh, expm, lstsq, lu, pinv, qr, slogdet, svd, svdvals } = lf.linalg;
type Unary = (x: lf.Tensor) => lf.Tensor;

const narrow = (data: lf.TensorLike): lf.Tensor => lf.tensor(data, { dtype: 'float32' });
const wide = (data: lf.TensorLike): lf.Tensor => lf.tensor(data, { dtype: 'float64' });
const counting = tabulated(3, 3, (i, j) => 3 * i + j + 1);
const symmetrised: Unary = (a) => a.add(a.T).mul(0.5);
const gradientOf = (f: Unary, a: lf.Tensor): lf.Tensor => lf.grad((x: lf.Tensor) => f(x).sum())(a);
const refuses = (f: Unary, a: lf.Tensor, message: RegExp): Promise<void> =>
  assertRaises(() => gradientOf(f, a), 'LinAlgError', message);

/** V f(w) Vᵀ. */
const spectral =
  (f: Unary, check: boolean = true): Unary =>
  (a) => {
    const { values, vectors } = eigh(symmetrised(a), { check });
    return vectors.mul(f(values)).matmul(vectors.T);
  };

/** A symmetric matrix with these eigenvalues, to rounding, and vectors that are not special. */
function withSpectrum(values: number[]): lf.Tensor {
  const { q } = qr(drawn([values.length, values.length], 7));
  return q.mul(values).matmul(q.T);
}

/** The coefficients of det(a + t e) as a polynomial in t, by expansion along the first row. */
function determinantPolynomial(a: Matrix, e: Matrix): number[] {
  if (a.length === 0) return [1];
  const sum = Array<number>(a.length + 1).fill(0);
  a[0].forEach((_, j) => {
    const [minor, slopes] = [a, e].map((matrix) => matrix.slice(1).map((row) => row.toSpliced(j, 1)));
    determinantPolynomial(minor, slopes).forEach((coefficient, power) => {
      sum[power] += (-1) ** j * a[0][j] * coefficient;
      sum[power + 1] += (-1) ** j * e[0][j] * coefficient;
    });
  });
  return sum;
}

onEachBackend('degenerate derivatives', ({ slowest, test }) => {
  test(
    'the second derivative of a determinant is right at a singular matrix',
    async () => {
      const shifted: Unary = (t) => det(narrow(counting).add(narrow(identity(3)).mul(t)));
      await assertNear(lf.grad(lf.grad(shifted))(narrow(0)), 30, 1e-5);
    },
    'scatter',
  );

  if (slowest) return;
  test(
    'a gradient through the vectors of a repeated value raises',
    () =>
      refuses(
        spectral((w) => w),
        narrow(identity(3)),
        /^the derivative of eigh: the matrix has a repeated value/,
      ),
    'scatter',
  );
});

const test = suiteOnCpu('degenerate derivatives');

test('det has three right derivatives at every rank, in both modes', () => {
  const whole = (seed: number): Matrix => random(4, 4, seed).map((row) => row.map((value) => Math.round(5 * value)));
  const direction = whole(1);
  const matrices = [
    whole(2),
    tabulated(4, 4, (i, j) => (i === 3 ? 2 * j * j : 4 * i + j + 1)),
    tabulated(4, 4, (i, j) => 4 * i + j + 1),
    tabulated(4, 4, (i, j) => (i + 1) * (j + 3)),
    tabulated(4, 4, (i, j) => (j > i ? i + 2 * j : 0)),
    whole(3).map((row) => row.with(1, 0)),
    tabulated(4, 4, () => 0),
  ];
  const forwards =
    (f: Unary): Unary =>
    (t) =>
      lf.jvp(f, [t], [wide(1)])[1];
  for (const differentiate of [(f: Unary): Unary => lf.grad(f), forwards]) {
    for (const a of matrices) {
      const coefficients = determinantPolynomial(a, direction);
      let f: Unary = (t) => det(wide(a).add(wide(direction).mul(t)));
      [1, 2, 6].forEach((factorial, i) => {
        f = differentiate(f);
        const [found, expected] = [f(wide(0)).item() as number, factorial * coefficients[i + 1]];
        assert.ok(Math.abs(found - expected) < 1e-9, `order ${i + 1} at ${a}: ${found} for ${expected}`);
      });
    }
  }
});

test('the cofactors fit where the determinant does not, and are exact beside zeros', async () => {
  const diagonals = [
    [1e-30, 2e-30],
    [1e30, 2e30],
    [1e30, 0],
    [1e-30, 1e30],
  ];
  const found = gradientOf(
    det,
    narrow(
      diagonals.map(([a, b]) => [
        [a, 0],
        [0, b],
      ]),
    ),
  );
  await assertNear(
    found,
    diagonals.map(([a, b]) => [
      [b, 0],
      [0, a],
    ]),
    1e-6,
  );
  const shift = tabulated(9, 9, (i, j) => Number(j === i + 1));
  await assertNear(
    gradientOf(det, narrow(shift)),
    tabulated(9, 9, (i, j) => Number(i === 8 && j === 0)),
    0,
  );
});

test('factors that a singular matrix leaves undetermined have no gradient', async () => {
  await refuses((a) => slogdet(a).logAbsDet, wide(counting), /^the derivative of slogdet: the matrix is singular/);
  await refuses((a) => qr(a).q, wide(counting), /^the derivative of qr: the matrix has dependent columns/);
  await refuses(
    (a) => lu(a).l,
    wide([
      [0.1, 0.3, 1],
      [0.7, 2.1, 5],
      [0.3, 0.9, 2],
    ]),
    /^the derivative of lu: .* pivot of 0/,
  );
  checkDerivatives('lu with a last pivot of 0', (a: lf.Tensor) => lu(a).u.add(lu(a).l), [
    wide([
      [4, 2],
      [2, 1],
    ]),
  ]);
});

test('a function of repeated values and their vectors raises, in both modes and at second order', async () => {
  const repeated = /has a repeated value/;
  const rebuilt: Unary = (a) => {
    const { u, s, vt } = svd(a);
    return u.mul(s).matmul(vt);
  };
  const complexRebuilt: Unary = (a) => {
    const { values, vectors } = eig(a);
    return vectors.mul(values).re;
  };
  for (const a of [wide(identity(3)), withSpectrum([1, 1, 3]), withSpectrum([0, 0, 3])]) {
    for (const f of [spectral((w) => w), rebuilt, complexRebuilt]) {
      await refuses(f, a, repeated);
      await assertRaises(() => lf.jvp(f, [a], [drawn([3, 3], 1)])[1], 'LinAlgError', repeated);
    }
    await assertRaises(() => lf.hessian((x: lf.Tensor) => eigvalsh(x).square().sum())(a), 'LinAlgError', repeated);
  }
  const fromTwoCalls: Unary = (a) => {
    const { vectors } = eigh(a);
    return vectors.mul(eigvalsh(a)).matmul(vectors.T);
  };
  await refuses(fromTwoCalls, wide(identity(3)), repeated);
  // Here every cotangent is 0, and the derivative is not.
  const aroundOne = lf.hessian((x: lf.Tensor) => eigvalsh(x).sub(1).square().sum());
  for (const values of [
    [1, 1, 3],
    [1 - 2 ** -52, 1 + 2 ** -52, 3],
  ])
    await assertRaises(() => aroundOne(lf.diag(wide(values))), 'LinAlgError', repeated);
  await refuses((a) => spectral((w) => w.log())(a).slice(0, 1), wide(identity(3)), repeated);
  await refuses(
    rebuilt,
    wide([
      [1, 0],
      [0, 0],
      [0, 0],
    ]),
    repeated,
  );
  await refuses((a) => eigh(a).vectors.col(0), withSpectrum([1, 1, 3]), repeated);
  const traced = lf.jit((a: lf.Tensor) => gradientOf(rebuilt, a));
  await assertNear(
    traced(withSpectrum([1, 2, 3])),
    tabulated(3, 3, () => 1),
    1e-13,
  );
  await assertRaises(() => traced(withSpectrum([1, 1, 3])), 'LinAlgError', repeated);
  assert.ok(
    gradientOf(
      spectral((w) => w, false),
      wide(identity(3)),
    )
      .data()
      .every(Number.isNaN),
  );
});

test('a function that repeated values do not disturb keeps its gradient', () => {
  const leading: Unary = (a) => {
    const { values, vectors } = eigh(symmetrised(a));
    return vectors.col(2).square().mul(values.slice(2).div(values.sum()));
  };
  const cases: [string, Unary, lf.Tensor][] = [
    ['the leading pair', leading, withSpectrum([0, 0, 3])],
    ['a sum of cubes', (a) => eigvalsh(symmetrised(a)).pow(3).sum(), withSpectrum([1, 1, 3])],
    ['the nuclear norm', (a) => svdvals(a).sum(), wide(identity(3))],
    ['the trace of a square', (a) => eigvals(a).square().re.sum(), withSpectrum([1, 1, 3])],
    ['a tie, which is shared', (a) => eigvalsh(symmetrised(a)).slice(1), wide(identity(2))],
  ];
  for (const [name, f, a] of cases) {
    const [weights, direction] = [drawn(f(a).shape, 2), drawn(a.shape, 3)];
    const loss: Unary = (x) => f(x).mul(weights).sum();
    const [ahead, behind] = [1e-5, -1e-5].map((step) => loss(a.add(direction.mul(step))).item() as number);
    const found = lf.grad(loss)(a).mul(direction).sum().item() as number;
    assert.ok(Math.abs(found - (ahead - behind) / 2e-5) < 1e-7, `${name}: ${found}`);
  }
});

test('the values of a defective matrix have no gradient', async () => {
  for (const a of [
    [
      [1, 1],
      [0, 1],
    ],
    [
      [0.3, 0.9],
      [-0.1, -0.3],
    ],
  ])
    await refuses((x) => eigvals(x).square().re, wide(a), /^the derivative of eigvals: the matrix is defective/);
});

test('distinct values have right first and second derivatives', () => {
  checkDerivatives(
    'eigh',
    spectral((w) => w.exp()),
    [drawn([3, 3], 1)],
  );
  checkDerivatives('svd', (a: lf.Tensor) => svd(a).u.square().mul(svd(a).s), [drawn([4, 2], 2)]);
  checkDerivatives('eig', (a: lf.Tensor) => eig(a).vectors.mul(eig(a).values).re, [drawn([3, 3], 3)]);
  checkDerivatives('qr', (a: lf.Tensor) => qr(a).q.matmul(qr(a).r.sin()), [drawn([3, 2], 4)]);
  checkDerivatives('lu', (a: lf.Tensor) => lu(a).l.matmul(lu(a).u.sin()), [drawn([3, 2], 5)]);
  checkDerivatives('expm', (a: lf.Tensor) => expm(a), [drawn([2, 2], 6)]);
});

test('the extra vectors of a full svd pass their gradient, unless it depends on their basis', async () => {
  const nullSpace = (a: lf.Tensor): lf.Tensor => svd(a, { full: true }).vt.slice({ start: a.shape[0] });
  checkDerivatives('a null vector', (a: lf.Tensor) => nullSpace(a).square(), [drawn([2, 3], 1)]);
  const projector: Unary = (basis) => basis.T.matmul(basis);
  checkDerivatives('a null space', (a: lf.Tensor) => projector(nullSpace(a)), [drawn([2, 4], 2)], 1);
  await refuses((a) => nullSpace(a).row(0), drawn([2, 4], 2), /any basis of their space/);
});

test('pinv and lstsq differentiate what rcond leaves', () => {
  const a = wide([
    [1, 0.2, 0],
    [0.1, 0.9, 0.1],
    [0, 0.1, 0.3],
    [0.1, 0, 0.1],
  ]);
  checkDerivatives('pinv', (x: lf.Tensor) => pinv(x, { rcond: 0.5 }), [a]);
  checkDerivatives('pinv at equal values', (x: lf.Tensor) => pinv(x, { rcond: 0.5 }), [lf.diag(wide([1, 1, 0.3]))]);
  checkDerivatives('lstsq', (x: lf.Tensor, b: lf.Tensor) => lstsq(x, b, { rcond: 0.5 }).x, [a.T, drawn([3], 1)]);
});

test('a gradient scales with its matrix, to the ends of the range', async () => {
  const [a, b] = [random(3, 2, 1), random(3, 1, 2)];
  // Each function is homogeneous of degree 1 in its arguments, so its gradient is the same at every scale.
  const functions: ((x: lf.Tensor, scale: number) => lf.Tensor)[] = [
    (x, scale) => pinv(x).mul(scale).mul(scale),
    (x, scale) => lstsq(x, lf.tensor(b, { dtype: x.dtype }).mul(scale)).x.mul(scale),
    (x, scale) => qr(x).q.mul(scale).matmul(qr(x).r.div(scale).square()),
    (x, scale) => lu(x).l.mul(scale).matmul(lu(x).u.div(scale).square()),
    (x) => svd(x).u.square().mul(svd(x).s),
  ];
  for (const [i, f] of functions.entries()) {
    const expected = gradientOf((x) => f(x, 1), wide(a)).toArray<Matrix>();
    for (const scale of i === 0 ? [1e-18, 1e18] : [1e-30, 1e30])
      await assertNear(
        gradientOf((x) => f(x, scale), narrow(a).mul(scale)),
        expected,
        1e-3,
      );
  }
  // A column's unit changes nothing but its own unknown.
  const units = [1e-6, 1e6];
  const fitted = (x: lf.Tensor, unit: number[]): lf.Tensor =>
    lstsq(x.mul(unit), lf.tensor(b, { dtype: x.dtype }))
      .x.mul(unit[0])
      .slice(0);
  const expected = gradientOf((x) => fitted(x, [1, 1]), wide(a)).toArray<Matrix>();
  await assertNear(
    gradientOf((x) => fitted(x, units), narrow(a)),
    expected,
    1e-3,
  );
});

test('expm has the right gradient at a stiff matrix', async () => {
  const slow = Math.exp(-1);
  const found = gradientOf(
    (a) => expm(a).slice(1, 1),
    wide([
      [-1e17, 0],
      [1e17, -1],
    ]),
  );
  await assertNear(found.slice(':', 1), [slow, slow], 1e-13);
});

test.run();
