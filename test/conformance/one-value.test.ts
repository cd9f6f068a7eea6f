// One tensor has one value, whichever kernels compute it and whenever. `property/exact.ts` searches for more such cases.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { costOf, range } from '../scheduler/support.ts';
import { onEachBackend } from '../support/each-backend.ts';

const read = async (x: lf.Tensor): Promise<number[]> => Array.from((await x.toHost()).data());
const trues = async (mask: lf.Tensor): Promise<number> => (await read(mask)).filter(Boolean).length;

function normal(seed: number, ...shape: number[]): lf.Tensor {
  const x = lf.random.normal(shape, { seed, dtype: 'float32' });
  lf.evaluate(x);
  return x;
}

/** Reads a view of `y` that a kernel computes in passing, then `y` itself, and compares their bits. */
async function agrees(y: lf.Tensor, view: (y: lf.Tensor) => lf.Tensor, between?: () => unknown): Promise<void> {
  const early = await read(view(y));
  await between?.();
  const { dtype, shape } = y;
  assert.equal(early, await read(view(lf.tensor(await read(y), { dtype, shape }))));
}

onEachBackend('one value', ({ test, backend, shader }) => {
  test('softmax equals its own maximum once in each column', async () => {
    const y = normal(3, 64, 32).softmax();
    assert.is(await trues(y.eq(y.max(0))), 32);
  });

  test('a row that is held in registers across a barrier is stored whole', async () => {
    const values = range(2000);
    const x = lf.tensor(values, { dtype: 'float32' });
    assert.equal(
      await read(x.sub(x.max())),
      values.map((value) => value - 1999),
    );
  });

  test('integers round once on their way to float32', async () => {
    const words = range(512).flatMap((i) => [2 ** 31 + 2 ** 30 + i, 2 ** 32 - 1 - i, 2 ** 30 + i, i]);
    for (const Integers of [Uint32Array, Int32Array]) {
      const values = Integers.from(words);
      assert.equal(await read(lf.tensor(values).astype('float32')), Array.from(values, Math.fround));
    }
  });

  test('the gradient through that maximum is the closed form', async () => {
    const x = normal(3, 64, 32);
    const values = await read(x);
    const rows = range(64).map((i) => values.slice(32 * i, 32 * i + 32).map(Math.exp));
    const y = rows.map((row) => row.map((weight) => weight / row.reduce((a, b) => a + b)));
    const wanted = range(64 * 32).fill(0);
    for (const j of range(32)) {
      const i = range(64).reduce((best, row) => (y[row][j] > y[best][j] ? row : best));
      for (const k of range(32)) wanted[32 * i + k] += y[i][j] * (Number(j === k) - y[i][k]);
    }
    const gradient = lf.grad((v: lf.Tensor) => v.softmax().max(0).sum());
    for (const got of [await read(gradient(x)), await read(lf.jit(gradient)(x))]) {
      assert.ok(Math.max(...got.map((value, i) => Math.abs(value - wanted[i]))) < 1e-6);
    }
  });

  test('a read changes no later answer', async () => {
    const d = normal(1, 1000, 1, 16)
      .sub(normal(2, 8, 16))
      .square()
      .sum(2);
    const least = d.min(1, { keepDims: true });
    await read(least);
    assert.is(await trues(d.eq(least).any(1)), 1000);
  });

  test('products and sums round one by one', async () => {
    const [a, b, c] = [normal(1, 999), normal(1, 999), normal(2, 999)];
    assert.equal(await read(a.square().sub(b.square()).sqrt()), range(999).fill(0));
    const [x, z] = [await read(a), await read(c)];
    assert.equal(
      await read(a.mul(c).add(c).mul(a).sub(a.mul(0.1))),
      x.map((value, i) => {
        const { fround } = Math;
        return fround(fround(fround(fround(value * z[i]) + z[i]) * value) - fround(value * fround(0.1)));
      }),
    );
  });

  test('a sum keeps its bits after its products have been read', async () => {
    const products = normal(1, 50, 70).mul(normal(2, 50, 70));
    await agrees(
      products.sum(1),
      (y) => y.neg(),
      () => read(products),
    );
  });

  test('a long sum keeps its bits, from a part to the whole and under new parameters', async () => {
    const x = normal(1, 600, 300);
    await agrees(x.sum(0), (y) => y.slice(7));
    await agrees(x.sum(0), (y) => y.expandDims(1).mul(x.T).max(1));
    await agrees(x.sum(1), (y) => y.max());
    const { parameters } = lf.database.lookup({ template: 'reduce' });
    let forget = (): void => undefined;
    const retune = (): unknown =>
      (forget = lf.database.add({
        template: 'reduce',
        parameters: { ...parameters, itemsPerThread: 3, threads: 5000 },
      }));
    await agrees(x.sum(), (y) => y.neg(), retune).finally(() => forget());
  });

  test('a product keeps its bits, and its tiles, after a part of it was read', async () => {
    for (const part of [(y: lf.Tensor) => y.diagonal(), (y: lf.Tensor) => y.row(3)]) {
      const y = normal(1, 128, 700).matmul(normal(2, 700, 128));
      await agrees(y, part, () => assert.is(lf.explain(y).kernels[0].template, 'matmul'));
    }
  });

  test("a library's product, and a chain that was reordered, are not computed again", async () => {
    const { parameters } = lf.database.lookup({ template: 'placement' });
    const forget = lf.database.add({ template: 'placement', parameters: { ...parameters, libraryWork: 2 ** 10 } });
    const product = normal(1, 64, 300).matmul(normal(2, 300, 64));
    await agrees(product, (y) => y.neg(), forget).finally(forget);
    const square = normal(1, 40, 40).matmul(normal(2, 40, 40));
    await agrees(
      square.matmul(normal(3, 40)),
      (y) => y.neg(),
      () => read(square),
    );
  });

  test('the greatest of 0 and -0 is the same zero each time', async () => {
    const zeros = normal(1, 40, 37).mul(0);
    lf.evaluate(zeros);
    await agrees(zeros.max(0), (y) => y.reciprocal().slice(5));
    await agrees(zeros.min(1), (y) => y.expandDims(1).reciprocal().mul(zeros.add(1)).sum(0));
    await agrees(zeros.maximum(zeros.flip()), (y) => y.reciprocal().diagonal());
  });

  test('printing a product leaves it to the fastest kernel', async () => {
    const y = normal(1, 40, 64)
      .matmul(normal(2, 64, 40))
      .add(1);
    if (backend !== 'webgpu') String(y);
    else await y.toHost();
    assert.is((await costOf(() => read(y))).launches, 0);
  });

  if (backend === 'cpu') return;

  test('a function stays on the device that first computed it', async () => {
    for (const [first, second] of [
      [backend, 'cpu'],
      ['cpu', backend],
    ] as const) {
      await lf.useDevice(first);
      const x = lf.tensor(Float32Array.from(range(500), (i) => Math.sin(i) * 9));
      const y = x.tanh().div(x.exp()).add(x.sum());
      await agrees(
        y,
        (value) => value.neg(),
        async () => {
          await lf.useDevice(second);
          assert.is(lf.explain(y).kernels[0].backend, first);
        },
      );
    }
  });

  if (!shader) return;

  test(
    'a function that both the device and its fallback need is computed once',
    async () => {
      const x = lf.tensor(Float32Array.from(range(500), (i) => Math.sin(i * i) * 9));
      const y = x.reciprocal();
      const [narrow, wide] = [y.neg(), y.astype('float64').neg().reshape([20, 25]).T];
      await lf.toHost(narrow, wide);
      assert.equal(await read(wide.T), await read(narrow));
    },
    'float64',
  );
});
