import { test as plainTest } from 'uvu';
import * as assert from 'uvu/assert';
import { cpuDevice } from '../../src/backends/choice.ts';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { atMost, costOf, holds, range, sample, total, withMethod } from './support.ts';

onEachBackend('caches', ({ test }) => {
  test('a repeated expression plans and compiles nothing, whatever its data and scalars', async () => {
    const step = (seed: number, rate: number): Promise<void> => {
      const [[w, W], [g, G]] = [sample(seed, 90), sample(seed + 1, 90)];
      return holds(W.sub(G.mul(rate)), (i) => w[i] - rate * g[i]);
    };
    await step(1, 0.5);
    const cost = await costOf(() => Promise.all([0, 1, -1, 2, 0.25, 1024].map((rate, seed) => step(seed, rate))));
    assert.equal([cost.plans, cost.compiles, cost.launches], [0, 0, 6]);
  });

  test('a changing length picks among a few kernels', async () => {
    const cost = await costOf(async () => {
      for (const length of range(40).map((k) => 100 + 37 * k)) {
        const [x, X] = sample(length, length);
        await holds(X.square().sub(3).sum(), () => total(length, (i) => x[i] ** 2 - 3));
      }
    });
    atMost(cost.compiles, 5, 'compiles');
  });

  test('a loop over rows keeps one plan', async () => {
    const [x, X] = sample(1, 40, 8);
    const cost = await costOf(async () => {
      for (const row of range(40)) await holds(X.row(row).neg(), (i) => -x[8 * row + i]);
    });
    atMost(cost.plans, 1, 'plans');
  });

  test('keys see which arrays and which scalars are the same', async () => {
    const [d, e] = [lf.tensor([8]), lf.tensor([5])];
    await holds(d.mul(e).sub(e), () => 35);
    await holds(d.mul(e).sub(d), () => 32);
    await holds(d.add(2).mul(d.add(2)), () => 100);
    await holds(d.add(2).mul(d.add(3)), () => 110);
  });

  test('a pending value is stored when a second evaluation reaches it', async () => {
    const [x, X] = sample(1, 60);
    const shared = X.abs().add(1);
    await holds(shared.neg(), (i) => -Math.abs(x[i]) - 1);
    assert.is(lf.explain(shared).kernels.length, 1);
    await holds(shared.square(), (i) => (Math.abs(x[i]) + 1) ** 2);
    assert.is(lf.explain(shared).kernels.length, 0);
    await holds(shared, (i) => Math.abs(x[i]) + 1);
  });
});

plainTest.before(() => lf.useDevice('cpu'));
plainTest.after(() => lf.useDevice('auto'));

plainTest('a history that is read backwards is not computed over and over', async () => {
  const history = [lf.tensor([0, 1])];
  for (const step of range(60)) history.push(history[step].add(1));
  const cost = await costOf(async () => {
    for (const step of range(61).toReversed()) await holds(history[step], (i) => i + step);
  });
  atMost(cost.plans, 3, 'plans');
});

plainTest('both caches are bounded, and what they dropped is made again', async () => {
  const operators = ['add', 'sub', 'maximum', 'minimum'] as const;
  const onNumbers = [(a: number, b: number) => a + b, (a: number, b: number) => a - b, Math.max, Math.min];
  const [a, b] = [lf.tensor(Int32Array.of(3)), lf.tensor(Int32Array.of(5))];
  // The digits of `code` in base 4 pick the operators, so each code is a kernel of its own.
  const check = (code: number): void => {
    const digits = range(6).map((place) => (code >> (2 * place)) & 3);
    const y = digits.reduce<lf.Tensor>((left, digit, place) => left[operators[digit]](place % 2 ? a : b), a);
    assert.is(
      y.item(),
      digits.reduce((left, digit, place) => onNumbers[digit](left, place % 2 ? 3 : 5), 3),
    );
  };
  let released = 0;
  const counting = (release: (program: unknown) => void) => (program: unknown) => (released++, release(program));
  await withMethod(cpuDevice(), 'release', counting, () => range(1100).forEach(check));
  assert.ok(released >= 1100 - 1024, `${released} programs were released`);
  const [oldest, newest] = [await costOf(() => check(0)), await costOf(() => check(1099))];
  assert.equal([oldest.plans, oldest.compiles, newest.plans, newest.compiles], [1, 1, 0, 0]);
});

plainTest.run();
