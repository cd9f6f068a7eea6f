// What one kernel holds.
import * as assert from 'uvu/assert';
import { postOrder } from '../../src/expr/walk.ts';
import * as lf from '../support/float32.ts';
import { prepareEvaluation } from '../../src/runtime/evaluate.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { atMost, costOf, holds, range, sample, total } from './support.ts';

onEachBackend('one kernel', ({ test, backend }) => {
  /** Evaluates the tensors, which must take one kernel with just the launches that `explain` foretold. */
  async function fused(...tensors: lf.Tensor[]): Promise<lf.PlannedKernel> {
    const plan = lf.explain(tensors);
    assert.is(plan.kernels.length, 1, String(plan));
    const [kernel] = plan.kernels;
    assert.equal([kernel.backend, kernel.reason], [backend, undefined]);
    assert.is((await costOf(() => lf.evaluate(tensors))).launches, kernel.launches);
    return kernel;
  }

  test('a * b + c', async () => {
    const [[a, A], [b, B], [c, C]] = [1, 2, 3].map((seed) => sample(seed, 1001));
    const y = A.mul(B).add(C);
    assert.is((await fused(y)).launches, 1);
    await holds(y, (i) => a[i] * b[i] + c[i]);
  });

  test('Black-Scholes', async () => {
    // Hull's example: spot 42, strike 40, half a year, rate 0.1, volatility 0.2.
    const [S, K, T] = [42, 40, 0.5].map((value) => lf.tensor(new Float32Array(101).fill(value)));
    const normal = (x: lf.Tensor): lf.Tensor => x.mul(Math.SQRT1_2).erf().add(1).mul(0.5);
    const spread = T.sqrt().mul(0.2);
    const d1 = S.div(K).log().add(T.mul(0.12)).div(spread);
    const discounted = K.mul(T.mul(-0.1).exp());
    const call = S.mul(normal(d1)).sub(discounted.mul(normal(d1.sub(spread))));
    const put = call.sub(S).add(discounted);
    assert.is((await fused(call, put)).launches, 1);
    await holds(call, () => 4.76, 0.005);
    await holds(put, () => 0.81, 0.005);
  });

  test('a distance', async () => {
    const [[a, A], [b, B]] = [1, 2].map((seed) => sample(seed, 5003));
    const distance = A.sub(B).square().sum().sqrt();
    await fused(distance);
    await holds(distance, () => Math.sqrt(total(5003, (i) => (a[i] - b[i]) ** 2)), 1e-4);
  });

  test('softmax and standardising of rows', async () => {
    const [x, X] = sample(1, 9, 50);
    const overRow = (i: number, term: (value: number) => number): number => total(50, (j) => term(x[i - (i % 50) + j]));
    const softmax = X.softmax();
    await fused(softmax);
    await holds(softmax, (i) => Math.exp(x[i]) / overRow(i, Math.exp), 1e-6);

    const standard = X.sub(X.mean(1, { keepDims: true })).div(X.std(1, { keepDims: true }));
    await fused(standard);
    const mean = (i: number): number => overRow(i, (value) => value / 50);
    await holds(
      standard,
      (i) => (x[i] - mean(i)) / Math.sqrt(overRow(i, (value) => (value - mean(i)) ** 2 / 50)),
      1e-5,
    );
  });

  // A GPU takes so many rows in strips, of which the last steps back, and rows of even length in vectors.
  for (const width of [33, 36]) {
    test(`a 5-point stencil over slices of rows of ${width}`, async () => {
      const [u, U] = sample(1, 69, width);
      const around = [':-2, 1:-1', '2:, 1:-1', '1:-1, :-2', '1:-1, 2:'].map((index) => U.slice(index));
      const laplacian = (): lf.Tensor => around.reduce((sum, part) => sum.add(part)).sub(U.slice('1:-1, 1:-1').mul(4));
      const expected = (at: number): number => u[at - width] + u[at + width] + u[at - 1] + u[at + 1] - 4 * u[at];
      const [y, padded] = [laplacian(), laplacian().pad(1)];
      assert.is((await fused(y)).launches, 1);
      await holds(y, (i) => expected((Math.floor(i / (width - 2)) + 1) * width + (i % (width - 2)) + 1));
      const inside = (i: number): boolean => i > width && i < 68 * width && i % width > 0 && i % width < width - 1;
      await holds(padded, (i) => (inside(i) ? expected(i) : 0));
    });
  }

  test('the nearest centres, with no array of all the differences', async () => {
    const [[p, P], [c, C]] = [sample(1, 300, 16), sample(2, 10, 16)];
    const nearest = P.expandDims(1).sub(C).square().sum(2).argmin(1);
    const [{ scratch, writes }] = prepareEvaluation(postOrder([nearest.node]), [nearest.node], false).plan.steps;
    for (const { size } of [...scratch, ...writes]) atMost(size, 300 * 10, 'elements in one array');
    await fused(nearest);
    await holds(nearest, (i) => {
      const distances = range(10).map((k) => total(16, (j) => (p[16 * i + j] - c[16 * k + j]) ** 2));
      return distances.indexOf(Math.min(...distances));
    });
  });

  test('a dense layer is a tiled product with its bias and activation', async () => {
    const [[x, X], [w, W], [b, B]] = [sample(1, 40, 24), sample(2, 24, 36), sample(3, 36)];
    const y = X.matmul(W).add(B).relu();
    assert.is((await fused(y)).template, 'matmul');
    await holds(y, (i) =>
      Math.max(0, b[i % 36] + total(24, (k) => x[Math.floor(i / 36) * 24 + k] * w[k * 36 + (i % 36)])),
    );
  });

  test('a product takes in the work before it, and transposed and sliced operands', async () => {
    const [[a, A], [b, B]] = [sample(1, 24, 40), sample(2, 48, 38)];
    const y = A.T.mul(2).add(1).matmul(B.slice('::2, 2:'));
    assert.is((await fused(y)).template, 'matmul');
    await holds(y, (i) => total(24, (k) => (2 * a[k * 40 + Math.floor(i / 36)] + 1) * b[2 * k * 38 + 2 + (i % 36)]));
  });

  test('two statements of one shape', async () => {
    const [[a, A], [b, B]] = [1, 2].map((seed) => sample(seed, 77));
    const [sum, product] = [A.add(B), A.mul(B)];
    assert.is((await fused(sum, product)).launches, 1);
    await holds(sum, (i) => a[i] + b[i]);
    await holds(product, (i) => a[i] * b[i]);
  });

  test('sibling reductions', async () => {
    const [x, X] = sample(1, 12, 70);
    const [sums, squares, greatest] = [X.sum(1), X.square().sum(1), X.max(1)];
    assert.is((await fused(sums, squares, greatest)).launches, 1);
    await holds(sums, (i) => total(70, (j) => x[70 * i + j]));
    await holds(squares, (i) => total(70, (j) => x[70 * i + j] ** 2));
    await holds(greatest, (i) => Math.max(...x.slice(70 * i, 70 * i + 70)));
  });

  test('generators need no memory of their own', async () => {
    const y = lf
      .eye(6)
      .mul(10)
      .add(lf.arange(6))
      .add(lf.random.uniform([6, 6], { seed: 1 }).floor());
    assert.is((await costOf(() => fused(y))).bytesUploaded, 0);
    await holds(y, (i) => (i % 7 === 0 ? 10 : 0) + (i % 6));
  });

  test('a gather, a concat and a pad', async () => {
    const [[a, A], [b, B]] = [sample(1, 20), sample(2, 5)];
    const picks = [19, 0, 7, 7];
    const y = lf
      .concat([A.mul(2).take(picks), B.neg()])
      .pad([[2, 1]], { value: 9 })
      .add(1);
    assert.is((await fused(y)).launches, 1);
    const expected = [9, 9, ...picks.map((i) => 2 * a[i]), ...b.map((value) => -value), 9];
    await holds(y, (i) => expected[i] + 1);
  });

  test('explain runs, compiles and moves nothing, and leaves the expression as it was', async () => {
    const [x, X] = sample(1, 31, 17);
    const doubled = X.mul(2);
    const cost = await costOf(() => range(3).map(() => String(lf.explain(doubled.tanh().sum(0)))));
    atMost(cost.plans, 1, 'plans');
    assert.equal({ ...cost, plans: 0 }, await costOf(() => undefined));
    assert.equal(lf.explain(doubled.add(1)).kernels[0].outputs, ['float32 [31, 17]']);
    assert.equal(lf.explain(X).kernels, []);
    await holds(doubled, (i) => 2 * x[i]);
  });
});
