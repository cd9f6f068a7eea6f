import assert from 'node:assert/strict';
import { join } from 'node:path';
import * as lf from 'linfuse';
import { Sharded } from 'linfuse/cluster';
import { assertRefuses, assertSame, check, data, trafficOf, unevenly, world } from './support.js';

const dtype = 'float64';
const table =
  data === 'none'
    ? lf.random.normal([442, 10], { seed: 1, dtype })
    : lf.loadCsv(join(data, 'csv/diabetes_data_raw.csv'), { header: false }).data;
const [height, width] = table.shape;
const column = lf.random.normal([height], { seed: 2, dtype });
const weights = lf.random.normal([width, 3], { seed: 3, dtype });
lf.evaluate(table, column, weights);
const [X, y] = [unevenly(table), unevenly(column)];

/** Each expression, on sharded operands and on whole ones. */
function compare(kind, expressions, operands = [table, column]) {
  const shards = operands.map(unevenly);
  for (const expression of expressions) {
    const found = expression(...shards);
    assert.ok(found instanceof kind, String(expression));
    assertSame(found, expression(...operands), 1e-12, String(expression));
  }
}

await check('local work stays sharded', () => {
  compare(Sharded, [
    (x, v) => x.mul(v.expandDims(1)).abs().sqrt().add(table).sub(table.row(0)),
    (x, v) => lf.where(v.gt(0), x.col(2), column.toArray()),
    (x) => lf.oneHot(x.argmin(1), width).T.sum(0, { keepDims: true }),
    (x) =>
      x
        .sub(x.mean(0))
        .div(x.std(0, { ddof: 1 }))
        .softmax(),
    (x) => x.div(100).softmax(0),
    (_, v) => v.logSoftmax(),
    (x) => x.matmul(weights).astype('int32'),
    (x) => x.reshape([-1, 2, 5]).transpose([1, 0, 2]).slice(1, null, ':', '::2').squeeze(0).flatten(),
    (x) =>
      x.T.take([[1, 0]])
        .cumsum(1)
        .flip(1),
    (x, v) =>
      x
        .clone()
        .mulAssign(v.reshape([-1, 1]))
        .subAssign(1)
        .sort(),
  ]);
  const scaled = lf.jit((x, factor) => x.mul(factor).sum(1));
  assertSame(scaled(X, 2), table.mul(2).sum(1), 1e-12);
  assertSame(
    X.mapLocal((local) =>
      local.pad([
        [0, 0],
        [1, 0],
      ]),
    ),
    table.pad([
      [0, 0],
      [1, 0],
    ]),
  );
});

await check('local work is lazy and fused, and sends nothing', async () => {
  const { launches } = lf.stats();
  let distances;
  const sent = await trafficOf(() => (distances = X.sub(table.row(3)).square().sum(1).sqrt().mul(y)));
  assert.deepEqual([sent.collectives, sent.messages, lf.stats().launches], [0, 0, launches]);
  assert.equal(lf.explain(distances).kernels.length, X.local.size > 0 ? 1 : 0);
});

await check('the whole may have more elements than a tensor can', () => {
  const huge = world.random.uniform([world.size * 2 ** 20, 2000], { seed: 1 });
  assert.deepEqual(huge.mul(2).slice(':', '1:').T.shape, [1999, world.size * 2 ** 20]);
  assertSame(huge.row(1).slice(':3'), lf.random.uniform([2003], { seed: 1 }).slice('2000:'));
});

await check('reductions and products across the ranks', () => {
  compare(lf.Tensor, [
    (x) => x.sub(x.mean(0)).square().sum(),
    (x) => x.variance(0, { keepDims: true }),
    (x) => x.T.max(1),
    (x) => x.astype('int32').min(),
    (x) => x.astype('int32').bitOr(1).prod(0),
    (x) => x.argmax(0),
    (x) => x.T.argmin(),
    (x) => x.gt(150).any(0),
    (x) => x.gt(30).all(0),
    (x) => x.mul(10).logSumExp(0),
    (x) => x.norm(),
    (_, v) => v.norm({ ord: 3 }),
    (_, v) => v.norm({ ord: -Infinity }),
    (x) => x.T.matmul(x),
    (x) => x.T.matmul(column),
    (x, v) => v.matmul(x),
    (_, v) => v.dot(v),
    (x) =>
      x.take([
        [-1, 0],
        [300, 0],
      ]),
    (x) => x.T.take([400, 2], 1),
  ]);
  const odd = lf.tensor(
    [
      [1, 7],
      [5, 7],
      [NaN, 7],
      [5, 7],
      [NaN, 7],
    ],
    { dtype },
  );
  compare(lf.Tensor, [(x) => x.max(0), (x) => x.argmax(0), (x) => x.argmin(0)], [odd]);
  compare(lf.Tensor, [(x) => x.sum(0), (x) => x.mean(0), (x) => x.T.matmul(x)], [lf.zeros([0, 2], { dtype })]);
  assertRefuses(() => unevenly(lf.zeros([0, 2])).max(0), lf.ShapeError, /no elements/);
});

