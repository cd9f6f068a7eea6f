// vmap: closed forms on each back end, and JavaScript loops over the lanes on the CPU.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { onEachBackend } from '../support/each-backend.ts';
import * as lf from '../support/float32.ts';
import { assertAlike, assertHolds, assertRaises, inAxesOf, int32, laneByLane } from './lanes.ts';

type T = lf.Tensor;

onEachBackend('vmap', ({ test }) => {
  test('it gives a gradient for each example', async () => {
    const loss = (w: T, x: T, y: T): T => x.dot(w).sub(y).square();
    const slopes = lf.vmap(lf.grad(loss), { inAxes: [null, 0, 0] })(
      lf.tensor([1, 1]),
      lf.tensor([
        [1, 2],
        [3, 0],
      ]),
      lf.tensor([0, 4]),
    );
    await assertHolds(
      [slopes],
      [
        [
          [6, 12],
          [-6, 0],
        ],
      ],
    );
  });

  test('a bad index raises in any lane, but not in a branch that its lane does not take', async () => {
    const x = lf.tensor([1, 2, 3]);
    const places = int32([1, 9, 0]).add(0);
    await assertRaises(lf.vmap((i: T) => x.take(i))(places), 'IndexError');
    await assertHolds(
      [
        lf.vmap((i: T) =>
          lf.cond(
            i.lt(3),
            () => x.take(i),
            () => -1,
          ),
        )(places),
      ],
      [[2, -1, 1]],
    );
  });

  test('each lane of a whileLoop stops by itself', async () => {
    const triple = (start: T): T =>
      lf.whileLoop(
        (y) => y.lt(20),
        (y) => y.mul(3),
        start,
      );
    await assertHolds([lf.vmap(triple)(lf.tensor([1, 50, 7]))], [[27, 50, 21]]);
  });

  test('a kernel of the user runs lane by lane', async () => {
    const kernel = lf.defineKernel({ inputs: { from: 'float32' }, outputs: { to: 'float32' } }, (k, { from, to }) => {
      const i = k.globalId(0);
      to.set(i, from.get(i).add(from.get(0)));
    });
    const shifted = (from: T): T => kernel({ from }, { range: [2], shapes: { to: [2] } }).to;
    await assertHolds(
      [
        lf.vmap(shifted)(
          lf.tensor([
            [1, 2],
            [10, 20],
          ]),
        ),
      ],
      [
        [
          [2, 3],
          [20, 30],
        ],
      ],
    );
  });
});

const test = suite('vmap on the CPU');
test.before(async () => void (await lf.useDevice('cpu')));
test.after(async () => void (await lf.useDevice('auto')));

let seed = 0;
const normal = (...shape: number[]): T => lf.random.normal(shape, { seed: ++seed }).astype('float32');

/** With every choice of the arguments that are mapped. */
async function assertMaps(fn: (...args: T[]) => T, ...batches: T[]): Promise<void> {
  for (let choice = 1; choice < 2 ** batches.length; choice++) {
    const mapped = batches.map((_, i) => Boolean((choice >> i) & 1));
    const args = batches.map((batch, i) => (mapped[i] ? batch : batch.slice(0)));
    await assertAlike(
      lf.vmap(fn, { inAxes: inAxesOf(mapped) })(...args),
      laneByLane(fn, args, mapped),
      2e-5,
      `${fn} ${mapped}`,
    );
  }
}

test('axes mirror the arguments and the result, and what is not mapped arrives as it is', async () => {
  const table = lf.tensor([
    [1, 2, 3],
    [4, 5, 6],
  ]);
  const fn = ({ column, scale }: { column: T; scale: number }, name: 'sum' | 'max') => ({
    both: [column.mul(scale), column[name]()],
    shared: table.sum(),
    fixed: 7,
  });
  const options = { inAxes: [{ column: -1, scale: null }, null], outAxes: { both: [1, 0], shared: null, fixed: 0 } };
  const { both, shared, fixed } = lf.vmap(fn, options)({ column: table, scale: 2 }, 'sum');
  await assertHolds(
    [...both, shared, fixed],
    [
      [
        [2, 4, 6],
        [8, 10, 12],
      ],
      [5, 7, 9],
      21,
      [7, 7, 7],
    ],
  );
});

