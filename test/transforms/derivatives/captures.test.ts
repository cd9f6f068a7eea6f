// A function that reaches by itself the tensor that it is differentiated by.
import * as assert from 'uvu/assert';
import type { Tensor } from '../../../src/index.ts';
import * as lf from '../../support/float32.ts';
import { holds, refuses, suiteOnCpu } from '../../tensor/on-cpu.ts';

const test = suiteOnCpu('captured arguments');
const { LinfuseError, grad, jit, tensor } = lf;
const unused = /: the function never uses its argument.*use the parameter/;

test('using the passed tensor in place of the argument is an error in every transformation', () => {
  const w = tensor([1, 2]);
  const built = w.square().sum();
  const losses = [(_v: Tensor) => w.square().sum(), (v: Tensor) => w.reshape(v.shape).sum(), (_v: Tensor) => built];
  for (const loss of losses) {
    for (const derive of [grad, lf.valueAndGrad, lf.jacobian, lf.hessian] as (typeof grad)[]) {
      refuses(() => derive(loss)(w), LinfuseError, unused);
    }
    refuses(() => lf.vjp(loss, w), LinfuseError, unused);
    refuses(() => lf.jvp(loss, [w], [w]), LinfuseError, unused);
  }
  refuses(() => lf.jacobian((_v: Tensor) => w)(w), LinfuseError, unused);
  refuses(() => grad(jit(losses[0]))(w), LinfuseError, unused);
  refuses(() => jit(grad(losses[0]))(w), LinfuseError, unused);
  refuses(() => jit(() => grad(losses[0])(w))(), LinfuseError, unused);
});

test('and in leastSquares, which would report the start as the solution', async () => {
  const w = tensor([1, 2]);
  const outcome = await lf.optimize.leastSquares(() => w.sub(5), w).catch((error: Error) => error.message);
  assert.match(String(outcome), unused);
});

test('so it is for one leaf among others, which the error names', () => {
  const model = { a: tensor(2), layers: [tensor(3)] };
  refuses(() => grad((p: typeof model) => p.a.mul(model.layers[0]))(model), LinfuseError, /argument at layers\.0\. It/);
});

test('unused leaves, constants and vanishing higher derivatives are 0', () => {
  const [w, other] = [tensor(3), tensor(5)];
  assert.is(JSON.stringify(grad((p: Tensor[]) => p[0].square())([w, other])), '[6,0]');
  holds(grad((_v: Tensor) => other.square())(w), 0);
  holds(grad((v: Tensor) => lf.stopGradient(v).mul(w))(w), 0);
  holds(grad(grad(grad((v: Tensor) => v.mul(w))))(w), 0);
  holds(lf.hessian((v: Tensor) => v.mul(w))(w), 0);
});

test('a passed tensor is still a constant where the argument is used too, or where it is passed again', () => {
  const w = tensor(3);
  holds(grad((v: Tensor) => v.mul(w))(w), 3);
  holds(grad((_v: Tensor, b: Tensor) => b.square())(w, w), 0);
  assert.is(JSON.stringify(grad(([a]: Tensor[]) => a.mul(w))([w, w])), '[3,0]');
});

test.run();
