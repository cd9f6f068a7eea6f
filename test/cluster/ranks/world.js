import assert from 'node:assert/strict';
import { availableParallelism } from 'node:os';
import * as lf from 'linfuse';
import { init } from 'linfuse/cluster';
import { assertRefuses, assertSame, check, pieceBytes, trafficOf, world } from './support.js';

const { rank, size } = world;
const last = size - 1;
const everyRank = [...Array(size).keys()];

await check('a rank has its place and its share of the threads', () => {
  assert.equal(init(), world);
  assert.deepEqual([world.nodeRank, world.nodeSize], [rank, size]);
  assert.ok(lf.configure().threads <= Math.max(1, availableParallelism() / size));
  assert.deepEqual(world.gather(rank).toArray(), everyRank);
  assertRefuses(() => init({ maxMessageBytes: 12 }), lf.LinfuseError, /multiple of 8/);
  assertRefuses(() => init({ maxMessageBytes: 8 }), lf.LinfuseError, /an earlier call/);
  assertRefuses(() => init({ ranks: 2 }), lf.LinfuseError, /no option "ranks"/);
});

await check('allReduce keeps types, wraps integers and lets a NaN win', () => {
  assert.equal(world.allReduce(2 ** 40 + rank), size * 2 ** 40 + (size * last) / 2);
  assert.equal(world.allReduce(rank + 2, 'prod'), [2, 6, 24][last]);
  assertSame(world.allReduce([rank, 0.5]), lf.tensor([(size * last) / 2, size / 2]));
  assertSame(
    world.allReduce(Int32Array.of(2 ** 31 - 1, -3)),
    lf.tensor(Int32Array.of(size * (2 ** 31 - 1), -3 * size)),
  );
  assertSame(world.allReduce([true, rank === 0, false]), lf.tensor([size, 1, 0], { dtype: 'int64' }));
  assertSame(world.allReduce(BigInt64Array.of(-(2n ** 60n) - 1n)), lf.tensor([BigInt(size) * (-(2n ** 60n) - 1n)]));
  const values = [-1 - rank, rank === last ? NaN : 5, rank === 0 ? NaN : 5, -Infinity];
  assertSame(world.allReduce(values, 'max'), lf.tensor([-1, NaN, NaN, -Infinity]));
  assertSame(world.allReduce(values, 'min'), lf.tensor([-size, NaN, NaN, -Infinity]));
  assertSame(world.allReduce(lf.zeros([0, 2])), lf.zeros([0, 2]));
  assertRefuses(() => world.allReduce(1, 'mean'), lf.LinfuseError, /"mean"/);
});

await check('broadcast and gather', () => {
  const table = lf.tensor(Uint32Array.of(1, 2, 3, 2 ** 32 - 1), { shape: [2, 2] });
  assertSame(world.broadcast(rank === last ? table : undefined, { root: last }), table);
  assert.equal(world.broadcast(rank === 0 ? Math.PI : undefined), Math.PI);
  const rows = Float32Array.from({ length: rank }, () => rank);
  const joined = lf.tensor(Float32Array.of(1, 2, 2).slice(0, (size * last) / 2));
  assertSame(world.gather(rows), joined);
  const gathered = world.gather(rows, { root: last });
  if (rank === last) assertSame(gathered, joined);
  else assert.equal(gathered, undefined);
  assertRefuses(() => world.broadcast(1, { root: size }), lf.LinfuseError, /root is a rank/);
});

await check('data longer than a message goes in pieces', async () => {
  const length = 1003;
  const ramp = (scale) => Float64Array.from({ length }, (_, i) => i * scale);
  const pieces = size === 1 ? 0 : Math.ceil((8 * length) / Number(pieceBytes));
  const sum = await trafficOf(() => assertSame(world.allReduce(ramp(1)), lf.tensor(ramp(size))));
  assert.ok(sum.collectives >= pieces);
  assertSame(world.broadcast(ramp(rank + 1), { root: last }), lf.tensor(ramp(size)));
  const whole = lf.tensor(Float64Array.from(everyRank.flatMap((other) => [...ramp(other)])));
  assertSame(world.gather(ramp(rank)), whole);
  const sent = await trafficOf(() => {
    const gathered = world.gather(ramp(rank), { root: 0 });
    if (rank === 0) assertSame(gathered, whole);
  });
  assert.deepEqual([sent.messages, sent.messageBytes], rank === 0 ? [0, 0] : [pieces, 8 * length]);
});

await check("one rank's mistake is every rank's error, and they go on", () => {
  assertRefuses(() => world.allReduce(rank === last ? 'text' : [1]), lf.DTypeError, /not "text"/);
  assertRefuses(() => lf.jit((x) => world.allReduce(x))(lf.ones([2])), lf.LinfuseError, /inside jit/);
  if (size === 1) return;
  assertRefuses(() => world.allReduce(lf.ones([rank + 1])), lf.LinfuseError, /rank 0 .*\[1\].*rank 1 .*\[2\]/);
  assertRefuses(() => world.shard(lf.ones([2, rank + 1])), lf.LinfuseError, /\[any, 1\].*\[any, 2\]/);
  assertRefuses(() => (rank === 0 ? world.barrier() : world.allReduce(1)), lf.LinfuseError, /barrier.*allReduce/);
  assert.equal(world.allReduce(1), size);
});

await check('draws do not depend on the number of ranks', () => {
  const unseeded = lf.random.uniform([3]);
  assertSame(world.broadcast(unseeded), unseeded);
  const mean = lf.arange(7).reshape([7, 1]);
  for (const [name, shape, options] of [
    ['uniform', [7, 3], { low: -1, dtype: 'float64' }],
    ['normal', [7, 3], { mean, std: [1, 2, 3] }],
    ['integers', [2], { high: 1000 }],
  ]) {
    const seeded = { ...options, seed: 5, stream: 2 };
    assertSame(world.random[name](shape, seeded), lf.random[name](shape, seeded), name === 'normal' ? 1e-6 : 0, name);
  }
  lf.random.seed(9);
  const expected = [lf.random.uniform([5]), lf.random.uniform([5])];
  lf.random.seed(9);
  for (const draw of expected) assertSame(world.random.uniform([5]), draw);
  assertRefuses(() => world.random.uniform([5], { sed: 1 }), lf.LinfuseError, /no option "sed"/);
});
