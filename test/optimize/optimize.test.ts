import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { failureOf } from '../support/convergence.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { refuses, suiteOnCpu } from '../tensor/on-cpu.ts';

const test = suiteOnCpu('optimisers');

/** Each published update on one number: from a gradient, the state and the step's number, how far to go down. */
// prettier-ignore
const published = [
  ['sgd', {}, (g) => g],
  ['momentum', { momentum: 0.8 }, (g, s) => (s.v = 0.8 * s.v + g)],
  ['momentum', { nesterov: true }, (g, s) => g + 0.9 * (s.v = 0.9 * s.v + g)],
  ['adagrad', { epsilon: 0.01 }, (g, s) => g / (Math.sqrt((s.v += g * g)) + 0.01)],
  ['rmsprop', { decay: 0.7 }, (g, s) => g / (Math.sqrt((s.v = 0.7 * s.v + 0.3 * g * g)) + 1e-8)],
  ['adam', {}, (g, s, t) => (s.m = 0.9 * s.m + 0.1 * g) / (1 - 0.9 ** t) / (Math.sqrt((s.v = 0.999 * s.v + 0.001 * g * g) / (1 - 0.999 ** t)) + 1e-8)],
  ['adam', { beta1: 0, beta2: 0 }, (g) => g / (Math.abs(g) + 1e-8)],
] as const;

test('a complex parameter moves as its two parts do, and has their state', () => {
  for (const [name, options] of published) {
    const parts = { re: lf.tensor([1, -2]), im: lf.tensor([3, 0.5]) };
    const z = lf.complex(parts.re, parts.im);
    const [whole, apart] = [lf.optimize[name]({ z }, options), lf.optimize[name]({ z: parts }, options)];
    for (let step = 0; step < 2; step++) {
      const slope = z.square();
      whole.step({ z: slope });
      apart.step({ z: { re: slope.re, im: slope.im } });
    }
    assert.equal([z.re.toArray(), z.im.toArray()], [parts.re.toArray(), parts.im.toArray()], name);
    assert.is(JSON.stringify(whole.state()), JSON.stringify(apart.state()), name);
  }
});

test('leastSquares takes complex unknowns and residuals', async () => {
  const start = { z: lf.complex([1], [1]), shift: 1 };
  const { x } = await lf.optimize.leastSquares(
    ({ z, shift }) => [z.square().sub({ re: 3, im: 4 }), shift.sub(5)],
    start,
  );
  assert.is(x.z.dtype, 'complex128');
  assert.ok(x.z.sub({ re: 2, im: 1 }).abs().item() < 1e-9 && Math.abs(x.shift.item() - 5) < 1e-9);
});

for (const [name, options, direction] of published) {
  test(`${name} ${JSON.stringify(options)} takes the published steps, also under jit`, () => {
    for (const wrap of [(fn) => fn, lf.jit]) {
      const x = lf.tensor(Float64Array.of(2));
      const optimizer = lf.optimize[name]({ x }, options);
      const step = wrap((rate) => optimizer.step(lf.grad((p) => p.x.pow(3).sum())({ x }), { rate }));
      const state = { m: 0, v: 0 };
      for (let t = 1, wanted = 2; t <= 4; t++) {
        step(0.1 / t);
        wanted -= (0.1 / t) * direction(3 * wanted ** 2, state, t);
        assert.ok(Math.abs(x.item() - wanted) < 1e-13, `step ${t}: ${x.item()}, for ${wanted}`);
      }
    }
  });
}

test('a state never drops a parameter whose key another has', () => {
  const optimizer = lf.optimize.adam({ 'a.b': lf.tensor(1), a: { b: lf.tensor(2) } });
  refuses(() => optimizer.state(), lf.LinfuseError, /^adam.state: two parameters would share the key "a.b"/);
});

