// Jacobians that are mapped or taken in chunks, and hasAux. Expected values are closed forms.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { onEachBackend } from '../../support/each-backend.ts';
import * as lf from '../../support/float32.ts';
import { assertAlike, assertHolds, assertRaises, int32 } from '../lanes.ts';

type T = lf.Tensor;

onEachBackend('Jacobians', ({ test: onDevice }) => {
  onDevice('both modes map one pass', async () => {
    const x = lf.arange(12).astype('float32');
    const fn = (v: T): T => v.square().add(v.flip(0));
    const expected = Array.from({ length: 12 }, (_, i) =>
      Array.from({ length: 12 }, (__, j) => (i === j ? 2 * i : Number(i + j === 11))),
    );
    await assertHolds(
      [lf.jacobian(fn, { mode: 'forward' })(x), lf.jacobian(fn, { mode: 'reverse' })(x)],
      [expected, expected],
    );
  });
});

test('the kernels of a Hessian do not grow with its size', () => {
  const kernelsAt = (n: number): number =>
    lf.explain(lf.hessian((v: T) => v.cumsum().square().sum())(lf.ones([n]))).kernels.length;
  assert.is(kernelsAt(200), kernelsAt(20));
});

test('a Jacobian with large intermediate values is taken in chunks, and can be differentiated', async () => {
  // In the last copy, running sum i holds element j once for each earlier copy, and once more if j <= i.
  const [n, copies] = [23, 20_000];
  const fn = (v: T): T => lf.tile(v.square(), [copies]).cumsum().reshape([copies, n]).slice(-1);
  const x = lf.arange(1, n + 1).astype('float64');
  const counts = lf
    .ones([n, n], { dtype: 'float64' })
    .tril()
    .add(copies - 1);
  const jacobian = lf.jacobian(fn)(x);
  assert.match(String(lf.explain(jacobian)), /each of 6 turns/);
  await assertAlike(jacobian, counts.mul(x).mul(2), 0);
  await assertAlike(lf.grad((v: T) => lf.jacobian(fn)(v).sum())(x), counts.sum(0).mul(2), 0);
});

test('a mapped Jacobian keeps the check of its indices, and may be empty', async () => {
  const places = int32(Array.from({ length: 10 }, (_, i) => 2 * i)).add(0);
  await assertRaises(lf.jacobian((v: T) => v.take(places).square())(lf.ones([10])), 'IndexError');
  assert.equal(lf.jacobian((v: T) => v.slice(':0'))(lf.ones([10])).shape, [0, 10]);
});

test('hasAux passes the second result on, whatever it is, and differentiates the first', async () => {
  const fn = (v: T) => [v.square().sum(), { best: v.argmax(), note: 'text', twice: v.mul(2) }] as const;
  const [x, hasAux] = [lf.tensor([1, 3]), true] as const;
  const [gradient, a] = lf.grad(fn, { hasAux })(x);
  const [[value, b], again] = lf.valueAndGrad(fn, { hasAux })(x);
  const [jacobian, c] = lf.jacobian(fn, { hasAux })(x);
  const [hessian, d] = lf.hessian(fn, { hasAux })(x);
  const [, tangent, e] = lf.jvp(fn, [x], [[1, 1]], { hasAux });
  const [, pullback, f] = lf.vjp({ hasAux }, fn, x);
  await assertHolds(
    [value, gradient, again, jacobian, pullback(1)[0], tangent, hessian],
    [
      10,
      [2, 6],
      [2, 6],
      [2, 6],
      [2, 6],
      8,
      [
        [2, 0],
        [0, 2],
      ],
    ],
  );
  for (const aux of [a, b, c, d, e, f])
    assert.equal([aux.best.item(), aux.note, aux.twice.toArray()], [1, 'text', [2, 6]]);
});

test('an outer derivative flows through aux, also under jit and vmap', async () => {
  const inner = lf.grad((v: T) => [v.sum(), v.square()] as const, { hasAux: true });
  await assertHolds([lf.jit(lf.vmap(lf.grad((v: T) => inner(v)[1])))(lf.tensor([1, 3]))], [[2, 6]]);
});

test('hasAux needs a pair, and is a flag', () => {
  assert.throws(
    () => lf.grad(((v: T) => v.sum()) as never, { hasAux: true })(...([[1]] as never)),
    /grad: with hasAux the function returns \[value, aux\]/,
  );
  assert.throws(() => lf.grad((v: T) => v.sum(), { hasAux: 1 as never }), /hasAux/);
});

test.run();
