import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { costOf, holds, sample, total } from './support.ts';

const sources = (x: lf.Tensor): string[] => lf.explain(x).kernels.map(({ source }) => source);
const stored = (x: lf.Tensor): string[] => lf.explain(x).kernels.flatMap(({ outputs }) => outputs);

onEachBackend('rewrites', ({ test }) => {
  test('a subexpression written twice is computed once', async () => {
    const [x, X] = sample(1, 50);
    const shared = X.abs().mul(3);
    const twice = X.abs().mul(3).maximum(X.abs().mul(3).neg());
    assert.equal(sources(twice), sources(shared.maximum(shared.neg())));
    await holds(twice, (i) => 3 * Math.abs(x[i]));
    await holds(X.abs().mul(3).maximum(X.abs().mul(-5).neg()), (i) => 5 * Math.abs(x[i]));
  });

  test('constants fold, and launch nothing', async () => {
    const folded = lf.full([100], 3).mul(2).add(10).sqrt();
    assert.is((await costOf(() => holds(folded, () => 4))).launches, 0);
    const [, X] = sample(1, 100);
    assert.equal(sources(X.add(folded)), sources(X.add(lf.full([100], 4))));
  });

  test('x * 0 keeps NaN', () => holds(lf.tensor([1, NaN, Infinity]).mul(0), (i) => [0, NaN, NaN][i]));

  test('a chain of products is taken in its cheapest order', async () => {
    const [[a, A], [b, B], [v, V]] = [sample(1, 30, 30), sample(2, 30, 30), sample(3, 30)];
    const y = A.matmul(B).matmul(V);
    assert.equal(sources(y), sources(A.matmul(B.matmul(V))));
    assert.not(stored(y).includes('float32 [30, 30]'));
    assert.equal(sources(V.matmul(A.matmul(B))), sources(V.matmul(A).matmul(B)));
    await holds(y, (i) => total(30, (j) => a[30 * i + j] * total(30, (k) => b[30 * j + k] * v[k])));
  });

  test('the trace and the diagonal of a product need no product', async () => {
    const [[a, A], [b, B]] = [sample(1, 40, 20), sample(2, 20, 40)];
    const [trace, diagonal] = [A.matmul(B).trace(), A.matmul(B).diagonal()];
    for (const y of [trace, diagonal]) {
      const { kernels } = lf.explain(y);
      assert.is(kernels.length, 1);
      assert.is.not(kernels[0].template, 'matmul');
    }
    const entry = (i: number): number => total(20, (k) => a[20 * i + k] * b[40 * k + i]);
    await holds(trace, () => total(40, entry));
    await holds(diagonal, entry);
  });
});