test('a saved state goes on with the same bits', () => {
  const folder = mkdtempSync(join(tmpdir(), 'linfuse-'));
  const run = (parameters, optimizer) => {
    for (let i = 0; i < 3; i++) optimizer.step({ layers: [parameters.layers[0].sin()] });
    return parameters.layers[0].toArray();
  };
  try {
    const first = { layers: [lf.tensor([1, 2])] };
    const optimizer = lf.optimize.adam(first, { rate: 0.1 });
    const second = { layers: [lf.tensor(run(first, optimizer))] };
    assert.equal(Object.keys(optimizer.state()), ['adam.steps', 'adam.mean.layers.0', 'adam.square.layers.0']);
    lf.saveNpz(join(folder, 'state.npz'), optimizer.state());
    const restored = lf.optimize.adam(second, { rate: 0.1 });
    restored.restore(lf.loadNpz(join(folder, 'state.npz')));
    assert.equal(run(second, restored), run(first, optimizer));
    refuses(() => lf.optimize.rmsprop(second).restore(optimizer.state()), lf.LinfuseError, /has no "rmsprop.steps"/);
  } finally {
    rmSync(folder, { recursive: true });
  }
});

test('a step is one kernel for a parameter', () => {
  const w = lf.random.normal([64, 64], { seed: 1 });
  const [optimizer, gradient] = [lf.optimize.adam(w), w.sin()];
  lf.evaluate(w, gradient);
  optimizer.step(gradient);
  const { launches } = lf.stats();
  optimizer.step(gradient);
  assert.is(lf.stats().launches - launches, 1);
});

test('a bad step changes nothing', () => {
  const parameters = { a: lf.ones([2]), b: lf.ones([2]) };
  const optimizer = lf.optimize.sgd(parameters);
  refuses(() => optimizer.step({ a: lf.ones([2]), b: lf.ones([3]) }), lf.ShapeError, /at b has shape \[3\], not \[2\]/);
  refuses(() => optimizer.step({ a: lf.ones([2]) }), lf.ShapeError, /has \["a"\], and needs \["a", "b"\]/);
  refuses(() => optimizer.step(parameters, { rate: NaN }), lf.LinfuseError, /rate is a number from 0 up/);
  refuses(() => lf.optimize.adam([1, 2]), lf.DTypeError, /float tensor/);
  refuses(() => lf.optimize.adam(parameters, { beta1: 1 }), lf.LinfuseError, /beta1/);
  assert.is(JSON.stringify(parameters), '{"a":[1,1],"b":[1,1]}');
});

test('10,000 steps of training have flat memory and compile nothing after the first', () => {
  const parameters = [lf.random.normal([8, 16], { seed: 1 }), lf.random.normal([16, 3], { seed: 2 })];
  const [x, y] = [lf.random.normal([64, 8], { seed: 3 }), lf.oneHot(lf.arange(64).mod(3), 3)];
  const optimizer = lf.optimize.adam(parameters);
  const loss = ([a, b]) => x.matmul(a).relu().matmul(b).logSoftmax().mul(y).mean().neg();
  const step = lf.jit((rate) => optimizer.step(lf.grad(loss)(parameters), { rate }));
  const start = loss(parameters).item();
  for (let i = 0; i < 3; i++) step(0.01);
  const before = lf.stats();
  for (let i = 0; i < 10_000; i++) step(1 / (100 + i));
  assert.is(lf.stats().compiles, before.compiles);
  assert.ok(lf.stats().liveBytes <= before.liveBytes);
  assert.ok(loss(parameters).item() < start / 20);
});

test("leastSquares reaches the minima of Rosenbrock's and Powell's functions, and says when it does not", async () => {
  const rosenbrock = ({ x, y }) => [y.sub(x.square()).mul(10), x.sub(1)];
  const start = { x: Float64Array.of(-1.2), y: 1 };
  const { x, cost, converged } = await lf.optimize.leastSquares(rosenbrock, start);
  assert.ok(converged && cost < 1e-20 && Math.abs(x.x.item() - 1) < 1e-9 && Math.abs(x.y.item() - 1) < 1e-9);
  const powell = (v) =>
    ['a + 10 * b', 'sqrt(5) * (c - d)', '(b - 2 * c)^2', 'sqrt(10) * (a - d)^2'].map((text) =>
      lf.formula(text)({ a: v.slice(0), b: v.slice(1), c: v.slice(2), d: v.slice(3) }),
    );
  assert.ok((await lf.optimize.leastSquares(powell, Float64Array.of(3, -1, 0, 1))).x.abs().max().item() < 1e-5);
  const cut = await lf.optimize.leastSquares(rosenbrock, start, { maxIterations: 2, check: false });
  const short = () => lf.optimize.leastSquares(rosenbrock, start, { maxIterations: 2 });
  assert.is((await failureOf(short, 'leastSquares', /in 2 iterations: the scaled gradient is \d/)).cost, cut.cost);
  assert.equal([cut.converged, cut.iterations], [false, 2]);
  assert.is((await lf.optimize.leastSquares(rosenbrock, { x: 1, y: 1 })).iterations, 0);
});

