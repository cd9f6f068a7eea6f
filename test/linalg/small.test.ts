// Matrices of up to 8 rows, which are solved and factored in registers.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import type { FloatType } from '../../src/core/dtype.ts';
import { costOf, range } from '../scheduler/support.ts';
import { onEachBackend } from '../support/each-backend.ts';
import * as lf from '../support/float32.ts';
import { withoutRegisters } from '../support/registers.ts';
import {
  type Matrix,
  assertRaises,
  assertResidual,
  definite,
  flipped,
  identity,
  norm,
  random,
  read,
  tabulated,
  times,
} from './elimination-cases.ts';

const { cholesky, det, eigh, inv, slogdet, solve } = lf.linalg;

/** By Laplace's expansion. */
function determinant([first, ...rest]: Matrix): number {
  if (rest.length === 0) return first[0];
  return first.reduce(
    (sum, value, j) => sum + (-1) ** j * value * determinant(rest.map((row) => row.toSpliced(j, 1))),
    0,
  );
}

async function checkBatch(n: number, count: number, dtype: FloatType): Promise<void> {
  const drawn = lf.tensor(
    range(count).map((entry) => random(n, n, 100 * n + entry)),
    { dtype },
  );
  const [general] = await read(drawn);
  const positive = lf.tensor(general.map(definite), { dtype });
  const { values, vectors } = eigh(positive);
  const [given, inverses, factors, bases, spectra, [sizes]] = await read(
    positive,
    inv(drawn),
    cholesky(positive),
    vectors,
    values.expandDims(1),
    det(drawn).reshape([1, 1, count]),
  );
  general.forEach((a, i) => {
    assertResidual('inv', times(a, inverses[i]), identity(n), norm(a) * norm(inverses[i]), dtype);
    assertResidual('cholesky', times(factors[i], flipped(factors[i])), given[i], norm(given[i]), dtype);
    const scaled = bases[i].map((row) => row.map((value, j) => value * spectra[i][0][j]));
    assertResidual('eigh', times(scaled, flipped(bases[i])), given[i], norm(given[i]), dtype);
    assertResidual('its vectors', times(flipped(bases[i]), bases[i]), identity(n), 1, dtype);
    assert.equal(
      spectra[i][0],
      spectra[i][0].toSorted((x, y) => x - y),
    );
    assertResidual('det', [[sizes[0][i]]], [[determinant(a)]], norm(a) ** n, dtype);
  });
}

onEachBackend('small matrices', ({ backend, software, test }) => {
  test(
    'each matrix of a batch gets its own pivots, factors and rotations',
    async () => {
      for (const n of software ? [3] : [1, 2, 3, 4, 5, 8]) await checkBatch(n, 7, 'float32');
      if (backend === 'cpu') for (const n of [2, 3, 6]) await checkBatch(n, n === 2 ? 1 : 5, 'float64');
    },
    'scatter',
  );

  test(
    'an error names the first bad matrix of a long batch',
    async () => {
      const entry = lf.arange(40_000, { dtype: 'int32' }).reshape([200, 200, 1, 1]);
      const bad = entry.eq(33_001).or(entry.eq(33_002)).or(entry.eq(39_999));
      const a = lf.where(
        bad,
        lf.tensor([
          [1, 1],
          [1, 1 + 2 ** -23],
        ]),
        lf.eye(2),
      );
      await assertRaises(
        () => inv(a),
        'LinAlgError',
        /^inv: the matrix at batch entry \[165, 1\] is singular to working precision: .* about 1e[78];/,
      );
    },
    'scatter',
  );
});

const test = suite('small matrices on the CPU');
test.before(async () => void (await lf.useDevice('cpu')));
test.after(async () => void (await lf.useDevice('auto')));

test('a batch of systems is one kernel with the work around it, for any count', async () => {
  const run = (count: number): lf.Tensor => {
    const [a, b] = [lf.random.uniform([count, 3, 3], { seed: 1 }), lf.random.uniform([count, 3, 1], { seed: 2 })];
    lf.evaluate(a, b);
    return solve(a.add(lf.eye(3).mul(4)), b, { check: false })
      .square()
      .sum([1, 2]);
  };
  assert.equal(
    lf.explain(run(1000)).kernels.map(({ template }) => template),
    ['registers'],
  );
  lf.evaluate(run(1000));
  const other = run(1234);
  assert.is((await costOf(() => lf.evaluate(other))).compiles, 0);
});

test('a matrix gives the same bits alone, and beside others that need scaling, an estimate or more sweeps', () => {
  const a = random(3, 3, 5);
  const others = [
    tabulated(3, 3, (i, j) => a[j][i] * 1e30 ** (i - 1)),
    tabulated(3, 3, (i, j) => 1 + Number(i === j) * 1e-5),
    identity(3),
  ];
  for (const f of [inv, det, (x: lf.Tensor) => slogdet(x).logAbsDet, (x: lf.Tensor) => eigh(x).vectors] as ((
    x: lf.Tensor,
  ) => lf.Tensor)[]) {
    const together = f(lf.tensor([a, ...others]));
    [a, ...others].forEach((matrix, i) => assert.equal(together.slice(i).data(), f(lf.tensor(matrix)).data()));
  }
});

test('nearly singular matrices get the verdicts that the kernels for large ones give', async () => {
  const verdicts = (): string[] =>
    range(120).map((seed) => {
      const n = 2 + (seed % 3);
      const product = times(random(n, n - 1, seed + 1), random(n - 1, n, seed + 500));
      const gap = [0, 1e-9][seed % 2];
      const noise = random(n, n, seed + 900);
      const a = tabulated(n, n, (i, j) => (product[i][j] + gap * noise[i][j]) * 1e40 ** (i - j / 2));
      try {
        return inv(lf.tensor(a, { dtype: 'float64' })).dtype;
      } catch (error) {
        return (error as Error).name;
      }
    });
  const found = verdicts();
  assert.equal(
    found,
    range(120).map((seed) => (seed % 2 ? 'float64' : 'LinAlgError')),
  );
  assert.equal(found, await withoutRegisters(verdicts));
});

test.run();
