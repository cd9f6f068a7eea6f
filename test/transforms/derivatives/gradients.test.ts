import * as assert from 'uvu/assert';
import { call } from '../../../src/tensor/primitive.ts';
import { onEachBackend } from '../../support/each-backend.ts';
import * as lf from '../../support/float32.ts';
import { refuses, suiteOnCpu } from '../../tensor/on-cpu.ts';

const slopeOf = (fn, x) => lf.grad((v) => fn(v).sum())(x);

onEachBackend('gradients', ({ test }) => {
  test('they are finite at large inputs, at a norm of 0, and beside a branch that is not taken', async () => {
    const x = lf.tensor([-1000, 0, 1000]);
    const found = lf.stack([
      slopeOf((v) => v.softmax().mul([1, 2, 3]), x),
      slopeOf((v) => v.logSumExp(), x),
      slopeOf((v) => v.sigmoid(), x),
      slopeOf((v) => v.softplus(), x),
      slopeOf((v) => v.mul(0).norm(), x),
      slopeOf((v) => lf.where(v.gt(0), v.log().mul(1000), v.mul(2)), x),
    ]);
    const wanted = [
      [0, 0, 0],
      [0, 0, 1],
      [0, 0.25, 0],
      [0, 0.5, 1],
      [0, 0, 0],
      [2, 2, 1],
    ];
    assert.ok((await found.sub(wanted).abs().lt(1e-6).all().toHost()).item(), String(await found.toHost()));
  });

  test('the gradient of elementwise work is one kernel', async () => {
    const gradient = slopeOf((v) => v.square().mul(v).add(v), lf.tensor([0, 1, 2]));
    assert.is(lf.explain(gradient).kernels.length, 1);
    assert.equal((await gradient.toHost()).toArray(), [1, 4, 13]);
  });
});

const test = suiteOnCpu('gradients');

test('arrays and records are mirrored, and argnums chooses', () => {
  const fn = ({ w, layers: [b] }, x, name) => w.mul(x).sum().add(b.mul(name.length));
  const parameters = { w: lf.tensor([1, 2]), layers: [lf.tensor(3)], unused: [5, 6] };
  const [value, gradient] = lf.valueAndGrad(fn)(parameters, [3, 4], 'ab');
  assert.is(value.item(), 17);
  assert.is(JSON.stringify(gradient), '{"w":[3,4],"layers":[2],"unused":[0,0]}');
  assert.is(JSON.stringify(lf.grad(fn, { argnums: [1] })(parameters, [3, 4], '')), '[[1,2]]');
});

test('a tensor from outside is a constant, and nested gradients keep their variables apart', () => {
  const x = lf.tensor(3);
  assert.is(
    lf
      .grad((v) => v.mul(x))(x)
      .item(),
    3,
  );
  assert.is(
    lf
      .grad((v) => v.mul(lf.grad((u) => v.add(u))(1)))(1)
      .item(),
    1,
  );
  assert.is(
    lf
      .grad(lf.grad(lf.grad((v) => v.pow(5))))(2)
      .item(),
    240,
  );
});

test('a Jacobian has the shape of the output and then of the input, in either mode', () => {
  const A = lf.arange(60).reshape([5, 12]).astype('float32');
  for (const mode of ['forward', 'reverse', undefined] as const) {
    const found = lf.jacobian((x) => ({ y: A.matmul(x.flatten()) }), { mode })(lf.ones([3, 4]));
    assert.equal(found.y.toArray(), A.reshape([5, 3, 4]).toArray());
    assert.equal(lf.jacobian((x) => x.sum().mul([1, 2]), { mode })(lf.zeros([0])).shape, [2, 0]);
  }
  const rosenbrock = ({ x, y }) => y.sub(x.square()).square().mul(100).add(x.sub(1).square());
  assert.is(JSON.stringify(lf.hessian(rosenbrock)({ x: 1, y: 1 })), '{"x":{"x":802,"y":-400},"y":{"x":-400,"y":200}}');
});

test('a pullback can be called again, also after its value was read', () => {
  const [value, pullback] = lf.vjp((a, b) => [a.mul(b), a], [1, 2], 3);
  assert.equal(value[0].toArray(), [3, 6]);
  assert.is(JSON.stringify(pullback([lf.tensor([1, 1]), lf.tensor([0, 0])])), '[[3,3],3]');
  assert.is(JSON.stringify(pullback([lf.tensor([0, 1]), lf.tensor([5, 5])])), '[[5,8],2]');
});

test('inside and around jit, with numbers that keep their digits', () => {
  const cube = lf.jit((x, scale) => x.pow(3).mul(scale.mul(2)).sum());
  const x = lf.tensor(Float64Array.of(1, 2));
  const wanted = [3 * 0.2, 12 * 0.2];
  for (const slope of [lf.grad(cube), lf.jit(lf.grad(cube))]) {
    for (let turn = 0; turn < 2; turn++) assert.ok(slope(x, 0.1).sub(wanted).abs().max().item() < 1e-15);
  }
  assert.equal(
    lf
      .grad((v) => lf.jit(lf.grad(cube))(v, 0.5).sum())(x)
      .toArray(),
    [6, 12],
  );
});

