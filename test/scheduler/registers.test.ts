// Small work in registers: stretches of a plan, batches, and whole loops.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { onEachBackend } from '../support/each-backend.ts';
import * as lf from '../support/float32.ts';
import { withoutRegisters } from '../support/registers.ts';
import { seeded } from '../support/seeded.ts';
import { atMost, costOf, failureOf, holds, range, sample, total } from './support.ts';

type T = lf.Tensor;

/** The generated kernels of a plan. A check adds a step on the host, which has no outputs. */
const kernelsOf = (...results: T[]): string[] =>
  lf.explain(...results).kernels.flatMap(({ template, outputs }) => (outputs.length > 0 ? template : []));

const valuesOf = async (...results: T[]): Promise<number[][]> =>
  Promise.all(results.map(async (result) => Array.from((await result.astype('float32').toHost()).data())));

onEachBackend('registers', ({ test, backend, lacks }) => {
  const count = (results: T[], expected: string[]): void =>
    void (lacks('scatter') || assert.equal(kernelsOf(...results), expected));

  test('small products in a row are one kernel', async () => {
    const [[a, A], [b, B]] = [sample(1, 3, 3), sample(2, 3, 3)];
    const square = (i: number): number => total(3, (j) => a[i - (i % 3) + j] * b[3 * j + (i % 3)]) + 1;
    const y = A.matmul(B).add(1).matmul(A).sum(0);
    count([y], ['registers']);
    await holds(y, (column) => total(9, (i) => square(i) * a[3 * (i % 3) + column]));
  });

  test('small work writes its results into a large table from the same kernel, and an older version stays', async () => {
    const [[a, A], [t, table]] = [sample(7, 3, 3), sample(8, 400, 3)];
    const before = table.clone();
    const product = (x: number[]): number[] => range(3).map((i) => total(3, (j) => a[3 * i + j] * x[j]));
    const first = A.matmul(table.row(20));
    const second = A.matmul(first);
    table.at(20).assign(first);
    table.at({ start: 300, stop: 306, step: 2 }, 1).assign(second);
    table.at(302, { step: -1 }).assign(first.add(second));
    count([table, second], ['registers']);
    lf.evaluate(table, second);

    const [expected, once] = [[...t], product(t.slice(60, 63))];
    const twice = product(once);
    for (const i of range(3)) [expected[60 + i], expected[901 + 6 * i]] = [once[i], twice[i]];
    for (const i of range(3)) expected[908 - i] = once[i] + twice[i];
    await holds(table, (i) => expected[i]);
    await holds(second, (i) => twice[i]);
    await holds(before, (i) => t[i]);
  });

  test('a loop that reads the rows that it wrote, and fills two tables, gives each its values', async () => {
    const turn = lf.tensor([0, 1, -1, 0], { shape: [2, 2] });
    const [points, sums] = [lf.zeros([300, 2]), lf.zeros([300])];
    points.at(0).assign([1, 2]);
    for (let i = 1; i < 300; i++) {
      const next = turn.matmul(points.row(i - 1));
      points.at(i).assign(next);
      sums.at(i).assign(next.sum().add(points.row(i).max()));
    }
    const cycle = [1, 2, 2, -1, -1, -2, -2, 1];
    await holds(sums, (i) => (i === 0 ? 0 : [5, 3, -4, 0][i % 4]));
    await holds(points, (i) => cycle[i % 8]);
  });

  test('on a GPU, plans that differ in the products around a solve share its kernel', () => {
    if (backend === 'cpu' || lacks('scatter')) return;
    const [A, B] = [1, 2].map((seed) => sample(seed, 4, 4)[1]);
    const longestOf = (matrix: T, sides: T): string => {
      const { kernels } = lf.explain(lf.linalg.solve(matrix, sides, { check: false }));
      return kernels.map(({ source }) => source).sort((a, b) => b.length - a.length)[0];
    };
    assert.is(longestOf(A.matmul(B), B.matmul(A)), longestOf(A.matmul(B).matmul(A).add(B), B.matmul(A)));
  });

  test('a batch of small products takes a thread for each, also past the last whole vector', async () => {
    const [[a, A], [b, B]] = [sample(3, 131, 2, 4), sample(4, 131, 4, 3)];
    const y = A.matmul(B).abs().swapAxes(1, 2).matmul(A).sum(2);
    count([y], ['registers']);
    await holds(y, (i) => {
      const [entry, column] = [Math.floor(i / 3), i % 3];
      const inRow = (row: number, j: number): number => a[8 * entry + 4 * row + j];
      const size = (row: number): number => Math.abs(total(4, (j) => inRow(row, j) * b[12 * entry + 3 * j + column]));
      return total(2, (row) => size(row) * total(4, (j) => inRow(row, j)));
    });
  });

  test('a small loop is one kernel, which loads its rows and stores its outputs by the turn', async () => {
    const [z, Z] = sample(5, 200, 2);
    const turn = lf.tensor([0, 1, -1, 0], { shape: [2, 2] });
    const [last, track] = lf.scan((x, row) => [turn.matmul(x).add(row), x], lf.zeros([2]), Z, { reverse: true });
    if (!lacks('scatter')) assert.equal(lf.explain(track).kernels.at(-1)?.turns, 200);
    if (!lacks('scatter')) assert.is(lf.explain(track).kernels.at(-1)?.launches, 1);
    const states = [[0, 0]];
    for (let t = 199; t >= 0; t--) states.unshift([states[0][1] + z[2 * t], z[2 * t + 1] - states[0][0]]);
    await holds(track, (i) => states[(i >> 1) + 1][i & 1]);
    await holds(last, (i) => states[0][i]);
  });

  test('under vmap, each entry of a whileLoop has a thread, and ends by itself', async () => {
    const starts = lf.tensor(Int32Array.from(range(203), (i) => i + 1));
    const next = ([n, steps]: T[]): T[] => [
      lf.where(n.bitAnd(1).eq(0), n.shiftRight(1), n.mul(3).add(1)),
      steps.add(1),
    ];
    const lengths = lf.vmap((n: T) => lf.whileLoop(([m]) => m.gt(1), next, [n, n.mul(0)], { maxIterations: 100 })[1])(
      starts,
    );
    if (!lacks('scatter')) assert.equal(lf.explain(lengths).kernels.at(-1)?.launches, 1);
    const length = (n: number): number => (n === 1 ? 0 : 1 + length(n % 2 ? 3 * n + 1 : n / 2));
    await holds(lengths, (i) => Math.min(length(i + 1), 100));
  });

  test(
    'an error in a loop names the first turn that fails, and its entry',
    async () => {
      const matrices = lf.ones([5, 70, 1, 1]).mul(lf.eye(2));
      matrices.at(2, 41, 1).assign(0);
      matrices.at(3, 41).assign(NaN);
      const [sum] = lf.scan((s, a) => [s.add(lf.linalg.inv(a))], lf.zeros([70, 2, 2]), matrices);
      if (backend !== 'webgl') assert.is(lf.explain(sum).kernels.filter(({ bodies }) => bodies).length, 0);
      const { name, message } = await failureOf(async () => (await sum.toHost()).data());
      assert.is(name, 'LinAlgError');
      assert.match(message, /^inv: the matrix at batch entry \[41\] is singular: pivot 1 is 0/);
    },
    'scatter',
  );
});