test('bad axes and arguments are named', () => {
  const [two, three] = [lf.ones([2]), lf.ones([3])];
  const add = (a: T, b: T): T => a.add(b);
  assert.throws(() => lf.vmap(add)(two, three), /2 in argument 0 against 3 in argument 1/);
  assert.throws(() => lf.vmap(add)(two, 1), /argument 1 is one number/);
  assert.throws(() => lf.vmap(add)(two, 'text' as never), /argument 1: it takes tensors/);
  assert.throws(() => lf.vmap(add, { inAxes: [0] })(two, two), /inAxes has 1 entries, for 2 arguments/);
  assert.throws(() => lf.vmap(add, { inAxes: [0, { x: 0 }] })(two, two), /for argument 1, which is/);
  assert.throws(() => lf.vmap(add, { inAxes: 1 })(two, two), /argument 0: axis 1 is out of range/);
  assert.throws(() => lf.vmap(add, { inAxes: null })(two, two), /no argument is mapped/);
  assert.throws(() => lf.vmap(add, { inAxes: 0.5 }), /whole numbers and null, not 0.5/);
  assert.throws(() => lf.vmap(add, { outAxes: null })(two, two), /the result differs from lane to lane/);
  assert.throws(() => lf.vmap((x: T) => x.item())(two), /inside vmap/);
  assert.throws(() => lf.vmap((x: T) => three.addAssign(x))(two), /cannot change a tensor from outside/);
});

test('there may be no lane, one lane, or nothing in a lane', async () => {
  const fn = (x: T): T => lf.concat([x.sort().cumsum(), x.sum().reshape([1])]);
  assert.equal(lf.vmap(fn)(lf.zeros([0, 3])).shape, [0, 4]);
  await assertHolds([lf.vmap(fn)(lf.tensor([[2, 1]])), lf.vmap(fn)(lf.zeros([2, 0]))], [[[1, 3, 3]], [[0], [0]]]);
});

test('plain numbers stay weak, and tensors do not', () => {
  const half = lf.ones([2], { dtype: 'float16' });
  assert.is(
    lf
      .vmap((x: T) => x.mul(2))([1, 2])
      .add(half).dtype,
    'float16',
  );
  assert.is(
    lf
      .vmap((x: T) => x.astype('float64'))([1, 2])
      .add(half).dtype,
    'float64',
  );
});

test('a draw with no seed differs by lane, and one with a seed does not', () => {
  const draws = (options: { seed?: number }): number =>
    new Set(
      lf
        .vmap(lf.vmap(() => lf.random.uniform([], options)) as (x: T) => T)(lf.zeros([3, 4]))
        .data(),
    ).size;
  assert.equal([draws({}), draws({ seed: 1 })], [12, 1]);
});

test('reads, writes and sums at indices', async () => {
  const places = int32([
    [0, -1, 0],
    [2, 1, 3],
    [1, 1, 1],
  ]);
  await assertMaps((x, i) => x.take(i, 1), normal(3, 2, 4), places);
  await assertMaps((x, i, part) => x.clone().at(':', i).assign(part), normal(3, 2, 4), places, normal(3, 2, 3));
  await assertMaps(
    (x, i, part) => x.scatterAdd(i.mul(2), part, { axis: 1, mode: 'drop' }),
    normal(3, 2, 4),
    places,
    normal(3, 2, 3),
  );
  await assertMaps((i) => i.abs().bincount({ length: 4 }), places);
  await assertMaps((x, at) => x.sort().searchSorted(at), normal(3, 2, 4), normal(3, 2, 3));
});

test('products and windows', async () => {
  await assertMaps((a, b) => a.matmul(b), normal(2, 5, 3), normal(2, 3, 2));
  await assertMaps((a, b) => a.matmul(b), normal(2, 3, 2, 4), normal(2, 4, 5));
  await assertMaps((x, c) => lf.linalg.vandermonde(x).matmul(c), normal(2, 3), normal(2, 3));
  await assertMaps((a, b) => lf.convolve(a, b, { method: 'fft' }), normal(2, 9), normal(2, 4));
  await assertMaps(
    (x, w) => lf.grad((v: T) => lf.conv2d(x, v, { padding: 1 }).square().sum())(w),
    normal(2, 2, 4, 4),
    normal(2, 1, 2, 3, 3),
  );
});

test('inner products of all pairs are one product of matrices', async () => {
  const [xs, ys] = [normal(40, 30), normal(50, 30)];
  lf.evaluate(xs, ys);
  const pairs = lf.vmap((x: T) => lf.vmap((y: T) => x.dot(y))(ys))(xs);
  assert.match(String(lf.explain(pairs)), /^1 kernel\n1. matmul/);
  await assertAlike(pairs, xs.matmul(ys.T), 2e-5);
  await assertMaps((a, b) => a.mul(b).sum(-1), normal(2, 3, 2, 4), normal(2, 1, 4));
});

test('a function with no axis to spare runs lane by lane', async () => {
  const spread = (x: T): T => x.reshape([2, 1, 1, 1, 1, 1, 1, 2]).square();
  await assertMaps((x) => lf.grad((y: T) => spread(y).sum(7).max())(x), normal(3, 4));
  assert.throws(() => lf.vmap(spread)(normal(3, 4)), /vmap: 9 axes are past the limit of 8/);
});

