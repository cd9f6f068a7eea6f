import { test as plain } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';

const valuesOf = async (x: lf.Tensor) => (await x.toHost()).toArray();
const smoothstep = lf.defineOperator('smoothstep', (t) => t.mul(t).mul(t.mul(-2).add(3)));
const gap = lf.defineOperator('gap', (a, b) => a.sub(b).abs());

onEachBackend('defineOperator', ({ test, slowest }) => {
  test('it broadcasts, and fuses with what is around it', async () => {
    const total = gap(smoothstep(lf.tensor([0, 1, 2]).div(4)), [[0], [1]]).sum(1);
    assert.is(lf.explain(total).kernels.length, 1);
    assert.equal(await valuesOf(total), [21 / 32, 75 / 32]);
  });

  if (slowest) return;

  test('it has a derivative, works under jit, and serves in a kernel', async () => {
    assert.equal(await valuesOf(lf.jit(lf.grad((t: lf.Tensor) => smoothstep(t).sum()))(lf.tensor([0.25, 0.5]))), [
      9 / 8,
      1.5,
    ]);
    const kernel = lf.defineKernel({ inputs: { x: 'float32' }, outputs: { y: 'float32' } }, (k, { x, y }) =>
      y.set(k.globalId(), gap(1, smoothstep(x.get(k.globalId())))),
    );
    assert.equal(await valuesOf(kernel({ x: [0.25, 0.5] }, { range: 2 }).y), [27 / 32, 0.5]);
  });
});

plain('numbers take the type of the tensor beside them, and the result has the shape of all operands', () => {
  assert.is(smoothstep(0.5).item(), 0.5);
  assert.is(gap(0.1, lf.tensor(0, { dtype: 'float64' })).item(), 0.1);
  assert.is(gap(lf.arange(3, { dtype: 'int32' }), 1).dtype, 'int32');
  assert.equal(
    lf
      .defineOperator('first', (a, _b) => a)(2, [0, 0])
      .toArray(),
    [2, 2],
  );
});

plain('an operator that is not elementwise, or is called wrongly, is refused by name', () => {
  const x = lf.tensor([1, 2]);
  assert.throws(
    () => lf.defineOperator('centred', (t) => t.sub(t.mean()))(x),
    /centred: an operator works element by element/,
  );
  assert.throws(
    () => lf.defineOperator('nothing', (() => undefined) as never)(x),
    /nothing: its function returns undefined/,
  );
  assert.throws(() => (gap as (a: unknown) => unknown)(x), /gap: it takes 2 operands, and got 1/);
  assert.throws(
    () => gap(x, [1, 2, 3]),
    (error: Error) => error instanceof lf.ShapeError && error.message.startsWith('gap'),
  );
});

plain.run();