const test = suite('registers on the CPU');
test.before(async () => void (await lf.useDevice('cpu')));
test.after(async () => void (await lf.useDevice('auto')));

/** The constant-velocity filter in one dimension, on each of three axes. Its covariance then has a closed recurrence. */
test('a Kalman filter is one kernel for a step, and one for all steps', async () => {
  const { eye, zeros } = lf.withDType('float64');
  const [z, Z] = sample(6, 50, 3);
  const [F, H, Q, R] = [
    eye(6).add(eye(6, { offset: 3 }).mul(0.1)),
    eye(3, { columns: 6 }),
    eye(6).mul(0.01),
    eye(3).mul(0.3),
  ];
  const [seen, start] = [Z.astype('float64'), [zeros([6]), eye(6)]];
  lf.evaluate(F, H, Q, R, seen, ...start);
  const step = ([x, P]: T[], row: T): [T[], T] => {
    const [ahead, spread] = [F.matmul(x), F.matmul(P).matmul(F.T).add(Q)];
    const HP = H.matmul(spread);
    const gain = lf.linalg.solve(HP.matmul(H.T).add(R), HP).T;
    const next = ahead.add(gain.matmul(row.sub(H.matmul(ahead))));
    return [[next, spread.sub(gain.matmul(HP))], next];
  };
  const traced = lf.jit(step);
  const once = await costOf(() => lf.evaluate(...traced(start, seen.row(0))[0]));
  atMost(once.launches, 3, 'launches for the row, the step and its check');
  const [, track] = lf.scan(step, start, seen);
  assert.equal(kernelsOf(track), ['scan']);

  const expected = range(3).map((axis) => {
    let [x, v, p, c, q] = [0, 0, 1, 0, 1];
    return range(50).map((t) => {
      [x, p, c, q] = [x + 0.1 * v, p + 0.2 * c + 0.01 * q + 0.01, c + 0.1 * q, q + 0.01];
      const [miss, s] = [z[3 * t + axis] - x, p + 0.3];
      [x, v, p, c, q] = [x + (p / s) * miss, v + (c / s) * miss, p - (p * p) / s, c - (p * c) / s, q - (c * c) / s];
      return [x, v];
    });
  });
  await holds(track, (i) => expected[i % 3][Math.floor(i / 6)][Math.floor(i / 3) % 2], 1e-12);
});