test('a mapped solve is the batched call', () => {
  const [a, b] = [normal(6, 4, 4).add(lf.eye(4).mul(5)), normal(6, 4, 2)];
  lf.evaluate(a, b);
  const launchesOf = (run: () => T): [number, number, unknown] => {
    const before = lf.stats();
    const values = run().toArray();
    return [lf.stats().launches - before.launches, lf.stats().compiles - before.compiles, values];
  };
  const [launches, , values] = launchesOf(() => lf.linalg.solve(a, b));
  assert.equal(
    launchesOf(() => lf.vmap((m: T, v: T) => lf.linalg.solve(m, v))(a, b)),
    [launches, 0, values],
  );
  assert.throws(
    () =>
      lf
        .vmap((m: T) => lf.linalg.inv(m))(a.clone().at(4).assign(0))
        .toArray(),
    /batch entry \[4\] is singular/,
  );
});

test('an idle lane raises nothing, ends, and gives no NaN', async () => {
  const matrices = lf.tensor([[[2]], [[0]], [[4]]]);
  const inverse = (m: T): T =>
    lf
      .cond(
        m.ne(0),
        () => lf.linalg.inv(m),
        () => m.mul(3),
      )
      .sum();
  const root = (x: T): T =>
    lf.cond(
      x.gt(0),
      () => x.sqrt(),
      () => x.neg(),
    );
  const halved = (x: T): T =>
    lf.cond(
      x.isFinite(),
      () =>
        lf.whileLoop(
          (y) => y.gt(1),
          (y) => y.div(2),
          x,
        ),
      () => 0,
    );
  const table = lf.tensor([5, 6, 7]);
  const walk = (start: T): T =>
    lf.whileLoop(
      ([i]) => i.lt(3),
      ([i, sum]) => [i.add(1), sum.add(table.take(i))],
      [start, lf.tensor(0)],
    )[1];
  const slopes = (fn: (x: T) => T, x: T): T =>
    lf
      .grad((all: T) => lf.vmap(fn)(all).sum())(x)
      .flatten();
  await assertHolds(
    [
      slopes(inverse, matrices),
      lf.vmap(inverse)(matrices.mul(0)),
      slopes(root, lf.tensor([4, -1, 0])),
      lf.vmap(halved)(lf.tensor([Infinity, 6])),
      lf.vmap(walk)(int32([0, 2, 9])),
    ],
    [
      [-0.25, 3, -0.0625],
      [0, 0, 0],
      [0.25, -1, -1],
      [0, 0.75],
      [18, 7, 0],
    ],
  );
});

test('it nests with loops, derivatives, checkpoint and jit, inside and outside', async () => {
  const recurrent = (w: T, rows: T): T =>
    lf.scan((h, row) => [w.matmul(h).add(row).tanh(), h.norm()], rows.row(0), rows, { reverse: true })[1].sum();
  const shrunk = (w: T, rows: T): T =>
    lf
      .whileLoop(
        (h) => h.norm().gt(0.5),
        (h) => w.matmul(h).tanh().mul(0.5),
        rows.row(0).mul(2),
        { maxIterations: 6 },
      )
      .sum();
  const chosen = (w: T, rows: T): T =>
    lf.cond(
      w.sum().gt(0),
      () => lf.checkpoint(recurrent)(w, rows),
      () => rows.softmax().max(),
    );
  const [w, rows] = [normal(4, 2, 2), normal(4, 3, 2)];
  for (const fn of [recurrent, shrunk, chosen]) {
    await assertMaps(lf.grad(fn), w, rows);
    const slopes = laneByLane(lf.grad(fn), [w, rows]);
    await assertAlike(lf.jit(lf.grad((all: T) => lf.vmap(lf.jit(fn))(all, rows).sum()))(w), slopes, 2e-5);
    await assertAlike(lf.jvp((all: T) => lf.vmap(fn)(all, rows), [w], [w])[1], slopes.mul(w).sum([1, 2]), 2e-5);
  }
});

test('bodies that differ only in a number keep their own derivatives', async () => {
  const x = normal(2, 4);
  for (const fn of [
    (v: T) => v.std({ ddof: 0 }),
    (v: T) => v.std({ ddof: 1 }),
    (v: T) => v.norm({ ord: 7 }),
    (v: T) => v.norm({ ord: 8 }),
  ])
    await assertAlike(lf.grad((all: T) => lf.vmap(fn)(all).sum())(x), laneByLane(lf.grad(fn), [x]), 2e-5);
});

test.run();