test('leastSquares steps back from NaN, takes idle unknowns, and refuses a start that is not finite', async () => {
  const found = await lf.optimize.leastSquares(({ x }) => x.log().add(Float64Array.of(5)), { x: 10, idle: 7 });
  assert.ok(found.converged && Math.abs(found.x.x.item() - Math.exp(-5)) < 1e-12 && found.x.idle.item() === 7);
  const failure = await lf.optimize.leastSquares((x) => x.log(), -1).catch((error) => error);
  assert.match(failure.message, /not finite/);
  const signal = AbortSignal.abort(new Error('stop'));
  assert.is(await lf.optimize.leastSquares((x) => x, 1, { signal }).catch((error) => error.message), 'stop');
});

test('leastSquares does not take a small step for convergence', async () => {
  const t = lf.linspace(0, 4, 30, { dtype: 'float64' });
  const assertFits = async (residuals, start: number[], wanted: number[]) => {
    const { x } = await lf.optimize.leastSquares(
      (v) => residuals(...wanted.map((_, i) => v.slice(i))),
      Float64Array.from(start),
    );
    wanted.forEach((value, i) => assert.ok(Math.abs(x.get(i) - value) < 1e-6, `${x.get(i)} for ${value}`));
  };
  // The columns of the Jacobian at the start are 1e15 times those at the minimum.
  await assertFits((a, b) => t.mul(b).exp().mul(a).sub(t.mul(0.5).exp().mul(2)), [1, 9], [2, 0.5]);
  // A peak at a time in seconds since 1970, which dwarfs the other unknowns.
  const times = t.add(1.7e9);
  const peak = (height, centre, width) => times.sub(centre).div(width).square().neg().exp().mul(height);
  await assertFits(
    (...p) => peak(p[0], p[1], p[2]).sub(peak(3, 1.7e9 + 2, 1)),
    [2, 1.7e9 + 1.8, 1.5],
    [3, 1.7e9 + 2, 1],
  );
  // Steps shrink at the edge of the root's domain while b is still far from 5.
  const atEdge = () =>
    lf.optimize.leastSquares(({ a, b }) => [a.sqrt().add(1), b.sub(5)], { a: Float64Array.of(1), b: 0 });
  await failureOf(atEdge, 'leastSquares', /not smooth or not finite/);
  // Here the Jacobian vanishes at a true minimum.
  await assertFits((a) => a.square().add(1), [1], [0]);
});

test('a gradient whose square is out of range takes the same steps as any, also through a saved state', () => {
  for (const name of ['adam', 'rmsprop', 'adagrad']) {
    const scales = lf.tensor([1, 2 ** 100, 2 ** -100], { dtype: 'float32' });
    const w = lf.zeros([3], { dtype: 'float32' }).clone();
    let optimizer = lf.optimize[name](w, { rate: 1, epsilon: 0 });
    for (const slope of [3, -4, 0, 12]) {
      optimizer.step(scales.mul(slope));
      const state = optimizer.state();
      optimizer = lf.optimize[name](w, { rate: 1, epsilon: 0 });
      optimizer.restore(state);
    }
    const [plain, ...scaled] = w.data();
    if (name === 'adagrad') assert.ok(Math.abs(plain + 1 - 4 / 5 + 12 / 13) < 1e-6);
    for (const value of scaled) assert.ok(Math.abs(value / plain - 1) < 1e-5, `${name}: ${value} for ${plain}`);
  }
});

test.run();

onEachBackend('optimisers', ({ test: each, slowest }) => {
  if (slowest) return;
  each(
    'leastSquares fits a line in float32',
    async () => {
      const { x, cost, converged } = await lf.optimize.leastSquares(
        ({ a, b }) => a.mul([0, 1, 2]).add(b).sub([0, 2, 1]),
        { a: 0, b: 0 },
      );
      assert.ok(
        converged &&
          Math.abs(cost - 0.75) < 1e-5 &&
          Math.abs(x.a.item() - 0.5) < 1e-3 &&
          Math.abs(x.b.item() - 0.5) < 1e-3,
      );
    },
    'scatter',
    'doubles',
  );
});
