import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as lf from 'linfuse';
import { assertSame, check, folder, trafficOf, unevenMatrix, unevenly, world } from './support.js';

const { rank, size } = world;
const everyRank = [...Array(size).keys()];
const integers = ['int8', 'int16', 'int32', 'int64', 'uint8', 'uint16', 'uint32', 'uint64'];
const floats = ['float16', 'bfloat16', 'float32', 'float64'];

/** Integers use all their bits. Floats are small and whole, so that sums do not depend on their order. */
function sample(dtype, shape, seed) {
  const length = shape.reduce((a, b) => a * b);
  const bits = Array.from({ length }, (_, i) => BigInt.asIntN(64, BigInt(i + seed) ** 2n * 0x9e3779b97f4a7c15n + 1n));
  const whole = lf.tensor(bits, { shape });
  return (integers.includes(dtype) ? whole : whole.shiftRight(61)).astype(dtype);
}

await check('collectives keep each type, and give what a tensor would', () => {
  for (const dtype of ['bool', ...integers, ...floats]) {
    const parts = everyRank.map((other) => sample(dtype, [67], other));
    const all = lf.stack(parts);
    for (const reducer of dtype === 'bool' ? ['min', 'max'] : ['sum', 'prod', 'min', 'max']) {
      const expected = all[reducer](0, reducer.startsWith('m') ? {} : { dtype });
      assertSame(world.allReduce(parts[rank], reducer), expected, 0, `${reducer} of ${dtype}`);
    }
    assertSame(world.broadcast(parts[rank]), parts[0], 0, dtype);
    assertSame(world.gather(parts[rank]), all.flatten(), 0, dtype);
    const atRoot = world.gather(parts[rank], { root: 0 });
    if (rank === 0) assertSame(atRoot, all.flatten(), 0, dtype);
  }
  const first = 2n ** 62n + 1n;
  assert.equal(world.allReduce(first + BigInt(rank), 'max').item({ bigint: true }), first + BigInt(size - 1));
  assert.deepEqual(world.gather(first).toArray({ bigint: true }), Array(size).fill(first));
});

await check('narrow elements travel in their own size', async () => {
  const { messageBytes, collectiveBytes } = await trafficOf(() => world.allReduce(sample('int8', [6000], rank)));
  assert.ok(messageBytes + collectiveBytes < 6100);
});

await check('half floats are added in float32', () => {
  // From 2048 on, a float16 has only even values.
  const dtype = 'float16';
  const column = unevenly(lf.tensor([2048, 1, 1], { dtype }));
  assert.deepEqual([column.sum().item(), column.dot(column.sign()).item()], [2050, 2050]);
  assert.equal(world.allReduce(lf.tensor(rank === 0 ? 2048 : 1, { dtype })).item(), [2048, 2048, 2050][size - 1]);
});

await check('sharded tensors of each type agree with whole ones', () => {
  for (const dtype of ['bool', 'int8', 'uint16', 'int64', 'uint64', 'float16', 'bfloat16']) {
    const whole = sample(dtype, [7, 3], 1);
    const shards = unevenly(whole);
    for (const expression of [
      (x) => x.sum(0),
      (x) => x.sum({ dtype: 'int16' }),
      (x) => x.prod(0),
      (x) => x.min(0),
      (x) => x.argmax(0),
      (x) => x.mean(0),
      (x) => x.norm(0, { ord: Infinity }),
      (x) => x.softmax(0),
      (x) => x.T.matmul(x),
      (x) => x.take(lf.tensor([6n, -7n])),
    ]) {
      assertSame(expression(shards), expression(whole), 1e-6, `${expression} of ${dtype}`);
    }
    assertSame(shards.shardLike(world.random.uniform([7], { seed: 1 })), whole, 0, dtype);
  }
  const line = lf.sparse.diags([-1, 2, -1], [-1, 0, 1], { shape: [7, 7], dtype: 'float64' });
  const { start, stop } = world.range(7);
  const counts = lf.arange(0, 7, 1, { dtype: 'int64' }).square();
  const product = world.shard(line.take(lf.arange(start, stop))).matmul(world.shard(counts.slice({ start, stop })));
  assertSame(product, line.matmul(counts));
});

await check('a Matrix Market file gets the values of 64-bit integers and half floats', () => {
  const path = join(folder, 'types.mtx');
  for (const [values, dtype] of [
    [[2n ** 60n + 1n, -5n, 7n], 'int64'],
    [[0.5, -3, 1024], 'float16'],
  ]) {
    world.saveMatrixMarket(path, unevenly(lf.tensor(values, { dtype })));
    assert.deepEqual(readFileSync(path, 'utf8').trim().split('\n').slice(2), values.map(String));
    world.barrier();
  }
});

await check('complex tensors are sharded, reduced and saved', () => {
  for (const dtype of ['float32', 'float64']) {
    const parts = everyRank.map((other) => lf.complex(sample(dtype, [67], other), sample(dtype, [67], other + 9)));
    for (const reducer of ['sum', 'prod', 'min', 'max']) {
      assertSame(world.allReduce(parts[rank], reducer), lf.stack(parts)[reducer](0), 0, `${reducer} of ${dtype} parts`);
    }
    assertSame(world.broadcast(parts[rank]), parts[0]);
    const whole = lf.complex(sample(dtype, [7, 3], 1), sample(dtype, [7, 3], 5));
    const shards = unevenly(whole);
    for (const expression of [
      (x) => x.re,
      (x) => x.im,
      (x) => x.conj().mul({ re: 1, im: 2 }).add(x.abs()).sin(),
      (x) => x.angle(),
      (x) => x.sum(0),
      (x) => x.prod(0),
      (x) => x.mean(),
      (x) => x.variance(0),
      (x) => x.std(),
      (x) => x.max(0),
      (x) => x.add({ re: -Infinity, im: -9 }).max(0).im,
      (x) => x.argmin(0),
      (x) => x.norm(),
      (x) => x.norm(0, { ord: 1 }),
      (x) => x.logSumExp(0),
      (x) => x.T.matmul(x.conj()),
      (x) => x.col(0).dot(x.col(1)),
      (x) => x.take([6, -7]),
    ]) {
      assertSame(expression(shards), expression(whole), 1e-6, `${expression} of ${whole.dtype}`);
    }
    const line = lf.sparse.diags([-1, 2, -1], [-1, 0, 1], { shape: [7, 7], dtype });
    assertSame(unevenMatrix(line).matmul(shards), line.matmul(whole));
    const path = join(folder, `complex-${dtype}.npy`);
    world.saveNpy(path, shards);
    assertSame(lf.loadNpy(path), whole);
    assertSame(world.loadNpy(path), whole);
  }
});