test('work that a large batch shares is done once, and not by each thread', () => {
  const [[, many], [, one]] = [sample(7, 5000, 2, 2), sample(8, 8, 8)];
  const shared = lf.linalg.inv(one.add(lf.eye(8).mul(40)), { check: false }).max();
  assert.equal(kernelsOf(lf.linalg.det(many.add(shared), { check: false })).at(-1), 'registers');
  assert.ok(kernelsOf(lf.linalg.det(many.add(shared), { check: false })).length > 1);
});

test('loops and branches nest in one kernel', async () => {
  const int = (value: number): T => lf.tensor(value, { dtype: 'int32' });
  const collatz = ([n, steps]: T[]): T[] => [
    lf.cond(
      n.mod(2).eq(0),
      () => n.floorDiv(2),
      () => n.mul(3).add(1),
    ),
    steps.add(1),
  ];
  const starts = lf.tensor([1, 6, 7, 27], { dtype: 'int32' });
  lf.evaluate(starts);
  const [, lengths] = lf.scan((s, n) => [s, lf.whileLoop(([m]) => m.gt(1), collatz, [n, int(0)])[1]], int(0), starts);
  assert.is(lf.explain(lengths).kernels.at(-1)?.launches, 1);
  assert.equal(lengths.toArray(), [0, 8, 16, 111]);
});

test('a failed check ends a loop that would not end by itself', async () => {
  const endless = lf.whileLoop(
    (a) => a.ne(7).all(),
    (a) => lf.linalg.inv(a).sub(1),
    lf.tensor([[0.5]]),
  );
  assert.match((await failureOf(() => endless.toArray())).message, /^inv: the matrix is singular: pivot 0 is 0/);
});

test('a sum that was computed in registers has the same bits when a template computes it again', async () => {
  for (const shape of [[3], [8], [6, 6], [8, 8]]) {
    const x = lf.random.normal([4, ...shape].slice(shape.length - 1), { seed: shape[0] }).exp();
    lf.evaluate(x);
    const sums = x.sum(shape.map((_, axis) => -1 - axis)).reshape([-1, 1]);
    const [negated, other] = [sums.neg(), x.flatten().slice({ stop: 2 }).max()];
    assert.equal(kernelsOf(negated, other).length, 1);
    lf.evaluate(negated, other);
    await holds(sums.add(lf.zeros([100])).add(negated), () => 0);
  }
});