await check('statistics across the ranks neither overflow nor underflow', () => {
  const factors = [2 ** 100, 2 ** 100, 2 ** 100, 3, 2 ** -125, 2 ** -125];
  assert.equal(
    unevenly(lf.tensor(factors, { dtype: 'float32' }))
      .prod()
      .item(),
    3 * 2 ** 50,
  );
  for (const scale of [2 ** -1000, 2 ** 1020]) {
    const x = unevenly(
      lf.tensor(
        [12, 4, 3, 0].map((value) => value * scale),
        { dtype: 'float64' },
      ),
    );
    const found = [x.norm(), x.norm({ ord: 3 }), x.mean(), x.std()].map((result) => result.item() / scale);
    [13, Math.cbrt(1819), 4.75, Math.sqrt(19.6875)].forEach((value, i) =>
      assert.ok(Math.abs(found[i] - value) < 1e-14),
    );
  }
});

await check('shards that are cut differently are moved, not mixed', () => {
  const even = world.shard(column.slice(world.range(height)));
  if (world.size > 1) assertRefuses(() => even.add(y), lf.ShapeError, /cut differently.*shardLike/);
  assertSame(even.shardLike(X).add(y), column.mul(2));
  assertSame(X.T.shardLike(even), table.T);
});

await check('least squares by TSQR', () => {
  const deficient = lf.concat([table.slice(':', ':9'), table.slice(':', ':1').mul(2)], 1);
  for (const whole of [table, deficient]) {
    const [found, expected] = [lf.linalg.lstsq(unevenly(whole), y), lf.linalg.lstsq(whole, column)];
    assert.equal(found.rank.item(), whole === table ? 10 : 9);
    for (const name of ['x', 'residuals']) assertSame(found[name], expected[name], 1e-10, name);
  }
  // A line through three points, of which a rank has fewer than there are unknowns.
  const { x } = lf.linalg.lstsq(
    unevenly(
      lf.tensor(
        [
          [1, 0],
          [1, 1],
          [1, 2],
        ],
        { dtype },
      ),
    ),
    [
      [1, 0],
      [3, 1],
      [5, 2],
    ],
  );
  assertSame(
    x,
    lf.tensor(
      [
        [1, 0],
        [2, 1],
      ],
      { dtype },
    ),
    1e-14,
  );
  const t = lf.linspace(0, 1, 300_000, { dtype: 'float32' });
  const long = lf.stack([t.mul(0).add(1), t.add(100), t.mul(0).add(3)], 1);
  assert.equal(lf.linalg.lstsq(unevenly(long), t).rank.item(), 2);
  const spoilt = table.clone();
  spoilt.at(height - 1, 0).assign(NaN);
  assertRefuses(() => lf.linalg.lstsq(unevenly(spoilt), y), lf.LinAlgError, /NaN/);
});

await check('what is not supported on shards says so', () => {
  for (const work of [
    () => X.cumsum(0),
    () => y.sort(),
    () => X.median(0),
    () => X.slice('1:'),
    () => X.slice(0),
    () => X.slice('::-1'),
    () => X.reshape([width, height]),
    () => X.roll(1),
    () => X.toArray(),
    () => Array.from(X),
    () => X.matmul(X.T),
    () => table.add(X),
    () => lf.exp(X),
    () => lf.linalg.svd(X),
  ]) {
    assertRefuses(work, lf.DTypeError, /not supported on shards/);
  }
  assertRefuses(() => X.add(lf.ones([height - 1, width])), lf.ShapeError, /does not fit a sharded axis of 442/);
  assertRefuses(() => X.add(X.sum(1)), lf.ShapeError, /do not line up/);
  assertRefuses(() => X.take([height]), lf.ShapeError, /out of range/);
  assertRefuses(() => X + 1, lf.DTypeError, /not a number/);
  assertRefuses(() => X.reshape(-1, 1), lf.LinfuseError, /an argument too many/);
  for (const name of ['sqrt', 'add', 'addAssign', 'sum', 'sort', 'gather']) {
    assertRefuses(() => X[name](1, undefined, 'surplus'), lf.LinfuseError, /an argument too many/);
  }
  assertRefuses(() => (X[0] = 5), lf.DTypeError, /brackets do not index a sharded tensor/);
  assert.match(String(X), /^Sharded \[442, 10\] float64, with \d+:\d+ of axis 0 on rank \d$/);
});