test('a long loop, which is evaluated on the way, and a loop over rows', () => {
  const decay = (x) => {
    let y = x;
    for (let i = 0; i < 5000; i++) y = y.mul(0.999).add(0.001);
    return y;
  };
  assert.ok(
    Math.abs(
      lf
        .grad(decay)(lf.tensor(2, { dtype: 'float64' }))
        .item() /
        0.999 ** 5000 -
        1,
    ) < 1e-10,
  );
  const filled = (x) => {
    const y = lf.zeros([100, 100]);
    for (let i = 0; i < 100; i++) y.at(i).assign(x.row(i).mul(i));
    return y.sum();
  };
  assert.equal(
    lf
      .grad(filled)(lf.ones([100, 100]))
      .col(7)
      .toArray(),
    lf.arange(100).toArray(),
  );
});

test('rows that a where leaves out may hold NaN, also before a product', () => {
  const X = lf.tensor([
    [1, 2],
    [NaN, 1],
    [3, 4],
  ]);
  const loss = (w) => lf.where(X.isNaN().any(1), 0, X.matmul(w).square()).sum();
  assert.equal(lf.grad(loss)([1, 0]).toArray(), [20, 28]);
  assert.equal(lf.hessian(loss)([1, 0]).toArray(), [
    [20, 28],
    [28, 40],
  ]);
});

test('ties share, zeros in a product count, and a power of 0 is flat', () => {
  assert.equal(slopeOf((x) => x.max(), [2, 1, 2]).toArray(), [0.5, 0, 0.5]);
  assert.equal(slopeOf((x) => x.prod(), [2, 0, 3]).toArray(), [0, 6, 0]);
  assert.equal(
    lf
      .hessian((x) => x.prod())([0, 0, 3])
      .toArray(),
    [
      [0, 3, 0],
      [3, 0, 0],
      [0, 0, 0],
    ],
  );
  assert.equal(slopeOf((x) => x.pow([0, 2.5, 5]), [0, 0, -1]).toArray(), [0, 0, 5]);
  assert.equal(slopeOf((x) => x.std().add(x.sub(1).norm({ ord: 3 })), [1, 1]).toArray(), [0, 0]);
  assert.ok(
    slopeOf((x) => x.sqrt(), [-1])
      .isNaN()
      .item(),
  );
});

test('reading what is differentiated throws, unless its gradient is stopped', () => {
  refuses(() => lf.grad((x) => x.mul(x.item()))(2), lf.LinfuseError, /item: .*stopGradient/);
  assert.is(
    lf
      .grad((x) => x.mul(lf.stopGradient(x).item()))(2)
      .item(),
    2,
  );
  assert.is(
    lf
      .grad((x) => (x.gt(0).item() ? x.square() : x))(2)
      .item(),
    4,
  );
});

test('an operation with no derivative names itself, in both modes', () => {
  const body = { kind: 'host', run: (inputs) => inputs } as const;
  const fn = (a) => call({ name: 'opaque', outputs: [a], work: 1, body }, [a])[0].sum();
  refuses(() => lf.grad(fn)(lf.eye(2)), lf.LinfuseError, /opaque has no derivative/);
  refuses(() => lf.jvp(fn, [lf.eye(2)], [lf.eye(2)]), lf.LinfuseError, /opaque has no derivative/);
});

test('bad arguments are refused, and leave no tape behind', () => {
  const x = lf.tensor([1, 2]);
  refuses(() => lf.grad((v) => v)(x), lf.ShapeError, /one number, not shape \[2\]/);
  refuses(() => lf.grad((v) => v.argmax())(x), lf.DTypeError, /the result is int32/);
  refuses(() => lf.grad((v) => v.n.sum())({ n: lf.arange(2) }), lf.DTypeError, /argument at n is int64/);
  refuses(() => lf.grad((v) => v.sum())({ name: 'a' }), lf.DTypeError, /not "a" at name/);
  refuses(() => lf.grad(() => undefined)(x), lf.LinfuseError, /returns nothing/);
  refuses(() => lf.grad(async (v) => v)(x), lf.LinfuseError, /async/);
  refuses(() => lf.grad((v) => v, { argnums: 1 })(x), lf.LinfuseError, /argument 1/);
  refuses(() => lf.grad((v) => v, { argnum: 1 }), lf.LinfuseError, /no option "argnum"/);
  refuses(() => lf.jvp((v) => v, [x], [lf.ones([3])]), lf.ShapeError, /\[3\], for a value of \[2\]/);
  let kept;
  assert.throws(() => lf.grad((v) => (kept = v.mul(2)).matmul(lf.ones([3])))(x));
  assert.equal(kept.toArray(), [2, 4]);
});

test.run();