test('a small kernel is not moved past an update of what it reads, which would then copy the whole array', async () => {
  const table = lf.zeros([20_000, 2]);
  const fill = lf.jit((rows: T, m: T): T[] => {
    const [before, changed] = [m.matmul(rows.row(0)), rows.add(1)];
    changed.at(1).assign(before);
    return [changed, m.matmul(before).sum()];
  });
  const [changed, sum] = fill(table.add(2), lf.ones([2, 2]));
  assert.equal([changed.slice({ stop: 3 }).toArray().flat(), sum.item()], [[3, 3, 4, 4, 3, 3], 16]);
});

/** Each keeps a shape `[..., 3, 3]`, and whole numbers whole. Some mix the entries of a batch, and so must not get a thread each. */
const moves: ((x: T, y: T, shared: T) => T)[] = [
  (x, y) => x.matmul(y),
  (x, _, shared) => x.matmul(shared).sub(shared.matmul(x)),
  (x, y) => x.swapAxes(-1, -2).add(y.flip(-1)),
  (x, y) => x.sub(y.max(-1, { keepDims: true })),
  (x, y) => x.add(y.mul(x).sum([-2, -1], { keepDims: true })),
  (x, y) => x.add(y.argmin(-2, { keepDims: true }).astype('float32')),
  (x, y) => x.takeAlongAxis(y.mod(3).sub(1).astype('int32'), -1),
  (x, y, shared) => x.add(shared.flatten().take(y.mod(9).astype('int32'))),
  (x, y) => lf.concat([x.slice('...', { start: 1 }), y.slice('...', { stop: 1 })], -1),
  (x, y) => lf.where(x.gt(y).any(-1, { keepDims: true }), x, y.diagonal(0, -2, -1).expandDims(-1)),
  (x, y) => x.astype('int8').mul(y.astype('int64')).astype('float16').astype('float32'),
  (x, y) => lf.complex(x, y).square().im,
  (x, y) =>
    x
      .reshape([...x.shape.slice(0, -2), 9])
      .roll(2, -1)
      .reshape(x.shape)
      .add(y),
  (x, y) => {
    const changed = x.clone();
    changed.at('...', 1, { step: 2 }).assign(y.slice('...', 0, { start: 1 }));
    return changed;
  },
  (x, y, shared) => {
    const changed = x.clone();
    changed.at('...', shared.row(0).mod(3).sub(2).astype('int32')).assign(y);
    return changed;
  },
  (x, y) => lf.scan((s, row) => [s.add(row), s.mul(2)], y.slice('...', 0), x.moveAxis(-1, 0))[1].moveAxis(0, -2),
  (x, y, shared) =>
    lf.cond(
      shared.sum().gt(0),
      () => x.add(y),
      () => x.neg(),
    ),
  (x, y) => x.add(y.flip(0)),
  (x, y) => x.add(y.sum(0)),
];

test('random bodies give in registers what the templates give', async () => {
  let single = 0;
  for (let seed = 1; seed <= 60; seed++) {
    const draw = seeded(seed);
    const pick = <Item>(items: Item[]): Item => items[Math.floor(draw() * items.length)];
    const leading = pick([[], [], [2], [3], [9], [21], [3, 7], [70]]);
    const own = [moves[seed % moves.length], pick(moves), pick(moves)];
    const [start, rows, shared] = [
      [...leading, 3, 3],
      [4, ...leading, 3, 3],
      [3, 3],
    ].map((shape, i) => sample(seed + 100 * i, ...shape)[1]);
    const step = (x: T, row: T): [T, T] => [own.reduce((y, move) => move(y, row, shared).mod(11).sub(5), x), x.sum(-1)];
    const run = (): T[] => [...lf.scan(step, start, rows), ...step(start, rows.slice(1))];
    single += Number(lf.explain(run()[0]).kernels.every(({ bodies }) => !bodies));
    assert.equal(await valuesOf(...run()), await withoutRegisters(() => valuesOf(...run())), `seed ${seed}`);
  }
  assert.ok(single >= 30, `only ${single} loops were one kernel`);
});

test.run();
